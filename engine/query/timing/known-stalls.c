#include "query/timing/known-stalls.h"

#include <math.h>

#include "model/changes.h"

typedef struct {
  OpfStall stall;     /* its span is of an earlier snapshot, and is not to be read */
  guint64 start, end; /* the span of a stall that goes on is replaced */
  OpfThreadId thread;
} Entry;

struct OpfKnownStalls {
  OpfAccountParts *parts; /* NULL before the first snapshot */
  OpfEventId running;
  GHashTable *entries; /* by the index of the span */
};

/* What is new in a snapshot. */
typedef struct {
  const OpfSamples *samples; /* that are being visited */
  double earliest;           /* the start of any added sample */
  OpfStackId first_changed;
} News;

OpfKnownStalls *opf_known_stalls_new(void)
{
  OpfKnownStalls known = {.entries = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  return g_memdup2(&known, sizeof known);
}

void opf_known_stalls_free(OpfKnownStalls *known)
{
  g_clear_pointer(&known->parts, opf_account_parts_unref);
  g_hash_table_unref(known->entries);
  g_free(known);
}

static void note_sample(gsize i, gpointer data)
{
  News *news = data;
  double start = (double)opf_samples_time(news->samples, i) - opf_samples_weight(news->samples, i);

  news->earliest = MIN(news->earliest, start);
}

static gboolean is_outdated(gpointer index, gpointer value, gpointer data)
{
  const Entry *entry = value;
  const News *news = data;

  return (double)entry->end > news->earliest || entry->stall.n_stacks > news->first_changed;
}

static void forget_outdated(OpfKnownStalls *known, const OpfProfile *profile)
{
  const OpfProfile *earlier = known->parts->profile;
  const OpfEventId events[] = {known->running, opf_find_event(profile, OPF_EVENT_OFF_CPU)};
  News news = {NULL, INFINITY, opf_first_changed_stack(known->parts, profile)};

  for (gsize i = 0; i < G_N_ELEMENTS(events); i++) {
    if (events[i] == OPF_NONE)
      continue;
    news.samples = &profile->samples[events[i]];
    opf_visit_added_samples(events[i] < earlier->n_events ? &earlier->samples[events[i]] : NULL,
                            news.samples, note_sample, &news);
  }
  g_hash_table_foreach_remove(known->entries, is_outdated, &news);
}

void opf_known_stalls_update(OpfKnownStalls *known, const OpfAccountParts *parts,
                             OpfEventId running)
{
  if (known->parts && running == known->running &&
      opf_profile_has_grown_from(known->parts->profile, parts->profile))
    forget_outdated(known, parts->profile);
  else
    g_hash_table_remove_all(known->entries);
  g_clear_pointer(&known->parts, opf_account_parts_unref);
  known->parts = opf_account_parts_ref(parts);
  known->running = running;
}

static gpointer key_of(const OpfKnownStalls *known, const OpfStall *stall)
{
  return GUINT_TO_POINTER(stall->span - known->parts->profile->spans);
}

gboolean opf_known_stalls_recall(const OpfKnownStalls *known, OpfStall *stall)
{
  const OpfSpan *span = stall->span;
  const Entry *entry = g_hash_table_lookup(known->entries, key_of(known, stall));

  if (!entry || entry->start != span->start || entry->end != span->end ||
      entry->thread != span->thread)
    return FALSE;
  *stall = entry->stall;
  stall->span = span;
  return TRUE;
}

void opf_known_stalls_keep(OpfKnownStalls *known, const OpfStall *stall)
{
  Entry entry = {*stall, stall->span->start, stall->span->end, stall->span->thread};
  g_hash_table_insert(known->entries, key_of(known, stall), g_memdup2(&entry, sizeof entry));
}
