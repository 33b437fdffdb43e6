#include "config.h"

#include "cli/target-options.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "cli/command.h"

static gboolean read_whole(const char *option, const char *text, guint64 least, guint64 most,
                           guint64 *value, GError **error)
{
  return g_ascii_string_to_unsigned(text, 10, least, most, value, NULL) ||
         opf_fail(error, OPF_ERROR_USAGE, _("%s takes a whole number from %lu to %lu, not “%s”"),
                  option, (gulong)least, (gulong)most, text);
}

static gboolean read_size(const char *option, const char *text, guint32 *value, GError **error)
{
  guint64 wide;
  if (!read_whole(option, text, 1, G_MAXINT32, &wide, error))
    return FALSE;
  *value = (guint32)wide;
  return TRUE;
}

static gboolean on_number(const char *option, const char *text, gpointer data, GError **error)
{
  OpfRecordOptions *options = data;

  if (g_str_equal(option, "-F") || g_str_equal(option, "--freq"))
    return read_whole(option, text, 1, G_MAXINT64, &options->frequency, error);
  if (g_str_equal(option, "-c") || g_str_equal(option, "--count"))
    return read_whole(option, text, 1, G_MAXINT64, &options->period, error);
  return read_size(option, text,
                   g_str_equal(option, "--max-depth")   ? &options->max_depth
                   : g_str_equal(option, "--ring-size") ? &options->ring_kib
                                                        : &options->wakeup_kib,
                   error);
}

static gboolean on_seconds(const char *option, const char *text, gpointer data, GError **error)
{
  OpfRecordOptions *options = data;
  gboolean is_delay = g_str_equal(option, "--delay");
  char *end;
  double seconds = g_ascii_strtod(text, &end);

  if (end == text || (*end && !g_str_equal(end, "s")) || !isfinite(seconds) || seconds < 0 ||
      (seconds == 0 && !is_delay))
    return opf_fail(error, OPF_ERROR_USAGE, _("%s takes a number of seconds such as 2.5, not “%s”"),
                    option, text);
  *(is_delay ? &options->delay : &options->duration) = seconds;
  return TRUE;
}

static gboolean on_pids(const char *option, const char *text, gpointer data, GError **error)
{
  OpfRecordOptions *options = data;
  /* pidof separates with spaces, and pgrep with line ends. */
  g_auto(GStrv) words = g_strsplit_set(text, ", \n", -1);
  guint32 pid;

  if (!options->pids)
    options->pids = g_array_new(FALSE, FALSE, sizeof pid);
  for (gsize i = 0; words[i]; i++) {
    if (!*words[i])
      continue;
    if (!read_size(option, words[i], &pid, error))
      return FALSE;
    g_array_append_val(options->pids, pid);
  }
  return TRUE;
}

static gboolean on_call_graph(const char *option, const char *text, gpointer data, GError **error)
{
  OpfRecordOptions *options = data;

  if (g_str_has_prefix(text, "dwarf,")) {
    options->call_graph = OPF_CALL_GRAPH_DWARF;
    return read_size(option, strchr(text, ',') + 1, &options->stack_bytes, error);
  }
  int choice = opf_cli_choice(option, text, (const char *[]){"dwarf", "fp", "none", NULL}, error);
  options->call_graph = (OpfCallGraph)MAX(choice, 0);
  return choice >= 0;
}

static gboolean on_kernel(const char *option, const char *text, gpointer data, GError **error)
{
  OpfRecordOptions *options = data;
  options->kernel = g_str_equal(option, "--kernel") ? OPF_KERNEL_REQUIRED : OPF_KERNEL_NEVER;
  return TRUE;
}

static void add_sampling_entries(GOptionGroup *group, OpfRecordOptions *options)
{
  const GOptionEntry entries[] = {
      {"freq", 'F', 0, G_OPTION_ARG_CALLBACK, on_number, N_("Samples a second (default 999)"),
       N_("HZ")},
      {"count", 'c', 0, G_OPTION_ARG_CALLBACK, on_number, N_("Sample once in so many events"),
       N_("PERIOD")},
      {"off-cpu", 0, 0, G_OPTION_ARG_NONE, &options->off_cpu,
       N_("Measure where threads wait, too")},
      {"call-graph", 0, 0, G_OPTION_ARG_CALLBACK, on_call_graph,
       N_("How to follow stacks (default dwarf,32768)"), "dwarf[,BYTES]|fp|none"},
      {"max-depth", 0, 0, G_OPTION_ARG_CALLBACK, on_number, N_("Follow at most so many frames"),
       N_("FRAMES")},
      {"idle", 0, 0, G_OPTION_ARG_NONE, &options->include_idle,
       N_("Keep the samples of idle CPUs")},
      {"jit", 0, 0, G_OPTION_ARG_NONE, &options->jit_options,
       N_("Tell Java and Node to publish their names")},
      {"vmlinux", 'k', 0, G_OPTION_ARG_FILENAME, &options->vmlinux,
       N_("Take kernel names and lines from this image"), N_("FILE")},
      {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->debug_dirs,
       N_("Look for debug information here too"), N_("DIR")},
      {"ring-size", 0, 0, G_OPTION_ARG_CALLBACK, on_number, N_("Size of each CPU’s buffer"),
       N_("KIB")},
      {"wakeup", 0, 0, G_OPTION_ARG_CALLBACK, on_number, N_("Empty a buffer once it holds so much"),
       N_("KIB")},
      {NULL},
  };
  g_option_group_add_entries(group, entries);
}

static GOptionGroup *new_group(OpfRecordOptions *options, gboolean *whole_system)
{
  const GOptionEntry entries[] = {
      {"events", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->events,
       N_("Events, as “opflame-cli events” lists them"), N_("EVENTS")},
      {"pid", 'p', 0, G_OPTION_ARG_CALLBACK, on_pids, N_("Attach to running processes"),
       N_("PIDS")},
      {"system-wide", 'a', 0, G_OPTION_ARG_NONE, whole_system, N_("Measure the whole system")},
      {"cpu", 'C', 0, G_OPTION_ARG_FILENAME, &options->cpus,
       N_("Measure only on these CPUs, such as 0,2-3"), N_("CPUS")},
      {"duration", 0, 0, G_OPTION_ARG_CALLBACK, on_seconds, N_("Stop after this time"),
       N_("SECONDS")},
      {"delay", 0, 0, G_OPTION_ARG_CALLBACK, on_seconds, N_("Begin to measure after this time"),
       N_("SECONDS")},
      {"directory", 0, 0, G_OPTION_ARG_FILENAME, &options->directory,
       N_("Run the command in this folder"), N_("DIR")},
      {"kernel", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, on_kernel,
       N_("Include the kernel, even if that takes a password")},
      {"no-kernel", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, on_kernel,
       N_("Leave out the kernel")},
      {"no-privilege", 0, 0, G_OPTION_ARG_NONE, &options->no_privilege,
       N_("Never ask for a password")},
      {NULL},
  };
  GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, options, NULL);

  g_option_group_set_translation_domain(group, GETTEXT_PACKAGE);
  g_option_group_add_entries(group, entries);
  return group;
}

OpfRecordOptions *opf_cli_parse_target(OpfCliMeasuring measuring, const GOptionEntry *own_entries,
                                       int argc, char **argv, GError **error)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("[[--] COMMAND…]"), NULL);
  gboolean whole_system = FALSE;
  GOptionGroup *group = new_group(options, &whole_system);

  if (measuring == OPF_CLI_SAMPLING)
    add_sampling_entries(group, options);
  if (own_entries)
    g_option_group_add_entries(group, own_entries);
  g_option_context_set_main_group(context, group);
  g_option_context_set_strict_posix(context, TRUE);
  if (!(options->command = opf_cli_parse(context, argc, argv, error)))
    return NULL;
  if (whole_system && options->pids) {
    opf_fail(error, OPF_ERROR_USAGE, _("Choose processes or the whole system, not both"));
    return NULL;
  }
  options->count_only = measuring == OPF_CLI_COUNTING;
  if (options->pids)
    options->target = OPF_TARGET_PROCESSES;
  else if (whole_system || (options->cpus && !options->command[0]))
    options->target = OPF_TARGET_SYSTEM;
  else if (options->command[0])
    options->target = OPF_TARGET_COMMAND;
  return g_steal_pointer(&options);
}
