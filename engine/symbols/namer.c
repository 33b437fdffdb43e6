#include "symbols/namer.h"

#include "base/parallel.h"
#include "base/worker.h"
#include "symbols/backing.h"

/* Fewer frames than this are named sooner than a thread starts. */
#define WORTH_THREADS 512
#define FRAMES_BETWEEN_REPORTS 256

/* The frames that were added since the last job. */
typedef struct {
  OpfBuilder *builder;
  GPtrArray *works; /* the largest first */
  guint n_requests;

  const OpfProgress *progress;
  GThread *reporter;
  gint n_answered;
} Job;

struct OpfNamer {
  OpfBuilder *builder;
  OpfLocator *locator;
  OpfNamerFlags flags;
  GHashTable *backings; /* by module */
  OpfFrameId n_collected;
  GHashTable *callers; /* guint64, by frame */

  Job *background; /* or NULL */
  GThreadPool
      *thread; /* or NULL; it waits for the next job, as starting one costs more than most */
  GCancellable *abandoned;
  gint is_done;
};

static void free_job(Job *job)
{
  g_ptr_array_unref(job->works);
  g_free(job);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, free_job)

OpfNamer *opf_namer_new(OpfBuilder *builder, OpfLocator *locator, OpfNamerFlags flags)
{
  OpfNamer *namer = g_new0(OpfNamer, 1);
  namer->builder = builder;
  namer->locator = opf_locator_ref(locator);
  namer->flags = flags;
  namer->backings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)opf_backing_free);
  namer->callers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  namer->abandoned = g_cancellable_new();
  return namer;
}

static void end_thread(OpfNamer *namer)
{
  if (namer->thread)
    g_thread_pool_free(g_steal_pointer(&namer->thread), FALSE, TRUE);
}

void opf_namer_free(OpfNamer *namer)
{
  g_cancellable_cancel(namer->abandoned);
  end_thread(namer);
  g_clear_pointer(&namer->background, free_job);
  g_object_unref(namer->abandoned);
  g_hash_table_unref(namer->backings);
  g_hash_table_unref(namer->callers);
  opf_locator_unref(namer->locator);
  g_free(namer);
}

/* NULL if the module has one already. */
static OpfBacking *add_backing(OpfNamer *namer, OpfModuleId module)
{
  if (g_hash_table_contains(namer->backings, GUINT_TO_POINTER(module)))
    return NULL;
  OpfBacking *backing = opf_backing_new(namer->builder, module, namer->locator, namer->flags);
  g_hash_table_insert(namer->backings, GUINT_TO_POINTER(module), backing);
  return backing;
}

void opf_namer_set_binary(OpfNamer *namer, OpfModuleId module, OpfBinary *binary)
{
  OpfBacking *backing = add_backing(namer, module);
  if (backing)
    backing->binary = opf_binary_ref(binary);
}

void opf_namer_set_files(OpfNamer *namer, OpfModuleId module, OpfBinary *binary, OpfBinary *debug)
{
  OpfBacking *backing = add_backing(namer, module);
  if (backing) {
    backing->binary = binary ? opf_binary_ref(binary) : NULL;
    backing->debug = opf_binary_ref(debug);
  }
}

void opf_namer_set_missing(OpfNamer *namer, OpfModuleId module, const GError *error)
{
  OpfBacking *backing = add_backing(namer, module);
  if (backing && error)
    backing->error = g_error_copy(error);
}

void opf_namer_set_kernel(OpfNamer *namer, OpfModuleId module, OpfKernel *kernel)
{
  OpfBacking *backing = add_backing(namer, module);
  if (backing)
    backing->kernel = opf_kernel_ref(kernel);
}

void opf_namer_set_caller(OpfNamer *namer, OpfFrameId frame, guint64 caller)
{
  g_hash_table_insert(namer->callers, GUINT_TO_POINTER(frame), g_memdup2(&caller, sizeof caller));
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
  guint left = (*(OpfWork *const *)a)->requests->len, right = (*(OpfWork *const *)b)->requests->len;
  return (left < right) - (left > right);
}

/* NULL if no frame needs a name. */
static Job *collect_job(OpfNamer *namer)
{
  g_autoptr(Job) job = g_new0(Job, 1);
  g_auto(OpfIdMap) by_module = {0};

  job->builder = namer->builder;
  job->works = g_ptr_array_new_with_free_func((GDestroyNotify)opf_work_free);
  for (; namer->n_collected < opf_builder_length(namer->builder, OPF_TABLE_FRAMES);
       namer->n_collected++) {
    const OpfFrame *frame = opf_builder_row(namer->builder, OPF_TABLE_FRAMES, namer->n_collected);
    OpfBacking *backing = g_hash_table_lookup(namer->backings, GUINT_TO_POINTER(frame->module));
    if (!backing || frame->address == OPF_NO_ADDRESS)
      continue;

    if (opf_id_map_get(&by_module, frame->module) == OPF_NONE) {
      opf_id_map_set(&by_module, frame->module, job->works->len);
      g_ptr_array_add(job->works, opf_work_new(backing));
    }
    OpfWork *work = job->works->pdata[opf_id_map_get(&by_module, frame->module)];
    const guint64 *caller =
        g_hash_table_lookup(namer->callers, GUINT_TO_POINTER(namer->n_collected));
    OpfNameRequest request = {frame->address, namer->n_collected, OPF_NONE, OPF_NONE,
                              caller ? *caller : 0};
    g_array_append_val(work->requests, request);
    job->n_requests++;
  }
  g_ptr_array_sort(job->works, compare_sizes);
  return job->n_requests > 0 ? g_steal_pointer(&job) : NULL;
}

static gboolean should_go_on(Job *job)
{
  if (g_thread_self() == job->reporter)
    return opf_progress_step(job->progress, (guint)g_atomic_int_get(&job->n_answered),
                             job->n_requests, NULL);
  return !job->progress || !g_cancellable_is_cancelled(job->progress->cancellable);
}

static void prepare(guint task, gpointer data)
{
  Job *job = data;
  if (should_go_on(job))
    opf_work_prepare(job->works->pdata[task]);
}

static void answer(guint task, gpointer data)
{
  Job *job = data;
  guint n_shards = opf_task_threads(), n_done = 0;
  OpfWork *work = job->works->pdata[task / n_shards];
  const OpfRange *order = work->order.ranges.data;

  for (gsize i = 0; i < work->order.ranges.length; i++) {
    OpfNameRequest *request = &g_array_index(work->requests, OpfNameRequest, order[i].value);
    if (request->shard != task % n_shards)
      continue;
    opf_work_answer(work, request);
    if (++n_done % FRAMES_BETWEEN_REPORTS == 0) {
      g_atomic_int_add(&job->n_answered, FRAMES_BETWEEN_REPORTS);
      if (!should_go_on(job))
        return;
    }
  }
}

/* Touches no builder. */
static gboolean run_job(Job *job, const OpfProgress *progress, GError **error)
{
  gboolean spread = job->n_requests >= WORTH_THREADS;

  for (guint i = 0; i < job->works->len; i++)
    spread |= !((OpfWork *)job->works->pdata[i])->backing->files;
  job->progress = progress;
  job->reporter = g_thread_self();

  opf_run_tasks(job->works->len, spread, prepare, job);
  if (!opf_progress_step(progress, 0, job->n_requests, error))
    return FALSE;
  opf_run_tasks(job->works->len * opf_task_threads(), spread, answer, job);
  if (!opf_progress_step(progress, job->n_requests, job->n_requests, error))
    return FALSE;
  for (guint i = 0; i < job->works->len; i++)
    opf_work_read_sources(job->works->pdata[i]);
  return TRUE;
}

static void apply_job(Job *job)
{
  for (guint i = 0; i < job->works->len; i++)
    opf_work_apply(job->works->pdata[i], job->builder);
}

static void run_in_background(gpointer job, gpointer data)
{
  OpfNamer *namer = data;

  opf_tasks_spare_a_core((namer->flags & OPF_NAMER_SPARE_A_CORE) != 0);
  run_job(job, &(OpfProgress){namer->abandoned}, NULL);
  opf_tasks_spare_a_core(FALSE);
  g_atomic_int_set(&namer->is_done, TRUE);
}

static void apply_background(OpfNamer *namer)
{
  if (namer->background)
    apply_job(namer->background);
  g_clear_pointer(&namer->background, free_job);
}

gboolean opf_namer_apply(OpfNamer *namer)
{
  if (namer->background && !g_atomic_int_get(&namer->is_done))
    return FALSE;
  apply_background(namer);
  return TRUE;
}

void opf_namer_advance(OpfNamer *namer)
{
  if (!opf_namer_apply(namer) || !(namer->background = collect_job(namer)))
    return;
  if (!namer->thread)
    namer->thread = opf_worker_new(run_in_background, namer);
  g_atomic_int_set(&namer->is_done, FALSE);
  if (namer->thread)
    g_thread_pool_push(namer->thread, namer->background, NULL);
  else
    run_in_background(namer->background, namer);
}

gboolean opf_namer_name_all(OpfNamer *namer, const OpfProgress *progress, GError **error)
{
  end_thread(namer);
  apply_background(namer);
  g_autoptr(Job) job = collect_job(namer);
  if (job && !run_job(job, progress, error))
    return FALSE;
  if (job)
    apply_job(job);
  return TRUE;
}
