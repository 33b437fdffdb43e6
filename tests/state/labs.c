/* A student's work on a lab that a teacher has added. */
#include <unistd.h>

#include "events/event-info.h"
#include "fixture.h"
#include "state/lab-answers.h"
#include "state/lab-work.h"
#include "state/opening.h"

#define PROGRAM "int main(void)\n{\n  return 0;\n}\n"
#define BROKEN_PROGRAM "int main(void)\n{\n  return missing;\n}\n"

static void write_lab_file(const char *id, const char *name, const char *text)
{
  g_autofree char *path =
      g_build_filename(g_get_user_data_dir(), "opflame", "labs", id, name, NULL);
  g_free(write_file(path, text));
}

static void add_lab(const char *id, const char *more_keys)
{
  g_autofree char *keys = g_strconcat("[Lab]\nCommand=./go\nSource=go.c\n", more_keys, NULL);

  write_lab_file(id, "lab.ini", keys);
  write_lab_file(id, "guide.md", "# A lab\n");
  write_lab_file(id, "Makefile", "go: go.c\n");
  write_lab_file(id, "go.c", PROGRAM);
}

static void open_lab(Fixture *fixture, OpfLabWork *work, const char *id)
{
  g_autoptr(GPtrArray) labs = opf_labs_list();

  for (guint i = 0; i < labs->len; i++)
    if (g_str_equal(((OpfLab *)labs->pdata[i])->id, id))
      opf_lab_work_open(work, labs->pdata[i]);
  settle(fixture);
}

static char *read_students_file(OpfLabWork *work, const char *name)
{
  g_autofree char *path = g_build_filename(opf_lab_work_get_folder(work), name, NULL);
  char *text = NULL;

  g_file_get_contents(path, &text, NULL, NULL);
  return text;
}

static void test_opening_again_keeps_the_students_work(Fixture *fixture)
{
  g_autoptr(OpfLabWork) work = opf_lab_work_new(fixture->state, fixture->runs);

  add_lab("own", "");
  g_free(write_file("opflame-labs/own/go.c", BROKEN_PROGRAM));
  open_lab(fixture, work, "own");
  g_autofree char *source = read_students_file(work, "go.c");
  g_autofree char *guide = read_students_file(work, "guide.md");
  g_assert_cmpstr(source, ==, BROKEN_PROGRAM);
  g_assert_cmpstr(guide, ==, "# A lab\n");
  g_assert_null(read_students_file(work, "lab.ini"));
  g_autofree char *script = g_build_filename(opf_lab_work_get_folder(work), "Makefile", NULL);
  g_assert_true(g_file_test(script, G_FILE_TEST_IS_EXECUTABLE)); /* as write_file() made it */
}

static void count(guint *n_builds)
{
  ++*n_builds;
}

static void test_only_a_good_build_leads_to_a_recording(Fixture *fixture)
{
  g_autoptr(OpfLabWork) work = opf_lab_work_new(fixture->state, fixture->runs);
  guint n_builds = 0;

  g_signal_connect_swapped(work, "built", G_CALLBACK(count), &n_builds);
  add_lab("own", "");
  write_lab_file("own", "go.c", BROKEN_PROGRAM);
  open_lab(fixture, work, "own");
  opf_lab_work_build(work);
  settle(fixture);
  g_assert_cmpuint(n_builds, ==, 0);
  g_assert_cmpuint(opf_lab_build_first_error(opf_lab_work_get_build(work))->line, ==, 3);
  ASSERT_CONTAINS(opf_lab_work_get_build(work)->messages, "missing");

  g_free(write_file("opflame-labs/own/go.c", PROGRAM));
  for (guint i = 1; i <= 2; i++) {
    opf_lab_work_build(work);
    settle(fixture);
    g_assert_cmpuint(n_builds, ==, i);
    g_assert_cmpint(opf_lab_work_get_build(work)->was_needed, ==, i == 1);
  }
}

static gboolean is_available(const char *event)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(OpfEventReview) review =
      opf_events_review((const char *[]){event, NULL}, OPF_EVENTS_SAMPLED, access, NULL);
  return review && ((OpfEventInfo *)review->events->pdata[0])->availability == OPF_AVAILABLE;
}

static void test_a_lab_samples_only_events_that_exist_and_gives_the_old_ones_back(Fixture *fixture)
{
  g_autoptr(OpfLabWork) work = opf_lab_work_new(fixture->state, fixture->runs);
  g_autoptr(OpfRecordOptions) before = opf_record_options_new();

  if (!is_available("page-faults")) {
    g_test_skip("this user cannot sample page faults");
    return;
  }
  before->events = g_strsplit("task-clock", ",", -1);
  opf_state_set_options(fixture->state, before);
  add_lab("faults", "Events=page-faults\n");
  add_lab("absent", "Events=page-faults;no-such-event\nWaiting=true\n");

  open_lab(fixture, work, "faults");
  const OpfRecordOptions *options = opf_state_get_options(fixture->state);
  g_assert_true(opf_lab_work_has_options(work, options));
  g_assert_cmpstrv(options->events, ((const char *[]){"page-faults", NULL}));

  open_lab(fixture, work, "absent");
  options = opf_state_get_options(fixture->state);
  g_assert_null(options->events);
  g_assert_true(options->off_cpu);

  opf_lab_work_close(work);
  options = opf_state_get_options(fixture->state);
  g_assert_cmpstrv(options->events, before->events);
  g_assert_false(options->off_cpu);
  g_assert_null(options->directory);
}

static void test_the_first_good_run_is_the_baseline(Fixture *fixture)
{
  static const char *const names[] = {"elsewhere", "failed", "first", "latest"};
  g_autoptr(OpfLabWork) work = opf_lab_work_new(fixture->state, fixture->runs);

  add_lab("own", "");
  open_lab(fixture, work, "own");
  for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *name = g_strconcat(names[i], ".opflame", NULL);
    OpfRun run = {.command = "./lab", .target = OPF_TARGET_COMMAND, .date = i + 1};
    run.directory = i == 0 ? "/" : opf_lab_work_get_folder(work);
    run.outcome = OPF_OUTCOME_EXITED;
    run.status = i == 1;
    g_free(save_run(fixture, name, &run, "main 1"));
    settle(fixture);
  }
  g_assert_true(g_str_has_suffix(opf_state_get_baseline(fixture->state)->path, "first.opflame"));

  opf_lab_work_close(work);
  g_assert_null(opf_state_get_baseline(fixture->state)->profile);
  open_lab(fixture, work, "own");
  g_assert_true(g_str_has_suffix(opf_state_get_baseline(fixture->state)->path, "first.opflame"));
  g_assert_true(g_str_has_suffix(opf_state_get_document(fixture->state)->path, "latest.opflame"));
}

static void test_a_file_in_the_way_is_named(Fixture *fixture)
{
  g_autoptr(OpfLabWork) work = opf_lab_work_new(fixture->state, fixture->runs);

  add_lab("own", "");
  g_free(write_file("opflame-labs/own", "mine"));
  open_lab(fixture, work, "own");
  g_assert_null(opf_lab_work_get_lab(work));
  ASSERT_CONTAINS(fixture->problems->str, "opflame-labs/own");
  ASSERT_CONTAINS(fixture->problems->str, "Not a directory");
}

static void test_errors_have_their_lines_in_any_of_the_labs_files(Fixture *fixture)
{
  static const struct {
    const char *said, *name;
    guint32 line;
  } cases[] = {
      {"go.c:1:2: warning: w\ngo.c:2:1: note: n\ngo.h:7:3: error: e", "go.h", 7},
      {"/usr/include/stdio.h:9:1: error: e\n./go.c:4:1: erreur: e", "go.c", 4},
      {"/usr/bin/ld: go.c:5: undefined reference to f", "go.c", 5},
      {"  File \"<string>\", line 1\n  File \"go.c\", line 6\nSyntaxError: e", "go.c", 6},
  };
  g_autoptr(OpfLabWork) work = opf_lab_work_new(fixture->state, fixture->runs);

  add_lab("own", "Build=cat said; false\n");
  write_lab_file("own", "go.h", "");
  open_lab(fixture, work, "own");
  g_autofree char *makefile = g_build_filename(opf_lab_work_get_folder(work), "Makefile", NULL);
  g_assert_cmpint(unlink(makefile), ==, 0);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_free(write_file("opflame-labs/own/said", cases[i].said));
    opf_lab_work_build(work);
    settle(fixture);
    const OpfDiagnostic *error = opf_lab_build_first_error(opf_lab_work_get_build(work));
    g_assert_true(g_str_has_suffix(error->path, cases[i].name));
    g_assert_cmpuint(error->line, ==, cases[i].line);
  }
}

static void test_runs_are_judged_against_the_first_of_their_kind(Fixture *fixture)
{
  static const struct {
    guint64 time;
    guint32 status;
    const char *caches, *baseline;
    OpfLabOutcome outcome;
  } runs[] = {
      {900, 0, "", "0.opflame", OPF_LAB_MEASURED},
      {400, 0, "", "0.opflame", OPF_LAB_SHORT_OF_GOAL},
      {1, 7, "", "0.opflame", OPF_LAB_WRONG},
      {1, 2, "", "0.opflame", OPF_LAB_FAILED},
      {1, 0, "LL=1", "4.opflame", OPF_LAB_MEASURED},
      {300, 0, "", "0.opflame", OPF_LAB_REACHED},
  };
  g_autoptr(OpfLabWork) work = opf_lab_work_new(fixture->state, fixture->runs);

  add_lab("own", "Gain=3\nWrongAnswer=7\n");
  open_lab(fixture, work, "own");
  g_assert_false(opf_lab_work_has_baseline(work));
  for (guint i = 0; i < G_N_ELEMENTS(runs); i++) {
    g_autofree char *name = g_strdup_printf("%u.opflame", i);
    OpfRun run = {"./go",
                  opf_lab_work_get_folder(work),
                  .target = OPF_TARGET_COMMAND,
                  .outcome = OPF_OUTCOME_EXITED,
                  .status = runs[i].status,
                  .date = i + 1,
                  .user_time = runs[i].time,
                  .simulated_caches = runs[i].caches};
    g_free(save_run(fixture, name, &run, "main 1"));
    settle(fixture);
    opf_open_run(fixture->state, opf_runs_get(fixture->runs, 0));
    settle(fixture);
    g_assert_true(g_str_has_suffix(opf_state_get_baseline(fixture->state)->path, runs[i].baseline));
    g_assert_cmpint(opf_lab_work_get_result(work)->outcome, ==, runs[i].outcome);
  }
}

static void test_answers_come_back_whole_and_a_damaged_file_is_kept(Fixture *fixture)
{
  static const char answer[] = " two lines\n[with] = signs; \\ # é\t";
  g_autofree char *path = write_file("lab/answers.ini", "not a key file");
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *old = g_strconcat(path, ".old", NULL);

  g_assert_true(opf_lab_answer_set(folder, "2-find 1", "Why?", answer, NULL));
  g_assert_true(opf_lab_answer_set(folder, "2-find 2", "How?", "so", NULL));
  g_autofree char *kept = opf_lab_answer_get(folder, "2-find 1");
  g_assert_cmpstr(kept, ==, answer);
  g_assert_true(g_file_test(old, G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv)
{
  init_tests(&argc, &argv);
  add_test("/labs/copy", test_opening_again_keeps_the_students_work);
  add_test("/labs/build", test_only_a_good_build_leads_to_a_recording);
  add_test("/labs/events", test_a_lab_samples_only_events_that_exist_and_gives_the_old_ones_back);
  add_test("/labs/baseline", test_the_first_good_run_is_the_baseline);
  add_test("/labs/in-the-way", test_a_file_in_the_way_is_named);
  add_test("/labs/errors", test_errors_have_their_lines_in_any_of_the_labs_files);
  add_test("/labs/goal", test_runs_are_judged_against_the_first_of_their_kind);
  add_test("/labs/answers", test_answers_come_back_whole_and_a_damaged_file_is_kept);
  return g_test_run();
}
