#include "config.h"

#include "recorder/process/plan.h"

#include <glib/gi18n.h>

#include "access/cpus.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "events/probe.h"
#include "recorder/process/attributes.h"
#include "recorder/process/local-host.h"
#include "recorder/process/prober.h"
#include "recorder/process/proc.h"
#include "unwind/registers.h"

#define SHORTEST_CLOCK_PERIOD 10000U
/* Under a lower limit the kernel would throttle it. */
#define RATE_FOR_DENSE_CLOCK (2 * OPF_NS_PER_SECOND / OPF_DENSE_PERIOD)

static OpfEncoding dummy_encoding = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}};
static OpfEncoding switch_encoding = {
    {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES}};
static char dummy_name[] = "dummy", switch_name[] = OPF_EVENT_OFF_CPU;
static const OpfParsedEvent dummy_event = {dummy_name, OPF_UNIT_EVENTS,
                                           .encodings = &dummy_encoding, .n_encodings = 1};
static const OpfParsedEvent switch_event = {switch_name, OPF_UNIT_EVENTS,
                                            .encodings = &switch_encoding, .n_encodings = 1};

gboolean opf_meter_fail_in_group(const OpfMeter *meter, GError **error)
{
  return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                  _("“%s” cannot be measured together with the rest of its group"),
                  meter->event->name);
}

static gboolean choose_processes(OpfProber *prober, GError **error)
{
  OpfPlan *plan = prober->plan;
  struct perf_event_attr attr = opf_attributes_of_ring(0);

  prober->probed_pid = plan->target == OPF_TARGET_SYSTEM ? -1 : 0;
  for (guint i = 0; plan->target == OPF_TARGET_PROCESSES && i < plan->options->pids->len; i++) {
    guint32 asked = g_array_index(plan->options->pids, guint32, i);
    guint32 pid = opf_proc_group_of(asked);
    if (pid == 0)
      return opf_fail(error, OPF_ERROR_NOT_FOUND, _("There is no process %u"), asked);
    g_array_append_val(plan->pids, pid);
    if (i == 0 || opf_access_scope_for_event(&attr, (pid_t)pid) == OPF_SCOPE_SYSTEM)
      prober->probed_pid = (pid_t)pid;
  }
  return TRUE;
}

static gboolean can_use_usage(const OpfPlan *plan, const OpfParsedEvent *event)
{
  const struct perf_event_attr *attr = &event->encodings[0].attr;
  return plan->target == OPF_TARGET_COMMAND && attr->type == PERF_TYPE_SOFTWARE &&
         attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES && !plan->options->cpus &&
         !(event->flags & OPF_PARSED_NAMES_LEVELS);
}

static gboolean needs_kernel(const OpfPlan *plan, const OpfParsedEvent *event)
{
  if (event->flags & OPF_PARSED_NAMES_LEVELS)
    return !event->encodings[0].attr.exclude_kernel;
  return (event->flags & OPF_PARSED_IN_KERNEL) &&
         !(plan->options->count_only && can_use_usage(plan, event));
}

static gboolean decide_on_kernel(const OpfProber *prober, const GPtrArray *named, GError **error)
{
  OpfPlan *plan = prober->plan;
  OpfMeter tracker = {OPF_METER_TRACKS, &dummy_event, .exclude_kernel = TRUE, .row = OPF_NONE};
  OpfMeter with_kernel = {OPF_METER_TRACKS, &dummy_event};
  gboolean required = plan->options->kernel == OPF_KERNEL_REQUIRED;

  for (guint i = 0; named && i < named->len; i++) {
    const OpfParsedEvent *event = named->pdata[i];
    if (needs_kernel(plan, event) && plan->options->kernel == OPF_KERNEL_NEVER)
      return opf_fail(error, OPF_ERROR_USAGE,
                      _("“%s” happens in the kernel, which this recording leaves out"),
                      event->name);
    required |= needs_kernel(plan, event);
  }
  if (!opf_prober_try(prober, &tracker, TRUE, error))
    return FALSE;
  g_array_append_val(plan->meters, tracker);
  plan->with_kernel = plan->options->kernel != OPF_KERNEL_NEVER &&
                      opf_prober_try(prober, &with_kernel, required, required ? error : NULL);
  if (required && !plan->with_kernel)
    return FALSE;
  plan->reads_losses = TRUE;
  plan->reads_losses = opf_prober_try(prober, &tracker, FALSE, NULL);
  return TRUE;
}

static OpfMeter new_meter(const OpfPlan *plan, OpfMeterRole role, const OpfParsedEvent *event)
{
  gboolean levels_are_free = !(event->flags & OPF_PARSED_NAMES_LEVELS);
  return (OpfMeter){role, event, plan->meters->len, levels_are_free && !plan->with_kernel,
                    .row = OPF_NONE};
}

static OpfMeter sampling_meter(const OpfPlan *plan, const OpfParsedEvent *event)
{
  OpfMeter meter = new_meter(plan, OPF_METER_SAMPLES, event);
  gboolean has_own = event->frequency || event->period;

  meter.frequency = has_own ? event->frequency : plan->options->frequency;
  meter.period = has_own ? event->period : plan->options->period;
  if (!meter.frequency && !meter.period && !(meter.period = event->default_period))
    meter.frequency = MIN(OPF_DEFAULT_FREQUENCY, plan->machine.max_sample_rate);
  return meter;
}

static void clamp_rate(const OpfProber *prober, OpfMeter *meter)
{
  guint64 highest = MAX(prober->plan->machine.max_sample_rate, 1);
  guint64 shortest = MAX(SHORTEST_CLOCK_PERIOD, OPF_NS_PER_SECOND / highest);
  gboolean is_clock = opf_unit_nanoseconds(meter->event->unit) > 0;

  if (meter->frequency > highest)
    meter->frequency = highest;
  else if (is_clock && meter->period && meter->period < shortest)
    meter->period = shortest;
  else
    return;
  opf_control_notice(prober->control, prober->builder, meter->event->name, "rate-clamped %s %lu",
                     meter->event->name,
                     (gulong)(meter->frequency ? highest : OPF_NS_PER_SECOND / shortest));
}

static gboolean check_scope(const OpfPlan *plan, const OpfParsedEvent *event, GError **error)
{
  if (!(event->flags & OPF_PARSED_WHOLE_SYSTEM) || opf_plan_watches_cpus(plan))
    return TRUE;
  return opf_fail_with(error, OPF_ERROR_UNSUPPORTED,
                       plan->target == OPF_TARGET_SYSTEM ? OPF_MESSAGE("not-per-thread")
                                                         : OPF_MESSAGE("system-only"));
}

static void add_event_row(const OpfProber *prober, OpfMeter *meter, OpfEvent row)
{
  if (meter->exclude_kernel || meter->event->encodings[0].attr.exclude_kernel)
    row.flags |= OPF_EVENT_WITHOUT_KERNEL;
  if (prober->plan->call_graph == OPF_CALL_GRAPH_NONE)
    row.flags |= OPF_EVENT_WITHOUT_STACKS;
  meter->row = opf_builder_add(prober->builder, OPF_TABLE_EVENTS, &row);
}

static gboolean add_samplers(const OpfProber *prober, const GPtrArray *events, GError **error)
{
  OpfPlan *plan = prober->plan;
  guint first = plan->meters->len;

  for (guint i = 0; i < events->len; i++) {
    const OpfParsedEvent *event = events->pdata[i];
    OpfMeter meter = sampling_meter(plan, event);
    meter.leader = first + event->leader;
    clamp_rate(prober, &meter);
    if (!check_scope(plan, event, error) || !opf_prober_try(prober, &meter, TRUE, error)) {
      if (error && (*error)->domain == OPF_ERROR && !opf_error_is_refusal(*error))
        g_prefix_error(error, _("Cannot sample “%s”: "), event->name);
      return FALSE;
    }
    add_event_row(prober, &meter,
                  (OpfEvent){event->name, event->unit, meter.period, meter.frequency});
    g_array_append_val(plan->meters, meter);
  }
  return TRUE;
}

/* The account can complete a clock that ticks whenever one of its threads runs. Whoever chooses
 * a period counts on each sample weighing just that. */
static void choose_clock(const OpfProber *prober)
{
  OpfPlan *plan = prober->plan;

  for (guint i = 0; i < plan->meters->len && plan->target != OPF_TARGET_SYSTEM; i++) {
    const OpfMeter *meter = opf_plan_meter(plan, i);
    const struct perf_event_attr *attr = &meter->event->encodings[0].attr;
    if (meter->role != OPF_METER_SAMPLES || attr->type != PERF_TYPE_SOFTWARE ||
        (attr->config != PERF_COUNT_SW_CPU_CLOCK && attr->config != PERF_COUNT_SW_TASK_CLOCK) ||
        meter->period || (meter->event->flags & OPF_PARSED_NAMES_LEVELS) ||
        plan->options->kernel == OPF_KERNEL_NEVER)
      continue;

    OpfEvent row =
        *(const OpfEvent *)opf_builder_row(prober->builder, OPF_TABLE_EVENTS, meter->row);
    row.flags |= OPF_EVENT_ACCOUNTED;
    opf_builder_set(prober->builder, OPF_TABLE_EVENTS, meter->row, &row);
    plan->clock = i;
    plan->has_free_rate =
        meter->leader == i && !meter->event->frequency && !plan->options->frequency;
    return;
  }
}

static void add_dense_clock(OpfPlan *plan)
{
  OpfMeter meter =
      new_meter(plan, OPF_METER_DENSE_SAMPLES, opf_plan_meter(plan, plan->clock)->event);

  meter.period = OPF_DENSE_PERIOD;
  plan->dense_clock = plan->meters->len;
  g_array_append_val(plan->meters, meter);
}

/* Waits come with the default event, where they can be told from time on CPUs that are left out. */
static gboolean wants_waits(const OpfPlan *plan)
{
  const OpfRecordOptions *options = plan->options;

  return options->off_cpu || options->latency || options->is_boot ||
         (!(options->events && options->events[0]) && plan->target != OPF_TARGET_SYSTEM &&
          !options->cpus);
}

static void add_waits(const OpfProber *prober)
{
  OpfPlan *plan = prober->plan;
  OpfEvent row = {OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS};

  /* A copy of the stack at every switch is dear, so it is made only on request. */
  plan->marks_waits = plan->options->off_cpu && plan->with_kernel;
  OpfMeter meter = new_meter(plan, OPF_METER_WAITS, &switch_event);
  meter.period = 1;
  meter.exclude_kernel = !plan->marks_waits;
  add_event_row(prober, &meter, row);
  plan->wait_event = meter.row;
  if (plan->marks_waits)
    g_array_append_val(plan->meters, meter);
}

static void plan_account(const OpfProber *prober)
{
  OpfPlan *plan = prober->plan;

  choose_clock(prober);
  if (plan->has_free_rate && plan->machine.max_sample_rate >= RATE_FOR_DENSE_CLOCK)
    add_dense_clock(plan);
  if (wants_waits(plan)) {
    add_waits(prober);
    OpfMeter meter = new_meter(plan, OPF_METER_DOORBELL, &dummy_event);
    plan->doorbell = plan->meters->len;
    g_array_append_val(plan->meters, meter);
  }
  if (opf_plan_follows_switches(plan)) {
    OpfMeter meter = new_meter(plan, OPF_METER_SWITCHES, &dummy_event);
    g_array_append_val(plan->meters, meter);
  }
}

/* A counter that cannot be opened stays, with the reason. */
static void add_counters(const OpfProber *prober, const GPtrArray *events)
{
  OpfPlan *plan = prober->plan;
  guint first = plan->meters->len;

  for (guint i = 0; events && i < events->len; i++) {
    const OpfParsedEvent *event = events->pdata[i];
    OpfMeter meter = new_meter(plan, OPF_METER_COUNTS, event);
    g_autoptr(GError) cause = NULL;

    meter.leader = first + event->leader;
    if (meter.exclude_kernel && (event->flags & OPF_PARSED_IN_KERNEL)) {
      meter.from_usage = can_use_usage(plan, event);
      meter.problem = meter.from_usage ? NULL : opf_event_explain(event, EACCES);
    } else if (!check_scope(plan, event, &cause) ||
               !opf_prober_try(prober, &meter, FALSE, &cause)) {
      meter.problem = opf_error_reason(cause);
    }
    g_array_append_val(plan->meters, meter);
  }
}

static gboolean counts_hardware(const OpfPlan *plan)
{
  for (guint i = 0; i < plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(plan, i);
    if ((meter->event->flags & OPF_PARSED_HARDWARE) && !meter->problem)
      return TRUE;
  }
  return FALSE;
}

static gboolean plan_counting(const OpfProber *prober, const GPtrArray *named, GError **error)
{
  const OpfPlan *plan = prober->plan;

  if (!named &&
      !(named = opf_prober_parse(prober, opf_events_default_counters(), OPF_EVENTS_COUNTED, error)))
    return FALSE;
  add_counters(prober, named);
  if (!plan->with_kernel && plan->options->kernel != OPF_KERNEL_NEVER)
    opf_control_notice(prober->control, prober->builder, NULL, "user-space-only");
  else if (!plan->with_kernel && counts_hardware(plan))
    opf_builder_warn(prober->builder, NULL, "user-space-only/asked"); /* ratios depend on it */
  return TRUE;
}

static void choose_call_graph(const OpfProber *prober)
{
  OpfPlan *plan = prober->plan;
  guint32 asked = plan->options->stack_bytes;

  plan->call_graph = plan->options->call_graph;
  plan->stack_bytes =
      asked ? (MIN(asked, OPF_MAX_STACK_COPY_BYTES) + 7) & ~7U : OPF_DEFAULT_STACK_BYTES;
  if (plan->call_graph != OPF_CALL_GRAPH_DWARF)
    return;
  if (asked > OPF_MAX_STACK_COPY_BYTES)
    opf_control_notice(prober->control, prober->builder, NULL, "stack-copy-clamped %u",
                       OPF_MAX_STACK_COPY_BYTES);
  if (!opf_registers_perf_mask(opf_local_machine())) {
    plan->call_graph = OPF_CALL_GRAPH_FRAME_POINTERS;
    opf_control_notice(prober->control, prober->builder, NULL, "frame-pointers-only");
  }
}

static gboolean plan_sampling(const OpfProber *prober, const GPtrArray *named, GError **error)
{
  const OpfPlan *plan = prober->plan;

  choose_call_graph(prober);
  if (!named && !(named = opf_prober_parse(prober, (const char *[]){"cpu-clock", NULL},
                                           OPF_EVENTS_SAMPLED, error)))
    return FALSE;
  if (!add_samplers(prober, named, error))
    return FALSE;
  plan_account(prober);
  if (plan->target == OPF_TARGET_COMMAND)
    add_counters(prober,
                 opf_prober_parse(prober, opf_events_basic_counters(), OPF_EVENTS_COUNTED, NULL));
  return TRUE;
}

/* Opening a group does not show this everywhere: Arm leaves a leader that is still switched off out
 * of its count, and the group then opens and never runs. */
static gboolean check_groups(const OpfProber *prober, GError **error)
{
  g_autoptr(GPtrArray) group = g_ptr_array_new();

  for (guint i = 0; i < prober->plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(prober->plan, i);
    if (meter->leader == i)
      g_ptr_array_set_size(group, 0);
    if (meter->problem || !(meter->event->flags & OPF_PARSED_HARDWARE))
      continue;
    g_ptr_array_add(group, (gpointer)meter->event);
    if (group->len > 1 && !opf_probe_together(group, prober->access))
      return opf_meter_fail_in_group(meter, error);
  }
  return TRUE;
}

/* Allocations need no events. They are worth a password only to one who has asked for more. */
static gboolean goes_without_events(const OpfProber *prober)
{
  const OpfRecordOptions *options = prober->plan->options;
  OpfMeter tracker = {OPF_METER_TRACKS, &dummy_event, .exclude_kernel = TRUE, .row = OPF_NONE};

  if (!options->allocations || (options->events && options->events[0]) || options->off_cpu ||
      options->kernel == OPF_KERNEL_REQUIRED || opf_prober_try(prober, &tracker, FALSE, NULL))
    return FALSE;
  opf_control_notice(prober->control, prober->builder, NULL, "heap-only");
  return TRUE;
}

static gboolean make_plan(OpfProber *prober, GError **error)
{
  OpfPlan *plan = prober->plan;
  const OpfRecordOptions *options = plan->options;
  OpfEventUse use = options->count_only ? OPF_EVENTS_COUNTED : OPF_EVENTS_SAMPLED;
  const GPtrArray *named = NULL;

  if (!(plan->cpus = opf_cpus_choose(options->cpus, error)) || !choose_processes(prober, error))
    return FALSE;
  if (options->latency && !opf_prober_try_wakeups(prober, error))
    return FALSE;
  if ((plan->without_events = goes_without_events(prober)))
    return TRUE;
  if (options->events && options->events[0] &&
      !(named = opf_prober_parse(prober, (const char *const *)options->events, use, error)))
    return FALSE;
  if (!decide_on_kernel(prober, named, error))
    return FALSE;
  return (options->count_only ? plan_counting(prober, named, error)
                              : plan_sampling(prober, named, error)) &&
         check_groups(prober, error);
}

OpfPlan *opf_plan_new(const OpfRecordOptions *options, OpfAccess *access, OpfControl *control,
                      OpfBuilder *builder, GError **error)
{
  OpfPlan *plan = g_new(OpfPlan, 1);

  *plan = (OpfPlan){
      .options = options,
      .target = opf_record_options_target(options),
      .machine = opf_machine_read(),
      .online_cpus = opf_cpus_online(),
      .pids = g_array_new(FALSE, FALSE, sizeof(guint32)),
      .meters = g_array_new(FALSE, FALSE, sizeof(OpfMeter)),
      .clock = OPF_NONE,
      .dense_clock = OPF_NONE,
      .doorbell = OPF_NONE,
      .wait_event = OPF_NONE,
      .event_lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
  };
  if (!make_plan(&(OpfProber){plan, access, control, builder}, error))
    g_clear_pointer(&plan, opf_plan_free);
  return plan;
}

void opf_plan_free(OpfPlan *plan)
{
  for (guint i = 0; i < plan->meters->len; i++)
    g_free(opf_plan_meter(plan, i)->problem);
  g_clear_pointer(&plan->cpus, g_array_unref);
  g_array_unref(plan->online_cpus);
  g_array_unref(plan->pids);
  g_array_unref(plan->meters);
  g_ptr_array_unref(plan->event_lists);
  g_free(plan);
}
