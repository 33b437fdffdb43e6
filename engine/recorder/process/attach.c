#include "config.h"

#include "recorder/process/attach.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "recorder/process/maps.h"
#include "recorder/process/proc.h"

/* By then a new thread's creator is all but sure to be covered, and it inherits the events. */
#define MOST_PASSES 10

void opf_attach_declare(OpfPerfSession *session, guint32 pid, guint32 tid, guint32 parent,
                        const char *name)
{
  OpfPerfRecord record = {PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, .pid = pid,
                          .tid = tid,       .has_thread = TRUE,         .parent = {parent, parent}};
  opf_perf_session_add(session, &record);
  record.type = PERF_RECORD_COMM;
  record.misc = 0;
  record.name = name;
  opf_perf_session_add(session, &record);
}

static void declare_thread(OpfPerfSession *session, guint32 pid, guint32 tid)
{
  OpfTaskFacts facts = {.name = ""};
  opf_proc_task(pid, tid, &facts);
  opf_attach_declare(session, pid, tid, facts.parent, facts.name);
}

static gboolean is_anonymous(const OpfPerfMapping *mapping)
{
  return mapping->inode == 0 ? *mapping->path == '\0' || g_str_has_prefix(mapping->path, "[anon")
                             : g_str_has_prefix(mapping->path, "/anon_hugepage");
}

/* Anonymous code between the parts of a file, or in the place of its first part, may be that file's
 * own code, moved to huge pages. This gives the mapping that it would have replaced. */
static gboolean find_replaced(const GArray *mappings, guint index, OpfPerfMapping *replaced)
{
  const OpfPerfMapping *all = (const OpfPerfMapping *)mappings->data, *code = &all[index];
  guint next = index + 1, first = index;

  while (next < mappings->len && is_anonymous(&all[next]) && all[next].executable)
    next++;
  if (!is_anonymous(code) || next == mappings->len || all[next].inode == 0)
    return FALSE;
  while (first > 0 && (all[first - 1].inode == all[next].inode ||
                       (is_anonymous(&all[first - 1]) && all[first - 1].executable)))
    first--;
  while (all[first].inode != all[next].inode && first < index)
    first++;
  if (first == index && all[next].offset == 0)
    return FALSE;
  *replaced = *code;
  replaced->offset = code->start - all[first].start;
  replaced->offset_is_distance = TRUE;
  replaced->path = all[next].path;
  replaced->inode = all[next].inode;
  return TRUE;
}

static void declare_mappings(OpfAccess *access, OpfPerfSession *session, guint32 pid, guint32 tid)
{
  OpfPerfRecord record = {PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, .pid = pid, .tid = tid,
                          .has_thread = TRUE};
  g_autoptr(GArray) mappings = opf_maps_read(access, tid);

  for (guint i = 0; i < mappings->len; i++) {
    if (!g_array_index(mappings, OpfPerfMapping, i).executable)
      continue;
    if (find_replaced(mappings, i, &record.mapping))
      opf_perf_session_add(session, &record);
    record.mapping = g_array_index(mappings, OpfPerfMapping, i);
    opf_perf_session_add(session, &record);
  }
}

/* `tid` is a living thread: the first one's maps are empty once it has ended. */
static void declare_process(const OpfMeters *meters, OpfPerfSession *session, guint32 pid,
                            guint32 tid)
{
  g_autofree char *command = opf_proc_command(tid, meters->plan->options->with_arguments);

  opf_perf_session_set_command(session, pid, command);
  if (!meters->plan->options->count_only)
    declare_mappings(meters->access, session, pid, tid);
}

/* Returns the number of new threads, or -1. Sets `living` to one that is covered. */
static int cover_new_threads(OpfMeters *meters, OpfPerfSession *session, guint32 pid,
                             GHashTable *seen, guint32 *living, GError **error)
{
  g_autoptr(GArray) tids = opf_proc_threads(pid);
  int n_new = 0;

  for (guint i = 0; i < tids->len; i++) {
    guint32 tid = g_array_index(tids, guint32, i);
    g_autoptr(GError) cause = NULL;

    if (!g_hash_table_add(seen, GUINT_TO_POINTER(tid)))
      continue;
    n_new++;
    if (opf_meters_open(meters, pid, tid, FALSE, &cause)) {
      declare_thread(session, pid, tid);
      *living = *living ? *living : tid;
    } else if (!g_error_matches(cause, OPF_ERROR, OPF_ERROR_NOT_FOUND)) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return -1;
    }
  }
  return n_new;
}

static gboolean attach_to_process(OpfMeters *meters, OpfPerfSession *session, guint32 pid,
                                  GHashTable *seen, GError **error)
{
  guint32 living = 0;
  int n_new = 1;

  if (g_hash_table_contains(seen, GUINT_TO_POINTER(pid)))
    return TRUE;
  /* A later pass may cover a thread twice. Samples can be told from their echoes, but counts
   * cannot. */
  guint n_passes = meters->plan->options->count_only ? 1 : MOST_PASSES;
  for (guint pass = 0; pass < n_passes && n_new > 0; pass++) {
    if ((n_new = cover_new_threads(meters, session, pid, seen, &living, error)) < 0)
      return FALSE;
    meters->may_overlap |= pass > 0 && n_new > 0;
  }
  if (!living)
    return opf_fail(error, OPF_ERROR_NOT_FOUND, _("Process %u has ended"), pid);
  declare_process(meters, session, pid, living);
  return TRUE;
}

static void declare_system(const OpfMeters *meters, OpfPerfSession *session)
{
  g_autoptr(GArray) pids = opf_proc_list("/proc");

  for (guint i = 0; i < pids->len; i++) {
    guint32 pid = g_array_index(pids, guint32, i);
    g_autoptr(GArray) tids = opf_proc_threads(pid);
    for (guint j = 0; j < tids->len; j++)
      declare_thread(session, pid, g_array_index(tids, guint32, j));
    if (tids->len > 0)
      declare_process(meters, session, pid, pid);
  }
}

static gboolean attach_to_all(OpfMeters *meters, OpfPerfSession *session, GHashTable *seen,
                              GError **error)
{
  g_autoptr(GArray) pids = opf_proc_list("/proc");

  for (guint i = 0; i < pids->len; i++) {
    guint32 living = 0;
    if (cover_new_threads(meters, session, g_array_index(pids, guint32, i), seen, &living, error) <
        0)
      return FALSE;
  }
  return TRUE;
}

gboolean opf_attach(OpfMeters *meters, OpfPerfSession *session, GError **error)
{
  const OpfPlan *plan = meters->plan;
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

  if (plan->target == OPF_TARGET_SYSTEM && !opf_plan_watches_cpus(plan))
    return attach_to_all(meters, session, seen, error);
  if (plan->target == OPF_TARGET_SYSTEM) {
    if (!opf_meters_open(meters, OPF_NONE, OPF_NONE, FALSE, error))
      return FALSE;
    if (!plan->options->count_only)
      declare_system(meters, session);
  }
  for (guint i = 0; i < plan->pids->len; i++)
    if (!attach_to_process(meters, session, g_array_index(plan->pids, guint32, i), seen, error))
      return FALSE;
  return TRUE;
}
