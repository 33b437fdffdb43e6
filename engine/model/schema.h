/* Describes the tables of model/rows.h, so that one piece of code can intern, merge, write and
 * read them all. Captures store the numbers of tables and the order of fields: only append.
 * A field that an older capture lacks reads as 0, "" or OPF_NONE. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "model/profile.h"

/* A table refers only to itself and to those before it. */
typedef enum {
  OPF_TABLE_RUNS,
  OPF_TABLE_EVENTS,
  OPF_TABLE_MODULES,
  OPF_TABLE_FILES,
  OPF_TABLE_FUNCTIONS,
  OPF_TABLE_LOCATIONS,
  OPF_TABLE_FRAMES,
  OPF_TABLE_STACKS,
  OPF_TABLE_PROCESSES,
  OPF_TABLE_THREADS,
  OPF_TABLE_CODE,
  OPF_TABLE_CODE_LINES,
  OPF_TABLE_ARCS,
  OPF_TABLE_COUNTERS,
  OPF_TABLE_LOADS,
  OPF_TABLE_WARNINGS,
  OPF_TABLE_LABELS,
  OPF_TABLE_SPANS,
  OPF_TABLE_CAUSES,
  OPF_TABLE_SERIES,
  OPF_TABLE_READINGS,
  OPF_TABLE_HOLDINGS,
  OPF_TABLE_TIMINGS,
  OPF_N_TABLES,
} OpfTable;

typedef enum {
  OPF_FIELD_U8,
  OPF_FIELD_CPU, /* a guint16 */
  OPF_FIELD_U32,
  OPF_FIELD_U64,
  OPF_FIELD_TIME, /* a guint64 that moves when runs are joined, unless it is 0 */
  OPF_FIELD_DOUBLE,
  OPF_FIELD_SIGNED_DOUBLE,
  OPF_FIELD_TEXT,
  OPF_FIELD_PATH,
  OPF_FIELD_BYTES,
  OPF_FIELD_REFERENCE,
  OPF_FIELD_OPTIONAL_REFERENCE,
} OpfFieldKind;

typedef struct {
  gsize offset;
  OpfFieldKind kind;
  OpfTable target; /* of a reference */
} OpfField;

#define OPF_SAMPLE_FIELD(type, name, kind, target) {offsetof(OpfSample, name), (kind), (target)},

/* In the header, so that a loop over them unrolls into code for each column. */
static const OpfField opf_sample_fields[] = {OPF_SAMPLE_COLUMNS(OPF_SAMPLE_FIELD)};
#define OPF_N_SAMPLE_COLUMNS G_N_ELEMENTS(opf_sample_fields)
#define OPF_FOR_EACH_SAMPLE_COLUMN(column)                                                         \
  _Pragma("GCC unroll 16") for (guint column = 0; (column) < OPF_N_SAMPLE_COLUMNS; (column)++)

typedef struct {
  gsize row_size;
  gsize rows_offset, length_offset; /* of the table's members in OpfProfile */
  const OpfField *fields;
  guint n_fields;
  guint n_key_fields; /* the first so many make a row unique; 0 if rows are never interned */
} OpfSchema;

/* Room for a row of any table. */
typedef union {
  OpfRun run;
  OpfEvent event;
  OpfModule module;
  OpfFile file;
  OpfFunction function;
  OpfLocation location;
  OpfFrame frame;
  OpfStack stack;
  OpfProcess process;
  OpfThread thread;
  OpfCode code;
  OpfCodeLine code_line;
  OpfArc arc;
  OpfCounter counter;
  OpfLoad load;
  OpfWarning warning;
  OpfLabel label;
  OpfSpan span;
  OpfCause cause;
  OpfSeries series;
  OpfReading reading;
  OpfHolding holding;
  OpfTiming timing;
} OpfAnyRow;

const OpfSchema *opf_schema(OpfTable table);

/* A field's bits: the number itself, or the pointer to an interned string or blob. */
static inline guint64 opf_field_bits(const OpfField *field, const void *row)
{
  guint64 wide;

  switch (field->kind) {
  case OPF_FIELD_U8:
    return G_STRUCT_MEMBER(guint8, row, field->offset);
  case OPF_FIELD_CPU:
    return G_STRUCT_MEMBER(guint16, row, field->offset);
  case OPF_FIELD_U32:
  case OPF_FIELD_REFERENCE:
  case OPF_FIELD_OPTIONAL_REFERENCE:
    return G_STRUCT_MEMBER(guint32, row, field->offset);
  case OPF_FIELD_TEXT:
  case OPF_FIELD_PATH:
  case OPF_FIELD_BYTES:
    return (guintptr)G_STRUCT_MEMBER(gconstpointer, row, field->offset);
  default:
    memcpy(&wide, (const char *)row + field->offset, sizeof wide);
    return wide;
  }
}

/* Whether two rows of one profile or builder agree in their first `n_fields`. */
gboolean opf_schema_rows_equal(const OpfSchema *schema, guint n_fields, const void *a,
                               const void *b);

guint32 opf_profile_table_length(const OpfProfile *profile, OpfTable table);
const void *opf_profile_row(const OpfProfile *profile, OpfTable table, guint32 index);
