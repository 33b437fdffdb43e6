/* Notes the systemd unit of each process of a boot, and guards the stacks of unknown users. */
#include "recorder/boot/membership.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/proc.h"

#define UIDS_KEY "\nUid:"

typedef struct {
  OpfRunState *run;
  GHashTable *unsettled; /* a set of processes that were heard of since the last tick */
  GHashTable *verdicts;  /* by process, whether its user could be read during this drain */
} Roster;

/* NULL if the process is gone. */
static char *read_unit(const OpfProcess *process)
{
  g_autofree char *cgroups = opf_proc_read(NULL, "/proc/%u/cgroup", process->pid);
  g_autofree char *login = opf_proc_read(NULL, "/proc/%u/loginuid", process->pid);
  g_autofree char *status = opf_proc_read(NULL, "/proc/%u/status", process->pid);
  char *at = status ? strstr(status, UIDS_KEY) : NULL;
  OpfTaskFacts facts;

  if (!cgroups || !at || !opf_proc_task(process->pid, 0, &facts))
    return NULL;
  /* A kernel without auditing has no login ids. */
  OpfIdentity identity = {cgroups, .has_terminal = facts.has_terminal,
                          .login_uid =
                              login ? (guint32)g_ascii_strtoull(login, NULL, 10) : OPF_NONE};
  at += strlen(UIDS_KEY);
  for (gsize i = 0; i < G_N_ELEMENTS(identity.uids); i++)
    identity.uids[i] = (guint32)g_ascii_strtoull(at, &at, 10);
  return opf_unit_of_process(process->unit, &identity);
}

static OpfProcess process_row(const Roster *roster, OpfProcessId id)
{
  return *(const OpfProcess *)opf_builder_row(roster->run->builder, OPF_TABLE_PROCESSES, id);
}

/* Takes `unit`. */
static void set_unit(const Roster *roster, OpfProcessId id, char *unit)
{
  OpfProcess process = process_row(roster, id);

  if (!g_str_equal(unit, process.unit)) {
    process.unit = unit;
    opf_builder_set(roster->run->builder, OPF_TABLE_PROCESSES, id, &process);
  }
  g_free(unit);
}

/* FALSE if the process is gone. */
static gboolean look_up(const Roster *roster, OpfProcessId id, gboolean has_executed)
{
  OpfProcess process = process_row(roster, id);
  char *unit = read_unit(&process);
  gboolean is_there = unit != NULL;

  if (is_there)
    set_unit(roster, id, unit);
  else if (has_executed && opf_unit_without_mark(process.unit) == process.unit)
    set_unit(roster, id, g_strconcat(OPF_UNVERIFIED_MARK, process.unit, NULL));
  return is_there;
}

/* The pid of one that has ended may be another's by now. */
static void look_up_if_living(const Roster *roster, OpfProcessId id)
{
  if (!process_row(roster, id).end)
    look_up(roster, id, FALSE);
}

static OpfProcessId process_of(const Roster *roster, OpfThreadId thread)
{
  return ((const OpfThread *)opf_builder_row(roster->run->builder, OPF_TABLE_THREADS, thread))
      ->process;
}

static void begin_drain(gpointer self, guint64 until)
{
  g_hash_table_remove_all(((Roster *)self)->verdicts);
}

/* Whatever runs may become another user, and no record tells of that. So a stack needs a reading of
 * the user that is later than itself, as any during its drain is. */
static gboolean allows_stack(gpointer self, guint32 pid, guint32 tid)
{
  Roster *roster = self;
  gpointer verdict;

  if (tid == 0)
    return TRUE;
  OpfProcessId id = process_of(roster, opf_perf_session_thread(roster->run->session, pid, tid));
  if (!g_hash_table_lookup_extended(roster->verdicts, GUINT_TO_POINTER(id), NULL, &verdict)) {
    verdict = GINT_TO_POINTER(look_up(roster, id, FALSE));
    g_hash_table_insert(roster->verdicts, GUINT_TO_POINTER(id), verdict);
  }
  return GPOINTER_TO_INT(verdict);
}

/* systemd moves a child to its unit after the fork, and before the exec. */
static void take(gpointer self, const OpfPerfRecord *record)
{
  Roster *roster = self;
  OpfThreadId thread = record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK
                           ? opf_perf_session_find_thread(roster->run->session, record->tid, NULL)
                           : OPF_NONE;

  if (thread == OPF_NONE)
    return;
  OpfProcessId process = process_of(roster, thread);
  g_hash_table_add(roster->unsettled, GUINT_TO_POINTER(process));
  if (record->type == PERF_RECORD_FORK && record->pid == record->tid)
    set_unit(roster, process, opf_unit_of_child(process_row(roster, process).unit));
  else if (record->pid == record->tid)
    look_up(roster, process, (record->misc & PERF_RECORD_MISC_COMM_EXEC) != 0);
}

/* For those that move without an exec. */
static void tick(gpointer self, guint64 now, gboolean writes)
{
  Roster *roster = self;
  GHashTableIter iterator;
  gpointer process;

  g_hash_table_iter_init(&iterator, roster->unsettled);
  while (g_hash_table_iter_next(&iterator, &process, NULL))
    look_up_if_living(roster, GPOINTER_TO_UINT(process));
  g_hash_table_remove_all(roster->unsettled);
}

static void look_up_all(gpointer self)
{
  const Roster *roster = self;

  for (OpfProcessId id = 0; id < opf_builder_length(roster->run->builder, OPF_TABLE_PROCESSES);
       id++)
    look_up_if_living(roster, id);
}

static gpointer start(OpfRunState *run)
{
  if (!run->options->is_boot)
    return NULL;
  Roster *roster = g_new(Roster, 1);
  *roster = (Roster){run, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
  look_up_all(roster);
  run->guard = (OpfStackGuard){allows_stack, roster};
  return roster;
}

static void free_roster(gpointer self)
{
  g_hash_table_unref(((Roster *)self)->unsettled);
  g_hash_table_unref(((Roster *)self)->verdicts);
  g_free(self);
}

const OpfInstrument opf_units_instrument = {.start = start,
                                            .begin_drain = begin_drain,
                                            .take = take,
                                            .tick = tick,
                                            .stop = look_up_all,
                                            .free = free_roster};
