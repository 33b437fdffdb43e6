#include "unwind/untabled.h"

#include "unwind/follow.h"
#include "unwind/link.h"
#include "unwind/traced.h"

static OpfTracedRule trace(OpfWalk *walk, const OpfCodeRange *range)
{
  if (!range->table)
    return (OpfTracedRule){.trust = OPF_EXIT_NONE};
  return opf_traced_rule(range->table, opf_walk_instructions(walk),
                         walk->registers.pc - range->bias, !walk->interrupted);
}

/* Leaves the walk where it was, unless the rule leads to a caller. */
static gboolean follow_traced(OpfWalk *walk, const OpfCodeRange *range, const OpfTracedRule *traced)
{
  OpfPlace start = opf_walk_place(walk);
  guint64 callee = opf_walk_address(walk);

  if (opf_walk_follow_rule(walk, range->table, &traced->rule) &&
      opf_walk_link(walk, walk->registers.pc, callee) != OPF_LINK_NONE &&
      (traced->trust != OPF_EXIT_DOUBTFUL || opf_walk_follows_call(walk, walk->registers.pc)))
    return TRUE;
  opf_walk_return_to(walk, &start);
  return FALSE;
}

gboolean opf_walk_follow_instructions(OpfWalk *walk, const OpfCodeRange *range)
{
  OpfTracedRule traced = trace(walk, range);
  return traced.trust >= OPF_EXIT_LIKELY && follow_traced(walk, range, &traced);
}

typedef enum {
  RECORD_NONE,
  RECORD_MAY_SKIP, /* it may belong to a caller, as this function need not keep one */
  RECORD_OWN,
} RecordKind;

/* A function that keeps no frame pointer has its return address below the record of one that
 * does. */
static gboolean has_return_address_below(OpfWalk *walk, guint64 record, guint64 least_depth)
{
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  guint64 callee = opf_walk_address(walk), word;

  for (guint64 at = opf_walk_sp(walk) + least_depth; at < record; at += set->word_size) {
    if (!opf_walk_read(walk, at, &word))
      return TRUE;
    word = opf_walk_return_address(walk, word);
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
      opf_walk_link(walk, opf_walk_return_address(walk, pc), callee) < OPF_LINK_POSSIBLE)
    return RECORD_NONE;
  return has_return_address_below(walk, record, 0) ? RECORD_MAY_SKIP : RECORD_OWN;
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
  walk->registers.pc = opf_walk_return_address(walk, pc);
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

static gboolean miss_record(OpfWalk *walk)
{
  guint fp = opf_walk_instructions(walk)->fp;
  return !opf_walk_knows(walk, fp) && opf_walk_miss(walk, fp);
}

static gboolean leave_by_record(OpfWalk *walk, RecordKind record)
{
  if (record == RECORD_NONE)
    return miss_record(walk);
  walk->is_inferred |= record == RECORD_MAY_SKIP;
  return follow_record(walk);
}

static gboolean is_sure_of(const OpfWalk *walk, RecordKind record)
{
  gboolean may_be_in_link = walk->interrupted && !opf_walk_instructions(walk)->call_pushes;
  return record == RECORD_OWN && !may_be_in_link;
}

/* Most runtimes keep frame pointers, and those are cheaper to check than instructions. */
static gboolean leave_generated_code(OpfWalk *walk, const OpfCodeRange *range)
{
  OpfPlace start = opf_walk_place(walk);
  RecordKind record = judge_record(walk);

  if (is_sure_of(walk, record))
    return follow_record(walk);
  OpfTracedRule traced = trace(walk, range);
  if (traced.trust >= OPF_EXIT_LIKELY && follow_traced(walk, range, &traced)) {
    if (record == RECORD_NONE || !has_missed_record(walk, &start))
      return TRUE;
    opf_walk_return_to(walk, &start);
    return follow_record(walk);
  }
  if (traced.trust == OPF_EXIT_DOUBTFUL && walk->interrupted && follow_traced(walk, range, &traced))
    return TRUE;
  if (walk->registers.architecture->leave_frameless(walk))
    return TRUE;

  /* The return address cannot lie lower than the instructions say. */
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  if (record == RECORD_MAY_SKIP && traced.trust >= OPF_EXIT_LIKELY && set->call_pushes &&
      traced.rule.cfa_register == set->sp &&
      !has_return_address_below(walk, start.registers.values[set->fp],
                                (guint64)traced.rule.cfa_operand - set->word_size))
    return follow_record(walk);

  /* Code that leaves only by computed jumps is an interpreter, which needs its frame pointer. */
  gboolean keeps_record = traced.trust == OPF_EXIT_ELSEWHERE || traced.trust == OPF_EXIT_DOUBTFUL;
  return leave_by_record(walk, keeps_record && record != RECORD_NONE ? RECORD_OWN : record);
}

static gboolean leave_file_code(OpfWalk *walk, const OpfCodeRange *range)
{
  OpfTracedRule traced = trace(walk, range);

  if (traced.trust >= OPF_EXIT_LIKELY && follow_traced(walk, range, &traced))
    return TRUE;
  if (walk->end != OPF_UNWIND_LOST || walk->missing != OPF_NO_REGISTER)
    return FALSE;

  RecordKind record = judge_record(walk);
  if (is_sure_of(walk, record))
    return follow_record(walk);
  return (traced.trust == OPF_EXIT_DOUBTFUL && follow_traced(walk, range, &traced)) ||
         walk->registers.architecture->leave_frameless(walk) || leave_by_record(walk, record);
}

gboolean opf_walk_without_tables(OpfWalk *walk, const OpfCodeRange *range, OpfRuleKind kind)
{
  if (walk->registers.architecture->leave_known_code(walk, kind))
    return TRUE;
  if (walk->end == OPF_UNWIND_ROOT)
    return FALSE;
  walk->end = OPF_UNWIND_LOST;
  return opf_code_range_has_file(range) ? leave_file_code(walk, range)
                                        : leave_generated_code(walk, range);
}
