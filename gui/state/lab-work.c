#include "config.h"

#include "state/lab-work.h"

#include <glib/gi18n.h>
#include <stdlib.h>

#include "events/event-info.h"
#include "state/lab-progress.h"
#include "state/machine.h"

struct _OpfLabWork {
  GObject parent;
  OpfState *state;
  OpfRuns *runs;
  OpfLab *lab;
  char *folder;
  OpfLabBuild *build;
  OpfLabProgress *progress;
  OpfRecordOptions *measuring; /* the options that the lab chose */
  OpfRecordOptions *set_aside; /* the options from before the lab */
  gboolean is_building;
  gboolean is_awaited; /* a recording follows the build */
  gboolean is_stale;   /* files were saved after the build began */
};

static guint changed_signal, opened_signal, leaving_signal, saving_signal, built_signal,
    failed_signal;

G_DEFINE_FINAL_TYPE(OpfLabWork, opf_lab_work, G_TYPE_OBJECT)

const OpfLab *opf_lab_work_get_lab(OpfLabWork *self)
{
  return self->lab;
}

const char *opf_lab_work_get_folder(OpfLabWork *self)
{
  return self->folder;
}

const OpfLabBuild *opf_lab_work_get_build(OpfLabWork *self)
{
  return self->build;
}

gboolean opf_lab_work_has_options(OpfLabWork *self, const OpfRecordOptions *options)
{
  return self->lab && !options->host && options->target == OPF_TARGET_COMMAND &&
         g_strcmp0(options->directory, self->folder) == 0;
}

gboolean opf_lab_work_has_run(OpfLabWork *self, const OpfDocument *document)
{
  return self->progress && opf_lab_progress_has_run(self->progress, document);
}

gboolean opf_lab_work_has_baseline(OpfLabWork *self)
{
  return self->progress && opf_lab_progress_has_baseline(self->progress);
}

const OpfLabResult *opf_lab_work_get_result(OpfLabWork *self)
{
  return self->progress ? opf_lab_progress_get_result(self->progress) : NULL;
}

/* Takes from `chosen` what a lab decides: what to measure, and in which folder. */
static void choose_options(OpfLabWork *self, const OpfRecordOptions *chosen)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));

  opf_record_options_take(options, chosen, OPF_OPTION_OF_PRESET);
  opf_options_set_machine(options, chosen->host, chosen->directory);
  opf_state_set_options(self->state, options);
}

void opf_lab_work_aim(OpfLabWork *self)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));

  opf_options_aim_at_command(options);
  g_clear_pointer(&options->cpus, g_free);
  opf_options_set_machine(options, NULL, self->folder);
  opf_state_set_options(self->state, options);
}

void opf_lab_work_set_simulating(OpfLabWork *self, gboolean simulates)
{
  const OpfRecordOptions *options = opf_state_get_options(self->state);
  OpfRecordOptions chosen = *self->measuring;
  char *events[] = {self->lab->simulated_event, NULL};

  if (simulates == options->simulate)
    return;
  if (simulates)
    chosen = (OpfRecordOptions){.events = events, .simulate = TRUE};
  chosen.host = options->host;
  chosen.directory = options->directory;
  choose_options(self, &chosen);
}

gboolean opf_lab_work_save(OpfLabWork *self)
{
  gboolean has_failed = FALSE;

  g_signal_emit(self, saving_signal, 0, &has_failed);
  return !has_failed;
}

typedef struct {
  OpfLab *lab;
  char *folder;
  gboolean has_events; /* a result of copying */
} Job;

static Job *new_job(const OpfLab *lab, const char *folder)
{
  return g_memdup2(&(Job){opf_lab_ref(lab), g_strdup(folder)}, sizeof(Job));
}

static void free_job(gpointer data)
{
  g_autofree Job *job = data;

  opf_lab_unref(job->lab);
  g_free(job->folder);
}

static gpointer build(gpointer input, const OpfProgress *progress, GError **error)
{
  const Job *job = input;
  return opf_lab_build_new(job->lab, job->folder, progress->cancellable, error);
}

static gboolean shows_baseline(OpfLabWork *self)
{
  const OpfDocument *open = opf_state_get_document(self->state);
  return open->path && opf_document_is_from(opf_state_get_baseline(self->state), open->path) &&
         opf_profile_is_simulated(open->profile) == opf_state_get_options(self->state)->simulate;
}

static void start_building(OpfLabWork *self, gboolean is_awaited);

static void on_built(gpointer owner, gpointer result, gpointer input)
{
  OpfLabWork *self = owner;

  g_clear_pointer(&self->build, opf_lab_build_free);
  self->build = result;
  self->is_building = FALSE;
  g_signal_emit(self, changed_signal, 0);
  if (self->is_stale) {
    start_building(self, self->is_awaited);
    return;
  }
  if (!self->is_awaited)
    return;
  if (!self->build->was_needed && shows_baseline(self))
    opf_state_notify(self->state, "%s", _("The program has not changed. Did you save the file?"));
  g_signal_emit(self, self->build->succeeded ? built_signal : failed_signal, 0);
}

static void on_not_built(gpointer owner, const GError *error, gpointer input)
{
  opf_state_report_error(OPF_LAB_WORK(owner)->state, _("The lab could not be built"), error);
  OPF_LAB_WORK(owner)->is_building = FALSE;
}

static const OpfJobKind building = {
    N_("Building…"), build, on_built, free_job, (GDestroyNotify)opf_lab_build_free, on_not_built,
};

static void start_building(OpfLabWork *self, gboolean is_awaited)
{
  if (!self->is_building)
    opf_jobs_start(opf_state_get_jobs(self->state), self, &building,
                   new_job(self->lab, self->folder));
  self->is_stale = self->is_building;
  self->is_building = TRUE;
  self->is_awaited = is_awaited;
}

void opf_lab_work_build(OpfLabWork *self)
{
  if (opf_lab_work_save(self))
    start_building(self, TRUE);
}

static gboolean can_sample(const char *const *events)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(OpfEventReview) review = opf_events_review(events, OPF_EVENTS_SAMPLED, access, NULL);

  for (guint i = 0; review && i < review->events->len; i++) {
    const OpfEventInfo *info = review->events->pdata[i];
    if (info->availability != OPF_AVAILABLE || info->count_only)
      return FALSE;
  }
  return review != NULL;
}

/* The result is the folder without links, which is how runs name it. */
static gpointer copy(gpointer input, const OpfProgress *progress, GError **error)
{
  Job *job = input;

  if (!opf_lab_copy(job->lab, job->folder, error))
    return NULL;
  job->has_events = job->lab->events && can_sample((const char *const *)job->lab->events);
  char *resolved = realpath(job->folder, NULL);
  return resolved ? resolved : g_strdup(job->folder);
}

static void forget_lab(OpfLabWork *self)
{
  opf_jobs_cancel(opf_state_get_jobs(self->state), self, &building);
  g_clear_pointer(&self->lab, opf_lab_unref);
  g_clear_pointer(&self->folder, g_free);
  g_clear_pointer(&self->build, opf_lab_build_free);
  g_clear_object(&self->progress);
  g_clear_pointer(&self->measuring, opf_record_options_free);
  self->is_building = FALSE;
}

static void on_progress(OpfLabWork *self)
{
  g_signal_emit(self, changed_signal, 0);
}

static void on_copied(gpointer owner, gpointer folder, gpointer input)
{
  OpfLabWork *self = owner;
  const Job *job = input;
  OpfRecordOptions wanted = {.events = job->has_events ? job->lab->events : NULL,
                             .off_cpu = job->lab->records_waiting,
                             .allocations =
                                 job->lab->records_allocations ? OPF_ALLOCATIONS_AUTOMATIC : 0};

  g_signal_emit(self, leaving_signal, 0);
  forget_lab(self);
  self->lab = opf_lab_ref(job->lab);
  self->measuring = opf_record_options_copy(&wanted);
  self->folder = folder;
  if (!self->set_aside)
    self->set_aside = opf_record_options_copy(opf_state_get_options(self->state));
  choose_options(self, &wanted);
  opf_lab_work_aim(self);
  self->progress = opf_lab_progress_new(self->state, self->runs, self->lab, self->folder);
  g_signal_connect_swapped(self->progress, "changed", G_CALLBACK(on_progress), self);
  start_building(self, FALSE);
  g_signal_emit(self, opened_signal, 0);
  g_signal_emit(self, changed_signal, 0);
}

static void on_not_copied(gpointer owner, const GError *error, gpointer input)
{
  opf_state_report_error(OPF_LAB_WORK(owner)->state, _("The lab could not be copied"), error);
}

static const OpfJobKind copying = {N_("Opening…"), copy,   on_copied,
                                   free_job,       g_free, on_not_copied};

void opf_lab_work_open(OpfLabWork *self, const OpfLab *lab)
{
  g_autofree char *setting =
      g_settings_get_string(opf_state_get_settings(self->state), "labs-folder");
  g_autofree char *parent = g_canonicalize_filename(
      g_str_has_prefix(setting, "~/") ? setting + 2 : setting, g_get_home_dir());
  g_autofree char *folder = g_build_filename(parent, lab->id, NULL);

  opf_jobs_start(opf_state_get_jobs(self->state), self, &copying, new_job(lab, folder));
}

void opf_lab_work_close(OpfLabWork *self)
{
  g_autoptr(OpfRecordOptions) earlier = g_steal_pointer(&self->set_aside);

  opf_jobs_cancel(opf_state_get_jobs(self->state), self, &copying);
  g_signal_emit(self, leaving_signal, 0);
  if (opf_lab_work_has_run(self, opf_state_get_baseline(self->state)))
    opf_state_set_baseline(self->state, NULL);
  forget_lab(self);
  if (earlier)
    choose_options(self, earlier);
  g_signal_emit(self, changed_signal, 0);
}

OpfLabWork *opf_lab_work_new(OpfState *state, OpfRuns *runs)
{
  OpfLabWork *self = g_object_new(OPF_TYPE_LAB_WORK, NULL);

  self->state = state;
  self->runs = runs;
  return self;
}

static void opf_lab_work_finalize(GObject *object)
{
  forget_lab(OPF_LAB_WORK(object));
  g_clear_pointer(&OPF_LAB_WORK(object)->set_aside, opf_record_options_free);
  G_OBJECT_CLASS(opf_lab_work_parent_class)->finalize(object);
}

static guint add_signal(const char *name)
{
  return g_signal_new(name, OPF_TYPE_LAB_WORK, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                      0);
}

static void opf_lab_work_class_init(OpfLabWorkClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_lab_work_finalize;
  changed_signal = add_signal("changed");
  opened_signal = add_signal("opened");
  built_signal = add_signal("built");
  failed_signal = add_signal("failed");
  leaving_signal = add_signal("leaving");
  saving_signal = g_signal_new("saving", OPF_TYPE_LAB_WORK, G_SIGNAL_RUN_LAST, 0,
                               g_signal_accumulator_true_handled, NULL, NULL, G_TYPE_BOOLEAN, 0);
}

static void opf_lab_work_init(OpfLabWork *self)
{
}
