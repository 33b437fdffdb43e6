#include "fixture.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/fd.h"
#include "base/units.h"
#include "capture/writer.h"
#include "model/builder.h"
#include "state/settings.h"

/* Each test makes `home` anew. G_TEST_OPTION_ISOLATE_DIRS would do that too, but it leaks. */
static char *scratch, *home;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
  return remove(path);
}

static void remove_scratch(void)
{
  rmdir(scratch);
}

static void on_changed(Fixture *fixture, guint changes)
{
  fixture->changes |= changes;
}

static void on_problem(Fixture *fixture, const OpfProblem *problem)
{
  const char *action = problem->remedies[0].action;
  g_string_append_printf(fixture->problems, "%s: %s: %s\n", problem->title ? problem->title : "",
                         problem->message, action ? action : "");
}

static void on_notice(Fixture *fixture, const char *text)
{
  g_string_append_printf(fixture->notices, "%s\n", text);
}

/* Settings in memory last as long as the process. */
static GSettings *new_default_settings(void)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(GSettingsSchema) schema = NULL;
  GSettings *settings = opf_settings_new(&error);

  g_assert_no_error(error);
  g_object_get(settings, "settings-schema", &schema, NULL);
  g_auto(GStrv) keys = g_settings_schema_list_keys(schema);
  for (char **key = keys; *key; key++)
    g_settings_reset(settings, *key);
  return settings;
}

static void set_up(Fixture *fixture, gconstpointer test)
{
  g_assert_cmpint(mkdir(home, 0700), ==, 0);
  fixture->settings = new_default_settings();
  fixture->state = opf_state_new(fixture->settings);
  fixture->runs = opf_runs_new(fixture->state);
  fixture->problems = g_string_new(NULL);
  fixture->notices = g_string_new(NULL);
  g_signal_connect_swapped(fixture->state, "changed", G_CALLBACK(on_changed), fixture);
  g_signal_connect_swapped(fixture->state, "problem", G_CALLBACK(on_problem), fixture);
  g_signal_connect_swapped(fixture->state, "notice", G_CALLBACK(on_notice), fixture);
  settle(fixture);
}

static void run_test(Fixture *fixture, gconstpointer test)
{
  ((void (*)(Fixture *))test)(fixture);
}

static void tear_down(Fixture *fixture, gconstpointer test)
{
  settle(fixture);
  g_assert_finalize_object(fixture->runs);
  g_assert_finalize_object(fixture->state);
  g_object_unref(fixture->settings);
  g_string_free(fixture->problems, TRUE);
  g_string_free(fixture->notices, TRUE);
  g_assert_cmpint(nftw(home, remove_entry, 16, FTW_DEPTH | FTW_PHYS), ==, 0);
}

void init_tests(int *argc, char ***argv)
{
  scratch = g_dir_make_tmp("opflame-state-XXXXXX", NULL);
  g_assert_nonnull(scratch);
  atexit(remove_scratch);
  home = g_build_filename(scratch, "home", NULL);
  g_setenv("HOME", home, TRUE);
  g_unsetenv("XDG_DATA_HOME");
  g_setenv("GSETTINGS_BACKEND", "memory", TRUE);
  g_setenv("GIO_USE_VFS", "local", TRUE);
  g_test_init(argc, argv, NULL);
}

void add_test(const char *path, void (*test)(Fixture *))
{
  g_test_add(path, Fixture, test, set_up, run_test, tear_down);
}

OpfChanges settle(Fixture *fixture)
{
  AWAIT(!opf_jobs_are_running(opf_state_get_jobs(fixture->state)) && !g_main_context_pending(NULL));
  OpfChanges changes = fixture->changes;
  fixture->changes = 0;
  return changes;
}

static void add_sample(OpfBuilder *builder, OpfThreadId thread, const char *line)
{
  OpfModuleId module = opf_builder_module(builder, "/home/u/app", NULL, OPF_MODULE_BINARY);
  g_auto(GStrv) parts = g_strsplit(line, " ", 2);
  g_auto(GStrv) names = g_strsplit(parts[0], ";", -1);
  OpfSample sample = {.time = 1, .stack = OPF_NONE, .thread = thread, .cpu = OPF_NO_CPU};

  sample.weight = sample.count = g_ascii_strtoull(parts[1], NULL, 10);
  for (char **name = names; *name; name++)
    sample.stack = opf_builder_stack(
        builder, sample.stack, opf_builder_named_frame(builder, module, OPF_NO_ADDRESS, *name));
  opf_builder_add_sample(builder, opf_builder_event(builder, "faults", OPF_UNIT_EVENTS), &sample);
}

OpfProfile *new_profile(const OpfRun *run, const char *stacks)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_auto(GStrv) lines = g_strsplit(stacks, ",", -1);
  OpfProcess process = {.name = "app", .parent = OPF_NONE, .pid = 100};
  OpfThread thread = {.name = "app", .tid = 100};

  process.run = opf_builder_add(builder, OPF_TABLE_RUNS, run);
  thread.process = opf_builder_add(builder, OPF_TABLE_PROCESSES, &process);
  OpfThreadId id = opf_builder_add(builder, OPF_TABLE_THREADS, &thread);
  for (char **line = lines; *line; line++)
    add_sample(builder, id, *line);
  return opf_builder_snapshot(builder);
}

char *save_run(Fixture *fixture, const char *name, const OpfRun *run, const char *stacks)
{
  g_autoptr(OpfProfile) profile = new_profile(run, stacks);
  char *path = g_build_filename(opf_runs_get_folder(fixture->runs), name, NULL);
  g_auto(OpfFd) fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

  g_assert_true(opf_capture_write(profile, fd, NULL));
  opf_runs_refresh(fixture->runs);
  return path;
}

char *write_file(const char *name, const char *text)
{
  char *path = g_canonicalize_filename(name, g_get_home_dir());
  g_autofree char *folder = g_path_get_dirname(path);

  g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
  g_assert_true(
      g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0700, NULL));
  return path;
}

int shown_weight(Fixture *fixture)
{
  AWAIT(!opf_jobs_are_running(opf_state_get_jobs(fixture->state)));
  g_assert_nonnull(opf_state_get_filter(fixture->state));
  return (int)opf_state_get_filter(fixture->state)->cost.weight;
}
