#include "heap/lanes.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

/* The writers' cache line is disturbed no more often than this. */
#define RELEASED_BYTES ((guint64)64 << 10)

/* Shows the writers that the recorder is at work. */
static void pulse(OpfLaneReader *reader)
{
  __atomic_fetch_add(&reader->shared->pulse, 1, __ATOMIC_RELAXED);
}

static void release(OpfLaneReader *reader, guint index)
{
  __atomic_store_n(&reader->shared->lanes[index].tail, reader->lanes[index].tail, __ATOMIC_RELEASE);
  pulse(reader);
}

static void answer(OpfHeapLane *lane)
{
  __atomic_fetch_add(&lane->n_answers, 1, __ATOMIC_SEQ_CST);
  syscall(SYS_futex, &lane->n_answers, FUTEX_WAKE, G_MAXINT, NULL);
}

static const guint8 *at_tail(const OpfLaneReader *reader, guint index)
{
  return opf_heap_lane_bytes(reader->shared, index) +
         reader->lanes[index].tail % OPF_HEAP_LANE_BYTES;
}

static gboolean is_sound(const OpfHeapRecord *record, guint64 room, guint64 to_end)
{
  if (record->kind == OPF_HEAP_PADDING)
    return record->length == to_end && to_end <= room;
  return record->kind < OPF_HEAP_N_KINDS && record->length % 8 == 0 &&
         record->length >= sizeof *record && record->length <= MIN(room, to_end) &&
         record->length - sizeof *record <= OPF_HEAP_PAYLOAD_BYTES;
}

/* Whatever a record depends on was published before the record got its place in the sequence. So
 * the records before the place that was read first are complete, and later ones must wait. */
static gboolean fetch_next(OpfLaneReader *reader, guint index)
{
  OpfLaneReading *lane = &reader->lanes[index];

  while (lane->tail != lane->head) {
    guint64 room = lane->head - lane->tail;
    guint64 to_end = OPF_HEAP_LANE_BYTES - lane->tail % OPF_HEAP_LANE_BYTES;

    memcpy(&lane->next, at_tail(reader, index), MIN(sizeof lane->next, to_end));
    if (room > OPF_HEAP_LANE_BYTES || !is_sound(&lane->next, room, to_end)) {
      reader->n_garbled++;
      lane->tail = lane->head;
    } else if (lane->next.kind == OPF_HEAP_PADDING) {
      lane->tail += to_end;
    } else if (lane->next.sequence >= reader->sequence &&
               lane->next.sequence < __atomic_load_n(&reader->shared->sequence, __ATOMIC_ACQUIRE)) {
      break;
    } else {
      return TRUE;
    }
  }
  release(reader, index);
  return FALSE;
}

void opf_lane_reader_begin(OpfLaneReader *reader, guint64 now)
{
  reader->now = now;
  reader->sequence = __atomic_load_n(&reader->shared->sequence, __ATOMIC_SEQ_CST);
  reader->n_waiting = 0;
  for (guint i = 0; i < OPF_HEAP_LANES; i++) {
    reader->lanes[i].head =
        __atomic_load_n(&reader->shared->lanes[i].head, __ATOMIC_ACQUIRE) / 8 * 8;
    if (fetch_next(reader, i))
      reader->waiting[reader->n_waiting++] = i;
  }
}

void opf_lane_reader_read(OpfLaneReader *reader, guint64 until, OpfHeapVisit visit, gpointer data)
{
  while (reader->n_waiting > 0) {
    guint *first = reader->waiting;
    for (guint *other = first + 1; other < reader->waiting + reader->n_waiting; other++)
      if (reader->lanes[*other].next.sequence < reader->lanes[*first].next.sequence)
        first = other;

    OpfLaneReading *lane = &reader->lanes[*first];
    OpfHeapRecord *record = &lane->next;
    /* The program may have a clock of its own. Waiting for that would be in vain. */
    if (record->time > reader->now + OPF_NS_PER_SECOND)
      record->time = reader->now;
    if (record->time > until)
      return;
    visit(record,
          opf_cursor(at_tail(reader, *first) + sizeof *record, record->length - sizeof *record),
          data);
    lane->tail += record->length;
    if (record->waits || lane->tail % RELEASED_BYTES < record->length)
      release(reader, *first);
    if (record->waits)
      answer(&reader->shared->lanes[*first]);
    if (!fetch_next(reader, *first))
      *first = reader->waiting[--reader->n_waiting];
  }
}
