#include "recorder/process/watch/look.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/fd.h"

/* Nine numbers in hexadecimal fit. */
#define LONGEST_TEXT 256

static gboolean read_task_file(guint32 pid, guint32 tid, const char *name, char *text)
{
  snprintf(text, LONGEST_TEXT, "/proc/%u/task/%u/%s", pid, tid, name);
  int fd = open(text, O_RDONLY | O_CLOEXEC);
  gssize length = fd >= 0 ? read(fd, text, LONGEST_TEXT - 1) : -1;
  int cause = errno;

  opf_fd_clear(&fd);
  text[MAX(length, 0)] = '\0';
  errno = cause;
  return length >= 0;
}

static OpfLookResult result_of_failure(void)
{
  return errno == EACCES || errno == EPERM || errno == ENOSYS ? OPF_LOOK_REFUSED : OPF_LOOK_AWAKE;
}

/* "NUMBER ARGUMENT... SP PC", "-1 SP PC" outside a system call, or "running". */
OpfLookResult opf_look_read_call(guint32 pid, guint32 tid, OpfSystemCall *call)
{
  char text[LONGEST_TEXT], *at = text;

  if (!read_task_file(pid, tid, "syscall", text))
    return result_of_failure();
  *call = (OpfSystemCall){(guint64)g_ascii_strtoll(at, &at, 10)};
  for (gsize i = 0; call->number != G_MAXUINT64 && i < G_N_ELEMENTS(call->arguments); i++)
    call->arguments[i] = g_ascii_strtoull(at, &at, 16);
  call->sp = g_ascii_strtoull(at, &at, 16);
  call->pc = g_ascii_strtoull(at, &at, 16);
  return call->sp && call->pc ? OPF_LOOK_ASLEEP : OPF_LOOK_AWAKE;
}

gsize opf_look_read_memory(guint32 tid, guint64 address, void *bytes, gsize size)
{
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process */
  const struct iovec theirs = {(void *)(guintptr)address, size}, ours = {bytes, size};
  gssize length = process_vm_readv((pid_t)tid, &ours, 1, &theirs, 1, 0);

  return (gsize)MAX(length, 0);
}

OpfLookResult opf_look_copy_stack(OpfLook *look, gsize size)
{
  look->stack = g_malloc(size);
  look->stack_size = opf_look_read_memory(look->tid, look->call.sp, look->stack, size);
  if (look->stack_size == 0)
    return result_of_failure();
  look->stack_may_go_on = look->stack_size == size;
  look->stack = g_realloc(look->stack, look->stack_size);
  return OPF_LOOK_ASLEEP;
}

/* "TIME_ON_A_CPU TIME_IN_THE_QUEUE TURNS" */
OpfSchedulerSums opf_look_read_sums(guint32 pid, guint32 tid)
{
  char text[LONGEST_TEXT], *at = text;

  read_task_file(pid, tid, "schedstat", text);
  guint64 running = g_ascii_strtoull(at, &at, 10);
  return (OpfSchedulerSums){running, g_ascii_strtoull(at, NULL, 10)};
}

void opf_look_free(OpfLook *look)
{
  g_free(look->stack);
  g_free(look->python);
  g_free(look->name);
  g_free(look);
}
