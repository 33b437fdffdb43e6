/* The time that threads spend off the CPU. */
#include "recorder/process/attach.h"
#include "recorder/process/instruments/instrument.h"

static gpointer start(OpfRunState *run)
{
  return run->options->off_cpu ? run : NULL;
}

static void set_enabled(gpointer self, gboolean enabled, guint64 now)
{
  OpfRunState *run = self;

  if (enabled)
    opf_attach_begin_waits(run->plan, run->session, now);
  else
    opf_perf_session_end_waits(run->session, now);
}

const OpfInstrument opf_waits_instrument = {.start = start, .set_enabled = set_enabled};
