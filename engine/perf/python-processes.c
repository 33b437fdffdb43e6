#include "perf/python-processes.h"

#include <errno.h>

#include "base/clock.h"
#include "base/proc.h"
#include "base/units.h"
#include "perf/decoder.h"

/* A process that cannot be read is worth a warning once it has so many stacks. */
#define NOTABLE_STACKS 20
/* A reading that begins later than this after its sample may find another stack. */
#define PROMPT (100 * OPF_NS_PER_US)
/* A deeper stack would slow the program too much, and is read at only some of its samples. */
#define FRAMES_PER_SAMPLE 1500

typedef struct {
  OpfPythonPresence presence;
  OpfPythonRuntime runtime;
  OpfBinary *binary;
} Finding;

typedef enum {
  READABLE,
  UNSUPPORTED,
  REFUSED,
} State;

/* Reference counted, as other threads may be reading while it ends. */
typedef struct {
  OpfPythonInterpreter interpreter;
  OpfPythonRuntime runtime;
  State state;
  OpfPythonNames *names;
  gsize (*read_memory)(guint32 tid, guint64 address, void *bytes, gsize size);
  guint n_stacks; /* that went without Python's frames; only the session's thread counts */
  guint machine;
  gint n_to_skip[8]; /* samples, by tid; atomic */
  guint32 pid;
  guint32 forker;     /* the id of the thread that forked it, or 0 */
  gboolean is_nested; /* in a namespace of its own, where its threads have other ids */

  GMutex lock;           /* guards the rest, and is never held during a reading */
  GPtrArray *readers;    /* that no thread is using */
  GHashTable *inner_ids; /* by tid */
} Process;

struct OpfPythonProcesses {
  OpfBuilder *builder;
  const OpfPerfHost *host;
  OpfPythonNames *names;
  GHashTable *findings; /* by binary, for those that hold Python */
  GStringChunk *directories;
  guint64 began; /* in nanoseconds after boot */

  GMutex lock; /* the session's thread, which alone writes, reads without it */
  GHashTable *by_pid;
};

typedef struct {
  const Process *process;
  guint32 tid;
  guint64 sp;
  OpfCursor stack; /* the kernel's copy from `sp` up, or empty */
} Target;

static void clear_process(gpointer data)
{
  Process *process = data;

  g_ptr_array_unref(process->readers);
  g_hash_table_unref(process->inner_ids);
  opf_python_names_unref(process->names);
  g_mutex_clear(&process->lock);
}

static void unref_process(gpointer process)
{
  g_atomic_rc_box_release_full(process, clear_process);
}

static void free_finding(gpointer data)
{
  Finding *finding = data;
  opf_binary_unref(finding->binary);
  g_free(finding);
}

OpfPythonProcesses *opf_python_processes_new(OpfBuilder *builder, const OpfPerfHost *host)
{
  OpfPythonProcesses *processes = g_new(OpfPythonProcesses, 1);

  *processes =
      (OpfPythonProcesses){builder,
                           host,
                           opf_python_names_new(),
                           g_hash_table_new_full(NULL, NULL, NULL, free_finding),
                           g_string_chunk_new(OPF_KIB),
                           opf_read_clock(CLOCK_BOOTTIME),
                           .by_pid = g_hash_table_new_full(NULL, NULL, NULL, unref_process)};
  g_mutex_init(&processes->lock);
  return processes;
}

void opf_python_processes_free(OpfPythonProcesses *processes)
{
  g_hash_table_unref(processes->by_pid);
  g_hash_table_unref(processes->findings);
  g_string_chunk_free(processes->directories);
  opf_python_names_unref(processes->names);
  g_mutex_clear(&processes->lock);
  g_free(processes);
}

static Process *process_of(const OpfPythonProcesses *processes, guint32 pid)
{
  return g_hash_table_lookup(processes->by_pid, GUINT_TO_POINTER(pid));
}

static guint32 inner_id_of(Process *process, guint32 tid)
{
  if (!process->is_nested)
    return tid;
  g_mutex_lock(&process->lock);
  guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(process->inner_ids, GUINT_TO_POINTER(tid)));
  g_mutex_unlock(&process->lock);
  if (id)
    return id;

  id = opf_proc_inner_tid(process->pid, tid);
  g_mutex_lock(&process->lock);
  if (g_hash_table_size(process->inner_ids) >= OPF_MAX_PYTHON_THREADS)
    g_hash_table_remove_all(process->inner_ids);
  g_hash_table_insert(process->inner_ids, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(id));
  g_mutex_unlock(&process->lock);
  return id;
}

/* 0 if no thread has that id. */
static guint32 tid_of(Process *process, guint32 inner_id)
{
  if (!process->is_nested || inner_id == 0)
    return inner_id;

  g_autoptr(GArray) tids = opf_proc_threads(process->pid);
  for (guint i = 0; i < tids->len; i++)
    if (inner_id_of(process, g_array_index(tids, guint32, i)) == inner_id)
      return g_array_index(tids, guint32, i);
  return 0;
}

static gsize read_target(guint64 address, void *bytes, gsize size, gpointer data)
{
  const Target *target = data;
  guint64 end = address + size - target->sp;

  /* What lies below the stack pointer in its page is not in use. */
  if (address >= target->sp - target->sp % OPF_PYTHON_PAGE_BYTES && end > 0 &&
      end <= opf_cursor_left(&target->stack)) {
    gsize n_copied = MIN(end, size);
    memset(bytes, 0, size - n_copied);
    memcpy((guint8 *)bytes + size - n_copied, target->stack.at + end - n_copied, n_copied);
    return size;
  }
  return target->process->read_memory(target->tid, address, bytes, size);
}

static void read_stack(Process *process, Target target, guint64 futex, GByteArray *bytes)
{
  guint32 tid = target.tid;

  g_mutex_lock(&process->lock);
  OpfPythonReader *reader =
      process->readers->len > 0
          ? g_ptr_array_steal_index(process->readers, process->readers->len - 1)
          : opf_python_reader_new(&process->runtime, process->names);
  g_mutex_unlock(&process->lock);

  OpfPythonRequest request = {read_target, &target, inner_id_of(process, tid), futex, opf_now()};
  OpfPythonStack *stack = opf_python_reader_read(reader, &request, bytes);
  /* A forked process learns its new id a little later, and before Python 3.11.2 never. */
  if (stack->state == OPF_PYTHON_STACK_WHOLE && stack->n_frames == 0 && tid == process->pid &&
      process->forker) {
    request.thread = process->forker;
    stack = opf_python_reader_read(reader, &request, bytes);
  }
  stack->awaited = stack->awaited == process->forker && stack->awaited
                       ? process->pid
                       : tid_of(process, stack->awaited);

  g_mutex_lock(&process->lock);
  g_ptr_array_add(process->readers, reader);
  g_mutex_unlock(&process->lock);
}

static void read_at_sample(const OpfPerfRecord *sample, GByteArray *bytes, gpointer data)
{
  Process *process = data;
  gint *n_to_skip = &process->n_to_skip[sample->tid % G_N_ELEMENTS(process->n_to_skip)];
  Target target = {process, sample->tid};
  OpfRegisters registers;

  if (g_atomic_int_get(n_to_skip) > 0) {
    g_atomic_int_add(n_to_skip, -1);
    return;
  }
  /* Some of what is read is on the C stack, which the sample has already. */
  if (opf_now() - sample->time < PROMPT &&
      opf_perf_sample_registers(sample, process->machine, &registers)) {
    target.sp = opf_registers_sp(&registers);
    target.stack = sample->sample.stack;
  }
  read_stack(process, target, 0, bytes);
  g_atomic_int_set(n_to_skip,
                   (gint)(((const OpfPythonStack *)bytes->data)->n_frames / FRAMES_PER_SAMPLE));
}

OpfPythonStack *opf_python_processes_read(OpfPythonProcesses *processes, guint32 pid, guint32 tid,
                                          guint64 futex)
{
  g_mutex_lock(&processes->lock);
  Process *process = process_of(processes, pid);
  process = process && process->state == READABLE ? g_atomic_rc_box_acquire(process) : NULL;
  g_mutex_unlock(&processes->lock);
  if (!process)
    return NULL;

  GByteArray *bytes = g_byte_array_new();
  read_stack(process, (Target){process, tid}, futex, bytes);
  unref_process(process);
  return (OpfPythonStack *)g_byte_array_free(bytes, FALSE);
}

const OpfPythonStack *opf_python_processes_at_sample(const OpfPythonProcesses *processes,
                                                     const OpfPerfRecord *sample,
                                                     gboolean *is_proven)
{
  const OpfStillReading *reading =
      opf_readings_find(processes->host->readings, sample, read_at_sample);

  *is_proven = reading && reading->is_proven;
  return reading ? (const OpfPythonStack *)reading->bytes : NULL;
}

static void add_process(OpfPythonProcesses *processes, guint32 pid, const Process *model)
{
  Process *process = g_atomic_rc_box_new(Process);

  *process =
      (Process){model->interpreter,
                model->runtime,
                model->state,
                opf_python_names_ref(processes->names),
                processes->host->read_memory,
                .machine = processes->host->machine,
                .pid = pid,
                .forker = model->forker,
                .is_nested = opf_proc_inner_tid(pid, pid) != pid,
                .readers = g_ptr_array_new_with_free_func((GDestroyNotify)opf_python_reader_free),
                .inner_ids = g_hash_table_new(NULL, NULL)};
  g_mutex_init(&process->lock);
  g_mutex_lock(&processes->lock);
  g_hash_table_insert(processes->by_pid, GUINT_TO_POINTER(pid), process);
  g_mutex_unlock(&processes->lock);
  if (process->state == READABLE)
    opf_readings_subscribe(processes->host->readings, pid, read_at_sample,
                           g_atomic_rc_box_acquire(process), unref_process);
}

static const Finding *examine(OpfPythonProcesses *processes, OpfBinary *binary)
{
  Finding *known = g_hash_table_lookup(processes->findings, binary), finding = {0};

  if (known)
    return known;
  finding.presence = opf_python_runtime_find(binary, &finding.runtime);
  if (finding.presence == OPF_PYTHON_ABSENT)
    return NULL;
  finding.binary = opf_binary_ref(binary);
  g_hash_table_insert(processes->findings, binary, known = g_memdup2(&finding, sizeof finding));
  return known;
}

static OpfPythonPlace place_of(OpfPythonProcesses *processes, guint32 pid, const OpfBinary *binary)
{
  g_autofree char *link = g_strdup_printf("/proc/%u/cwd", pid);
  g_autofree char *directory = g_file_read_link(link, NULL);
  OpfPythonPlace place = {opf_binary_root(binary)};
  OpfTaskFacts facts;

  if (directory && g_path_is_absolute(directory))
    place.directory = g_string_chunk_insert_const(processes->directories, directory);
  if (opf_proc_task(pid, pid, &facts) && facts.start + OPF_NS_PER_SECOND < processes->began)
    place.started = facts.started;
  return place;
}

/* Many systems let a user read only the programs that the recorder has launched. A process that has
 * ended or is executing the next program fails in another way. */
static gboolean is_refused(const OpfPythonProcesses *processes, guint32 pid, guint64 address)
{
  errno = 0;
  return !processes->host->read_memory(pid, address, &(guint8){0}, 1) &&
         (errno == EPERM || errno == EACCES || errno == ENOSYS);
}

void opf_python_processes_map(OpfPythonProcesses *processes, guint32 pid, OpfBinary *binary,
                              guint64 bias)
{
  const Finding *finding = examine(processes, binary);
  const Process *known = process_of(processes, pid);

  if (!finding)
    return;
  Process model = {.runtime = {finding->runtime.layout, finding->runtime.address + bias}};
  if (known && known->runtime.address == model.runtime.address)
    return;
  if (finding->presence == OPF_PYTHON_UNREADABLE)
    model.state = UNSUPPORTED;
  else if (is_refused(processes, pid, model.runtime.address))
    model.state = REFUSED;
  model.interpreter =
      (OpfPythonInterpreter){place_of(processes, pid, binary), opf_binary_path(binary)};
  add_process(processes, pid, &model);
}

void opf_python_processes_fork(OpfPythonProcesses *processes, const OpfPerfRecord *record)
{
  Process *parent = process_of(processes, record->parent.pid);

  if (!parent || record->pid == record->parent.pid || record->pid != record->tid ||
      (record->misc & PERF_RECORD_MISC_FORK_EXEC))
    return;
  add_process(processes, record->pid,
              &(Process){parent->interpreter, parent->runtime, parent->state,
                         .forker = inner_id_of(parent, record->parent.tid)});
}

void opf_python_processes_forget(OpfPythonProcesses *processes, guint32 pid)
{
  g_mutex_lock(&processes->lock);
  g_hash_table_remove(processes->by_pid, GUINT_TO_POINTER(pid));
  g_mutex_unlock(&processes->lock);
}

const OpfPythonInterpreter *opf_python_processes_find(const OpfPythonProcesses *processes,
                                                      guint32 pid)
{
  const Process *process = process_of(processes, pid);
  return process && process->state == READABLE ? &process->interpreter : NULL;
}

const OpfPythonLayout *opf_python_processes_layout(const OpfPythonProcesses *processes, guint32 pid)
{
  const Process *process = process_of(processes, pid);
  return process && process->state == READABLE ? &process->runtime.layout : NULL;
}

void opf_python_processes_go_without(OpfPythonProcesses *processes, guint32 pid)
{
  Process *process = process_of(processes, pid);

  if (!process || ++process->n_stacks != NOTABLE_STACKS)
    return;
  const char *path = process->interpreter.path;
  g_autofree char *name = g_filename_display_basename(path);
  if (process->state == UNSUPPORTED)
    opf_builder_warn(processes->builder, path, "python-unsupported %s", name);
  else
    opf_builder_warn(processes->builder, NULL, "python-unreadable");
}
