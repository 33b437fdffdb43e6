#include "recorder/process/instruments/instruments.h"

#include "recorder/process/instruments/instrument.h"

/* In the order in which they are called. The samples' instrument forgets a process at its exit, and
 * names all frames at the stop, so whatever adds frames or finds names comes before it. */
#define INSTRUMENTS(INSTRUMENT)                                                                    \
  INSTRUMENT(privilege)                                                                            \
  INSTRUMENT(runtimes)                                                                             \
  INSTRUMENT(allocations)                                                                          \
  INSTRUMENT(account)                                                                              \
  INSTRUMENT(stalls)                                                                               \
  INSTRUMENT(latency)                                                                              \
  INSTRUMENT(samples)                                                                              \
  INSTRUMENT(units)                                                                                \
  INSTRUMENT(marks)                                                                                \
  INSTRUMENT(resident)                                                                             \
  INSTRUMENT(counters)                                                                             \
  INSTRUMENT(load)

#define DECLARE(name) extern const OpfInstrument opf_##name##_instrument;
#define POINT_TO(name) &opf_##name##_instrument,

INSTRUMENTS(DECLARE)
static const OpfInstrument *const kinds[] = {INSTRUMENTS(POINT_TO)};

struct OpfInstruments {
  gpointer selves[G_N_ELEMENTS(kinds)]; /* NULL for one that is not in use */
};

#define CALL_EACH(instruments, function, ...)                                                      \
  for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)                                                  \
    if ((instruments)->selves[i] && kinds[i]->function)                                            \
  kinds[i]->function((instruments)->selves[i], ##__VA_ARGS__)

GStrv opf_instruments_prepare(const OpfRunState *run, GStrv environment)
{
  for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (kinds[i]->prepare)
      environment = kinds[i]->prepare(run, environment);
  return environment;
}

OpfInstruments *opf_instruments_start(OpfRunState *run)
{
  OpfInstruments *instruments = g_new(OpfInstruments, 1);

  for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
    instruments->selves[i] = kinds[i]->start ? kinds[i]->start(run) : run;
  return instruments;
}

void opf_instruments_set_enabled(OpfInstruments *instruments, gboolean enabled, guint64 now)
{
  CALL_EACH(instruments, set_enabled, enabled, now);
}

void opf_instruments_begin_drain(OpfInstruments *instruments, guint64 until)
{
  CALL_EACH(instruments, begin_drain, until);
}

void opf_instruments_take(OpfInstruments *instruments, const OpfPerfRecord *record)
{
  CALL_EACH(instruments, take, record);
}

void opf_instruments_end_drain(OpfInstruments *instruments, guint64 until)
{
  CALL_EACH(instruments, end_drain, until);
}

void opf_instruments_tick(OpfInstruments *instruments, guint64 now, gboolean writes)
{
  CALL_EACH(instruments, tick, now, writes);
}

void opf_instruments_stop(OpfInstruments *instruments)
{
  CALL_EACH(instruments, stop);
}

void opf_instruments_free(OpfInstruments *instruments)
{
  CALL_EACH(instruments, free);
  g_free(instruments);
}
