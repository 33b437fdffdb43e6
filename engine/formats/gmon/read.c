#include "formats/gmon/gmon.h"

#include "base/units.h"
#include "formats/estimate.h"
#include "formats/gmon/records.h"
#include "formats/naming.h"

/* The C library's bins have four bytes, and those of an export two. */
#define EXPORTED_BIN_BYTES 2

typedef struct {
  OpfNaming *naming;
  OpfBinary *program;
  OpfModuleId module;
  guint64 bias;
  OpfEventId event; /* OPF_NONE before the first histogram */
  GArray *hits;
} Reader;

static gboolean counts_seconds(const OpfGmonRecord *histogram)
{
  return g_str_equal(histogram->unit, "seconds");
}

static OpfEventId add_event(OpfBuilder *builder, const OpfGmonRecord *histogram)
{
  OpfEvent event = {"cpu-time", OPF_UNIT_NANOSECONDS, .flags = OPF_EVENT_WITHOUT_KERNEL};

  if (histogram && counts_seconds(histogram))
    event.frequency = histogram->rate;
  else if (histogram)
    event.name = event.unit = histogram->unit;
  return opf_builder_add(builder, OPF_TABLE_EVENTS, &event);
}

static double bin_width(const OpfGmonRecord *histogram)
{
  return (double)(histogram->high - histogram->low) * sizeof(guint16) /
         (double)MAX(opf_cursor_left(&histogram->bins), 1);
}

static void add_histogram(Reader *reader, const OpfGmonRecord *histogram)
{
  double width = bin_width(histogram);
  double tick = (counts_seconds(histogram) ? (double)OPF_NS_PER_SECOND : 1) / histogram->rate;
  OpfCursor bins = histogram->bins;

  if (reader->event == OPF_NONE)
    reader->event = add_event(reader->naming->import->builder, histogram);
  for (guint64 i = 0; opf_cursor_left(&bins) > 0; i++) {
    guint16 count = opf_cursor_u16(&bins);
    if (count == 0)
      continue;
    /* The width is not a whole number of bytes, so a bin's edges are less certain than its middle.
     */
    guint64 address = histogram->low - reader->bias + (guint64)(((double)i + 0.5) * width);
    OpfHit hit = {opf_naming_frame(reader->naming, reader->module, address),
                  {0, count * tick, OPF_NONE, OPF_NONE, count, OPF_NO_CPU}};
    g_array_append_val(reader->hits, hit);
  }
}

static void add_arc(Reader *reader, const OpfGmonRecord *record)
{
  OpfArc arc = {OPF_NONE,
                opf_naming_frame(reader->naming, reader->module, record->caller - reader->bias),
                opf_naming_frame(reader->naming, reader->module, record->callee - reader->bias),
                record->n_calls};
  opf_builder_add(reader->naming->import->builder, OPF_TABLE_ARCS, &arc);
}

static void warn_of_misfit(Reader *reader, const OpfImport *part)
{
  g_autofree char *file = g_filename_display_name(part->path);
  g_autofree char *program = g_filename_display_name(opf_binary_path(reader->program));

  opf_builder_warn(reader->naming->import->builder, opf_binary_path(reader->program),
                   "wrong-executable %s %s", file, program);
}

static gboolean read_part(Reader *reader, OpfImport *part, GError **error)
{
  gboolean fits = opf_gmon_fits(part, reader->program, &reader->bias);
  OpfGmonWalk walk = opf_gmon_walk(part, reader->program);
  OpfGmonRecord record;

  for (const guint8 *start = walk.data.at; opf_gmon_next(&walk, &record); start = walk.data.at) {
    if (record.tag == OPF_GMON_HISTOGRAM && (record.high < record.low || record.rate == 0)) {
      opf_import_damaged_at(part, start, OPF_MESSAGE("gmon-histogram"));
      continue;
    }
    if (record.tag == OPF_GMON_HISTOGRAM && !fits && bin_width(&record) > EXPORTED_BIN_BYTES)
      warn_of_misfit(reader, part);
    if (record.tag == OPF_GMON_HISTOGRAM)
      add_histogram(reader, &record);
    else if (record.tag == OPF_GMON_ARC)
      add_arc(reader, &record);
    if (!opf_import_advance(part, walk.data.at, error))
      return FALSE;
  }
  if (opf_cursor_left(&walk.data) > 0)
    opf_import_damaged_at(part, walk.data.at, OPF_MESSAGE("gmon-record"));
  return TRUE;
}

OpfProfile *opf_gmon_read(OpfImport *import, GError **error)
{
  g_autoptr(OpfBinary) program = opf_gmon_find_program(import, error);
  if (!program)
    return NULL;

  const char *path = opf_binary_path(program);
  g_auto(OpfNaming) naming = opf_naming(import);
  g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(OpfHit));
  Reader reader = {&naming, program,  opf_naming_add_module(&naming, path, "", program, NULL),
                   0,       OPF_NONE, hits};

  for (OpfImport *part = import; part; part = part->next) {
    if (!read_part(&reader, part, error))
      return NULL;
    opf_import_adopt_damage(import, part);
  }
  if (!opf_naming_run(import, naming.namer, error))
    return NULL;
  OpfRun run = {.command = path, .date = import->contents.modified};
  opf_import_add_program(import, opf_builder_add(import->builder, OPF_TABLE_RUNS, &run), path);
  if (reader.event == OPF_NONE)
    reader.event = add_event(import->builder, NULL);
  opf_estimate_stacks(import->builder, reader.event, OPF_NONE, hits);
  return opf_import_finish(import, error);
}
