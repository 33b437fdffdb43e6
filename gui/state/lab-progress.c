#include "state/lab-progress.h"

#include "events/simulated.h"
#include "state/opening.h"

struct _OpfLabProgress {
  GObject parent;
  OpfState *state;
  OpfRuns *runs;
  OpfLabGoal goal;
  char *folder;
  OpfLabResult *result;  /* or NULL */
  gboolean is_simulated; /* the kind of run that the baseline is wanted for */
  gboolean wants_baseline;
  guint source;
};

G_DEFINE_FINAL_TYPE(OpfLabProgress, opf_lab_progress, G_TYPE_OBJECT)

static guint changed_signal;

gboolean opf_lab_progress_has_run(OpfLabProgress *self, const OpfDocument *document)
{
  const OpfRun *run = opf_document_launch(document);
  return run && g_str_equal(run->directory, self->folder);
}

static gboolean is_whole_run(OpfLabProgress *self, const OpfListedRun *run)
{
  return run->saved && !run->growing && opf_lab_progress_has_run(self, &run->document);
}

static const OpfListedRun *find_first_good_run(OpfLabProgress *self, gboolean is_simulated)
{
  for (guint i = opf_runs_get_length(self->runs); i-- > 0;) {
    const OpfListedRun *run = opf_runs_get(self->runs, i);
    const OpfRun *launch = opf_document_launch(&run->document);
    if (is_whole_run(self, run) && launch->outcome == OPF_OUTCOME_EXITED && launch->status == 0 &&
        opf_run_is_simulated(launch) == is_simulated)
      return run;
  }
  return NULL;
}

gboolean opf_lab_progress_has_baseline(OpfLabProgress *self)
{
  return find_first_good_run(self, FALSE) || find_first_good_run(self, TRUE);
}

const OpfLabResult *opf_lab_progress_get_result(OpfLabProgress *self)
{
  return self->result;
}

/* Simulated runs and measured ones cannot be compared, so each kind has its own baseline. */
static void choose_baseline(OpfLabProgress *self)
{
  const OpfDocument *open = opf_state_get_document(self->state);
  const OpfDocument *baseline = opf_state_get_baseline(self->state);

  if (opf_lab_progress_has_run(self, open)) {
    gboolean is_simulated = opf_run_is_simulated(opf_document_launch(open));
    self->wants_baseline |= is_simulated != self->is_simulated;
    self->is_simulated = is_simulated;
    if (opf_lab_progress_has_run(self, baseline) &&
        opf_run_is_simulated(opf_document_launch(baseline)) != is_simulated) {
      self->wants_baseline = TRUE;
      opf_state_set_baseline(self->state, NULL);
    }
  }
  const OpfListedRun *first =
      self->wants_baseline ? find_first_good_run(self, self->is_simulated) : NULL;
  gboolean is_being_recorded = first && opf_state_is_recording(self->state) &&
                               opf_document_is_from(open, first->document.path);
  if (first && !is_being_recorded) {
    self->wants_baseline = FALSE;
    opf_offer_run(self->state, first);
  }
}

typedef struct {
  OpfLabGoal goal;
  OpfProfile *baseline, *profile;
} Judging;

static void free_judging(gpointer data)
{
  g_autofree Judging *job = data;

  g_clear_pointer(&job->baseline, opf_profile_unref);
  opf_profile_unref(job->profile);
}

static gpointer judge(gpointer input, const OpfProgress *progress, GError **error)
{
  const Judging *job = input;
  OpfLabResult result = opf_lab_judge(&job->goal, job->baseline, job->profile);

  return g_memdup2(&result, sizeof result);
}

/* A look back at the baseline does not take away what has been reached since. */
static void on_judged(gpointer owner, gpointer result, gpointer input)
{
  OpfLabProgress *self = owner;
  g_autofree OpfLabResult *news = result;

  if (news->outcome == OPF_LAB_MEASURED && self->result && self->result->outcome == OPF_LAB_REACHED)
    return;
  g_free(self->result);
  self->result = g_steal_pointer(&news);
  g_signal_emit(self, changed_signal, 0);
}

static const OpfJobKind judging = {NULL, judge, on_judged, free_judging, g_free};

static void start_judging(OpfLabProgress *self)
{
  const OpfDocument *open = opf_state_get_document(self->state);
  const OpfDocument *baseline = opf_state_get_baseline(self->state);

  if (opf_state_is_recording(self->state) || !opf_lab_progress_has_run(self, open))
    return;
  gboolean compares = opf_lab_progress_has_run(self, baseline) &&
                      !(open->path && opf_document_is_from(baseline, open->path));
  Judging job = {self->goal, compares ? opf_profile_ref(baseline->profile) : NULL,
                 opf_profile_ref(open->profile)};
  opf_jobs_start(opf_state_get_jobs(self->state), self, &judging, g_memdup2(&job, sizeof job));
}

static gboolean catch_up(gpointer data)
{
  OpfLabProgress *self = data;

  self->source = 0;
  choose_baseline(self);
  start_judging(self);
  g_signal_emit(self, changed_signal, 0);
  return G_SOURCE_REMOVE;
}

/* The state must not change while it tells its views of another change. */
static void catch_up_soon(OpfLabProgress *self)
{
  if (!self->source)
    self->source = g_idle_add_full(G_PRIORITY_HIGH, catch_up, self, NULL);
}

static void on_state_changed(OpfLabProgress *self, guint changes)
{
  if (changes & (OPF_CHANGED_RUN | OPF_CHANGED_BASELINE | OPF_CHANGED_RECORDING))
    catch_up_soon(self);
}

static void show_latest_run(OpfLabProgress *self)
{
  for (guint i = 0; i < opf_runs_get_length(self->runs); i++) {
    const OpfListedRun *run = opf_runs_get(self->runs, i);
    if (is_whole_run(self, run)) {
      self->is_simulated = opf_run_is_simulated(opf_document_launch(&run->document));
      opf_open_run(self->state, run);
      return;
    }
  }
  opf_state_close(self->state);
}

OpfLabProgress *opf_lab_progress_new(OpfState *state, OpfRuns *runs, const OpfLab *lab,
                                     const char *folder)
{
  OpfLabProgress *self = g_object_new(OPF_TYPE_LAB_PROGRESS, NULL);

  self->state = state;
  self->runs = runs;
  self->goal = lab->goal;
  self->folder = g_strdup(folder);
  self->wants_baseline = TRUE;
  opf_state_set_baseline(state, NULL);
  if (!opf_state_is_recording(state))
    show_latest_run(self);
  g_signal_connect_object(runs, "changed", G_CALLBACK(catch_up_soon), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(state, "changed", G_CALLBACK(on_state_changed), self, G_CONNECT_SWAPPED);
  catch_up_soon(self);
  return self;
}

static void opf_lab_progress_finalize(GObject *object)
{
  OpfLabProgress *self = OPF_LAB_PROGRESS(object);

  g_clear_handle_id(&self->source, g_source_remove);
  g_free(self->folder);
  g_free(self->result);
  G_OBJECT_CLASS(opf_lab_progress_parent_class)->finalize(object);
}

static void opf_lab_progress_class_init(OpfLabProgressClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_lab_progress_finalize;
  changed_signal = g_signal_new("changed", OPF_TYPE_LAB_PROGRESS, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 0);
}

static void opf_lab_progress_init(OpfLabProgress *self)
{
}
