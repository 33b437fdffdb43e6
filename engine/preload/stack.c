#include "preload/stack.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>

#define LONGEST_COPY ((uintptr_t)128 << 10)
/* The end of a coroutine's stack is unknown, so all of this is copied each time. */
#define LONGEST_FOREIGN_COPY ((uintptr_t)32 << 10)
#define LARGEST_STACK ((uintptr_t)256 << 20)
#define KERNEL_SIGSET_BYTES 8

/* pthread_getattr_np() would tell the bounds, but it allocates while it holds a lock. */
static PER_THREAD struct {
  uintptr_t top;
  uintptr_t readable_from; /* and up to `top` */
  uintptr_t hole;          /* a page below the stack that cannot be read, or 0 */
} stack;

static pthread_t first_thread;
static uintptr_t first_top;

void opf_stack_init(void)
{
  uintptr_t variables = (uintptr_t)environ;

  /* The kernel puts both above the first frame, and the environment nearer, unless it has moved. */
  first_thread = pthread_self();
  first_top = getauxval(AT_RANDOM);
  if (variables > (uintptr_t)&variables && variables < first_top)
    first_top = variables;
}

/* The kernel reads the new mask before it refuses the request. Every sandbox allows this call. */
static bool is_readable(uintptr_t page)
{
  return syscall(SYS_rt_sigprocmask, -1L, page, NULL, KERNEL_SIGSET_BYTES) != 0 && errno == EINVAL;
}

static bool is_on_own_stack(uintptr_t sp)
{
  /* The C library keeps a thread's description at the top of its stack. */
  if (!stack.top)
    stack.readable_from = stack.top =
        pthread_equal(pthread_self(), first_thread) ? first_top : (uintptr_t)pthread_self();
  if (sp >= stack.top || stack.top - sp > LARGEST_STACK || sp < stack.hole)
    return false;
  for (uintptr_t page = sp / SMALLEST_PAGE * SMALLEST_PAGE;
       sp < stack.readable_from && page < stack.readable_from; page += SMALLEST_PAGE) {
    if (!is_readable(page)) {
      stack.hole = page;
      return false;
    }
  }
  if (sp < stack.readable_from)
    stack.readable_from = sp / SMALLEST_PAGE * SMALLEST_PAGE;
  return true;
}

uint32_t opf_stack_size(uintptr_t sp)
{
  if (!is_on_own_stack(sp))
    return LONGEST_FOREIGN_COPY;
  return (uint32_t)(stack.top - sp < LONGEST_COPY ? stack.top - sp : LONGEST_COPY) / 8 * 8;
}

uint32_t opf_stack_copy(void *to, uintptr_t sp, uint32_t size, uint32_t pid)
{
  if (!is_on_own_stack(sp)) {
    long copied = syscall(SYS_process_vm_readv, (long)pid, &(struct iovec){to, size}, 1L,
                          &(struct iovec){(void *)sp, size}, 1L, 0L);
    if (copied > 0)
      return (uint32_t)copied / 8 * 8;
    size = (uint32_t)(-sp % SMALLEST_PAGE) / 8 * 8;
  }
  memcpy(to, (const void *)sp, size);
  return size;
}
