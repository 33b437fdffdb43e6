#include "python/rows.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/lines.h"
#include "model/own-code.h"

/* What pip writes to start an installed program is shorter. */
#define LONGEST_LAUNCHER OPF_KIB
/* A process's start is known only to a second. */
#define START_TOLERANCE 2

#define ROW(type, table, index)                                                                    \
  ((const type *)opf_builder_row(rows->builder, OPF_TABLE_##table, index))

struct OpfPythonRows {
  OpfBuilder *builder;
  gboolean keeps_source;
  OpfIdMap frames;   /* by a function's index and a line */
  GHashTable *files; /* their rows, by path */
};

OpfPythonRows *opf_python_rows_new(OpfBuilder *builder, gboolean keeps_source)
{
  OpfPythonRows *rows = g_new(OpfPythonRows, 1);

  *rows = (OpfPythonRows){builder, keeps_source,
                          .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  return rows;
}

void opf_python_rows_free(OpfPythonRows *rows)
{
  opf_id_map_clear(&rows->frames);
  g_hash_table_unref(rows->files);
  g_free(rows);
}

/* The module of an installed file is its top package, such as numpy or json. */
static char *package_of(const char *path)
{
  static const char *const folders[] = {"/site-packages/", "/dist-packages/", "/lib/python3.",
                                        "/lib64/python3."};

  for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
    const char *found = g_strrstr(path, folders[i]);
    const char *package = found ? strchr(found + strlen(folders[i]) - 1, '/') : NULL;
    if (package)
      return g_strndup(path, (gsize)(package + 1 - path) + strcspn(package + 1, "/"));
  }
  return g_strdup(path);
}

static GBytes *read_source(const OpfPythonPlace *place, const char *path, gboolean *is_changed)
{
  struct stat status;
  g_auto(OpfFd) fd = opf_open_regular(place->root, path, &status, NULL);

  if (fd < 0 || status.st_size <= 0 || (guint64)status.st_size > OPF_MAX_SOURCE_BYTES)
    return NULL;
  *is_changed = place->started && (guint64)status.st_mtime > place->started + START_TOLERANCE;
  return opf_read_at(fd, 0, (gsize)status.st_size);
}

static gboolean is_launcher(const char *path, GBytes *text)
{
  static const char pattern[] =
      "^from [\\w.]+ import \\w+\\n+if __name__ == .__main__.:\\n"
      "(?: .*sys\\.argv\\[0\\].*\\n)* +sys\\.exit\\([\\w.]+\\(\\)\\)\\s*\\z";
  g_autofree char *folder = g_path_get_dirname(path);
  gsize size = g_bytes_get_size(text);

  if (!g_str_has_suffix(folder, "/bin") || size == 0 || size > LONGEST_LAUNCHER)
    return FALSE;
  g_autofree char *valid = g_utf8_make_valid(g_bytes_get_data(text, NULL), (gssize)size);
  return g_regex_match_simple(pattern, valid, G_REGEX_MULTILINE, 0);
}

static OpfFileId add_file(OpfPythonRows *rows, const OpfPythonPlace *place, const char *path)
{
  gboolean is_own = opf_source_path_is_own(path), is_changed = FALSE;
  g_autoptr(GBytes) text = is_own ? read_source(place, path, &is_changed) : NULL;
  g_autofree char *module_path = is_own ? g_strdup(path) : package_of(path);

  is_own = is_own && !(text && is_launcher(path, text));
  OpfModule module = {.path = module_path,
                      .kind = OPF_MODULE_SCRIPT,
                      .flags = OPF_MODULE_EXAMINED | OPF_MODULE_HAS_SYMBOLS | OPF_MODULE_HAS_LINES |
                               (is_own ? OPF_MODULE_OWN : 0)};
  OpfFile file = {path, opf_builder_add(rows->builder, OPF_TABLE_MODULES, &module),
                  is_own ? OPF_FILE_OWN : 0};
  if (is_own && rows->keeps_source) {
    file.text = text;
    file.flags |= is_changed ? OPF_FILE_CHANGED : 0;
  }
  return opf_builder_add(rows->builder, OPF_TABLE_FILES, &file);
}

static OpfFileId find_file(OpfPythonRows *rows, const OpfPythonPlace *place, const char *given)
{
  gboolean is_path = *given == '/' || (*given && *given != '<' && place->directory);
  g_autofree char *path =
      is_path ? g_canonicalize_filename(given, place->directory) : g_strdup(given);
  gpointer known;

  if (g_hash_table_lookup_extended(rows->files, path, NULL, &known))
    return GPOINTER_TO_UINT(known);
  OpfFileId file = add_file(rows, place, path);
  g_hash_table_insert(rows->files, g_steal_pointer(&path), GUINT_TO_POINTER(file));
  return file;
}

OpfFrameId opf_python_rows_frame(OpfPythonRows *rows, const OpfPythonPlace *place,
                                 const OpfPythonFrame *frame)
{
  guint64 key = opf_id_pair(frame->function->index, frame->line);
  OpfFrameId id = opf_id_map_get(&rows->frames, key);

  if (id != OPF_NONE)
    return id;
  OpfFileId file = find_file(rows, place, frame->function->path);
  OpfModuleId module = ROW(OpfFile, FILES, file)->module;
  OpfFunction function = {frame->function->name, module, file, frame->function->line};
  OpfLocation location = {opf_builder_add(rows->builder, OPF_TABLE_FUNCTIONS, &function), file,
                          frame->line, OPF_NONE};
  OpfFrame row = {OPF_NO_ADDRESS, module,
                  opf_builder_add(rows->builder, OPF_TABLE_LOCATIONS, &location)};
  id = opf_builder_add(rows->builder, OPF_TABLE_FRAMES, &row);
  opf_id_map_set(&rows->frames, key, id);
  return id;
}

gboolean opf_python_rows_is_own(const OpfPythonRows *rows, OpfFrameId frame)
{
  return (ROW(OpfModule, MODULES, ROW(OpfFrame, FRAMES, frame)->module)->flags & OPF_MODULE_OWN) !=
         0;
}

char *opf_python_rows_source_line(const OpfPythonRows *rows, OpfFrameId frame)
{
  const OpfLocation *location = ROW(OpfLocation, LOCATIONS, ROW(OpfFrame, FRAMES, frame)->location);
  const OpfFile *file = ROW(OpfFile, FILES, location->file);

  return file->text && !(file->flags & OPF_FILE_CHANGED)
             ? opf_lines_find(file->text, location->line)
             : NULL;
}
