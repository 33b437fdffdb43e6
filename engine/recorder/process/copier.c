#include "recorder/process/copier.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/fd.h"
#include "base/limits.h"

/* This takes about a millisecond. */
#define LARGEST_QUICK_COPY (2 * OPF_MIB)

struct OpfCopier {
  GThreadPool *thread;
};

typedef struct {
  OpfFd fd;
  GBytes *mapping;
} Job;

/* What is missing of a file that was cut short reads as zeros, and not as a fault. */
static void replace_by_copy(int fd, GBytes *mapping)
{
  gsize size;
  void *address = (void *)g_bytes_get_data(mapping, &size);
  g_auto(OpfFd) copy = memfd_create("opflame-binary", MFD_CLOEXEC);
  gssize sent = 1;

  if (ftruncate(copy, (off_t)size) != 0)
    return;
  for (off_t done = 0; sent > 0 && done < (off_t)size;)
    sent = sendfile(copy, fd, &done, size - (gsize)done);
  if (sent >= 0)
    (void)mmap(address, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, copy, 0);
}

static void run_job(gpointer data, gpointer unused)
{
  g_autofree Job *job = data;

  replace_by_copy(job->fd, job->mapping);
  fcntl(job->fd, F_SETLEASE, F_UNLCK);
  opf_fd_clear(&job->fd);
  g_bytes_unref(job->mapping);
}

OpfCopier *opf_copier_new(void)
{
  OpfCopier *copier = g_new(OpfCopier, 1);

  copier->thread = g_thread_pool_new(run_job, NULL, 1, FALSE, NULL);
  return copier;
}

void opf_copier_free(OpfCopier *copier)
{
  g_thread_pool_free(copier->thread, FALSE, TRUE);
  g_free(copier);
}

/* A lease makes whoever would write to the file wait until the copy is made. The kernel tells its
 * holder of that by a signal, and SIGURG is one that is ignored. Only a file's owner gets one. */
static void hold_off_writers(int fd)
{
  if (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
    fcntl(fd, F_SETOWN, 0);
}

void opf_copier_add(OpfCopier *copier, int fd, GBytes *mapping)
{
  int own = g_bytes_get_size(mapping) > LARGEST_QUICK_COPY ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;

  if (own < 0) {
    replace_by_copy(fd, mapping);
    return;
  }
  hold_off_writers(own);
  g_thread_pool_push(copier->thread, g_memdup2(&(Job){own, g_bytes_ref(mapping)}, sizeof(Job)),
                     NULL);
}
