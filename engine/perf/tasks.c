#include "perf/tasks.h"

#include "base/units.h"

#define LONGEST_KERNEL_NAME 15
/* A child that executes a program this soon after its fork has done nothing of its own. */
#define FORK_TO_EXEC_TIME (100 * OPF_NS_PER_MS)

struct OpfTasks {
  OpfBuilder *builder;
  const OpfPerfHost *host;
  OpfRunId run;
  GHashTable *processes; /* by pid; an entry serves each process that has that pid */
  GHashTable *threads;   /* by tid, likewise */
  GHashTable *with_jit;  /* a set of processes */
  guint n_living;
};

static void free_process(gpointer data)
{
  OpfLiveProcess *process = data;
  opf_address_space_clear(&process->space);
  g_clear_pointer(&process->jit, opf_jit_free);
  g_clear_pointer(&process->vm, opf_vm_free);
  g_free(process);
}

OpfTasks *opf_tasks_new(OpfBuilder *builder, const OpfPerfHost *host, OpfRunId run)
{
  OpfTasks *tasks = g_new(OpfTasks, 1);
  *tasks = (OpfTasks){builder,
                      host,
                      run,
                      g_hash_table_new_full(NULL, NULL, NULL, free_process),
                      g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      g_hash_table_new(NULL, NULL)};
  return tasks;
}

void opf_tasks_free(OpfTasks *tasks)
{
  g_hash_table_unref(tasks->with_jit);
  g_hash_table_unref(tasks->threads);
  g_hash_table_unref(tasks->processes);
  g_free(tasks);
}

guint64 opf_tasks_time(const OpfTasks *tasks, guint64 time)
{
  return time == 0 ? 0 : time > tasks->host->time_origin ? time - tasks->host->time_origin : 1;
}

static OpfProcess process_row(const OpfTasks *tasks, const OpfLiveProcess *process)
{
  return *(const OpfProcess *)opf_builder_row(tasks->builder, OPF_TABLE_PROCESSES, process->row);
}

static OpfThread thread_row(const OpfTasks *tasks, const OpfLiveThread *thread)
{
  return *(const OpfThread *)opf_builder_row(tasks->builder, OPF_TABLE_THREADS, thread->row);
}

static gpointer entry_of(GHashTable *table, guint32 id, gsize size)
{
  gpointer entry = g_hash_table_lookup(table, GUINT_TO_POINTER(id));
  if (!entry)
    g_hash_table_insert(table, GUINT_TO_POINTER(id), entry = g_malloc0(size));
  return entry;
}

static void forget_code(OpfTasks *tasks, OpfLiveProcess *process, guint64 time)
{
  if (process->jit)
    opf_jit_refresh(process->jit, tasks->host->live ? time : 0);
  g_hash_table_remove(tasks->with_jit, process);
  if (tasks->host->readings)
    opf_readings_unsubscribe(tasks->host->readings, process->pid, NULL);
  g_clear_pointer(&process->jit, opf_jit_free);
  g_clear_pointer(&process->vm, opf_vm_free);
  opf_address_space_clear(&process->space);
  process->code_size = process->deepest_stack = 0;
}

static OpfLiveProcess *begin_process(OpfTasks *tasks, OpfProcess row, guint64 time)
{
  OpfLiveProcess *process = entry_of(tasks->processes, row.pid, sizeof *process);

  forget_code(tasks, process, time);
  row.run = tasks->run;
  row.start = opf_tasks_time(tasks, time);
  row.end = 0;
  *process = (OpfLiveProcess){.pid = row.pid,
                              .row = opf_builder_add(tasks->builder, OPF_TABLE_PROCESSES, &row),
                              .all_known = time != 0};
  return process;
}

static OpfLiveProcess *find_process(OpfTasks *tasks, guint32 pid, OpfProcessId parent)
{
  OpfLiveProcess *process = g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
  if (process)
    return process;
  /* These are the names that perf gives. */
  g_autofree char *name = pid ? g_strdup_printf(":%d", (int)pid) : g_strdup("swapper");
  return begin_process(tasks, (OpfProcess){.name = name, .parent = parent, .pid = pid}, 0);
}

static OpfLiveThread *begin_thread(OpfTasks *tasks, OpfLiveProcess *process, guint32 tid,
                                   const char *name, guint64 time)
{
  OpfLiveThread *thread = entry_of(tasks->threads, tid, sizeof *thread);
  OpfThread row = {name, process->row, tid, opf_tasks_time(tasks, time)};

  *thread = (OpfLiveThread){process, opf_builder_add(tasks->builder, OPF_TABLE_THREADS, &row),
                            .living = TRUE, .wait_stack = OPF_NONE};
  process->n_living++;
  tasks->n_living++;
  return thread;
}

OpfLiveThread *opf_tasks_find_thread(const OpfTasks *tasks, guint32 tid)
{
  return g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(tid));
}

OpfLiveThread *opf_tasks_thread(OpfTasks *tasks, guint32 pid, guint32 tid)
{
  OpfLiveThread *thread = opf_tasks_find_thread(tasks, tid);
  /* A task that has been reaped, and is still on its way out, has no pid. */
  if (thread && (thread->process->pid == pid || pid == G_MAXUINT32 || tid == G_MAXUINT32))
    return thread;
  OpfLiveProcess *process = find_process(tasks, pid, OPF_NONE);
  return begin_thread(tasks, process, tid, process_row(tasks, process).name, 0);
}

static void end_process_row(OpfTasks *tasks, const OpfLiveProcess *process, guint64 time)
{
  OpfProcess row = process_row(tasks, process);
  row.end = opf_tasks_time(tasks, time);
  opf_builder_set(tasks->builder, OPF_TABLE_PROCESSES, process->row, &row);
}

static void end_thread(OpfTasks *tasks, OpfLiveThread *thread, guint64 time)
{
  OpfThread row = thread_row(tasks, thread);

  row.end = opf_tasks_time(tasks, time);
  opf_builder_set(tasks->builder, OPF_TABLE_THREADS, thread->row, &row);
  thread->living = FALSE;
  tasks->n_living--;
  if (row.process == thread->process->row && thread->process->n_living > 0)
    thread->process->n_living--;
}

/* perf describes the tasks that it finds running as forks, and so does the recorder. */
static void declare(OpfTasks *tasks, const OpfPerfRecord *record)
{
  const OpfLiveProcess *parent =
      g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(record->parent.pid));
  find_process(tasks, record->pid, parent && parent->pid != 0 ? parent->row : OPF_NONE);
  opf_tasks_thread(tasks, record->pid, record->tid);
}

void opf_tasks_fork(OpfTasks *tasks, const OpfPerfRecord *record)
{
  if ((record->misc & PERF_RECORD_MISC_FORK_EXEC) || record->parent.tid == record->tid) {
    declare(tasks, record);
    return;
  }
  /* A thread that is covered twice reports twice, and /proc may have told of it first. */
  const OpfLiveThread *known = opf_tasks_find_thread(tasks, record->tid);
  if (known && known->living && known->process->pid == record->pid && tasks->host->live)
    return;

  const OpfLiveThread *parent = opf_tasks_thread(tasks, record->parent.pid, record->parent.tid);
  const char *name = thread_row(tasks, parent).name;
  OpfLiveProcess *process = parent->process;
  if (record->pid != process->pid && record->pid == record->tid) {
    OpfProcess row = process_row(tasks, process);
    row.pid = record->pid;
    row.parent = process->row;
    process = begin_process(tasks, row, record->time);
    process->space = opf_address_space_share(parent->process->space);
    process->freshly_forked = TRUE;
  } else if (record->pid != process->pid) {
    process = find_process(tasks, record->pid, OPF_NONE);
  }
  begin_thread(tasks, process, record->tid, name, record->time);
}

static void end_all_threads(OpfTasks *tasks, OpfLiveThread *leader, guint64 time)
{
  GHashTableIter iterator;
  gpointer value;

  if (leader->living)
    end_thread(tasks, leader, time);
  g_hash_table_iter_init(&iterator, tasks->threads);
  while (leader->process->n_living > 0 && g_hash_table_iter_next(&iterator, NULL, &value)) {
    OpfLiveThread *thread = value;
    if (thread->living && thread->process == leader->process)
      end_thread(tasks, thread, time);
  }
}

/* Fork and exec make one process. A program that did work before its exec keeps its own row. */
static void execute(OpfTasks *tasks, OpfLiveThread *thread, const OpfPerfRecord *record)
{
  OpfLiveProcess *process = thread->process;
  OpfProcess row = process_row(tasks, process);
  gboolean just_forked = process->freshly_forked &&
                         opf_tasks_time(tasks, record->time) - row.start < FORK_TO_EXEC_TIME;

  if ((process->has_samples && !just_forked) || !thread->living || process->n_living > 1) {
    end_all_threads(tasks, thread, record->time);
    end_process_row(tasks, process, record->time);
    row.parent = process->row;
    begin_thread(tasks, begin_process(tasks, row, record->time), record->tid, "", record->time);
  }
  forget_code(tasks, process, record->time);
  process->all_known = TRUE;
  process->freshly_forked = FALSE;
  opf_tasks_set_command(tasks, process, NULL);
  opf_tasks_complete_command(tasks, process);
}

static void name_process(OpfTasks *tasks, const OpfLiveProcess *process, const char *name)
{
  OpfProcess row = process_row(tasks, process);
  row.name = name;
  opf_builder_set(tasks->builder, OPF_TABLE_PROCESSES, process->row, &row);
}

void opf_tasks_rename(OpfTasks *tasks, const OpfPerfRecord *record)
{
  OpfLiveThread *thread = opf_tasks_thread(tasks, record->pid, record->tid);

  if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
    execute(tasks, thread, record);
  OpfThread row = thread_row(tasks, thread);
  row.name = record->name;
  opf_builder_set(tasks->builder, OPF_TABLE_THREADS, thread->row, &row);
  if (record->pid == record->tid)
    name_process(tasks, thread->process, record->name);
}

void opf_tasks_exit(OpfTasks *tasks, const OpfPerfRecord *record)
{
  OpfLiveThread *thread = opf_tasks_find_thread(tasks, record->tid);
  if (!thread || !thread->living)
    return;

  OpfLiveProcess *process = thread->process;
  end_thread(tasks, thread, record->time);
  if (process->n_living > 0)
    return;
  end_process_row(tasks, process, record->time);
  if (process->all_known)
    forget_code(tasks, process, record->time);
  else if (tasks->host->readings)
    opf_readings_unsubscribe(tasks->host->readings, process->pid, NULL);
}

void opf_tasks_set_command(OpfTasks *tasks, const OpfLiveProcess *process, const char *command)
{
  OpfProcess row = process_row(tasks, process);
  row.command = command;
  row.is_redacted = tasks->host->redacts_commands;
  opf_builder_set(tasks->builder, OPF_TABLE_PROCESSES, process->row, &row);
}

void opf_tasks_complete_command(OpfTasks *tasks, const OpfLiveProcess *process)
{
  const OpfPerfHost *host = tasks->host;

  if (host->read_command && !*process_row(tasks, process).command) {
    g_autofree char *command = host->read_command(process->pid, host->data);
    if (command)
      opf_tasks_set_command(tasks, process, command);
  }
}

void opf_tasks_complete_name(OpfTasks *tasks, const OpfLiveProcess *process, const char *path)
{
  const char *name = process_row(tasks, process).name;
  const char *slash = strrchr(path, '/');

  if (slash && strlen(name) == LONGEST_KERNEL_NAME && g_str_has_prefix(slash + 1, name))
    name_process(tasks, process, slash + 1);
}

static gboolean locate_jit(const OpfTasks *tasks, const OpfLiveProcess *process, OpfJitPlace *place)
{
  *place = (OpfJitPlace){.pid = process->pid};
  return tasks->host->locate_jit && tasks->host->locate_jit(process->pid, place, tasks->host->data);
}

OpfJit *opf_tasks_jit(OpfTasks *tasks, OpfLiveProcess *process)
{
  OpfJitPlace place;

  if (!process->jit) {
    OpfModuleId module = opf_builder_module(tasks->builder, "[jit]", NULL, OPF_MODULE_JIT);
    process->jit = opf_jit_new(tasks->builder, module);
    g_hash_table_add(tasks->with_jit, process);
    if (locate_jit(tasks, process, &place))
      opf_jit_follow_map(process->jit, place.root, place.pid, place.not_before);
    if (!tasks->host->live)
      opf_jit_refresh(process->jit, 0);
  }
  return process->jit;
}

void opf_tasks_follow_jit_dump(OpfTasks *tasks, OpfLiveProcess *process, const char *path)
{
  OpfJitPlace place;

  if (!locate_jit(tasks, process, &place))
    return;
  opf_jit_follow_dump(opf_tasks_jit(tasks, process), place.root, path);
  if (!tasks->host->live)
    opf_jit_refresh(process->jit, 0);
}

void opf_tasks_refresh_jits(OpfTasks *tasks, guint64 now)
{
  GHashTableIter iterator;
  gpointer process;

  g_hash_table_iter_init(&iterator, tasks->with_jit);
  while (g_hash_table_iter_next(&iterator, &process, NULL))
    opf_jit_refresh(((OpfLiveProcess *)process)->jit, now);
}

guint opf_tasks_count(const OpfTasks *tasks)
{
  return tasks->n_living;
}

void opf_tasks_foreach(const OpfTasks *tasks, void (*visit)(OpfLiveThread *thread, gpointer data),
                       gpointer data)
{
  GHashTableIter iterator;
  gpointer thread;

  g_hash_table_iter_init(&iterator, tasks->threads);
  while (g_hash_table_iter_next(&iterator, NULL, &thread))
    if (((OpfLiveThread *)thread)->living)
      visit(thread, data);
}
