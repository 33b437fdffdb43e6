#include "config.h"

#include "formats/formats.h"

#include <elf.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/limits.h"
#include "capture/reader.h"
#include "formats/callgrind/callgrind.h"
#include "formats/folded/folded.h"
#include "formats/gmon/gmon.h"
#include "formats/oprofile/oprofile.h"
#include "formats/perf-data/perf-data.h"
#include "formats/perf-script/perf-script.h"
#include "formats/pprof/pprof.h"
#include "formats/speedscope/speedscope.h"
#include "formats/sysprof/sysprof.h"
#include "formats/v8/v8.h"
#include "model/join.h"
#include "model/room.h"

typedef struct {
  const char *title;
  OpfRecogniser recognise; /* NULL for the format that is a folder */
  OpfProfile *(*read)(OpfImport *import, GError **error);
  gboolean sums; /* it reads files that follow one another at once, through `next` */
} Format;

static void advance_in_capture(double fraction, gpointer data)
{
  const OpfImport *import = data;

  opf_pager_advance(import->contents.pager, (gsize)(fraction * (double)import->size));
  if (import->progress->report)
    import->progress->report(fraction, import->progress->data);
}

static OpfProfile *read_capture(OpfImport *import, GError **error)
{
  OpfProgress progress = {import->progress->cancellable, advance_in_capture, import};

  if (import->size > OPF_MAX_GZIPPED_CAPTURE_RATIO * import->contents.stored_size &&
      !opf_contents_refuse_growth(OPF_MAX_GZIPPED_CAPTURE_RATIO, error))
    return NULL;
  return import->options->start_only
             ? opf_capture_read_start(import->contents.bytes, &progress, error)
             : opf_capture_read(import->contents.bytes, &progress, error);
}

/* Those with the weakest signatures come last. */
static const Format formats[] = {
    {N_("Opflame’s captures"), opf_capture_recognise, read_capture},
    {N_("perf.data"), opf_perf_data_recognise, opf_perf_data_read},
    {N_("Sysprof’s .syscap"), opf_sysprof_recognise, opf_sysprof_read},
    {N_("gprof’s gmon.out"), opf_gmon_recognise, opf_gmon_read, .sums = TRUE},
    {N_("OProfile’s sample folders"), NULL, opf_oprofile_read},
    {N_("gperftools’ CPU profiles"), opf_gperftools_recognise, opf_gperftools_read},
    {N_("pprof"), opf_pprof_recognise, opf_pprof_read},
    {N_("V8’s .cpuprofile"), opf_v8_recognise, opf_v8_read},
    {N_("speedscope’s JSON"), opf_speedscope_recognise, opf_speedscope_read},
    {N_("Callgrind’s and Cachegrind’s files"), opf_callgrind_recognise, opf_callgrind_read},
    {N_("perf script’s text"), opf_perf_script_recognise, opf_perf_script_read},
    {N_("folded stacks"), opf_folded_recognise, opf_folded_read},
};

typedef struct {
  OpfImport import;
  const Format *format;
  OpfProgress progress; /* of this file's part in the whole */
  const OpfProgress *whole;
  guint index, n_files;
} File;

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

static gboolean load_descriptor(OpfImport *import, int fd, GError **error)
{
  struct stat status;

  if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
    return TRUE;
  if (isatty(fd))
    return opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT, _("It is a terminal."));
  if (!opf_contents_load(&import->contents, fd, is_known, import->progress, error))
    return FALSE;
  import->data = g_bytes_get_data(import->contents.bytes, &import->size);
  if (import->size == 0 && import->contents.ends_early)
    return opf_fail(error, OPF_ERROR_DAMAGED, _("The compressed data breaks off."));
  return import->size > 0 || opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT, _("It is empty."));
}

static gboolean load(OpfImport *import, GError **error)
{
  if (g_str_equal(import->path, "-"))
    return load_descriptor(import, STDIN_FILENO, error);

  g_auto(OpfFd) fd = open(import->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (fd >= 0)
    return load_descriptor(import, fd, error);
  OpfError code = errno == ENOENT   ? OPF_ERROR_NOT_FOUND
                  : errno == EACCES ? OPF_ERROR_PERMISSION
                                    : OPF_ERROR_FAILED;
  return opf_fail(error, code, "%s", g_strerror(errno));
}

/* Passes on `cause` with the file's name, and with the list of formats if that would help. */
static OpfProfile *fail_on(const File *file, const GError *cause, GError **error)
{
  const char *path = file->import.path;
  g_autofree char *name =
      g_str_equal(path, "-") ? g_strdup(_("standard input")) : g_filename_display_name(path);
  g_autoptr(GString) list = g_string_new(NULL);

  for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
    g_string_append_printf(list, i ? ", %s" : "%s", _(formats[i].title));
  if (g_error_matches(cause, OPF_ERROR, OPF_ERROR_UNKNOWN_FORMAT))
    opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT, _("Cannot open “%s”: %s Opflame reads %s."), name,
             cause->message, list->str);
  else
    g_set_error(error, cause->domain, cause->code, _("Cannot open “%s”: %s"), name, cause->message);
  return NULL;
}

static void report_part(double fraction, gpointer data)
{
  const File *file = data;
  file->whole->report((file->index + fraction) / file->n_files, file->whole->data);
}

static File *new_file(const char *path, const OpfReadOptions *options, const OpfProgress *whole,
                      guint index, guint n_files)
{
  File *file = g_new(File, 1);

  *file = (File){{path, options, &file->progress, .builder = opf_builder_new()},
                 .progress = {whole ? whole->cancellable : NULL,
                              whole && whole->report ? report_part : NULL, file},
                 whole,
                 index,
                 n_files};
  return file;
}

static void free_file(gpointer data)
{
  File *file = data;

  opf_contents_clear(&file->import.contents);
  g_clear_pointer(&file->import.builder, opf_builder_free);
  g_free(file->import.damage);
  g_free(file);
}

/* People are used to typing "gprof PROGRAM gmon.out". */
static gboolean take_as_executable(const File *file, OpfReadOptions *options)
{
  const OpfImport *import = &file->import;

  if (options->executable || file->n_files == 1 || import->size < SELFMAG ||
      memcmp(import->data, ELFMAG, SELFMAG) != 0)
    return FALSE;
  options->executable = import->path;
  return TRUE;
}

static gboolean recognise(File *file, OpfReadOptions *options, GError **error)
{
  if (!load(&file->import, error))
    return FALSE;
  file->format = find_format(file->import.data, file->import.size);
  return file->format || take_as_executable(file, options) ||
         opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT, _("It is not a profile in a known format."));
}

static gboolean check_weights(const OpfProfile *profile, GError **error)
{
  double largest = 0;

  for (OpfEventId event = 0; event < profile->n_events; event++)
    largest = MAX(largest, profile->samples[event].total_weight);
  for (guint32 i = 0; i < profile->n_arcs; i++)
    largest = MAX(largest, profile->arcs[i].weight);
  return largest <= OPF_MAX_WEIGHT ||
         opf_fail(error, OPF_ERROR_LIMIT, _("Its weights add up to more than the limit of %g."),
                  OPF_MAX_WEIGHT);
}

static OpfProfile *read_files(const GPtrArray *files, GError **error)
{
  g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)opf_profile_unref);
  g_autoptr(GError) cause = NULL;
  File *const *items = (File *const *)files->pdata;

  for (guint i = 0; i < files->len; i++) {
    File *file = items[i];
    if (!file->format)
      continue;
    for (; file->format->sums && i + 1 < files->len && items[i + 1]->format == file->format; i++)
      items[i]->import.next = &items[i + 1]->import;
    OpfProfile *profile = file->format->read(&file->import, &cause);
    if (!profile)
      return fail_on(file, cause, error);
    g_ptr_array_add(profiles, profile);
    if (!check_weights(profile, &cause) || !opf_profile_check_room(profile, &cause))
      return fail_on(file, cause, error);
    g_clear_pointer(&file->import.builder, opf_builder_free);
    opf_contents_clear(&file->import.contents);
  }
  return profiles->len == 1
             ? opf_profile_ref(profiles->pdata[0])
             : opf_merge_profiles((OpfProfile **)profiles->pdata, profiles->len, error);
}

/* Readers take a wrong path for a file that the recording machine lacked, so it is caught here. */
static gboolean check_options(const OpfReadOptions *options, GError **error)
{
  const char *paths[] = {options->sysroot, options->executable, options->kallsyms,
                         options->vmlinux};

  for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
    g_autofree char *name = paths[i] ? g_filename_display_name(paths[i]) : NULL;
    if (paths[i] && access(paths[i], R_OK) != 0)
      return opf_fail_errno(error, errno, _("Cannot read “%s”"), name);
  }
  return TRUE;
}

OpfProfile *opf_open_all(const char *const *paths, const OpfReadOptions *options,
                         const OpfProgress *progress, GError **error)
{
  OpfReadOptions own_options = options ? *options : (OpfReadOptions){0};
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_file);
  g_autoptr(GError) cause = NULL;
  guint n_files = g_strv_length((char **)paths);

  if (!check_options(&own_options, error))
    return NULL;
  for (guint i = 0; i < n_files; i++) {
    File *file = new_file(paths[i], &own_options, progress, i, n_files);
    g_ptr_array_add(files, file);
    if (!recognise(file, &own_options, &cause))
      return fail_on(file, cause, error);
  }
  return read_files(files, error);
}

OpfProfile *opf_open(const char *path, const OpfReadOptions *options, const OpfProgress *progress,
                     GError **error)
{
  return opf_open_all((const char *[]){path, NULL}, options, progress, error);
}
