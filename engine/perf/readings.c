#include "perf/readings.h"

#include "base/clock.h"
#include "base/limits.h"

/* Of each CPU's readings. Above the second, none are taken. */
#define BYTES_TO_DRAIN_AT (2 * OPF_MIB)
#define MOST_BYTES (64 * OPF_MIB)
/* Fresh memory takes longer to fault in than to fill, so this much is used again. */
#define MOST_SPARE_BYTES (3 * OPF_MIB)
#define MOST_SPARES 256

typedef struct {
  OpfReader reader;
  gpointer data;
  GDestroyNotify free_data;
  guint64 until; /* or 0 */
} Subscription;

typedef struct {
  guint64 sample_time;
  guint32 tid;
  OpfReader reader;
  GByteArray *bytes;
  OpfStillReading reading;
} Kept;

typedef struct {
  GMutex lock;
  GCond has_passed;
  GQueue kept;   /* the earliest first */
  GQueue spares; /* GByteArray, each as long as when it was last used */
  gsize n_bytes, n_spare_bytes;
  guint64 passed;
  gboolean is_awaited; /* a signal is a system call, also when nobody waits for it */
} Shelf;

struct OpfReadings {
  GRWLock lock;              /* the draining thread, which alone writes, reads without it */
  GHashTable *subscriptions; /* a GArray of them for each pid */
  guint64 next_end;          /* none of them runs out before this */
  Shelf *shelves;
  guint n_cpus;
  void (*set_wanted)(gboolean wanted, gpointer data);
  gpointer data;
};

static void clear_subscription(gpointer data)
{
  const Subscription *subscription = data;

  if (subscription->free_data)
    subscription->free_data(subscription->data);
}

OpfReadings *opf_readings_new(guint n_cpus, void (*set_wanted)(gboolean wanted, gpointer data),
                              gpointer data)
{
  OpfReadings *readings = g_new(OpfReadings, 1);

  *readings = (OpfReadings){
      .subscriptions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
      .shelves = g_new0(Shelf, n_cpus),
      .n_cpus = n_cpus,
      .set_wanted = set_wanted,
      .data = data};
  g_rw_lock_init(&readings->lock);
  for (guint cpu = 0; cpu < n_cpus; cpu++) {
    g_mutex_init(&readings->shelves[cpu].lock);
    g_cond_init(&readings->shelves[cpu].has_passed);
  }
  return readings;
}

void opf_readings_free(OpfReadings *readings)
{
  opf_readings_end_drain(readings, G_MAXUINT64);
  for (guint cpu = 0; cpu < readings->n_cpus; cpu++) {
    g_queue_clear_full(&readings->shelves[cpu].spares, (GDestroyNotify)g_byte_array_unref);
    g_mutex_clear(&readings->shelves[cpu].lock);
    g_cond_clear(&readings->shelves[cpu].has_passed);
  }
  g_hash_table_unref(readings->subscriptions);
  g_rw_lock_clear(&readings->lock);
  g_free(readings->shelves);
  g_free(readings);
}

static GArray *subscriptions_of(const OpfReadings *readings, guint32 pid)
{
  return g_hash_table_lookup(readings->subscriptions, GUINT_TO_POINTER(pid));
}

static Subscription *find_subscription(const OpfReadings *readings, guint32 pid, OpfReader reader)
{
  const GArray *all = subscriptions_of(readings, pid);

  for (guint i = 0; all && i < all->len; i++)
    if (g_array_index(all, Subscription, i).reader == reader)
      return &g_array_index(all, Subscription, i);
  return NULL;
}

static void remove_reader(GArray *all, OpfReader reader)
{
  for (guint i = all->len; i-- > 0;)
    if (!reader || g_array_index(all, Subscription, i).reader == reader)
      g_array_remove_index(all, i);
}

void opf_readings_subscribe(OpfReadings *readings, guint32 pid, OpfReader reader, gpointer data,
                            GDestroyNotify free_data)
{
  gboolean is_first = g_hash_table_size(readings->subscriptions) == 0;
  GArray *all = subscriptions_of(readings, pid);

  g_rw_lock_writer_lock(&readings->lock);
  if (!all) {
    all = g_array_new(FALSE, FALSE, sizeof(Subscription));
    g_array_set_clear_func(all, clear_subscription);
    g_hash_table_insert(readings->subscriptions, GUINT_TO_POINTER(pid), all);
  }
  remove_reader(all, reader);
  g_array_append_vals(all, &(Subscription){reader, data, free_data}, 1);
  g_rw_lock_writer_unlock(&readings->lock);
  if (is_first)
    readings->set_wanted(TRUE, readings->data);
}

void opf_readings_unsubscribe(OpfReadings *readings, guint32 pid, OpfReader reader)
{
  GArray *all = subscriptions_of(readings, pid);

  if (!all)
    return;
  g_rw_lock_writer_lock(&readings->lock);
  remove_reader(all, reader);
  if (all->len == 0)
    g_hash_table_remove(readings->subscriptions, GUINT_TO_POINTER(pid));
  g_rw_lock_writer_unlock(&readings->lock);
  if (g_hash_table_size(readings->subscriptions) == 0)
    readings->set_wanted(FALSE, readings->data);
}

void opf_readings_keep_until(OpfReadings *readings, guint32 pid, OpfReader reader, guint64 time)
{
  Subscription *subscription = find_subscription(readings, pid, reader);

  subscription->until = MAX(subscription->until, time);
  readings->next_end = MIN(readings->next_end, time);
}

static void end_subscriptions(OpfReadings *readings, guint64 time)
{
  g_autoptr(GList) pids = g_hash_table_get_keys(readings->subscriptions);

  readings->next_end = G_MAXUINT64;
  for (const GList *item = pids; item; item = item->next) {
    guint32 pid = GPOINTER_TO_UINT(item->data);
    const GArray *all = subscriptions_of(readings, pid);

    for (guint i = all->len; i-- > 0;) {
      const Subscription *subscription = &g_array_index(all, Subscription, i);
      if (subscription->until > time)
        readings->next_end = MIN(readings->next_end, subscription->until);
      else if (subscription->until != 0)
        opf_readings_unsubscribe(readings, pid, subscription->reader);
    }
  }
}

gpointer opf_readings_subscription(const OpfReadings *readings, guint32 pid, OpfReader reader)
{
  const Subscription *subscription = find_subscription(readings, pid, reader);
  return subscription ? subscription->data : NULL;
}

static void put_aside(Shelf *shelf, GByteArray *bytes)
{
  if (shelf->spares.length == MOST_SPARES || shelf->n_spare_bytes + bytes->len > MOST_SPARE_BYTES) {
    g_byte_array_unref(bytes);
    return;
  }
  shelf->n_spare_bytes += bytes->len;
  g_queue_push_head(&shelf->spares, bytes);
}

static void drop_until(Shelf *shelf, guint64 time)
{
  for (Kept *kept; (kept = g_queue_peek_head(&shelf->kept)) && kept->sample_time <= time;) {
    shelf->n_bytes -= sizeof *kept + kept->reading.size;
    put_aside(shelf, kept->bytes);
    g_free(g_queue_pop_head(&shelf->kept));
  }
}

const OpfStillReading *opf_readings_find(OpfReadings *readings, const OpfPerfRecord *sample,
                                         OpfReader reader)
{
  if (sample->cpu >= readings->n_cpus || sample->source->marks_waits ||
      !find_subscription(readings, sample->pid, reader))
    return NULL;
  Shelf *shelf = &readings->shelves[sample->cpu];
  gint64 age = (gint64)(opf_now() - sample->time);
  gint64 deadline = g_get_monotonic_time() +
                    ((gint64)OPF_LONGEST_READING_WAIT - MAX(age, 0)) / (gint64)OPF_NS_PER_US;
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);

  shelf->is_awaited = TRUE;
  while (shelf->passed < sample->time && g_get_monotonic_time() < deadline)
    g_cond_wait_until(&shelf->has_passed, &shelf->lock, deadline);
  shelf->is_awaited = FALSE;
  drop_until(shelf, sample->time - 1);
  for (const GList *link = shelf->kept.head; link; link = link->next) {
    const Kept *kept = link->data;
    if (kept->sample_time != sample->time)
      break;
    if (kept->tid == sample->tid && kept->reader == reader)
      return &kept->reading;
  }
  return NULL;
}

void opf_readings_end_drain(OpfReadings *readings, guint64 time)
{
  for (Shelf *shelf = readings->shelves; shelf < readings->shelves + readings->n_cpus; shelf++) {
    g_mutex_lock(&shelf->lock);
    drop_until(shelf, time);
    g_mutex_unlock(&shelf->lock);
  }
  if (time >= readings->next_end)
    end_subscriptions(readings, time);
}

/* An empty array, or NULL if the shelf is full. */
static GByteArray *find_room(Shelf *shelf)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);

  if (shelf->n_bytes >= MOST_BYTES)
    return NULL;
  GByteArray *bytes = g_queue_pop_head(&shelf->spares) ?: g_byte_array_new();
  shelf->n_spare_bytes -= bytes->len;
  return g_byte_array_set_size(bytes, 0);
}

/* Returns whether a drain is due. */
static gboolean shelve(Shelf *shelf, const Kept *kept)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);

  if (kept->reading.size == 0) {
    put_aside(shelf, kept->bytes);
    return FALSE;
  }
  g_queue_push_tail(&shelf->kept, g_memdup2(kept, sizeof *kept));
  shelf->n_bytes += sizeof *kept + kept->reading.size;
  return shelf->n_bytes >= BYTES_TO_DRAIN_AT;
}

gboolean opf_readings_take(OpfReadings *readings, const OpfPerfRecord *sample,
                           OpfJudgeReading judge, gpointer data)
{
  Shelf *shelf = &readings->shelves[sample->cpu];
  gboolean holds_much = FALSE;
  GByteArray *bytes;

  g_rw_lock_reader_lock(&readings->lock);
  const GArray *all = subscriptions_of(readings, sample->pid);
  for (guint i = 0; all && i < all->len && (bytes = find_room(shelf)); i++) {
    const Subscription *subscription = &g_array_index(all, Subscription, i);

    subscription->reader(sample, bytes, subscription->data);
    Kept kept = {sample->time, sample->tid, subscription->reader, bytes, {bytes->data, bytes->len}};
    if (bytes->len > 0)
      judge(sample, &kept.reading, data);
    holds_much |= shelve(shelf, &kept);
  }
  g_rw_lock_reader_unlock(&readings->lock);
  return holds_much;
}

void opf_readings_pass(OpfReadings *readings, guint cpu, guint64 time)
{
  Shelf *shelf = &readings->shelves[cpu];

  g_mutex_lock(&shelf->lock);
  shelf->passed = time;
  gboolean is_awaited = shelf->is_awaited;
  g_mutex_unlock(&shelf->lock);
  if (is_awaited)
    g_cond_signal(&shelf->has_passed);
}
