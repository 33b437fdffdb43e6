#include "recorder/process/heap/channel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/proc.h"
#include "base/units.h"

/* The resident size is read at each drain, and is drawn beside a heap that changes quickly. */
#define LONGEST_SILENCE (20L * OPF_NS_PER_MS)

struct OpfHeapChannel {
  OpfFd fd;
  char *name;
  OpfHeapHeader *header;
  GThread *listener;
  int alarm;
  gint is_closing;
};

OpfHeapChannel *opf_heap_channel_new(void)
{
  g_autofree char *unique = g_uuid_string_random();
  g_autofree char *name = g_strconcat("opflame-heap-", unique, NULL);
  g_auto(OpfFd) fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  struct stat namespace = {0};

  /* A program could otherwise shorten it under the recorder's feet. */
  if (fd < 0 || fchmod(fd, S_IRUSR | S_IWUSR) != 0 || ftruncate(fd, OPF_HEAP_SHARED_BYTES) != 0 ||
      fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    return NULL;
  OpfHeapHeader *header =
      mmap(NULL, OPF_HEAP_SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (header == MAP_FAILED)
    return NULL;
  madvise(header, OPF_HEAP_SHARED_BYTES, MADV_DONTDUMP);
  madvise(header, OPF_HEAP_SHARED_BYTES, MADV_DONTFORK);
  stat("/proc/self/ns/pid", &namespace);
  header->pid_namespace = namespace.st_ino;
  header->pulse = 1;

  OpfHeapChannel *channel = g_new(OpfHeapChannel, 1);
  *channel = (OpfHeapChannel){g_steal_fd(&fd), g_steal_pointer(&name), header};
  return channel;
}

void opf_heap_channel_free(OpfHeapChannel *channel)
{
  __atomic_store_n(&channel->header->state, OPF_HEAP_CLOSED, __ATOMIC_SEQ_CST);
  if (channel->listener) {
    g_atomic_int_set(&channel->is_closing, TRUE);
    __atomic_fetch_add(&channel->header->doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &channel->header->doorbell, FUTEX_WAKE, G_MAXINT, NULL);
    g_thread_join(channel->listener);
  }
  munmap(channel->header, OPF_HEAP_SHARED_BYTES);
  opf_fd_clear(&channel->fd);
  g_free(channel->name);
  g_free(channel);
}

/* The program inherits no descriptor, as it might close that, or be confused by it. */
GStrv opf_heap_channel_advertise(const OpfHeapChannel *channel, const char *library,
                                 GStrv environment)
{
  const char *others = g_environ_getenv(environment, "LD_PRELOAD");
  g_autofree char *preloaded = g_strjoin(":", library, others && *others ? others : NULL, NULL);
  g_autofree char *way =
      g_strdup_printf("/proc/%d/fd/%d /memfd:%s", getpid(), channel->fd, channel->name);

  environment = g_environ_setenv(environment, "LD_PRELOAD", preloaded, TRUE);
  return g_environ_setenv(environment, OPF_HEAP_VARIABLE, way, TRUE);
}

OpfHeapHeader *opf_heap_channel_header(const OpfHeapChannel *channel)
{
  return channel->header;
}

static gpointer listen_to_doorbell(gpointer data)
{
  OpfHeapChannel *channel = data;
  guint32 *doorbell = &channel->header->doorbell, heard = 0;

  while (!g_atomic_int_get(&channel->is_closing)) {
    syscall(SYS_futex, doorbell, FUTEX_WAIT, heard, &(struct timespec){0, LONGEST_SILENCE});
    heard = __atomic_load_n(doorbell, __ATOMIC_SEQ_CST);
    eventfd_write(channel->alarm, 1);
  }
  return NULL;
}

void opf_heap_channel_listen(OpfHeapChannel *channel, int alarm)
{
  channel->alarm = alarm;
  channel->listener = g_thread_new("heap doorbell", listen_to_doorbell, channel);
}

void opf_heap_channel_reclaim_lanes(OpfHeapChannel *channel)
{
  for (guint i = 0; i < OPF_HEAP_LANES; i++) {
    guint32 *place = &channel->header->lanes[i].writer;
    guint32 writer = __atomic_load_n(place, __ATOMIC_ACQUIRE);
    OpfTaskFacts facts;

    if (writer && (!opf_proc_task(writer, writer, &facts) || facts.state == 'Z'))
      __atomic_compare_exchange_n(place, &writer, 0, FALSE, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  }
}
