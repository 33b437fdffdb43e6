#include "recorder/process/marks/senders.h"

#include "base/proc.h"

gboolean opf_may_send_marks(const OpfRunState *run, guint32 command, OpfProcessId id)
{
  while (id != OPF_NONE && run->plan->target == OPF_TARGET_SYSTEM) {
    const OpfProcess *process = opf_builder_row(run->builder, OPF_TABLE_PROCESSES, id);
    if (process->pid == command)
      break;
    id = process->parent;
  }
  return id != OPF_NONE;
}

static gboolean has_mapped(guint32 pid, guint64 inode)
{
  g_autofree char *maps = opf_proc_read(NULL, "/proc/%u/maps", pid);
  g_autofree char *field = g_strdup_printf(" %" G_GUINT64_FORMAT " ", inode);

  return maps && strstr(maps, field);
}

OpfProcessId opf_find_mark_sender(const OpfRunState *run, guint32 command, guint32 own_pid,
                                  guint64 ring)
{
  OpfProcessId namesake = opf_run_find_process(run, own_pid), found = OPF_NONE;
  guint n_found = 0;

  if (!opf_may_send_marks(run, command, namesake) ||
      opf_proc_inner_tid(own_pid, own_pid) != own_pid)
    namesake = OPF_NONE;
  else if (has_mapped(own_pid, ring))
    return namesake;

  g_autoptr(GArray) living = opf_perf_session_living(run->session);
  for (guint i = 0; i < living->len; i++) {
    guint32 pid = g_array_index(living, guint32, i);
    OpfProcessId process = opf_run_find_process(run, pid);

    if (!opf_may_send_marks(run, command, process) || opf_proc_inner_tid(pid, pid) != own_pid)
      continue;
    /* Two containers may use one pid, and a thread that ends gives up its ring. */
    if (has_mapped(pid, ring))
      return process;
    found = process;
    n_found++;
  }
  return namesake == OPF_NONE && n_found == 1 ? found : namesake;
}
