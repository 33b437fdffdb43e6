#include "config.h"

#include "formats/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"

#define BLOCK_BYTES (256 * OPF_KIB)

typedef struct gzFile_s GzipFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GzipFile, gzclose)

static GBytes *map_descriptor(int fd, GError **error)
{
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, error);
  return file ? g_mapped_file_get_bytes(file) : NULL;
}

static gboolean holds_known_format(int fd, OpfRecogniser is_known)
{
  g_autoptr(GBytes) bytes = map_descriptor(fd, NULL);
  g_autoptr(GBytes) text = bytes ? opf_decode_text(bytes) : NULL;
  return text && is_known(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}

static gboolean can_be_mapped(int fd)
{
  struct stat status;

  /* Files in /proc claim to be empty, and a shell may hand over a file that is partly read. */
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
         lseek(fd, 0, SEEK_CUR) == 0;
}

static gboolean is_gzip(int fd)
{
  guint8 magic[2];
  return pread(fd, magic, sizeof magic, 0) == sizeof magic && memcmp(magic, "\x1f\x8b", 2) == 0;
}

static GOutputStream *open_nameless_file(GError **error)
{
  g_autofree char *name = NULL;
  int fd = g_file_open_tmp("opflame-XXXXXX", &name, error);

  if (fd < 0)
    return NULL;
  unlink(name);
  return g_unix_output_stream_new(fd, TRUE);
}

static gboolean check_stream_end(OpfContents *contents, gzFile input, GError **error)
{
  int code = Z_OK;

  gzerror(input, &code);
  if (code == Z_ERRNO)
    return opf_fail(error, OPF_ERROR_FAILED, "%s", g_strerror(errno));
  contents->ends_early = code != Z_OK;
  return TRUE;
}

static int descriptor_of(GOutputStream *copy)
{
  return g_unix_output_stream_get_fd(G_UNIX_OUTPUT_STREAM(copy));
}

/* Readers want all the bytes at once, and a pipe may bring more of them than fit in memory. */
static GOutputStream *spool(int fd, OpfRecogniser is_known, const OpfProgress *progress,
                            GError **error)
{
  g_autoptr(GOutputStream) copy = open_nameless_file(error);
  g_autofree guint8 *block = g_malloc(BLOCK_BYTES);
  guint64 total = 0;
  gssize size = 0;

  while (copy && (size = TEMP_FAILURE_RETRY(read(fd, block, BLOCK_BYTES))) > 0) {
    if (!g_output_stream_write_all(copy, block, size, NULL, NULL, error) ||
        !opf_progress_step(progress, 0, 0, error))
      return NULL;
    total += size;
    if (total >= OPF_MAX_LINE_BYTES && total - size < OPF_MAX_LINE_BYTES &&
        !is_gzip(descriptor_of(copy)) && !holds_known_format(descriptor_of(copy), is_known))
      break;
  }
  if (size < 0) {
    opf_fail(error, OPF_ERROR_FAILED, "%s", g_strerror(errno));
    return NULL;
  }
  return g_steal_pointer(&copy);
}

gboolean opf_contents_refuse_growth(guint ratio, GError **error)
{
  g_autofree char *size = g_format_size_full(OPF_MAX_UNPACKED_BYTES, G_FORMAT_SIZE_IEC_UNITS);
  return opf_fail(error, OPF_ERROR_LIMIT,
                  _("It unpacks to more than the limit of %u times its size, or of %s. If you "
                    "trust it, unpack it first."),
                  ratio, size);
}

static GBytes *unpack(OpfContents *contents, int fd, const OpfProgress *progress, GError **error)
{
  g_autoptr(GOutputStream) copy = open_nameless_file(error);
  if (!copy)
    return NULL;
  lseek(fd, 0, SEEK_SET);
  g_autoptr(GzipFile) input = gzdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "rb");
  if (!input) {
    opf_fail(error, OPF_ERROR_FAILED, "%s", g_strerror(errno));
    return NULL;
  }

  g_autofree guint8 *block = g_malloc(BLOCK_BYTES);
  guint64 total = 0;
  int size;
  while ((size = gzread(input, block, BLOCK_BYTES)) > 0) {
    total += size;
    if ((total > OPF_UNPACKED_LIMIT(gzoffset(input)) &&
         !opf_contents_refuse_growth(OPF_MAX_UNPACK_RATIO, error)) ||
        !g_output_stream_write_all(copy, block, size, NULL, NULL, error) ||
        !opf_progress_step(progress, 0, 0, error))
      return NULL;
  }
  return check_stream_end(contents, input, error) ? map_descriptor(descriptor_of(copy), error)
                                                  : NULL;
}

static gboolean adopt(OpfContents *contents, GBytes *mapping)
{
  opf_contents_clear(contents);
  contents->bytes = mapping;
  contents->pager = mapping ? opf_pager_new(mapping) : NULL;
  return mapping != NULL;
}

static GBytes *copy_text(GInputStream *text, const OpfProgress *progress, GError **error)
{
  g_autoptr(GOutputStream) copy = open_nameless_file(error);
  g_autoptr(GError) cause = NULL;

  if (!copy)
    return NULL;
  /* A text that is cut inside a character is cut inside a line, which its reader reports. */
  if (g_output_stream_splice(copy, text, G_OUTPUT_STREAM_SPLICE_NONE,
                             progress ? progress->cancellable : NULL, &cause) < 0 &&
      !g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT)) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
  }
  return map_descriptor(descriptor_of(copy), error);
}

gboolean opf_contents_load(OpfContents *contents, int fd, OpfRecogniser is_known,
                           const OpfProgress *progress, GError **error)
{
  struct stat status;

  if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
    contents->modified = (guint64)status.st_mtim.tv_sec * G_USEC_PER_SEC +
                         (guint64)status.st_mtim.tv_nsec / OPF_NS_PER_US;
  g_autoptr(GOutputStream) copy = NULL;
  if (!can_be_mapped(fd)) {
    if (!(copy = spool(fd, is_known, progress, error)))
      return FALSE;
    fd = descriptor_of(copy);
  }
  contents->stored_size = fstat(fd, &status) == 0 ? (guint64)status.st_size : 0;
  GBytes *bytes = is_gzip(fd) ? unpack(contents, fd, progress, error) : map_descriptor(fd, error);
  if (!adopt(contents, bytes))
    return FALSE;
  g_autoptr(GInputStream) text = opf_decoding_stream_new(bytes);
  return !text || adopt(contents, copy_text(text, progress, error));
}

void opf_contents_clear(OpfContents *contents)
{
  g_clear_pointer(&contents->pager, opf_pager_free);
  g_clear_pointer(&contents->bytes, g_bytes_unref);
}
