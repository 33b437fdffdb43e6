/* opflame-boot-deliver WORK_FOLDER CAPTURES_FOLDER INSTANCE
 *
 * Gives a boot's capture to the user who asked for it. systemd runs this as root, so it links libc
 * alone and only copies bytes. It trusts neither the work folder, which belongs to the recorder's
 * account, nor the user's folder, and follows no link in either. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "recorder/boot/capture-names.h"
#include "recorder/boot/work-folder.h"

/* The recorder stops only after it has passed its limit. */
#define LARGEST_CAPTURE ((off_t)(2 * OPF_MAX_BOOT_BYTES))
#define SAME_GROUP ((gid_t)-1)

static uid_t parse_user(const char *instance)
{
  char *end;
  unsigned long long uid = strtoull(instance, &end, 10);

  if (*instance < '0' || *instance > '9' || (*end && *end != '-') || uid >= (uid_t)-1)
    errx(EXIT_FAILURE, "%s names no user", instance);
  return (uid_t)uid;
}

static int open_folder(int parent, const char *name)
{
  int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

  if (folder < 0)
    err(EXIT_FAILURE, "cannot open %s", name);
  return folder;
}

static int make_folder(int parent, const char *name, mode_t mode)
{
  if (mkdirat(parent, name, mode) != 0 && errno != EEXIST)
    err(EXIT_FAILURE, "cannot make %s", name);
  return open_folder(parent, name);
}

/* Returns -1 if nothing was recorded. A file of another owner may be a hard link to a secret. */
static int open_capture(const char *work_path, off_t *size)
{
  int work = open_folder(AT_FDCWD, work_path);
  int capture = openat(work, OPF_BOOT_RESULT_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  struct stat of_work, of_capture;

  if (capture < 0 && errno == ENOENT)
    return -1;
  if (capture < 0 || fstat(work, &of_work) != 0 || fstat(capture, &of_capture) != 0)
    err(EXIT_FAILURE, "cannot open the capture");
  if (!S_ISREG(of_capture.st_mode) || of_capture.st_uid != of_work.st_uid ||
      of_capture.st_nlink != 1 || of_capture.st_size > LARGEST_CAPTURE)
    errx(EXIT_FAILURE, "the capture is not a file that the recorder wrote");
  *size = of_capture.st_size;
  return capture;
}

static int write_copy(int copy, int capture, off_t size, uid_t user)
{
  for (off_t done = 0; done < size;)
    if (sendfile(copy, capture, &done, (size_t)(size - done)) <= 0)
      return -1;
  return fchown(copy, user, SAME_GROUP) == 0 ? fsync(copy) : -1;
}

int main(int argc, char **argv)
{
  char users_name[NAME_MAX], draft[NAME_MAX], name[NAME_MAX];
  off_t size = 0;

  if (argc != 4)
    errx(2, "this program is a part of Opflame; run opflame-cli boot");
  uid_t user = parse_user(argv[3]);
  int capture = open_capture(argv[1], &size);
  if (capture < 0)
    return EXIT_SUCCESS;

  umask(0);
  snprintf(users_name, sizeof users_name, "%u", user);
  snprintf(draft, sizeof draft, ".draft-%u", user);
  int all = make_folder(AT_FDCWD, argv[2], 0755);
  int own = make_folder(all, users_name, 0700);
  if (fchown(own, user, SAME_GROUP) != 0)
    err(EXIT_FAILURE, "cannot give the folder to user %u", user);

  /* The copy is made where only root can write, and enters the user's folder whole. */
  unlinkat(all, draft, 0);
  int copy = openat(all, draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
  snprintf(name, sizeof name, OPF_BOOT_CAPTURE_NAME, opf_boot_last_capture(own) + 1);
  if (copy < 0 || write_copy(copy, capture, size, user) != 0 ||
      renameat(all, draft, own, name) != 0 || fsync(own) != 0 || fsync(all) != 0) {
    warn("cannot save the capture");
    unlinkat(all, draft, 0);
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
