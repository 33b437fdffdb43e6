#include "state/lab-answers.h"

#include "base/output.h"

#define FILE_NAME "answers.ini"

static GKeyFile *load(const char *path, gboolean *is_damaged)
{
  GKeyFile *keys = g_key_file_new();
  g_autoptr(GError) error = NULL;

  *is_damaged = !g_key_file_load_from_file(keys, path, G_KEY_FILE_KEEP_COMMENTS, &error) &&
                !g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
  return keys;
}

char *opf_lab_answer_get(const char *folder, const char *key)
{
  g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
  gboolean is_damaged;
  g_autoptr(GKeyFile) keys = load(path, &is_damaged);

  return g_key_file_get_string(keys, key, "Answer", NULL) ?: g_strdup("");
}

gboolean opf_lab_answer_set(const char *folder, const char *key, const char *question,
                            const char *answer, GError **error)
{
  g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
  gboolean is_damaged;
  g_autoptr(GKeyFile) keys = load(path, &is_damaged);
  g_autoptr(OpfOutput) output = opf_output_open(path, OPF_MODE_SHARED, error);

  if (!output)
    return FALSE;
  if (is_damaged)
    opf_output_keep_old(output);
  if (question)
    g_key_file_set_string(keys, key, "Question", question);
  g_key_file_set_string(keys, key, "Answer", answer);
  g_autofree char *text = g_key_file_to_data(keys, NULL, NULL);
  fputs(text, opf_output_stream(output));
  return opf_output_commit(output, error);
}
