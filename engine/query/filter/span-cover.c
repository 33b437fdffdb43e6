#include "query/filter/span-cover.h"

#include "base/sort-tail.h"
#include "base/units.h"
#include "model/changes.h"

#define N_SCOPES 3
/* Waiting for longer spans would cost more than starting again after each. */
#define LONGEST_AWAITED (10 * (guint64)OPF_NS_PER_SECOND)

typedef struct {
  guint64 start, end;
  guint64 before; /* the length of the earlier stretches of its scope */
  guint32 scope;
} Stretch;

/* Scope 0 is everything. Then processes and threads take turns, so that a new one moves no other.
 */
struct OpfSpanCover {
  OpfProfile *profile;
  OpfQuery *query;
  GArray *stretches; /* by scope and time; those of one scope are disjoint */
  guint32 *firsts;   /* by scope, and one more */
  guint64 longest;   /* of the spans up to LONGEST_AWAITED */
};

static guint32 scope_of_process(OpfProcessId process)
{
  return process == OPF_NONE ? 0 : 1 + 2 * process;
}

static guint32 scope_of_thread(OpfThreadId thread)
{
  return 2 + 2 * thread;
}

static guint32 scope_of_span(const OpfSpan *span)
{
  return span->thread != OPF_NONE ? scope_of_thread(span->thread) : scope_of_process(span->process);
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
    next.before = last && last->scope == next.scope ? last->before + last->end - last->start : 0;
    stretches[n_joined++] = next;
  }
  return n_joined;
}

/* A replaced span may cover less than it did. */
static gboolean can_go_on(const OpfSpanCover *earlier, const OpfProfile *profile,
                          const OpfSpanChoice *choice)
{
  return earlier && opf_span_choices_equal(&earlier->query->inside, choice) &&
         opf_profile_keeps_spans(earlier->profile, profile, choice->kind) &&
         (choice->kind != OPF_SPAN_MARK ||
          opf_profile_keeps_spans(earlier->profile, profile, OPF_SPAN_FRAME));
}

static void add_spans(OpfSpanCover *cover, guint32 first)
{
  GArray *stretches = cover->stretches;
  guint n_sorted = stretches->len;

  for (guint32 i = first; i < cover->profile->n_spans; i++) {
    const OpfSpan *span = &cover->profile->spans[i];
    Stretch stretch = {span->start, span->end, .scope = scope_of_span(span)};

    if (!is_chosen(span, &cover->query->inside))
      continue;
    g_array_append_val(stretches, stretch);
    if (span->end - span->start <= LONGEST_AWAITED)
      cover->longest = MAX(cover->longest, span->end - span->start);
  }
  opf_array_sort_tail(stretches, n_sorted, compare_stretches);
  g_array_set_size(stretches, join_overlapping((Stretch *)stretches->data, stretches->len));
}

static void find_firsts(OpfSpanCover *cover)
{
  gsize n_scopes = 1 + 2 * (gsize)MAX(cover->profile->n_processes, cover->profile->n_threads);

  cover->firsts = g_new0(guint32, n_scopes + 1);
  for (guint32 i = 0; i < cover->stretches->len; i++)
    cover->firsts[g_array_index(cover->stretches, Stretch, i).scope + 1]++;
  for (gsize scope = 0; scope < n_scopes; scope++)
    cover->firsts[scope + 1] += cover->firsts[scope];
}

OpfSpanCover *opf_span_cover_new_after(const OpfSpanCover *earlier, const OpfProfile *profile,
                                       const OpfQuery *query)
{
  if (!can_go_on(earlier, profile, &query->inside))
    earlier = NULL;
  else if (earlier->profile == profile)
    return opf_span_cover_ref(earlier);

  OpfSpanCover *cover = g_atomic_rc_box_new(OpfSpanCover);
  *cover = (OpfSpanCover){opf_profile_ref(profile), opf_query_copy(query),
                          earlier ? g_array_copy(earlier->stretches)
                                  : g_array_new(FALSE, FALSE, sizeof(Stretch)),
                          .longest = earlier ? earlier->longest : 0};
  add_spans(cover, earlier ? earlier->profile->n_spans : 0);
  find_firsts(cover);
  return cover;
}

OpfSpanCover *opf_span_cover_ref(const OpfSpanCover *cover)
{
  return g_atomic_rc_box_acquire((OpfSpanCover *)cover);
}

static void clear_cover(gpointer data)
{
  OpfSpanCover *cover = data;

  opf_profile_unref(cover->profile);
  opf_query_free(cover->query);
  g_array_unref(cover->stretches);
  g_free(cover->firsts);
}

void opf_span_cover_unref(OpfSpanCover *cover)
{
  g_atomic_rc_box_release_full(cover, clear_cover);
}

guint64 opf_span_cover_delay(const OpfSpanCover *cover)
{
  return cover ? 2 * cover->longest : 0;
}

guint64 opf_span_cover_same_until(const OpfSpanCover *cover, const OpfProfile *earlier)
{
  const OpfProfile *profile = cover->profile;
  guint64 until = OPF_TIME_END;

  for (guint32 i = 0;
       (i = opf_profile_next_change(earlier, profile, OPF_TABLE_SPANS, i)) != OPF_NONE; i++) {
    if (is_chosen(&profile->spans[i], &cover->query->inside))
      until = MIN(until, profile->spans[i].start);
    if (i < earlier->n_spans && is_chosen(&earlier->spans[i], &cover->query->inside))
      until = MIN(until, earlier->spans[i].start);
  }
  return until;
}

/* Returns how many of `scopes` it has set. */
static guint find_scopes(const OpfSpanCover *cover, OpfThreadId thread, guint32 scopes[N_SCOPES])
{
  scopes[0] = 0;
  if (thread == OPF_NONE)
    return 1;
  scopes[1] = scope_of_process(cover->profile->threads[thread].process);
  scopes[2] = scope_of_thread(thread);
  return N_SCOPES;
}

/* The scope's last stretch that starts before `time`, or NULL. */
static const Stretch *find_stretch(const OpfSpanCover *cover, guint32 scope, guint64 time)
{
  const Stretch *stretches = (const Stretch *)cover->stretches->data;
  guint32 low = cover->firsts[scope], high = cover->firsts[scope + 1];

  while (low < high) {
    guint32 middle = low + (high - low) / 2;
    if (stretches[middle].start < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low > cover->firsts[scope] ? &stretches[low - 1] : NULL;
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
