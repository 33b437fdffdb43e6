/* Asks the kernel what it can measure, by opening events. Any thread may call these. */
#pragma once

#include "events/parser.h"

/* Why opening `event` failed with `errno_value`, as a clause without the event's name, such as
 * "this virtual machine has no hardware counters". The caller frees. */
char *opf_event_explain(const OpfParsedEvent *event, int errno_value);
