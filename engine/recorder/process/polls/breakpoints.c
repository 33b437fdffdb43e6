#include "recorder/process/polls/breakpoints.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

#include "recorder/process/attributes.h"

/* A sample has its registers in the order of their numbers in <asm/perf_regs.h>. */
#if defined(__x86_64__)
#include <asm/perf_regs.h>
#define REGISTERS                                                                                  \
  (1U << PERF_REG_X86_CX | 1U << PERF_REG_X86_DX | 1U << PERF_REG_X86_SI | 1U << PERF_REG_X86_DI | \
   1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP)
#define INSTRUCTION_LENGTH sizeof(long)

static void read_registers(OpfCursor *cursor, OpfHit *hit)
{
  for (guint i = OPF_N_POLL_ARGUMENTS; i-- > 0;)
    hit->arguments[i] = opf_cursor_u64(cursor);
  hit->sp = opf_cursor_u64(cursor);
  hit->address = opf_cursor_u64(cursor);
  /* The size of the copy of the stack, and then its first word. */
  opf_cursor_u64(cursor);
  hit->return_address = opf_cursor_u64(cursor);
}
#elif defined(__aarch64__)
#include <asm/perf_regs.h>
#define REGISTERS                                                                                  \
  (((1ULL << OPF_N_POLL_ARGUMENTS) - 1) << PERF_REG_ARM64_X0 | 1ULL << PERF_REG_ARM64_LR |         \
   1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC)
#define INSTRUCTION_LENGTH HW_BREAKPOINT_LEN_4

static void read_registers(OpfCursor *cursor, OpfHit *hit)
{
  for (guint i = 0; i < OPF_N_POLL_ARGUMENTS; i++)
    hit->arguments[i] = opf_cursor_u64(cursor);
  hit->return_address = opf_cursor_u64(cursor);
  hit->sp = opf_cursor_u64(cursor);
  hit->address = opf_cursor_u64(cursor);
}
#else
#define REGISTERS 0
#define INSTRUCTION_LENGTH 0

static void read_registers(OpfCursor *cursor, OpfHit *hit)
{
  cursor->failed = TRUE;
}
#endif

gboolean opf_breakpoints_are_supported(void)
{
  return REGISTERS != 0;
}

int opf_breakpoints_open_owner(OpfAccess *access, guint32 tid, GError **error)
{
  struct perf_event_attr attr = opf_attributes_of_ring(0);
  return opf_access_open_event(access, &attr, (pid_t)tid, -1, -1, error);
}

int opf_breakpoint_open(OpfAccess *access, guint32 tid, guint64 address, int owner, GError **error)
{
  const struct perf_event_attr attr = {
      .type = PERF_TYPE_BREAKPOINT,
      .size = sizeof attr,
      .bp_type = HW_BREAKPOINT_X,
      .bp_addr = address,
      .bp_len = INSTRUCTION_LENGTH,
      .sample_period = 1,
      .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
      .sample_regs_user = REGISTERS,
      .sample_stack_user = sizeof(guint64),
      .wakeup_events = OPF_HITS_TO_WAKE_AT,
      .disabled = 1,
      .exclude_kernel = 1,
      .exclude_hv = 1,
      .use_clockid = 1,
      .clockid = CLOCK_MONOTONIC,
  };
  int fd = opf_access_open_event(access, &attr, (pid_t)tid, -1, -1, error);

  if (fd >= 0)
    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner);
  return fd;
}

gboolean opf_breakpoint_read_hit(const void *record, gsize size, OpfHit *hit)
{
  OpfCursor cursor = opf_cursor(record, size);
  struct perf_event_header header;

  opf_cursor_copy(&cursor, &header, sizeof header);
  hit->time = opf_cursor_u64(&cursor);
  if (header.type != PERF_RECORD_SAMPLE || opf_cursor_u64(&cursor) == PERF_SAMPLE_REGS_ABI_NONE)
    return FALSE;
  read_registers(&cursor, hit);
  return !cursor.failed;
}
