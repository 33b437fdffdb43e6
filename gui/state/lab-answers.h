/* A student's name and answers, in a small file of their lab's folder. Each call reads or writes
 * the file, so that two windows do not undo each other's work. */
#pragma once

#include <glib.h>

/* The key of the name. Any other key is a question's. */
#define OPF_ANSWER_NAME "Name"

/* "" if there is none. The caller frees. */
char *opf_lab_answer_get(const char *folder, const char *key);

/* `question` is for whoever reads the file, and may be NULL. A file that cannot be understood is
 * kept with OPF_OLD_SUFFIX. */
gboolean opf_lab_answer_set(const char *folder, const char *key, const char *question,
                            const char *answer, GError **error);
