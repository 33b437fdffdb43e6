#include "perf/lookahead.h"

#include "base/clock.h"
#include "perf/scout.h"

/* Waking a thread takes as long as unwinding a sample or two. */
#define BATCH_RECORDS 32
/* With more, they would only wait for the session's thread. */
#define MOST_THREADS 8U

typedef struct {
  OpfPerfRecord record;
  OpfScouted scouted; /* without a space if there is nothing to unwind */
  GByteArray *copy;   /* of what the record points to */
} Entry;

typedef struct {
  GList link, open_link;
  gboolean is_open; /* a scout may take it */
  gint is_scouted;  /* a scout is at work on it */
  gint n_visited;
  guint length, n_samples;
  Entry entries[BATCH_RECORDS];
} Batch;

struct OpfLookahead {
  OpfPerfSession *session;
  OpfCursor lasting;
  void (*visit)(const OpfPerfRecord *record, gpointer data);
  gpointer data;
  guint n_forced; /* threads, or 0 */
  guint n_scouts;
  GPtrArray *threads;
  Batch *filling; /* or NULL */
  GQueue waiting; /* the oldest first */
  GQueue spares;  /* a scout that was held up may still be in one */

  GMutex lock; /* for the rest, and for `is_open` */
  GCond has_work;
  GQueue open;
  guint n_idle;
  guint64 helped_time;
  gboolean ends;
};

OpfLookahead *opf_lookahead_new(OpfPerfSession *session, OpfCursor lasting,
                                void (*visit)(const OpfPerfRecord *record, gpointer data),
                                gpointer data)
{
  OpfLookahead *lookahead = g_new(OpfLookahead, 1);
  guint64 n_forced = g_ascii_strtoull(g_getenv("OPFLAME_UNWINDERS") ?: "", NULL, 10);

  *lookahead = (OpfLookahead){session, lasting, visit, data, MIN(n_forced, MOST_THREADS)};
  lookahead->threads = g_ptr_array_new();
  g_mutex_init(&lookahead->lock);
  g_cond_init(&lookahead->has_work);
  opf_lookahead_set_threads(lookahead, 1);
  return lookahead;
}

static void empty_batch(Batch *batch)
{
  for (guint i = 0; i < batch->length; i++) {
    opf_address_space_clear(&batch->entries[i].scouted.space);
    batch->entries[i].scouted.is_found = FALSE;
  }
  batch->length = batch->n_samples = 0;
  batch->n_visited = 0;
}

static void free_batch(Batch *batch)
{
  empty_batch(batch);
  for (Entry *entry = batch->entries; entry < batch->entries + BATCH_RECORDS; entry++) {
    g_free(entry->scouted.unwinder.frames);
    g_byte_array_unref(entry->copy);
  }
  g_free(batch);
}

static Batch *pop_batch(GQueue *queue)
{
  GList *link = g_queue_pop_head_link(queue);
  return link ? link->data : NULL;
}

void opf_lookahead_free(OpfLookahead *lookahead)
{
  g_mutex_lock(&lookahead->lock);
  lookahead->ends = TRUE;
  g_cond_broadcast(&lookahead->has_work);
  g_mutex_unlock(&lookahead->lock);
  for (guint i = 0; i < lookahead->threads->len; i++)
    g_thread_join(lookahead->threads->pdata[i]);
  g_ptr_array_unref(lookahead->threads);

  g_clear_pointer(&lookahead->filling, free_batch);
  for (Batch *batch; (batch = pop_batch(&lookahead->waiting) ?: pop_batch(&lookahead->spares));)
    free_batch(batch);
  g_cond_clear(&lookahead->has_work);
  g_mutex_clear(&lookahead->lock);
  g_free(lookahead);
}

guint opf_lookahead_set_threads(OpfLookahead *lookahead, guint n_threads)
{
  lookahead->n_scouts = (lookahead->n_forced ?: CLAMP(n_threads, 1, MOST_THREADS)) - 1;
  return lookahead->n_scouts + 1;
}

/* Each scout has a batch, and time to finish it. */
static guint most_waiting(const OpfLookahead *lookahead)
{
  return lookahead->n_scouts + 2;
}

guint opf_lookahead_depth(const OpfLookahead *lookahead)
{
  return lookahead->n_scouts > 0 ? (most_waiting(lookahead) + 1) * BATCH_RECORDS : 0;
}

guint64 opf_lookahead_helped_time(OpfLookahead *lookahead)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lookahead->lock);
  return lookahead->helped_time;
}

/* A record has waited too long to be still in this processor's cache. */
static void prefetch_sample(const Entry *entry)
{
  const OpfCursor *registers = &entry->record.sample.registers;

  for (gsize at = 0; entry->scouted.space && at < opf_cursor_left(registers);
       at += OPF_CACHE_LINE_BYTES)
    __builtin_prefetch(registers->at + at);
}

/* It goes backwards, to meet the session's thread if that has caught up. */
static void scout_batch(OpfScout *scout, Batch *batch)
{
  for (gint i = (gint)batch->length; i-- > g_atomic_int_get(&batch->n_visited);) {
    Entry *entry = &batch->entries[i];
    if (i > 0)
      prefetch_sample(entry - 1);
    if (entry->scouted.space)
      opf_scout_unwind(scout, &entry->record, &entry->scouted);
  }
  g_atomic_int_set(&batch->is_scouted, FALSE);
}

static gpointer run_scout(gpointer data)
{
  OpfLookahead *lookahead = data;
  g_autoptr(OpfScout) scout = opf_scout_new(opf_perf_session_host(lookahead->session));

  g_mutex_lock(&lookahead->lock);
  while (!lookahead->ends) {
    const GList *newest = g_queue_pop_tail_link(&lookahead->open);
    if (!newest) {
      lookahead->n_idle++;
      g_cond_wait(&lookahead->has_work, &lookahead->lock);
      lookahead->n_idle--;
      continue;
    }
    Batch *batch = newest->data;
    batch->is_open = FALSE;
    g_atomic_int_set(&batch->is_scouted, TRUE);
    g_mutex_unlock(&lookahead->lock);

    guint64 start = opf_now();
    scout_batch(scout, batch);
    g_mutex_lock(&lookahead->lock);
    lookahead->helped_time += opf_now() - start;
  }
  g_mutex_unlock(&lookahead->lock);
  return NULL;
}

static void offer_to_scouts(OpfLookahead *lookahead, Batch *batch)
{
  g_mutex_lock(&lookahead->lock);
  batch->is_open = TRUE;
  g_queue_push_tail_link(&lookahead->open, &batch->open_link);
  gboolean has_idle = lookahead->n_idle > 0;
  g_mutex_unlock(&lookahead->lock);

  if (has_idle) {
    g_cond_signal(&lookahead->has_work);
  } else if (lookahead->threads->len < lookahead->n_scouts) {
    GThread *thread = g_thread_try_new("scout", run_scout, lookahead, NULL);
    if (thread)
      g_ptr_array_add(lookahead->threads, thread);
  }
}

static void end_batch(OpfLookahead *lookahead)
{
  Batch *batch = g_steal_pointer(&lookahead->filling);

  g_queue_push_tail_link(&lookahead->waiting, &batch->link);
  if (batch->n_samples > 0)
    offer_to_scouts(lookahead, batch);
}

static void visit_oldest(OpfLookahead *lookahead)
{
  Batch *batch = pop_batch(&lookahead->waiting);

  g_mutex_lock(&lookahead->lock);
  if (batch->is_open)
    g_queue_unlink(&lookahead->open, &batch->open_link);
  batch->is_open = FALSE;
  g_mutex_unlock(&lookahead->lock);

  for (guint i = 0; i < batch->length; i++) {
    g_atomic_int_set(&batch->n_visited, (gint)i + 1);
    if (i + 1 < batch->length) {
      prefetch_sample(&batch->entries[i + 1]);
      opf_scouted_prefetch(&batch->entries[i + 1].scouted);
    }
    lookahead->visit(&batch->entries[i].record, lookahead->data);
  }
  g_queue_push_head_link(&lookahead->spares, &batch->link);
}

static Batch *begin_batch(OpfLookahead *lookahead)
{
  for (GList *link = lookahead->spares.head; link; link = link->next) {
    Batch *spare = link->data;
    if (!g_atomic_int_get(&spare->is_scouted)) {
      g_queue_unlink(&lookahead->spares, link);
      empty_batch(spare);
      return spare;
    }
  }
  Batch *batch = g_new0(Batch, 1);
  batch->link.data = batch->open_link.data = batch;
  for (guint i = 0; i < BATCH_RECORDS; i++)
    batch->entries[i].copy = g_byte_array_new();
  return batch;
}

void opf_lookahead_add(OpfLookahead *lookahead, const OpfPerfRecord *record)
{
  OpfAddressSpace *space =
      lookahead->n_scouts > 0 ? opf_perf_session_space_to_scout(lookahead->session, record) : NULL;

  if (!space && !lookahead->filling && lookahead->waiting.length == 0) {
    lookahead->visit(record, lookahead->data);
    return;
  }
  Batch *batch = lookahead->filling ?: (lookahead->filling = begin_batch(lookahead));
  Entry *entry = &batch->entries[batch->length++];

  entry->record = *record;
  opf_perf_record_detach(&entry->record, lookahead->lasting, entry->copy);
  if (space) {
    entry->scouted.space = space;
    entry->record.sample.scouted = &entry->scouted;
    batch->n_samples++;
  }
  if (batch->length < BATCH_RECORDS)
    return;
  end_batch(lookahead);
  while (lookahead->waiting.length > most_waiting(lookahead))
    visit_oldest(lookahead);
}

void opf_lookahead_flush(OpfLookahead *lookahead)
{
  if (lookahead->filling)
    end_batch(lookahead);
  while (lookahead->waiting.length > 0)
    visit_oldest(lookahead);
}
