#include "recorder/process/naming.h"

static gpointer run_job(gpointer data)
{
  OpfNaming *naming = data;
  opf_naming_job_run(naming->job, NULL, NULL);
  g_atomic_int_set(&naming->done, TRUE);
  return NULL;
}

void opf_naming_settle(OpfNaming *naming)
{
  if (!naming->job)
    return;
  g_thread_join(naming->thread);
  opf_naming_job_apply(naming->job);
  g_clear_pointer(&naming->job, opf_naming_job_free);
}

void opf_naming_advance(OpfNaming *naming)
{
  if (naming->job && !g_atomic_int_get(&naming->done))
    return;
  opf_naming_settle(naming);
  if ((naming->job = opf_namer_collect(naming->namer))) {
    naming->done = FALSE;
    naming->thread = g_thread_new("namer", run_job, naming);
  }
}
