/* Tries what a plan wants to open, and asks polkit where the kernel refuses what is needed. */
#pragma once

#include "recorder/process/plan.h"

typedef struct {
  OpfPlan *plan;
  OpfAccess *access;
  OpfControl *control;
  OpfBuilder *builder;
  pid_t probed_pid; /* the target that takes the most privilege */
} OpfProber;

/* Whether a meter opens, on one type of core at least. If `needed`, a refusal is taken to polkit.
 */
gboolean opf_prober_try(const OpfProber *prober, OpfMeter *meter, gboolean needed, GError **error);

/* Whether the events of wakeups/events.h open. A refusal is taken to polkit. */
gboolean opf_prober_try_wakeups(const OpfProber *prober, GError **error);

/* Parses, with privilege if a tracepoint needs it. The plan keeps the result. */
const GPtrArray *opf_prober_parse(const OpfProber *prober, const char *const *specifications,
                                  OpfEventUse use, GError **error);
