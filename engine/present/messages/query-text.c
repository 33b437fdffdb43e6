#include "config.h"

#include "present/messages/query-text.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/titles.h"
#include "query/plain-name.h"

#define MAX_LISTED_IDS 3

static char *describe_time(const OpfQuery *query, const OpfProfile *profile)
{
  guint64 to = query->to != OPF_TIME_END ? query->to : profile->end - profile->start;
  double from_seconds = (double)query->from / OPF_NS_PER_SECOND;
  double to_seconds = MAX((double)to / OPF_NS_PER_SECOND, from_seconds);
  /* Enough digits to tell the two ends apart. */
  double digits = ceil(-log10(MAX(to_seconds - from_seconds, 1e-8))) + 1;
  int decimals = (int)MAX(digits, 1);

  return g_strdup_printf(_("%.*f–%.*f s"), decimals, from_seconds, decimals, to_seconds);
}

static char *describe_spans(const OpfSpanChoice *choice)
{
  g_autofree char *least = opf_format_duration((double)choice->longer_than);
  gboolean are_long = choice->longer_than > 0;

  if (choice->name)
    /* Translators: a filter, with the name of a mark that the program made, and a duration. */
    return g_strdup_printf(are_long ? _("Inside “%s” longer than %s") : _("Inside “%s”"),
                           choice->name, least);
  if (choice->kind == OPF_SPAN_STALL)
    return g_strdup_printf(are_long ? _("Inside stalls longer than %s") : _("Inside stalls"),
                           least);
  if (choice->kind == OPF_SPAN_FRAME)
    return g_strdup_printf(are_long ? _("Inside frames longer than %s") : _("Inside frames"),
                           least);
  return g_strdup_printf(are_long ? _("Inside marks longer than %s") : _("Inside marks"), least);
}

static char *describe_id(const OpfProfile *profile, OpfSet set, guint32 id)
{
  if (set == OPF_SET_STATES && id < OPF_N_THREAD_STATES)
    return g_strdup(opf_thread_state_title(id));
  if (set == OPF_SET_ACCOUNT_PARTS && id < OPF_N_ACCOUNT_PARTS)
    return g_strdup(opf_account_part_title(profile, id));
  if (set == OPF_SET_THREADS && id < profile->n_threads)
    return opf_task_label(profile->threads[id].name, profile->threads[id].tid);
  return g_strdup_printf("%u", id);
}

static char *describe_set(const OpfQuery *query, const OpfProfile *profile, OpfSet set)
{
  const GArray *ids = query->sets[set];
  guint n = ids->len;

  if (set == OPF_SET_ACCOUNT_PARTS && n == OPF_N_ACCOUNT_PARTS - 1 &&
      !opf_query_allows(query, set, OPF_ACCOUNT_IDLE))
    return g_strdup(_("Without idle time"));
  if (set != OPF_SET_ACCOUNT_PARTS && n > (set == OPF_SET_THREADS ? 1 : MAX_LISTED_IDS))
    return g_strdup_printf(set == OPF_SET_PIDS   ? ngettext("%u process", "%u processes", n)
                           : set == OPF_SET_CPUS ? ngettext("%u CPU", "%u CPUs", n)
                                                 : ngettext("%u thread", "%u threads", n),
                           n);

  g_autoptr(GString) list = g_string_new(NULL);
  for (guint i = 0; i < n; i++) {
    g_autofree char *item = describe_id(profile, set, g_array_index(ids, guint32, i));
    g_string_append_printf(list, i > 0 ? ", %s" : "%s", item);
  }
  const char *const formats[OPF_N_SETS] = {
      [OPF_SET_PIDS] = _("Process %s"),
      [OPF_SET_TIDS] = _("Thread %s"),
      [OPF_SET_THREADS] = "%s",
      /* Translators: in "Only %s", it is a list of the states "running", "sleeping", "preempted".
       */
      [OPF_SET_CPUS] = _("CPU %s"),
      [OPF_SET_STATES] = _("Only %s"),
      [OPF_SET_ACCOUNT_PARTS] = "%s",
  };
  return g_strdup_printf(formats[set], list->str);
}

static char *describe_transform(const OpfTransform *transform)
{
  g_autofree char *name =
      transform->function ? opf_plain_name(transform->function, OPF_NAME_NO_TEMPLATES) : NULL;

  switch (transform->kind) {
  case OPF_TRANSFORM_FOCUS:
    return g_strdup_printf(_("Focus on %s"), name);
  case OPF_TRANSFORM_DROP:
    return g_strdup_printf(_("Without %s"), name);
  case OPF_TRANSFORM_MERGE:
    /* Translators: %s is a function whose cost was given to its callers. */
    return g_strdup_printf(_("%s merged"), name);
  case OPF_TRANSFORM_FOLD_MODULE:
    /* Translators: %s is a library that is shown as one frame. */
    return g_strdup_printf(_("%s folded"), transform->module);
  case OPF_TRANSFORM_HIDE_KERNEL:
    return g_strdup(_("Kernel hidden"));
  case OPF_TRANSFORM_HIDE_INLINED:
    return g_strdup(_("Inlined frames hidden"));
  case OPF_TRANSFORM_SHOW_INTERPRETER:
    return g_strdup(_("Interpreter frames shown"));
  case OPF_TRANSFORM_OWN_CODE:
    return g_strdup(_("Own code only"));
  default:
    return g_strdup(_("Recursion collapsed"));
  }
}

char *opf_query_describe_part(const OpfQuery *query, const OpfProfile *profile, guint part)
{
  OpfQueryPart found = opf_query_get_part(query, part);
  g_autofree char *text = found.kind == OPF_PART_TIME    ? describe_time(query, profile)
                          : found.kind == OPF_PART_SPANS ? describe_spans(&query->inside)
                          : found.kind == OPF_PART_SET   ? describe_set(query, profile, found.set)
                                                         : describe_transform(found.transform);
  return opf_text_plain(text);
}
