#include "state/history.h"

#define MAX_PLACES 500

static void clear_place(gpointer data)
{
  OpfPlace *place = data;
  opf_query_free(place->query);
  g_strfreev(place->zoom);
}

void opf_history_reset(OpfHistory *history, const OpfQuery *query, const char *const *zoom)
{
  /* The arguments may lie in the old places. */
  OpfHistory old = *history;

  history->places = g_array_new(FALSE, FALSE, sizeof(OpfPlace));
  g_array_set_clear_func(history->places, clear_place);
  opf_history_push(history, query, zoom);
  opf_history_clear(&old);
}

void opf_history_clear(OpfHistory *history)
{
  g_clear_pointer(&history->places, g_array_unref);
}

const OpfPlace *opf_history_current(const OpfHistory *history)
{
  return &g_array_index(history->places, OpfPlace, history->current);
}

void opf_history_push(OpfHistory *history, const OpfQuery *query, const char *const *zoom)
{
  OpfPlace place = {opf_query_copy(query), g_strdupv((GStrv)zoom)};

  if (history->places->len > 0)
    g_array_set_size(history->places, history->current + 1);
  if (history->places->len == MAX_PLACES)
    g_array_remove_index(history->places, 0);
  g_array_append_val(history->places, place);
  history->current = history->places->len - 1;
}

gboolean opf_paths_equal(const char *const *a, const char *const *b)
{
  return a && b ? g_strv_equal(a, b) : a == b;
}
