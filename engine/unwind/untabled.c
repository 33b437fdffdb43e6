#include "unwind/untabled.h"

#include "unwind/follow.h"
#include "unwind/link.h"
#include "unwind/traced.h"

/* Follows the traced rule if it is trusted enough and leads to a caller. */
static gboolean follow_traced(OpfWalk *walk, const OpfCodeRange *range, OpfExit least_trust)
{
  OpfPlace start = opf_walk_place(walk);
  guint64 callee = opf_walk_address(walk);

  if (!range->table)
    return FALSE;
  OpfTracedRule traced = opf_traced_rule(range->table, opf_walk_instructions(walk),
                                         walk->registers.pc - range->bias, !walk->interrupted);
  if (traced.trust < least_trust)
    return FALSE;
  if (opf_walk_follow_rule(walk, range->table, &traced.rule) &&
      opf_walk_link(walk, walk->registers.pc, callee) >=
          (traced.trust == OPF_EXIT_DOUBTFUL ? OPF_LINK_POSSIBLE : OPF_LINK_PLANTED))
    return TRUE;
  opf_walk_return_to(walk, &start);
  return FALSE;
}

gboolean opf_walk_follow_instructions(OpfWalk *walk, const OpfCodeRange *range)
{
  return follow_traced(walk, range, OPF_EXIT_LIKELY);
}

typedef enum {
  RECORD_NONE,
  RECORD_MAY_SKIP, /* it may belong to a caller, as this function need not keep one */
  RECORD_OWN,
} RecordKind;

/* A function that keeps no frame pointer has its return address below the record of one that
 * does. */
static gboolean has_return_address_below(OpfWalk *walk, guint64 record, guint64 callee)
{
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  guint64 word;

  for (guint64 at = walk->registers.values[set->sp]; at < record; at += set->word_size) {
    if (!opf_walk_read(walk, at, &word))
      return TRUE;
    word &= walk->registers.architecture->code_mask;
    if (word > G_MAXUINT16 && !opf_walk_may_be_stack(walk, word) &&
        opf_walk_link(walk, word, callee) >= OPF_LINK_POSSIBLE)
      return TRUE;
  }
  return FALSE;
}

/* Judges the saved frame pointer and the return address above it. */
static RecordKind judge_record(OpfWalk *walk)
{
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  guint64 record = walk->registers.values[set->fp], callee = opf_walk_address(walk), pc;

  if (!opf_walk_knows(walk, set->fp) || record % set->word_size != 0 ||
      record < walk->registers.values[set->sp] ||
      !opf_walk_read(walk, record + set->word_size, &pc) ||
      opf_walk_link(walk, pc & walk->registers.architecture->code_mask, callee) < OPF_LINK_POSSIBLE)
    return RECORD_NONE;
  return has_return_address_below(walk, record, callee) ? RECORD_MAY_SKIP : RECORD_OWN;
}

static gboolean follow_record(OpfWalk *walk)
{
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  guint64 record = walk->registers.values[set->fp], outer, pc;

  if (!opf_walk_read(walk, record, &outer) || !opf_walk_read(walk, record + set->word_size, &pc))
    return FALSE;
  walk->registers.known = 0;
  opf_walk_set(walk, set->fp, outer);
  opf_walk_set(walk, set->sp, record + (guint64)2 * set->word_size);
  walk->registers.pc = pc & walk->registers.architecture->code_mask;
  walk->interrupted = FALSE;
  walk->sp_is_a_guess = !set->call_pushes;
  return TRUE;
}

/* Java's interpreter leaves its caller's stack pointer lower than that caller's code expects. The
 * instructions then miss the record, and do not find the frame pointer handed down either. */
static gboolean has_missed_record(const OpfWalk *walk, const OpfPlace *start)
{
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  guint64 record = start->registers.values[set->fp];

  return !start->interrupted && walk->registers.values[set->fp] != record &&
         walk->registers.values[set->sp] != record + (guint64)2 * set->word_size;
}

/* Most runtimes keep frame pointers, and those are cheaper to check than instructions. */
static gboolean leave_generated_code(OpfWalk *walk, const OpfCodeRange *range, RecordKind record)
{
  OpfPlace start = opf_walk_place(walk);
  gboolean may_be_in_link = walk->interrupted && !opf_walk_instructions(walk)->call_pushes;

  if (record == RECORD_OWN && !may_be_in_link)
    return follow_record(walk);
  if (!follow_traced(walk, range, OPF_EXIT_LIKELY))
    return FALSE;
  if (record == RECORD_NONE || !has_missed_record(walk, &start))
    return TRUE;
  opf_walk_return_to(walk, &start);
  return FALSE;
}

gboolean opf_walk_without_tables(OpfWalk *walk, const OpfCodeRange *range, OpfRuleKind kind)
{
  const OpfArchitecture *architecture = walk->registers.architecture;
  gboolean has_file = opf_code_range_has_file(range);

  if (architecture->leave_known_code(walk, kind))
    return TRUE;
  if (walk->end == OPF_UNWIND_ROOT)
    return FALSE;
  walk->end = OPF_UNWIND_LOST;
  if (has_file && follow_traced(walk, range, OPF_EXIT_LIKELY))
    return TRUE;
  if (walk->end != OPF_UNWIND_LOST || walk->missing != OPF_NO_REGISTER)
    return FALSE;

  RecordKind record = judge_record(walk);
  if (!has_file && leave_generated_code(walk, range, record))
    return TRUE;
  if (record != RECORD_OWN || !architecture->instructions->call_pushes) {
    OpfPlace start = opf_walk_place(walk);
    if (follow_traced(walk, range, OPF_EXIT_DOUBTFUL) &&
        (has_file || record == RECORD_NONE || !has_missed_record(walk, &start)))
      return TRUE;
    opf_walk_return_to(walk, &start);
    if (architecture->leave_frameless(walk))
      return TRUE;
  }
  if (record == RECORD_NONE) {
    if (!opf_walk_knows(walk, architecture->instructions->fp))
      walk->missing = architecture->instructions->fp;
    return FALSE;
  }
  walk->is_inferred |= record == RECORD_MAY_SKIP;
  return follow_record(walk);
}
