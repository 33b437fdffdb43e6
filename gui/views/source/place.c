#include "views/source/place.h"

#include "base/limits.h"
#include "model/own-code.h"
#include "query/annotate/source-text.h"
#include "query/costs/callers.h"
#include "views/source/row-costs.h"

/* Of the time that is shown. */
#define LEAST_WAIT_SHARE 0.05

OpfPlaceRequest *opf_place_request_new(OpfState *state, GPtrArray *events, GBytes *shown)
{
  OpfPlaceRequest *request = g_new0(OpfPlaceRequest, 1);
  const OpfSelection *selection = opf_state_get_selection(state);
  GSettings *settings = opf_state_get_settings(state);

  request->filter = opf_filter_ref(opf_state_get_filter(state));
  if (events && ((const OpfSiteCosts *)events->pdata[0])->filter == request->filter)
    request->events = g_ptr_array_ref(events);
  request->function = selection->function;
  request->file = selection->file;
  request->line = selection->line;
  request->folders = g_settings_get_strv(settings, "source-folders");
  request->mappings = g_settings_get_strv(settings, "source-mappings");
  request->shown = shown ? g_bytes_ref(shown) : NULL;
  return request;
}

void opf_place_request_free(gpointer data)
{
  OpfPlaceRequest *request = data;

  opf_filter_unref(request->filter);
  g_clear_pointer(&request->events, g_ptr_array_unref);
  g_strfreev(request->folders);
  g_strfreev(request->mappings);
  g_bytes_unref(request->shown);
  g_free(request);
}

const OpfProfile *opf_code_place_profile(const OpfCodePlace *place)
{
  return ((const OpfSiteCosts *)place->events->pdata[0])->filter->profile;
}

static void aim(OpfCodePlace *place, const OpfPlaceRequest *request)
{
  const OpfSiteCosts *costs = place->events->pdata[0];
  const OpfProfile *profile = costs->filter->profile;
  OpfHotSite hot = costs->functions[place->function];

  place->frame = hot.frame;
  if (request->file != OPF_NONE) {
    OpfFrameId frame = opf_site_costs_frame_of_line(costs, request->file, request->line);
    place->frame = frame != OPF_NONE ? frame : hot.frame;
    place->file = request->file;
    place->line = request->line;
  } else if (hot.location != OPF_NONE) {
    place->file = profile->locations[hot.location].file;
    place->line = profile->locations[hot.location].line;
  } else {
    place->file = profile->functions[place->function].file;
    place->line = profile->functions[place->function].line;
  }
}

static gboolean find_caller(OpfCodePlace *place, const OpfFilter *filter, GCancellable *cancellable,
                            GError **error)
{
  OpfLocation shown = {place->function, place->file, place->line};

  if (opf_location_is_own_line(filter->profile, &shown))
    return TRUE;
  g_autoptr(OpfCallers) callers = opf_callers_new(filter, place->function, cancellable, error);
  if (callers && callers->own_lines->len > 0)
    place->caller = g_array_index(callers->own_lines, OpfCall, 0).site;
  return callers != NULL;
}

static void read_source(OpfCodePlace *place, const OpfPlaceRequest *request)
{
  const OpfProfile *profile = request->filter->profile;
  OpfSourceSearch search = {(const char *const *)request->folders,
                            (const char *const *)request->mappings};

  if (place->file != OPF_NONE)
    place->source = opf_source_file_find(profile, place->file, &search, &place->error);
  if (place->source)
    return;
  place->missing = place->file;
  if (place->caller == OPF_NONE)
    return;

  const OpfLocation *caller = &profile->locations[place->caller];
  place->source = opf_source_file_find(profile, caller->file, &search, NULL);
  place->shows_caller = place->source != NULL;
  if (place->shows_caller) {
    place->file = caller->file;
    place->line = caller->line;
  }
}

/* Large shares of next to no waiting would look like a cause. */
static void drop_slight_waits(GPtrArray *events)
{
  const OpfFilter *shown = ((const OpfSiteCosts *)events->pdata[0])->filter;

  for (guint i = events->len; i-- > 1;) {
    const OpfFilter *other = ((const OpfSiteCosts *)events->pdata[i])->filter;
    if (other->has_waits && g_str_equal(other->unit, shown->unit) &&
        other->cost.weight < LEAST_WAIT_SHARE * shown->cost.weight)
      g_ptr_array_remove_index(events, i);
  }
}

gpointer opf_code_place_find(gpointer data, const OpfProgress *progress, GError **error)
{
  const OpfPlaceRequest *request = data;
  GPtrArray *events = request->events ? g_ptr_array_ref(request->events)
                                      : opf_site_costs_for_events(request->filter, OPF_SHOWN_EVENTS,
                                                                  progress->cancellable, error);
  if (!events)
    return NULL;
  if (!request->events)
    drop_slight_waits(events);

  OpfCodePlace *place = g_new(OpfCodePlace, 1);
  *place =
      (OpfCodePlace){events, request->function, OPF_NONE, OPF_NONE, OPF_NONE, .missing = OPF_NONE};
  if (place->function == OPF_NONE)
    return place;
  aim(place, request);
  if (!find_caller(place, request->filter, progress->cancellable, error)) {
    opf_code_place_free(place);
    return NULL;
  }
  read_source(place, request);
  if (place->source && !(request->shown && g_bytes_equal(request->shown, place->source->text))) {
    g_auto(GStrv) lines = opf_source_text_lines(place->source->text, OPF_MAX_SHOWN_LINE_CHARACTERS);
    place->text = g_strjoinv("\n", lines);
  }
  return place;
}

void opf_code_place_free(gpointer data)
{
  OpfCodePlace *place = data;

  g_ptr_array_unref(place->events);
  g_clear_error(&place->error);
  g_clear_pointer(&place->source, opf_source_file_free);
  g_free(place->text);
  g_free(place);
}
