/* Notices programs that cannot be measured. The kernel takes its events off a process that gains
 * privilege in an exec, and reports that as an exit before the program's first mapping. */
#include "recorder/process/instruments/instrument.h"

typedef struct {
  OpfRunState *run;
  GHashTable *just_executed; /* the names of processes that have mapped nothing yet, by pid */
} Watch;

static gpointer start(OpfRunState *run)
{
  if (run->plan->target == OPF_TARGET_SYSTEM)
    return NULL;
  Watch *watch = g_new(Watch, 1);
  *watch = (Watch){run, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  return watch;
}

static void take(gpointer self, const OpfPerfRecord *record)
{
  Watch *watch = self;
  gpointer pid = GUINT_TO_POINTER(record->pid);
  const char *name;

  if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    g_hash_table_insert(watch->just_executed, pid, g_strdup(record->name));
  else if (record->type == PERF_RECORD_MMAP2)
    g_hash_table_remove(watch->just_executed, pid);
  else if (record->type == PERF_RECORD_EXIT &&
           (name = g_hash_table_lookup(watch->just_executed, pid)))
    opf_control_notice(watch->run->control, watch->run->builder, name, "privileged-program %s",
                       name);
}

static void free_watch(gpointer self)
{
  Watch *watch = self;
  g_hash_table_unref(watch->just_executed);
  g_free(watch);
}

const OpfInstrument opf_privilege_instrument = {.start = start, .take = take, .free = free_watch};
