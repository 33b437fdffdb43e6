#include "state/kept-queries.h"

#include "state/filtering.h"

static void free_kept(gpointer data)
{
  g_autofree OpfKeptQuery *kept = data;
  opf_query_free(kept->query);
}

GHashTable *opf_kept_queries_new(void)
{
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_kept);
}

/* A query names threads and events, which another profile under the same path may not have. */
static char *new_key(const OpfDocument *document)
{
  const OpfProfile *profile = document->profile;
  GString *key = g_string_new(document->path);

  g_string_append_printf(key, "\n%" G_GUINT64_FORMAT " %u",
                         profile->n_runs > 0 ? profile->runs[0].date : 0, profile->n_threads);
  for (OpfEventId id = 0; id < profile->n_events; id++)
    g_string_append_printf(key, "\n%s %zu %g", profile->events[id].name,
                           profile->samples[id].length, profile->samples[id].total_weight);
  return g_string_free(key, FALSE);
}

void opf_kept_queries_put(GHashTable *table, const OpfDocument *document, const OpfKeptQuery *kept)
{
  OpfKeptQuery *copy = g_memdup2(kept, sizeof *kept);

  copy->query = opf_query_copy(kept->query);
  g_hash_table_insert(table, new_key(document), copy);
}

const OpfKeptQuery *opf_kept_queries_find(GHashTable *table, const OpfDocument *document)
{
  g_autofree char *key = new_key(document);
  return g_hash_table_lookup(table, key);
}

static const char *first_command(const OpfProfile *profile)
{
  return profile && profile->n_runs > 0 && *profile->runs[0].command ? profile->runs[0].command
                                                                     : NULL;
}

OpfQuery *opf_query_carry_over(const OpfQuery *old, const OpfProfile *from, const OpfProfile *to,
                               gboolean keeps_event)
{
  const char *command = first_command(to);
  OpfQuery *query = opf_query_new();

  if (!command || g_strcmp0(command, first_command(from)) != 0)
    return query;
  for (guint i = 0; i < old->transforms->len; i++) {
    const OpfTransform *transform = &g_array_index(old->transforms, OpfTransform, i);
    opf_query_add_transform(query, transform->kind, transform->function, transform->module);
  }
  if (old->event && keeps_event && opf_offers_event(to, old->event))
    opf_query_set_event(query, old->event);
  query->inverted = old->inverted;
  return query;
}
