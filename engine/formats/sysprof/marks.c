#include "formats/sysprof/marks.h"

#include <math.h>

#include "base/limits.h"
#include "base/units.h"

/* The sizes of fields. */
enum {
  GROUP_BYTES = 24,
  NAME_BYTES = 40,
  DOMAIN_BYTES = 32,
  COUNTER_NAME_BYTES = 32,
  DESCRIPTION_BYTES = 52,
  VALUES_IN_A_BLOCK = 8,
};

/* A definition has room for so much of a counter's id. */
#define COUNTER_ID_MASK 0xffffffU
#define COUNTER_IS_REAL 1

/* A toolkit may mark when a frame is expected on the screen. */
#define FORESIGHT OPF_NS_PER_SECOND

typedef struct {
  char group[COUNTER_NAME_BYTES + 1], name[COUNTER_NAME_BYTES + 1];
  char description[DESCRIPTION_BYTES + 1];
  gboolean is_real;
  OpfProcessId process;
  OpfSeriesId series; /* OPF_NONE until it has a value, as toolkits define many that stay unused */
  double value;
  guint32 n_readings;
} Counter;

struct OpfSysprofMarks {
  OpfBuilder *builder;
  OpfRunId run;
  guint64 origin;
  gboolean is_limited;
  OpfSysprofLosses losses;

  GArray *counters;
  OpfIdMap counter_of_ring, counter_of_pid; /* with the id */
  OpfIdMap n_spans_of_name;                 /* by the hashes of the group and the name */
  guint32 n_marks, n_frames, n_readings;
  gsize n_message_bytes;
};

OpfSysprofMarks *opf_sysprof_marks_new(OpfBuilder *builder, OpfRunId run, guint64 origin,
                                       gboolean is_limited)
{
  OpfSysprofMarks *marks = g_new(OpfSysprofMarks, 1);

  *marks = (OpfSysprofMarks){builder, run, origin, is_limited,
                             .counters = g_array_new(FALSE, FALSE, sizeof(Counter))};
  return marks;
}

void opf_sysprof_marks_free(OpfSysprofMarks *marks)
{
  g_array_unref(marks->counters);
  opf_id_map_clear(&marks->counter_of_ring);
  opf_id_map_clear(&marks->counter_of_pid);
  opf_id_map_clear(&marks->n_spans_of_name);
  g_free(marks);
}

OpfSysprofLosses opf_sysprof_marks_losses(const OpfSysprofMarks *marks)
{
  return marks->losses;
}

gboolean opf_sysprof_is_for_marks(const OpfSysprofRecord *record)
{
  return record->type == OPF_SYSPROF_MARK || record->type == OPF_SYSPROF_LOG ||
         record->type == OPF_SYSPROF_DEFINE_COUNTERS || record->type == OPF_SYSPROF_SET_COUNTERS;
}

/* Sets the times on the profile's clock, or returns FALSE if they are not of this run. */
static gboolean place(OpfSysprofMarks *marks, const OpfSysprofSender *sender, gint64 time,
                      gint64 duration, OpfSpan *span)
{
  guint64 end = (guint64)time + (guint64)MAX(duration, 0);

  if (time < 0 || end < marks->origin || end > sender->now + FORESIGHT) {
    marks->losses.out_of_time++;
    return FALSE;
  }
  span->start = MAX((guint64)time, marks->origin) - marks->origin;
  span->end = end - marks->origin;
  return TRUE;
}

/* Each name has a share, so that a flood of one leaves room for the others. Frames have their own.
 */
static gboolean admit(OpfSysprofMarks *marks, const OpfSpan *span)
{
  guint32 *total = span->kind == OPF_SPAN_FRAME ? &marks->n_frames : &marks->n_marks;
  guint64 key = opf_id_pair(g_str_hash(span->group), g_str_hash(span->name));
  guint32 count = opf_id_map_get(&marks->n_spans_of_name, key);

  count = count == OPF_NONE ? 0 : count;
  if (count >= OPF_MAX_MARKS_OF_NAME ||
      *total >= (span->kind == OPF_SPAN_FRAME ? OPF_MAX_MARKS_OF_NAME : OPF_MAX_MARKS))
    return FALSE;
  opf_id_map_set(&marks->n_spans_of_name, key, count + 1);
  ++*total;
  return TRUE;
}

static void add_span(OpfSysprofMarks *marks, OpfSpan span, OpfCursor message)
{
  char detail[OPF_MAX_MARK_MESSAGE_BYTES + sizeof "…"];
  gsize length = strnlen((const char *)message.at, opf_cursor_left(&message));
  gsize kept = MIN(length, OPF_MAX_MARK_MESSAGE_BYTES);

  if (marks->is_limited && !admit(marks, &span)) {
    marks->losses.past_limits++;
    return;
  }
  if (marks->is_limited && marks->n_message_bytes + kept > OPF_MAX_MARK_TEXT_BYTES)
    kept = 0;
  /* The cut must not fall inside a character. */
  while (kept > 0 && kept < length && (message.at[kept] & 0xc0) == 0x80)
    kept--;
  marks->n_message_bytes += kept;
  memcpy(detail, message.at, kept);
  g_strlcpy(detail + kept, kept < length ? "…" : "", sizeof "…");
  span.detail = detail;
  opf_builder_add(marks->builder, OPF_TABLE_SPANS, &span);
}

/* GTK's name, whose capitals differ between versions, GNOME Shell's, and the one for any program.
 */
static gboolean is_frame(const char *name)
{
  return g_ascii_strcasecmp(name, "frameclock cycle") == 0 ||
         g_str_equal(name, "Clutter::FrameClock::dispatch()") ||
         g_ascii_strcasecmp(name, "frame") == 0;
}

static gboolean add_mark(OpfSysprofMarks *marks, const OpfSysprofRecord *record,
                         const OpfSysprofSender *sender)
{
  char group[GROUP_BYTES + 1], name[NAME_BYTES + 1];
  OpfCursor body = record->body;
  gint64 duration = (gint64)opf_cursor_u64(&body);
  OpfSpan span = {.run = marks->run,
                  .process = sender->process,
                  .thread = OPF_NONE,
                  .name = name,
                  .group = group};

  opf_sysprof_take_text(&body, GROUP_BYTES, group);
  opf_sysprof_take_text(&body, NAME_BYTES, name);
  span.kind = duration > 0 && is_frame(name) ? OPF_SPAN_FRAME : OPF_SPAN_MARK;
  if (!body.failed && place(marks, sender, record->time, duration, &span))
    add_span(marks, span, body);
  return !body.failed;
}

static const char *name_level(guint severity)
{
  return severity & G_LOG_LEVEL_ERROR      ? "error"
         : severity & G_LOG_LEVEL_CRITICAL ? "critical"
         : severity & G_LOG_LEVEL_WARNING  ? "warning"
         : severity & G_LOG_LEVEL_INFO     ? "info"
         : severity & G_LOG_LEVEL_DEBUG    ? "debug"
                                           : "message";
}

static gboolean add_log_line(OpfSysprofMarks *marks, const OpfSysprofRecord *record,
                             const OpfSysprofSender *sender)
{
  char domain[DOMAIN_BYTES + 1];
  OpfCursor body = record->body;
  OpfCursor head = opf_cursor_slice(&body, OPF_SYSPROF_ALIGNMENT);
  OpfSpan span = {.run = marks->run,
                  .process = sender->process,
                  .thread = OPF_NONE,
                  .kind = OPF_SPAN_LOG,
                  .name = name_level(opf_cursor_u16(&head)),
                  .group = domain};

  opf_sysprof_take_text(&body, DOMAIN_BYTES, domain);
  if (!body.failed && place(marks, sender, record->time, 0, &span))
    add_span(marks, span, body);
  return !body.failed;
}

static void add_reading(OpfSysprofMarks *marks, Counter *counter, guint64 bits, gint64 time,
                        const OpfSysprofSender *sender)
{
  double value = (double)(gint64)bits;
  OpfSpan moment;

  if (counter->is_real)
    memcpy(&value, &bits, sizeof value);
  if (!isfinite(value) || (counter->series != OPF_NONE && value == counter->value) ||
      !place(marks, sender, time, 0, &moment))
    return;
  /* Sysprof has counters for every disk and network device, most of which stay at 0. */
  if (!marks->is_limited && counter->process == OPF_NONE && counter->series == OPF_NONE &&
      value == 0)
    return;
  if (marks->is_limited &&
      (counter->n_readings >= OPF_MAX_MARKS_OF_NAME || marks->n_readings >= OPF_MAX_MARKS)) {
    marks->losses.past_limits++;
    return;
  }
  if (counter->series == OPF_NONE)
    counter->series = opf_builder_append(marks->builder, OPF_TABLE_SERIES,
                                         &(OpfSeries){.run = marks->run,
                                                      .process = counter->process,
                                                      .kind = OPF_SERIES_COUNTER,
                                                      .name = counter->name,
                                                      .detail = counter->description,
                                                      .group = counter->group});
  counter->value = value;
  counter->n_readings++;
  marks->n_readings++;
  opf_builder_add(marks->builder, OPF_TABLE_READINGS,
                  &(OpfReading){counter->series, moment.start, value});
}

static guint take_count(OpfCursor *body)
{
  OpfCursor head = opf_cursor_slice(body, OPF_SYSPROF_ALIGNMENT);
  return opf_cursor_u16(&head);
}

static gboolean define_counters(OpfSysprofMarks *marks, const OpfSysprofRecord *record,
                                const OpfSysprofSender *sender)
{
  OpfCursor body = record->body;
  /* The id and the type are bit fields, which fill a word from its first byte in either order. */
  gboolean is_big_endian = body.swapped == (G_BYTE_ORDER == G_LITTLE_ENDIAN);

  for (guint n = take_count(&body); n > 0; n--) {
    Counter counter = {.process = sender->process, .series = OPF_NONE};
    opf_sysprof_take_text(&body, COUNTER_NAME_BYTES, counter.group);
    opf_sysprof_take_text(&body, COUNTER_NAME_BYTES, counter.name);
    opf_sysprof_take_text(&body, DESCRIPTION_BYTES, counter.description);
    guint32 word = opf_cursor_u32(&body), id = is_big_endian ? word >> 8 : word & COUNTER_ID_MASK;
    /* Programs leave anything in the first value, as Sysprof ignores it. */
    opf_cursor_u64(&body);
    if (body.failed)
      return FALSE;
    if (marks->counters->len >= OPF_MAX_MARK_COUNTERS) {
      marks->losses.counters++;
      continue;
    }
    counter.is_real = (is_big_endian ? word & 0xff : word >> 24) == COUNTER_IS_REAL;
    opf_id_map_set(&marks->counter_of_ring, opf_id_pair(sender->ring, id), marks->counters->len);
    opf_id_map_set(&marks->counter_of_pid, opf_id_pair(record->pid, id), marks->counters->len);
    g_array_append_val(marks->counters, counter);
  }
  return !body.failed;
}

/* A ring's own counter comes first, then one that another thread of the process defined. In a file
 * the process's own comes first, then anybody's. */
static guint32 find_counter(const OpfSysprofMarks *marks, guint32 ring, guint32 pid, guint32 id)
{
  guint32 of_ring = opf_id_map_get(&marks->counter_of_ring, opf_id_pair(ring, id));
  guint32 of_pid = opf_id_map_get(&marks->counter_of_pid, opf_id_pair(pid, id));

  return of_pid == OPF_NONE || (ring != 0 && of_ring != OPF_NONE) ? of_ring : of_pid;
}

/* The library leaves old bytes in a block's unused places, so it ends at the first id that is no
 * counter's, or that comes a second time. */
static void set_block(OpfSysprofMarks *marks, const OpfSysprofRecord *record,
                      const OpfSysprofSender *sender, OpfCursor ids, OpfCursor values)
{
  guint32 indexes[VALUES_IN_A_BLOCK];

  for (guint i = 0; i < VALUES_IN_A_BLOCK; i++) {
    guint32 id = opf_cursor_u32(&ids);
    indexes[i] = find_counter(marks, sender->ring, record->pid, id & COUNTER_ID_MASK);
    for (guint earlier = 0; earlier < i; earlier++)
      if (indexes[earlier] == indexes[i])
        return;
    if (id == 0 || id >> 24 == OPF_SYSPROF_SPOILT_BYTE || indexes[i] == OPF_NONE)
      return;
    add_reading(marks, &g_array_index(marks->counters, Counter, indexes[i]),
                opf_cursor_u64(&values), record->time, sender);
  }
}

static gboolean set_counters(OpfSysprofMarks *marks, const OpfSysprofRecord *record,
                             const OpfSysprofSender *sender)
{
  OpfCursor body = record->body;

  for (guint n = take_count(&body); n > 0 && !body.failed; n--) {
    OpfCursor ids = opf_cursor_slice(&body, VALUES_IN_A_BLOCK * sizeof(guint32));
    OpfCursor values = opf_cursor_slice(&body, VALUES_IN_A_BLOCK * sizeof(guint64));
    if (!body.failed)
      set_block(marks, record, sender, ids, values);
  }
  return !body.failed;
}

gboolean opf_sysprof_marks_add(OpfSysprofMarks *marks, const OpfSysprofRecord *record,
                               const OpfSysprofSender *sender)
{
  if (record->type == OPF_SYSPROF_DEFINE_COUNTERS)
    return define_counters(marks, record, sender);
  if (sender->is_paused)
    return TRUE;
  if (record->type == OPF_SYSPROF_SET_COUNTERS)
    return set_counters(marks, record, sender);
  return (record->type == OPF_SYSPROF_LOG ? add_log_line : add_mark)(marks, record, sender);
}
