#include "state/completion.h"

#include <glib/gstdio.h>

#include "fixture.h"
#include "state/command-line.h"

static char *complete(const char *line)
{
  g_autoptr(OpfCompletion) completion = opf_completion_new(line, g_get_home_dir());
  return g_strconcat(line, completion->addition, NULL);
}

static void test_programs_and_paths(Fixture *fixture)
{
  static const char *const cases[][2] = {
      {"zq-t", "zq-tool "},
      {"A=1 B= zq-t", "A=1 B= zq-tool "},
      {"a | zq-t", "a | zq-tool "},
      {"a zq-t", "a zq-t"},
      {"zq-o", "zq-own "},
      {"./zq-", "./zq-own "},
      {"a <zq-n", "a <zq-notes "},
      {"a --in=zq-n", "a --in=zq-notes "},
      {"IN=zq-n", "IN=zq-notes "},
      {"a ~/da", "a ~/data/"},
      {"a '~/da", "a '~/da"},
      {"a data/", "a data/caf"},
      {"a data/.", "a data/.hidden "},
      {"a ", "a "},
      {"a missing/x", "a missing/x"},
  };
  static const char *const files[] = {"bin/zq-tool", "zq-own",       "data/café",
                                      "data/cafè",   "data/.hidden", "data/\xff"};
  g_autofree char *old_path = g_strdup(g_getenv("PATH"));
  g_autofree char *path = g_build_filename(g_get_home_dir(), "bin", NULL);
  g_autofree char *notes = write_file("zq-notes", "");

  g_assert_cmpint(g_chmod(notes, 0600), ==, 0);
  for (gsize i = 0; i < G_N_ELEMENTS(files); i++)
    g_free(write_file(files[i], ""));
  g_setenv("PATH", path, TRUE);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *line = complete(cases[i][0]);
    g_assert_cmpstr(line, ==, cases[i][1]);
  }
  g_setenv("PATH", old_path, TRUE);
}

static void test_any_name_reaches_the_program_whole(Fixture *fixture)
{
  static const char signs[] = " '\"\\$`|&;<>(){}*?[]#~=!a";
  static const char *const quotes[] = {"", "'", "\""};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (guint i = 0; i < 150; i++) {
    g_autoptr(OpfRecordOptions) options = opf_record_options_new();
    g_autoptr(GString) name = g_string_new(NULL);

    g_string_printf(name, "n%03u", i);
    g_autofree char *typed = g_strconcat("app ", quotes[i % 3], name->str, NULL);
    while (name->len < 10)
      g_string_append_c(name, signs[g_rand_int_range(random, 0, sizeof signs - 1)]);
    g_free(write_file(name->str, ""));
    g_autofree char *line = complete(typed);
    g_assert_true(opf_command_line_apply(line, options, NULL));
    g_assert_cmpstrv(options->command, ((const char *[]){"app", name->str, NULL}));
  }
}

int main(int argc, char **argv)
{
  init_tests(&argc, &argv);
  add_test("/completion/programs-and-paths", test_programs_and_paths);
  add_test("/completion/quoting", test_any_name_reaches_the_program_whole);
  return g_test_run();
}
