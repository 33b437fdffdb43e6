#include "perf/session.h"

#include "base/column.h"
#include "base/proc.h"
#include "base/units.h"
#include "perf/stacks.h"
#include "symbols/elf/symbol-table.h"
#include "symbols/names/demangle.h"

/* The size of a pthread_rwlock_t. */
#define LARGEST_LOCK 56
/* A virtual machine's names can be read only while it lives, so its samples must not wait long. */
#define VM_DRAIN_TIME (4 * OPF_NS_PER_MS)
#define VM_QUIET_TIME OPF_NS_PER_SECOND
/* While a scout has a process's mappings, each new one makes a copy of them all. */
#define MOST_SCOUTED_MAPS 2048

struct OpfPerfSession {
  OpfBuilder *builder;
  const OpfPerfDecoder *decoder;
  OpfPerfHost host;
  OpfNamer *namer;
  OpfImages *images;
  OpfTasks *tasks;
  OpfStacks *stacks;
  OpfPythonProcesses *pythons; /* only for live recordings */
  OpfEventId off_cpu;
  OpfIdMap reading_indexes; /* by id */
  OpfColumn readings;       /* the last value of each counter that samples carry */
  GHashTable *variables;    /* by binary and address */
  OpfPerfTotals totals;
  guint64 lost_by_events;
  guint64 vm_time; /* when a virtual machine was last seen to run */
};

OpfPerfSession *opf_perf_session_new(OpfBuilder *builder, const OpfPerfDecoder *decoder,
                                     const OpfPerfHost *host, OpfRunId run)
{
  OpfPerfSession *session = g_new(OpfPerfSession, 1);

  *session = (OpfPerfSession){builder, decoder, *host, .off_cpu = OPF_NONE};
  opf_locator_ref(host->locator);
  session->variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  session->namer = opf_namer_new(builder, host->locator, host->naming);
  session->images = opf_images_new(builder, session->namer, &session->host);
  session->tasks = opf_tasks_new(builder, &session->host, run);
  session->pythons = host->readings ? opf_python_processes_new(builder, &session->host) : NULL;
  session->stacks =
      opf_stacks_new(builder, &session->host, session->images, session->tasks, session->pythons);
  return session;
}

void opf_perf_session_free(OpfPerfSession *session)
{
  opf_stacks_free(session->stacks);
  g_clear_pointer(&session->pythons, opf_python_processes_free);
  opf_tasks_free(session->tasks);
  opf_images_free(session->images);
  opf_namer_free(session->namer);
  opf_locator_unref(session->host.locator);
  g_hash_table_unref(session->variables);
  opf_id_map_clear(&session->reading_indexes);
  opf_column_clear(&session->readings);
  g_free(session);
}

static void emit(OpfPerfSession *session, OpfEventId event, const OpfSample *sample)
{
  if (event == OPF_NONE)
    return;
  opf_builder_add_sample(session->builder, event, sample);
  session->totals.samples++;
}

static guint64 counter_difference(OpfPerfSession *session, guint64 id, guint64 value)
{
  guint32 index = opf_id_map_get(&session->reading_indexes, id);

  if (index == OPF_NONE) {
    index = (guint32)session->readings.length;
    opf_id_map_set(&session->reading_indexes, id, index);
    OPF_COLUMN_PUSH(&session->readings, guint64, 0);
  }
  guint64 *last = (guint64 *)session->readings.data + index;
  guint64 difference = value >= *last ? value - *last : 0;
  *last = value;
  return difference;
}

/* With leader sampling, each counter of the group weighs what it has gained since its last sample.
 */
static void emit_counters(OpfPerfSession *session, const OpfPerfRecord *record, OpfSample sample)
{
  guint64 format = record->source->attr.read_format;
  gboolean grouped = (format & PERF_FORMAT_GROUP) != 0;
  gsize times = sizeof(guint64) * (!!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
                                   !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING));
  OpfCursor counters = record->sample.counters;

  opf_cursor_take(&counters, grouped ? sizeof(guint64) + times : 0);
  while (opf_cursor_left(&counters) > 0) {
    guint64 value = opf_cursor_u64(&counters);
    opf_cursor_take(&counters, grouped ? 0 : times);
    guint64 id = opf_cursor_u64(&counters);
    opf_cursor_take(&counters, format & PERF_FORMAT_LOST ? sizeof(guint64) : 0);

    const OpfPerfSource *source = opf_perf_decoder_find(session->decoder, id);
    /* An inherited counter reports each thread's own count. */
    guint64 key = record->source->attr.inherit ? id ^ opf_id_pair(record->tid, 0) : id;
    if (source && (sample.weight = (double)counter_difference(session, key, value)) > 0)
      emit(session, source->event, &sample);
  }
}

static OpfLiveThread *sampled_thread(OpfPerfSession *session, const OpfPerfRecord *sample)
{
  OpfLiveThread *thread = opf_tasks_thread(session->tasks, sample->pid, sample->tid);

  if (thread->process->vm)
    session->vm_time = sample->time;
  /* What runs in the kernel is not yet the program's own work. */
  thread->process->has_samples |=
      (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL;
  return thread;
}

static void add_sample(OpfPerfSession *session, const OpfPerfRecord *record)
{
  const OpfPerfSource *source = record->source;
  OpfLiveThread *thread = NULL;

  if (record->has_thread) {
    if (record->tid == 0 && !session->host.include_idle)
      return;
    thread = sampled_thread(session, record);
  }
  OpfSample sample = {
      .time = opf_tasks_time(session->tasks, record->time),
      .weight = (double)record->sample.period,
      .stack = record->sample.hides_stack
                   ? OPF_NONE
                   : opf_stacks_add(session->stacks, thread ? thread->process : NULL, record),
      .thread = thread ? thread->row : OPF_NONE,
      .count = 1,
      .cpu = record->cpu,
  };
  if (thread && source->marks_waits)
    thread->wait_stack = sample.stack;
  if ((source->attr.sample_type & PERF_SAMPLE_READ) && (source->attr.read_format & PERF_FORMAT_ID))
    emit_counters(session, record, sample);
  else
    emit(session, source->event, &sample);
}

static void end_wait(OpfPerfSession *session, OpfLiveThread *thread, guint64 time, guint16 cpu)
{
  if (thread->wait_start != 0 && time > thread->wait_start) {
    OpfSample sample = {opf_tasks_time(session->tasks, time),
                        (double)(time - thread->wait_start),
                        thread->wait_stack,
                        thread->row,
                        1,
                        cpu,
                        thread->preempted ? OPF_SAMPLE_PREEMPTED : 0};
    if (session->off_cpu == OPF_NONE)
      session->off_cpu =
          opf_builder_event(session->builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
    emit(session, session->off_cpu, &sample);
  }
  thread->wait_start = 0;
  thread->wait_stack = OPF_NONE;
}

static void add_switch(OpfPerfSession *session, const OpfPerfRecord *record)
{
  if (!record->has_thread || record->tid == 0 || record->tid == G_MAXUINT32)
    return;
  OpfLiveThread *thread = opf_tasks_thread(session->tasks, record->pid, record->tid);

  if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
    end_wait(session, thread, record->time, record->cpu);
  } else if (thread->living) {
    thread->wait_start = record->time;
    thread->preempted = (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
  }
}

static void add_mapping(OpfPerfSession *session, const OpfPerfRecord *record)
{
  guint16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

  if (!record->mapping.executable || mode > PERF_RECORD_MISC_USER)
    return;
  if (mode == PERF_RECORD_MISC_KERNEL) {
    opf_images_map_kernel(session->images, &record->mapping);
    return;
  }
  OpfLiveProcess *process = opf_tasks_thread(session->tasks, record->pid, record->tid)->process;
  if (opf_jit_is_dump_path(record->mapping.path)) {
    opf_tasks_follow_jit_dump(session->tasks, process, record->mapping.path);
    return;
  }
  if (session->host.live && !process->space)
    opf_tasks_complete_name(session->tasks, process, record->mapping.path);
  opf_tasks_complete_command(session->tasks, process);
  OpfMap map = opf_images_map(session->images, record);
  opf_address_space_map(&process->space, &map);
  if (map.image)
    opf_stacks_add_code(session->stacks, process, record);
  OpfBinary *binary = session->pythons ? opf_images_binary(session->images, &map) : NULL;
  if (binary)
    opf_python_processes_map(session->pythons, process->pid, binary, map.bias);
  if (binary && !process->vm)
    process->vm =
        opf_vm_new(session->builder, binary, map.bias, process->pid, session->host.read_memory,
                   (session->host.naming & OPF_NAMER_KEEP_SOURCE) != 0);
  if (process->vm)
    session->vm_time = opf_read_clock(CLOCK_MONOTONIC);
}

/* Call it once the tasks have taken the record. */
static void follow_pythons(OpfPerfSession *session, const OpfPerfRecord *record)
{
  const OpfLiveThread *thread = opf_tasks_find_thread(session->tasks, record->tid);

  if (!session->pythons || !thread)
    return;
  if (record->type == PERF_RECORD_FORK)
    opf_python_processes_fork(session->pythons, record);
  else if (record->type == PERF_RECORD_EXIT ? thread->process->n_living == 0
                                            : record->misc & PERF_RECORD_MISC_COMM_EXEC)
    opf_python_processes_forget(session->pythons, thread->process->pid);
}

void opf_perf_session_add(OpfPerfSession *session, const OpfPerfRecord *record)
{
  switch (record->type) {
  case PERF_RECORD_SAMPLE:
    add_sample(session, record);
    break;
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    add_mapping(session, record);
    break;
  case PERF_RECORD_COMM:
    opf_tasks_rename(session->tasks, record);
    follow_pythons(session, record);
    break;
  case PERF_RECORD_FORK:
    opf_tasks_fork(session->tasks, record);
    follow_pythons(session, record);
    break;
  case PERF_RECORD_EXIT:
    opf_tasks_exit(session->tasks, record);
    follow_pythons(session, record);
    break;
  case PERF_RECORD_SWITCH:
  case PERF_RECORD_SWITCH_CPU_WIDE:
    add_switch(session, record);
    break;
  case PERF_RECORD_LOST:
    session->totals.lost_samples += record->lost;
    break;
  case PERF_RECORD_LOST_SAMPLES:
    session->lost_by_events += record->lost;
    break;
  case PERF_RECORD_THROTTLE:
    session->totals.throttles++;
    break;
  default:
    break;
  }
}

OpfAddressSpace *opf_perf_session_space_to_scout(const OpfPerfSession *session,
                                                 const OpfPerfRecord *record)
{
  const OpfLiveThread *thread =
      record->type == PERF_RECORD_SAMPLE && opf_cursor_left(&record->sample.stack) > 0
          ? opf_tasks_find_thread(session->tasks, record->tid)
          : NULL;

  return thread && !thread->process->vm &&
                 opf_address_space_count(thread->process->space) <= MOST_SCOUTED_MAPS
             ? opf_address_space_share(thread->process->space)
             : NULL;
}

const OpfPerfHost *opf_perf_session_host(const OpfPerfSession *session)
{
  return &session->host;
}

OpfNamer *opf_perf_session_namer(OpfPerfSession *session)
{
  return session->namer;
}

OpfPerfTotals opf_perf_session_totals(const OpfPerfSession *session)
{
  OpfPerfTotals totals = session->totals;
  /* Newer perf repeats the rings' losses for each event, so the two are not added. */
  totals.lost_samples = MAX(totals.lost_samples, session->lost_by_events);
  totals.n_scouted = opf_stacks_count_scouted(session->stacks);
  totals.n_living = opf_tasks_count(session->tasks);
  return totals;
}

typedef struct {
  OpfPerfSession *session;
  guint64 time;
} Moment;

static void end_wait_at(OpfLiveThread *thread, gpointer data)
{
  const Moment *moment = data;
  end_wait(moment->session, thread, moment->time, OPF_NO_CPU);
}

void opf_perf_session_end_waits(OpfPerfSession *session, guint64 time)
{
  opf_tasks_foreach(session->tasks, end_wait_at, &(Moment){session, time});
}

void opf_perf_session_refresh(OpfPerfSession *session, guint64 now)
{
  opf_tasks_refresh_jits(session->tasks, now);
}

guint64 opf_perf_session_due(const OpfPerfSession *session)
{
  guint64 due = opf_stacks_due(session->stacks), now = opf_read_clock(CLOCK_MONOTONIC);
  return now < session->vm_time + VM_QUIET_TIME ? MIN(due, now + VM_DRAIN_TIME) : due;
}

void opf_perf_session_set_command(OpfPerfSession *session, guint32 pid, const char *command)
{
  opf_tasks_set_command(session->tasks, opf_tasks_thread(session->tasks, pid, pid)->process,
                        command);
}

OpfStackId opf_perf_session_unwind(OpfPerfSession *session, const OpfPerfRecord *sample)
{
  session->totals.samples += !sample->source->marks_waits;
  return opf_stacks_add(session->stacks, sampled_thread(session, sample)->process, sample);
}

OpfStackId opf_perf_session_unwind_place(OpfPerfSession *session, const OpfPerfPlace *place,
                                         guint64 *stack_end)
{
  const OpfLiveThread *thread = opf_tasks_thread(session->tasks, place->pid, place->tid);
  return opf_stacks_add_place(session->stacks, thread->process, place, stack_end);
}

OpfPythonProcesses *opf_perf_session_pythons(const OpfPerfSession *session)
{
  return session->pythons;
}

gboolean opf_perf_session_explain_python_wait(OpfPerfSession *session, const OpfPerfPlace *place,
                                              OpfCauseKind seen, OpfPythonWait *wait)
{
  return place->python && opf_python_stacks_explain_wait(opf_stacks_python(session->stacks),
                                                         place->pid, place->python, seen, wait);
}

typedef struct {
  gboolean is_container;
  char name[];
} Variable;

static Variable *read_variable(OpfBinary *binary, guint64 address)
{
  guint64 size = 0;
  const char *symbol = opf_binary_variable_at(binary, address, &size);
  g_autofree char *name = opf_demangle(symbol ? symbol : "");
  /* The compiler numbers the static variables of functions. */
  gsize length = strcspn(name, ".");
  Variable *variable = g_malloc0(sizeof *variable + length + 1);

  variable->is_container = size > LARGEST_LOCK;
  memcpy(variable->name, name, length);
  return variable;
}

const char *opf_perf_session_variable(OpfPerfSession *session, guint32 pid, guint64 address,
                                      gboolean *is_container)
{
  const OpfLiveThread *thread = opf_tasks_find_thread(session->tasks, pid);
  OpfAddressSpace *space = thread ? thread->process->space : NULL;
  /* A file's data follows its code. Where the code comes first in the file, as on AArch64, its
   * mapping is reported with the size of the whole. */
  OpfMap *map =
      opf_address_space_find(space, address) ?: opf_address_space_find_before(space, address);
  OpfBinary *binary = map ? opf_images_binary(session->images, map) : NULL;

  if (!binary || !opf_binary_has_data_at(binary, address - map->bias))
    return NULL;
  g_autofree char *key =
      g_strdup_printf("%p %" G_GUINT64_FORMAT, (void *)binary, address - map->bias);
  Variable *variable = g_hash_table_lookup(session->variables, key);
  if (!variable)
    g_hash_table_insert(session->variables, g_steal_pointer(&key),
                        variable = read_variable(binary, address - map->bias));
  *is_container = variable->is_container;
  return *variable->name ? variable->name : NULL;
}

void opf_perf_session_foreach_binary(OpfPerfSession *session, guint32 pid,
                                     void (*visit)(OpfBinary *binary, guint64 bias, gpointer data),
                                     gpointer data)
{
  const OpfLiveThread *thread = opf_tasks_find_thread(session->tasks, pid);
  OpfAddressSpace *space = thread ? thread->process->space : NULL;

  for (OpfMap *map = opf_address_space_find_before(space, G_MAXUINT64); map;
       map = opf_address_space_find_before(space, map->start)) {
    OpfBinary *binary = opf_images_binary(session->images, map);
    if (binary)
      visit(binary, map->bias, data);
  }
}

OpfThreadId opf_perf_session_find_thread(const OpfPerfSession *session, guint32 tid,
                                         gboolean *is_living)
{
  const OpfLiveThread *thread = opf_tasks_find_thread(session->tasks, tid);

  if (is_living)
    *is_living = thread && thread->living;
  return thread ? thread->row : OPF_NONE;
}

typedef struct {
  const OpfBuilder *builder;
  void (*visit)(guint32 pid, guint32 tid, gpointer data);
  gpointer data;
} Visitor;

static void visit_ids(OpfLiveThread *thread, gpointer data)
{
  const Visitor *visitor = data;
  const OpfThread *row = opf_builder_row(visitor->builder, OPF_TABLE_THREADS, thread->row);
  visitor->visit(thread->process->pid, row->tid, visitor->data);
}

void opf_perf_session_foreach_thread(const OpfPerfSession *session,
                                     void (*visit)(guint32 pid, guint32 tid, gpointer data),
                                     gpointer data)
{
  opf_tasks_foreach(session->tasks, visit_ids, &(Visitor){session->builder, visit, data});
}

OpfThreadId opf_perf_session_thread(OpfPerfSession *session, guint32 pid, guint32 tid)
{
  return opf_tasks_thread(session->tasks, pid, tid)->row;
}

static void add_pid(OpfLiveThread *thread, gpointer pids)
{
  g_hash_table_add(pids, GUINT_TO_POINTER(thread->process->pid));
}

GArray *opf_perf_session_living(const OpfPerfSession *session)
{
  g_autoptr(GHashTable) distinct = g_hash_table_new(NULL, NULL);
  GArray *pids = g_array_new(FALSE, FALSE, sizeof(guint32));
  GHashTableIter iterator;
  gpointer key;

  opf_tasks_foreach(session->tasks, add_pid, distinct);
  g_hash_table_iter_init(&iterator, distinct);
  while (g_hash_table_iter_next(&iterator, &key, NULL))
    g_array_append_vals(pids, &(guint32){GPOINTER_TO_UINT(key)}, 1);
  return pids;
}
