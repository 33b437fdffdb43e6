#include "query/live/stack-marks.h"

#include "model/changes.h"
#include "model/some-stacks.h"

#define STACKS_AT_A_TIME (1U << 20)

guint8 *opf_mark_stacks(const OpfExpandedStacks *stacks, const guint8 *functions)
{
  g_autofree guint8 *rows = g_new(guint8, stacks->n_rows);
  guint8 *marks = g_new(guint8, (gsize)stacks->profile->n_stacks + 1);

  rows[OPF_ROOT] = !functions;
  for (guint32 row = 1; row < stacks->n_rows; row++)
    rows[row] = !functions || rows[stacks->rows[row].parent] ||
                functions[opf_expanded_function(stacks, row)];
  for (gsize i = 0; i <= stacks->profile->n_stacks; i++)
    marks[i] = stacks->by_stack[i] != OPF_NONE && rows[stacks->by_stack[i]];
  return marks;
}

static gboolean can_go_on(const OpfStackMarks *marks, const OpfFilter *filter,
                          const guint8 *functions)
{
  return marks->parts && opf_profile_has_grown_from(marks->parts->profile, filter->profile) &&
         opf_query_transforms_equal(marks->query, filter->query) &&
         (marks->functions && functions
              ? memcmp(marks->functions, functions, marks->parts->profile->n_functions) == 0
              : marks->functions == functions);
}

/* A place is a stack plus one. */
static gboolean mark_places(OpfStackMarks *marks, const guint8 *functions, gsize first,
                            gsize length, GCancellable *cancellable, GError **error)
{
  g_autofree OpfStackId *ids = g_new(OpfStackId, length);

  for (gsize i = 0; i < length; i++)
    ids[i] = (OpfStackId)(first + i - 1);
  g_autoptr(OpfProfile) some = opf_profile_with_some_stacks(marks->parts->profile, ids, length);
  g_autoptr(OpfExpandedStacks) stacks =
      opf_expanded_stacks_get(some, marks->query, cancellable, error);
  if (!stacks)
    return FALSE;

  g_autofree guint8 *found = opf_mark_stacks(stacks, functions);
  for (gsize i = 0; i < length; i++) {
    guint8 mark = found[(guint32)(ids[i] + 1)];

    if (first + i == marks->by_stack.length) {
      OPF_COLUMN_PUSH(&marks->by_stack, guint8, mark);
    } else if (((const guint8 *)marks->by_stack.data)[first + i] != mark) {
      ((guint8 *)opf_column_edit(&marks->by_stack, 1))[first + i] = mark;
      marks->has_changed = TRUE;
    }
  }
  return TRUE;
}

gboolean opf_stack_marks_update(OpfStackMarks *marks, const OpfFilter *filter,
                                const guint8 *functions, GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = filter->profile;
  gboolean goes_on = can_go_on(marks, filter, functions);
  gsize first = goes_on ? (gsize)opf_first_changed_stack(marks->parts, profile) + 1 : 0;
  OpfColumn known = {0};

  if (goes_on) {
    known = marks->by_stack;
    marks->by_stack = (OpfColumn){0};
  }
  opf_stack_marks_clear(marks);
  *marks =
      (OpfStackMarks){known, !goes_on, opf_account_parts_ref(filter->parts),
                      opf_query_copy(filter->query), g_memdup2(functions, profile->n_functions)};
  for (gsize end = (gsize)profile->n_stacks + 1; first < end; first += STACKS_AT_A_TIME) {
    /* Giving up loses all marks, so only a fresh start can be cancelled. */
    if (!mark_places(marks, functions, first, MIN(end - first, STACKS_AT_A_TIME),
                     goes_on ? NULL : cancellable, error)) {
      opf_stack_marks_clear(marks);
      return FALSE;
    }
  }
  return TRUE;
}

void opf_stack_marks_clear(OpfStackMarks *marks)
{
  opf_column_clear(&marks->by_stack);
  g_clear_pointer(&marks->parts, opf_account_parts_unref);
  g_clear_pointer(&marks->query, opf_query_free);
  g_clear_pointer(&marks->functions, g_free);
}
