#include "config.h"

#include "present/messages/time-chart-text.h"

#include <glib/gi18n.h>

#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/span-text.h"
#include "present/messages/titles.h"

char *opf_time_chart_origin(const OpfTimeChart *chart)
{
  double n_samples = 0;

  for (guint32 i = 0; i < chart->n_lanes; i++)
    n_samples += (double)chart->lanes[i].n_samples;
  g_autofree char *count = opf_format_count(n_samples);
  return g_strdup_printf(
      ngettext("Drawn from %s sample", "Drawn from %s samples", opf_count_plural(n_samples)),
      count);
}

const char *opf_time_chart_caveat(void)
{
  return _("Each tick under a thread’s name is one sample. A box may be several calls in a row, "
           "and a call between two samples is not seen.");
}

char *opf_lane_title(const OpfTimeChart *chart, const OpfChartLane *lane)
{
  return lane->thread == OPF_NONE
             ? g_strdup(_("All samples"))
             : opf_group_title(chart->tree->filter->profile, OPF_SEPARATE_THREAD, lane->thread);
}

char *opf_lane_summary(const OpfTimeChart *chart, const OpfChartLane *lane)
{
  const OpfFilter *filter = chart->tree->filter;
  const char *event = filter->profile->events[filter->sources[0].event].name;
  g_autofree char *running = opf_format_cost(filter, lane->running);
  g_autofree char *waiting = opf_format_duration(lane->waiting);
  GString *text = g_string_new(NULL);

  if (lane->running != 0)
    g_string_printf(text, _("%s: %s"), opf_event_title(event), running);
  if (lane->waiting > 0) {
    g_string_append(text, text->len > 0 ? " · " : "");
    g_string_append_printf(text, _("%s: %s"), opf_event_title(OPF_EVENT_OFF_CPU), waiting);
  }
  return g_string_free(text, FALSE);
}

const char *opf_chapter_title(OpfChapter chapter)
{
  static const char *const titles[OPF_N_CHAPTERS] = {
      [OPF_PHASE_PARSING] = N_("Parsing"),
      [OPF_PHASE_TEMPLATES] = N_("Instantiating templates"),
      [OPF_PHASE_CODE_GENERATION] = N_("Generating code"),
      [OPF_PHASE_BUILDING_WIDGETS] = N_("Building widgets"),
      [OPF_PHASE_LAYOUT] = N_("Laying out"),
      [OPF_PHASE_DRAWING] = N_("Drawing"),
      [OPF_PHASE_IMPORTING] = N_("Importing modules"),
      [OPF_CHAPTER_LIBRARIES] = N_("Loading libraries"),
      [OPF_CHAPTER_TOOLKIT] = N_("Starting the toolkit"),
      [OPF_CHAPTER_STYLES] = N_("Loading styles"),
      [OPF_CHAPTER_FONTS] = N_("Loading fonts"),
      [OPF_CHAPTER_SHOWING] = N_("Showing widgets"),
      [OPF_CHAPTER_EXIT] = N_("Exiting"),
      [OPF_CHAPTER_IDLE] = N_("Waiting for events"),
  };
  return titles[chapter] ? _(titles[chapter]) : "";
}

char *opf_call_title(const OpfTimeChart *chart, const OpfCall *call)
{
  guint32 node = opf_call_node(call);
  OpfFlameBox box = {node, .fold = chart->nodes[node].fold,
                     .n_folded = chart->nodes[node].n_folded};

  return box.n_folded > 0 ? opf_flame_box_title(chart->tree, &box)
                          : g_strdup(opf_tree_title(chart->tree, node));
}

static char *describe_length(const OpfCallFacts *facts)
{
  g_autofree char *length = opf_format_duration((double)(facts->end - facts->start));
  g_autofree char *samples = opf_format_weight(facts->n_samples, "samples");

  if (facts->is_crowd)
    return g_strdup(_("Several calls. Zoom in to tell them apart."));
  if (facts->is_cut)
    return g_strdup_printf(_("At least %s"), length);
  if (facts->n_samples == 0)
    return g_steal_pointer(&length);
  /* Translators: a time, and "12 samples". */
  return g_strdup_printf(_("About %1$s, from %2$s"), length, samples);
}

void opf_call_describe(const OpfTimeChart *chart, const OpfChartLane *lane, const OpfCall *call,
                       GPtrArray *lines)
{
  OpfCallFacts facts = opf_call_facts(chart, lane, call);
  const char *module = opf_tree_module_name(chart->tree, opf_call_node(call));

  g_ptr_array_add(lines, describe_length(&facts));
  g_ptr_array_add(lines, opf_stretch_text(chart->tree->filter->profile, facts.start, facts.end));
  if (*module && *module != '[')
    g_ptr_array_add(lines, g_strdup(module));
  if (call->callee.graft != OPF_ROOT && call->callee.node != OPF_ROOT)
    g_ptr_array_add(lines, g_strdup(_("It is drawn under the callers seen before and after it.")));
  if (facts.has_moved && facts.n_samples == 0)
    g_ptr_array_add(lines, g_strdup(_("It is a sum of short times, so its place is not exact.")));
}
