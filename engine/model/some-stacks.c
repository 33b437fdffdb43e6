#include "model/some-stacks.h"

#include "model/storage.h"

#define WORD_BITS 64

/* A bit for each stack, and for each word of bits how many are set before it. */
typedef struct {
  const OpfStack *stacks;
  guint64 *bits;
  guint32 *n_before;
  gsize n_words;
} Chosen;

static guint64 bit_of(OpfStackId stack)
{
  return (guint64)1 << stack % WORD_BITS;
}

static void choose(const Chosen *chosen, OpfStackId stack)
{
  if (stack == OPF_NONE)
    return;
  chosen->bits[stack / WORD_BITS] |= bit_of(stack);
  __builtin_prefetch(&chosen->stacks[stack]);
}

/* Goes backward: a stack's parent comes earlier, and so is still to be visited. */
static void choose_parents(const Chosen *chosen)
{
  for (gsize word = chosen->n_words; word-- > 0;) {
    for (guint64 bits = chosen->bits[word]; bits;) {
      OpfStackId stack = (OpfStackId)((word + 1) * WORD_BITS - 1) - (guint)__builtin_clzll(bits);
      OpfStackId parent = chosen->stacks[stack].parent;

      choose(chosen, parent);
      if (parent / WORD_BITS == word && parent != OPF_NONE)
        bits |= bit_of(parent);
      bits &= bit_of(stack) - 1;
    }
  }
}

static OpfStackId copy_of(const Chosen *chosen, OpfStackId stack)
{
  if (stack == OPF_NONE)
    return OPF_NONE;
  return chosen->n_before[stack / WORD_BITS] +
         (guint32)__builtin_popcountll(chosen->bits[stack / WORD_BITS] & (bit_of(stack) - 1));
}

OpfProfile *opf_profile_with_some_stacks(const OpfProfile *profile, OpfStackId *stacks,
                                         gsize n_stacks)
{
  gsize n_words = profile->n_stacks / WORD_BITS + 1;
  g_autofree guint64 *all_bits = g_new0(guint64, n_words);
  g_autofree guint32 *n_before = g_new(guint32, n_words);
  const Chosen chosen = {profile->stacks, all_bits, n_before, n_words};
  OpfColumn rows = {0};

  for (gsize i = 0; i < n_stacks; i++)
    choose(&chosen, stacks[i]);
  choose_parents(&chosen);
  for (gsize word = 0; word < n_words; word++) {
    n_before[word] = (guint32)rows.length;
    for (guint64 bits = all_bits[word]; bits; bits &= bits - 1) {
      const OpfStack *row = &profile->stacks[word * WORD_BITS + (gsize)__builtin_ctzll(bits)];
      OPF_COLUMN_PUSH(&rows, OpfStack, ((OpfStack){copy_of(&chosen, row->parent), row->frame}));
    }
  }
  for (gsize i = 0; i < n_stacks; i++)
    stacks[i] = copy_of(&chosen, stacks[i]);

  OpfProfile *narrow =
      opf_profile_with_stacks(profile, &rows, g_new0(OpfSamples, profile->n_events));
  opf_column_clear(&rows);
  return narrow;
}
