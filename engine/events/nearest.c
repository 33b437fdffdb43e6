#include "events/nearest.h"

#include <string.h>

#define MOST_SUGGESTIONS 4
/* Slips are told from other words by being this rare among the letters. */
#define LETTERS_PER_SLIP 3
#define SHORTEST_PART 3

typedef struct {
  const char *name;
  guint distance;
} Candidate;

static char *fold(const char *name)
{
  return g_strdelimit(g_ascii_strdown(name, -1), "_ ", '-');
}

/* The insertions, deletions, changes and swaps of neighbours that turn one into the other. */
static guint count_edits(const char *a, const char *b)
{
  gsize width = strlen(b) + 1;
  g_autofree guint *cells = g_new(guint, 3 * width);
  guint *before = cells, *last = cells + width, *row = cells + 2 * width;
  for (gsize j = 0; j < width; j++)
    last[j] = j;

  for (gsize i = 1; a[i - 1]; i++) {
    row[0] = i;
    for (gsize j = 1; j < width; j++) {
      row[j] = MIN(MIN(last[j], row[j - 1]) + 1, last[j - 1] + (a[i - 1] != b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = MIN(row[j], before[j - 2] + 1);
    }
    guint *oldest = before;
    before = last;
    last = row;
    row = oldest;
  }
  return last[width - 1];
}

/* A name that holds all of `typed` comes after those that are slips away. */
static gboolean measure(const char *typed, const char *name, guint most_edits, guint *distance)
{
  g_autofree char *folded = fold(name);
  gsize typed_length = strlen(typed), length = strlen(folded);
  if (MAX(typed_length, length) - MIN(typed_length, length) <= most_edits) {
    *distance = count_edits(typed, folded);
    if (*distance <= most_edits)
      return TRUE;
  }
  *distance = most_edits + 1;
  return typed_length >= SHORTEST_PART && strstr(folded, typed);
}

static int compare_candidates(const void *a, const void *b)
{
  return (int)((const Candidate *)a)->distance - (int)((const Candidate *)b)->distance;
}

static GArray *rank(const char *typed, const GPtrArray *names)
{
  g_autofree char *folded = fold(typed);
  guint most_edits = MAX(1, strlen(typed) / LETTERS_PER_SLIP);
  GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
  for (guint i = 0; i < names->len; i++) {
    Candidate candidate = {names->pdata[i]};
    if (measure(folded, candidate.name, most_edits, &candidate.distance))
      g_array_append_val(candidates, candidate);
  }
  g_array_sort(candidates, compare_candidates);
  return candidates;
}

char *opf_nearest_names(const char *typed, const GPtrArray *names)
{
  g_autoptr(GArray) candidates = rank(typed, names);
  const char *nearest[MOST_SUGGESTIONS + 1] = {NULL};
  guint count = 0;
  for (guint i = 0; i < candidates->len && count < MOST_SUGGESTIONS; i++) {
    const char *name = g_array_index(candidates, Candidate, i).name;
    if (!g_strv_contains(nearest, name))
      nearest[count++] = name;
  }
  return count > 0 ? g_strjoinv(", ", (char **)nearest) : NULL;
}

gboolean opf_is_slip_of(const char *typed, const GPtrArray *names)
{
  g_autoptr(GArray) candidates = rank(typed, names);
  guint most_edits = MIN(2, strlen(typed) / (2 * LETTERS_PER_SLIP));
  return candidates->len > 0 && g_array_index(candidates, Candidate, 0).distance <= most_edits;
}
