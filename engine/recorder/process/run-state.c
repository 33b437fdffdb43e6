#include "recorder/process/run-state.h"

OpfProcessId opf_run_find_process(const OpfRunState *run, guint32 pid)
{
  OpfThreadId id = opf_perf_session_find_thread(run->session, pid, NULL);
  const OpfThread *thread =
      id == OPF_NONE ? NULL : opf_builder_row(run->builder, OPF_TABLE_THREADS, id);

  return thread ? thread->process : OPF_NONE;
}
