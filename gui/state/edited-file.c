#include "config.h"

#include "state/edited-file.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/output.h"

struct OpfEditedFile {
  char *path;
  char *draft_path; /* it holds the base, a NUL, and the edited text */
  char *base, *draft;
};

static char *read_text(const char *path, GError **error)
{
  g_autofree char *name = g_filename_display_basename(path);
  struct stat status;
  g_auto(OpfFd) fd = opf_open_regular(NULL, path, &status, error);
  gsize size;

  if (fd < 0)
    return NULL;
  g_autoptr(GBytes) bytes = opf_read_at(fd, 0, OPF_MAX_EDITED_BYTES + 1);
  const char *text = g_bytes_get_data(bytes, &size) ?: "";
  if (size > OPF_MAX_EDITED_BYTES)
    opf_fail(error, OPF_ERROR_LIMIT, _("“%s” is too large to edit here: the limit is %zu KiB."),
             name, OPF_MAX_EDITED_BYTES / OPF_KIB);
  else if (!g_utf8_validate_len(text, size, NULL))
    opf_fail(error, OPF_ERROR_UNSUPPORTED,
             _("“%s” is not text in UTF-8, so editing it here would damage it."), name);
  else
    return g_strndup(text, size);
  return NULL;
}

static void read_draft(OpfEditedFile *file)
{
  g_autofree char *both = NULL;
  gsize size;

  if (!g_file_get_contents(file->draft_path, &both, &size, NULL) || strlen(both) == size)
    return;
  const char *draft = both + strlen(both) + 1;
  if (g_str_equal(draft, file->base) || !g_utf8_validate(draft, -1, NULL) ||
      !g_utf8_validate(both, -1, NULL))
    return;
  file->draft = g_strdup(draft);
  g_free(file->base);
  file->base = g_strdup(both);
}

OpfEditedFile *opf_edited_file_open(const char *path, GError **error)
{
  g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
  char *text = read_text(path, error);

  if (!text)
    return NULL;
  OpfEditedFile file = {g_strdup(path),
                        g_build_filename(g_get_user_data_dir(), "opflame", "drafts", name, NULL),
                        text};
  read_draft(&file);
  return g_memdup2(&file, sizeof file);
}

void opf_edited_file_free(OpfEditedFile *file)
{
  g_free(file->path);
  g_free(file->draft_path);
  g_free(file->base);
  g_free(file->draft);
  g_free(file);
}

const char *opf_edited_file_get_path(const OpfEditedFile *file)
{
  return file->path;
}

const char *opf_edited_file_get_base(const OpfEditedFile *file)
{
  return file->base;
}

char *opf_edited_file_take_draft(OpfEditedFile *file)
{
  return g_steal_pointer(&file->draft);
}

gboolean opf_edited_file_keep_draft(OpfEditedFile *file, const char *text, GError **error)
{
  g_autofree char *folder = g_path_get_dirname(file->draft_path);

  if (g_str_equal(text, file->base)) {
    g_unlink(file->draft_path);
    return TRUE;
  }
  g_mkdir_with_parents(folder, S_IRWXU);
  g_autoptr(OpfOutput) output = opf_output_open(file->draft_path, OPF_MODE_PRIVATE, error);
  if (!output)
    return FALSE;
  fprintf(opf_output_stream(output), "%s%c%s", file->base, '\0', text);
  return opf_output_commit(output, error);
}

gboolean opf_edited_file_has_changed(const OpfEditedFile *file)
{
  g_autofree char *text = read_text(file->path, NULL);
  return text ? !g_str_equal(text, file->base) : g_file_test(file->path, G_FILE_TEST_EXISTS);
}

static void set_base(OpfEditedFile *file, const char *text)
{
  g_free(file->base);
  file->base = g_strdup(text);
  g_unlink(file->draft_path);
}

static gboolean write_text(OpfEditedFile *file, const char *text, GError **error)
{
  g_autofree char *name = g_filename_display_name(file->path);
  struct stat status;
  gboolean exists = stat(file->path, &status) == 0;

  /* Replacing a file asks only for the right to its folder. */
  if (exists && access(file->path, W_OK) != 0)
    return opf_fail_errno(error, errno, _("Cannot write “%s”"), name);
  g_autoptr(OpfOutput) output = opf_output_open(file->path, OPF_MODE_SHARED, error);
  if (!output)
    return FALSE;
  int fd = fileno(opf_output_stream(output));
  if (exists)
    fchmod(fd, status.st_mode & ACCESSPERMS);
  fputs(text, opf_output_stream(output));
  if (!opf_output_commit(output, error) || !opf_sync_file(fd, file->path, error))
    return FALSE;
  set_base(file, text);
  return TRUE;
}

gboolean opf_edited_file_save(OpfEditedFile *file, const char *text, GError **error)
{
  g_autofree char *name = g_filename_display_basename(file->path);

  if (!opf_edited_file_has_changed(file))
    return write_text(file, text, error);
  g_set_error(error, G_IO_ERROR, G_IO_ERROR_WRONG_ETAG,
              _("Another program has changed “%s” while you edited it."), name);
  return FALSE;
}

gboolean opf_edited_file_reload(OpfEditedFile *file, GError **error)
{
  g_autofree char *text = read_text(file->path, error);

  if (text)
    set_base(file, text);
  return text != NULL;
}

/* Writes the first of "NAME.~1~", "NAME.~2~" and so on that is free. */
static char *set_aside(const OpfEditedFile *file, const char *bytes, gsize size, GError **error)
{
  for (guint number = 1;; number++) {
    g_autofree char *path = g_strdup_printf("%s.~%u~", file->path, number);
    struct stat status;
    if (lstat(path, &status) == 0)
      continue;
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_DURABLE,
                                    OPF_MODE_PRIVATE, error)
               ? g_steal_pointer(&path)
               : NULL;
  }
}

char *opf_edited_file_keep_mine(OpfEditedFile *file, const char *text, GError **error)
{
  g_autofree char *theirs = NULL;
  gsize size;

  if (!g_file_get_contents(file->path, &theirs, &size, error))
    return NULL;
  g_autofree char *aside = set_aside(file, theirs, size, error);
  return aside && write_text(file, text, error) ? g_steal_pointer(&aside) : NULL;
}

char *opf_edited_file_use_theirs(OpfEditedFile *file, const char *text, GError **error)
{
  g_autofree char *aside = set_aside(file, text, strlen(text), error);
  return aside && opf_edited_file_reload(file, error) ? g_steal_pointer(&aside) : NULL;
}
