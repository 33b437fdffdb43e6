#include "perf/skid.h"

/* From its mark on. It is empty if the chain has no user frames. */
static OpfCursor user_part(OpfCursor chain)
{
  for (OpfCursor rest = chain; opf_cursor_left(&rest) >= sizeof(guint64); chain = rest)
    if (opf_cursor_u64(&rest) == (guint64)PERF_CONTEXT_USER && opf_cursor_left(&rest) > 0)
      break;
  return chain;
}

void opf_perf_undo_skid(OpfPerfRecord *record)
{
  const struct perf_event_attr *attr = &record->source->attr;

  if (!attr->exclude_kernel ||
      (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
    return;
  OpfCursor chain = user_part(record->sample.callchain);
  gboolean has_copy = (attr->sample_type & PERF_SAMPLE_STACK_USER) && record->sample.registers_abi;
  if (opf_cursor_left(&chain) == 0 && !has_copy)
    return;
  record->sample.callchain = chain;
  record->misc = (record->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;
}
