#include "config.h"

#include "recorder/process/sink.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/output.h"
#include "base/worker.h"
#include "capture/writer.h"

#define EXTENSION ".opflame"

struct OpfSink {
  char *path;
  char *wanted; /* the path that was asked for, if it gives way to other files; else NULL */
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

/* Moves on to the first name from `wanted` that nothing has. With `claim` it takes that name. */
static gboolean find_free_name(OpfSink *sink, gboolean claim, GError **error)
{
  const char *extension = g_str_has_suffix(sink->wanted, EXTENSION) ? EXTENSION : "";
  int stem_length = (int)(strlen(sink->wanted) - strlen(extension));
  struct stat status;

  for (guint n = 2;; n++) {
    g_auto(OpfFd) fd =
        claim ? open(sink->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OPF_MODE_PRIVATE) : -1;
    if (claim ? fd >= 0 : lstat(sink->path, &status) != 0)
      return TRUE;
    if (claim && errno != EEXIST)
      return opf_fail_errno(error, errno, _("Cannot write “%s”"), sink->path);
    g_free(sink->path);
    sink->path = g_strdup_printf("%.*s-%u%s", stem_length, sink->wanted, n, extension);
  }
}

/* The file gets its name only with its first data, so a kill leaves no empty one. */
static gboolean put_in_place(OpfSink *sink, GError **error)
{
  if (sink->wanted && !find_free_name(sink, TRUE, error))
    return FALSE;
  if (sink->wanted)
    opf_output_redirect(sink->replacement, sink->path);
  if (!opf_output_commit(sink->replacement, error))
    return FALSE;
  g_clear_pointer(&sink->replacement, opf_output_free);
  return TRUE;
}

static gboolean open_file(OpfSink *sink, const OpfRecordOptions *options, GError **error)
{
  if (options->append && g_file_test(sink->path, G_FILE_TEST_EXISTS)) {
    if ((sink->fd = opf_capture_open_for_append(sink->path, error)) < 0)
      return FALSE;
    sink->earlier_size = lseek(sink->fd, 0, SEEK_CUR);
    return TRUE;
  }
  if (options->keep_others || !options->output) {
    sink->wanted = g_strdup(sink->path);
    find_free_name(sink, FALSE, NULL);
  }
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
  if (opf_capture_writer_add(sink->writer, snapshot, &error) && sink->replacement)
    put_in_place(sink, &error);

  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->lock);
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
  sink->thread = opf_worker_new(write_snapshot, sink);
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
  g_free(sink->wanted);
  g_free(sink);
}

void opf_sink_add(OpfSink *sink, const OpfProfile *snapshot)
{
  if (sink->thread)
    g_thread_pool_push(sink->thread, opf_profile_ref(snapshot), NULL);
  else
    write_snapshot(opf_profile_ref(snapshot), sink);
}

const char *opf_sink_path(OpfSink *sink)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->lock);
  return sink->in_place ? sink->path : NULL;
}

guint64 opf_sink_size(OpfSink *sink)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->lock);
  return sink->size;
}

gboolean opf_sink_has_failed(OpfSink *sink)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sink->lock);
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
