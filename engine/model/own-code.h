/* Own code is whatever lies outside the folders of the system and of package managers. */
#pragma once

#include "model/profile.h"

gboolean opf_binary_path_is_own(const char *path);
gboolean opf_source_path_is_own(const char *path);

/* Whether a location is on a line of the user's own source, not in a library's inlined header. */
gboolean opf_location_is_own_line(const OpfProfile *profile, const OpfLocation *location);

/* Whether a function is part of an interpreter, which may be linked into the user's own program. */
gboolean opf_function_is_interpreter(const OpfProfile *profile, OpfFunctionId function);

/* Whether a function is in an own module, and not known to come from a library's header. */
gboolean opf_function_is_own(const OpfProfile *profile, OpfFunctionId function);

/* The `name` of the OPF_CAUSE_LOCK that a thread needs in order to run Python code. */
#define OPF_LOCK_GIL "GIL"

static inline gboolean opf_cause_is_gil(const OpfCause *cause)
{
  return cause && cause->kind == OPF_CAUSE_LOCK && g_str_equal(cause->name, OPF_LOCK_GIL);
}

/* The last frame of a wait of the kind OPF_CAUSE_PREEMPTED. */
#define OPF_FUNCTION_PREEMPTED "[waiting for a CPU]"

/* FALSE for "[kernel]", "[truncated]", "[sleeping]" and their like. */
static inline gboolean opf_function_is_code(const OpfProfile *profile, OpfFunctionId function)
{
  return !(profile->functions[function].flags & (OPF_FUNCTION_TRUNCATED | OPF_FUNCTION_INFERRED |
                                                 OPF_FUNCTION_UNSAMPLED | OPF_FUNCTION_WAIT));
}
