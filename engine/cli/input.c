#include "config.h"

#include "cli/input.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/output.h"
#include "base/units.h"
#include "cli/command.h"
#include "query/groups.h"
#include "query/warnings.h"

/* The kernel's highest possible pid, which bounds a range of ids. */
#define MAX_ID 4194304U

#define N_NAMED_TRANSFORMS (OPF_TRANSFORM_FOLD_MODULE + 1)
#define N_TRANSFORMS (OPF_TRANSFORM_COLLAPSE_RECURSION + 1)

/* Names are taken as bytes, which GOption leaves alone whatever the locale. */
#define BYTES G_OPTION_ARG_FILENAME
#define BYTES_LIST G_OPTION_ARG_FILENAME_ARRAY

struct OpfCliInput {
  char *event, *time, *state, *split;
  GStrv pids, tids, cpus;
  GStrv names[N_NAMED_TRANSFORMS]; /* both by OpfTransformKind */
  gboolean switches[N_TRANSFORMS];

  char *sysroot, *executable, *kallsyms, *vmlinux, *session_dir, *image_path;
  GStrv debug_dirs, source_dirs, image_dirs;
  OpfReadOptions read_options;
};

static void add_sample_options(OpfCliInput *input, GOptionContext *context)
{
  const GOptionEntry entries[] = {
      {"event", 'e', 0, BYTES, &input->event,
       N_("Show this event, or “wall-clock” (default: the first with samples)"), N_("NAME")},
      {"pid", 0, 0, BYTES_LIST, &input->pids, N_("Only these processes"), N_("PIDS")},
      {"tid", 0, 0, BYTES_LIST, &input->tids, N_("Only these threads"), N_("TIDS")},
      {"cpu", 'C', 0, BYTES_LIST, &input->cpus, N_("Only these CPUs, such as 0,2-3"), N_("CPUS")},
      {"time", 0, 0, BYTES, &input->time, N_("Only these seconds from the start, such as 0.5-2"),
       N_("FROM-TO")},
      {"state", 0, 0, BYTES, &input->state, N_("Only time spent running, sleeping or preempted"),
       N_("STATE")},
      {"split", 0, 0, BYTES, &input->split,
       N_("Separate by process, thread, thread-name, cpu, module, run, rank, host or state"),
       N_("KEY")},
      {"focus", 0, 0, BYTES_LIST, &input->names[OPF_TRANSFORM_FOCUS],
       N_("Only what is under this function"), N_("FUNCTION")},
      {"drop", 0, 0, BYTES_LIST, &input->names[OPF_TRANSFORM_DROP],
       N_("Leave out the samples under this function"), N_("FUNCTION")},
      {"merge", 0, 0, BYTES_LIST, &input->names[OPF_TRANSFORM_MERGE],
       N_("Merge this function into its callers"), N_("FUNCTION")},
      {"fold", 0, 0, BYTES_LIST, &input->names[OPF_TRANSFORM_FOLD_MODULE],
       N_("Show only where this library is entered"), N_("MODULE")},
      {"no-kernel", 0, 0, G_OPTION_ARG_NONE, &input->switches[OPF_TRANSFORM_HIDE_KERNEL],
       N_("Charge the kernel to its callers")},
      {"no-inline", 0, 0, G_OPTION_ARG_NONE, &input->switches[OPF_TRANSFORM_HIDE_INLINED],
       N_("Charge inlined functions to their callers")},
      {"own-code", 0, 0, G_OPTION_ARG_NONE, &input->switches[OPF_TRANSFORM_OWN_CODE],
       N_("Charge all but your own code to its callers")},
      {"collapse-recursion", 0, 0, G_OPTION_ARG_NONE,
       &input->switches[OPF_TRANSFORM_COLLAPSE_RECURSION],
       N_("Show a function that calls itself once")},
      {NULL},
  };
  g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
}

static void add_file_options(OpfCliInput *input, GOptionContext *context)
{
  const GOptionEntry entries[] = {
      {"sysroot", 0, 0, BYTES, &input->sysroot, N_("The root of the recording machine's files"),
       N_("FOLDER")},
      {"root", 0, G_OPTION_FLAG_HIDDEN, BYTES, &input->sysroot},
      {"executable", 0, 0, BYTES, &input->executable, N_("The program that wrote a gmon.out"),
       N_("PROGRAM")},
      {"debug-dir", 0, 0, BYTES_LIST, &input->debug_dirs, N_("Look for debug files here too"),
       N_("FOLDER")},
      {"source-dir", 0, 0, BYTES_LIST, &input->source_dirs, N_("Look for source files here too"),
       N_("FOLDER")},
      {"image-path", 0, 0, BYTES, &input->image_path, N_("Look for binaries here too"),
       N_("FOLDER,…")},
      {"vmlinux", 0, 0, BYTES, &input->vmlinux, N_("The recording machine's kernel image"),
       N_("FILE")},
      {"kallsyms", 0, 0, BYTES, &input->kallsyms, N_("A copy of its /proc/kallsyms"), N_("FILE")},
      {"session-dir", 0, 0, BYTES, &input->session_dir,
       N_("OProfile's folder, read if no file is named"), N_("FOLDER")},
      {NULL},
  };
  g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
}

OpfCliInput *opf_cli_input_new(GOptionContext *context)
{
  OpfCliInput *input = g_new0(OpfCliInput, 1);

  add_sample_options(input, context);
  add_file_options(input, context);
  return input;
}

void opf_cli_input_free(OpfCliInput *input)
{
  char *texts[] = {input->event,    input->time,      input->state,      input->split,
                   input->sysroot,  input->vmlinux,   input->executable, input->session_dir,
                   input->kallsyms, input->image_path};
  GStrv lists[] = {input->pids,       input->tids,        input->cpus,
                   input->debug_dirs, input->source_dirs, input->image_dirs};

  for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
    g_strfreev(lists[i]);
  for (gsize i = 0; i < N_NAMED_TRANSFORMS; i++)
    g_strfreev(input->names[i]);
  g_free(input);
}

void opf_cli_input_keep_source(OpfCliInput *input)
{
  input->read_options.keep_source = TRUE;
}

const OpfReadOptions *opf_cli_input_read_options(const OpfCliInput *input)
{
  return &input->read_options;
}

const char *const *opf_cli_input_source_dirs(const OpfCliInput *input)
{
  static const char *const none[] = {NULL};
  return input->source_dirs ? (const char *const *)input->source_dirs : none;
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

/* Leaves `time` alone if the text is empty. */
static gboolean parse_time(char *text, guint64 *time)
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
  if (g_strv_length(ends) != 2 || !parse_time(ends[0], &query->from) ||
      !parse_time(ends[1], &query->to))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("--time takes seconds such as 0.5-2, 1.5- or 100ms-300ms, and not “%s”"),
                    text);
  return query->from < query->to ||
         opf_fail(error, OPF_ERROR_USAGE, _("The time range “%s” ends before it begins"), text);
}

static gboolean parse_choices(OpfQuery *query, const OpfCliInput *input, GError **error)
{
  int separation = opf_cli_choice("--split", input->split, opf_separation_names, error);
  int state =
      separation < 0 ? -1 : opf_cli_choice("--state", input->state, opf_thread_state_names, error);

  if (state < 0)
    return FALSE;
  query->separation = separation;
  opf_query_set_ids(query, OPF_SET_STATES, &(guint32){(guint32)state}, input->state != NULL);
  return TRUE;
}

OpfProfile *opf_cli_input_open_one(OpfCliInput *input, const char *path, GError **error)
{
  OpfProfile *profile = opf_cli_input_open(input, (const char *const[]){path, NULL}, error);

  if (profile)
    opf_cli_print_warnings(profile, path);
  return profile;
}

OpfQuery *opf_cli_input_query(const OpfCliInput *input, GError **error)
{
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_query_set_event(query, input->event);
  for (OpfTransformKind kind = 0; kind < N_TRANSFORMS; kind++) {
    gboolean names_module = kind == OPF_TRANSFORM_FOLD_MODULE;
    for (GStrv name = kind < N_NAMED_TRANSFORMS ? input->names[kind] : NULL; name && *name; name++)
      opf_query_add_transform(query, kind, names_module ? NULL : *name,
                              names_module ? *name : NULL);
    if (input->switches[kind])
      opf_query_add_transform(query, kind, NULL, NULL);
  }
  gboolean is_valid = parse_ids(query, OPF_SET_PIDS, "--pid", input->pids, error) &&
                      parse_ids(query, OPF_SET_TIDS, "--tid", input->tids, error) &&
                      parse_ids(query, OPF_SET_CPUS, "--cpu", input->cpus, error) &&
                      parse_time_range(query, input->time, error) &&
                      parse_choices(query, input, error);
  return is_valid ? g_steal_pointer(&query) : NULL;
}

OpfProfile *opf_cli_input_open(OpfCliInput *input, const char *const *paths, GError **error)
{
  /* A mistyped option should not have to wait for a large file. */
  g_autoptr(OpfQuery) query = opf_cli_input_query(input, error);
  if (!query)
    return NULL;

  if (input->image_path && !input->image_dirs)
    input->image_dirs = g_strsplit(input->image_path, ",", -1);
  input->read_options = (OpfReadOptions){
      .sysroot = input->sysroot,
      .executable = input->executable,
      .debug_dirs = (const char *const *)input->debug_dirs,
      .image_dirs = (const char *const *)input->image_dirs,
      .kallsyms = input->kallsyms,
      .vmlinux = input->vmlinux,
      .keep_source = input->read_options.keep_source,
      .no_inlines = input->switches[OPF_TRANSFORM_HIDE_INLINED],
  };
  for (gsize i = 0; paths[i]; i++)
    opf_output_protect(paths[i]);
  if (paths[0])
    return opf_open_all(paths, &input->read_options, NULL, error);

  g_autofree char *session =
      opf_oprofile_find_session(input->session_dir, input->session_dir ? error : NULL);
  if (session)
    return opf_open(session, &input->read_options, NULL, error);
  if (!input->session_dir)
    opf_fail(error, OPF_ERROR_USAGE, _("Name the profile to read"));
  return NULL;
}

void opf_cli_print_warnings(const OpfProfile *profile, const char *label)
{
  g_autoptr(OpfWarnings) warnings = opf_warnings_new(profile);

  for (guint i = 0; i < warnings->doubts->len; i++) {
    const OpfDoubt *doubt = &g_array_index(warnings->doubts, OpfDoubt, i);
    g_autofree char *text = g_strdup_printf("%s%s%s %s", label ? label : "", label ? ": " : "",
                                            doubt->message, doubt->remedy);
    opf_cli_warn(g_strchomp(text));
  }
}

void opf_cli_check_filter(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  const OpfQuery *query = filter->query;

  for (guint i = 0; i < query->transforms->len; i++) {
    const OpfTransform *transform = &g_array_index(query->transforms, OpfTransform, i);
    gboolean is_met = !transform->function && !transform->module;
    for (OpfFunctionId function = 0; function < profile->n_functions && !is_met; function++)
      is_met = opf_transform_matches(transform, profile, function);
    if (!is_met && transform->function)
      opf_cli_say(_("warning: The profile has no function “%s”."), transform->function);
    else if (!is_met)
      opf_cli_say(_("warning: The profile has no module “%s”."), transform->module);
  }
  if (filter->n_cells > 0 || opf_query_n_parts(query) == 0)
    return;

  g_autoptr(GString) parts = g_string_new(NULL);
  for (guint i = 0; i < opf_query_n_parts(query); i++) {
    g_autofree char *part = opf_query_describe_part(query, profile, i);
    g_string_append_printf(parts, i > 0 ? "; %s" : "%s", part);
  }
  opf_cli_say(_("warning: No samples match the filter (%s). Leave it out to see them all."),
              parts->str);
}

OpfFilter *opf_cli_input_filter(const OpfCliInput *input, const OpfProfile *profile, GError **error)
{
  g_autoptr(OpfQuery) query = opf_cli_input_query(input, error);
  OpfFilter *filter = query ? opf_filter_new(profile, query, NULL, error) : NULL;

  if (filter)
    opf_cli_check_filter(filter);
  return filter;
}

OpfFilter *opf_cli_input_load(OpfCliInput *input, const char *const *paths, GError **error)
{
  g_autoptr(OpfProfile) profile = opf_cli_input_open(input, paths, error);

  if (!profile)
    return NULL;
  opf_cli_print_warnings(profile, NULL);
  return opf_cli_input_filter(input, profile, error);
}
