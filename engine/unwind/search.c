/* The frames of calls that have returned stay in uninitialised memory, and look like living ones.
 * So a value counts only if its return address follows a call that can lead to this function, and
 * so does each one above it, up to a root. If two values pass, neither is taken. */
#include "unwind/search.h"

#include "base/limits.h"
#include "unwind/link.h"
#include "unwind/step.h"
#include "unwind/traced.h"

/* How many values get their callers checked, before the search is given up. */
#define MOST_CHECKS 256
/* The C library calls main() or a thread's function from at most this many frames. */
#define STARTING_FRAMES 3
/* The files that may have called a function are known by addresses among so many words. */
#define SCANNED_WORDS 1024
#define MOST_CALLING_FILES 8
#define LARGEST_SCANNED_FRAME 1024

typedef enum {
  CALLERS_WRONG,
  CALLERS_UNDECIDED, /* right as far as they could be followed */
  CALLERS_WHOLE,
} Verdict;

typedef struct {
  guint64 value, caller_sp;
  OpfLink link;
  Verdict verdict;
  guint n_callers;
  gboolean is_recursive;
} Candidate;

typedef struct {
  OpfWalk *walk;
  const OpfCodeRange *range;
  guint number;
  guint64 callee;
  guint n_checks;
  gboolean has_best, is_ambiguous, is_out_of_stack;
  gboolean has_harmless_rival; /* the start of the thread, or another call in the same function */
  Candidate best;
} Search;

/* Follows `trial` from the candidate's caller to its end. */
static Verdict check_callers(const Search *search, OpfWalk *trial, Candidate *candidate)
{
  OpfUnwoundFrame frame;

  trial->care = OPF_CARE_CHECK;
  for (; candidate->n_callers++ < search->walk->unwinder->capacity;) {
    const OpfCodeRange *found = opf_walk_find_code(trial, opf_walk_address(trial));
    if (!found)
      return CALLERS_WRONG;

    OpfCodeRange range = *found;
    if (!opf_walk_step(trial, &range, &frame) && !opf_walk_step_by_distance(trial, &range))
      return trial->end == OPF_UNWIND_ROOT && !trial->ended_at_planted ? CALLERS_WHOLE
             : trial->end == OPF_UNWIND_LOST && trial->missing == OPF_NO_REGISTER
                 ? CALLERS_WRONG
                 : CALLERS_UNDECIDED;
    if (trial->interrupted ||
        opf_walk_link(trial, trial->registers.pc, search->callee) != OPF_LINK_PROVEN)
      continue;
    /* This call leads to the function that is searched, so no other's frame can be under it. */
    if (opf_walk_link(trial, trial->registers.pc, frame.address) != OPF_LINK_PROVEN)
      return CALLERS_WRONG;
    candidate->is_recursive = TRUE;
  }
  trial->unwinder->met_capacity = TRUE;
  return CALLERS_UNDECIDED;
}

static void weigh(Search *search, const Candidate *candidate)
{
  gboolean is_innermost = !search->has_best || candidate->caller_sp < search->best.caller_sp;
  Candidate outer = is_innermost ? search->best : *candidate;
  gboolean has_rival = search->has_best && candidate->caller_sp != search->best.caller_sp;

  if (is_innermost)
    search->best = *candidate;
  search->has_best = TRUE;
  if (!has_rival || outer.link < search->best.link)
    return;
  if (outer.link == OPF_LINK_POSSIBLE && outer.n_callers <= STARTING_FRAMES &&
      !search->best.is_recursive)
    search->has_harmless_rival = TRUE;
  else
    search->is_ambiguous = TRUE;
}

/* Returns FALSE once the value lies beyond the stack that can be read. */
static gboolean try_value(Search *search, guint64 value, gboolean is_bounded)
{
  OpfWalk *walk = search->walk;
  OpfPlace start = opf_walk_place(walk);
  Candidate candidate = {.value = value};

  if (!opf_walk_step_assuming(walk, search->range, search->number, value))
    return opf_walk_read(walk, value, &candidate.value);
  candidate.caller_sp = opf_walk_sp(walk);
  candidate.link = opf_walk_link(walk, walk->registers.pc, search->callee);

  /* Every living call through a pointer is a possible one, so those cannot unseat a proven one. */
  gboolean has_proven = search->has_best && search->best.link == OPF_LINK_PROVEN;
  if (candidate.link >= (has_proven ? OPF_LINK_PROVEN : OPF_LINK_POSSIBLE)) {
    OpfWalk trial = *walk;
    candidate.verdict = check_callers(search, &trial, &candidate);
    search->is_ambiguous |= ++search->n_checks > MOST_CHECKS;
    if (candidate.verdict == CALLERS_WHOLE || (candidate.verdict == CALLERS_UNDECIDED &&
                                               (is_bounded || candidate.link == OPF_LINK_PROVEN)))
      weigh(search, &candidate);
  }
  opf_walk_return_to(walk, &start);
  return TRUE;
}

static void try_stack_addresses(Search *search, gboolean *is_bounded)
{
  OpfWalk *walk = search->walk;
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  const OpfCodeRange *range = search->range;
  OpfDistance distance = {0, OPF_ANY_SLACK};

  if (range->table)
    distance = opf_traced_distance(range->table, set, search->callee - range->bias, search->number);
  /* An exact distance has been tried, and was wrong. */
  *is_bounded = distance.slack != 0 && distance.slack != OPF_ANY_SLACK;
  guint64 first = walk->registers.values[set->sp] + (guint64)(*is_bounded ? distance.least : 0);
  guint64 span = *is_bounded ? MIN(distance.slack, OPF_MAX_SEARCHED_BYTES) : OPF_MAX_SEARCHED_BYTES;

  for (guint64 offset = 0; offset <= span && !search->is_ambiguous && !search->is_out_of_stack;
       offset += set->word_size)
    search->is_out_of_stack = !try_value(search, first + offset, *is_bounded);
}

static void try_link(Search *search, const OpfCodeRange *range, guint64 value)
{
  OpfWalk trial = *search->walk;
  Candidate candidate = {.value = value + range->bias, .link = OPF_LINK_PROVEN};
  OpfRange function;

  if (!opf_walk_step_assuming(&trial, search->range, search->number, candidate.value))
    return;
  candidate.verdict = check_callers(search, &trial, &candidate);
  search->is_out_of_stack |= trial.end == OPF_UNWIND_OUT_OF_STACK;
  if (candidate.verdict != CALLERS_WHOLE)
    return;
  if (!search->has_best)
    search->best = candidate;
  else if (opf_machine_code_bounds(range->table->code, value - 1, &function) &&
           search->best.value - 1 - range->bias - function.start < function.end - function.start)
    search->has_harmless_rival = TRUE;
  else
    search->is_ambiguous = TRUE;
  search->has_best = TRUE;
}

/* On AArch64 a function without a frame has its return address only in a register. The values that
 * it can have are those after each call to the function, in the files that the stack mentions. */
static void try_calls(Search *search)
{
  OpfWalk *walk = search->walk;
  const OpfCodeRange *own = search->range;
  const OpfUnwindTable *tried[MOST_CALLING_FILES];
  guint n_tried = 0;
  guint64 word = search->callee;
  OpfRange function;

  if (!opf_code_range_has_file(own) ||
      !opf_machine_code_bounds(own->table->code, search->callee - own->bias, &function))
    return;
  for (guint64 slot = 0; slot < SCANNED_WORDS && n_tried < MOST_CALLING_FILES; slot++) {
    const OpfCodeRange *found = opf_walk_find_code(walk, opf_walk_return_address(walk, word));
    guint known = 0;
    while (found && known < n_tried && tried[known] != found->table)
      known++;
    if (found && opf_code_range_has_file(found) && known == n_tried) {
      OpfCodeRange range = *found;
      const GArray *calls = opf_traced_calls(range.table, own->table, function.start);
      tried[n_tried++] = range.table;
      search->is_ambiguous |= calls->len > MOST_CHECKS;
      for (guint i = 0; i < calls->len && !search->is_ambiguous; i++)
        try_link(search, &range, g_array_index(calls, guint64, i));
    }
    if (!opf_walk_read(walk, opf_walk_sp(walk) + slot * walk->word_size, &word))
      break;
  }
}

gboolean opf_walk_step_by_search(OpfWalk *walk, const OpfCodeRange *range)
{
  Search search = {walk, range, walk->missing, opf_walk_address(walk)};
  gboolean is_bounded = FALSE;

  if (search.number == OPF_NO_REGISTER)
    return FALSE;
  if (search.number != opf_walk_instructions(walk)->link)
    try_stack_addresses(&search, &is_bounded);
  else if (opf_walk_instructions(walk)->machine == EM_AARCH64)
    try_calls(&search);
  if (!search.has_best && search.is_out_of_stack)
    return opf_walk_end(walk, OPF_UNWIND_OUT_OF_STACK);
  if (!search.has_best || search.is_ambiguous)
    return opf_walk_end(walk, OPF_UNWIND_AMBIGUOUS);

  walk->is_inferred |=
      search.has_harmless_rival || (search.best.verdict == CALLERS_UNDECIDED && !is_bounded);
  return opf_walk_step_assuming(walk, range, search.number, search.best.value);
}

/* LuaJIT's code runs in the frame of the interpreter, and never returns from it. */
gboolean opf_walk_step_by_scan(OpfWalk *walk, const OpfCodeRange *range)
{
  Search search = {walk, range, OPF_NO_REGISTER, opf_walk_address(walk)};
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  OpfWalk trial = *walk;
  guint64 word;

  if (opf_code_range_has_file(range) || !range->table || !set->call_pushes)
    return FALSE;
  for (guint64 slot = opf_walk_sp(walk);
       slot - opf_walk_sp(walk) < LARGEST_SCANNED_FRAME && opf_walk_read(&trial, slot, &word);
       slot += set->word_size) {
    const OpfCodeRange *caller = opf_walk_find_code(&trial, word);
    /* There may be more generated frames, which this would skip. */
    if (caller && !opf_code_range_has_file(caller))
      return FALSE;
    if (!caller || !opf_walk_follows_call(&trial, word) ||
        opf_walk_link(&trial, word, search.callee) < OPF_LINK_POSSIBLE)
      continue;

    OpfPlace place = {{walk->registers.architecture, word, 1U << set->sp}, .is_inferred = TRUE};
    place.registers.values[set->sp] = slot + set->word_size;
    opf_walk_return_to(&trial, &place);
    if (check_callers(&search, &trial, &(Candidate){0}) == CALLERS_WHOLE) {
      opf_walk_return_to(walk, &place);
      return TRUE;
    }
  }
  return FALSE;
}
