#include "recorder/process/scheduling.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

#define DRAIN_NICENESS (-10)
#define DRAIN_SLICE (100 * OPF_NS_PER_US)
#define RESET_ON_FORK 1

/* The kernel's struct sched_attr, which C libraries declare only lately. */
typedef struct {
  guint32 size, policy;
  guint64 flags;
  gint32 nice;
  guint32 priority;
  guint64 runtime, deadline, period;
} Scheduling;

void opf_ask_for_prompt_service(void)
{
  Scheduling usual = {0};

  if (syscall(SYS_sched_getattr, 0, &usual, sizeof usual, 0) != 0 || usual.policy != 0 ||
      usual.nice != 0)
    return;
  Scheduling wanted = {sizeof wanted, .flags = RESET_ON_FORK, .nice = DRAIN_NICENESS,
                       .runtime = DRAIN_SLICE};
  if (syscall(SYS_sched_setattr, 0, &wanted, 0) != 0) {
    wanted.nice = 0;
    syscall(SYS_sched_setattr, 0, &wanted, 0);
  }
}

void opf_ask_to_preempt(void)
{
  Scheduling scheduling = {0};

  opf_ask_for_prompt_service();
  if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0 ||
      scheduling.policy != 0)
    return;
  scheduling.runtime = DRAIN_SLICE;
  syscall(SYS_sched_setattr, 0, &scheduling, 0);
}
