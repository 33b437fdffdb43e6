#include "fixture.h"
#include "state/binaries.h"
#include "state/evidence.h"

#define STACKS "main;parse 30,main;solve 60,main 10"
#define N_RANDOM_STEPS 300

static const char *const MAIN[] = {"main", NULL};

static void start_opening(Fixture *fixture, const char *command, const char *stacks)
{
  g_autoptr(OpfProfile) profile = new_profile(&(OpfRun){.command = command}, stacks);
  opf_state_open(fixture->state, &(OpfDocument){profile, (char *)command, (char *)command});
}

static void open_profile(Fixture *fixture, const char *command, const char *stacks)
{
  start_opening(fixture, command, stacks);
  settle(fixture);
}

static void update_profile(Fixture *fixture, const char *stacks)
{
  g_autoptr(OpfProfile) profile = new_profile(&(OpfRun){.command = "./app"}, stacks);
  opf_state_update_profile(fixture->state, profile);
}

static void drop(Fixture *fixture, const char *function)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(fixture->state));
  opf_query_add_transform(query, OPF_TRANSFORM_DROP, function, NULL);
  opf_state_set_query(fixture->state, query);
}

static void select_named(Fixture *fixture, const char *name)
{
  const OpfProfile *profile = opf_state_get_profile(fixture->state);

  for (OpfFunctionId id = 0; id < profile->n_functions; id++)
    if (g_str_equal(profile->functions[id].name, name))
      opf_state_select(fixture->state, id);
}

static const char *selected(Fixture *fixture)
{
  OpfFunctionId id = opf_state_get_selection(fixture->state)->function;
  return id == OPF_NONE ? NULL : opf_state_get_profile(fixture->state)->functions[id].name;
}

static void test_a_profile_appears_together_with_its_filter(Fixture *fixture)
{
  const OpfChanges all = OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER;
  OpfState *state = fixture->state;

  start_opening(fixture, "./superseded", "other 1");
  start_opening(fixture, "./app", STACKS);
  g_assert_true(opf_state_is_filtering(state));
  g_assert_null(opf_state_get_profile(state));
  g_assert_cmphex(fixture->changes, ==, 0);
  g_assert_cmphex(settle(fixture) & all, ==, all);
  g_assert_true(opf_state_get_filter(state)->profile == opf_state_get_profile(state));
  g_assert_cmpint(shown_weight(fixture), ==, 100);

  start_opening(fixture, "./late", STACKS);
  opf_state_close(state);
  g_assert_cmphex(settle(fixture) & all, ==, all);
  g_assert_null(opf_state_get_profile(state));
  g_assert_null(opf_state_get_filter(state));
  g_assert_null(opf_state_get_findings(state));
  g_assert_null(selected(fixture));
}

static void test_the_selection_follows_the_finding_until_the_user_selects(Fixture *fixture)
{
  open_profile(fixture, "./app", STACKS);
  g_assert_cmpstr(selected(fixture), ==, "solve");
  drop(fixture, "solve");
  settle(fixture);
  g_assert_cmpstr(selected(fixture), ==, "parse");

  select_named(fixture, "main");
  g_assert_cmphex(settle(fixture), ==, OPF_CHANGED_SELECTION);
  select_named(fixture, "main");
  opf_state_select(fixture->state, 1000); /* of a view that still shows a larger profile */
  g_assert_cmphex(settle(fixture), ==, 0);
  opf_state_travel(fixture->state, -1);
  settle(fixture);
  g_assert_cmpstr(selected(fixture), ==, "main");
  opf_state_select(fixture->state, OPF_NONE);
  g_assert_cmpstr(selected(fixture), ==, "solve");
}

static void test_a_later_snapshot_keeps_the_users_place(Fixture *fixture)
{
  open_profile(fixture, "./app", STACKS);
  drop(fixture, "solve");
  opf_state_set_zoom(fixture->state, MAIN);
  select_named(fixture, "parse");
  settle(fixture);

  update_profile(fixture, STACKS ",main;write 200");
  g_assert_cmphex(settle(fixture), ==, OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER);
  g_assert_cmpint(shown_weight(fixture), ==, 240);
  g_assert_cmpstrv(opf_state_get_zoom(fixture->state), MAIN);
  g_assert_cmpstr(selected(fixture), ==, "parse");

  /* With new names, the selected id means another function. */
  update_profile(fixture, "main;renamed 30,main;write 200");
  settle(fixture);
  g_assert_cmpstr(selected(fixture), ==, "write");

  start_opening(fixture, "./other", "other 7");
  update_profile(fixture, STACKS);
  g_assert_cmpint(shown_weight(fixture), ==, 7);
}

static void test_a_growing_profile_has_a_live_filter_until_it_ends(Fixture *fixture)
{
  g_autoptr(OpfProfile) snapshot = new_profile(&(OpfRun){.command = "./app"}, "main;solve 70");

  open_profile(fixture, "./app", "main;solve 7");
  opf_state_follow_profile(fixture->state, snapshot);
  g_assert_cmpint(shown_weight(fixture), ==, 70);
  g_assert_nonnull(opf_state_get_filter(fixture->state)->memo);
  g_assert_cmpstr(selected(fixture), ==, "solve");

  opf_evidence_show_finding(fixture->state, 0);
  g_assert_null(opf_state_get_query(fixture->state)->event);

  opf_state_update_profile(fixture->state, snapshot);
  g_assert_cmpint(shown_weight(fixture), ==, 70);
  g_assert_null(opf_state_get_filter(fixture->state)->memo);
}

static void test_transforms_carry_over_to_the_same_command_only(Fixture *fixture)
{
  open_profile(fixture, "./app", STACKS);
  drop(fixture, "solve");
  opf_state_set_zoom(fixture->state, MAIN);
  open_profile(fixture, "./app", "main;solve 5,main;parse 3");
  g_assert_cmpint(shown_weight(fixture), ==, 3);
  g_assert_null(opf_state_get_zoom(fixture->state));
  g_assert_false(opf_state_can_travel(fixture->state, -1));
  open_profile(fixture, "./other", STACKS);
  g_assert_cmpint(shown_weight(fixture), ==, 100);
}

static void test_each_run_keeps_its_filter(Fixture *fixture)
{
  open_profile(fixture, "./app", "main;a 1,main;b 2,main;c 4");
  drop(fixture, "a");
  open_profile(fixture, "./other", "main;a 10,main;b 20");
  drop(fixture, "b");
  opf_state_close(fixture->state);
  open_profile(fixture, "./app", "main;a 1,main;b 2,main;c 4");
  g_assert_cmpint(shown_weight(fixture), ==, 6);
  open_profile(fixture, "./other", "main;a 10,main;b 20");
  g_assert_cmpint(shown_weight(fixture), ==, 10);
  /* Another profile under a known path. */
  open_profile(fixture, "./app", "main;a 100");
  g_assert_cmpint(shown_weight(fixture), ==, 100);
}

static void test_the_preferred_separation_is_used_where_it_applies(Fixture *fixture)
{
  g_settings_set_string(fixture->settings, "default-separation", "thread");
  open_profile(fixture, "./app", STACKS);
  g_assert_cmpint(opf_state_get_query(fixture->state)->separation, ==, OPF_SEPARATE_THREAD);
  open_profile(fixture, "./app", "");
  g_assert_cmpint(opf_state_get_query(fixture->state)->separation, ==, OPF_SEPARATE_NONE);
  opf_state_set_recording(fixture->state, TRUE);
  open_profile(fixture, "./new", "");
  g_assert_cmpint(opf_state_get_query(fixture->state)->separation, ==, OPF_SEPARATE_THREAD);
}

static void test_a_zoom_lasts_while_the_tree_keeps_its_shape(Fixture *fixture)
{
  g_autoptr(OpfQuery) range = opf_query_new();

  open_profile(fixture, "./app", STACKS);
  opf_state_set_zoom(fixture->state, MAIN);
  range->to = 1000;
  opf_state_set_query(fixture->state, range);
  g_assert_cmpstrv(opf_state_get_zoom(fixture->state), MAIN);
  drop(fixture, "solve");
  g_assert_null(opf_state_get_zoom(fixture->state));
  opf_state_travel(fixture->state, -1);
  g_assert_cmpstrv(opf_state_get_zoom(fixture->state), MAIN);
}

static void test_a_query_that_fails_is_taken_back(Fixture *fixture)
{
  g_autoptr(OpfQuery) query = opf_query_new();

  open_profile(fixture, "./app", STACKS);
  opf_query_set_event(query, "no-such-event");
  opf_state_set_query(fixture->state, query);
  g_assert_cmpint(shown_weight(fixture), ==, 100);
  g_assert_null(opf_state_get_query(fixture->state)->event);
  ASSERT_CONTAINS(fixture->problems->str, "no-such-event");
}

/* Beside the state, a plain array keeps each place's end of the time range. */
static void test_random_steps_through_the_history(Fixture *fixture)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(OpfQuery) query = opf_query_new();
  guint64 ends[N_RANDOM_STEPS + 1] = {OPF_TIME_END};
  int current = 0, last = 0;

  open_profile(fixture, "./app", STACKS);
  for (int step = 1; step <= N_RANDOM_STEPS; step++) {
    int move = g_rand_int_range(random, -1, 2);
    if (move == 0) {
      last = ++current;
      query->to = ends[current] = step;
      opf_state_set_query(fixture->state, query);
    } else {
      gboolean is_possible = current + move >= 0 && current + move <= last;
      g_assert_cmpint(opf_state_can_travel(fixture->state, move), ==, is_possible);
      opf_state_travel(fixture->state, move);
      current += is_possible ? move : 0;
    }
    g_assert_cmpuint(opf_state_get_query(fixture->state)->to, ==, ends[current]);
    if (g_rand_int_range(random, 0, 5) == 0) {
      settle(fixture);
      g_assert_cmpuint(opf_state_get_filter(fixture->state)->query->to, ==, ends[current]);
    }
  }
}

static void test_how_to_record_is_remembered_but_not_what(Fixture *fixture)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();

  options->target = OPF_TARGET_SYSTEM;
  options->command = g_strsplit("./app secret", " ", -1);
  options->environment = g_strsplit("TOKEN=secret", " ", -1);
  options->duration = 3;
  options->frequency = 4000;
  opf_state_set_options(fixture->state, options);
  g_assert_cmphex(settle(fixture), ==, OPF_CHANGED_OPTIONS);

  g_autoptr(OpfState) next_day = opf_state_new(fixture->settings);
  const OpfRecordOptions *kept = opf_state_get_options(next_day);
  g_assert_cmpuint(kept->frequency, ==, 4000);
  g_assert_cmpint(kept->target, ==, OPF_TARGET_COMMAND);
  g_assert_null(kept->command);
  g_assert_null(kept->environment);
  g_assert_cmpfloat(kept->duration, ==, 0);
}

static void test_a_choice_of_own_code_holds_for_each_profile(Fixture *fixture)
{
  for (gboolean own = FALSE; own <= TRUE; own++) {
    opf_binaries_set_own(fixture->settings, "/home/u/app", own);
    open_profile(fixture, "./app", STACKS);
    guint32 flags = opf_state_get_profile(fixture->state)->modules[0].flags;
    g_assert_cmpint((flags & OPF_MODULE_OWN) != 0, ==, own);
  }
}

int main(int argc, char **argv)
{
  init_tests(&argc, &argv);
  add_test("/state/opening", test_a_profile_appears_together_with_its_filter);
  add_test("/state/selection", test_the_selection_follows_the_finding_until_the_user_selects);
  add_test("/state/snapshot", test_a_later_snapshot_keeps_the_users_place);
  add_test("/state/growing", test_a_growing_profile_has_a_live_filter_until_it_ends);
  add_test("/state/carrying-over", test_transforms_carry_over_to_the_same_command_only);
  add_test("/state/kept-filters", test_each_run_keeps_its_filter);
  add_test("/state/separation", test_the_preferred_separation_is_used_where_it_applies);
  add_test("/state/zoom", test_a_zoom_lasts_while_the_tree_keeps_its_shape);
  add_test("/state/failing-query", test_a_query_that_fails_is_taken_back);
  add_test("/state/history", test_random_steps_through_the_history);
  add_test("/state/options", test_how_to_record_is_remembered_but_not_what);
  add_test("/state/own-code", test_a_choice_of_own_code_holds_for_each_profile);
  return g_test_run();
}
