/* Preload this to see the inode and the size of each file that is synced, on standard error. */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int fd)
{
  struct stat status;

  if (fstat(fd, &status) == 0)
    dprintf(STDERR_FILENO, "synced %lu %ld\n", (unsigned long)status.st_ino, (long)status.st_size);
  return (int)syscall(SYS_fsync, fd);
}
