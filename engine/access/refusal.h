/* Says why the kernel or the broker would not open something. */
#pragma once

#include <glib.h>

#include "broker/protocol.h"

/* Whether OPF_SCOPE_OWN covers the process. One that has ended counts as covered. */
gboolean opf_refusal_is_own_process(pid_t pid);

/* Each sets `error` for a failure with `errno_value`, leaves that in errno, and returns -1. */
int opf_refusal_of_event(GError **error, int errno_value, OpfBrokerRefusal refusal,
                         const struct perf_event_attr *attr, pid_t pid);
int opf_refusal_of_file(GError **error, int errno_value, const char *path);
