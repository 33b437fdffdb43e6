#include "query/filter/span-cover.h"

#define N_SCOPES 3

typedef struct {
  guint64 start, end;
  guint64 before; /* the length of the earlier stretches of its scope */
  guint32 scope;
} Stretch;

/* Scope 0 is everything, then come the processes, and then the threads. */
struct OpfSpanCover {
  const OpfProfile *profile;
  Stretch *stretches; /* by scope and time; those of one scope are disjoint */
  guint32 *firsts;    /* by scope, and one more */
};

static guint32 scope_of_span(const OpfProfile *profile, const OpfSpan *span)
{
  return span->thread != OPF_NONE ? 1 + profile->n_processes + span->thread : span->process + 1;
}

static gboolean is_chosen(const OpfSpan *span, const OpfSpanChoice *choice)
{
  /* A frame is a mark too. */
  gboolean is_of_kind =
      span->kind == choice->kind || (span->kind == OPF_SPAN_FRAME && choice->kind == OPF_SPAN_MARK);

  return is_of_kind && span->end > span->start && span->end - span->start > choice->longer_than &&
         (!choice->group || g_str_equal(choice->group, span->group)) &&
         (!choice->name || g_str_equal(choice->name, span->name));
}

static int compare_stretches(gconstpointer a, gconstpointer b)
{
  const Stretch *first = a, *second = b;

  if (first->scope != second->scope)
    return first->scope < second->scope ? -1 : 1;
  return (first->start > second->start) - (first->start < second->start);
}

/* Returns how many are left. */
static guint32 join_overlapping(Stretch *stretches, guint32 length)
{
  guint32 n_joined = 0;

  for (guint32 i = 0; i < length; i++) {
    Stretch next = stretches[i], *last = n_joined > 0 ? &stretches[n_joined - 1] : NULL;

    if (last && last->scope == next.scope && next.start <= last->end) {
      last->end = MAX(last->end, next.end);
      continue;
    }
    if (last && last->scope == next.scope)
      next.before = last->before + last->end - last->start;
    stretches[n_joined++] = next;
  }
  return n_joined;
}

OpfSpanCover *opf_span_cover_new(const OpfProfile *profile, const OpfSpanChoice *choice)
{
  gsize n_scopes = 1 + (gsize)profile->n_processes + profile->n_threads;
  GArray *chosen = g_array_new(FALSE, FALSE, sizeof(Stretch));
  OpfSpanCover *cover = g_new(OpfSpanCover, 1);

  for (guint32 i = 0; i < profile->n_spans; i++) {
    const OpfSpan *span = &profile->spans[i];
    Stretch stretch = {span->start, span->end, .scope = scope_of_span(profile, span)};
    if (is_chosen(span, choice))
      g_array_append_val(chosen, stretch);
  }
  g_array_sort(chosen, compare_stretches);
  guint32 length = join_overlapping((Stretch *)chosen->data, chosen->len);

  *cover = (OpfSpanCover){profile, (Stretch *)g_array_free(chosen, FALSE),
                          g_new0(guint32, n_scopes + 1)};
  for (guint32 i = 0; i < length; i++)
    cover->firsts[cover->stretches[i].scope + 1]++;
  for (gsize scope = 0; scope < n_scopes; scope++)
    cover->firsts[scope + 1] += cover->firsts[scope];
  return cover;
}

void opf_span_cover_free(OpfSpanCover *cover)
{
  g_free(cover->stretches);
  g_free(cover->firsts);
  g_free(cover);
}

/* Returns how many of `scopes` it has set. */
static guint find_scopes(const OpfSpanCover *cover, OpfThreadId thread, guint32 scopes[N_SCOPES])
{
  scopes[0] = 0;
  if (thread == OPF_NONE)
    return 1;
  scopes[1] = 1 + cover->profile->threads[thread].process;
  scopes[2] = 1 + cover->profile->n_processes + thread;
  return N_SCOPES;
}

/* The scope's last stretch that starts before `time`, or NULL. */
static const Stretch *find_stretch(const OpfSpanCover *cover, guint32 scope, guint64 time)
{
  guint32 low = cover->firsts[scope], high = cover->firsts[scope + 1];

  while (low < high) {
    guint32 middle = low + (high - low) / 2;
    if (cover->stretches[middle].start < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low > cover->firsts[scope] ? &cover->stretches[low - 1] : NULL;
}

guint64 opf_span_cover_last(const OpfSpanCover *cover, OpfThreadId thread, guint64 time)
{
  guint32 scopes[N_SCOPES];
  guint64 last = 0;

  for (guint i = find_scopes(cover, thread, scopes); i-- > 0;) {
    const Stretch *stretch = find_stretch(cover, scopes[i], time);
    if (stretch)
      last = MAX(last, MIN(stretch->end, time));
  }
  return last;
}

gboolean opf_span_cover_holds(const OpfSpanCover *cover, OpfThreadId thread, guint64 time)
{
  return time > 0 && opf_span_cover_last(cover, thread, time) == time;
}

static guint64 length_until(const OpfSpanCover *cover, guint32 scope, guint64 time)
{
  const Stretch *stretch = find_stretch(cover, scope, time);
  return stretch ? stretch->before + MIN(stretch->end, time) - stretch->start : 0;
}

/* Spans of one kind and name have one kind of scope. If not, the one that covers most counts. */
guint64 opf_span_cover_length(const OpfSpanCover *cover, OpfThreadId thread, guint64 from,
                              guint64 to)
{
  guint32 scopes[N_SCOPES];
  guint64 length = 0;

  for (guint i = from < to ? find_scopes(cover, thread, scopes) : 0; i-- > 0;) {
    guint64 covered = length_until(cover, scopes[i], to) - length_until(cover, scopes[i], from);
    length = MAX(length, covered);
  }
  return length;
}
