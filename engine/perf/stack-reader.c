#include "perf/stack-reader.h"

#include "base/limits.h"
#include "base/units.h"
#include "perf/decoder.h"

#define WORD sizeof(guint64)
#define PAGE_BYTES (4 * OPF_KIB)
#define N_THREADS 128
#define N_LINKS 8
#define NEEDED_FOR (5 * OPF_NS_PER_SECOND)
#define TRIED_FOR OPF_NS_PER_SECOND
#define ROOT_FRAME_BYTES 256
#define FIRST_READ (128 * OPF_KIB)
/* Of a larger stack only the end is read, or the program would wait for milliseconds. */
#define LONGEST_READ OPF_MIB
#define LARGEST_STACK (256 * OPF_MIB)
/* Where stacks are the program's own, as coroutines' are, their ends are not known. */
#define USUAL_OTHER_STACK (16 * OPF_KIB)
#define LARGEST_OTHER_STACK OPF_MIB
#define BELOW_OTHER_STACK OPF_KIB
/* A byte takes about a tenth of a nanosecond to read, so a thread loses some 4% of its time at
 * most. It may save up for a few reads of a whole stack. */
#define NANOSECONDS_A_BYTE 3
#define MOST_SAVED_TIME (50 * OPF_NS_PER_MS)

typedef struct {
  guint32 tid;
  guint64 root_sp;
  gboolean has_many_roots;
  guint64 links[N_LINKS];
  guint n_links; /* ever learned */
  guint64 paid_until;
} Thread;

typedef struct {
  gboolean is_deep, switches;
  gsize other_stack_size;
} Needs;

typedef struct {
  OpfPerfHost host;
  guint32 pid;
  GMutex lock; /* for the rest */
  Needs needs;
  Thread threads[N_THREADS];
} Process;

/* A reading is a row of these, each followed by its bytes. */
typedef struct {
  guint64 address, size;
} Piece;

static Thread *thread_of(Process *process, guint32 tid)
{
  Thread *thread = &process->threads[tid % N_THREADS];

  if (thread->tid != tid)
    *thread = (Thread){tid};
  return thread;
}

static const guint8 *find_bytes(const guint8 *pieces, gsize length, guint64 address, gsize *size)
{
  Piece piece;

  for (gsize at = 0; at < length; at += sizeof piece + piece.size) {
    memcpy(&piece, pieces + at, sizeof piece);
    if (address - piece.address < piece.size) {
      *size = piece.size - (address - piece.address);
      return pieces + at + sizeof piece + (address - piece.address);
    }
  }
  return NULL;
}

const guint8 *opf_stack_reader_read(guint64 address, gsize *size, gpointer data)
{
  const OpfStillReading *reading = data;
  return find_bytes(reading->bytes, reading->size, address, size);
}

gboolean opf_stack_reader_end(const OpfStillReading *reading, guint64 root_sp, OpfStackEnd *end)
{
  end->address = root_sp + ROOT_FRAME_BYTES - OPF_STACK_END_BYTES;
  end->bytes = find_bytes(reading->bytes, reading->size, end->address, &end->size);
  return end->bytes && end->size >= root_sp - end->address;
}

/* Reads up to `size` bytes, in growing steps, since the memory may end long before. */
static gboolean add_piece(const Process *process, guint32 tid, guint64 address, gsize size,
                          gsize step, GByteArray *bytes)
{
  gsize start = bytes->len + sizeof(Piece);
  Piece piece = {address};

  for (gboolean goes_on = TRUE; goes_on && piece.size < size; step *= 4) {
    gsize asked = MIN(step, size - piece.size);
    g_byte_array_set_size(bytes, (guint)(start + piece.size + asked));
    gsize n_read = process->host.read_memory(tid, address + piece.size,
                                             bytes->data + start + piece.size, asked);
    piece.size += n_read;
    goes_on = n_read == asked;
  }
  memcpy(bytes->data + start - sizeof piece, &piece, sizeof piece);
  g_byte_array_set_size(bytes, (guint)(piece.size ? start + piece.size : start - sizeof piece));
  return piece.size > 0;
}

static void add_end(const Process *process, const Thread *thread, GByteArray *bytes)
{
  if (thread->root_sp && !thread->has_many_roots)
    add_piece(process, thread->tid, thread->root_sp + ROOT_FRAME_BYTES - OPF_STACK_END_BYTES,
              OPF_STACK_END_BYTES, OPF_STACK_END_BYTES, bytes);
}

/* Nothing follows the first thread's stack, so a read stops at its end. */
static void add_own_stack(const Process *process, const Thread *thread, const Needs *needs,
                          guint64 sp, gsize copied, GByteArray *bytes)
{
  guint64 depth = thread->root_sp + ROOT_FRAME_BYTES - sp;
  gboolean is_first_thread = thread->tid == process->pid;

  if (depth <= copied)
    return;
  if (thread->root_sp == 0)
    add_piece(process, thread->tid, sp, is_first_thread ? LONGEST_READ : 2 * FIRST_READ, FIRST_READ,
              bytes);
  else if (thread->has_many_roots || depth > LARGEST_STACK)
    add_piece(process, thread->tid, sp, MAX(needs->other_stack_size, FIRST_READ), FIRST_READ,
              bytes);
  else if (depth <= LONGEST_READ)
    add_piece(process, thread->tid, sp, depth, depth, bytes);
  else
    add_end(process, thread, bytes);
}

static gboolean read_copy(const OpfCursor *copy, guint64 sp, guint64 address, guint64 *value)
{
  if (address < sp || opf_cursor_left(copy) < WORD || address - sp > opf_cursor_left(copy) - WORD)
    return FALSE;
  memcpy(value, copy->at + (address - sp), WORD);
  return TRUE;
}

static void add_other_stack(const Process *process, guint32 tid, guint64 address, gsize size,
                            GByteArray *bytes)
{
  gsize known = 0;

  if (address < 2 * PAGE_BYTES || address % WORD != 0 ||
      (find_bytes(bytes->data, bytes->len, address, &known) && known >= size / 2))
    return;
  if (!add_piece(process, tid, address - BELOW_OTHER_STACK, size, size, bytes) &&
      address % PAGE_BYTES < BELOW_OTHER_STACK)
    add_piece(process, tid, address - address % PAGE_BYTES, size, size, bytes);
}

/* Go's chain of frame pointers leads from one stack to the other. Where the chain is broken, or a
 * signal came, the address is found in the same place as in earlier samples. */
static void add_other_stacks(const Process *process, const Thread *thread, const Needs *needs,
                             const OpfRegisters *registers, const OpfCursor *copy,
                             GByteArray *bytes)
{
  guint64 sp = opf_registers_sp(registers), record = opf_registers_fp(registers), inner = 0, other;

  while (record > inner && read_copy(copy, sp, record, &other)) {
    inner = record;
    record = other;
  }
  if (!read_copy(copy, sp, record, &other))
    add_other_stack(process, thread->tid, record, needs->other_stack_size, bytes);
  for (guint i = 0; i < N_LINKS; i++)
    if (read_copy(copy, sp, thread->links[i], &other))
      add_other_stack(process, thread->tid, other, needs->other_stack_size, bytes);
}

static void read_stacks(const OpfPerfRecord *sample, GByteArray *bytes, gpointer data)
{
  Process *process = data;
  OpfRegisters registers;

  g_mutex_lock(&process->lock);
  Thread thread = *thread_of(process, sample->tid);
  Needs needs = process->needs;
  g_mutex_unlock(&process->lock);

  if (!opf_perf_sample_registers(sample, process->host.machine, &registers))
    return;
  if (thread.paid_until > sample->time) {
    add_end(process, &thread, bytes);
    return;
  }
  if (needs.is_deep)
    add_own_stack(process, &thread, &needs, opf_registers_sp(&registers),
                  opf_cursor_left(&sample->sample.stack), bytes);
  if (needs.switches)
    add_other_stacks(process, &thread, &needs, &registers, &sample->sample.stack, bytes);

  g_mutex_lock(&process->lock);
  thread_of(process, sample->tid)->paid_until =
      MAX(thread.paid_until, sample->time - MIN(sample->time, MOST_SAVED_TIME)) +
      (guint64)bytes->len * NANOSECONDS_A_BYTE;
  g_mutex_unlock(&process->lock);
}

static void free_process(gpointer data)
{
  g_mutex_clear(&((Process *)data)->lock);
  g_free(data);
}

static void learn_link(Thread *thread, guint64 link)
{
  for (guint i = 0; i < N_LINKS; i++)
    if (thread->links[i] == link)
      return;
  thread->links[thread->n_links++ % N_LINKS] = link;
}

static void learn(Process *process, const OpfStackLesson *lesson)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&process->lock);
  Thread *thread = thread_of(process, lesson->tid);
  Needs *needs = &process->needs;

  if (lesson->root_sp) {
    thread->has_many_roots |=
        thread->root_sp && ABS((gint64)(thread->root_sp - lesson->root_sp)) > (gint64)PAGE_BYTES;
    thread->root_sp = lesson->root_sp;
  }
  if (lesson->link)
    learn_link(thread, lesson->link);
  needs->is_deep |= lesson->is_deep || lesson->may_be_deep;
  needs->switches |= lesson->switched;
  if (lesson->needed_more)
    needs->other_stack_size = MIN(needs->other_stack_size * 2, LARGEST_OTHER_STACK);
}

void opf_stack_reader_learn(const OpfPerfHost *host, const OpfStackLesson *lesson)
{
  Process *process = opf_readings_subscription(host->readings, lesson->pid, read_stacks);
  guint64 duration = lesson->is_deep || lesson->switched ? NEEDED_FOR
                     : lesson->may_be_deep               ? TRIED_FOR
                                                         : 0;

  if (!process && duration > 0) {
    process = g_new(Process, 1);
    *process = (Process){*host, lesson->pid, .needs.other_stack_size = USUAL_OTHER_STACK};
    g_mutex_init(&process->lock);
    opf_readings_subscribe(host->readings, lesson->pid, read_stacks, process, free_process);
  }
  if (process)
    learn(process, lesson);
  if (duration > 0)
    opf_readings_keep_until(host->readings, lesson->pid, read_stacks, lesson->time + duration);
}

const OpfStillReading *opf_stack_reader_find(const OpfPerfHost *host, const OpfPerfRecord *sample)
{
  return opf_readings_find(host->readings, sample, read_stacks);
}
