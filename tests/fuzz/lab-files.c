/* The target for a teacher's lab.ini and a student's answers.ini, which people edit by hand. */
#include <glib/gstdio.h>

#include "base/output.h"
#include "fuzz/targets.h"
#include "state/lab-answers.h"
#include "state/labs.h"

#define FOLDER "opflame/labs/fuzzed"

static void plant(const char *path, const guint8 *data, gsize size)
{
  g_assert_no_errno(g_mkdir_with_parents(FOLDER, 0700));
  g_assert_true(
      g_file_set_contents_full(path, size ? (const char *)data : "", (gssize)size, 0, 0600, NULL));
}

static void read_description(void)
{
  g_autoptr(GPtrArray) labs = opf_labs_list();

  for (guint i = 0; i < labs->len; i++) {
    const OpfLab *lab = labs->pdata[i];
    g_assert_true(g_utf8_validate(lab->command, -1, NULL));
    g_assert_true(lab->goal.gain == 0 || lab->goal.gain >= 1);
    g_assert_cmpfloat(lab->goal.schedule, >=, 0);
  }
}

/* Whatever the file held, a new answer is kept, and leaves the others as they were. */
static void add_answer(const char *answer)
{
  g_autofree char *name = opf_lab_answer_get(FOLDER, OPF_ANSWER_NAME);

  g_assert_true(opf_lab_answer_set(FOLDER, "q1", "Why?", answer, NULL));
  g_autofree char *kept = opf_lab_answer_get(FOLDER, "q1");
  g_autofree char *kept_name = opf_lab_answer_get(FOLDER, OPF_ANSWER_NAME);
  g_assert_cmpstr(g_strstrip(kept), ==, answer);
  g_assert_cmpstr(g_strstrip(kept_name), ==, g_strstrip(name));
  g_unlink(FOLDER "/answers.ini" OPF_OLD_SUFFIX);
}

void opf_fuzz_lab_files(const guint8 *data, gsize size)
{
  g_autofree char *here = g_get_current_dir();
  g_autofree char *answer = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);

  g_setenv("XDG_DATA_HOME", here, TRUE);
  g_assert_cmpstr(g_get_user_data_dir(), ==, here);
  plant(FOLDER "/lab.ini", data, size);
  plant(FOLDER "/answers.ini", data, size);
  read_description();
  add_answer(g_strstrip(answer));
}
