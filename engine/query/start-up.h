/* The frames that every program or thread begins with, before its own first function. */
#pragma once

#include "model/profile.h"

/* Whether a function only starts a program or a thread, as clone3 and std::thread's invokers do.
 * Ask only about a stack's root, and about the callees of such functions. */
gboolean opf_function_is_start_up(const OpfProfile *profile, OpfFunctionId function);

/* The same profile, in which each thread that only has its process's name is called after the
 * function that it was started with. A main thread gets all of its process's name, which the
 * kernel cuts short. */
OpfProfile *opf_profile_with_entry_names(const OpfProfile *profile);
