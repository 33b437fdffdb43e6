#include "config.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/recording.h"
#include "cli/simulation.h"
#include "cli/target-options.h"
#include "cli/warnings.h"
#include "formats/formats.h"
#include "model/shortener.h"
#include "present/messages/amounts.h"
#include "present/messages/finding-text.h"
#include "present/messages/heap-text.h"
#include "query/thread-names.h"
#include "recorder/remote/destination.h"

typedef struct {
  char *output;
  char *session_dir;
  int runs;
  gboolean append, quiet, verbose;
  gboolean always_so; /* operf's switches for what we record anyway */
} Arguments;

static void arguments_clear(Arguments *arguments)
{
  g_free(arguments->output);
  g_free(arguments->session_dir);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* Any other percent sign is a part of the name. */
static char *expand_output(const char *pattern, const char *destination)
{
  GString *path = g_string_new(NULL);
  g_autofree char *host = destination ? opf_destination_host(destination) : NULL;
  struct utsname system = {0};

  uname(&system);
  for (const char *at = pattern; *at; at++) {
    if (*at != '%' || !at[1] || !strchr("rhp%", at[1]))
      g_string_append_c(path, *at);
    else if (*++at == 'r')
      g_string_append(path, opf_record_rank() ? opf_record_rank() : "0");
    else if (*at == 'p')
      g_string_append_printf(path, "%d", getpid());
    else
      g_string_append(path, *at == 'h' ? host ?: system.nodename : "%");
  }
  return g_string_free(path, FALSE);
}

static gboolean choose_output(OpfRecordOptions *options, const Arguments *arguments, GError **error)
{
  const char *folder = arguments->session_dir ? arguments->session_dir : OPF_SESSION_DIR;

  options->append = arguments->append;
  if (arguments->output && arguments->session_dir)
    return opf_fail(error, OPF_ERROR_USAGE, _("Give -o or --session-dir, not both"));
  if (arguments->output && (!*arguments->output || g_str_equal(arguments->output, "-")))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("-o needs the name of a file, as standard output belongs to the command"));

  if (arguments->output) {
    options->output = expand_output(arguments->output, options->host);
  } else if (arguments->session_dir || arguments->append) {
    if (g_mkdir_with_parents(folder, 0777) != 0)
      return opf_fail_errno(error, errno, _("Cannot make the folder “%s”"), folder);
    options->output = g_build_filename(folder, OPF_SESSION_CAPTURE, NULL);
  }
  return TRUE;
}

static gboolean choose_repeats(OpfRecordOptions *options, int runs, GError **error)
{
  struct stat status;

  options->is_repeated = runs > 1;
  if (options->is_repeated && options->output && stat(options->output, &status) == 0 &&
      S_ISFIFO(status.st_mode))
    return opf_fail(error, OPF_ERROR_USAGE, _("Repeated runs need a file, and not a pipe"));
  return opf_cli_check_runs(runs, options, error);
}

static OpfRecordOptions *parse(int argc, char **argv, Arguments *arguments, GError **error)
{
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output,
       N_("Write here; %r is the MPI rank, %h the host and %p the pid"), N_("FILE")},
      {"append", 'A', 0, G_OPTION_ARG_NONE, &arguments->append, N_("Add this run to the capture")},
      {"repeat", 'r', 0, G_OPTION_ARG_INT, &arguments->runs,
       N_("Keep RUNS runs in one capture, so that “diff” can tell change from noise"), N_("RUNS")},
      {"quiet", 'q', 0, G_OPTION_ARG_NONE, &arguments->quiet, N_("Print errors only")},
      {"verbose", 'v', 0, G_OPTION_ARG_NONE, &arguments->verbose, N_("Say what the recorder does")},
      {"session-dir", 'd', 0, G_OPTION_ARG_FILENAME, &arguments->session_dir,
       N_("Write current.opflame in this folder"), N_("DIR")},
      {"callgraph", 'g', 0, G_OPTION_ARG_NONE, &arguments->always_so,
       N_("Record stacks (always so)")},
      {"separate-thread", 't', 0, G_OPTION_ARG_NONE, &arguments->always_so,
       N_("Record each sample’s thread (always so)")},
      {"separate-cpu", 0, 0, G_OPTION_ARG_NONE, &arguments->always_so,
       N_("Record each sample’s CPU (always so)")},
      {"lazy-conversion", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &arguments->always_so},
      {NULL},
  };
  g_autoptr(OpfRecordOptions) options =
      opf_cli_parse_target(OPF_CLI_SAMPLING, entries, argc, argv, error);

  if (!options || !opf_cli_check_caches(options, error) ||
      !opf_record_options_check(options, error) || !choose_output(options, arguments, error) ||
      !choose_repeats(options, arguments->runs, error))
    return NULL;
  return g_steal_pointer(&options);
}

/* What the runs have made so far. */
typedef struct {
  char *path;
  int n_runs;
  guint64 elapsed, size;
} Series;

static void print_finding(const OpfProfile *profile)
{
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfFindings) findings = filter ? opf_findings_new(filter, NULL, NULL) : NULL;

  for (guint i = 0; findings && i < findings->length && (i == 0 || findings->list[i].heap.is_leak);
       i++) {
    g_autofree char *text = opf_finding_text(findings, i);
    opf_cli_say("%s", text);
  }
}

static void print_allocations(const OpfProfile *profile)
{
  g_autofree char *text = opf_heap_summary_text(profile);

  if (text)
    opf_cli_say("%s", text);
}

static OpfProfile *read_back(const char *path)
{
  /* /dev/null or a pipe would tell nothing. */
  g_autoptr(OpfProfile) profile =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) ? opf_open(path, NULL, NULL, NULL) : NULL;
  g_autoptr(OpfProfile) named = profile ? opf_profile_with_entry_names(profile) : NULL;
  return named ? opf_profile_shorten(named) : NULL;
}

static void print_summary(const OpfCliRecording *recording, const Series *series)
{
  g_autoptr(OpfProfile) profile = read_back(series->path);
  g_autofree char *duration = opf_format_duration((double)series->elapsed);
  g_autofree char *size = g_format_size(series->size);

  if (profile)
    opf_cli_print_warnings(profile, NULL, recording->notices);
  for (OpfEventId id = 0; profile && id < profile->n_events; id++) {
    gulong count = (gulong)profile->samples[id].total_count;
    if (g_str_equal(profile->events[id].name, OPF_EVENT_OFF_CPU) ||
        (profile->events[id].flags & OPF_EVENT_OF_HEAP))
      continue;
    if (profile->events[id].flags & OPF_EVENT_SIMULATED) {
      opf_cli_say_simulated_total(profile, id);
      continue;
    }
    opf_cli_say(profile->events[id].flags & OPF_EVENT_WITHOUT_KERNEL
                    ? ngettext("%'lu sample of %s, in user space only",
                               "%'lu samples of %s, in user space only", count)
                    : ngettext("%'lu sample of %s", "%'lu samples of %s", count),
                count, profile->events[id].name);
  }
  if (profile) {
    print_allocations(profile);
    print_finding(profile);
  }
  if (series->n_runs == 1)
    opf_cli_say(_("Recorded %s into %s (%s)"), duration, series->path, size);
  else
    opf_cli_say(ngettext("Recorded %d run, of %s in all, into %s (%s)",
                         "Recorded %d runs, of %s in all, into %s (%s)", (gulong)series->n_runs),
                series->n_runs, duration, series->path, size);
}

static void on_started(OpfRecorder *recorder, const char *path, gpointer unused)
{
  opf_cli_say(_("Recording. Press Ctrl+C to stop."));
}

/* Waits for the last run's command, if that decides it. More of a failure would measure nothing. */
static gboolean may_repeat(OpfCliRecording *recording, const Series *series)
{
  if (recording->interrupted || recording->broke_off)
    return FALSE;
  if (recording->outcome != OPF_OUTCOME_STOPPED && recording->exit_status != 0) {
    opf_cli_say(_("Run %d failed with status %d, so it is not repeated."), series->n_runs,
                recording->exit_status);
    return FALSE;
  }
  opf_cli_recording_wait(recording);
  return !recording->interrupted;
}

static gboolean record_series(OpfCliRecording *recording, OpfRecordOptions *options, int runs,
                              Series *series, GError **error)
{
  gboolean recorded;

  do {
    if (runs > 1 && !recording->quiet)
      opf_cli_say(_("Run %d of %d"), series->n_runs + 1, runs);
    recorded = opf_cli_recording_run(recording, options, NULL, error);
    if (!recording->path)
      break;
    g_free(options->output);
    series->path = options->output = g_strdup(recording->path);
    options->append = TRUE;
    series->n_runs++;
    series->elapsed += recording->totals.elapsed;
    series->size = recording->totals.size;
  } while (series->n_runs < runs && may_repeat(recording, series));
  return recorded;
}

int opf_cli_record(int argc, char **argv)
{
  g_auto(Arguments) arguments = {.runs = 1};
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfRecordOptions) options = parse(argc, argv, &arguments, &error);
  if (!options)
    return opf_cli_recording_fail(NULL, error);

  g_autoptr(OpfCliRecording) recording = opf_cli_recording_new();
  recording->quiet = arguments.quiet;
  recording->verbose = arguments.verbose;
  if (!arguments.quiet && !options->command[0])
    g_signal_connect(recording->recorder, "started", G_CALLBACK(on_started), NULL);
  if (!arguments.quiet && options->simulate)
    opf_cli_show_simulation(recording->recorder);

  Series series = {0};
  if (!record_series(recording, options, arguments.runs, &series, &error)) {
    opf_cli_recording_fail(options, error);
    opf_cli_offer_simulation(options, error);
    if (series.path)
      opf_cli_say(_("What was recorded until then is in %s"), series.path);
  } else if (!arguments.quiet && series.path) {
    print_summary(recording, &series);
  }
  opf_cli_recording_wait(recording);
  return opf_cli_recording_exit(recording, recording->exit_status);
}
