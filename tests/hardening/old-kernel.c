/* Preloaded, it makes the kernel answer as Linux 5.4 does: newer system calls do not exist, and
 * perf_event_open refuses what it did not know then. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LAST_CALL 435 /* clone3 */
#define N_ARGUMENTS 6

long syscall(long number, ...);

__attribute__((constructor)) static void hide_newer_calls(void)
{
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_CALL, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};

  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    abort();
}

static int refusal_of(const struct perf_event_attr *attr)
{
  const unsigned char *bytes = (const unsigned char *)attr;

  for (size_t i = PERF_ATTR_SIZE_VER5; i < attr->size; i++)
    if (bytes[i])
      return E2BIG;
  if (attr->cgroup || attr->text_poke || attr->build_id || attr->inherit_thread ||
      attr->remove_on_exec || attr->sigtrap || attr->sample_type >= PERF_SAMPLE_AUX ||
      attr->read_format >= PERF_FORMAT_LOST ||
      (attr->inherit && (attr->sample_type & PERF_SAMPLE_READ)))
    return EINVAL;
  return attr->type == PERF_TYPE_SOFTWARE && attr->config > PERF_COUNT_SW_BPF_OUTPUT ? ENOENT : 0;
}

long syscall(long number, ...)
{
  long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
  void *words[N_ARGUMENTS];
  va_list arguments;

  va_start(arguments, number);
  for (int i = 0; i < N_ARGUMENTS; i++)
    words[i] = va_arg(arguments, void *);
  va_end(arguments);
  if (number == SYS_perf_event_open && refusal_of(words[0])) {
    errno = refusal_of(words[0]);
    return -1;
  }
  return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
