/* Measures the heap of a command and its children. A preloaded library samples their allocations
 * and copies the stacks, and they are unwound here, in step with the kernel's records. */
#include <elf.h>

#include "base/install.h"
#include "heap/blocks.h"
#include "heap/lanes.h"
#include "recorder/process/heap/channel.h"
#include "recorder/process/heap/escapes.h"
#include "recorder/process/heap/python-keys.h"
#include "recorder/process/heap/untracked.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/proc.h"

/* perf's numbers for the frame pointer, the stack pointer and the program counter. */
#define X86_REGISTERS (1U << 6 | 1U << 7 | 1U << 8)
#define AARCH64_REGISTERS (1ULL << 29 | 1ULL << 31 | 1ULL << 32)

typedef struct {
  OpfBlocks *blocks;
  OpfPythonKeys *python;
} Heap;

typedef struct {
  OpfRunState *run;
  OpfHeapChannel *channel;
  OpfLaneReader reader;
  OpfPerfSource source; /* of the samples that are made for the unwinder */
  OpfHeapTally *tally;
  GHashTable *heaps; /* by pid */
  OpfEscapes *escapes;
  guint64 clock_offset; /* of a container's clock, which the library reads, from the kernel's */
  guint64 drained_until;

  /* With the kernel's records. */
  GHashTable *just_executed; /* pids whose next mapping is their program */
  guint32 exiting;           /* a pid that has just lost a thread, or 0 */
  guint64 exit_time;

  /* Without them. */
  OpfUntracked *untracked;
  GArray *gone;
} Meter;

/* The command's environment must name it, and is settled before the instrument starts. */
static OpfHeapChannel *prepared_channel;

static char *find_library(void)
{
  return opf_install_helper_path("engine/preload", OPF_HEAP_LIBRARY);
}

/* LD_PRELOAD has no way to quote. */
static gboolean can_preload(const char *library)
{
  return access(library, R_OK) == 0 && !strpbrk(library, " :");
}

static GStrv prepare(const OpfRunState *run, GStrv environment)
{
  g_autofree char *library = find_library();

  g_clear_pointer(&prepared_channel, opf_heap_channel_free);
  if (!run->options->allocations || !can_preload(library) ||
      !(prepared_channel = opf_heap_channel_new()) ||
      opf_escapes_is_sanitized(run->command->program))
    return environment;
  return opf_heap_channel_advertise(prepared_channel, library, environment);
}

static void set_state(const Meter *meter, OpfHeapState state)
{
  __atomic_store_n(&meter->reader.shared->state, state, __ATOMIC_SEQ_CST);
}

static void explain_absence(const OpfRunState *run)
{
  g_autofree char *library = find_library();
  g_autofree char *shown = g_filename_display_name(library);

  if (can_preload(library))
    opf_control_notice(run->control, run->builder, NULL, "heap-unseen/memory");
  else
    opf_control_notice(run->control, run->builder, library, "heap-unseen/library %s", shown);
}

static Heap *new_heap(const Meter *meter)
{
  Heap *heap = g_new(Heap, 1);

  *heap = (Heap){
      opf_blocks_new(meter->tally),
      opf_python_keys_new(opf_perf_session_pythons(meter->run->session), meter->reader.shared)};
  return heap;
}

static void free_heap(gpointer data)
{
  g_autofree Heap *heap = data;

  opf_blocks_free(heap->blocks);
  opf_python_keys_free(heap->python);
}

static gpointer start(OpfRunState *run)
{
  const OpfRecordOptions *options = run->options;
  gboolean has_stacks = options->call_graph != OPF_CALL_GRAPH_NONE;

  if (options->allocations && !prepared_channel)
    explain_absence(run);
  if (!prepared_channel)
    return NULL;

  Meter *meter = g_new0(Meter, 1);
  OpfHeapHeader *header = opf_heap_channel_header(prepared_channel);
  meter->run = run;
  meter->channel = g_steal_pointer(&prepared_channel);
  meter->reader.shared = header;
  meter->source.attr.sample_type = has_stacks ? PERF_SAMPLE_STACK_USER : 0;
  meter->source.attr.sample_regs_user =
      opf_local_machine() == EM_AARCH64 ? AARCH64_REGISTERS : X86_REGISTERS;
  meter->tally = opf_heap_tally_new(run->builder, has_stacks ? 0 : OPF_EVENT_WITHOUT_STACKS);
  meter->heaps = g_hash_table_new_full(NULL, NULL, NULL, free_heap);
  meter->escapes = opf_escapes_new(run);
  meter->just_executed = g_hash_table_new(NULL, NULL);
  meter->clock_offset = opf_clock_offset();
  if (run->plan->without_events) {
    meter->untracked = opf_untracked_new(run);
    opf_escapes_add_program(meter->escapes, (guint32)run->command->pid, run->command->program);
  }
  header->mean_bytes = options->allocations == OPF_ALLOCATIONS_AUTOMATIC ? 0 : options->allocations;
  header->wants_mappings = run->plan->without_events;
  set_state(meter, options->delay == 0 ? OPF_HEAP_RECORDING : OPF_HEAP_PAUSED);
  opf_heap_channel_listen(meter->channel, run->alarm);
  return meter;
}

static void set_enabled(gpointer self, gboolean enabled, guint64 now)
{
  set_state(self, enabled ? OPF_HEAP_RECORDING : OPF_HEAP_PAUSED);
}

static void advance(const Meter *meter, guint64 time)
{
  opf_heap_tally_advance(meter->tally, time - MIN(time, meter->run->origin));
}

static void end_heap(Meter *meter, guint32 pid, guint64 time)
{
  const Heap *heap = g_hash_table_lookup(meter->heaps, GUINT_TO_POINTER(pid));

  if (!heap)
    return;
  advance(meter, time);
  opf_blocks_leave(heap->blocks);
  opf_blocks_report_leaks(heap->blocks);
  g_hash_table_remove(meter->heaps, GUINT_TO_POINTER(pid));
}

static OpfSiteId find_site(Meter *meter, const Heap *heap, const OpfHeapRecord *record,
                           OpfCursor stack)
{
  OpfPerfSession *session = meter->run->session;
  /* As in any caller, the place is inside the call instruction. */
  const guint64 registers[] = {record->caller.fp, record->caller.sp, record->caller.pc - 1};
  OpfPerfRecord sample = {PERF_RECORD_SAMPLE,   PERF_RECORD_MISC_USER, &meter->source,
                          .time = record->time, .pid = record->pid,    .tid = record->tid,
                          .has_thread = TRUE,   .cpu = OPF_NO_CPU};

  sample.sample = (OpfPerfSample){.ip = record->caller.pc - 1,
                                  .has_ip = TRUE,
                                  .registers_abi = sizeof(void *) == 8 ? PERF_SAMPLE_REGS_ABI_64
                                                                       : PERF_SAMPLE_REGS_ABI_32,
                                  .registers = opf_cursor(registers, sizeof registers),
                                  .stack = stack,
                                  .python = opf_python_keys_find(heap->python, record)};
  meter->source.attr.sample_stack_user = (guint32)opf_cursor_left(&stack);
  OpfStackId unwound = opf_perf_session_unwind(session, &sample);
  return opf_heap_tally_site(meter->tally,
                             opf_perf_session_thread(session, record->pid, record->tid), unwound);
}

static void change_heap(Meter *meter, const Heap *heap, const OpfHeapRecord *record,
                        OpfCursor stack)
{
  OpfBlocks *blocks = heap->blocks;

  switch (record->kind) {
  case OPF_HEAP_ALLOCATE:
    opf_blocks_allocate(blocks, record, find_site(meter, heap, record, stack));
    break;
  case OPF_HEAP_FREE:
    opf_blocks_release(blocks, record);
    break;
  case OPF_HEAP_MAP:
  case OPF_HEAP_REMAP:
    if (record->kind == OPF_HEAP_MAP ||
        opf_blocks_unmap(blocks, record->old_address, record->old_size, record->released_at))
      opf_blocks_map(blocks, record, find_site(meter, heap, record, stack));
    break;
  case OPF_HEAP_UNMAP:
    opf_blocks_unmap(blocks, record->address, record->size, record->released_at);
    break;
  case OPF_HEAP_EXIT:
    if (meter->untracked)
      opf_blocks_leave(blocks);
    break;
  default:
    break;
  }
}

static void take_untracked(Meter *meter, const OpfHeapRecord *record, OpfCursor payload)
{
  gboolean has_text = record->kind <= OPF_HEAP_MAPPING;
  g_autofree char *text =
      has_text ? g_strndup((const char *)payload.at, opf_cursor_left(&payload)) : NULL;

  opf_untracked_take(meter->untracked, record, text);
  if (record->kind == OPF_HEAP_EXEC && *text == '/')
    opf_escapes_add_program(meter->escapes, record->pid, text);
}

static void take_report(const OpfHeapRecord *written, OpfCursor payload, gpointer self)
{
  Meter *meter = self;
  OpfHeapRecord record = *written;
  gpointer pid = GUINT_TO_POINTER(record.pid);

  if (record.pid == 0 || record.pid > G_MAXINT32 || record.tid == 0 || record.tid > G_MAXINT32)
    return;
  record.time -= meter->clock_offset;
  if (record.time < meter->run->origin)
    record.time = meter->drained_until;
  if (meter->untracked)
    take_untracked(meter, &record, payload);
  /* Two threads of a forked child may both announce it. */
  if (record.kind == OPF_HEAP_EXEC)
    end_heap(meter, record.pid, record.time);
  if ((record.kind == OPF_HEAP_EXEC || record.kind == OPF_HEAP_FORK) &&
      !g_hash_table_contains(meter->heaps, pid) &&
      opf_perf_session_find_thread(meter->run->session, record.pid, NULL) != OPF_NONE) {
    g_hash_table_insert(meter->heaps, pid, new_heap(meter));
    opf_escapes_note_report(meter->escapes, record.pid);
  }

  const Heap *heap = g_hash_table_lookup(meter->heaps, pid);
  advance(meter, record.time);
  if (heap)
    change_heap(meter, heap, &record, payload);
}

static void end_process(Meter *meter, guint32 pid, guint64 time)
{
  end_heap(meter, pid, time);
  opf_escapes_end_program(meter->escapes, pid);
}

/* The session hears of an exit after this instrument does. */
static void settle_exit(Meter *meter)
{
  const OpfRunState *run = meter->run;
  OpfProcessId id = meter->exiting ? opf_run_find_process(run, meter->exiting) : OPF_NONE;

  if (id != OPF_NONE &&
      ((const OpfProcess *)opf_builder_row(run->builder, OPF_TABLE_PROCESSES, id))->end)
    end_process(meter, meter->exiting, meter->exit_time);
  meter->exiting = 0;
}

static void read_until(Meter *meter, guint64 until)
{
  settle_exit(meter);
  opf_lane_reader_read(&meter->reader, until + meter->clock_offset, take_report, meter);
}

static void begin_drain(gpointer self, guint64 until)
{
  Meter *meter = self;

  if (meter->untracked)
    meter->gone = opf_untracked_find_gone(meter->untracked);
  meter->drained_until = meter->untracked ? opf_now() : until;
  opf_lane_reader_begin(&meter->reader, meter->drained_until + meter->clock_offset);
}

static void take(gpointer self, const OpfPerfRecord *record)
{
  Meter *meter = self;
  gpointer pid = GUINT_TO_POINTER(record->pid);

  read_until(meter, MIN(record->time, meter->drained_until));
  if (record->type == PERF_RECORD_EXIT) {
    meter->exiting = record->pid;
    meter->exit_time = record->time;
  } else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
    end_process(meter, record->pid, record->time);
    g_hash_table_add(meter->just_executed, pid);
  } else if (record->type == PERF_RECORD_MMAP2 && *record->mapping.path == '/' &&
             g_hash_table_remove(meter->just_executed, pid)) {
    opf_escapes_add_program(meter->escapes, record->pid, record->mapping.path);
  }
}

static void end_drain(gpointer self, guint64 until)
{
  Meter *meter = self;
  g_autoptr(GArray) gone = g_steal_pointer(&meter->gone);

  read_until(meter, meter->drained_until);
  for (guint i = 0; gone && i < gone->len; i++) {
    end_process(meter, g_array_index(gone, guint32, i), until);
    opf_untracked_end(meter->untracked, g_array_index(gone, guint32, i), until);
  }
  advance(meter, until);
}

static void note_period(const Meter *meter)
{
  opf_heap_tally_set_period(meter->tally,
                            __atomic_load_n(&meter->reader.shared->largest_cell, __ATOMIC_RELAXED));
}

static void tick(gpointer self, guint64 now, gboolean writes)
{
  const Meter *meter = self;

  opf_heap_channel_reclaim_lanes(meter->channel);
  note_period(meter);
}

static void report_leaks(gpointer pid, gpointer heap, gpointer unused)
{
  opf_blocks_report_leaks(((Heap *)heap)->blocks);
}

static void stop(gpointer self)
{
  Meter *meter = self;

  set_state(meter, OPF_HEAP_CLOSED);
  g_hash_table_foreach(meter->heaps, report_leaks, NULL);
  note_period(meter);
  opf_heap_tally_finish(meter->tally);
  opf_escapes_finish(meter->escapes);
  if (meter->reader.n_garbled > 0 ||
      __atomic_load_n(&meter->reader.shared->n_lost, __ATOMIC_RELAXED) > 0)
    opf_control_notice(meter->run->control, meter->run->builder, NULL, "lost-allocations");
}

static void free_meter(gpointer self)
{
  Meter *meter = self;

  opf_heap_channel_free(meter->channel);
  g_hash_table_unref(meter->heaps);
  opf_heap_tally_free(meter->tally);
  opf_escapes_free(meter->escapes);
  g_hash_table_unref(meter->just_executed);
  g_clear_pointer(&meter->untracked, opf_untracked_free);
  g_free(meter);
}

const OpfInstrument opf_allocations_instrument = {.prepare = prepare,
                                                  .start = start,
                                                  .set_enabled = set_enabled,
                                                  .begin_drain = begin_drain,
                                                  .take = take,
                                                  .end_drain = end_drain,
                                                  .tick = tick,
                                                  .stop = stop,
                                                  .free = free_meter};
