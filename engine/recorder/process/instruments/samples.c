/* Samples, and the processes, threads and mappings that they need to get their names. */
#include "base/units.h"
#include "recorder/process/instruments/instrument.h"

static void take(gpointer self, const OpfPerfRecord *record)
{
  OpfRunState *run = self;

  if ((record->type == PERF_RECORD_MMAP2 && run->options->count_only) ||
      (record->type == PERF_RECORD_LOST && record->source->attr.task) ||
      (record->type == PERF_RECORD_SAMPLE &&
       (record->source->is_for_account || opf_meters_is_echo(run->meters, record))))
    return;
  opf_perf_session_add(run->session, record);
}

/* Names are asked for at one tick and written at the next. */
static void tick(gpointer self, guint64 now, gboolean writes)
{
  const OpfRunState *run = self;
  OpfNamer *namer = opf_perf_session_namer(run->session);

  if (!writes || now - run->start < OPF_EARLY_TIME)
    opf_namer_advance(namer);
  else
    opf_namer_apply(namer);
}

static void stop(gpointer self)
{
  const OpfRunState *run = self;
  opf_namer_name_all(opf_perf_session_namer(run->session), NULL, NULL);
}

const OpfInstrument opf_samples_instrument = {.take = take, .tick = tick, .stop = stop};
