#include "config.h"

#include "views/timeline/highlighting.h"

#include <glib/gi18n.h>

#include "present/colours/palette.h"
#include "present/messages/amounts.h"
#include "present/search.h"
#include "query/names.h"
#include "views/timeline/activity.h"
#include "widgets/legend.h"

/* A function that took a sliver of its moment must still be seen. */
#define LEAST_LEVEL 0.2
#define WAIT_ALPHA 0.4
#define LEGEND_CHARACTERS 28

OpfHighlighting *opf_highlighting_new(OpfState *state, const OpfTracks *tracks)
{
  const OpfFilter *filter = opf_state_get_filter(state);
  const OpfSelection *selection = opf_state_get_selection(state);
  GRegex *search = opf_state_get_search(state);

  if (!tracks || !filter || filter->profile != tracks->profile ||
      (!search && (selection->automatic || selection->function == OPF_NONE)))
    return NULL;
  OpfHighlighting highlighting = {opf_tracks_ref(tracks), opf_filter_ref(filter),
                                  search ? g_regex_ref(search) : NULL, selection->function};
  return g_memdup2(&highlighting, sizeof highlighting);
}

void opf_highlighting_free(OpfHighlighting *highlighting)
{
  g_clear_pointer(&highlighting->highlights, opf_highlights_unref);
  g_clear_pointer(&highlighting->search, g_regex_unref);
  g_clear_pointer(&highlighting->filter, opf_filter_unref);
  g_clear_pointer(&highlighting->tracks, opf_tracks_unref);
  g_free(highlighting);
}

gboolean opf_highlighting_compute(OpfHighlighting *highlighting, GCancellable *cancellable,
                                  GError **error)
{
  const OpfProfile *profile = highlighting->filter->profile;
  g_autofree guint8 *functions = highlighting->search
                                     ? opf_search_functions(highlighting->search, profile)
                                     : g_new0(guint8, (gsize)profile->n_functions + 1);

  if (!highlighting->search && highlighting->function < profile->n_functions)
    functions[highlighting->function] = TRUE;
  highlighting->highlights =
      opf_highlights_new(highlighting->tracks, highlighting->filter, functions, cancellable, error);
  return highlighting->highlights != NULL;
}

static OpfColour choose_colour(const OpfHighlighting *highlighting, const OpfTheme *theme)
{
  return opf_theme_mark(theme,
                        highlighting->search ? opf_palette_match(theme->dark) : theme->accent);
}

static void paint_waits(const OpfLane *parts, const OpfPlot *plot, cairo_t *cr)
{
  g_autofree double *floors = g_new0(double, plot->width);
  g_autofree double *sums = g_new0(double, plot->width);

  for (OpfActivity activity = OPF_ACTIVITY_PREEMPTED; activity < OPF_N_ACTIVITIES; activity++) {
    const OpfLane *part = &parts[activity];
    g_autofree double *levels = part->length > 0 ? opf_activity_levels(part, part, plot) : NULL;
    for (int x = 0; levels && x < plot->width; x++) {
      sums[x] += levels[x];
      floors[x] = MAX(1 - sums[x], 0);
    }
  }
  opf_activity_fill(cr, plot, floors, sums);
}

void opf_highlighting_paint(const OpfHighlighting *highlighting, guint32 track, const OpfPlot *plot,
                            cairo_t *cr)
{
  const OpfLane *parts = highlighting->highlights->lanes[track];
  OpfColour colour = choose_colour(highlighting, plot->theme);

  opf_cairo_set_tint(cr, colour, WAIT_ALPHA);
  paint_waits(parts, plot, cr);
  if (parts[OPF_ACTIVITY_RUNNING].length == 0)
    return;

  g_autofree double *levels =
      opf_activity_part_levels(highlighting->tracks, track, &parts[OPF_ACTIVITY_RUNNING], plot);
  for (int x = 0; x < plot->width; x++)
    levels[x] = levels[x] > 1e-6 ? MAX(levels[x], LEAST_LEVEL) : 0;
  opf_cairo_set_colour(cr, colour);
  opf_activity_fill(cr, plot, NULL, levels);
}

static char *new_title(const OpfHighlighting *highlighting)
{
  if (highlighting->search)
    return g_strdup(_("Search matches"));
  return opf_display_name(highlighting->tracks->profile->functions[highlighting->function].name);
}

void opf_highlighting_describe(const OpfHighlighting *highlighting, guint32 track, GPtrArray *lines)
{
  const OpfTracks *tracks = highlighting->tracks;
  const OpfLane *parts = highlighting->highlights->lanes[track];
  double waited = parts[OPF_ACTIVITY_PREEMPTED].total + parts[OPF_ACTIVITY_SLEEPING].total;
  g_autofree char *title = new_title(highlighting);

  if (parts[OPF_ACTIVITY_RUNNING].length > 0) {
    const OpfEvent *event = &tracks->profile->events[tracks->event];
    g_autofree char *weight = opf_format_weight(parts[OPF_ACTIVITY_RUNNING].total,
                                                opf_shown_unit(event->name, event->unit));
    g_ptr_array_add(lines, highlighting->search
                               ? g_strdup_printf(_("Under search matches: %s"), weight)
                               /* Translators: a function's name, and an amount. */
                               : g_strdup_printf(_("Under %s: %s"), title, weight));
  }
  if (waited > 0) {
    g_autofree char *time = opf_format_duration(waited);
    g_ptr_array_add(lines, highlighting->search
                               ? g_strdup_printf(_("Waiting under search matches: %s"), time)
                               /* Translators: a function's name, and a time. */
                               : g_strdup_printf(_("Waiting under %s: %s"), title, time));
  }
}

void opf_highlighting_append_legend(const OpfHighlighting *highlighting, const OpfTheme *theme,
                                    GPtrArray *legend)
{
  g_autofree char *title = new_title(highlighting);
  glong length = g_utf8_strlen(title, -1);
  g_autofree char *end = g_utf8_substring(title, MAX(length - LEGEND_CHARACTERS, 0), length);
  g_autofree char *shown = g_strconcat(length > LEGEND_CHARACTERS ? "…" : "", end, NULL);

  opf_legend_append(legend, choose_colour(highlighting, theme), shown);
}
