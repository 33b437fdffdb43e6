/* Notes the systemd unit of each process of a boot. */
#include "recorder/boot/membership.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/proc.h"

typedef struct {
  OpfRunState *run;
  GHashTable *unsettled; /* a set of processes that were heard of since the last tick */
} Roster;

/* NULL if it stays as it is. A person's process stays private, whatever it runs next. */
static char *find_unit(const OpfProcess *process, gboolean has_executed)
{
  g_autofree char *cgroups = opf_proc_read(NULL, "/proc/%u/cgroup", process->pid);
  g_autofree char *status = opf_proc_read(NULL, "/proc/%u/status", process->pid);
  gboolean is_persons =
      opf_unit_person(process->unit + strspn(process->unit, OPF_UNVERIFIED_MARK)) != OPF_NONE;

  if (!cgroups || !status)
    return has_executed && !g_str_has_prefix(process->unit, OPF_UNVERIFIED_MARK)
               ? g_strconcat(OPF_UNVERIFIED_MARK, process->unit, NULL)
               : NULL;
  g_autofree char *unit =
      opf_unit_of_process(cgroups, (guint32)opf_proc_number_after(status, "\nUid:"));
  return unit && (!is_persons || opf_unit_person(unit) != OPF_NONE) ? g_steal_pointer(&unit) : NULL;
}

static void look_up(const Roster *roster, OpfProcessId id, gboolean has_executed)
{
  OpfBuilder *builder = roster->run->builder;
  OpfProcess process = *(const OpfProcess *)opf_builder_row(builder, OPF_TABLE_PROCESSES, id);
  g_autofree char *unit = process.end ? NULL : find_unit(&process, has_executed);

  if (unit && !g_str_equal(unit, process.unit)) {
    process.unit = unit;
    opf_builder_set(builder, OPF_TABLE_PROCESSES, id, &process);
  }
}

static OpfProcessId unsettle(Roster *roster, guint32 tid)
{
  OpfThreadId thread = opf_perf_session_find_thread(roster->run->session, tid, NULL);

  if (thread == OPF_NONE)
    return OPF_NONE;
  const OpfThread *row = opf_builder_row(roster->run->builder, OPF_TABLE_THREADS, thread);
  g_hash_table_add(roster->unsettled, GUINT_TO_POINTER(row->process));
  return row->process;
}

/* Whatever runs may become another user, and no record tells of that. */
static void hear_switch(gpointer self, const OpfMoment *at, OpfSwitch kind)
{
  unsettle(self, at->tid);
}

/* systemd moves a child to its unit after the fork, and before the exec. */
static void take(gpointer self, const OpfPerfRecord *record)
{
  Roster *roster = self;

  if (record->type != PERF_RECORD_COMM && record->type != PERF_RECORD_FORK &&
      record->type != PERF_RECORD_SAMPLE)
    return;
  OpfProcessId process = unsettle(roster, record->tid);
  if (process != OPF_NONE && record->type == PERF_RECORD_COMM && record->pid == record->tid)
    look_up(roster, process, (record->misc & PERF_RECORD_MISC_COMM_EXEC) != 0);
}

/* For those that move or change their user without an exec. */
static void tick(gpointer self, guint64 now, gboolean writes)
{
  Roster *roster = self;
  GHashTableIter iterator;
  gpointer process;

  g_hash_table_iter_init(&iterator, roster->unsettled);
  while (g_hash_table_iter_next(&iterator, &process, NULL))
    look_up(roster, GPOINTER_TO_UINT(process), FALSE);
  g_hash_table_remove_all(roster->unsettled);
}

static void look_up_all(gpointer self)
{
  const Roster *roster = self;

  for (OpfProcessId id = 0; id < opf_builder_length(roster->run->builder, OPF_TABLE_PROCESSES);
       id++)
    look_up(roster, id, FALSE);
}

static gpointer start(OpfRunState *run)
{
  if (!run->options->is_boot)
    return NULL;
  Roster *roster = g_new(Roster, 1);
  *roster = (Roster){run, g_hash_table_new(NULL, NULL)};
  look_up_all(roster);
  opf_listeners_add(&run->listeners, (OpfListener){hear_switch, .self = roster});
  return roster;
}

static void free_roster(gpointer self)
{
  g_hash_table_unref(((Roster *)self)->unsettled);
  g_free(self);
}

const OpfInstrument opf_units_instrument = {
    .start = start, .take = take, .tick = tick, .stop = look_up_all, .free = free_roster};
