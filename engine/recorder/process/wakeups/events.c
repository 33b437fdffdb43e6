#include "recorder/process/wakeups/events.h"

#include "access/filtered.h"
#include "base/cursor.h"
#include "base/fd.h"

static struct perf_event_attr common_attributes(guint32 type, guint64 config)
{
  return (struct perf_event_attr){
      .type = type,
      .size = sizeof(struct perf_event_attr),
      .config = config,
      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
      .disabled = 1,
      .sample_id_all = 1,
      .watermark = 1,
      .use_clockid = 1,
      .clockid = CLOCK_MONOTONIC,
  };
}

gboolean opf_waking_find(OpfAccess *access, guint64 *tracepoint, GError **error)
{
  return opf_access_tracepoint_id(access, "sched:sched_waking", tracepoint, error);
}

/* Without raw data, only the event's id says who was woken. */
int opf_waking_open(OpfAccess *access, guint64 tracepoint, guint32 tid, guint32 cpu,
                    gboolean by_interrupts, GError **error)
{
  struct perf_event_attr attr = common_attributes(PERF_TYPE_TRACEPOINT, tracepoint);
  guint64 filter = opf_event_filter(
      by_interrupts ? OPF_FILTER_WOKEN_BY_INTERRUPT : OPF_FILTER_WOKEN_BY_THREAD, tid);

  attr.sample_period = 1;
  return opf_access_open_filtered_event(access, &attr, -1, (int)cpu, filter, error);
}

int opf_cpu_switches_open(OpfAccess *access, guint32 cpu, guint32 wakeup_bytes, GError **error)
{
  struct perf_event_attr attr = common_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

  attr.context_switch = attr.exclude_kernel = attr.exclude_hv = 1;
  attr.wakeup_watermark = wakeup_bytes;
  return opf_access_open_event(access, &attr, -1, (int)cpu, -1, error);
}

/* Closing a tracepoint's last event takes long, so only its name is tried. */
gboolean opf_wakeup_events_try(OpfAccess *access, guint32 cpu, GError **error)
{
  g_auto(OpfFd) switches = opf_cpu_switches_open(access, cpu, 0, error);
  return switches >= 0 && opf_waking_find(access, &(guint64){0}, error);
}

OpfWakeupRecord opf_wakeup_record_read(const void *bytes, gsize size)
{
  OpfCursor cursor = opf_cursor(bytes, size);
  OpfWakeupRecord record = {OPF_WAKEUP_RECORD_OTHER};
  struct perf_event_header header;

  opf_cursor_copy(&cursor, &header, sizeof header);
  gboolean is_switch = header.type == PERF_RECORD_SWITCH_CPU_WIDE;
  /* An idle CPU may report only the switch from it, or only the one to it. */
  gboolean is_out = is_switch && (header.misc & PERF_RECORD_MISC_SWITCH_OUT);
  if (is_switch) {
    opf_cursor_u32(&cursor);
    record.previous = opf_cursor_u32(&cursor);
  }
  opf_cursor_u32(&cursor);
  record.tid = opf_cursor_u32(&cursor);
  record.time = opf_cursor_u64(&cursor);
  record.id = opf_cursor_u64(&cursor);
  if (is_out)
    record = (OpfWakeupRecord){.time = record.time, .tid = record.previous, .previous = record.tid};
  if (!cursor.failed && (is_switch || header.type == PERF_RECORD_SAMPLE))
    record.kind = is_switch ? OPF_WAKEUP_RECORD_SWITCH : OPF_WAKEUP_RECORD_WAKING;
  return record;
}
