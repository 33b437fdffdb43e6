#include "config.h"

#include "capture/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "capture/chunk.h"
#include "model/builder.h"

gboolean opf_capture_lock(int fd)
{
  struct flock lock = {.l_type = F_WRLCK};
  /* A file system without locks is no reason to refuse. */
  return fcntl(fd, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

gboolean opf_capture_is_locked(const char *path)
{
  g_auto(OpfFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct flock lock = {.l_type = F_RDLCK};
  return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Finds the end of the last whole chunk. */
static gboolean find_end(int fd, gsize *end, GError **error)
{
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, error);
  if (!file)
    return FALSE;
  const guint8 *start = (const guint8 *)g_mapped_file_get_contents(file);
  gsize size = g_mapped_file_get_length(file);
  if (!opf_capture_header_check(start, size, error))
    return FALSE;

  OpfChunk chunk;
  OpfChunkState state;
  *end = OPF_CAPTURE_HEADER_SIZE;
  while ((state = opf_chunk_decode(start + *end, size - *end, &chunk)) == OPF_CHUNK_WHOLE)
    *end += OPF_CHUNK_HEADER_SIZE + chunk.packed_size;
  return state == OPF_CHUNK_CUT ||
         opf_fail(error, OPF_ERROR_DAMAGED, _("The capture is damaged at byte %zu"), *end);
}

static gboolean prepare_for_append(int fd, GError **error)
{
  gsize end;

  if (fd < 0)
    return opf_fail_errno(error, errno, _("It cannot be opened for writing"));
  if (!opf_capture_lock(fd))
    return opf_fail(error, OPF_ERROR_FAILED, _("It is still being recorded"));
  if (!find_end(fd, &end, error))
    return FALSE;
  if (ftruncate(fd, (off_t)end) != 0 || lseek(fd, (off_t)end, SEEK_SET) < 0)
    return opf_fail_errno(error, errno, _("Cannot write the capture"));
  return TRUE;
}

int opf_capture_open_for_append(const char *path, GError **error)
{
  g_auto(OpfFd) fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);

  if (prepare_for_append(fd, error))
    return g_steal_fd(&fd);
  g_autofree char *name = g_filename_display_name(path);
  g_prefix_error(error, _("Cannot add to “%s”: "), name);
  return -1;
}

gboolean opf_capture_relabel(const char *path, const OpfLabel *label, GError **error)
{
  g_auto(OpfFd) fd = opf_capture_open_for_append(path, error);
  if (fd < 0)
    return FALSE;

  g_autoptr(OpfBuilder) builder = opf_builder_new();
  opf_builder_add(builder, OPF_TABLE_LABELS, label);
  g_autoptr(OpfProfile) labelled = opf_builder_snapshot(builder);
  g_autoptr(OpfCaptureWriter) writer = opf_capture_writer_new(fd, OPF_CAPTURE_APPEND);
  guint64 old_size = opf_capture_writer_size(writer);
  if (opf_capture_writer_add(writer, labelled, error) && opf_capture_writer_finish(writer, error))
    return TRUE;
  /* Half a label would make a whole capture look cut. */
  if (ftruncate(fd, (off_t)old_size) != 0)
    g_debug("Cannot take back a label: %s", g_strerror(errno));
  return FALSE;
}
