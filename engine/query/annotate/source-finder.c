#include "config.h"

#include "query/annotate/source-finder.h"

#include <glib/gi18n.h>
#include <limits.h>
#include <string.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/limits.h"

/* A '=' in the old prefix is doubled, so that the first single one parts the two halves. */
char *opf_source_mapping_new(const char *old_prefix, const char *new_prefix)
{
  GString *mapping = g_string_new(old_prefix);
  g_string_replace(mapping, "=", "==", 0);
  g_string_append_printf(mapping, "=%s", new_prefix);
  return g_string_free(mapping, FALSE);
}

char *opf_source_mapping_learn(const char *recorded, const char *found)
{
  gsize old_end = strlen(recorded), new_end = strlen(found);
  gsize old_length = old_end, new_length = new_end;

  while (old_end > 0 && new_end > 0 && recorded[old_end - 1] == found[new_end - 1]) {
    old_end--;
    new_end--;
    /* An empty prefix would take in every path, so keep one folder. */
    if (recorded[old_end] == '/' && old_end > 0) {
      old_length = old_end;
      new_length = new_end;
    }
  }
  g_autofree char *old_prefix = g_strndup(recorded, old_length);
  g_autofree char *new_prefix = g_strndup(found, new_length);
  return opf_source_mapping_new(old_prefix, new_prefix);
}

/* NULL unless the mapping's old prefix is whole leading parts of `path`. */
static char *apply_mapping(const char *mapping, const char *path)
{
  const char *rest = path;

  for (; *mapping && (mapping[0] != '=' || mapping[1] == '='); mapping++, rest++) {
    mapping += mapping[0] == '=';
    if (*mapping != *rest)
      return NULL;
  }
  gboolean whole_parts = rest == path || rest[-1] == '/' || *rest == '/' || !*rest;
  if (!*mapping || !whole_parts)
    return NULL;
  return g_build_filename(mapping[1] ? mapping + 1 : "/", rest, NULL);
}

static void add_mapped(GPtrArray *candidates, const char *path, const char *const *mappings)
{
  for (; mappings && *mappings; mappings++) {
    char *mapped = apply_mapping(*mappings, path);
    if (mapped)
      g_ptr_array_add(candidates, mapped);
  }
}

static void add_recorded(GPtrArray *candidates, const OpfProfile *profile, const OpfFile *file)
{
  if (g_path_is_absolute(file->path)) {
    g_ptr_array_add(candidates, g_strdup(file->path));
    return;
  }
  /* The folders below would be those of another machine. */
  if (profile->n_runs > 0 && *profile->runs[0].remote)
    return;
  g_autofree char *beside_binary = g_path_get_dirname(profile->modules[file->module].path);
  if (g_path_is_absolute(beside_binary))
    g_ptr_array_add(candidates, g_build_filename(beside_binary, file->path, NULL));
  if (profile->n_runs > 0 && *profile->runs[0].directory)
    g_ptr_array_add(candidates, g_build_filename(profile->runs[0].directory, file->path, NULL));
}

static void add_searched(GPtrArray *candidates, const char *path, const char *const *folders)
{
  g_autofree char *plain = g_canonicalize_filename(path, "/");

  for (const char *end = plain; end; end = strchr(end + 1, '/'))
    for (gsize i = 0; folders && folders[i]; i++)
      g_ptr_array_add(candidates, g_build_filename(folders[i], end, NULL));
}

/* No more than the stated size is read: files in /proc state none, and some of them block. */
static GBytes *read_regular_file(const char *path, struct stat *status, GError **error)
{
  g_auto(OpfFd) fd = opf_open_regular(NULL, path, status, error);

  if (fd < 0)
    return NULL;
  if ((guint64)status->st_size <= OPF_MAX_SOURCE_BYTES)
    return opf_read_at(fd, 0, (gsize)status->st_size);

  g_autofree char *shown = g_filename_display_name(path);
  g_autofree char *limit = g_format_size_full(OPF_MAX_SOURCE_BYTES, G_FORMAT_SIZE_IEC_UNITS);
  opf_fail(error, OPF_ERROR_LIMIT, _("“%s” is larger than %s, the limit for source files"), shown,
           limit);
  return NULL;
}

/* Sets `error` to the first cause other than a missing file, if there is one. */
static OpfSourceFile *read_first(const GPtrArray *candidates, const OpfModule *module,
                                 GError **error)
{
  for (guint i = 0; i < candidates->len; i++) {
    g_autoptr(GError) cause = NULL;
    struct stat status;
    GBytes *text = read_regular_file(candidates->pdata[i], &status, &cause);

    if (text) {
      OpfSourceFile *source = g_new0(OpfSourceFile, 1);
      g_autoptr(GFile) file = g_file_new_for_path(candidates->pdata[i]);
      source->text = text;
      source->path = g_file_get_path(file);
      if (module->modified > 0 && status.st_mtime > (gint64)module->modified)
        source->age = OPF_SOURCE_CHANGED;
      return source;
    }
    if (!*error && !g_error_matches(cause, OPF_ERROR, OPF_ERROR_NOT_FOUND))
      *error = g_steal_pointer(&cause);
  }
  return NULL;
}

static OpfSourceFile *from_capture(const OpfFile *file, OpfSourceFile *on_disk)
{
  OpfSourceFile *source = g_new0(OpfSourceFile, 1);

  source->text = g_bytes_ref(file->text);
  source->path = on_disk ? g_steal_pointer(&on_disk->path) : NULL;
  if (file->flags & OPF_FILE_CHANGED)
    source->age = OPF_SOURCE_CHANGED;
  else if (on_disk && !g_bytes_equal(on_disk->text, file->text))
    source->age = OPF_SOURCE_EDITED;
  return source;
}

OpfSourceFile *opf_source_file_find(const OpfProfile *profile, OpfFileId file,
                                    const OpfSourceSearch *search, GError **error)
{
  const OpfFile *row = &profile->files[file];
  g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GError) cause = NULL;
  gboolean has_path = *row->path && strlen(row->path) < PATH_MAX;

  if (has_path)
    add_mapped(candidates, row->path, search->mappings);
  if (has_path && !(row->flags & OPF_FILE_REMOTE)) {
    add_recorded(candidates, profile, row);
    add_searched(candidates, row->path, search->folders);
  }
  g_autoptr(OpfSourceFile) on_disk = read_first(candidates, &profile->modules[row->module], &cause);
  gboolean disk_is_better =
      (row->flags & OPF_FILE_CHANGED) && on_disk && on_disk->age == OPF_SOURCE_CURRENT;

  if (row->text && !disk_is_better)
    return from_capture(row, on_disk);
  if (!on_disk && cause) {
    g_propagate_error(error, g_steal_pointer(&cause));
  } else if (!on_disk) {
    g_autofree char *shown = g_filename_display_name(row->path);
    opf_fail(error, OPF_ERROR_NOT_FOUND, _("The source file “%s” was not found"), shown);
  }
  return g_steal_pointer(&on_disk);
}

void opf_source_file_free(OpfSourceFile *source)
{
  g_bytes_unref(source->text);
  g_free(source->path);
  g_free(source);
}
