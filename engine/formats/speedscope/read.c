#include "formats/speedscope/speedscope.h"

#include <math.h>

#include "base/limits.h"
#include "base/units.h"
#include "formats/json-reader.h"

/* A frame that closes out of turn is looked for so far up the stack. */
#define MOST_UNCLOSED_FRAMES 100

typedef struct {
  OpfImport *import;
  GArray *frames;          /* OpfFrameId, by the file's index */
  gboolean frames_are_cut; /* so an index past them is no fault of its own */
  GString *key, *name, *text;
} Reader;

/* One of the file's profiles, which becomes a thread. */
typedef struct {
  OpfEventId event;
  OpfThreadId thread;
  double nanoseconds; /* in the unit, or 0 */
} Track;

static gboolean contains(const guint8 *data, gsize size, const char *text)
{
  return memmem(data, size, text, strlen(text)) != NULL;
}

static gboolean has_member(const guint8 *start, gsize size, const char *name)
{
  return opf_json_find_member(&(OpfJsonReader){start, start + size}, name);
}

gboolean opf_speedscope_recognise(const guint8 *start, gsize size)
{
  OpfJsonReader json = {start, start + size};

  /* Other JSON may have these words as the names of functions. */
  opf_json_enter(&json, '{');
  return !json.failed &&
         (contains(start, size, "speedscope.app/file-format-schema") ||
          (has_member(start, size, "profiles") && contains(start, size, "\"shared\"")));
}

static gboolean check(Reader *reader, const OpfJsonReader *json)
{
  return !json->failed ||
         opf_import_damaged_at(reader->import, json->at, OPF_MESSAGE("speedscope-json"));
}

/* Notes a bad value, after which reading goes on. Returns FALSE. */
static gboolean note(Reader *reader, const OpfJsonReader *json, const char *cause)
{
  return check(reader, json) && opf_import_damaged_at(reader->import, json->at, cause);
}

/* Steps into an array or an object, or over whatever is there in its place. */
static gboolean enter(Reader *reader, OpfJsonReader *json, char bracket)
{
  if (!opf_json_expect(json, bracket))
    return note(reader, json, OPF_MESSAGE("speedscope-type"));
  opf_json_enter(json, bracket);
  return TRUE;
}

static void read_string(Reader *reader, OpfJsonReader *json, GString *text)
{
  if (!opf_json_read_string(json, text))
    note(reader, json, OPF_MESSAGE("speedscope-type"));
}

static gboolean key_is(const Reader *reader, const char *key)
{
  return g_str_equal(reader->key->str, key);
}

static OpfFrameId read_frame(Reader *reader, OpfJsonReader *json)
{
  OpfBuilder *builder = reader->import->builder;
  GString *path = g_string_truncate(reader->text, 0);
  double line = 0;

  g_string_truncate(reader->name, 0);
  for (gboolean is_object = enter(reader, json, '{');
       is_object && opf_json_next_member(json, reader->key);) {
    if (key_is(reader, "name") || key_is(reader, "file"))
      read_string(reader, json, key_is(reader, "name") ? reader->name : path);
    else if (key_is(reader, "line"))
      line = opf_json_read_number(json);
    else
      opf_json_skip(json);
  }

  OpfModuleId module = opf_import_script_module(reader->import, path->str);
  OpfFileId file = path->len > 0 ? opf_builder_file(builder, module, path->str) : OPF_NONE;
  OpfFunction function = {reader->name->len > 0 ? reader->name->str : "[unknown]", module, file};
  OpfLocation location = {opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), file,
                          line > 0 && line < G_MAXUINT32 ? (guint32)line : 0, OPF_NONE};
  OpfFrame frame = {OPF_NO_ADDRESS, module,
                    opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location)};
  return opf_builder_add(builder, OPF_TABLE_FRAMES, &frame);
}

static void read_frames(Reader *reader, OpfJsonReader json)
{
  if (opf_json_find_member(&json, "shared") && opf_json_find_member(&json, "frames")) {
    for (opf_json_enter(&json, '['); opf_json_next_element(&json);) {
      OpfFrameId frame = read_frame(reader, &json);
      if (!json.failed)
        g_array_append_val(reader->frames, frame);
    }
  }
  reader->frames_are_cut = !check(reader, &json);
}

static OpfFrameId frame_named(Reader *reader, const char *name)
{
  OpfBuilder *builder = reader->import->builder;
  return opf_builder_named_frame(builder, opf_builder_no_module(builder), OPF_NO_ADDRESS, name);
}

/* OPF_NONE if the index is bad. */
static OpfFrameId read_frame_index(Reader *reader, OpfJsonReader *json)
{
  double index = opf_json_read_number(json);

  if (index >= 0 && index < reader->frames->len)
    return g_array_index(reader->frames, OpfFrameId, (guint)index);
  if (!reader->frames_are_cut || isnan(index)) {
    note(reader, json, OPF_MESSAGE("speedscope-frame"));
    return OPF_NONE;
  }
  g_string_printf(reader->text, "[frame %.0f]", index);
  return frame_named(reader, reader->text->str);
}

static OpfStackId push_frame(Reader *reader, OpfStackId stack, OpfFrameId frame)
{
  return opf_builder_stack(reader->import->builder, stack,
                           frame == OPF_NONE ? frame_named(reader, "[unknown]") : frame);
}

static void add_sample(Reader *reader, const Track *track, OpfSample sample)
{
  sample.thread = track->thread;
  sample.count = 1;
  sample.cpu = OPF_NO_CPU;
  opf_builder_add_sample(reader->import->builder, track->event, &sample);
}

/* The functions below return FALSE only with an error. A bad value costs its own sample at most;
 * only broken JSON ends a profile. */
static gboolean read_samples(Reader *reader, const Track *track, OpfJsonReader stacks,
                             OpfJsonReader weights, GError **error)
{
  if (!enter(reader, &weights, '[') || !enter(reader, &stacks, '['))
    return TRUE;
  while (opf_json_next_element(&stacks)) {
    OpfSample sample = {.stack = OPF_NONE};
    gboolean is_array = enter(reader, &stacks, '[');
    for (guint depth = 1; is_array && opf_json_next_element(&stacks); depth++) {
      OpfFrameId frame = read_frame_index(reader, &stacks);
      if (depth > OPF_MAX_STACK_DEPTH)
        return opf_import_refuse_depth(error);
      sample.stack = stacks.failed ? OPF_NONE : push_frame(reader, sample.stack, frame);
    }
    if (!check(reader, &stacks))
      return TRUE;
    if (!opf_json_next_element(&weights)) {
      note(reader, &weights, OPF_MESSAGE("speedscope-few-weights"));
      return TRUE;
    }
    sample.weight = opf_json_read_number(&weights);
    if (!is_array)
      sample.stack = push_frame(reader, OPF_NONE, OPF_NONE);
    if (sample.weight >= 0)
      add_sample(reader, track, sample);
    else
      note(reader, &weights, OPF_MESSAGE("speedscope-weight"));
    if (!opf_import_advance(reader->import, stacks.at, error))
      return FALSE;
  }
  check(reader, &stacks);
  return TRUE;
}

typedef struct {
  char type;        /* 'O' to open, 'C' to close, or 0 if it is bad */
  double at;        /* or NAN */
  OpfFrameId frame; /* or OPF_NONE */
} Event;

/* Returns FALSE after the last. */
static gboolean next_event(Reader *reader, OpfJsonReader *json, Event *event)
{
  *event = (Event){0, NAN, OPF_NONE};
  if (!opf_json_next_element(json))
    return FALSE;
  for (gboolean is_object = enter(reader, json, '{');
       is_object && opf_json_next_member(json, reader->key);) {
    if (key_is(reader, "type")) {
      opf_json_read_string(json, reader->text);
      if (g_str_equal(reader->text->str, "O") || g_str_equal(reader->text->str, "C"))
        event->type = *reader->text->str;
    } else if (key_is(reader, "at")) {
      event->at = opf_json_read_number(json);
    } else if (key_is(reader, "frame")) {
      event->frame = read_frame_index(reader, json);
    } else {
      opf_json_skip(json);
    }
  }
  if (!event->type || event->frame == OPF_NONE)
    note(reader, json, OPF_MESSAGE("speedscope-type"));
  return !json->failed;
}

/* The frames that are open. */
typedef struct {
  OpfStackId stack;
  guint depth;
} Nesting;

/* Closes `frame`, and any inside it whose own events were bad. */
static gboolean close_frame(Reader *reader, Nesting *nesting, OpfFrameId frame)
{
  OpfStackId stack = nesting->stack;

  for (guint n = 1; stack != OPF_NONE && n <= MOST_UNCLOSED_FRAMES; n++) {
    const OpfStack *row = opf_builder_row(reader->import->builder, OPF_TABLE_STACKS, stack);
    stack = row->parent;
    if (row->frame == frame) {
      *nesting = (Nesting){stack, nesting->depth - n};
      return n == 1;
    }
  }
  return FALSE;
}

static void apply_event(Reader *reader, const OpfJsonReader *json, const Event *event,
                        Nesting *nesting)
{
  const OpfStack *top = nesting->depth > 0 ? opf_builder_row(reader->import->builder,
                                                             OPF_TABLE_STACKS, nesting->stack)
                                           : NULL;
  OpfFrameId innermost = top ? top->frame : OPF_NONE;

  if (event->type == 'O' ||
      (!event->type && event->frame != OPF_NONE && event->frame != innermost)) {
    *nesting = (Nesting){push_frame(reader, nesting->stack, event->frame), nesting->depth + 1};
    return;
  }
  /* If either event has lost its frame, they are taken to belong together. */
  gboolean is_guessed = event->type && event->frame != innermost &&
                        (event->frame == OPF_NONE || innermost == frame_named(reader, "[unknown]"));
  if (!close_frame(reader, nesting, is_guessed ? innermost : event->frame))
    note(reader, json, OPF_MESSAGE("speedscope-close"));
}

static gboolean read_events(Reader *reader, const Track *track, OpfJsonReader json, GError **error)
{
  Nesting nesting = {OPF_NONE};
  double since = -INFINITY;
  Event event, next;

  if (!enter(reader, &json, '['))
    return TRUE;
  for (gboolean has_event = next_event(reader, &json, &event); has_event; event = next) {
    has_event = next_event(reader, &json, &next);
    /* A time that is too late shows when the next one is back in line. */
    if (event.at >= since && !(event.at > next.at && next.at >= since && isfinite(since))) {
      double time = event.at * track->nanoseconds;
      if (nesting.depth > 0 && event.at > since && isfinite(since))
        add_sample(reader, track,
                   (OpfSample){time > 0 && time < (double)G_MAXINT64 ? (guint64)time : 0,
                               event.at - since, nesting.stack});
      since = event.at;
    } else {
      note(reader, &json, OPF_MESSAGE("speedscope-time"));
      /* If the next time is too early as well, it was `since` that was wrong. */
      since = event.at <= next.at && next.at < since ? event.at : since;
    }
    apply_event(reader, &json, &event, &nesting);
    if (nesting.depth > OPF_MAX_STACK_DEPTH)
      return opf_import_refuse_depth(error);
    if (!opf_import_advance(reader->import, json.at, error))
      return FALSE;
  }
  check(reader, &json);
  return TRUE;
}

static Track add_track(Reader *reader, const char *name, const char *unit)
{
  OpfBuilder *builder = reader->import->builder;
  double nanoseconds = opf_unit_nanoseconds(unit);
  const char *event = nanoseconds > 0 ? "time" : g_str_equal(unit, "bytes") ? "bytes" : "weight";
  guint32 number = opf_builder_length(builder, OPF_TABLE_THREADS) + 1;
  return (Track){opf_builder_event(builder, event, unit),
                 opf_import_add_thread(reader->import, OPF_NONE, name, number), nanoseconds};
}

static gboolean read_profile(Reader *reader, OpfJsonReader *json, GError **error)
{
  OpfJsonReader stacks = {0}, weights = {0}, events = {0};

  g_string_truncate(reader->name, 0);
  g_string_assign(reader->text, "none");
  for (gboolean is_object = enter(reader, json, '{');
       is_object && opf_json_next_member(json, reader->key);) {
    if (key_is(reader, "name") || key_is(reader, "unit")) {
      read_string(reader, json, key_is(reader, "name") ? reader->name : reader->text);
      continue;
    }
    if (key_is(reader, "samples"))
      stacks = *json;
    else if (key_is(reader, "weights"))
      weights = *json;
    else if (key_is(reader, "events"))
      events = *json;
    opf_json_skip(json);
  }
  if (!events.at && !(stacks.at && weights.at)) {
    note(reader, json, OPF_MESSAGE("speedscope-empty"));
    return TRUE;
  }
  check(reader, json);

  Track track = add_track(reader, reader->name->str, reader->text->str);
  if (track.event >= OPF_MAX_EVENTS)
    return opf_import_refuse_events(error);
  return events.at ? read_events(reader, &track, events, error)
                   : read_samples(reader, &track, stacks, weights, error);
}

OpfProfile *opf_speedscope_read(OpfImport *import, GError **error)
{
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(OpfFrameId));
  g_autoptr(GString) key = g_string_new(NULL);
  g_autoptr(GString) name = g_string_new(NULL);
  g_autoptr(GString) text = g_string_new(NULL);
  Reader reader = {import, frames, FALSE, key, name, text};
  OpfJsonReader json = {import->data, import->data + import->size};

  read_frames(&reader, json);
  if (!opf_json_find_member(&json, "profiles"))
    json.failed = TRUE;
  for (opf_json_enter(&json, '['); opf_json_next_element(&json);)
    if (!read_profile(&reader, &json, error))
      return NULL;
  check(&reader, &json);
  return opf_import_finish(import, error);
}
