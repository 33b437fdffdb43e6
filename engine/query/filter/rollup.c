#include "query/filter/rollup.h"

#include "query/work.h"

#define WORD_BITS 64

static gsize n_words(const OpfRollup *rollup)
{
  return rollup->length / WORD_BITS + 1;
}

static void mark(OpfRollup *rollup, guint32 expanded)
{
  rollup->used[expanded / WORD_BITS] |= (guint64)1 << expanded % WORD_BITS;
}

OpfRollup *opf_rollup_new_empty(const OpfExpandedStacks *stacks)
{
  OpfRollup *rollup = g_new(OpfRollup, 1);

  rollup->length = stacks->n_rows;
  rollup->self = OPF_NEW0_LARGE(OpfCost, stacks->n_rows);
  rollup->total = OPF_NEW0_LARGE(OpfCost, stacks->n_rows);
  rollup->used = g_new0(guint64, n_words(rollup));
  return rollup;
}

OpfRollup *opf_rollup_new(const OpfFilter *filter)
{
  OpfRollup *rollup = opf_rollup_new_empty(filter->stacks);
  opf_rollup_fill(rollup, filter->stacks, filter->cells, filter->n_cells);
  return rollup;
}

void opf_rollup_free(OpfRollup *rollup)
{
  g_free(rollup->self);
  g_free(rollup->total);
  g_free(rollup->used);
  g_free(rollup);
}

static void empty(OpfRollup *rollup)
{
  for (gsize word = 0; word < n_words(rollup); word++) {
    for (guint64 *bits = &rollup->used[word]; *bits; *bits &= *bits - 1) {
      gsize expanded = word * WORD_BITS + (gsize)__builtin_ctzll(*bits);
      rollup->self[expanded] = rollup->total[expanded] = (OpfCost){0};
    }
  }
}

void opf_rollup_fill(OpfRollup *rollup, const OpfExpandedStacks *stacks, const OpfCell *cells,
                     gsize n_cells)
{
  empty(rollup);
  for (gsize i = 0; i < n_cells; i++) {
    guint32 expanded = opf_expanded_of_stack(stacks, cells[i].stack);
    if (i + OPF_PREFETCH_DISTANCE < n_cells)
      __builtin_prefetch(
          &rollup->self[opf_expanded_of_stack(stacks, cells[i + OPF_PREFETCH_DISTANCE].stack)], 1);
    opf_cost_add(&rollup->self[expanded], cells[i].cost);
    mark(rollup, expanded);
  }
  /* Goes backward: a row marks its parent, which comes earlier and so is still to be visited. */
  for (gsize word = n_words(rollup); word-- > 0;) {
    for (guint64 bits = rollup->used[word]; bits;) {
      guint bit = WORD_BITS - 1 - (guint)__builtin_clzll(bits);
      gsize expanded = word * WORD_BITS + bit;
      opf_cost_add(&rollup->total[expanded], rollup->self[expanded]);
      if (expanded != OPF_ROOT) {
        opf_cost_add(&rollup->total[stacks->rows[expanded].parent], rollup->total[expanded]);
        mark(rollup, stacks->rows[expanded].parent);
      }
      bits = rollup->used[word] & (((guint64)1 << bit) - 1);
    }
  }
}

guint32 opf_rollup_next(const OpfRollup *rollup, guint32 expanded)
{
  gsize word = (expanded + 1) / WORD_BITS;
  guint64 bits = rollup->used[word] & G_MAXUINT64 << (expanded + 1) % WORD_BITS;

  while (!bits) {
    if (++word == n_words(rollup))
      return OPF_NONE;
    bits = rollup->used[word];
  }
  return (guint32)(word * WORD_BITS) + (guint32)__builtin_ctzll(bits);
}
