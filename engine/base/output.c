#include "config.h"

#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"

struct OpfOutput {
  FILE *stream;
  char *shown_name;
  char *target;    /* NULL when writing directly, and after the commit */
  char *temporary; /* NULL while the file has no name */
  gboolean keeps_old;
  char *old;
};

gboolean opf_is_same_file(const char *path, const char *other)
{
  struct stat a, b;
  return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

gboolean opf_output_is_inherited(const char *path)
{
  return !path || g_str_equal(path, "-") || g_str_has_prefix(path, "/dev/std") ||
         g_str_has_prefix(path, "/dev/fd/");
}

/* A link may lead to a file that is still to be made. */
static char *follow_link(const char *path)
{
  g_autofree char *target = g_file_read_link(path, NULL);
  g_autofree char *folder = g_path_get_dirname(path);

  if (!target || g_path_is_absolute(target))
    return g_strdup(target ? target : path);
  return g_build_filename(folder, target, NULL);
}

static gboolean fail_to_write(const OpfOutput *output, int errno_value, GError **error)
{
  return opf_fail_errno(error, errno_value, _("Cannot write “%s”"), output->shown_name);
}

static char *temporary_name(const char *target)
{
  g_autofree char *folder = g_path_get_dirname(target);
  return g_strdup_printf("%s/.opflame-%08x%08x", folder, g_random_int(), g_random_int());
}

static int open_replacement(OpfOutput *output, int mode)
{
  g_autofree char *folder = g_path_get_dirname(output->target);
  int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (fd >= 0)
    return fd;

  g_autofree char *name = temporary_name(output->target);
  fd = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  if (fd >= 0)
    output->temporary = g_steal_pointer(&name);
  return fd;
}

static int open_path(OpfOutput *output, const char *path, int mode)
{
  struct stat status;

  if (stat(path, &status) != 0) {
    if (errno != ENOENT || !*path)
      return -1;
    output->target = follow_link(path);
    return open_replacement(output, mode);
  }
  /* /dev/stdout and its kin may lead to a regular file that others have open. */
  if (!S_ISREG(status.st_mode) || opf_output_is_inherited(path))
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
  if (access(path, W_OK) != 0 || !(output->target = realpath(path, NULL)))
    return -1;
  return open_replacement(output, mode & (int)status.st_mode);
}

OpfOutput *opf_output_open(const char *path, int mode, GError **error)
{
  g_autoptr(OpfOutput) output = g_new0(OpfOutput, 1);

  if (!path || g_str_equal(path, "-")) {
    output->stream = stdout;
    output->shown_name = g_strdup(_("standard output"));
    return g_steal_pointer(&output);
  }
  output->shown_name = g_filename_display_name(path);
  int fd = open_path(output, path, mode);
  if (fd < 0 || !(output->stream = fdopen(fd, "w"))) {
    fail_to_write(output, errno, error);
    return NULL;
  }
  return g_steal_pointer(&output);
}

FILE *opf_output_stream(OpfOutput *output)
{
  return output->stream;
}

static gboolean give_name(OpfOutput *output)
{
  g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", fileno(output->stream));
  g_autofree char *name = temporary_name(output->target);

  if (linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
    return FALSE;
  output->temporary = g_steal_pointer(&name);
  return TRUE;
}

void opf_output_redirect(OpfOutput *output, const char *path)
{
  g_free(output->target);
  output->target = g_strdup(path);
}

void opf_output_keep_old(OpfOutput *output)
{
  output->keeps_old = TRUE;
}

const char *opf_output_old_path(const OpfOutput *output)
{
  return output->old;
}

static gboolean swap_with_old(OpfOutput *output)
{
  g_autofree char *old = g_strconcat(output->target, OPF_OLD_SUFFIX, NULL);

  if (rename(output->target, old) != 0)
    return FALSE;
  if (rename(output->temporary, output->target) == 0) {
    output->old = g_steal_pointer(&old);
    return TRUE;
  }
  int cause = errno;
  if (rename(old, output->target) == 0)
    errno = cause;
  return FALSE;
}

gboolean opf_output_commit(OpfOutput *output, GError **error)
{
  if (fflush(output->stream) != 0 || ferror(output->stream))
    return fail_to_write(output, errno ? errno : EIO, error);
  if (!output->target)
    return TRUE;

  /* Only a file that takes another's place must be on the disk first. */
  struct stat status;
  gboolean replaces = stat(output->target, &status) == 0 && status.st_size > 0;
  if ((replaces && fdatasync(fileno(output->stream)) != 0) ||
      (!output->temporary && !give_name(output)) ||
      !(replaces && output->keeps_old ? swap_with_old(output)
                                      : rename(output->temporary, output->target) == 0))
    return fail_to_write(output, errno, error);
  g_clear_pointer(&output->temporary, g_free);
  g_clear_pointer(&output->target, g_free);
  return TRUE;
}

/* Some file systems have nothing to sync, or cannot sync a folder. */
static gboolean sync_if_possible(int fd)
{
  return fsync(fd) == 0 || errno == EINVAL || errno == ENOTSUP;
}

gboolean opf_sync_file(int fd, const char *path, GError **error)
{
  struct stat status;

  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
    return TRUE;
  g_autofree char *target = path ? realpath(path, NULL) : NULL;
  g_autofree char *folder = target ? g_path_get_dirname(target) : NULL;
  /* A folder that others hand work into may not be readable. */
  g_auto(OpfFd) folder_fd = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (sync_if_possible(fd) && (folder_fd < 0 || sync_if_possible(folder_fd)))
    return TRUE;

  int cause = errno;
  g_autofree char *shown = g_filename_display_name(path ? path : _("standard output"));
  return opf_fail_errno(error, cause, _("Cannot write “%s”"), shown);
}

void opf_output_free(OpfOutput *output)
{
  if (output->stream && output->stream != stdout)
    fclose(output->stream);
  if (output->temporary)
    unlink(output->temporary);
  g_free(output->temporary);
  g_free(output->target);
  g_free(output->old);
  g_free(output->shown_name);
  g_free(output);
}
