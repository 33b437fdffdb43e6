/* Samples, and the processes, threads and mappings that they need to get their names. */
#include "access/cpus.h"
#include "base/units.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/multiplexing.h"

typedef struct {
  OpfRunState *run;
  OpfMultiplexing *multiplexing;
} Samples;

static gpointer start(OpfRunState *run)
{
  return g_memdup2(&(Samples){run, opf_multiplexing_new(run->meters)}, sizeof(Samples));
}

static void take_sample(const Samples *samples, OpfPerfRecord record)
{
  OpfRunState *run = samples->run;
  double scale = opf_multiplexing_scale(samples->multiplexing, &record);

  if (scale > 1)
    record.sample.period = (guint64)((double)record.sample.period * scale + 0.5);
  record.sample.hides_stack = !opf_run_allows_stack(run, record.pid, record.tid);
  opf_perf_session_add(run->session, &record);
}

static void take(gpointer self, const OpfPerfRecord *record)
{
  const Samples *samples = self;
  OpfRunState *run = samples->run;

  if ((record->type == PERF_RECORD_MMAP2 && run->options->count_only) ||
      (record->type == PERF_RECORD_LOST && record->source->attr.task))
    return;
  if (record->type != PERF_RECORD_SAMPLE)
    opf_perf_session_add(run->session, record);
  else if (!record->source->is_for_account && !opf_meters_is_echo(run->meters, record))
    take_sample(samples, *record);
}

/* Names are asked for at one tick and written at the next. */
static void tick(gpointer self, guint64 now, gboolean writes)
{
  const OpfRunState *run = ((const Samples *)self)->run;
  OpfNamer *namer = opf_perf_session_namer(run->session);

  if (!writes || now - run->start < OPF_EARLY_TIME)
    opf_namer_advance(namer);
  else
    opf_namer_apply(namer);
}

static void notice_new_cpus(const OpfRunState *run)
{
  g_autoptr(GArray) online = opf_cpus_online();

  for (guint i = 0; i < online->len && !run->options->cpus && !run->options->count_only; i++)
    if (!opf_cpus_contain(run->plan->online_cpus, g_array_index(online, guint32, i)))
      opf_control_notice(run->control, run->builder, NULL, "new-cpus");
}

static void stop(gpointer self)
{
  const Samples *samples = self;

  opf_namer_name_all(opf_perf_session_namer(samples->run->session), NULL, NULL);
  notice_new_cpus(samples->run);
  opf_multiplexing_warn(samples->multiplexing, samples->run->builder);
}

static void free_samples(gpointer self)
{
  opf_multiplexing_free(((Samples *)self)->multiplexing);
  g_free(self);
}

const OpfInstrument opf_samples_instrument = {
    .start = start, .take = take, .tick = tick, .stop = stop, .free = free_samples};
