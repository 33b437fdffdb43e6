#include "config.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/output.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "cli/command.h"
#include "cli/counter-report.h"
#include "cli/printout.h"
#include "cli/recording.h"
#include "cli/target-options.h"
#include "model/builder.h"

typedef struct {
  char *output, *format_name;
  int runs;
  gboolean per_thread, per_cpu;
  OpfCliFormat format;
} Arguments;

static void clear_arguments(Arguments *arguments)
{
  g_free(arguments->output);
  g_free(arguments->format_name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, clear_arguments)

static gboolean check(const Arguments *arguments, const OpfRecordOptions *options, GError **error)
{
  if (!opf_cli_check_runs(arguments->runs, options, error))
    return FALSE;
  if (arguments->per_thread && arguments->per_cpu)
    return opf_fail(error, OPF_ERROR_USAGE, _("Count per thread or per CPU, not both"));
  return opf_record_options_check(options, error);
}

static OpfRecordOptions *parse(int argc, char **argv, Arguments *arguments, GError **error)
{
  const GOptionEntry entries[] = {
      {"repeat", 'r', 0, G_OPTION_ARG_INT, &arguments->runs,
       N_("Run RUNS times, and show the mean and the spread"), N_("RUNS")},
      {"per-thread", 0, 0, G_OPTION_ARG_NONE, &arguments->per_thread,
       N_("Show each thread’s counts too")},
      {"per-cpu", 0, 0, G_OPTION_ARG_NONE, &arguments->per_cpu, N_("Show each CPU’s counts too")},
      {"separate-thread", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &arguments->per_thread},
      {"separate-cpu", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &arguments->per_cpu},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output,
       N_("Write to this file instead of standard error"), N_("FILE")},
      {"format", 0, 0, G_OPTION_ARG_STRING, &arguments->format_name, N_("How to write the counts"),
       "text|csv|json"},
      {NULL},
  };
  g_autoptr(OpfRecordOptions) options =
      opf_cli_parse_target(OPF_CLI_COUNTING, entries, argc, argv, error);
  int format = options
                   ? opf_cli_choice("--format", arguments->format_name, opf_cli_format_names, error)
                   : -1;
  if (format < 0 || !check(arguments, options, error))
    return NULL;

  arguments->format = (OpfCliFormat)format;
  options->is_repeated = arguments->runs > 1;
  options->count_split = arguments->per_thread ? OPF_COUNT_PER_THREAD
                         : arguments->per_cpu  ? OPF_COUNT_PER_CPU
                                               : OPF_COUNT_TOTAL;
  return g_steal_pointer(&options);
}

/* The runs are appended to a capture in memory, which nothing can leave behind. It lasts as long
 * as this process. */
static gboolean open_capture(OpfRecordOptions *options, GError **error)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfProfile) empty = opf_builder_snapshot(builder);
  int fd = memfd_create("counters", MFD_CLOEXEC);
  if (fd < 0)
    return opf_fail_errno(error, errno, _("Cannot keep the counts in memory"));

  g_autofree char *self = g_file_read_link("/proc/self", error);
  if (!self)
    return FALSE;
  options->output = g_strdup_printf("/proc/%s/fd/%d", self, fd);
  options->append = TRUE;
  return opf_capture_write(empty, fd, error);
}

/* Returns the last status that was not success, among the runs before the last. */
static int run(OpfCliRecording *recording, int runs, const OpfRecordOptions *options,
               GError **error)
{
  int status = 0;

  for (int n = 1; opf_cli_recording_run(recording, options, NULL, error) && n < runs &&
                  !recording->interrupted && !recording->broke_off;
       n++) {
    opf_cli_recording_wait(recording);
    if (recording->interrupted)
      break;
    status = recording->exit_status ? recording->exit_status : status;
  }
  return status;
}

static gboolean report(const char *capture, OpfCliFormat format, OpfOutput *output, GError **error)
{
  static void (*const writers[])(const OpfCounterSummary *, FILE *) = {
      [OPF_CLI_TEXT] = opf_cli_counters_write_text,
      [OPF_CLI_CSV] = opf_cli_counters_write_csv,
      [OPF_CLI_JSON] = opf_cli_counters_write_json,
  };
  g_autoptr(GMappedFile) file = g_mapped_file_new(capture, FALSE, error);
  g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
  g_autoptr(OpfProfile) profile = bytes ? opf_capture_read(bytes, NULL, error) : NULL;
  if (!profile)
    return FALSE;
  if (profile->n_counters == 0)
    return TRUE;

  opf_cli_write_for_programs(format != OPF_CLI_TEXT);
  g_autoptr(OpfCounterSummary) summary = opf_counter_summary_new(profile);
  writers[format](summary, output ? opf_output_stream(output) : stderr);
  opf_cli_write_for_programs(FALSE);
  return !output || opf_output_commit(output, error);
}

int opf_cli_stat(int argc, char **argv)
{
  g_auto(Arguments) arguments = {.runs = 1};
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfOutput) output = NULL;
  g_autoptr(OpfRecordOptions) options = parse(argc, argv, &arguments, &error);
  if (!options || !open_capture(options, &error) ||
      (arguments.output && !(output = opf_output_open(arguments.output, OPF_MODE_PRIVATE, &error))))
    return opf_cli_recording_fail(NULL, error);

  g_autoptr(OpfCliRecording) recording = opf_cli_recording_new();
  /* Programs must be able to parse standard error, and the data holds the notices. */
  recording->quiet = arguments.format != OPF_CLI_TEXT && !arguments.output;
  int status = run(recording, arguments.runs, options, &error);
  /* The runs before a failure are still worth showing. */
  report(options->output, arguments.format, output, error ? NULL : &error);
  if (error)
    opf_cli_recording_fail(options, error);
  opf_cli_recording_wait(recording);
  if (error)
    return OPF_EXIT_RECORDER_FAILURE;
  return opf_cli_recording_exit(recording,
                                recording->exit_status ? recording->exit_status : status);
}
