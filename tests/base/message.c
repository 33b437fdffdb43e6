/* Messages keep their arguments, and whatever a file holds in the place of one can be shown. */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "present/messages/wordings.h"

#define N_ROUNDS 3000

static void assert_reads(const char *message, const char *expected)
{
  g_autofree char *text = opf_message_text(message);
  g_assert_cmpstr(text, ==, expected);
}

static char *random_text(GRand *random)
{
  static const char *const pieces[] = {"('",
                                       "'",
                                       "\"",
                                       "\\",
                                       ",",
                                       ")",
                                       " ",
                                       "%s",
                                       "%n",
                                       "é",
                                       "\n",
                                       "\x1b",
                                       "('not-elf', 'x')",
                                       "('errno', ",
                                       "int64 7",
                                       "[",
                                       "<",
                                       "('because', ",
                                       "('children-left', ",
                                       "()",
                                       "-1"};
  GString *text = g_string_new(NULL);

  for (int n = g_rand_int_range(random, 0, 9); n > 0; n--)
    g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
  return g_string_free(text, FALSE);
}

static void test_names_stay_text(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (int round = 0; round < N_ROUNDS; round++) {
    g_autofree char *module = random_text(random), *path = random_text(random);
    g_autofree char *reason = opf_message_new("not-elf %s", path);
    g_autofree char *message = opf_message_new("bad-symbols/module %s {%s}", module, reason);
    g_autofree char *expected =
        g_strdup_printf("Names in %s may be missing. “%s” is not an ELF file.", module, path);
    assert_reads(message, expected);
  }
}

static void test_any_text_can_be_shown(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(GString) deep = g_string_new("'x'");

  for (int round = 0; round < N_ROUNDS; round++) {
    g_autofree char *stored = random_text(random), *text = opf_message_text(stored);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    if (!g_str_has_prefix(stored, "('"))
      g_assert_cmpstr(text, ==, stored);
  }
  for (int depth = 0; depth < 1000; depth++)
    g_string_append(g_string_prepend(deep, "('not-elf', "), ")");
  assert_reads(deep->str, deep->str);
  assert_reads(OPF_MESSAGE("not-elf"), "“?” is not an ELF file");
  assert_reads("('not-elf', 5, 'spare')", "“5” is not an ELF file");
}

static void test_unknown_code(void)
{
  assert_reads("('gpu-hung', 'card0', int64 3)",
               "A newer version of Opflame reports “gpu-hung: card0, 3”.");
}

static void test_impossible_characters(void)
{
  assert_reads("('a', '\\ud800')", "('a', '\\ud800')");
  assert_reads("('a', '\\U00110000')", "('a', '\\U00110000')");
  assert_reads("('a', '\xff')", "('a', '\uFFFD')");
  assert_reads("('a', '\\\\ud800 \\u00e9')", "A newer version of Opflame reports “a: \\ud800 é”.");
}

static void test_errors_keep_their_message(void)
{
  g_autoptr(GError) error = NULL;

  opf_fail_for_errno(&error, ENOENT, "cannot-open %s", "a");
  g_autoptr(GError) copy = g_error_copy(error);
  g_autofree char *reason = opf_error_reason(copy);
  g_assert_error(copy, OPF_ERROR, OPF_ERROR_NOT_FOUND);
  g_assert_cmpstr(copy->message, ==, "Cannot open “a”: No such file or directory");
  g_assert_null(strstr(reason, "such file"));
  assert_reads(reason, copy->message);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/message/names-stay-text", test_names_stay_text);
  g_test_add_func("/message/any-text-can-be-shown", test_any_text_can_be_shown);
  g_test_add_func("/message/unknown-code", test_unknown_code);
  g_test_add_func("/message/impossible-characters", test_impossible_characters);
  g_test_add_func("/message/errors-keep-their-message", test_errors_keep_their_message);
  return g_test_run();
}
