/* The account, the waits and the findings, on runs that are written out here. */
#include "base/units.h"
#include "model/builder.h"
#include "present/messages/finding-text.h"
#include "query/account/unsampled.h"
#include "query/tree/tree.h"

#define MS 1000000
#define START (1000 * (guint64)MS)

enum {
  CPU,
  OFF_CPU
};

typedef struct {
  OpfBuilder *builder;
  OpfThreadId thread; /* that the next steps are of */
  guint64 time, end;
} Run;

static Run run_new(void)
{
  Run run = {opf_builder_new()};

  opf_builder_add(run.builder, OPF_TABLE_EVENTS,
                  &(OpfEvent){"cpu-clock", OPF_UNIT_NANOSECONDS, .frequency = 1000,
                              .flags = OPF_EVENT_ACCOUNTED | OPF_EVENT_WITHOUT_KERNEL});
  opf_builder_event(run.builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  return run;
}

static void add_thread(Run *run, OpfProcessId process, const char *name, guint32 tid, guint start)
{
  run->time = START + (guint64)start * MS;
  run->thread =
      opf_builder_add(run->builder, OPF_TABLE_THREADS, &(OpfThread){name, process, tid, run->time});
}

/* Threads are numbered from 0 in the order in which these two add them. */
static void process(Run *run, const char *command, guint start)
{
  g_auto(GStrv) words = g_strsplit(command, " ", 2);
  guint32 pid = 100 + opf_builder_length(run->builder, OPF_TABLE_THREADS);
  OpfProcess row = {
      words[0], command, OPF_NONE, pid == 100 ? OPF_NONE : 0, pid, START + (guint64)start * MS};

  add_thread(run, opf_builder_add(run->builder, OPF_TABLE_PROCESSES, &row), words[0], pid, start);
}

static void thread(Run *run, const char *name)
{
  add_thread(run, 0, name, 100 + opf_builder_length(run->builder, OPF_TABLE_THREADS), 0);
}

static void end_thread(Run *run)
{
  OpfThread row = *(const OpfThread *)opf_builder_row(run->builder, OPF_TABLE_THREADS, run->thread);

  row.end = run->time;
  opf_builder_set(run->builder, OPF_TABLE_THREADS, run->thread, &row);
}

/* A frame is NAME:LINE in own code, and else NAME. */
static OpfFrameId frame_for(OpfBuilder *builder, const char *text, guint32 flags)
{
  g_auto(GStrv) parts = g_strsplit(text, ":", 2);
  OpfModuleId module =
      g_str_equal(text, OPF_FUNCTION_KERNEL)
          ? opf_builder_module(builder, text, "", OPF_MODULE_KERNEL)
      : flags ? opf_builder_no_module(builder)
              : opf_builder_module(builder, parts[1] ? "/home/u/app" : "/usr/lib/libc.so", "",
                                   OPF_MODULE_BINARY);
  OpfFileId file = parts[1] ? opf_builder_file(builder, module, "/home/u/app.c") : OPF_NONE;
  OpfFunction function = {parts[0], module, file, .flags = flags};
  OpfLocation location = {opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), file,
                          parts[1] ? (guint32)g_ascii_strtoull(parts[1], NULL, 10) : 0, OPF_NONE};
  OpfLocationId id = opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);

  return (flags & OPF_FUNCTION_WAIT ? opf_builder_append : opf_builder_add)(
      builder, OPF_TABLE_FRAMES, &(OpfFrame){id, module, id});
}

static OpfStackId stack_for(OpfBuilder *builder, const char *text)
{
  g_auto(GStrv) frames = g_strsplit(text, ";", -1);
  OpfStackId stack = OPF_NONE;

  for (gsize i = 0; frames[i]; i++)
    stack = opf_builder_stack(
        builder, stack, frame_for(builder, frames[i], *text == '[' ? OPF_FUNCTION_UNSAMPLED : 0));
  return stack;
}

static void step(Run *run, OpfEventId event, OpfSample sample)
{
  sample.time = run->time += (guint64)sample.weight;
  sample.thread = run->thread;
  run->end = MAX(run->end, run->time);
  opf_builder_add_sample(run->builder, event, &sample);
}

static void works(Run *run, guint ms, const char *stack)
{
  OpfSample sample = {
      .weight = MS, .stack = stack_for(run->builder, stack), .count = *stack != '['};

  for (guint i = 0; i < ms; i++)
    step(run, CPU, sample);
}

static void waits_for(Run *run, guint ms, const char *stack, OpfCause cause)
{
  cause.frame = frame_for(run->builder, "[waiting]", OPF_FUNCTION_WAIT);
  opf_builder_add(run->builder, OPF_TABLE_CAUSES, &cause);
  step(run, OFF_CPU,
       (OpfSample){.weight = (double)ms * MS,
                   .stack =
                       opf_builder_stack(run->builder, stack_for(run->builder, stack), cause.frame),
                   .count = 1,
                   .flags = cause.kind == OPF_CAUSE_PREEMPTED ? OPF_SAMPLE_PREEMPTED : 0});
}

static void waits(Run *run, guint ms, const char *stack, OpfCauseKind kind)
{
  waits_for(run, ms, stack, (OpfCause){.kind = kind, .thread = OPF_NONE});
}

static OpfFindings *find_with(Run *run, const OpfQuery *query)
{
  g_autoptr(OpfBuilder) builder = run->builder;

  opf_builder_add(
      builder, OPF_TABLE_RUNS,
      &(OpfRun){.n_cpus = 2, .target = OPF_TARGET_COMMAND, .start = START, .end = run->end});
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  return opf_findings_new(filter, NULL, NULL);
}

/* `expected` has a line for each finding, and for each detail. */
static void assert_says(const OpfFindings *findings, const char *expected)
{
  g_autoptr(GString) said = g_string_new(NULL);

  for (guint i = 0; i < MAX(findings->length, 1); i++) {
    g_autofree char *text = opf_finding_text(findings, i),
                    *detail = opf_finding_detail(findings, i);
    g_string_append_printf(said, detail ? "%s\n%s\n" : "%s\n", text, detail);
  }
  g_assert_cmpstr(g_strchomp(said->str), ==, expected);
}

static void assert_finds(Run *run, const char *expected)
{
  g_autoptr(OpfFindings) findings = find_with(run, NULL);
  assert_says(findings, expected);
}

static Run fetch(void)
{
  Run run = run_new();

  process(&run, "fetch", 0);
  waits(&run, 3000, "main:20;wait_for_server:9;usleep", OPF_CAUSE_SLEEP);
  works(&run, 400, "main:21;checksum:5");
  return run;
}

static void test_a_sleep_comes_before_lesser_work(void)
{
  Run run = fetch();
  g_autoptr(OpfFindings) findings = find_with(&run, NULL);

  assert_says(findings, "3.00 of 3.40 s sleeps in wait_for_server, app.c:9\n"
                        "11.8% of 3.40 s is under checksum, app.c:5");
  g_assert_cmpuint(opf_findings_shown_code(findings)->line, ==, 5);
}

static void test_findings_follow_the_time_range(void)
{
  Run run = fetch();
  g_autoptr(OpfQuery) query = opf_query_new();

  query->from = 2900 * (guint64)MS;
  g_autoptr(OpfFindings) findings = find_with(&run, query);
  g_assert_cmpint(findings->list[0].kind, ==, OPF_FINDING_OWN_LINE);
  g_assert_cmpfloat_with_epsilon(findings->list[1].weight, 100 * MS, MS);
}

static void test_a_part_filters_samples_and_leaves_the_findings(void)
{
  Run run = fetch();
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, &(guint32){OPF_ACCOUNT_WAITING}, 1);
  g_autoptr(OpfFindings) findings = find_with(&run, query);
  g_assert_cmpfloat(findings->filter->cost.weight, ==, 3000.0 * MS);
  g_assert_cmpuint(findings->length, ==, 2);

  g_autoptr(OpfTree) tree = opf_tree_new(findings->filter, NULL, NULL);
  g_assert_cmpstr(opf_tree_name(tree, tree->n_nodes - 1), ==, "[waiting]");
}

static void test_the_account_is_reused_only_for_the_same_samples(void)
{
  Run run = fetch();
  g_autoptr(OpfFindings) first = find_with(&run, NULL);
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_query_set_event(query, OPF_EVENT_OFF_CPU);
  for (query->from = 0; query->from <= MS; query->from += MS) {
    g_autoptr(OpfFilter) filter = opf_filter_new(first->filter->profile, query, NULL, NULL);
    g_autoptr(OpfFindings) next = opf_findings_new_reusing(filter, first->waits, NULL, NULL);
    g_assert_cmpint(next->account == first->account, ==, query->from == 0);
  }
}

static void test_kernel_time_is_charged_to_no_function(void)
{
  Run run = run_new();

  process(&run, "app", 0);
  works(&run, 880, OPF_FUNCTION_KERNEL);
  works(&run, 20, "main:3;write");
  works(&run, 100, "main:4;checksum:5");
  assert_finds(&run,
               "88.0% of 1.00 s is in the kernel\n10.0% of 1.00 s is under checksum, app.c:5");
}

static void test_joins_parked_workers_and_timers_hand_the_blame_on(void)
{
  Run run = run_new();

  process(&run, "app", 0);
  waits_for(&run, 1000, "main:1;join", (OpfCause){.kind = OPF_CAUSE_THREAD, .thread = 1});
  thread(&run, "worker");
  works(&run, 400, "work:2");
  waits_for(&run, 600, "load:3;recv", (OpfCause){0, OPF_CAUSE_SOCKET, "127.0.0.1:80", OPF_NONE});
  end_thread(&run);
  thread(&run, "timer");
  waits(&run, 1000, "tick:4;sleep", OPF_CAUSE_SLEEP);
  for (int i = 0; i < 8; i++) {
    thread(&run, "pool");
    waits(&run, 1000, "park:5", OPF_CAUSE_CONDITION);
  }
  g_autoptr(OpfFindings) findings = find_with(&run, NULL);
  assert_says(findings, "600 ms of 1.00 s waits for the socket to 127.0.0.1:80 in load, app.c:3\n"
                        "40.0% of 1.00 s is under work, app.c:2");
  const OpfWait *last = &findings->waits->rows[findings->waits->n_rows - 1];
  g_assert_cmpstr(opf_wait_kind_name(last), ==, "idle");
  g_assert_cmpfloat(last->cost.weight, ==, 8000.0 * MS);
}

static void test_a_timer_gets_no_blame_between_brief_threads(void)
{
  for (guint sleeps = 0; sleeps < 2; sleeps++) {
    Run run = run_new();

    process(&run, "app", 0);
    for (guint i = 0; i < 100; i++)
      waits_for(&run, 10, "main:1;join", (OpfCause){.kind = OPF_CAUSE_THREAD, .thread = i + 1});
    for (guint i = 0; i < 100; i++) {
      add_thread(&run, 0, "worker", 101 + i, 10 * i);
      sleeps ? waits(&run, 7, "nap:2;sleep", OPF_CAUSE_SLEEP) : works(&run, 7, "work:2");
      end_thread(&run);
    }
    thread(&run, "timer");
    waits(&run, 1000, "tick:4;sleep", OPF_CAUSE_SLEEP);
    g_autoptr(OpfFindings) findings = find_with(&run, NULL);
    assert_says(findings, sleeps ? "700 ms of 1.00 s sleeps in nap, app.c:2"
                                 : "70.0% of 1.00 s is under work, app.c:2");
  }
}

static void test_pooled_waits_go_between_the_samples_before_them(void)
{
  Run run = run_new();

  /* Two threads take turns, and each reports its waits for the other in one piece. */
  for (guint side = 0; side < 2; side++) {
    side == 0 ? process(&run, "app", 0) : thread(&run, "echo");
    for (guint turn = 0; turn < 100; turn++) {
      run.time = START + (2 * (guint64)turn + side) * MS;
      works(&run, 1, "serve:1");
    }
    run.time = START + 100 * (guint64)MS;
    waits(&run, 100, "serve:2", OPF_CAUSE_PIPE);
  }
  assert_finds(&run, "100% of 200 ms is under serve, app.c:1");
}

static void test_an_event_loop_is_idle(void)
{
  Run run = run_new();

  process(&run, "app", 0);
  works(&run, 100, "main:1;draw:2");
  waits(&run, 1900, "main:1;poll", OPF_CAUSE_EVENTS);
  thread(&run, "timer");
  waits(&run, 2000, "tick:4;sleep", OPF_CAUSE_SLEEP);
  assert_finds(&run, "100% of 100 ms of busy time is under draw, app.c:2");
}

static void test_a_lock_names_what_its_holder_did_meanwhile(void)
{
  Run run = run_new();

  process(&run, "app", 0);
  works(&run, 600, "main:1;layout:2");
  waits_for(&run, 400, "main:1;save_all:88;lock",
            (OpfCause){0, OPF_CAUSE_LOCK, "table_mutex", 1, 64});
  thread(&run, "indexer");
  works(&run, 600, "scan:30");
  works(&run, 400, "reindex:40;qsort");
  assert_finds(&run, "400 ms of 1.00 s waits for the lock table_mutex in save_all, app.c:88\n"
                     "“indexer” holds that lock in reindex, app.c:40\n"
                     "30.0% of 1.00 s is under layout, app.c:2\n"
                     "30.0% of 1.00 s is under scan, app.c:30");
}

static void test_short_waits_blame_only_code_that_takes_the_lock(void)
{
  Run run = run_new();

  for (guint32 side = 0; side < 2; side++) {
    side == 0 ? process(&run, "app", 0) : thread(&run, "other");
    for (guint turn = 0; turn < 50; turn++) {
      works(&run, 4 + side, "make_key:1");
      works(&run, 1, "put:3");
      waits_for(&run, 1, "put:2", (OpfCause){0, OPF_CAUSE_LOCK, "table_mutex", !side, 64});
    }
  }
  g_autoptr(OpfFindings) findings = find_with(&run, NULL);
  g_assert_cmpuint(findings->filter->profile->locations[findings->waits->rows[0].holder_site].line,
                   ==, 3);
}

static void test_a_build_names_its_longest_step_and_no_secret(void)
{
  Run run = run_new();

  process(&run, "make", 0);
  waits(&run, 5100, "wait", OPF_CAUSE_CHILD);
  process(&run, "cc1plus -DKEY=hunter2.c --token=a/b.c src/parser.cpp -o x.s", 0);
  works(&run, 4700, "toplev;parse");
  process(&run, "as", 0);
  waits(&run, 4700, "read", OPF_CAUSE_PIPE);
  works(&run, 400, "assemble");
  assert_finds(&run, "cc1plus parser.cpp took 4.70 of 5.10 s");
}

static void test_short_processes_add_up_and_ask_for_a_rate(void)
{
  Run run = run_new();

  process(&run, "sh", 0);
  waits(&run, 500, "wait", OPF_CAUSE_CHILD);
  for (guint i = 0; i < 500; i++) {
    process(&run, "true", i);
    works(&run, 1, OPF_FUNCTION_NOT_SAMPLED);
  }
  g_autoptr(OpfFindings) findings = find_with(&run, NULL);
  g_autofree char *first = opf_finding_text(findings, 0), *second = opf_finding_text(findings, 1);
  const char *said[] = {first, second, NULL};
  g_assert_true(g_strv_contains(said, "500 runs of true took 500 of 500 ms"));
  g_assert_cmpuint(opf_find_unsampled(findings->filter->profile, CPU).resolving_frequency, >, 9000);
}

static void test_only_other_programs_make_the_cpu_the_cause(void)
{
  Run crowded = run_new(), busy = run_new();

  process(&crowded, "app", 0);
  works(&crowded, 250, "spin:1");
  waits(&crowded, 750, "spin:1", OPF_CAUSE_PREEMPTED);
  assert_finds(&crowded, "75.0% of 1.00 s is spent waiting for a CPU\n"
                         "25.0% of 1.00 s is under spin, app.c:1");

  process(&busy, "app", 0);
  for (guint i = 0; i < 8; i++) {
    thread(&busy, "worker");
    waits(&busy, i / 2 * 200, "spin:1", OPF_CAUSE_PREEMPTED);
    works(&busy, 200, "spin:1");
  }
  assert_finds(&busy, "100% of 800 ms is under spin, app.c:1");
}

static void test_branches_are_named_where_no_function_stands_out(void)
{
  Run run = run_new();

  process(&run, "app", 0);
  for (guint i = 0; i < 50; i++) {
    g_autofree char *stack =
        g_strdup_printf("start;main:1;%s;f%u:%u", i < 30 ? "parse:2" : "emit:3", i, i + 9);
    works(&run, 20, stack);
  }
  assert_finds(&run, "60.0% of 1.00 s is under parse\n40.0% of 1.00 s is under emit");
}

static void compile(Run *run, const char *command, guint ms)
{
  static const char *const phases[] = {"c_parse_file()",
                                       "c_parse_file()",
                                       "c_parse_file()",
                                       "c_parse_file();instantiate_pending_templates(int)",
                                       "finish;instantiate_pending_templates(int)",
                                       "finish;instantiate_pending_templates(int)",
                                       "finish;instantiate_pending_templates(int)",
                                       "finish;instantiate_pending_templates(int)",
                                       "finish;instantiate_pending_templates(int)",
                                       "exit"};

  process(run, command, 0);
  for (guint i = 0; i < G_N_ELEMENTS(phases); i++) {
    g_autofree char *stack = g_strdup_printf("main;%s;f%u", phases[i], i);
    works(run, ms / G_N_ELEMENTS(phases), stack);
  }
}

static void test_phases_are_named_for_one_compiler_but_not_in_a_build(void)
{
  Run single = run_new(), build = run_new();

  process(&single, "g++", 0);
  waits(&single, 1000, "wait", OPF_CAUSE_CHILD);
  compile(&single, "cc1plus a.cpp", 1000);
  assert_finds(&single, "cc1plus a.cpp took 1.00 of 1.00 s\n"
                        "60.0% of 1.00 s goes to instantiating templates\n"
                        "30.0% of 1.00 s goes to parsing");

  process(&build, "make", 0);
  waits(&build, 1000, "wait", OPF_CAUSE_CHILD);
  compile(&build, "cc1plus a.cpp", 1000);
  compile(&build, "cc1plus b.cpp", 500);
  assert_finds(&build, "cc1plus a.cpp took 1.00 of 1.00 s\ncc1plus b.cpp took 500 ms of 1.00 s");
}

static void test_a_step_whose_command_was_missed_has_its_id(void)
{
  Run run = run_new();

  process(&run, "make", 0);
  waits(&run, 1000, "wait", OPF_CAUSE_CHILD);
  process(&run, "cc1 -o /tmp/ccFgWggp.s a.c", 0);
  works(&run, 1000, "parse");
  process(&run, "cc1", 0);
  works(&run, 500, "parse");
  assert_finds(&run, "cc1 a.c took 1.00 of 1.00 s\ncc1 (102) took 500 ms of 1.00 s");
}

static void test_a_step_is_called_after_its_drivers_only_file(void)
{
  Run single = run_new(), several = run_new();

  process(&single, "gcc -c a.c", 0);
  waits(&single, 1000, "wait", OPF_CAUSE_CHILD);
  process(&single, "cc1", 0);
  works(&single, 1000, "parse");
  assert_finds(&single, "cc1 a.c took 1.00 of 1.00 s");

  process(&several, "gcc -c a.c b.c", 0);
  waits(&several, 1000, "wait", OPF_CAUSE_CHILD);
  process(&several, "cc1", 0);
  works(&several, 1000, "parse");
  assert_finds(&several, "cc1 took 1.00 of 1.00 s");
}

static void test_no_small_function_of_a_build_is_selected(void)
{
  Run run = run_new();

  process(&run, "make", 0);
  waits(&run, 500, "wait", OPF_CAUSE_CHILD);
  process(&run, "cc1 a.c", 0);
  for (guint i = 0; i < 50; i++) {
    g_autofree char *stack = g_strdup_printf("main;f%u", i);
    works(&run, 10, stack);
  }
  g_autoptr(OpfFindings) findings = find_with(&run, NULL);
  g_assert_cmpuint(opf_findings_shown_code(findings)->function, ==, OPF_NONE);
}

static void test_the_account_adds_up(void)
{
  static const char *const stacks[] = {"main:1", "main:2;memcpy", OPF_FUNCTION_KERNEL,
                                       OPF_FUNCTION_NOT_SAMPLED};
  g_autoptr(GRand) random = g_rand_new_with_seed(16);

  for (int round = 0; round < 30; round++) {
    Run run = run_new();
    guint n_threads = (guint)g_rand_int_range(random, 1, 6);

    for (guint i = 0; i < n_threads; i++) {
      i == 0 ? process(&run, "app", 0) : thread(&run, "worker");
      for (guint left = 500, ms; left > 0; left -= ms) {
        ms = (guint)g_rand_int_range(random, 1, (gint32)MIN(left, 40) + 1);
        if (g_rand_boolean(random))
          works(&run, ms, stacks[g_rand_int_range(random, 0, G_N_ELEMENTS(stacks))]);
        else
          waits_for(&run, ms, "main:3",
                    (OpfCause){.kind = (guint32)g_rand_int_range(random, 0, OPF_N_CAUSE_KINDS),
                               .thread = (guint32)g_rand_int_range(random, 0, (gint32)i + 1)});
      }
    }
    g_autoptr(OpfFindings) findings = find_with(&run, NULL);
    const OpfRunAccount *account = findings->account;
    g_assert_cmpfloat_with_epsilon(account->run.total, 500.0 * MS, 1000);
    for (guint i = 0; i < n_threads; i++)
      g_assert_cmpfloat(account->threads[i + 1].total, ==, 500.0 * MS);
    for (guint i = 0; i < findings->length; i++)
      g_assert_true(findings->list[i].function == OPF_NONE ||
                    findings->list[i].weight > 0.02 * findings->whole);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/account/sleep", test_a_sleep_comes_before_lesser_work);
  g_test_add_func("/account/range", test_findings_follow_the_time_range);
  g_test_add_func("/account/part", test_a_part_filters_samples_and_leaves_the_findings);
  g_test_add_func("/account/reuse", test_the_account_is_reused_only_for_the_same_samples);
  g_test_add_func("/account/kernel", test_kernel_time_is_charged_to_no_function);
  g_test_add_func("/account/hand-on", test_joins_parked_workers_and_timers_hand_the_blame_on);
  g_test_add_func("/account/brief", test_a_timer_gets_no_blame_between_brief_threads);
  g_test_add_func("/account/pooled", test_pooled_waits_go_between_the_samples_before_them);
  g_test_add_func("/account/idle", test_an_event_loop_is_idle);
  g_test_add_func("/account/lock", test_a_lock_names_what_its_holder_did_meanwhile);
  g_test_add_func("/account/short-waits", test_short_waits_blame_only_code_that_takes_the_lock);
  g_test_add_func("/account/build", test_a_build_names_its_longest_step_and_no_secret);
  g_test_add_func("/account/phases", test_phases_are_named_for_one_compiler_but_not_in_a_build);
  g_test_add_func("/account/namesakes", test_a_step_whose_command_was_missed_has_its_id);
  g_test_add_func("/account/driver", test_a_step_is_called_after_its_drivers_only_file);
  g_test_add_func("/account/stray", test_no_small_function_of_a_build_is_selected);
  g_test_add_func("/account/short", test_short_processes_add_up_and_ask_for_a_rate);
  g_test_add_func("/account/preempted", test_only_other_programs_make_the_cpu_the_cause);
  g_test_add_func("/account/branches", test_branches_are_named_where_no_function_stands_out);
  g_test_add_func("/account/sum", test_the_account_adds_up);
  return g_test_run();
}
