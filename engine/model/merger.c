#include "config.h"

#include "model/merger.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "base/column.h"
#include "base/error.h"
#include "base/limits.h"
#include "model/stack-depths.h"
#include "model/storage.h"

/* The builder's index for each row of the other profile. The first rows mostly go into the builder
 * one after the other, and so take no room here. */
typedef struct {
  guint32 length;
  guint32 first, n_in_order;
  OpfColumn rest;
} Indexes;

struct OpfMerger {
  OpfBuilder *builder;
  gint64 time_shift;
  Indexes indexes[OPF_N_TABLES];
  OpfIdMap inline_depths;      /* of the builder's inlined locations */
  OpfStackDepths stack_depths; /* by the other profile's index */
  GError *excess;              /* the first limit that a row passed */
};

OpfMerger *opf_merger_new(OpfBuilder *builder, gint64 time_shift)
{
  OpfMerger *merger = g_new0(OpfMerger, 1);
  merger->builder = builder;
  merger->time_shift = time_shift;
  return merger;
}

void opf_merger_free(OpfMerger *merger)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    opf_column_clear(&merger->indexes[table].rest);
  opf_id_map_clear(&merger->inline_depths);
  opf_stack_depths_clear(&merger->stack_depths);
  g_clear_error(&merger->excess);
  g_free(merger);
}

guint32 opf_merger_lookup(const OpfMerger *merger, OpfTable table, guint32 index)
{
  const Indexes *indexes = &merger->indexes[table];

  if (index < indexes->n_in_order)
    return indexes->first + index;
  return index < indexes->length
             ? ((const guint32 *)indexes->rest.data)[index - indexes->n_in_order]
             : OPF_NONE;
}

static inline void note_index(Indexes *indexes, guint32 added)
{
  if (indexes->length++ == 0)
    indexes->first = added;
  if (indexes->rest.length == 0 && added == indexes->first + indexes->n_in_order)
    indexes->n_in_order++;
  else
    OPF_COLUMN_PUSH(&indexes->rest, guint32, added);
}

static gboolean translate_optional(const OpfMerger *merger, OpfTable table, guint32 *index)
{
  return *index == OPF_NONE || (*index = opf_merger_lookup(merger, table, *index)) != OPF_NONE;
}

static guint64 shifted(const OpfMerger *merger, guint64 time)
{
  return time ? time + (guint64)merger->time_shift : 0;
}

/* Shares of a total make no sense once weights can cancel out. */
static gboolean is_amount(double value)
{
  return isfinite(value) && value >= 0;
}

G_ALWAYS_INLINE static inline gboolean translate_field(const OpfMerger *merger,
                                                       const OpfField *field, OpfTable table,
                                                       guint32 index, void *member)
{
  guint32 *reference = member;

  switch (field->kind) {
  case OPF_FIELD_TIME:
    *(guint64 *)member = shifted(merger, *(guint64 *)member);
    return TRUE;
  case OPF_FIELD_CPU:
    return *(guint16 *)member < OPF_MAX_CPUS || *(guint16 *)member == OPF_NO_CPU;
  case OPF_FIELD_DOUBLE:
    return is_amount(*(double *)member);
  case OPF_FIELD_SIGNED_DOUBLE:
    return isfinite(*(double *)member);
  case OPF_FIELD_REFERENCE:
    return *reference != OPF_NONE && translate_optional(merger, field->target, reference);
  case OPF_FIELD_OPTIONAL_REFERENCE:
    /* Parents come first, which also rules out cycles. */
    if (field->target == table && *reference != OPF_NONE && *reference >= index)
      return FALSE;
    return translate_optional(merger, field->target, reference);
  default:
    return TRUE;
  }
}

static guint32 inline_depth(const OpfMerger *merger, const OpfLocation *location)
{
  if (location->inlined_into == OPF_NONE)
    return 0;
  guint32 outer = opf_id_map_get(&merger->inline_depths, location->inlined_into);
  return outer == OPF_NONE ? 1 : outer + 1;
}

static gboolean is_possible(OpfTable table, const OpfAnyRow *row)
{
  switch (table) {
  case OPF_TABLE_RUNS:
    return row->run.n_cpus <= OPF_MAX_CPUS && row->run.target <= OPF_TARGET_SYSTEM &&
           row->run.outcome <= OPF_OUTCOME_STOPPED;
  case OPF_TABLE_MODULES:
    return row->module.kind <= OPF_MODULE_SCRIPT;
  case OPF_TABLE_SPANS:
    return row->span.kind < OPF_N_SPAN_KINDS && row->span.start <= row->span.end;
  case OPF_TABLE_CAUSES:
    return row->cause.kind < OPF_N_CAUSE_KINDS;
  case OPF_TABLE_SERIES:
    return row->series.kind < OPF_N_SERIES_KINDS;
  case OPF_TABLE_HOLDINGS:
    return row->holding.bytes <= OPF_MAX_WEIGHT;
  case OPF_TABLE_TIMINGS:
    return row->timing.kind < OPF_N_TIMING_KINDS;
  case OPF_TABLE_CODE:
    return row->code.bytes != NULL;
  case OPF_TABLE_COUNTERS:
    return row->counter.cpu < OPF_MAX_CPUS || row->counter.cpu == OPF_NO_CPU;
  default:
    return TRUE;
  }
}

static inline gboolean is_within(OpfMerger *merger, guint32 value, guint32 limit,
                                 const char *format)
{
  if (value > limit && !merger->excess)
    merger->excess = g_error_new(OPF_ERROR, OPF_ERROR_LIMIT, _(format), limit);
  return value <= limit;
}

/* `row` has the builder's indexes. */
static gboolean fits(OpfMerger *merger, OpfTable table, const OpfAnyRow *row)
{
  if (table == OPF_TABLE_EVENTS)
    return is_within(merger, opf_builder_length(merger->builder, table) + 1, OPF_MAX_EVENTS,
                     N_("It has more events than the limit of %u."));
  if (table == OPF_TABLE_LOCATIONS)
    return is_within(merger, inline_depth(merger, &row->location), OPF_MAX_INLINE_DEPTH,
                     N_("Functions are inlined more deeply than the limit of %u."));
  return TRUE;
}

gboolean opf_merger_check_limits(const OpfMerger *merger, GError **error)
{
  if (merger->excess)
    g_propagate_error(error, g_error_copy(merger->excess));
  return !merger->excess;
}

static void add_row(OpfMerger *merger, OpfTable table, const OpfAnyRow *row)
{
  OpfBuilder *builder = merger->builder;

  /* A frame's location may yet be replaced, so frames that look alike now must stay apart. */
  guint32 added = table == OPF_TABLE_FRAMES ? opf_builder_append(builder, table, row)
                                            : opf_builder_add(builder, table, row);
  note_index(&merger->indexes[table], added);
  if (table == OPF_TABLE_LOCATIONS && row->location.inlined_into != OPF_NONE)
    opf_id_map_set(&merger->inline_depths, added, inline_depth(merger, &row->location));
}

guint32 opf_merger_length(const OpfMerger *merger, OpfTable table)
{
  return merger->indexes[table].length;
}

gboolean opf_merger_put_stacks(OpfMerger *merger, const OpfStack *rows, guint32 n_rows)
{
  OpfColumn *stacks = opf_builder_stacks(merger->builder);

  for (const OpfStack *row = rows; row < rows + n_rows; row++) {
    OpfStackId parent = row->parent;
    OpfFrameId frame = opf_merger_lookup(merger, OPF_TABLE_FRAMES, row->frame);

    if (frame == OPF_NONE || !translate_optional(merger, OPF_TABLE_STACKS, &parent))
      return FALSE;
    /* Depths leave out the outermost frame, which may be the mark of a truncated stack. */
    guint32 depth = opf_stack_depths_under(&merger->stack_depths, row->parent);
    if (!is_within(merger, depth, OPF_MAX_STACK_DEPTH,
                   N_("A stack has more frames than the limit of %u.")))
      return FALSE;
    opf_stack_depths_add(&merger->stack_depths, depth);
    note_index(&merger->indexes[OPF_TABLE_STACKS], (guint32)stacks->length);
    OPF_COLUMN_PUSH(stacks, OpfStack, ((OpfStack){parent, frame}));
  }
  return TRUE;
}

gboolean opf_merger_put_row(OpfMerger *merger, OpfTable table, guint32 index, const void *row)
{
  /* No stack is ever replaced, as others rely on its depth. */
  if (table == OPF_TABLE_STACKS)
    return index == merger->indexes[table].length && opf_merger_put_stacks(merger, row, 1);

  const OpfSchema *schema = opf_schema(table);
  OpfAnyRow copy;

  if (index > merger->indexes[table].length)
    return FALSE;
  memcpy(&copy, row, schema->row_size);
  for (guint i = 0; i < schema->n_fields; i++) {
    const OpfField *field = &schema->fields[i];
    if (!translate_field(merger, field, table, index, G_STRUCT_MEMBER_P(&copy, field->offset)))
      return FALSE;
  }
  if (!is_possible(table, &copy))
    return FALSE;
  if (table == OPF_TABLE_RUNS && copy.run.end > 0) {
    copy.run.start += (guint64)merger->time_shift;
    copy.run.end += (guint64)merger->time_shift;
  }

  if (index == merger->indexes[table].length) {
    if (!fits(merger, table, &copy))
      return FALSE;
    add_row(merger, table, &copy);
    return TRUE;
  }
  /* Others rely on the depth of these chains. */
  if (table == OPF_TABLE_LOCATIONS)
    return FALSE;
  opf_builder_set(merger->builder, table, opf_merger_lookup(merger, table, index), &copy);
  return TRUE;
}

gboolean opf_merger_put_sample(OpfMerger *merger, OpfEventId event, const OpfSample *sample)
{
  OpfEventId target = opf_merger_lookup(merger, OPF_TABLE_EVENTS, event);
  OpfSample copy = *sample;

  if (target == OPF_NONE)
    return FALSE;
  OPF_FOR_EACH_SAMPLE_COLUMN (column) {
    const OpfField *field = &opf_sample_fields[column];
    if (!translate_field(merger, field, OPF_N_TABLES, 0, G_STRUCT_MEMBER_P(&copy, field->offset)))
      return FALSE;
  }
  opf_builder_add_sample(merger->builder, target, &copy);
  return TRUE;
}

gboolean opf_merger_put_tables(OpfMerger *merger, const OpfProfile *profile)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    for (guint32 i = 0; i < opf_profile_table_length(profile, table); i++)
      if (!opf_merger_put_row(merger, table, i, opf_profile_row(profile, table, i)))
        return FALSE;
  return TRUE;
}

gboolean opf_merger_put_profile(OpfMerger *merger, const OpfProfile *profile)
{
  if (!opf_merger_put_tables(merger, profile))
    return FALSE;
  for (OpfEventId event = 0; event < profile->n_events; event++) {
    for (gsize i = 0; i < profile->samples[event].length; i++) {
      OpfSample sample = opf_samples_get(&profile->samples[event], i);
      if (!opf_merger_put_sample(merger, event, &sample))
        return FALSE;
    }
  }
  return TRUE;
}
