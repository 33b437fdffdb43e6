#include <elf.h>

#include "base/error.h"
#include "base/units.h"
#include "perf/session.h"

#define MS(n) ((guint64)(n)*OPF_NS_PER_MS)

typedef struct {
  OpfBuilder *builder;
  OpfPerfDecoder *decoder;
  OpfPerfSession *session;
  OpfPerfSource source;
} Fixture;

static OpfBinary *open_nothing(const OpfPerfRecord *mapped, char **build_id, gpointer data,
                               GError **error)
{
  opf_fail(error, OPF_ERROR_NOT_FOUND, "absent");
  return NULL;
}

static void set_up(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(OpfLocator) locator = opf_locator_new(NULL, NULL);
  OpfPerfHost host = {EM_X86_64, locator, .open_binary = open_nothing};

  fixture->builder = opf_builder_new();
  fixture->source = (OpfPerfSource){.event = opf_builder_event(fixture->builder, "e", "")};
  fixture->decoder = opf_perf_decoder_new(FALSE);
  fixture->session = opf_perf_session_new(fixture->builder, fixture->decoder, &host, OPF_NONE);
}

static void tear_down(Fixture *fixture, gconstpointer unused)
{
  opf_perf_session_free(fixture->session);
  opf_perf_decoder_free(fixture->decoder);
  opf_builder_free(fixture->builder);
}

static void add(Fixture *fixture, guint64 time, guint32 pid, OpfPerfRecord record)
{
  record.source = &fixture->source;
  record.time = time;
  record.pid = record.tid = pid;
  record.has_thread = TRUE;
  opf_perf_session_add(fixture->session, &record);
}

static void run_program(Fixture *fixture, guint64 time, guint32 pid, const char *path)
{
  add(fixture, time, pid,
      (OpfPerfRecord){PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, .name = path + 1});
  add(fixture, time, pid,
      (OpfPerfRecord){PERF_RECORD_MMAP2, .mapping = {0x1000, 0x1000, 0, path, .executable = TRUE}});
}

static void sample(Fixture *fixture, guint64 time, guint32 pid)
{
  add(fixture, time, pid,
      (OpfPerfRecord){PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, .sample = {0x1800, 1, TRUE}});
}

static void fork_from(Fixture *fixture, guint64 time, guint32 pid, guint32 parent)
{
  add(fixture, time, pid, (OpfPerfRecord){PERF_RECORD_FORK, .parent = {parent, parent}});
}

static void test_lifetimes(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(GString) story = g_string_new(NULL);

  run_program(fixture, MS(1), 10, "/sh");
  fork_from(fixture, MS(2), 11, 10);
  sample(fixture, MS(3), 11);
  run_program(fixture, MS(4), 11, "/ls");
  sample(fixture, MS(5), 11);
  add(fixture, MS(6), 11, (OpfPerfRecord){PERF_RECORD_EXIT});
  fork_from(fixture, MS(7), 11, 10);
  sample(fixture, MS(8), 11);
  run_program(fixture, MS(900), 11, "/cc");
  sample(fixture, MS(901), 11);

  g_autoptr(OpfProfile) profile = opf_builder_snapshot(fixture->builder);
  for (gsize i = 0; i < profile->samples[0].length; i++) {
    OpfSample one = opf_samples_get(&profile->samples[0], i);
    OpfProcessId process = profile->threads[one.thread].process;
    g_string_append_printf(
        story, "%u=%s in %s; ", process, profile->processes[process].name,
        profile->modules[profile->frames[profile->stacks[one.stack].frame].module].name);
  }
  g_assert_cmpstr(story->str, ==, "1=ls in sh; 1=ls in ls; 2=sh in sh; 3=cc in cc; ");
  g_assert_cmpuint(profile->processes[1].end, ==, MS(6));
  g_assert_cmpuint(profile->processes[3].parent, ==, 2);
}

static void test_waits(Fixture *fixture, gconstpointer unused)
{
  const guint16 out = PERF_RECORD_MISC_SWITCH_OUT;

  add(fixture, MS(1), 10, (OpfPerfRecord){PERF_RECORD_SWITCH});
  add(fixture, MS(2), 10,
      (OpfPerfRecord){PERF_RECORD_SWITCH, out | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT});
  add(fixture, MS(5), 10, (OpfPerfRecord){PERF_RECORD_SWITCH});
  add(fixture, MS(6), 10, (OpfPerfRecord){PERF_RECORD_SWITCH, out});
  opf_perf_session_end_waits(fixture->session, MS(16));

  g_autoptr(OpfProfile) profile = opf_builder_snapshot(fixture->builder);
  const OpfSamples *waits = &profile->samples[1];
  g_assert_cmpuint(waits->length, ==, 2);
  g_assert_true(opf_samples_weight(waits, 0) == MS(3) &&
                opf_samples_flags(waits, 0) == OPF_SAMPLE_PREEMPTED);
  g_assert_true(opf_samples_weight(waits, 1) == MS(10) && opf_samples_flags(waits, 1) == 0);
}

/* Small numbers make most lengths plausible, so that decoding gets far. */
static void test_random_records(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  guint n_decoded = 0;

  for (guint round = 0; round < 20000; round++) {
    g_autoptr(OpfPerfDecoder) decoder = opf_perf_decoder_new(FALSE);
    OpfPerfSource source = fixture->source;
    gsize n_words = 1 + g_rand_int(random) % 60;
    g_autofree guint64 *words = g_new(guint64, n_words);
    OpfPerfRecord record;

    source.attr.sample_type = g_rand_int(random);
    source.attr.read_format = g_rand_int(random);
    source.attr.branch_sample_type = g_rand_int(random);
    source.attr.sample_regs_user = g_rand_int(random) & 0x1ff;
    source.attr.sample_id_all = round % 2;
    opf_perf_decoder_add_source(decoder, &source);
    for (gsize i = 0; i < n_words; i++)
      words[i] = g_rand_int(random) % 16
                     ? g_rand_int(random) % 4 * 0x100000001 % (round % 3 ? 4 : G_MAXUINT64)
                     : 0 - (guint64)(g_rand_int(random) % 600);
    struct perf_event_header header = {g_rand_int(random) % 16, (guint16)g_rand_int(random)};
    memcpy(words, &header, sizeof header);
    if (opf_perf_decode(decoder, words, n_words * sizeof *words, &record)) {
      opf_perf_session_add(fixture->session, &record);
      n_decoded++;
    }
  }
  g_assert_cmpuint(n_decoded, >, 10000);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add("/perf/session/lifetimes", Fixture, NULL, set_up, test_lifetimes, tear_down);
  g_test_add("/perf/session/waits", Fixture, NULL, set_up, test_waits, tear_down);
  g_test_add("/perf/session/random-records", Fixture, NULL, set_up, test_random_records, tear_down);
  return g_test_run();
}
