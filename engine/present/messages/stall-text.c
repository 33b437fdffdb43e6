#include "config.h"

#include "present/messages/stall-text.h"

#include <glib/gi18n.h>

#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "query/names.h"

#define MOST_NAMED 3
/* Stalls are "about" their median if all are within this part of it. */
#define SPREAD_DIVISOR 4

/* "a, b and c", or NULL. */
static char *list_functions(const OpfStalls *stalls)
{
  const OpfProfile *profile = stalls->filter->profile;
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  gboolean has_more = FALSE;

  for (guint32 i = 0; i < stalls->n_groups; i++) {
    OpfLocationId site = stalls->groups[i].worst->cause.site;
    g_autofree char *name =
        site == OPF_NONE
            ? NULL
            : opf_display_name(profile->functions[profile->locations[site].function].name);

    if (name && g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
      continue;
    if (name && names->len < MOST_NAMED)
      g_ptr_array_add(names, g_steal_pointer(&name));
    else
      has_more = TRUE;
  }
  if (names->len == 0)
    return NULL;
  if (names->len == 1 && !has_more)
    return opf_site_text(profile, stalls->groups[0].worst->cause.site);

  g_autofree char *last = has_more ? NULL : g_ptr_array_steal_index(names, names->len - 1);
  g_ptr_array_add(names, NULL);
  g_autofree char *others = g_strjoinv(", ", (char **)names->pdata);
  /* Translators: names of functions with commas between them, and the last one. */
  return last ? g_strdup_printf(C_("list of functions", "%s and %s"), others, last)
              /* Translators: %s is names of functions with commas between them. */
              : g_strdup_printf(_("%s and elsewhere"), others);
}

static char *count_stalls(const OpfStalls *stalls)
{
  guint32 n = stalls->length;
  guint64 spread = stalls->median / SPREAD_DIVISOR;
  gboolean are_alike =
      stalls->longest - stalls->median <= spread && stalls->median - stalls->shortest <= spread;
  g_autofree char *time =
      opf_format_duration((double)(are_alike ? stalls->median : stalls->longest));

  if (n == 1)
    /* Translators: a stall is a turn of an event loop that took too long. %s is a duration. */
    return g_strdup_printf(_("A stall of %s"), time);
  return g_strdup_printf(are_alike ? ngettext("%'u stall of about %s", "%'u stalls of about %s", n)
                                   : ngettext("%'u stall of up to %s", "%'u stalls of up to %s", n),
                         n, time);
}

char *opf_stalls_text(const OpfStalls *stalls)
{
  if (stalls->length == 0)
    return g_strdup(_("No stalls"));

  g_autofree char *count = count_stalls(stalls);
  g_autofree char *places = list_functions(stalls);
  /* Translators: a text such as "6 stalls of about 120 ms", and one or more functions. */
  return places ? g_strdup_printf(C_("stalls in functions", "%s, in %s"), count, places)
                : g_steal_pointer(&count);
}

static const char *wait_format(const OpfStallCause *cause)
{
  switch (cause->wait) {
  case OPF_CAUSE_LOCK:
    /* Translators: here and below, what a thread does during a stall. Any %s is a name. */
    return *cause->name ? _("Waits for the lock %s") : _("Waits for a lock");
  case OPF_CAUSE_CONDITION:
    return *cause->name ? _("Waits for the condition %s") : _("Waits for a condition");
  case OPF_CAUSE_THREAD:
    return _("Waits for a thread");
  case OPF_CAUSE_CHILD:
    return _("Waits for a child process");
  case OPF_CAUSE_FILE:
    return *cause->name ? _("Waits for the file %s") : _("Waits for files");
  case OPF_CAUSE_PIPE:
    return _("Waits for a pipe");
  case OPF_CAUSE_SOCKET:
    return *cause->name ? _("Waits for the socket to %s") : _("Waits for a socket");
  case OPF_CAUSE_TERMINAL:
    return _("Waits for the terminal");
  case OPF_CAUSE_SLEEP:
    return _("Sleeps");
  case OPF_CAUSE_EVENTS:
    return _("Waits in a poll of its own");
  case OPF_CAUSE_MEMORY:
    return _("Waits for pages of memory");
  default:
    return _("Waits");
  }
}

char *opf_stall_cause_text(const OpfProfile *profile, const OpfStallCause *cause)
{
  if (cause->state == OPF_THREAD_PREEMPTED)
    return g_strdup(_("Lacks a CPU"));
  if (cause->state == OPF_THREAD_SLEEPING) {
    g_autofree char *name =
        opf_wait_short_name(&(OpfWait){.cause_kind = cause->wait, .name = cause->name});
    return g_strdup_printf(wait_format(cause), name);
  }
  if (cause->callee == OPF_NONE)
    return g_strdup(_("Computes"));

  g_autofree char *callee = opf_display_name(profile->functions[cause->callee].name);
  /* Translators: %s is a function of a library. */
  return g_strdup_printf(_("Computes in %s"), callee);
}

/* "6 stalls (720 ms in all)". */
static char *describe_side(const OpfStalls *stalls)
{
  guint32 n = stalls->length;
  double n_runs = MAX(stalls->filter->profile->n_runs, 1);
  g_autofree char *total = opf_format_duration((double)stalls->total / n_runs);

  if (n == 0)
    return g_strdup(_("no stalls"));
  if (n_runs > 1)
    /* Translators: the mean number of stalls, such as 2.5, and their summed length. */
    return g_strdup_printf(_("%'.1f stalls in a run (%s in all)"), n / n_runs, total);
  /* Translators: a number of stalls, and their summed length. */
  return g_strdup_printf(ngettext("%'u stall (%s)", "%'u stalls (%s in all)", n), n, total);
}

char *opf_stall_change_text(const OpfStalls *before, const OpfStalls *after)
{
  if (before->length == 0 && after->length == 0)
    return NULL;

  g_autofree char *first = describe_side(before), *second = describe_side(after);
  /* Translators: each %s is "no stalls", or a text such as "6 stalls (720 ms in all)". */
  return g_strdup_printf(_("Before: %s. After: %s"), first, second);
}
