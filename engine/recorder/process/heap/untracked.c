#include "recorder/process/heap/untracked.h"

#include <errno.h>
#include <signal.h>

#include "recorder/process/maps.h"
#include "recorder/process/proc.h"

typedef struct {
  GHashTable *tids;
  GHashTable *mappings; /* the lines that were reported, by their first address */
  guint64 exit_time;    /* or 0 */
} Process;

struct OpfUntracked {
  OpfPerfSession *session;
  GHashTable *processes; /* by pid */
};

static void free_process(gpointer data)
{
  Process *process = data;

  g_hash_table_unref(process->tids);
  g_hash_table_unref(process->mappings);
  g_free(process);
}

static Process *add_process(OpfUntracked *untracked, guint32 pid)
{
  Process *process = g_new(Process, 1);

  *process =
      (Process){g_hash_table_new(NULL, NULL), g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  g_hash_table_add(process->tids, GUINT_TO_POINTER(pid));
  g_hash_table_insert(untracked->processes, GUINT_TO_POINTER(pid), process);
  return process;
}

static Process *find_process(const OpfUntracked *untracked, guint32 pid)
{
  return g_hash_table_lookup(untracked->processes, GUINT_TO_POINTER(pid));
}

OpfUntracked *opf_untracked_new(OpfRunState *run)
{
  OpfUntracked *untracked = g_new(OpfUntracked, 1);

  *untracked = (OpfUntracked){run->session, g_hash_table_new_full(NULL, NULL, NULL, free_process)};
  add_process(untracked, (guint32)run->command->pid);
  return untracked;
}

void opf_untracked_free(OpfUntracked *untracked)
{
  g_hash_table_unref(untracked->processes);
  g_free(untracked);
}

static OpfPerfRecord report_of(guint32 type, const OpfHeapRecord *record, guint32 tid)
{
  return (OpfPerfRecord){type,       .time = record->time, .pid = record->pid,
                         .tid = tid, .has_thread = TRUE,   .cpu = OPF_NO_CPU};
}

static void begin_process(OpfUntracked *untracked, const OpfHeapRecord *record, const char *path)
{
  OpfPerfRecord fork = report_of(PERF_RECORD_FORK, record, record->pid);
  OpfPerfRecord exec = report_of(PERF_RECORD_COMM, record, record->pid);
  g_autofree char *name = g_filename_display_basename(path);

  fork.parent.pid = fork.parent.tid = (guint32)record->address;
  if (!find_process(untracked, record->pid) && find_process(untracked, fork.parent.pid))
    opf_perf_session_add(untracked->session, &fork);
  add_process(untracked, record->pid);
  exec.misc = record->kind == OPF_HEAP_EXEC ? PERF_RECORD_MISC_COMM_EXEC : 0;
  exec.name = name;
  opf_perf_session_add(untracked->session, &exec);
}

static void begin_thread(OpfUntracked *untracked, const OpfHeapRecord *record)
{
  OpfPerfRecord fork = report_of(PERF_RECORD_FORK, record, record->tid);
  OpfPerfRecord rename = report_of(PERF_RECORD_COMM, record, record->tid);
  OpfTaskFacts facts;

  fork.parent.pid = fork.parent.tid = record->pid;
  opf_perf_session_add(untracked->session, &fork);
  rename.name = facts.name;
  if (opf_proc_task(record->pid, record->tid, &facts))
    opf_perf_session_add(untracked->session, &rename);
}

/* After each change, the library sends all mappings again. */
static void add_mapping(OpfUntracked *untracked, Process *process, const OpfHeapRecord *record,
                        const char *text)
{
  OpfPerfRecord mapped = report_of(PERF_RECORD_MMAP2, record, record->tid);
  g_autofree char *line = g_strdup(text);

  mapped.misc = PERF_RECORD_MISC_USER;
  if (!opf_maps_parse_line(line, &mapped.mapping))
    return;
  G_GNUC_UNUSED g_autofree char *path = (char *)mapped.mapping.path;
  if (g_strcmp0(text, g_hash_table_lookup(process->mappings,
                                          GSIZE_TO_POINTER(mapped.mapping.start))) == 0)
    return;
  g_hash_table_insert(process->mappings, GSIZE_TO_POINTER(mapped.mapping.start), g_strdup(text));
  opf_perf_session_add(untracked->session, &mapped);
}

void opf_untracked_take(OpfUntracked *untracked, const OpfHeapRecord *record, const char *text)
{
  if (record->kind == OPF_HEAP_EXEC || record->kind == OPF_HEAP_FORK)
    begin_process(untracked, record, text);
  Process *process = find_process(untracked, record->pid);
  if (!process)
    return;
  if (g_hash_table_add(process->tids, GUINT_TO_POINTER(record->tid)))
    begin_thread(untracked, record);
  if (record->kind == OPF_HEAP_MAPPING)
    add_mapping(untracked, process, record, text);
  if (record->kind == OPF_HEAP_EXIT || process->exit_time)
    process->exit_time = record->time;
}

GArray *opf_untracked_find_gone(const OpfUntracked *untracked)
{
  GArray *gone = g_array_new(FALSE, FALSE, sizeof(guint32));
  GHashTableIter iterator;
  gpointer pid;

  g_hash_table_iter_init(&iterator, untracked->processes);
  while (g_hash_table_iter_next(&iterator, &pid, NULL))
    if (kill(GPOINTER_TO_INT(pid), 0) != 0 && errno == ESRCH)
      g_array_append_vals(gone, &(guint32){GPOINTER_TO_UINT(pid)}, 1);
  return gone;
}

void opf_untracked_end(OpfUntracked *untracked, guint32 pid, guint64 time)
{
  const Process *process = find_process(untracked, pid);
  OpfHeapRecord last = {.pid = pid, .time = process->exit_time ? process->exit_time : time};
  GHashTableIter iterator;
  gpointer tid;

  g_hash_table_iter_init(&iterator, process->tids);
  while (g_hash_table_iter_next(&iterator, &tid, NULL)) {
    OpfPerfRecord exit = report_of(PERF_RECORD_EXIT, &last, GPOINTER_TO_UINT(tid));
    opf_perf_session_add(untracked->session, &exit);
  }
  g_hash_table_remove(untracked->processes, GUINT_TO_POINTER(pid));
}
