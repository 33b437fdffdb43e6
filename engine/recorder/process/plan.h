/* Decides what to open for a run: parses the events, tries each, gets privilege where the kernel
 * refuses what was asked, and falls back where it refuses only what would be nice to have. */
#pragma once

#include "access/machine.h"
#include "base/units.h"
#include "events/parser.h"
#include "recorder/process/control.h"

#define OPF_DENSE_PERIOD (150 * OPF_NS_PER_US)

typedef enum {
  OPF_METER_TRACKS, /* reports forks, exits, names and mappings */
  OPF_METER_SAMPLES,
  OPF_METER_DENSE_SAMPLES, /* see instruments/dense-timer.h */
  OPF_METER_SWITCHES,
  OPF_METER_DOORBELL, /* see watch/doorbell.h */
  OPF_METER_WAITS,    /* samples the stack at each switch, which takes privilege */
  OPF_METER_COUNTS,
} OpfMeterRole;

/* One thing to measure. It is opened many times: for each thread, CPU and type of core. */
typedef struct {
  OpfMeterRole role;
  const OpfParsedEvent *event;
  guint leader; /* the index of its group's first meter, or its own */
  gboolean exclude_kernel;
  guint64 frequency, period;
  char *problem;       /* why a counter cannot be opened, or NULL */
  gboolean from_usage; /* a counter that is read from the command's rusage instead */
  OpfEventId row;
  guint32 unusable; /* the opf_encoding_bit() of each type of core that lacks the event */
} OpfMeter;

typedef struct {
  const OpfRecordOptions *options;
  OpfTarget target;
  OpfMachine machine;
  GArray *cpus;        /* to measure on */
  GArray *online_cpus; /* to follow processes on */
  GArray *pids;        /* to attach to */
  GArray *meters;      /* OpfMeter; the first one, if any, tracks */
  GPtrArray *event_lists;
  OpfCallGraph call_graph;
  guint32 stack_bytes;
  gboolean with_kernel;
  gboolean without_events; /* there are no meters and no rings, not even for tracking */
  gboolean reads_losses;   /* the kernel can tell an event's lost samples when asked */

  /* For the account of each thread's time. Each of the first four may be OPF_NONE. */
  guint clock, dense_clock, doorbell; /* meters */
  OpfEventId wait_event;
  gboolean marks_waits;   /* there is a meter for OPF_METER_WAITS */
  gboolean has_free_rate; /* the user did not choose the clock's */
} OpfPlan;

/* Adds the events' rows and any notices to `builder`. `options` must outlive the plan. */
OpfPlan *opf_plan_new(const OpfRecordOptions *options, OpfAccess *access, OpfControl *control,
                      OpfBuilder *builder, GError **error);
void opf_plan_free(OpfPlan *plan);

/* Sets the error for a member of a group for which no counter is left, and returns FALSE. */
gboolean opf_meter_fail_in_group(const OpfMeter *meter, GError **error);

/* Whether events are opened on each CPU for whatever runs there, and not on threads. To be told
 * apart, the threads of the whole system are counted one by one. */
static inline gboolean opf_plan_watches_cpus(const OpfPlan *plan)
{
  return plan->target == OPF_TARGET_SYSTEM &&
         !(plan->options->count_only && plan->options->count_split == OPF_COUNT_PER_THREAD);
}

static inline gboolean opf_plan_follows_switches(const OpfPlan *plan)
{
  return plan->clock != OPF_NONE || plan->wait_event != OPF_NONE;
}

/* In nanoseconds. The kernel turns a clock's rate into a fixed period. */
static inline guint64 opf_meter_clock_period(const OpfMeter *meter)
{
  return OPF_NS_PER_SECOND / meter->frequency;
}

static inline OpfMeter *opf_plan_meter(const OpfPlan *plan, guint index)
{
  return &g_array_index(plan->meters, OpfMeter, index);
}
