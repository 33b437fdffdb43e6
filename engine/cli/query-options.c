#include "config.h"

#include "cli/query-options.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "query/filter/groups.h"

/* The kernel's highest possible pid, which bounds a range of ids. */
#define MAX_ID 4194304U

#define N_NAMED_TRANSFORMS (OPF_TRANSFORM_FOLD_MODULE + 1)
#define N_TRANSFORMS (OPF_TRANSFORM_SHOW_INTERPRETER + 1)

struct OpfCliQueryOptions {
  char *event, *time, *state, *split;
  GStrv pids, tids, cpus;
  GStrv names[N_NAMED_TRANSFORMS]; /* both by OpfTransformKind */
  gboolean switches[N_TRANSFORMS];
  gboolean inside_stalls;
  char *inside, *least_length;
};

OpfCliQueryOptions *opf_cli_query_options_new(GOptionContext *context)
{
  OpfCliQueryOptions *options = g_new0(OpfCliQueryOptions, 1);
  const GOptionEntry entries[] = {
      {"event", 'e', 0, OPF_ARG_BYTES, &options->event,
       N_("Show this event, or “wall-clock” (default: the first with samples)"), N_("NAME")},
      {"pid", 0, 0, OPF_ARG_LIST, &options->pids, N_("Only these processes"), N_("PIDS")},
      {"tid", 0, 0, OPF_ARG_LIST, &options->tids, N_("Only these threads"), N_("TIDS")},
      {"cpu", 'C', 0, OPF_ARG_LIST, &options->cpus, N_("Only these CPUs, such as 0,2-3"),
       N_("CPUS")},
      {"time", 0, 0, OPF_ARG_BYTES, &options->time,
       N_("Only these seconds from the start, such as 0.5-2"), N_("FROM-TO")},
      {"inside-stalls", 0, 0, G_OPTION_ARG_NONE, &options->inside_stalls,
       N_("Only the time inside the stalls of event loops")},
      {"inside", 0, 0, OPF_ARG_BYTES, &options->inside,
       N_("Only the time inside the marks of this name"), N_("MARK")},
      {"inside-longer-than", 0, 0, OPF_ARG_BYTES, &options->least_length,
       N_("Only inside longer marks or stalls; alone, inside longer frames"), N_("DURATION")},
      {"state", 0, 0, OPF_ARG_BYTES, &options->state,
       N_("Only time spent running, sleeping or preempted"), N_("STATE")},
      {"split", 0, 0, OPF_ARG_BYTES, &options->split,
       N_("Separate by process, thread, thread-name, cpu, module, run, rank, host or state"),
       N_("KEY")},
      {"focus", 0, 0, OPF_ARG_LIST, &options->names[OPF_TRANSFORM_FOCUS],
       N_("Only what is under this function"), N_("FUNCTION")},
      {"drop", 0, 0, OPF_ARG_LIST, &options->names[OPF_TRANSFORM_DROP],
       N_("Leave out the samples under this function"), N_("FUNCTION")},
      {"merge", 0, 0, OPF_ARG_LIST, &options->names[OPF_TRANSFORM_MERGE],
       N_("Merge this function into its callers"), N_("FUNCTION")},
      {"fold", 0, 0, OPF_ARG_LIST, &options->names[OPF_TRANSFORM_FOLD_MODULE],
       N_("Show only where this library is entered"), N_("MODULE")},
      {"no-kernel", 0, 0, G_OPTION_ARG_NONE, &options->switches[OPF_TRANSFORM_HIDE_KERNEL],
       N_("Charge the kernel to its callers")},
      {"no-inline", 0, 0, G_OPTION_ARG_NONE, &options->switches[OPF_TRANSFORM_HIDE_INLINED],
       N_("Charge inlined functions to their callers")},
      {"own-code", 0, 0, G_OPTION_ARG_NONE, &options->switches[OPF_TRANSFORM_OWN_CODE],
       N_("Charge all but your own code to its callers")},
      {"collapse-recursion", 0, 0, G_OPTION_ARG_NONE,
       &options->switches[OPF_TRANSFORM_COLLAPSE_RECURSION], N_("Show recursive functions once")},
      {"interpreter-frames", 0, 0, G_OPTION_ARG_NONE,
       &options->switches[OPF_TRANSFORM_SHOW_INTERPRETER],
       N_("Show the interpreter’s own functions among Python’s")},
      {NULL},
  };
  opf_cli_add_options(context, entries);
  return options;
}

void opf_cli_query_options_free(OpfCliQueryOptions *options)
{
  g_free(options->event);
  g_free(options->time);
  g_free(options->inside);
  g_free(options->least_length);
  g_free(options->state);
  g_free(options->split);
  g_strfreev(options->pids);
  g_strfreev(options->tids);
  g_strfreev(options->cpus);
  for (gsize i = 0; i < N_NAMED_TRANSFORMS; i++)
    g_strfreev(options->names[i]);
  g_free(options);
}

gboolean opf_cli_query_options_hide_inlined(const OpfCliQueryOptions *options)
{
  return options->switches[OPF_TRANSFORM_HIDE_INLINED];
}

static gboolean parse_id_range(const char *text, GArray *ids)
{
  g_auto(GStrv) ends = g_strsplit(text, "-", 2);
  guint64 first, last;

  if (!ends[0] ||
      !g_ascii_string_to_unsigned(g_strstrip(ends[0]), 10, 0, G_MAXUINT32, &first, NULL))
    return FALSE;
  last = first;
  if (ends[1] && !g_ascii_string_to_unsigned(g_strstrip(ends[1]), 10, first, MAX_ID, &last, NULL))
    return FALSE;
  for (guint64 id = first; id <= last; id++)
    g_array_append_vals(ids, &(guint32){(guint32)id}, 1);
  return TRUE;
}

static gboolean parse_ids(OpfQuery *query, OpfSet set, const char *option, GStrv values,
                          GError **error)
{
  if (!values)
    return TRUE;

  g_autofree char *joined = g_strjoinv(",", values);
  g_auto(GStrv) items = g_strsplit(joined, ",", -1);
  g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(guint32));
  gboolean is_valid = items[0] != NULL;
  for (gsize i = 0; items[i] && is_valid; i++)
    is_valid = parse_id_range(items[i], ids);
  if (!is_valid)
    return opf_fail(error, OPF_ERROR_USAGE, _("%s takes numbers such as 1,4-6, and not “%s”"),
                    option, joined);
  opf_query_set_ids(query, set, (const guint32 *)ids->data, ids->len);
  return TRUE;
}

gboolean opf_cli_parse_time(char *text, guint64 *time)
{
  static const struct {
    const char *suffix;
    double nanoseconds;
  } units[] = {{"", OPF_NS_PER_SECOND},
               {"s", OPF_NS_PER_SECOND},
               {"ms", OPF_NS_PER_MS},
               {"us", OPF_NS_PER_US},
               {"ns", 1}};
  char *suffix;

  if (!*g_strstrip(text))
    return TRUE;
  double number = g_ascii_strtod(text, &suffix);
  for (gsize i = 0; i < G_N_ELEMENTS(units) && suffix != text; i++) {
    double nanoseconds = round(number * units[i].nanoseconds);
    if (g_str_equal(g_strchug(suffix), units[i].suffix) && nanoseconds >= 0 &&
        nanoseconds < (double)G_MAXINT64) {
      *time = (guint64)nanoseconds;
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean parse_time_range(OpfQuery *query, const char *text, GError **error)
{
  if (!text)
    return TRUE;

  g_auto(GStrv) ends = g_strsplit(text, "-", 2);
  if (g_strv_length(ends) != 2 || !opf_cli_parse_time(ends[0], &query->from) ||
      !opf_cli_parse_time(ends[1], &query->to))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("--time takes seconds such as 0.5-2, 1.5- or 100ms-300ms, and not “%s”"),
                    text);
  return query->from < query->to ||
         opf_fail(error, OPF_ERROR_USAGE, _("The time range “%s” ends before it begins"), text);
}

static gboolean parse_choices(OpfQuery *query, const OpfCliQueryOptions *options, GError **error)
{
  int separation = opf_cli_choice("--split", options->split, opf_separation_names, error);
  int state = separation < 0
                  ? -1
                  : opf_cli_choice("--state", options->state, opf_thread_state_names, error);

  if (state < 0)
    return FALSE;
  query->separation = separation;
  opf_query_set_ids(query, OPF_SET_STATES, &(guint32){(guint32)state}, options->state != NULL);
  return TRUE;
}

static gboolean parse_inside(OpfQuery *query, const OpfCliQueryOptions *options, GError **error)
{
  g_autofree char *length = g_strdup(options->least_length);
  OpfSpanChoice choice = {options->inside_stalls ? OPF_SPAN_STALL
                          : options->inside      ? OPF_SPAN_MARK
                                                 : OPF_SPAN_FRAME,
                          .name = options->inside};

  if (options->inside && options->inside_stalls)
    return opf_fail(error, OPF_ERROR_USAGE, _("Choose either --inside or --inside-stalls"));
  if (length && !opf_cli_parse_time(length, &choice.longer_than))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("--inside-longer-than takes a duration such as 16.7ms, and not “%s”"),
                    options->least_length);
  if (options->inside || options->inside_stalls || length)
    opf_query_set_inside(query, &choice);
  return TRUE;
}

OpfQuery *opf_cli_query_options_parse(const OpfCliQueryOptions *options, GError **error)
{
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_query_set_event(query, options->event);
  if (!parse_inside(query, options, error))
    return NULL;
  for (OpfTransformKind kind = 0; kind < N_TRANSFORMS; kind++) {
    gboolean names_module = kind == OPF_TRANSFORM_FOLD_MODULE;
    for (GStrv name = kind < N_NAMED_TRANSFORMS ? options->names[kind] : NULL; name && *name;
         name++)
      opf_query_add_transform(query, kind, names_module ? NULL : *name,
                              names_module ? *name : NULL);
    if (options->switches[kind])
      opf_query_add_transform(query, kind, NULL, NULL);
  }
  gboolean is_valid = parse_ids(query, OPF_SET_PIDS, "--pid", options->pids, error) &&
                      parse_ids(query, OPF_SET_TIDS, "--tid", options->tids, error) &&
                      parse_ids(query, OPF_SET_CPUS, "--cpu", options->cpus, error) &&
                      parse_time_range(query, options->time, error) &&
                      parse_choices(query, options, error);
  return is_valid ? g_steal_pointer(&query) : NULL;
}
