#include "state/command-line.h"

#include "base/error.h"
#include "fixture.h"

/* `words` has a "," between each two. */
static void assert_runs(const char *line, const char *words)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();
  g_autoptr(GError) error = NULL;

  options->directory = g_strdup(g_get_home_dir());
  opf_command_line_apply(line, options, &error);
  g_assert_no_error(error);
  g_autofree char *found = options->command ? g_strjoinv(",", options->command) : NULL;
  g_assert_cmpstr(found, ==, words);
}

static void test_plain_commands_run_directly(Fixture *fixture)
{
  g_autofree char *at_home = g_strconcat(g_get_home_dir(), "/my tools/show", NULL);

  assert_runs(" \t", NULL);
  assert_runs("  ./app  one two ", "./app,one,two");
  assert_runs("./app 'a  b' \\* \"c|d\" '$HOME' ''", "./app,a  b,*,c|d,$HOME,");
  assert_runs("~/'my tools'/show", at_home);
}

static void test_the_shells_syntax_runs_through_it(Fixture *fixture)
{
  static const char *const lines[] = {"a | b", "a > out", "a < in", "a; b",     "a && b",
                                      "a *.c", "a $X",    "a `b`",  "a \"$X\"", "a # note"};

  for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
    g_autofree char *words = g_strconcat("/bin/sh,-c,", lines[i], NULL);
    g_autofree char *quoted = g_shell_quote(lines[i]);
    g_autofree char *stored = g_strconcat("/bin/sh -c ", quoted, NULL);
    g_autofree char *typed = opf_command_line_of_run(stored);
    assert_runs(lines[i], words);
    g_assert_cmpstr(typed, ==, lines[i]);
  }
}

static void test_own_programs_need_no_dot_and_no_quotes(Fixture *fixture)
{
  g_autofree char *awkward = write_file("my tools/a (copy)", "");

  g_free(write_file("own-program", ""));
  g_free(write_file("sh", ""));
  assert_runs(awkward, awkward);
  assert_runs("own-program x", "./own-program,x");
  assert_runs("sh x", "sh,x");
  assert_runs("no-such-program x", "no-such-program,x");
}

static void test_variables_join_the_environment(Fixture *fixture)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();

  g_assert_true(opf_command_line_apply_variables("PLACE='far away' A=1", options, NULL));
  g_assert_true(opf_command_line_apply("A=x=y ./app B=2", options, NULL));
  g_assert_cmpstrv(options->command, ((const char *[]){"./app", "B=2", NULL}));
  g_assert_cmpstr(g_environ_getenv(options->environment, "PLACE"), ==, "far away");
  g_assert_cmpstr(g_environ_getenv(options->environment, "A"), ==, "x=y");
  g_assert_cmpstr(g_environ_getenv(options->environment, "PATH"), ==, g_getenv("PATH"));
}

static void test_mistakes_are_named(Fixture *fixture)
{
  static const struct {
    gboolean (*apply)(const char *, OpfRecordOptions *, GError **);
    const char *line, *cause;
  } cases[] = {
      {opf_command_line_apply, "echo 'open", "quotation"},
      {opf_command_line_apply, "A=1", "must follow"},
      {opf_command_line_apply_variables, "A=1 stray", "stray"},
      {opf_command_line_apply_variables, "A=$(echo run)", "quotation"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(OpfRecordOptions) options = opf_record_options_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(cases[i].apply(cases[i].line, options, &error));
    g_assert_error(error, OPF_ERROR, OPF_ERROR_USAGE);
    ASSERT_CONTAINS(error->message, cases[i].cause);
  }
}

static void test_a_run_is_named_for_its_program(Fixture *fixture)
{
  static const char *const commands[] = {"app", "/opt/app -x", "A=1 './my tools/app' b",
                                         "/bin/sh -c './app | sort'"};

  for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_autofree char *program = opf_command_line_program(commands[i]);
    g_assert_cmpstr(program, ==, "app");
  }
}

int main(int argc, char **argv)
{
  init_tests(&argc, &argv);
  add_test("/command-line/plain", test_plain_commands_run_directly);
  add_test("/command-line/shell", test_the_shells_syntax_runs_through_it);
  add_test("/command-line/own-programs", test_own_programs_need_no_dot_and_no_quotes);
  add_test("/command-line/variables", test_variables_join_the_environment);
  add_test("/command-line/mistakes", test_mistakes_are_named);
  add_test("/command-line/program", test_a_run_is_named_for_its_program);
  return g_test_run();
}
