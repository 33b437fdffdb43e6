#include "capture/codec.h"

#include "base/limits.h"

#define STACKS_AT_A_TIME 1024

typedef struct {
  OpfCursor columns[OPF_MAX_COLUMNS];
  guint64 previous[OPF_MAX_COLUMNS];
  guint64 n_rows;
  guint n_columns;
} Decoder;

/* Columns beyond those `known` are from a later version, and are left alone. An earlier version
 * has fewer. */
static gboolean open_columns(Decoder *decoder, OpfCursor *content, guint known)
{
  decoder->n_rows = opf_cursor_varint(content);
  guint64 stored = opf_cursor_varint(content);

  for (; decoder->n_columns < MIN(stored, known); decoder->n_columns++)
    decoder->columns[decoder->n_columns] = opf_cursor_slice(content, opf_cursor_varint(content));
  /* Without a column, rows would take no room in the file, and there could be any number. */
  return stored > 0 && !content->failed;
}

static gboolean has_failed(const Decoder *decoder)
{
  gboolean failed = FALSE;
  for (guint i = 0; i < decoder->n_columns; i++)
    failed |= decoder->columns[i].failed;
  return failed;
}

static guint32 get_u32(OpfCursor *column)
{
  guint64 value = opf_cursor_varint(column);
  column->failed |= value > G_MAXUINT32;
  return (guint32)value;
}

static guint64 get_difference(Decoder *decoder, guint column)
{
  guint64 folded = opf_cursor_varint(&decoder->columns[column]);
  return decoder->previous[column] += folded >> 1 ^ (0 - (folded & 1));
}

static double get_double(OpfCursor *column)
{
  guint64 bits = opf_cursor_varint(column);
  double value;

  if (bits > 0)
    return (double)(bits - 1);
  bits = opf_cursor_varint(column);
  memcpy(&value, &bits, sizeof value);
  return value;
}

static GBytes *get_blob(OpfCursor *column, GPtrArray *blobs)
{
  guint64 size = opf_cursor_varint(column);
  if (size == 0)
    return NULL;

  column->failed |= size - 1 > OPF_MAX_SOURCE_BYTES;
  const guint8 *start = opf_cursor_take(column, size - 1);
  if (!start)
    return NULL;
  GBytes *blob = g_bytes_new(start, size - 1);
  g_ptr_array_add(blobs, blob);
  return blob;
}

static guint32 get_reference(OpfCursor *column, gboolean to_own_table, guint32 index)
{
  guint32 value = get_u32(column);

  if (value == 0)
    return OPF_NONE;
  column->failed |= to_own_table && value > index;
  return to_own_table ? index - value : value - 1;
}

static void set_default(const OpfField *field, void *member)
{
  if (field->kind == OPF_FIELD_REFERENCE || field->kind == OPF_FIELD_OPTIONAL_REFERENCE)
    *(guint32 *)member = OPF_NONE;
  else if (field->kind == OPF_FIELD_CPU)
    *(guint16 *)member = OPF_NO_CPU;
}

/* `row` starts as zeros. `table` and `index` are its own; samples are in no table. */
G_ALWAYS_INLINE static inline void get_field(Decoder *decoder, guint number, const OpfField *field,
                                             OpfTable table, guint32 index, void *row,
                                             GPtrArray *blobs)
{
  void *member = G_STRUCT_MEMBER_P(row, field->offset);
  OpfCursor *column = &decoder->columns[number];

  if (G_UNLIKELY(number >= decoder->n_columns)) {
    set_default(field, member);
    return;
  }
  switch (field->kind) {
  case OPF_FIELD_U8:
    *(guint8 *)member = (guint8)get_u32(column);
    break;
  case OPF_FIELD_CPU:
    *(guint16 *)member = (guint16)(get_u32(column) - 1);
    break;
  case OPF_FIELD_U32:
    *(guint32 *)member = get_u32(column);
    break;
  case OPF_FIELD_U64:
  case OPF_FIELD_TIME:
    *(guint64 *)member = get_difference(decoder, number);
    break;
  case OPF_FIELD_DOUBLE:
  case OPF_FIELD_SIGNED_DOUBLE:
    *(double *)member = get_double(column);
    break;
  case OPF_FIELD_TEXT:
  case OPF_FIELD_PATH:
    *(const char **)member = opf_cursor_string(column);
    break;
  case OPF_FIELD_BYTES:
    *(GBytes **)member = get_blob(column, blobs);
    break;
  case OPF_FIELD_REFERENCE:
  case OPF_FIELD_OPTIONAL_REFERENCE:
    *(guint32 *)member = get_reference(column, field->target == table, index);
    break;
  }
}

/* The largest table by far, so its fields are spelled out and its rows go in batches. */
static gboolean decode_stacks(Decoder *decoder, OpfMerger *merger)
{
  static const OpfField parent = {offsetof(OpfStack, parent), OPF_FIELD_OPTIONAL_REFERENCE,
                                  OPF_TABLE_STACKS};
  static const OpfField frame = {offsetof(OpfStack, frame), OPF_FIELD_REFERENCE, OPF_TABLE_FRAMES};
  OpfStack batch[STACKS_AT_A_TIME];

  for (guint64 left = decoder->n_rows; left > 0;) {
    guint32 first = opf_merger_length(merger, OPF_TABLE_STACKS), length = 0;
    guint32 wanted = (guint32)MIN(left, STACKS_AT_A_TIME);

    for (; length < wanted && get_difference(decoder, 0) == first + length; length++) {
      get_field(decoder, 1, &parent, OPF_TABLE_STACKS, first + length, &batch[length], NULL);
      get_field(decoder, 2, &frame, OPF_TABLE_STACKS, first + length, &batch[length], NULL);
    }
    if (length < wanted || has_failed(decoder) || !opf_merger_put_stacks(merger, batch, length))
      return FALSE;
    left -= length;
  }
  return TRUE;
}

gboolean opf_decode_rows(OpfCursor content, OpfTable table, OpfMerger *merger, guint64 *latest)
{
  g_autoptr(GPtrArray) blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  const OpfSchema *schema = opf_schema(table);
  Decoder decoder = {0};
  OpfAnyRow row;

  memset(&row, 0, sizeof row);
  if (!open_columns(&decoder, &content, 1 + schema->n_fields))
    return FALSE;
  if (table == OPF_TABLE_STACKS)
    return decode_stacks(&decoder, merger);
  for (guint64 i = 0; i < decoder.n_rows; i++) {
    guint64 index = get_difference(&decoder, 0);
    for (guint field = 0; field < schema->n_fields; field++)
      get_field(&decoder, field + 1, &schema->fields[field], table, (guint32)index, &row, blobs);
    if (index >= OPF_MAX_ROWS || has_failed(&decoder) ||
        !opf_merger_put_row(merger, table, (guint32)index, &row))
      return FALSE;
    if (table == OPF_TABLE_RUNS)
      *latest = MAX(*latest, row.run.end);
  }
  return TRUE;
}

gboolean opf_decode_samples(OpfCursor content, OpfMerger *merger, guint64 *latest)
{
  OpfEventId event = get_u32(&content);
  Decoder decoder = {0};

  if (!open_columns(&decoder, &content, OPF_N_SAMPLE_COLUMNS))
    return FALSE;
  for (guint64 i = 0; i < decoder.n_rows; i++) {
    OpfSample sample = {0};
    OPF_FOR_EACH_SAMPLE_COLUMN (column)
      get_field(&decoder, column, &opf_sample_fields[column], OPF_N_TABLES, 0, &sample, NULL);
    if (has_failed(&decoder) || !opf_merger_put_sample(merger, event, &sample))
      return FALSE;
    *latest = MAX(*latest, sample.time);
  }
  return TRUE;
}
