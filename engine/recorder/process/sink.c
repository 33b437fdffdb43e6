#include "config.h"

#include "recorder/process/sink.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/output.h"
#include "capture/writer.h"

#define EXTENSION ".opflame"

struct OpfSink {
  char *path;
  OpfOutput *replacement; /* if the path may hold something else until we start */
  OpfFd fd;
  off_t earlier_size; /* of a capture that is appended to, else 0 */
  OpfCaptureWriter *writer;
  GThreadPool *thread;

  GMutex lock; /* guards the rest */
  gboolean in_place;
  guint64 size;
  GError *error;
};

static gboolean create_beside_others(OpfSink *sink, GError **error)
{
  g_autofree char *stem = g_strdup(sink->path);
  const char *extension = g_str_has_suffix(stem, EXTENSION) ? EXTENSION : "";

  stem[strlen(stem) - strlen(extension)] = '\0';
  for (guint n = 2;; n++) {
    sink->fd = open(sink->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OPF_MODE_PRIVATE);
    if (sink->fd >= 0)
      return TRUE;
    if (errno != EEXIST)
      return opf_fail_errno(error, errno, _("Cannot write “%s”"), sink->path);
    g_free(sink->path);
    sink->path = g_strdup_printf("%s-%u%s", stem, n, extension);
  }
}

static gboolean open_file(OpfSink *sink, const OpfRecordOptions *options, GError **error)
{
  if (options->append && g_file_test(sink->path, G_FILE_TEST_EXISTS)) {
    if ((sink->fd = opf_capture_open_for_append(sink->path, error)) < 0)
      return FALSE;
    sink->earlier_size = lseek(sink->fd, 0, SEEK_CUR);
    return TRUE;
  }
  if (options->keep_others || !options->output)
    return create_beside_others(sink, error);
  if (!(sink->replacement = opf_output_open(sink->path, OPF_MODE_PRIVATE, error)))
    return FALSE;
  sink->fd = fcntl(fileno(opf_output_stream(sink->replacement)), F_DUPFD_CLOEXEC, 0);
  return TRUE;
}

static void write_snapshot(gpointer item, gpointer data)
{
  g_autoptr(OpfProfile) snapshot = item;
  OpfSink *sink = data;
  GError *error = NULL;

  if (opf_sink_has_failed(sink))
    return;
  if (opf_capture_writer_add(sink->writer, snapshot, &error) && sink->replacement &&
      opf_output_commit(sink->replacement, &error))
    g_clear_pointer(&sink->replacement, opf_output_free);

  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->lock);
  sink->size = opf_capture_writer_size(sink->writer);
  sink->in_place |= !error;
  sink->error = error;
}

OpfSink *opf_sink_new(const OpfRecordOptions *options, GError **error)
{
  g_autofree char *name =
      options->output ? g_strdup(options->output) : opf_record_options_default_name(options);
  g_autofree char *current = g_get_current_dir();
  OpfSink *sink = g_new0(OpfSink, 1);

  sink->path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(current, name, NULL);
  sink->fd = -1;
  g_mutex_init(&sink->lock);
  if (!open_file(sink, options, error)) {
    /* Privilege is for the kernel's refusals, and would not help here. */
    if (error && (*error)->code == OPF_ERROR_PERMISSION)
      (*error)->code = OPF_ERROR_FAILED;
    opf_sink_free(sink);
    return NULL;
  }
  opf_capture_lock(sink->fd);
  sink->writer =
      opf_capture_writer_new(sink->fd, sink->earlier_size ? OPF_CAPTURE_APPEND : OPF_CAPTURE_NEW);
  sink->thread = g_thread_pool_new(write_snapshot, sink, 1, FALSE, NULL);
  return sink;
}

static void wait_for_queue(OpfSink *sink)
{
  if (sink->thread)
    g_thread_pool_free(g_steal_pointer(&sink->thread), FALSE, TRUE);
}

void opf_sink_discard(OpfSink *sink)
{
  struct stat ours, named;

  wait_for_queue(sink);
  if (sink->earlier_size > 0) {
    if (ftruncate(sink->fd, sink->earlier_size) != 0)
      g_debug("Cannot take back a run: %s", g_strerror(errno));
  } else if (fstat(sink->fd, &ours) == 0 && S_ISREG(ours.st_mode) &&
             lstat(sink->path, &named) == 0 && ours.st_dev == named.st_dev &&
             ours.st_ino == named.st_ino) {
    unlink(sink->path);
  }
  sink->in_place = FALSE;
  opf_fd_clear(&sink->fd);
}

void opf_sink_free(OpfSink *sink)
{
  wait_for_queue(sink);
  if (!sink->in_place && sink->fd >= 0)
    opf_sink_discard(sink);
  g_clear_pointer(&sink->writer, opf_capture_writer_free);
  g_clear_pointer(&sink->replacement, opf_output_free);
  opf_fd_clear(&sink->fd);
  g_clear_error(&sink->error);
  g_mutex_clear(&sink->lock);
  g_free(sink->path);
  g_free(sink);
}

void opf_sink_add(OpfSink *sink, const OpfProfile *snapshot)
{
  g_thread_pool_push(sink->thread, opf_profile_ref(snapshot), NULL);
}

const char *opf_sink_path(OpfSink *sink)
{
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->lock);
  return sink->in_place ? sink->path : NULL;
}

guint64 opf_sink_size(OpfSink *sink)
{
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->lock);
  return sink->size;
}

gboolean opf_sink_has_failed(OpfSink *sink)
{
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->lock);
  return sink->error != NULL;
}

gboolean opf_sink_finish(OpfSink *sink, gboolean whole, GError **error)
{
  wait_for_queue(sink);
  if (sink->error) {
    g_propagate_error(error, g_error_copy(sink->error));
    return FALSE;
  }
  gboolean written = !whole || opf_capture_writer_finish(sink->writer, error);
  sink->size = opf_capture_writer_size(sink->writer);
  return written;
}
