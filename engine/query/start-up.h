/* The frames that every program or thread begins with, before its own first function. */
#pragma once

#include "model/profile.h"

/* Whether a function only starts a program or a thread, as clone3 and std::thread's invokers do.
 * Ask only about a stack's root, and about the callees of such functions. */
gboolean opf_function_is_start_up(const OpfProfile *profile, OpfFunctionId function);

/* The first function after a stack's start-up code, or OPF_NONE if the stack does not show it. */
OpfFunctionId opf_stack_entry(const OpfProfile *profile, OpfStackId stack);
