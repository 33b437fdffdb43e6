/* Writes annotated source files into a folder. */
#include "config.h"

#include "cli/annotation.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/output.h"
#include "cli/command.h"

/* A link on the way could lead out of the folder, and a FIFO at the end would block. */
static gboolean prepare_step(const char *path, gboolean is_last, GError **error)
{
  struct stat status;

  if (lstat(path, &status) != 0) {
    if (errno == ENOENT && (is_last || mkdir(path, 0777) == 0))
      return TRUE;
    return opf_fail_errno(error, errno, _("Cannot write “%s”"), path);
  }
  if (is_last ? S_ISREG(status.st_mode) : S_ISDIR(status.st_mode))
    return TRUE;
  return opf_fail(error, OPF_ERROR_FAILED, _("A link or a special file is in the way at “%s”"),
                  path);
}

/* The ending keeps a result from ever replacing a source file, or anything else of the user's. */
static char *prepare_target(const char *folder, const char *recorded, GHashTable *taken,
                            GError **error)
{
  g_autofree char *inside = g_canonicalize_filename(recorded, "/");
  char *name = g_strconcat(inside, ".annotated", NULL);

  for (guint copy = 2; g_hash_table_contains(taken, name); copy++) {
    g_free(name);
    name = g_strdup_printf("%s.%u.annotated", inside, copy);
  }
  g_hash_table_add(taken, name);

  g_auto(GStrv) parts = g_strsplit(name + 1, "/", -1);
  g_autoptr(GString) path = g_string_new(folder);
  for (guint i = 0; parts[i]; i++) {
    g_string_append_printf(path, "/%s", parts[i]);
    if (!prepare_step(path->str, !parts[i + 1], error))
      return NULL;
  }
  return g_strdup(path->str);
}

gboolean opf_annotation_write_folder(OpfAnnotation *annotation, const char *folder, GError **error)
{
  g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

  if (g_mkdir_with_parents(folder, 0777) != 0)
    return opf_fail_errno(error, errno, _("Cannot write “%s”"), folder);
  for (guint i = 0; i < annotation->files->len; i++) {
    const OpfChosenCode *chosen = &g_array_index(annotation->files, OpfChosenCode, i);
    const OpfAnnotatedFile *file = opf_annotation_read(annotation, annotation->profile, chosen->id);
    if (!file->source) {
      opf_cli_warn(file->error->message);
      continue;
    }
    g_autofree char *path =
        prepare_target(folder, annotation->profile->files[chosen->id].path, taken, error);
    g_autoptr(OpfOutput) output = path ? opf_output_open(path, OPF_MODE_SHARED, error) : NULL;
    if (!output)
      return FALSE;
    opf_annotation_write_file_text(annotation, chosen, opf_output_stream(output));
    if (!opf_output_commit(output, error))
      return FALSE;
  }
  return TRUE;
}
