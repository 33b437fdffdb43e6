/* What a table has learnt from instructions, where call frame information is missing or does not
 * suffice. Most answers are remembered. Addresses are the file's. Private to engine/unwind. */
#pragma once

#include "unwind/code/trace.h"
#include "unwind/rule.h"

typedef struct {
  OpfRule rule;
  OpfExit trust; /* below OPF_EXIT_DOUBTFUL if there is no rule */
  guint32 code;  /* the first bytes that it was made for */
} OpfTracedRule;

/* `pc` is the next instruction that the frame will run. */
OpfTracedRule opf_traced_rule(OpfUnwindTable *table, const OpfInstructionSet *set, guint64 pc,
                              gboolean is_after_call);

#define OPF_ANY_SLACK G_MAXUINT32

/* A register lies from `least` to `least` + `slack` bytes above the stack pointer. */
typedef struct {
  gint32 least;
  guint32 slack;
} OpfDistance;

OpfDistance opf_traced_distance(OpfUnwindTable *table, const OpfInstructionSet *set,
                                guint64 address, guint number);

/* Whether the frame pointer points at its saved value in the frame of the code at `address`. */
gboolean opf_traced_keeps_frame_pointer(OpfUnwindTable *table, const OpfInstructionSet *set,
                                        guint64 address);

/* See opf_trace_reach(). The table must have a binary. */
const OpfReach *opf_traced_reach(OpfUnwindTable *table, const OpfInstructionSet *set,
                                 guint64 entry);

/* The address of the function that the file defines under this name. */
gboolean opf_traced_find_function(OpfUnwindTable *table, const char *name, guint64 *entry);

/* The return addresses, as guint64, of the calls in `table` to the function at `entry` of `callee`.
 * The array stays the table's. */
const GArray *opf_traced_calls(OpfUnwindTable *table, OpfUnwindTable *callee, guint64 entry);

void opf_traced_clear(OpfUnwindTable *table);
