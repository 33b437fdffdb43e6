#include "perf/readings.h"

#define PID 7

static const OpfPerfSource source;

static void set_wanted(gboolean wanted, gpointer is_wanted)
{
  g_assert_cmpint(*(gboolean *)is_wanted, !=, wanted);
  *(gboolean *)is_wanted = wanted;
}

static void read_time(const OpfPerfRecord *sample, GByteArray *bytes, gpointer data)
{
  g_byte_array_append(bytes, (const guint8 *)&sample->time, sizeof sample->time);
}

static void read_nothing(const OpfPerfRecord *sample, GByteArray *bytes, gpointer data)
{
}

static void prove_odd_times(const OpfPerfRecord *sample, OpfStillReading *reading, gpointer data)
{
  reading->is_proven = sample->time % 2 == 1;
}

static void count(gpointer counter)
{
  ++*(guint *)counter;
}

static OpfPerfRecord sample_at(guint64 time, guint32 pid)
{
  return (OpfPerfRecord){PERF_RECORD_SAMPLE, .source = &source, .time = time,
                         .pid = pid,         .tid = pid,        .cpu = (guint16)(time % 3)};
}

static void test_each_sample_gets_its_own_reading(void)
{
  gboolean is_wanted = FALSE;
  OpfReadings *readings = opf_readings_new(3, set_wanted, &is_wanted);
  OpfPerfRecord samples[1000];

  opf_readings_subscribe(readings, PID, read_nothing, NULL, NULL);
  opf_readings_subscribe(readings, PID, read_time, NULL, NULL);
  for (guint i = 0; i < G_N_ELEMENTS(samples); i++) {
    samples[i] = sample_at(i + 1, PID + g_test_rand_bit());
    opf_readings_take(readings, &samples[i], prove_odd_times, NULL);
    opf_readings_pass(readings, samples[i].cpu, samples[i].time);
  }
  for (const OpfPerfRecord *sample = samples; sample < samples + G_N_ELEMENTS(samples); sample++) {
    if (g_test_rand_bit())
      continue;
    const OpfStillReading *reading = opf_readings_find(readings, sample, read_time);
    g_assert_cmpint(reading != NULL, ==, sample->pid == PID);
    g_assert_null(opf_readings_find(readings, sample, read_nothing));
    if (reading) {
      g_assert_cmpmem(reading->bytes, reading->size, &sample->time, sizeof sample->time);
      g_assert_cmpint(reading->is_proven, ==, sample->time % 2);
    }
  }
  opf_readings_free(readings);
}

static void test_readers_rest_once_the_last_subscription_ends(void)
{
  gboolean is_wanted = FALSE;
  OpfReadings *readings = opf_readings_new(1, set_wanted, &is_wanted);
  guint n_freed = 0;

  opf_readings_subscribe(readings, PID, read_time, &n_freed, count);
  opf_readings_subscribe(readings, PID + 1, read_time, &n_freed, count);
  opf_readings_keep_until(readings, PID, read_time, 100);
  opf_readings_keep_until(readings, PID, read_time, 200);
  opf_readings_end_drain(readings, 150);
  g_assert_cmpuint(n_freed, ==, 0);
  opf_readings_end_drain(readings, 250);
  g_assert_cmpuint(n_freed, ==, 1);
  g_assert_true(is_wanted);
  opf_readings_unsubscribe(readings, PID + 1, NULL);
  g_assert_cmpuint(n_freed, ==, 2);
  g_assert_false(is_wanted);
  opf_readings_free(readings);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/readings/own", test_each_sample_gets_its_own_reading);
  g_test_add_func("/readings/rest", test_readers_rest_once_the_last_subscription_ends);
  return g_test_run();
}
