/* The remedies that a failed or a poor recording is offered, and what they change. */
#include "state/retry.h"

#include "base/error.h"
#include "base/units.h"
#include "fixture.h"
#include "model/builder.h"

static OpfRecordOptions *new_options(const char *events)
{
  OpfRecordOptions *options = opf_record_options_new();

  options->command = g_strsplit("./app", " ", -1);
  options->events = g_strsplit(events, " ", -1);
  return options;
}

static gboolean offers_timer(Fixture *fixture, const char *events, OpfError code, gboolean started)
{
  g_autoptr(OpfRecordOptions) options = new_options(events);
  g_autoptr(GError) error = g_error_new_literal(OPF_ERROR, (int)code, "the cause");

  g_string_truncate(fixture->problems, 0);
  opf_retry_report(fixture->state, options, error, started);
  ASSERT_CONTAINS(fixture->problems->str, "the cause");
  return g_str_has_suffix(fixture->problems->str, "win.record-with::timer\n");
}

static void test_the_timer_is_offered_only_where_an_event_is_at_fault(Fixture *fixture)
{
  g_assert_true(offers_timer(fixture, "cycles", OPF_ERROR_UNSUPPORTED, FALSE));
  g_assert_true(offers_timer(fixture, "no-such-event", OPF_ERROR_NOT_FOUND, FALSE));
  /* The command is what was not found. */
  g_assert_false(offers_timer(fixture, "page-faults", OPF_ERROR_NOT_FOUND, FALSE));
  g_assert_false(offers_timer(fixture, "cycles", OPF_ERROR_UNSUPPORTED, TRUE));
  g_assert_false(offers_timer(fixture, "cpu-clock", OPF_ERROR_UNSUPPORTED, FALSE));
  g_assert_false(offers_timer(fixture, "", OPF_ERROR_UNSUPPORTED, FALSE));
}

static void test_the_timer_does_not_inherit_a_period(Fixture *fixture)
{
  g_autoptr(OpfRecordOptions) options = new_options("cycles");

  options->period = 5000;
  opf_retry_adjust(fixture->state, options, "timer");
  g_assert_null(options->events);
  g_assert_cmpuint(options->period, ==, 0);
}

static void test_sampling_faster_keeps_every_occurrence(Fixture *fixture)
{
  static const OpfEvent events[] = {{"cpu-clock", OPF_UNIT_NANOSECONDS, 0, 999},
                                    {"sched:sched_switch", OPF_UNIT_EVENTS, 1},
                                    {"syscalls:sys_enter_read", OPF_UNIT_EVENTS, 1}};
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfRecordOptions) options =
      new_options("cpu-clock sched:sched_switch syscalls:sys_enter_* page-faults/period=1/");

  for (gsize i = 0; i < G_N_ELEMENTS(events); i++)
    opf_builder_add(builder, OPF_TABLE_EVENTS, &events[i]);
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  opf_state_open(fixture->state, &(OpfDocument){profile, NULL, (char *)"app"});
  settle(fixture);
  opf_retry_adjust(fixture->state, options, "rate");

  g_autofree char *found = g_strjoinv(" ", options->events);
  g_assert_cmpstr(found, ==,
                  "cpu-clock sched:sched_switch/period=1/ syscalls:sys_enter_*/period=1/ "
                  "page-faults/period=1/");
  g_assert_cmpuint(options->frequency, >, OPF_DEFAULT_FREQUENCY);
}

int main(int argc, char **argv)
{
  init_tests(&argc, &argv);
  add_test("/retry/timer-offered", test_the_timer_is_offered_only_where_an_event_is_at_fault);
  add_test("/retry/timer", test_the_timer_does_not_inherit_a_period);
  add_test("/retry/every-occurrence", test_sampling_faster_keeps_every_occurrence);
  return g_test_run();
}
