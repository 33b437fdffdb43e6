#include "config.h"

#include "model/join.h"

#include <glib/gi18n.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/units.h"
#include "model/merger.h"
#include "model/room.h"
#include "model/schema.h"

typedef struct {
  gsize index;
  guint64 date; /* in microseconds, or G_MAXUINT64 if unknown */
} Arrival;

static int compare_arrivals(const void *a, const void *b)
{
  const Arrival *left = a, *right = b;

  if (left->date != right->date)
    return left->date < right->date ? -1 : 1;
  return left->index < right->index ? -1 : 1;
}

/* Each host has its own clock, so only dates relate the profiles' times to each other. */
static gint64 *plan_shifts(OpfProfile *const *profiles, gsize n_profiles)
{
  g_autofree Arrival *arrivals = g_new(Arrival, n_profiles);
  gint64 *shifts = g_new0(gint64, n_profiles);

  for (gsize i = 0; i < n_profiles; i++) {
    guint64 date = profiles[i]->n_runs > 0 ? profiles[i]->runs[0].date : 0;
    arrivals[i] = (Arrival){i, date ? date : G_MAXUINT64};
  }
  qsort(arrivals, n_profiles, sizeof *arrivals, compare_arrivals);

  guint64 previous_date = 0, start = 0, end = 0;
  for (gsize i = 0; i < n_profiles; i++) {
    const OpfProfile *profile = profiles[arrivals[i].index];
    guint64 later = arrivals[i].date - previous_date;
    if (profile->end == 0)
      continue;
    if (end == 0)
      start = MAX(profile->start, 1);
    else if (arrivals[i].date != G_MAXUINT64 && later < (end - start) / OPF_NS_PER_US)
      start += later * OPF_NS_PER_US;
    else
      start = end;
    shifts[arrivals[i].index] = (gint64)(start - profile->start);
    end = MAX(end, start + (profile->end - profile->start));
    previous_date = arrivals[i].date;
  }
  return shifts;
}

void opf_tell_events_apart(OpfBuilder *builder)
{
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

  for (OpfEventId id = 0; id < opf_builder_length(builder, OPF_TABLE_EVENTS); id++) {
    OpfEvent event = *(const OpfEvent *)opf_builder_row(builder, OPF_TABLE_EVENTS, id);
    if (g_hash_table_add(names, (gpointer)event.name))
      continue;
    g_autofree char *name = g_strdup_printf("%s (%s)", event.name, event.unit);
    event.name = name;
    opf_builder_set(builder, OPF_TABLE_EVENTS, id, &event);
  }
}

static gboolean has_room_for(const OpfBuilder *builder, const OpfProfile *profile, GError **error)
{
  guint64 n_rows = 0, n_samples = 0;

  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    n_rows += opf_profile_table_length(profile, table);
  for (OpfEventId event = 0; event < profile->n_events; event++)
    n_samples += profile->samples[event].length;
  return opf_builder_check_room(builder, n_rows, n_samples, error);
}

OpfProfile *opf_merge_profiles(OpfProfile *const *profiles, gsize n_profiles, GError **error)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autofree gint64 *shifts = plan_shifts(profiles, n_profiles);

  for (gsize i = 0; i < n_profiles; i++) {
    g_autoptr(OpfMerger) merger = opf_merger_new(builder, shifts[i]);
    if (!has_room_for(builder, profiles[i], error))
      return NULL;
    if (!opf_merger_put_profile(merger, profiles[i])) {
      opf_fail(error, OPF_ERROR_LIMIT,
               _("Together the profiles have more events or rows than one can hold."));
      return NULL;
    }
  }
  opf_tell_events_apart(builder);
  /* No part's title describes the whole. */
  if (opf_builder_length(builder, OPF_TABLE_LABELS) > 0)
    opf_builder_add(builder, OPF_TABLE_LABELS, &(OpfLabel){0});
  return opf_builder_snapshot(builder);
}
