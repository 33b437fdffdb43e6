/* Follows a function's instructions to learn where its frame is. Nothing is remembered. */
#pragma once

#include "unwind/code/code.h"
#include "unwind/code/state.h"

typedef enum {
  OPF_EXIT_NONE,
  OPF_EXIT_ELSEWHERE, /* a jump with some other stack pointer, which tells nothing of the frame */
  OPF_EXIT_DOUBTFUL,  /* a computed jump, or a return that may be the next function's */
  OPF_EXIT_LIKELY,    /* a return, if each call on the way comes back */
  OPF_EXIT_CERTAIN,   /* a return, with no call on the way */
} OpfExit;

/* Follows the code from `address` to where the function leaves. `state` is what holds there, in
 * terms of what holds at `address`, with the return address in the link register and the stack
 * pointer as the caller has it. */
OpfExit opf_trace_to_exit(OpfMachineCode *code, const OpfInstructionSet *set, guint64 address,
                          gboolean is_after_call, OpfSymbols *symbols, OpfState *state);

/* Follows every path from the start of `function`, whose end may be 0 if it is not known. `state`
 * is what holds before the instruction that covers `address`, in terms of the start. Its stack
 * pointer is unknown if the paths disagree. Returns FALSE if none gets there. */
gboolean opf_trace_from_entry(OpfMachineCode *code, const OpfInstructionSet *set, OpfRange function,
                              guint64 address, OpfSymbols *symbols, OpfState *state);

/* Adds the code that runs in the frame of a call to `entry`: the function, its cold parts and its
 * tail calls. Returns FALSE if there may be more, as after a computed jump. */
gboolean opf_trace_reach(OpfMachineCode *code, const OpfInstructionSet *set, guint64 entry,
                         OpfRangeIndex *reach);
