#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

#define MOST_TRIES 100

/* Absolute links inside a container or a sysroot must stay inside it. */
static int open_inside(const char *root, const char *path, int flags)
{
  if (!root)
    return open(path, flags | O_CLOEXEC);

  int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0)
    return -1;
  struct open_how how = {.flags = (guint)flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
  int fd, n_tries = 0;
  /* The kernel gives up if anything is renamed or mounted while it follows "..". */
  do
    fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
  while (fd < 0 && errno == EAGAIN && ++n_tries < MOST_TRIES);
  /* Kernels before 5.6 lack the call, and some sandboxes forbid it. */
  if (fd < 0 && (errno == ENOSYS || errno == EPERM))
    fd = openat(folder, path + strspn(path, "/"), flags | O_CLOEXEC);
  int saved = errno;
  close(folder);
  errno = saved;
  return fd;
}

static int open_if_regular(const char *root, const char *path, int flags, struct stat *status,
                           GError **error)
{
  int fd = open_inside(root, path, flags);
  if (fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode))
    return fd;

  int saved = errno;
  g_autofree char *shown = g_filename_display_name(path);
  if (fd < 0) {
    opf_fail_for_errno(error, saved, "cannot-open %s", shown);
    return -1;
  }
  close(fd);
  opf_fail_for(error, OPF_ERROR_UNKNOWN_FORMAT, "not-regular %s", shown);
  return -1;
}

int opf_open_regular(const char *root, const char *path, struct stat *status, GError **error)
{
  /* Merely opening some devices has effects. */
  int handle = open_if_regular(root, path, O_PATH, status, error);
  if (handle < 0)
    return -1;
  close(handle);
  return open_if_regular(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, status, error);
}

GBytes *opf_read_at(int fd, guint64 offset, gsize size)
{
  guint8 *data = g_malloc(size);
  gsize done = 0;

  while (done < size) {
    ssize_t got = pread(fd, data + done, size - done, (off_t)(offset + done));
    if (got > 0)
      done += (gsize)got;
    else if (got == 0 || errno != EINTR)
      break;
  }
  return g_bytes_new_take(data, done);
}
