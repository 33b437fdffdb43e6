#include "config.h"

#include "formats/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/reader.h"
#include "formats/folded/folded.h"
#include "formats/merge.h"
#include "formats/speedscope/speedscope.h"

typedef struct {
  const char *title;
  OpfRecogniser recognise; /* NULL for the format that is a folder */
  OpfProfile *(*read)(OpfImport *import, GError **error);
} Format;

static OpfProfile *read_capture(OpfImport *import, GError **error)
{
  return opf_capture_read(import->contents.bytes, import->progress, error);
}

/* Those with the weakest signatures come last. */
static const Format formats[] = {
    {N_("Opflame captures"), opf_capture_recognise, read_capture},
    {N_("speedscope’s JSON"), opf_speedscope_recognise, opf_speedscope_read},
    {N_("folded stacks"), opf_folded_recognise, opf_folded_read},
};

/* The format of these bytes, or of a folder if `start` is NULL. */
static const Format *find_format(const guint8 *start, gsize size)
{
  for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++)
    if (start ? format->recognise && format->recognise(start, size) : !format->recognise)
      return format;
  return NULL;
}

static gboolean is_known(const guint8 *start, gsize size)
{
  return find_format(start, size) != NULL;
}

static gboolean refuse(const char *cause, GError **error)
{
  g_autoptr(GString) list = g_string_new(NULL);

  for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
    g_string_append_printf(list, i ? ", %s" : "%s", _(formats[i].title));
  return opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT, _("%s Opflame reads: %s."), cause, list->str);
}

static gboolean load_descriptor(OpfImport *import, int fd, GError **error)
{
  struct stat status;

  if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
    return TRUE;
  if (isatty(fd))
    return refuse(_("It is a terminal."), error);
  if (!opf_contents_load(&import->contents, fd, is_known, import->progress, error))
    return FALSE;
  import->data = g_bytes_get_data(import->contents.bytes, &import->size);
  if (import->size == 0)
    return refuse(import->contents.ends_early ? _("The compressed data breaks off.")
                                              : _("It is empty."),
                  error);
  return TRUE;
}

static gboolean load(OpfImport *import, GError **error)
{
  if (g_str_equal(import->path, "-"))
    return load_descriptor(import, STDIN_FILENO, error);

  int fd = open(import->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (fd < 0) {
    OpfError code = errno == ENOENT   ? OPF_ERROR_NOT_FOUND
                    : errno == EACCES ? OPF_ERROR_PERMISSION
                                      : OPF_ERROR_FAILED;
    return opf_fail(error, code, "%s", g_strerror(errno));
  }
  gboolean is_loaded = load_descriptor(import, fd, error);
  close(fd);
  return is_loaded;
}

static OpfProfile *read_loaded(OpfImport *import, GError **error)
{
  const Format *format = find_format(import->data, import->size);

  if (!format) {
    refuse(_("It is not a profile in a known format."), error);
    return NULL;
  }
  return format->read(import, error);
}

static void clear_import(OpfImport *import)
{
  opf_contents_clear(&import->contents);
  opf_builder_free(import->builder);
  g_free(import->damage);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfImport, clear_import)

static void name_path(const char *path, GError **error)
{
  g_autofree char *name =
      g_str_equal(path, "-") ? g_strdup(_("standard input")) : g_filename_display_name(path);
  g_prefix_error(error, _("Cannot open “%s”: "), name);
}

OpfProfile *opf_open(const char *path, const OpfReadOptions *options, const OpfProgress *progress,
                     GError **error)
{
  static const OpfReadOptions no_options;
  g_auto(OpfImport) import = {.path = path,
                              .options = options ? options : &no_options,
                              .progress = progress,
                              .builder = opf_builder_new()};
  OpfProfile *profile = load(&import, error) ? read_loaded(&import, error) : NULL;

  if (!profile)
    name_path(path, error);
  return profile;
}

typedef struct {
  const OpfProgress *whole;
  guint index, n_parts;
} Part;

static void report_part(double fraction, gpointer data)
{
  const Part *part = data;
  part->whole->report((part->index + fraction) / part->n_parts, part->whole->data);
}

OpfProfile *opf_open_all(const char *const *paths, const OpfReadOptions *options,
                         const OpfProgress *progress, GError **error)
{
  g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)opf_profile_unref);
  Part part = {progress, 0, g_strv_length((char **)paths)};
  OpfProgress part_progress = {progress ? progress->cancellable : NULL,
                               progress && progress->report ? report_part : NULL, &part};

  if (part.n_parts == 1)
    return opf_open(paths[0], options, progress, error);
  for (; part.index < part.n_parts; part.index++) {
    OpfProfile *profile = opf_open(paths[part.index], options, &part_progress, error);
    if (!profile)
      return NULL;
    g_ptr_array_add(profiles, profile);
  }
  return opf_merge_profiles((OpfProfile **)profiles->pdata, profiles->len, error);
}

gboolean opf_path_is_capture(const char *path)
{
  g_autoptr(GMappedFile) file =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;

  return file && g_mapped_file_get_length(file) > 0 &&
         opf_capture_recognise((const guint8 *)g_mapped_file_get_contents(file),
                               g_mapped_file_get_length(file));
}
