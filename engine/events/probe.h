/* Asks the kernel what it can measure, by opening events. Any thread may call these. */
#pragma once

#include "events/parser.h"

/* Why opening `event` failed with `errno_value`, as a message of base/reasons.h. Its wording is a
 * clause such as "this virtual machine has no hardware counters". The caller frees. */
char *opf_event_explain(const OpfParsedEvent *event, int errno_value);

/* Such a message, for a machine whose kernel drives none of the processor's counters. */
const char *opf_explain_no_counters(void);

/* Opens the event on every type of core, in user space alone where that is all the kernel allows
 * and the event makes sense there. Returns 0 if one type at least has it, or else the errno of the
 * failure. `unusable` gets the opf_encoding_bit() of each type that lacks it. */
int opf_probe_event(const OpfParsedEvent *event, OpfEventUse use, OpfAccess *access,
                    guint32 *unusable);

/* The CPUs of such a set of encodings, as in "8-11", or "". The caller frees. */
char *opf_event_cpus_of(const OpfParsedEvent *event, guint32 encodings);

/* Whether a failure with this errno is one that privilege would mend. */
gboolean opf_probe_needs_privilege(int errno_value);

/* The highest precise_ip with which the encoding can be sampled. */
guint opf_probe_precision(const OpfEncoding *encoding, OpfAccess *access);

/* Whether the processor has counters for all of `events`, an array of OpfParsedEvent pointers, at
 * the same time. Those that do not open alone are left out. */
gboolean opf_probe_together(const GPtrArray *events, OpfAccess *access);
