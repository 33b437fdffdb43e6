#include "recorder/process/attributes.h"

#include <time.h>

#include "base/units.h"
#include "recorder/process/local-host.h"
#include "unwind/registers.h"

#define IDENTITY (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define TYPICAL_RECORD_BYTES 400
/* For events whose rate depends on the program. */
#define GUESSED_FREQUENCY 4000
/* The stacks of young threads are shallow. */
#define DENSE_STACK_BYTES 16384U

/* Events may share a ring only if they share a clock. */
static void set_common(struct perf_event_attr *attr)
{
  attr->size = sizeof *attr;
  attr->disabled = 1;
  attr->sample_type = IDENTITY;
  attr->sample_id_all = 1;
  attr->use_clockid = 1;
  attr->clockid = CLOCK_MONOTONIC;
}

static void set_call_graph(struct perf_event_attr *attr, const OpfPlan *plan)
{
  gboolean copies_stack = plan->call_graph == OPF_CALL_GRAPH_DWARF;

  if (plan->call_graph == OPF_CALL_GRAPH_NONE)
    return;
  if (!copies_stack || !attr->exclude_kernel) {
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    attr->exclude_callchain_user = copies_stack;
    attr->sample_max_stack = (guint16)MIN(plan->machine.max_stack, G_MAXUINT16);
  }
  if (copies_stack) {
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = opf_registers_perf_mask(opf_local_machine());
    attr->sample_stack_user = plan->stack_bytes;
  }
}

static void set_sampling(struct perf_event_attr *attr, const OpfPlan *plan, const OpfMeter *meter)
{
  attr->sample_type |= PERF_SAMPLE_IP;
  attr->freq = meter->frequency != 0;
  attr->sample_period = attr->freq ? meter->frequency : meter->period;
  /* Asked for the period, a software event ignores a fixed one and samples every occurrence. */
  if (attr->freq)
    attr->sample_type |= PERF_SAMPLE_PERIOD;
  if (attr->type == PERF_TYPE_SOFTWARE && !plan->options->include_idle)
    attr->exclude_idle = 1;
  set_call_graph(attr, plan);
}

struct perf_event_attr opf_attributes_of_meter(const OpfPlan *plan, const OpfMeter *meter,
                                               const OpfEncoding *encoding)
{
  struct perf_event_attr attr = encoding->attr;

  set_common(&attr);
  attr.inherit = !opf_plan_watches_cpus(plan);
  if (meter->exclude_kernel)
    attr.exclude_kernel = attr.exclude_hv = 1;
  if (meter->frequency || meter->period)
    set_sampling(&attr, plan, meter);
  attr.read_format = TIMES | (plan->reads_losses ? PERF_FORMAT_LOST : 0);

  switch (meter->role) {
  case OPF_METER_TRACKS:
    attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 1;
    break;
  case OPF_METER_SWITCHES:
    attr.context_switch = 1;
    break;
  case OPF_METER_DOORBELL:
    attr.context_switch = attr.mmap = 1;
    break;
  case OPF_METER_DENSE_SAMPLES:
    attr.sample_type |= PERF_SAMPLE_PERIOD;
    attr.sample_stack_user = MIN(attr.sample_stack_user, DENSE_STACK_BYTES);
    break;
  case OPF_METER_COUNTS:
    attr.read_format = TIMES;
    attr.inherit_stat = attr.inherit && plan->options->count_split == OPF_COUNT_PER_THREAD;
    attr.precise_ip = 0;
    break;
  case OPF_METER_SAMPLES:
  case OPF_METER_WAITS:
    break;
  }
  return attr;
}

struct perf_event_attr opf_attributes_of_ring(guint32 wakeup_bytes)
{
  struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                 .config = PERF_COUNT_SW_DUMMY,
                                 .exclude_kernel = 1,
                                 .exclude_hv = 1,
                                 .watermark = 1,
                                 .wakeup_watermark = wakeup_bytes};
  set_common(&attr);
  return attr;
}

guint64 opf_attributes_bytes_per_second(const OpfPlan *plan)
{
  guint64 each =
      TYPICAL_RECORD_BYTES + (plan->call_graph == OPF_CALL_GRAPH_DWARF ? plan->stack_bytes : 0);
  guint64 frequency = 0;

  for (guint i = 0; i < plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(plan, i);
    if (meter->role == OPF_METER_DENSE_SAMPLES)
      continue;
    if (meter->period && opf_unit_nanoseconds(meter->event->unit) > 0)
      frequency += OPF_NS_PER_SECOND / meter->period;
    else
      frequency += meter->period ? GUESSED_FREQUENCY : meter->frequency;
  }
  return frequency * each;
}
