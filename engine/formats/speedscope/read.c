#include "formats/speedscope/speedscope.h"

#include "base/limits.h"
#include "base/units.h"
#include "formats/speedscope/json.h"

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

gboolean opf_speedscope_recognise(const guint8 *start, gsize size)
{
  OpfJsonReader json = {start, start + size};

  opf_json_enter(&json, '{');
  return !json.failed &&
         (contains(start, size, "speedscope.app/file-format-schema") ||
          (contains(start, size, "\"profiles\"") && contains(start, size, "\"shared\"")));
}

static gboolean check(Reader *reader, const OpfJsonReader *json)
{
  return !json->failed ||
         opf_import_damaged_at(reader->import, json->at, OPF_MESSAGE("speedscope-json"));
}

static gboolean key_is(const Reader *reader, const char *key)
{
  return g_str_equal(reader->key->str, key);
}

/* The value of a member of the object at `json`. Members may come in any order. */
static gboolean find_member(Reader *reader, OpfJsonReader json, const char *key,
                            OpfJsonReader *value)
{
  opf_json_enter(&json, '{');
  while (opf_json_next_member(&json, reader->key) && !key_is(reader, key))
    opf_json_skip(&json);
  *value = json;
  return !json.failed && key_is(reader, key);
}

static OpfFrameId read_frame(Reader *reader, OpfJsonReader *json)
{
  OpfBuilder *builder = reader->import->builder;
  GString *path = g_string_truncate(reader->text, 0);
  double line = 0;

  g_string_truncate(reader->name, 0);
  for (opf_json_enter(json, '{'); opf_json_next_member(json, reader->key);) {
    if (key_is(reader, "name") || key_is(reader, "file"))
      opf_json_read_string(json, key_is(reader, "name") ? reader->name : path);
    else if (key_is(reader, "line"))
      line = opf_json_accept_null(json) ? 0 : opf_json_read_number(json);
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

static void read_frames(Reader *reader, OpfJsonReader document)
{
  OpfJsonReader json;

  if (find_member(reader, document, "shared", &json) &&
      find_member(reader, json, "frames", &json)) {
    for (opf_json_enter(&json, '['); opf_json_next_element(&json);) {
      OpfFrameId frame = read_frame(reader, &json);
      if (!json.failed)
        g_array_append_val(reader->frames, frame);
    }
  }
  reader->frames_are_cut = !check(reader, &json);
}

/* OPF_NONE if the index is bad. */
static OpfFrameId read_frame_index(Reader *reader, OpfJsonReader *json)
{
  OpfBuilder *builder = reader->import->builder;
  double index = opf_json_read_number(json);

  if (!check(reader, json))
    return OPF_NONE;
  if (index >= 0 && index < reader->frames->len)
    return g_array_index(reader->frames, OpfFrameId, (guint)index);
  if (!reader->frames_are_cut) {
    opf_import_damaged_at(reader->import, json->at, OPF_MESSAGE("speedscope-frame"));
    return OPF_NONE;
  }
  g_string_printf(reader->text, "[frame %.0f]", index);
  return opf_builder_named_frame(builder, opf_builder_no_module(builder), OPF_NO_ADDRESS,
                                 reader->text->str);
}

static gboolean add_sample(Reader *reader, const Track *track, const OpfJsonReader *json,
                           OpfSample sample)
{
  if (sample.weight < 0)
    return opf_import_damaged_at(reader->import, json->at, OPF_MESSAGE("speedscope-weight"));
  sample.thread = track->thread;
  sample.count = 1;
  sample.cpu = OPF_NO_CPU;
  opf_builder_add_sample(reader->import->builder, track->event, &sample);
  return TRUE;
}

/* The functions below return FALSE only with an error. Damage ends the one profile. */
static gboolean read_samples(Reader *reader, const Track *track, OpfJsonReader stacks,
                             OpfJsonReader weights, GError **error)
{
  opf_json_enter(&weights, '[');
  for (opf_json_enter(&stacks, '['); opf_json_next_element(&stacks);) {
    OpfSample sample = {.stack = OPF_NONE};
    guint depth = 0;
    for (opf_json_enter(&stacks, '['); opf_json_next_element(&stacks);) {
      OpfFrameId frame = read_frame_index(reader, &stacks);
      if (frame == OPF_NONE)
        return TRUE;
      if (++depth > OPF_MAX_STACK_DEPTH)
        return opf_import_refuse_depth(error);
      sample.stack = opf_builder_stack(reader->import->builder, sample.stack, frame);
    }
    if (!opf_json_next_element(&weights) && check(reader, &weights)) {
      opf_import_damaged_at(reader->import, weights.at, OPF_MESSAGE("speedscope-few-weights"));
      return TRUE;
    }
    sample.weight = opf_json_read_number(&weights);
    if (!check(reader, &stacks) || !check(reader, &weights) ||
        !add_sample(reader, track, &weights, sample))
      return TRUE;
    if (!opf_import_advance(reader->import, stacks.at, error))
      return FALSE;
  }
  check(reader, &stacks);
  return TRUE;
}

typedef struct {
  gboolean opens;
  double at;
  OpfFrameId frame;
} Event;

static gboolean read_event(Reader *reader, OpfJsonReader *json, Event *event)
{
  *event = (Event){.frame = OPF_NONE};
  for (opf_json_enter(json, '{'); opf_json_next_member(json, reader->key);) {
    if (key_is(reader, "type")) {
      opf_json_read_string(json, reader->text);
      event->opens = g_str_equal(reader->text->str, "O");
    } else if (key_is(reader, "at")) {
      event->at = opf_json_read_number(json);
    } else if (key_is(reader, "frame")) {
      event->frame = read_frame_index(reader, json);
    } else {
      opf_json_skip(json);
    }
  }
  return check(reader, json) &&
         (event->frame != OPF_NONE ||
          opf_import_damaged_at(reader->import, json->at, OPF_MESSAGE("speedscope-frame")));
}

static gboolean read_events(Reader *reader, const Track *track, OpfJsonReader json, GError **error)
{
  OpfBuilder *builder = reader->import->builder;
  OpfStackId stack = OPF_NONE;
  guint depth = 0;
  double since = 0;
  Event event;

  opf_json_enter(&json, '[');
  while (opf_json_next_element(&json) && read_event(reader, &json, &event)) {
    double time = event.at * track->nanoseconds;
    OpfSample sample = {time > 0 && time < (double)G_MAXINT64 ? (guint64)time : 0, event.at - since,
                        stack};
    if (stack != OPF_NONE && sample.weight != 0 && !add_sample(reader, track, &json, sample))
      return TRUE;
    since = event.at;

    const OpfStack *top = depth > 0 ? opf_builder_row(builder, OPF_TABLE_STACKS, stack) : NULL;
    if (!event.opens && (!top || top->frame != event.frame)) {
      opf_import_damaged_at(reader->import, json.at, OPF_MESSAGE("speedscope-close"));
      return TRUE;
    }
    stack = event.opens ? opf_builder_stack(builder, stack, event.frame) : top->parent;
    depth += event.opens ? 1 : -1;
    if (depth > OPF_MAX_STACK_DEPTH)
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
  for (opf_json_enter(json, '{'); opf_json_next_member(json, reader->key);) {
    if (key_is(reader, "name") || key_is(reader, "unit")) {
      opf_json_read_string(json, key_is(reader, "name") ? reader->name : reader->text);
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
  if (check(reader, json) && !events.at && !(stacks.at && weights.at))
    opf_import_damaged_at(reader->import, json->at, OPF_MESSAGE("speedscope-empty"));

  Track track = add_track(reader, reader->name->str, reader->text->str);
  if (track.event >= OPF_MAX_EVENTS)
    return opf_import_refuse_events(error);
  if (events.at)
    return read_events(reader, &track, events, error);
  return !stacks.at || !weights.at || read_samples(reader, &track, stacks, weights, error);
}

OpfProfile *opf_speedscope_read(OpfImport *import, GError **error)
{
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(OpfFrameId));
  g_autoptr(GString) key = g_string_new(NULL);
  g_autoptr(GString) name = g_string_new(NULL);
  g_autoptr(GString) text = g_string_new(NULL);
  Reader reader = {import, frames, FALSE, key, name, text};
  OpfJsonReader document = {import->data, import->data + import->size}, json;

  read_frames(&reader, document);
  if (!find_member(&reader, document, "profiles", &json))
    json.failed = TRUE;
  for (opf_json_enter(&json, '['); opf_json_next_element(&json);)
    if (!read_profile(&reader, &json, error))
      return NULL;
  check(&reader, &json);
  return opf_import_finish(import, error);
}
