#include "formats/perf-data/queue.h"

#include "base/limits.h"

typedef struct {
  guint64 time;
  const guint8 *bytes;
  OpfRecordBlock *block; /* a reference, or NULL */
  guint32 type, size;
} Entry;

struct OpfRecordQueue {
  OpfRecordSink sink;
  gpointer data;
  GArray *entries;
  guint64 newest, newest_of_last_round;
  gsize unpacked_bytes;
};

static void clear_entry(gpointer data)
{
  g_clear_pointer(&((Entry *)data)->block, g_rc_box_release);
}

OpfRecordQueue *opf_record_queue_new(OpfRecordSink sink, gpointer data)
{
  OpfRecordQueue *queue = g_new(OpfRecordQueue, 1);

  *queue = (OpfRecordQueue){sink, data, g_array_new(FALSE, FALSE, sizeof(Entry))};
  g_array_set_clear_func(queue->entries, clear_entry);
  return queue;
}

void opf_record_queue_free(OpfRecordQueue *queue)
{
  g_array_unref(queue->entries);
  g_free(queue);
}

static gsize weight_of(const Entry *entry)
{
  return entry->block ? entry->size + sizeof *entry : 0;
}

static int compare_entries(const void *a, const void *b)
{
  guint64 left = ((const Entry *)a)->time, right = ((const Entry *)b)->time;
  return left < right ? -1 : left > right;
}

/* Passes on records up to `time`, and further until no more than `room` bytes are held. */
static gboolean pass_on(OpfRecordQueue *queue, guint64 time, gsize room)
{
  gboolean goes_on = TRUE;
  guint n_passed = 0;

  /* The sort is stable, which records of one instant rely on. */
  g_array_sort(queue->entries, compare_entries);
  while (goes_on && n_passed < queue->entries->len) {
    const Entry *entry = &g_array_index(queue->entries, Entry, n_passed);
    if (entry->time > time && queue->unpacked_bytes <= room)
      break;
    OpfRawRecord record = {entry->type, opf_cursor(entry->bytes, entry->size), entry->block};
    goes_on = queue->sink(&record, queue->data);
    queue->unpacked_bytes -= weight_of(entry);
    n_passed++;
  }
  if (n_passed > 0)
    g_array_remove_range(queue->entries, 0, n_passed);
  return goes_on;
}

gboolean opf_record_queue_add(OpfRecordQueue *queue, const OpfRawRecord *record, guint64 time)
{
  Entry entry = {time, record->bytes.at, record->block ? g_rc_box_acquire(record->block) : NULL,
                 record->type, (guint32)opf_cursor_left(&record->bytes)};

  g_array_append_val(queue->entries, entry);
  queue->newest = MAX(queue->newest, time);
  queue->unpacked_bytes += weight_of(&entry);
  return queue->unpacked_bytes <= OPF_MAX_PENDING_BYTES ||
         pass_on(queue, 0, OPF_MAX_PENDING_BYTES / 2);
}

gboolean opf_record_queue_end_round(OpfRecordQueue *queue)
{
  guint64 limit = queue->newest_of_last_round;

  queue->newest_of_last_round = queue->newest;
  return pass_on(queue, limit, G_MAXSIZE);
}

gboolean opf_record_queue_finish(OpfRecordQueue *queue)
{
  return pass_on(queue, G_MAXUINT64, 0);
}
