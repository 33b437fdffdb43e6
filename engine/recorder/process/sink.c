#include "config.h"

#include "recorder/process/sink.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/output.h"
#include "base/worker.h"
#include "capture/chunk.h"
#include "capture/reader.h"
#include "capture/replace.h"
#include "capture/writer.h"

#define EXTENSION ".opflame"

struct OpfSink {
  char *path;
  char *wanted; /* the path that was asked for, if it gives way to other files; else NULL */
  OpfOutput *replacement; /* if the path may hold something else until we start */
  char *old_path;         /* of the capture that was replaced, or NULL */
  OpfFd fd;
  off_t earlier_size; /* of a capture that is appended to, else 0 */
  gboolean is_scratch;
  gboolean starts_file; /* standard output may have other bytes before the capture */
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
  /* A password prompt may have come since the first check. */
  if (!opf_capture_check_replaceable(sink->path, error) ||
      !opf_output_commit(sink->replacement, error))
    return FALSE;
  if (!sink->old_path)
    sink->old_path = g_strdup(opf_output_old_path(sink->replacement));
  g_clear_pointer(&sink->replacement, opf_output_free);
  return TRUE;
}

static gboolean open_file(OpfSink *sink, const OpfRecordOptions *options, GError **error)
{
  struct stat status;

  if (options->append && stat(sink->path, &status) == 0 && status.st_size > 0) {
    if ((sink->fd = opf_capture_open_for_append(sink->path, error)) < 0)
      return FALSE;
    sink->earlier_size = lseek(sink->fd, 0, SEEK_CUR);
    return TRUE;
  }
  if (options->keep_others || !options->output) {
    sink->wanted = g_strdup(sink->path);
    find_free_name(sink, FALSE, NULL);
  }
  if (!(sink->replacement = opf_capture_output_open(sink->path, error)))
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
  sink->is_scratch = options->is_scratch;
  g_mutex_init(&sink->lock);
  if (!open_file(sink, options, error)) {
    /* Privilege is for the kernel's refusals, and would not help here. */
    if (error && (*error)->code == OPF_ERROR_PERMISSION)
      (*error)->code = OPF_ERROR_FAILED;
    opf_sink_free(sink);
    return NULL;
  }
  sink->starts_file = sink->earlier_size > 0 || lseek(sink->fd, 0, SEEK_END) == 0;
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

static gboolean is_ours(const OpfSink *sink, const char *path)
{
  struct stat ours, named;

  return fstat(sink->fd, &ours) == 0 && S_ISREG(ours.st_mode) && lstat(path, &named) == 0 &&
         ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

static void bring_back_old(const OpfSink *sink)
{
  g_autofree char *target =
      g_strndup(sink->old_path, strlen(sink->old_path) - strlen(OPF_OLD_SUFFIX));

  if (is_ours(sink, target) && rename(sink->old_path, target) != 0)
    unlink(target);
}

void opf_sink_discard(OpfSink *sink)
{
  wait_for_queue(sink);
  if (sink->earlier_size > 0) {
    if (ftruncate(sink->fd, sink->earlier_size) != 0)
      g_debug("Cannot take back a run: %s", g_strerror(errno));
  } else if (sink->old_path) {
    bring_back_old(sink);
  } else if (is_ours(sink, sink->path)) {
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
  g_free(sink->old_path);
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

/* Shared folders of a virtual machine may number one file in two ways, so the size counts too. */
static gboolean leads_to(const char *path, const struct stat *file)
{
  struct stat named;

  return stat(path, &named) == 0 &&
         ((named.st_dev == file->st_dev && named.st_ino == file->st_ino) ||
          (file->st_nlink > 0 && named.st_size == file->st_size));
}

/* Copies the capture to `path`, or to a free name beside it. */
static gboolean save_again(OpfSink *sink, int capture, off_t size, const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname(path);

  g_free(sink->wanted);
  g_free(sink->path);
  sink->wanted = g_strdup(path);
  sink->path = g_strdup(path);
  g_clear_pointer(&sink->replacement, opf_output_free);
  g_mkdir_with_parents(folder, S_IRWXU | S_IRWXG | S_IRWXO);
  find_free_name(sink, FALSE, NULL);
  if (!(sink->replacement = opf_output_open(sink->path, OPF_MODE_PRIVATE, error)))
    return FALSE;
  for (off_t done = 0; done < size;)
    if (sendfile(fileno(opf_output_stream(sink->replacement)), capture, &done, (gsize)size) <= 0)
      return opf_fail_errno(error, errno, _("Cannot write “%s”"), sink->path);
  g_auto(OpfFd) copy = fcntl(fileno(opf_output_stream(sink->replacement)), F_DUPFD_CLOEXEC, 0);
  return put_in_place(sink, error) && opf_sync_file(copy, sink->path, error);
}

/* The command may well clean the folder that it is recorded into. What we have open is then the
 * only copy. It is saved at the end and not at once, so as not to get in the command's way. */
static gboolean make_sure_of_file(OpfSink *sink, GError **error)
{
  g_autofree char *own_path = g_strdup_printf("/proc/self/fd/%d", sink->fd);
  g_autofree char *promised = g_strdup(sink->path);
  g_autofree char *shown = g_filename_display_name(promised);
  guint8 start[OPF_CAPTURE_MAGIC_SIZE];
  struct stat status;

  if (sink->is_scratch || fstat(sink->fd, &status) != 0 || !S_ISREG(status.st_mode))
    return TRUE;
  gboolean is_in_place = leads_to(promised, &status);
  g_auto(OpfFd) capture = open(own_path, O_RDONLY | O_CLOEXEC);
  if (sink->starts_file && read(capture, start, sizeof start) == sizeof start &&
      !opf_capture_recognise(start, sizeof start)) {
    sink->in_place = FALSE;
    opf_fd_clear(&sink->fd);
    return opf_fail(error, OPF_ERROR_FAILED,
                    _("Another program wrote over “%s” during the recording"), shown);
  }
  if (is_in_place)
    return opf_sync_file(sink->fd, promised, error);

  g_autofree char *name = g_path_get_basename(promised);
  g_autofree char *last_resort = g_build_filename(g_get_tmp_dir(), name, NULL);
  sink->in_place = save_again(sink, capture, status.st_size, promised, NULL) ||
                   save_again(sink, capture, status.st_size, last_resort, error);
  return sink->in_place &&
         (g_str_equal(sink->path, promised) ||
          opf_fail(error, OPF_ERROR_FAILED, _("“%s” was removed or replaced during the recording"),
                   shown));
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
  return written && make_sure_of_file(sink, error);
}
