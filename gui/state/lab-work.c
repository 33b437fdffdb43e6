#include "config.h"

#include "state/lab-work.h"

#include <glib/gi18n.h>
#include <stdlib.h>

#include "events/event-info.h"
#include "state/opening.h"

struct _OpfLabWork {
  GObject parent;
  OpfState *state;
  OpfRuns *runs;
  OpfLab *lab;
  char *folder;
  OpfLabBuild *build;
  OpfRecordOptions *set_aside; /* the options from before the lab */
  gboolean is_building;
  gboolean is_awaited; /* a recording follows the build */
  gboolean wants_baseline;
};

static guint changed_signal, opened_signal, built_signal;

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
  return self->lab && options->target == OPF_TARGET_COMMAND &&
         g_strcmp0(options->directory, self->folder) == 0;
}

gboolean opf_lab_work_has_run(OpfLabWork *self, const OpfDocument *document)
{
  const OpfRun *run = opf_document_launch(document);
  return self->lab && run && g_str_equal(run->directory, self->folder);
}

static gboolean is_whole_run(OpfLabWork *self, const OpfListedRun *run)
{
  return run->saved && !run->growing && opf_lab_work_has_run(self, &run->document);
}

static void pin_first_run(OpfLabWork *self)
{
  if (opf_state_is_recording(self->state))
    return;
  for (guint i = opf_runs_get_length(self->runs); self->wants_baseline && i-- > 0;) {
    const OpfListedRun *run = opf_runs_get(self->runs, i);
    const OpfRun *launch = opf_document_launch(&run->document);
    if (is_whole_run(self, run) && launch->outcome == OPF_OUTCOME_EXITED && launch->status == 0) {
      self->wants_baseline = FALSE;
      opf_offer_run(self->state, run);
    }
  }
}

static void show_latest_run(OpfLabWork *self)
{
  for (guint i = 0; i < opf_runs_get_length(self->runs); i++) {
    if (is_whole_run(self, opf_runs_get(self->runs, i))) {
      opf_open_run(self->state, opf_runs_get(self->runs, i));
      return;
    }
  }
  opf_state_close(self->state);
}

/* Takes from `chosen` what a lab decides: what to measure, and in which folder. */
static void choose_options(OpfLabWork *self, const OpfRecordOptions *chosen)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));

  g_strfreev(options->events);
  options->events = g_strdupv(chosen->events);
  options->off_cpu = chosen->off_cpu;
  options->count_only = chosen->count_only;
  g_free(options->directory);
  options->directory = g_strdup(chosen->directory);
  opf_state_set_options(self->state, options);
}

void opf_lab_work_aim(OpfLabWork *self)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));

  options->target = OPF_TARGET_COMMAND;
  g_clear_pointer(&options->pids, g_array_unref);
  g_clear_pointer(&options->cpus, g_free);
  g_free(options->directory);
  options->directory = g_strdup(self->folder);
  opf_state_set_options(self->state, options);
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
  return opf_lab_build_new(job->folder, job->lab->source, progress->cancellable, error);
}

static gboolean shows_baseline(OpfLabWork *self)
{
  const OpfDocument *open = opf_state_get_document(self->state);
  return open->path && opf_document_is_from(opf_state_get_baseline(self->state), open->path);
}

static void on_built(gpointer owner, gpointer result, gpointer input)
{
  OpfLabWork *self = owner;

  g_clear_pointer(&self->build, opf_lab_build_free);
  self->build = result;
  self->is_building = FALSE;
  g_signal_emit(self, changed_signal, 0);
  if (!self->build->succeeded || !self->is_awaited)
    return;
  if (!self->build->was_needed && shows_baseline(self))
    opf_state_notify(self->state, "%s", _("The program has not changed. Did you save the file?"));
  g_signal_emit(self, built_signal, 0);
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
  self->is_building = TRUE;
  self->is_awaited = is_awaited;
}

void opf_lab_work_build(OpfLabWork *self)
{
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
  self->is_building = self->wants_baseline = FALSE;
}

static void on_copied(gpointer owner, gpointer folder, gpointer input)
{
  OpfLabWork *self = owner;
  const Job *job = input;
  OpfRecordOptions wanted = {.events = job->has_events ? job->lab->events : NULL,
                             .off_cpu = job->lab->records_waiting};

  forget_lab(self);
  self->lab = opf_lab_ref(job->lab);
  self->folder = folder;
  if (!self->set_aside)
    self->set_aside = opf_record_options_copy(opf_state_get_options(self->state));
  choose_options(self, &wanted);
  opf_lab_work_aim(self);
  opf_state_set_baseline(self->state, NULL);
  if (!opf_state_is_recording(self->state))
    show_latest_run(self);
  self->wants_baseline = TRUE;
  pin_first_run(self);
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
  if (opf_lab_work_has_run(self, opf_state_get_baseline(self->state)))
    opf_state_set_baseline(self->state, NULL);
  forget_lab(self);
  if (earlier)
    choose_options(self, earlier);
  g_signal_emit(self, changed_signal, 0);
}

static void on_state_changed(OpfLabWork *self, guint changes)
{
  if (changes & OPF_CHANGED_RECORDING)
    pin_first_run(self);
}

OpfLabWork *opf_lab_work_new(OpfState *state, OpfRuns *runs)
{
  OpfLabWork *self = g_object_new(OPF_TYPE_LAB_WORK, NULL);

  self->state = state;
  self->runs = runs;
  g_signal_connect_object(runs, "changed", G_CALLBACK(pin_first_run), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(state, "changed", G_CALLBACK(on_state_changed), self, G_CONNECT_SWAPPED);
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
}

static void opf_lab_work_init(OpfLabWork *self)
{
}
