/* Changes of the options, for one recording, that get round a refusal or a warning. */
#pragma once

#include "state/state.h"

/* `way` is "rate", "resolve", "less", "stack", "jit", "kernel", "waits", "latency", "timer",
 * "user-space" or "own-processes". "resolve" takes the rate at which the short threads of the
 * state's profile get samples. */
void opf_retry_adjust(OpfState *state, OpfRecordOptions *options, const char *way);

/* Reports a recording's failure, and offers what would still work. */
void opf_retry_report(OpfState *state, const OpfRecordOptions *options, const GError *error,
                      gboolean started);
