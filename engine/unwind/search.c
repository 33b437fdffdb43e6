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
  gboolean has_best, has_starting_rival, is_ambiguous;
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
    search->has_starting_rival = TRUE;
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

  for (guint64 offset = 0; offset <= span && !search->is_ambiguous; offset += set->word_size) {
    if (!try_value(search, first + offset, *is_bounded))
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
  if (!search.has_best || search.is_ambiguous)
    return opf_walk_end(walk, OPF_UNWIND_AMBIGUOUS);

  walk->is_inferred |=
      search.has_starting_rival || (search.best.verdict == CALLERS_UNDECIDED && !is_bounded);
  return opf_walk_step_assuming(walk, range, search.number, search.best.value);
}
