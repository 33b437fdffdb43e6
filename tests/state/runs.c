/* The list of runs, opening files, and following a capture that still grows. */
#include <fcntl.h>
#include <stdio.h>

#include "base/fd.h"
#include "capture/writer.h"
#include "fixture.h"
#include "formats/formats.h"
#include "model/builder.h"
#include "state/live.h"
#include "state/opening.h"
#include "state/run-groups.h"

static char *save(Fixture *fixture, const char *program, guint64 date, const char *stacks)
{
  g_autofree char *name = g_strconcat(program, ".opflame", NULL);
  OpfRun run = {.command = program, .target = OPF_TARGET_COMMAND, .date = date};
  return save_run(fixture, name, &run, stacks);
}

static void assert_listed(Fixture *fixture, const char *titles)
{
  g_autoptr(GString) found = g_string_new(NULL);

  settle(fixture);
  for (guint i = 0; i < opf_runs_get_length(fixture->runs); i++)
    g_string_append_printf(found, i ? ", %s" : "%s",
                           opf_runs_get(fixture->runs, i)->document.title);
  g_assert_cmpstr(found->str, ==, titles);
}

static void open_files(Fixture *fixture, const char *first, const char *second)
{
  opf_open_paths(fixture->state, fixture->runs, (const char *[]){first, second, NULL}, NULL);
  settle(fixture);
}

static void test_saved_runs_are_listed_latest_first(Fixture *fixture)
{
  g_autofree char *junk = g_build_filename(opf_runs_get_folder(fixture->runs), "x.opflame", NULL);

  g_free(write_file(junk, "no capture"));
  g_free(save(fixture, "middle", 2, "main 2"));
  g_free(save(fixture, "oldest", 1, "main 1"));
  g_autofree char *latest = save(fixture, "latest", 3, "main 3");
  assert_listed(fixture, "latest, middle, oldest");

  open_files(fixture, latest, NULL);
  assert_listed(fixture, "latest, middle, oldest");
  opf_open_run(fixture->state, opf_runs_get(fixture->runs, 1));
  g_assert_cmpint(shown_weight(fixture), ==, 2);

  /* As another window or a file manager would. */
  g_assert_cmpint(unlink(latest), ==, 0);
  AWAIT(opf_runs_get_length(fixture->runs) == 2);
  assert_listed(fixture, "middle, oldest");
}

static void test_runs_are_grouped_by_command_and_folder(Fixture *fixture)
{
  static const char *const runs[][2] = {{"./app 1", "/a"},
                                        {"/opt/app 2", "/a"},
                                        {"./app 1", "/b"},
                                        {"./app 1", "/a"},
                                        {"./app 1", "/a"}};
  g_autofree char *elsewhere = g_build_filename(g_get_home_dir(), "sent.opflame", NULL);
  g_autoptr(GString) found = g_string_new(NULL);

  for (guint i = 0; i < G_N_ELEMENTS(runs); i++) {
    g_autofree char *name = g_strdup_printf("%u.opflame", i);
    OpfRun run = {runs[i][0], runs[i][1], .target = OPF_TARGET_COMMAND, .date = i + 1};
    g_autofree char *path = save_run(fixture, name, &run, "main 1");
    if (i == 4)
      g_assert_cmpint(rename(path, elsewhere), ==, 0);
  }
  opf_runs_refresh(fixture->runs);
  open_files(fixture, elsewhere, NULL);

  g_autoptr(GPtrArray) order = opf_runs_list_grouped(fixture->runs);
  for (guint i = 0; i < order->len; i++) {
    const OpfListedRun *run = order->pdata[i];
    g_autofree char *title = opf_listed_run_group_title(run), *name = opf_listed_run_name(run);
    if (i == 0 || !opf_listed_runs_share_group(order->pdata[i - 1], run))
      g_string_append_printf(found, "[%s] ", title);
    g_string_append_printf(found, "%s@%d ", name, (int)run->date);
  }
  g_assert_cmpstr(found->str, ==,
                  "[Opened files] sent.opflame@5 [app 1] app@4 app@1 [app 1] app@3 [app 2] app@2 ");
}

static void test_better_names_replace_a_run_unless_it_has_changed(Fixture *fixture)
{
  g_autofree char *path = save(fixture, "app", 1, "app+0x10 2");
  g_autoptr(OpfProfile) named = new_profile(&(OpfRun){.command = "app"}, "main 2");
  OpfDocument document = {named, path, (char *)"app"};

  opf_runs_rewrite(fixture->runs, &document);
  settle(fixture);
  open_files(fixture, path, NULL);
  g_assert_cmpstr(opf_state_get_profile(fixture->state)->functions[0].name, ==, "main");

  g_assert_true(opf_capture_relabel(path, &(OpfLabel){"from another window", ""}, NULL));
  opf_runs_rewrite(fixture->runs, &document);
  opf_runs_refresh(fixture->runs);
  assert_listed(fixture, "from another window");
  ASSERT_CONTAINS(fixture->problems->str, "has changed");
}

static void test_the_last_five_opened_files_stay_at_hand(Fixture *fixture)
{
  for (const char *name = "abcdefd"; *name; name++) {
    g_autofree char *path = write_file((char[]){*name, '\0'}, "main;work 4\n");
    open_files(fixture, path, NULL);
    g_assert_cmpint(unlink(path), ==, 0);
  }
  assert_listed(fixture, "d, f, e, c, b");
  opf_open_run(fixture->state, opf_runs_get(fixture->runs, 4));
  g_assert_cmpint(shown_weight(fixture), ==, 4);
  g_assert_cmpstr(opf_state_get_document(fixture->state)->title, ==, "b");

  opf_runs_remove(fixture->runs, opf_runs_get(fixture->runs, 4));
  assert_listed(fixture, "d, f, e, c");
  g_assert_null(opf_state_get_profile(fixture->state));
}

static void test_several_files_merge_and_a_bad_one_changes_nothing(Fixture *fixture)
{
  g_autofree char *first = write_file("first", "main;a 1\n");
  g_autofree char *second = write_file("second", "main;b 2\n");
  g_autofree char *letter = write_file("letter.txt", "Dear reader,\n");

  open_files(fixture, first, second);
  g_assert_cmpstr(fixture->problems->str, ==, "");
  open_files(fixture, letter, NULL);
  ASSERT_CONTAINS(fixture->problems->str, "letter.txt");
  g_assert_cmpint(shown_weight(fixture), ==, 3);
  assert_listed(fixture, "Merged profiles");
}

static void test_a_label_reaches_the_file_and_all_that_shows_it(Fixture *fixture)
{
  g_autofree char *path = save(fixture, "app", 1, "main 1");

  open_files(fixture, path, NULL);
  opf_pin_run(fixture->state, opf_runs_get(fixture->runs, 0));
  opf_runs_relabel(fixture->runs, path, &(OpfLabel){"with a set", "second try"});
  assert_listed(fixture, "with a set");
  g_assert_cmpstr(opf_state_get_document(fixture->state)->title, ==, "with a set");
  g_assert_cmpstr(opf_state_get_baseline(fixture->state)->title, ==, "with a set");
  g_assert_cmpstr(opf_profile_label(opf_state_get_profile(fixture->state)).notes, ==, "second try");
}

static void test_a_removed_run_lies_in_the_trash(Fixture *fixture)
{
  g_autofree char *path = save(fixture, "app", 1, "main 1");
  g_autofree char *trashed =
      g_build_filename(g_get_user_data_dir(), "Trash", "files", "app.opflame", NULL);

  open_files(fixture, path, NULL);
  opf_pin_run(fixture->state, opf_runs_get(fixture->runs, 0));
  opf_runs_remove(fixture->runs, opf_runs_get(fixture->runs, 0));
  assert_listed(fixture, "");
  g_assert_true(g_file_test(trashed, G_FILE_TEST_IS_REGULAR));
  g_assert_null(opf_state_get_profile(fixture->state));
  g_assert_null(opf_state_get_baseline(fixture->state)->profile);
  ASSERT_CONTAINS(fixture->notices->str, "trash");
}

/* A capture as a recorder holds it. */
typedef struct {
  char *path;
  OpfFd fd;
  OpfCaptureWriter *writer;
  OpfProfile *portion;
  OpfLive *live;
  gboolean has_ended;
} Recording;

static void add_five_samples(Recording *recording)
{
  g_assert_true(opf_capture_writer_add(recording->writer, recording->portion, NULL));
}

static void on_ended(Recording *recording)
{
  recording->has_ended = TRUE;
}

static void start_recording(Fixture *fixture, Recording *recording)
{
  recording->path = g_build_filename(opf_runs_get_folder(fixture->runs), "live.opflame", NULL);
  recording->fd = open(recording->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  g_assert_true(opf_capture_lock(recording->fd));
  recording->writer = opf_capture_writer_new(recording->fd, OPF_CAPTURE_NEW);
  recording->portion = new_profile(&(OpfRun){.command = "./live"}, "main 5");
  add_five_samples(recording);
  recording->live = opf_live_new(fixture->state, recording->path);
  g_signal_connect_swapped(recording->live, "ended", G_CALLBACK(on_ended), recording);
  g_assert_cmpint(shown_weight(fixture), ==, 5);
}

static void clear_recording(Recording *recording)
{
  g_object_unref(recording->live);
  opf_profile_unref(recording->portion);
  opf_capture_writer_free(recording->writer);
  opf_fd_clear(&recording->fd);
  g_free(recording->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, clear_recording)

static void test_a_live_view_follows_its_capture_to_the_end(Fixture *fixture)
{
  g_auto(Recording) recording = {0};

  start_recording(fixture, &recording);
  settle(fixture);
  add_five_samples(&recording);
  AWAIT(shown_weight(fixture) == 10);
  add_five_samples(&recording);
  g_assert_true(opf_capture_writer_finish(recording.writer, NULL));
  opf_live_finish(recording.live, TRUE);
  AWAIT(recording.has_ended);
  g_assert_cmpint(shown_weight(fixture), ==, 15);
  g_assert_cmpuint(opf_state_get_profile(fixture->state)->n_warnings, ==, 0);
  g_assert_cmphex(settle(fixture) & OPF_CHANGED_RUN, ==, 0);
}

static const OpfListedRun *only_run(Fixture *fixture)
{
  opf_runs_refresh(fixture->runs);
  settle(fixture);
  g_assert_cmpuint(opf_runs_get_length(fixture->runs), ==, 1);
  return opf_runs_get(fixture->runs, 0);
}

static void test_a_capture_is_interrupted_once_its_recorder_is_gone(Fixture *fixture)
{
  g_auto(Recording) recording = {0};

  start_recording(fixture, &recording);
  g_assert_true(only_run(fixture)->growing);
  g_assert_false(only_run(fixture)->interrupted);

  opf_fd_clear(&recording.fd);
  opf_live_finish(recording.live, FALSE);
  AWAIT(recording.has_ended);
  g_assert_cmpint(shown_weight(fixture), ==, 5);
  g_assert_cmpuint(opf_state_get_profile(fixture->state)->n_warnings, ==, 1);
  g_assert_false(only_run(fixture)->growing);
  g_assert_true(only_run(fixture)->interrupted);
}

static void test_discarding_brings_back_what_was_open(Fixture *fixture)
{
  g_autofree char *earlier = save(fixture, "earlier", 1, "main 77");
  g_auto(Recording) recording = {0};

  open_files(fixture, earlier, NULL);
  start_recording(fixture, &recording);
  opf_live_abandon(recording.live);
  g_assert_cmpint(shown_weight(fixture), ==, 77);
}

#define N_LARGE 9000000
#define N_MANY 600000

/* Each sample weighs 1, and every third is of the second thread. */
static char *save_large_run(guint32 n_samples)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfEventId event = opf_builder_event(builder, "samples", "count");
  char *path = write_file("large.opflame", "");
  g_auto(OpfFd) fd = open(path, O_WRONLY | O_CLOEXEC);

  opf_builder_add(builder, OPF_TABLE_PROCESSES, &(OpfProcess){.run = OPF_NONE, .parent = OPF_NONE});
  for (guint32 tid = 1; tid <= 2; tid++)
    opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){"worker", 0, tid});
  for (guint32 i = 0; i < n_samples; i++)
    opf_builder_add_sample(builder, event, &(OpfSample){0, 1, OPF_NONE, i % 3 == 0, 1});
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  g_assert_true(opf_capture_write(profile, fd, NULL));
  return path;
}

static void test_the_start_of_a_large_capture_comes_first(Fixture *fixture)
{
  g_autofree char *path = save_large_run(N_LARGE);
  g_autoptr(OpfQuery) query = opf_query_new();
  g_autoptr(OpfProfile) start = opf_open(path, &(OpfReadOptions){.start_only = TRUE}, NULL, NULL);
  OpfState *state = fixture->state;

  g_assert_true(opf_profile_is_partly_read(start));
  g_assert_cmpuint(start->samples->length, <, N_LARGE / 8);

  /* Which of the start's filter and the rest is ready first is left to chance, so this is by hand.
   */
  opf_state_open(state, &(OpfDocument){start, NULL, (char *)"large"});
  settle(fixture);
  opf_query_set_ids(query, OPF_SET_THREADS, (guint32[]){1}, 1);
  opf_state_set_query(state, query);
  g_autoptr(OpfProfile) whole = opf_open(path, NULL, NULL, NULL);
  const OpfDocument rest = {whole, (char *)"elsewhere", (char *)"large"};
  const char *zoom[] = {"worker", NULL};
  opf_state_set_zoom(state, zoom);
  g_assert_false(opf_document_is_from(opf_state_get_document(state), NULL));
  opf_state_open_rest(state, &rest);
  g_assert_cmpint(shown_weight(fixture), ==, N_LARGE / 3);
  g_assert_cmpstrv(opf_state_get_zoom(state), zoom);

  opf_state_close(state);
  opf_state_open_rest(state, &rest);
  settle(fixture);
  g_assert_null(opf_state_get_profile(state));

  opf_open_paths(state, fixture->runs, (const char *[]){path, NULL}, NULL);
  AWAIT(opf_state_get_profile(state));
  g_assert_cmpint(opf_profile_is_partly_read(opf_state_get_profile(state)), ==,
                  opf_state_get_document(state)->path == NULL);
  g_assert_cmpint(shown_weight(fixture), ==, N_LARGE);
  g_assert_false(opf_profile_is_partly_read(opf_state_get_profile(state)));
  g_assert_cmpstr(opf_state_get_document(state)->path, ==, path);
  assert_listed(fixture, "large.opflame");
}

static void note_weights(OpfState *state, OpfChanges changes, GString *notes)
{
  if (changes & (OPF_CHANGED_EARLY_FILTER | OPF_CHANGED_FILTER))
    g_string_append_printf(notes, "%.0f/%.0f/%.0f ", opf_state_get_early_filter(state)->cost.weight,
                           opf_state_get_filter(state)->cost.weight,
                           opf_state_get_findings(state)->whole);
}

static void test_a_large_filter_comes_before_its_findings(Fixture *fixture)
{
  g_autofree char *path = save_large_run(N_MANY);
  g_autoptr(OpfQuery) query = opf_query_new();
  g_autoptr(GString) notes = g_string_new(NULL);

  open_files(fixture, path, NULL);
  gulong handler = g_signal_connect(fixture->state, "changed", G_CALLBACK(note_weights), notes);
  opf_query_set_ids(query, OPF_SET_THREADS, (guint32[]){1}, 1);
  opf_state_set_query(fixture->state, query);
  settle(fixture);
  g_signal_handler_disconnect(fixture->state, handler);
  g_assert_cmpstr(notes->str, ==, "200000/600000/600000 200000/200000/200000 ");
}

int main(int argc, char **argv)
{
  init_tests(&argc, &argv);
  add_test("/runs/saved", test_saved_runs_are_listed_latest_first);
  add_test("/runs/groups", test_runs_are_grouped_by_command_and_folder);
  add_test("/runs/better-names", test_better_names_replace_a_run_unless_it_has_changed);
  add_test("/runs/opened", test_the_last_five_opened_files_stay_at_hand);
  add_test("/runs/several-and-bad", test_several_files_merge_and_a_bad_one_changes_nothing);
  add_test("/runs/large", test_the_start_of_a_large_capture_comes_first);
  add_test("/runs/early-filter", test_a_large_filter_comes_before_its_findings);
  add_test("/runs/label", test_a_label_reaches_the_file_and_all_that_shows_it);
  add_test("/runs/trash", test_a_removed_run_lies_in_the_trash);
  add_test("/runs/live", test_a_live_view_follows_its_capture_to_the_end);
  add_test("/runs/interrupted", test_a_capture_is_interrupted_once_its_recorder_is_gone);
  add_test("/runs/discard", test_discarding_brings_back_what_was_open);
  return g_test_run();
}
