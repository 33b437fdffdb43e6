#include <glib/gstdio.h>

#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "present/messages/amounts.h"

static void assert_takes(char *actual, const char *expected)
{
  g_assert_cmpstr(actual, ==, expected);
  g_free(actual);
}

static char *random_text(GRand *random)
{
  static const char *const pieces[] = {
      "a", " ",   "'", "\"",       "$(x)",         "\n", "\x1b[2J", "\xff",
      "é", "<b>", "&", "\xc2\x9b", "\xef\xbf\xbf", "\\", ";",       "="};
  GString *text = g_string_new(NULL);
  for (int n = g_rand_int_range(random, 0, 6); n > 0; n--)
    g_string_append(text, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
  return g_string_free(text, FALSE);
}

static void test_text_stays_text(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (guint round = 0; round < 2000; round++) {
    g_autofree char *text = random_text(random);
    g_autofree char *plain = opf_text_plain(text), *markup = opf_text_markup(text);
    g_assert_true(g_utf8_validate(plain, -1, NULL));
    for (const char *at = plain; *at; at = g_utf8_next_char(at))
      g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    g_assert_null(strpbrk(markup, "<>\"'"));

    const char *const argv[] = {"program", text, NULL};
    g_autofree char *line = opf_text_join_command(argv);
    g_auto(GStrv) again = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &again, NULL));
    g_assert_cmpstrv(again, argv);
  }
}

static void test_csv(void)
{
  g_autoptr(GString) line = g_string_new(NULL);
  opf_text_append_csv(line, "=f(\"a\", b)");
  g_assert_cmpstr(line->str, ==, "\"'=f(\"\"a\"\", b)\"");
}

static void test_units(void)
{
  assert_takes(opf_format_duration(1935e6), "1.94 s");
  assert_takes(opf_format_duration(999.7e6), "1.00 s");
  assert_takes(opf_format_duration(310e3), "310 µs");
  assert_takes(opf_format_weight(3.2e6, OPF_UNIT_EVENTS), "3.20 M events");
  assert_takes(opf_format_weight(3.2e6, opf_shown_unit("simulated-l1-misses", OPF_UNIT_EVENTS)),
               "3.20 M misses");
  assert_takes(opf_format_weight(1, opf_shown_unit("cycles:u", OPF_UNIT_EVENTS)), "1 cycle");
  assert_takes(opf_format_weight(2, opf_shown_unit("dtlb_misses.walk_active", OPF_UNIT_EVENTS)),
               "2 events");
  g_assert_cmpstr(opf_shown_unit("stalled-cycles", "seconds"), ==, "seconds");
  assert_takes(opf_format_weight(1, "samples"), "1 sample");
  assert_takes(opf_format_weight(0.5, "seconds"), "500 ms");
  assert_takes(opf_format_share(1, 1e6), "<0.1%");
  assert_takes(opf_format_share(971, 1000), "97.1%");
  assert_takes(opf_format_share(1, 0), "0%");
}

static void test_plural_follows_what_is_shown(void)
{
  assert_takes(opf_format_weight(1.5, OPF_UNIT_EVENTS), "1.50 events");
  g_assert_cmpuint(opf_count_plural(21), ==, 21);
  g_assert_cmpuint(opf_count_plural(120.7), ==, 121);
  g_assert_cmpuint(opf_count_plural(999.7), ==, 1000);
  g_assert_cmpuint(opf_count_plural(1001), ==, 1000);
}

static void test_typed_numbers(void)
{
  static const struct {
    const char *text;
    gboolean is_whole;
    double value; /* -1 for no number */
  } cases[] = {
      {"2.5", FALSE, 2.5},      {" 2,5 ", FALSE, 2.5},      {"1,250", FALSE, 1.25},
      {"1,250", TRUE, 1250},    {"1.250", TRUE, 1250},      {"10 000", TRUE, 10000},
      {"1,000,000", TRUE, 1e6}, {"1\u202f000", TRUE, 1000}, {"", TRUE, -1},
      {"Automatic", TRUE, -1},  {"1,2,3", FALSE, -1},       {".", FALSE, -1},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    double value;
    gboolean is_number = opf_parse_typed_number(cases[i].text, cases[i].is_whole, &value);
    g_assert_cmpfloat(is_number ? value : -1, ==, cases[i].value);
  }
}

static void test_output_replaces_only_on_commit(void)
{
  g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
  g_autofree char *path = g_build_filename(folder, "file", NULL);

  g_assert_true(g_file_set_contents(path, "old", -1, NULL));
  for (int commit = 0; commit < 2; commit++) {
    OpfOutput *output = opf_output_open(path, OPF_MODE_SHARED, NULL);
    char *content;
    fputs("new", opf_output_stream(output));
    g_assert_true(!commit || opf_output_commit(output, NULL));
    opf_output_free(output);
    g_assert_true(g_file_get_contents(path, &content, NULL, NULL));
    assert_takes(content, commit ? "new" : "old");
  }
  g_unlink(path);
  g_assert_cmpint(g_rmdir(folder), ==, 0);

  g_autoptr(OpfOutput) full = opf_output_open("/dev/full", OPF_MODE_SHARED, NULL);
  fputs("lost", opf_output_stream(full));
  g_assert_false(opf_output_commit(full, NULL));
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/base/text-stays-text", test_text_stays_text);
  g_test_add_func("/base/csv", test_csv);
  g_test_add_func("/base/units", test_units);
  g_test_add_func("/base/plural", test_plural_follows_what_is_shown);
  g_test_add_func("/base/typed-numbers", test_typed_numbers);
  g_test_add_func("/base/output", test_output_replaces_only_on_commit);
  return g_test_run();
}
