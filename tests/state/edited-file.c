/* Edits in the window against those of other programs. */
#include "state/edited-file.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "fixture.h"

static void assert_holds(const char *path, const char *expected)
{
  g_autofree char *text = NULL;

  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_assert_cmpstr(text, ==, expected);
}

static void test_saving_keeps_the_mode_and_a_link(Fixture *fixture)
{
  g_autofree char *path = write_file("real.c", "one\r\n");
  g_autofree char *link = g_strconcat(path, ".link", NULL);
  GStatBuf status;

  g_chmod(path, 0750);
  g_assert_cmpint(symlink(path, link), ==, 0);
  g_autoptr(OpfEditedFile) file = opf_edited_file_open(link, NULL);
  g_assert_cmpstr(opf_edited_file_get_base(file), ==, "one\r\n");
  g_assert_true(opf_edited_file_save(file, "two", NULL));
  assert_holds(path, "two");
  g_stat(path, &status);
  g_assert_cmpint(status.st_mode & 0777, ==, 0750);
  g_assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
}

static void test_neither_side_of_a_conflict_is_lost(Fixture *fixture)
{
  g_autofree char *path = write_file("a.c", "base");
  g_autoptr(OpfEditedFile) file = opf_edited_file_open(path, NULL);
  g_autoptr(GError) error = NULL;

  g_free(write_file("a.c", "them")); /* as long as before, and within the same second */
  g_assert_false(opf_edited_file_save(file, "mine", &error));
  g_assert_error(error, G_IO_ERROR, G_IO_ERROR_WRONG_ETAG);
  assert_holds(path, "them");

  g_autofree char *theirs = opf_edited_file_keep_mine(file, "mine", NULL);
  g_free(write_file("a.c", "them again"));
  g_autofree char *mine = opf_edited_file_use_theirs(file, "mine again", NULL);
  assert_holds(theirs, "them");
  assert_holds(mine, "mine again");
  g_assert_cmpstr(opf_edited_file_get_base(file), ==, "them again");

  g_unlink(path);
  g_assert_true(opf_edited_file_save(file, "back", NULL));
  assert_holds(path, "back");
}

static void test_a_draft_outlives_the_window_and_knows_its_base(Fixture *fixture)
{
  g_autofree char *path = write_file("a.c", "base");
  g_autoptr(OpfEditedFile) first = opf_edited_file_open(path, NULL);

  g_assert_true(opf_edited_file_keep_draft(first, "draft", NULL));
  g_free(write_file("a.c", "changed meanwhile"));
  g_autoptr(OpfEditedFile) second = opf_edited_file_open(path, NULL);
  g_autofree char *draft = opf_edited_file_take_draft(second);
  g_assert_cmpstr(draft, ==, "draft");
  g_assert_false(opf_edited_file_save(second, draft, NULL));

  g_free(opf_edited_file_keep_mine(second, draft, NULL));
  g_free(write_file("a.c", "later"));
  g_autoptr(OpfEditedFile) third = opf_edited_file_open(path, NULL);
  g_assert_null(opf_edited_file_take_draft(third));
}

static void test_what_editing_would_damage_is_refused(Fixture *fixture)
{
  g_autofree char *large = g_strnfill(OPF_MAX_EDITED_BYTES + 1, 'a');
  const char *const cases[][2] = {{"caf\xe9", "UTF-8"}, {large, "too large"}};

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = write_file("a.c", cases[i][0]);
    g_autoptr(GError) error = NULL;
    g_assert_null(opf_edited_file_open(path, &error));
    ASSERT_CONTAINS(error->message, cases[i][1]);
  }
}

int main(int argc, char **argv)
{
  init_tests(&argc, &argv);
  add_test("/edited-file/save", test_saving_keeps_the_mode_and_a_link);
  add_test("/edited-file/conflict", test_neither_side_of_a_conflict_is_lost);
  add_test("/edited-file/draft", test_a_draft_outlives_the_window_and_knows_its_base);
  add_test("/edited-file/refusal", test_what_editing_would_damage_is_refused);
  return g_test_run();
}
