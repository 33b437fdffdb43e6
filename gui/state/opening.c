#include "config.h"

#include "state/opening.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "formats/formats.h"

typedef struct {
  OpfRuns *runs; /* to list it in, or NULL */
  GStrv paths, debug_dirs;
  char *executable, *sysroot, *kallsyms, *vmlinux;
  gboolean start_only, follows_start;
} Opening;

static char *get_optional(GSettings *settings, const char *key)
{
  g_autofree char *value = g_settings_get_string(settings, key);
  return *value ? g_steal_pointer(&value) : NULL;
}

static Opening *new_opening(OpfState *state, const char *const *paths)
{
  GSettings *settings = opf_state_get_settings(state);
  Opening *job = g_new0(Opening, 1);

  job->paths = g_strdupv((GStrv)paths);
  job->debug_dirs = g_settings_get_strv(settings, "debug-folders");
  job->sysroot = get_optional(settings, "sysroot");
  job->kallsyms = get_optional(settings, "kallsyms");
  job->vmlinux = g_strdup(opf_state_get_options(state)->vmlinux);
  return job;
}

static void free_opening(gpointer data)
{
  g_autofree Opening *job = data;
  g_clear_object(&job->runs);
  g_strfreev(job->paths);
  g_strfreev(job->debug_dirs);
  g_free(job->executable);
  g_free(job->sysroot);
  g_free(job->kallsyms);
  g_free(job->vmlinux);
}

static gpointer read_paths(gpointer input, const OpfProgress *progress, GError **error)
{
  Opening *job = input;

  /* The whole is read in a second go, which a pipe does not allow. */
  job->start_only = job->start_only && !job->paths[1] && !g_str_equal(job->paths[0], "-") &&
                    g_file_test(job->paths[0], G_FILE_TEST_IS_REGULAR);
  OpfReadOptions options = {
      .sysroot = job->sysroot,
      .executable = job->executable,
      .debug_dirs = (const char *const *)job->debug_dirs,
      .kallsyms = job->kallsyms,
      .vmlinux = job->vmlinux,
      .keep_source = TRUE,
      .start_only = job->start_only,
  };
  return opf_document_name_threads(
      opf_open_all((const char *const *)job->paths, &options, progress, error));
}

static void hand_over(OpfState *state, OpfProfile *result, const Opening *job,
                      void (*take)(OpfState *, const OpfDocument *))
{
  g_autoptr(OpfProfile) profile = result;
  OpfDocument document = {0};

  opf_document_set_profile(&document, profile, job->paths[1] ? NULL : job->paths[0]);
  /* Nothing may take the start of a file for the file, and least of all write it there. */
  if (job->start_only && opf_profile_is_partly_read(profile))
    g_clear_pointer(&document.path, g_free);
  else if (job->runs)
    opf_runs_add_opened(job->runs, &document);
  take(state, &document);
  opf_document_set(&document, NULL);
}

static const OpfJobKind opening_job;

static void on_opened(gpointer state, gpointer profile, gpointer input)
{
  Opening *job = input;

  if (job->start_only && opf_profile_is_partly_read(profile)) {
    Opening *rest = new_opening(state, (const char *const *)job->paths);
    rest->runs = g_steal_pointer(&job->runs);
    rest->follows_start = TRUE;
    opf_jobs_start(opf_state_get_jobs(state), state, &opening_job, rest);
  }
  hand_over(state, profile, job, job->follows_start ? opf_state_open_rest : opf_state_open);
}

static void on_pinned(gpointer state, gpointer profile, gpointer job)
{
  hand_over(state, profile, job, opf_state_set_baseline);
}

static void on_offered(gpointer state, gpointer profile, gpointer job)
{
  hand_over(state, profile, job, opf_state_offer_baseline);
}

static void on_failed(gpointer state, const GError *error, gpointer input)
{
  Opening *job = input;

  if (!g_error_matches(error, OPF_ERROR, OPF_ERROR_USAGE)) {
    opf_state_report_error(state, _("The profile could not be opened"), error);
    return;
  }
  g_autoptr(GVariant) paths =
      g_variant_ref_sink(g_variant_new_bytestring_array((const char *const *)job->paths, -1));
  g_autofree char *action = g_action_print_detailed_name("win.open-with-program", paths);
  opf_state_report(state, &(OpfProblem){_("The profile needs its program"),
                                        error->message,
                                        {{_("Choose the Program…"), action}}});
}

static const OpfJobKind opening_job = {
    N_("Opening…"), read_paths, on_opened, free_opening, (GDestroyNotify)opf_profile_unref,
    on_failed,
};

static const OpfJobKind pinning_job = {
    N_("Opening the baseline…"),       read_paths, on_pinned, free_opening,
    (GDestroyNotify)opf_profile_unref, on_failed,
};

static const OpfJobKind offering_job = {
    N_("Opening the baseline…"),       read_paths, on_offered, free_opening,
    (GDestroyNotify)opf_profile_unref, on_failed,
};

void opf_open_paths(OpfState *state, OpfRuns *runs, const char *const *paths,
                    const char *executable)
{
  Opening *job = new_opening(state, paths);
  job->runs = g_object_ref(runs);
  job->executable = g_strdup(executable);
  job->start_only = TRUE;
  opf_jobs_start(opf_state_get_jobs(state), state, &opening_job, job);
}

static void load_run(OpfState *state, const OpfListedRun *run, const OpfJobKind *kind,
                     void (*take)(OpfState *, const OpfDocument *))
{
  const OpfDocument *open = opf_state_get_document(state);
  const char *paths[] = {run->document.path, NULL};

  opf_jobs_cancel(opf_state_get_jobs(state), state, kind);
  if (opf_document_is_from(open, run->document.path)) {
    take(state, open);
  } else if (!run->saved) {
    take(state, &run->document);
  } else {
    Opening *job = new_opening(state, paths);
    job->start_only = kind == &opening_job;
    opf_jobs_start(opf_state_get_jobs(state), state, kind, job);
  }
}

void opf_open_run(OpfState *state, const OpfListedRun *run)
{
  load_run(state, run, &opening_job, opf_state_open);
}

void opf_pin_run(OpfState *state, const OpfListedRun *run)
{
  opf_jobs_cancel(opf_state_get_jobs(state), state, &offering_job);
  load_run(state, run, &pinning_job, opf_state_set_baseline);
}

void opf_offer_run(OpfState *state, const OpfListedRun *run)
{
  load_run(state, run, &offering_job, opf_state_offer_baseline);
}
