#include "views/time-chart/chart-data.h"

#include "present/search.h"
#include "query/live/live-filter.h"
#include "query/timeline/busy-start.h"

gboolean opf_chart_is_outgrown(OpfState *state)
{
  const OpfProfile *profile = opf_state_get_profile(state);
  return opf_state_is_growing(state) && profile->end - profile->start > OPF_FOLLOWED_DATA;
}

OpfChartData *opf_chart_data_new(OpfState *state, OpfChartCourse course, const GArray *unfolded,
                                 OpfChartData *shown)
{
  const OpfFilter *filter = opf_state_get_filter(state);
  GRegex *search = opf_state_get_search(state);
  gboolean is_outgrown = opf_chart_is_outgrown(state);
  gboolean holds = is_outgrown && course == OPF_CHART_HOLDS && shown;
  guint64 since = holds ? shown->since
                  : is_outgrown && course == OPF_CHART_FOLLOWS
                      ? filter->profile->end - OPF_FOLLOWED_DATA
                      : 0;
  gboolean has_filter = shown && (holds || shown->filter->profile == filter->profile) &&
                        opf_time_chart_is_same(shown->filter->query, filter->query);
  gboolean has_chart = has_filter && shown->since == since && shown->unfolded->len == unfolded->len;

  if (has_chart && shown->search == search)
    return NULL;
  OpfChartData *data = g_atomic_rc_box_new0(OpfChartData);
  *data = (OpfChartData){opf_filter_ref(has_filter ? shown->filter : filter), since,
                         g_array_copy((GArray *)unfolded), search ? g_regex_ref(search) : NULL,
                         has_chart ? opf_chart_data_ref(shown->base ? shown->base : shown) : NULL};
  return data;
}

OpfChartData *opf_chart_data_ref(OpfChartData *data)
{
  return g_atomic_rc_box_acquire(data);
}

static void clear_data(gpointer box)
{
  OpfChartData *data = box;

  if (data->base) {
    g_atomic_rc_box_release_full(data->base, clear_data);
  } else {
    g_clear_pointer(&data->legend, g_array_unref);
    g_clear_pointer(&data->colours, opf_chart_colours_free);
    g_clear_pointer(&data->chart, opf_time_chart_unref);
  }
  g_free(data->matched);
  g_clear_pointer(&data->search, g_regex_unref);
  g_array_unref(data->unfolded);
  opf_filter_unref(data->filter);
}

void opf_chart_data_unref(OpfChartData *data)
{
  g_atomic_rc_box_release_full(data, clear_data);
}

static gboolean make_chart(OpfChartData *data, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfFilter) filter =
      data->since ? opf_filter_new_since(data->filter, data->since, cancellable, error)
                  : opf_filter_ref(data->filter);

  data->chart = filter ? opf_time_chart_new(filter, data->unfolded, cancellable, error) : NULL;
  if (data->chart)
    data->colours = opf_chart_colours_new(data->chart, filter, cancellable, error);
  if (data->colours)
    data->legend = opf_tree_legend(data->chart->tree, &data->colours->hues);
  return data->legend != NULL;
}

static gboolean find_matches(OpfChartData *data, GCancellable *cancellable, GError **error)
{
  const OpfTimeChart *chart = data->chart;
  g_autoptr(OpfMatches) matches = opf_matches_new(chart->tree, data->search, cancellable, error);

  if (!matches)
    return FALSE;
  data->matched = g_new0(guint8, chart->tree->n_nodes);
  for (guint32 node = 0; node < chart->tree->n_nodes; node++)
    data->matched[chart->nodes[node].head] |= matches->matched[node];
  return TRUE;
}

gboolean opf_chart_data_compute(OpfChartData *data, GCancellable *cancellable, GError **error)
{
  if (data->base) {
    data->chart = data->base->chart;
    data->colours = data->base->colours;
    data->legend = data->base->legend;
  } else if (!make_chart(data, cancellable, error)) {
    return FALSE;
  }
  data->first_end = data->base ? data->base->first_end : opf_busy_start_end(data->chart);
  return !data->search || find_matches(data, cancellable, error);
}
