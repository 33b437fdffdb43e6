#include "config.h"

#include "state/jobs.h"

#include <glib/gi18n.h>
#include <sys/resource.h>

#define SLOW_AFTER_US (200 * G_TIME_SPAN_MILLISECOND)
#define TICK_MS 100
#define WHOLE 1000
#define JOB_NICENESS 8

typedef struct {
  const OpfJobKind *kind;
  GObject *owner; /* NULL once the job is cancelled */
  gpointer input;
  gint64 start;
  OpfProgress progress;
  int done; /* of WHOLE, or -1; atomic */
} Job;

struct _OpfJobs {
  GObject parent;
  GPtrArray *running; /* of Job, oldest first */
  guint tick;
};

enum {
  CHANGED,
  FAILED,
  N_SIGNALS
};
static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE(OpfJobs, opf_jobs, G_TYPE_OBJECT)

static void on_owner_gone(gpointer data, GObject *owner)
{
  Job *job = data;
  job->owner = NULL;
  g_cancellable_cancel(job->progress.cancellable);
}

static GObject *disown(Job *job)
{
  GObject *owner = job->owner;
  if (owner)
    g_object_weak_unref(owner, on_owner_gone, job);
  on_owner_gone(job, owner);
  return owner;
}

static void note_progress(double fraction, gpointer data)
{
  Job *job = data;
  g_atomic_int_set(&job->done, (int)(CLAMP(fraction, 0, 1) * WHOLE));
}

/* A thread of its own, as a priority that was lowered cannot be raised again for other work. */
static gpointer work_in_thread(gpointer data)
{
  GTask *task = data;
  Job *job = g_task_get_task_data(task);
  GError *error = NULL;
  gpointer result = NULL;

  /* On Linux this is the thread's priority. With few cores, painting must come first. */
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + JOB_NICENESS);
  if (!g_cancellable_set_error_if_cancelled(job->progress.cancellable, &error))
    result = job->kind->work(job->input, &job->progress, &error);
  if (error)
    g_task_return_error(task, error);
  else
    g_task_return_pointer(task, result, NULL);
  return NULL;
}

static void on_finished(GObject *source, GAsyncResult *finished, gpointer data)
{
  g_autoptr(GTask) task = G_TASK(finished);
  OpfJobs *self = OPF_JOBS(source);
  g_autofree Job *job = data;
  const OpfJobKind *kind = job->kind;
  g_autoptr(GError) error = NULL;
  gpointer result = g_task_propagate_pointer(task, &error);
  GObject *owner = disown(job);

  g_ptr_array_remove(self->running, job);
  if (!owner) {
    if (result && kind->free_result)
      kind->free_result(result);
  } else if (!error) {
    kind->done(owner, result, job->input);
  } else if (kind->failed) {
    kind->failed(owner, error, job->input);
  } else {
    g_signal_emit(self, signals[FAILED], 0, error);
  }
  if (job->input && kind->free_input)
    kind->free_input(job->input);
  g_object_unref(job->progress.cancellable);
  g_signal_emit(self, signals[CHANGED], 0);
}

static gboolean on_tick(gpointer data)
{
  OpfJobs *self = data;
  if (!opf_jobs_are_running(self)) {
    self->tick = 0;
    return G_SOURCE_REMOVE;
  }
  g_signal_emit(self, signals[CHANGED], 0);
  return G_SOURCE_CONTINUE;
}

void opf_jobs_start(OpfJobs *self, gpointer owner, const OpfJobKind *kind, gpointer input)
{
  if (!kind->runs_beside_others)
    opf_jobs_cancel(self, owner, kind);

  Job *job = g_new(Job, 1);
  *job = (Job){kind, owner, input, g_get_monotonic_time(), .done = -1};
  job->progress = (OpfProgress){g_cancellable_new(), note_progress, job};
  g_object_weak_ref(owner, on_owner_gone, job);
  g_ptr_array_add(self->running, job);
  if (!self->tick)
    self->tick = g_timeout_add(TICK_MS, on_tick, self);

  GTask *task = g_task_new(self, NULL, on_finished, job);
  g_task_set_task_data(task, job, NULL);
  g_thread_unref(g_thread_new("opflame-job", work_in_thread, task));
}

void opf_jobs_cancel(OpfJobs *self, gpointer owner, const OpfJobKind *kind)
{
  for (guint i = 0; i < self->running->len; i++) {
    Job *job = self->running->pdata[i];
    if (job->owner == owner && job->kind == kind)
      disown(job);
  }
}

void opf_jobs_wind_down(OpfJobs *self)
{
  for (guint i = 0; i < self->running->len; i++) {
    Job *job = self->running->pdata[i];
    if (!job->kind->runs_beside_others)
      disown(job);
  }
}

gboolean opf_jobs_are_running(OpfJobs *self)
{
  return self->running->len > 0;
}

static Job *find_slow_job(OpfJobs *self)
{
  for (guint i = 0; i < self->running->len; i++) {
    Job *job = self->running->pdata[i];
    if (job->owner && job->kind->activity && g_get_monotonic_time() - job->start > SLOW_AFTER_US)
      return job;
  }
  return NULL;
}

const char *opf_jobs_get_activity(OpfJobs *self, double *fraction)
{
  Job *job = find_slow_job(self);
  *fraction = job ? (double)g_atomic_int_get(&job->done) / WHOLE : -1;
  return job ? _(job->kind->activity) : NULL;
}

void opf_jobs_cancel_activity(OpfJobs *self)
{
  Job *job = find_slow_job(self);
  if (!job)
    return;

  g_autoptr(GError) error = NULL;
  GObject *owner = disown(job);
  g_cancellable_set_error_if_cancelled(job->progress.cancellable, &error);
  if (job->kind->failed)
    job->kind->failed(owner, error, job->input);
  g_signal_emit(self, signals[CHANGED], 0);
}

OpfJobs *opf_jobs_new(void)
{
  return g_object_new(OPF_TYPE_JOBS, NULL);
}

/* Each task holds a reference, so no job is left by now. */
static void opf_jobs_finalize(GObject *object)
{
  OpfJobs *self = OPF_JOBS(object);
  g_clear_handle_id(&self->tick, g_source_remove);
  g_ptr_array_unref(self->running);
  G_OBJECT_CLASS(opf_jobs_parent_class)->finalize(object);
}

static void opf_jobs_class_init(OpfJobsClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_jobs_finalize;
  signals[CHANGED] = g_signal_new("changed", OPF_TYPE_JOBS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 0);
  signals[FAILED] = g_signal_new("failed", OPF_TYPE_JOBS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 1, G_TYPE_POINTER);
}

static void opf_jobs_init(OpfJobs *self)
{
  self->running = g_ptr_array_new();
}
