#include "capture/codec.h"

#include <math.h>

#include "base/limits.h"

#define FULL_ROWS 65536
#define FULL_BYTES (4 * OPF_MIB)

G_STATIC_ASSERT(FULL_BYTES + OPF_MAX_SOURCE_BYTES + OPF_MIB < OPF_MAX_CHUNK_BYTES);

static GString *column_of(OpfEncoder *encoder, guint column)
{
  while (encoder->n_columns <= column)
    encoder->columns[encoder->n_columns++] = g_string_new(NULL);
  return encoder->columns[column];
}

static void put_varint(GString *bytes, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_string_append_c(bytes, (char)(value | 0x80));
  g_string_append_c(bytes, (char)value);
}

static void put_difference(OpfEncoder *encoder, guint column, guint64 value)
{
  guint64 difference = value - encoder->previous[column];
  put_varint(column_of(encoder, column), difference << 1 ^ (0 - (difference >> 63)));
  encoder->previous[column] = value;
}

static void put_double(GString *bytes, double value)
{
  if (value >= 0 && value <= OPF_LARGEST_EXACT_WEIGHT && value == floor(value)) {
    put_varint(bytes, (guint64)value + 1);
    return;
  }
  guint64 bits;
  memcpy(&bits, &value, sizeof bits);
  put_varint(bytes, 0);
  put_varint(bytes, bits);
}

static void put_blob(GString *bytes, GBytes *blob)
{
  put_varint(bytes, blob ? g_bytes_get_size(blob) + 1 : 0);
  if (blob)
    g_string_append_len(bytes, g_bytes_get_data(blob, NULL), (gssize)g_bytes_get_size(blob));
}

/* `table` and `index` are the row's own. Samples are in no table. */
G_ALWAYS_INLINE static inline void put_field(OpfEncoder *encoder, guint column,
                                             const OpfField *field, OpfTable table, guint32 index,
                                             const void *row)
{
  const void *member = (const char *)row + field->offset;
  GString *bytes = column_of(encoder, column);
  guint64 bits = opf_field_bits(field, row);

  switch (field->kind) {
  case OPF_FIELD_U8:
  case OPF_FIELD_U32:
    put_varint(bytes, bits);
    break;
  case OPF_FIELD_CPU:
    put_varint(bytes, bits == OPF_NO_CPU ? 0 : bits + 1);
    break;
  case OPF_FIELD_U64:
  case OPF_FIELD_TIME:
    put_difference(encoder, column, bits);
    break;
  case OPF_FIELD_DOUBLE:
  case OPF_FIELD_SIGNED_DOUBLE:
    put_double(bytes, *(const double *)member);
    break;
  case OPF_FIELD_TEXT:
  case OPF_FIELD_PATH:
    g_string_append(bytes, *(const char *const *)member);
    g_string_append_c(bytes, '\0');
    break;
  case OPF_FIELD_BYTES:
    put_blob(bytes, *(GBytes *const *)member);
    break;
  case OPF_FIELD_REFERENCE:
  case OPF_FIELD_OPTIONAL_REFERENCE:
    put_varint(bytes, bits == OPF_NONE ? 0 : field->target == table ? index - bits : bits + 1);
    break;
  }
}

void opf_encoder_add_row(OpfEncoder *encoder, OpfTable table, guint32 index, const void *row)
{
  const OpfSchema *schema = opf_schema(table);

  put_difference(encoder, 0, index);
  for (guint i = 0; i < schema->n_fields; i++)
    put_field(encoder, i + 1, &schema->fields[i], table, index, row);
  encoder->n_rows++;
}

void opf_encoder_add_sample(OpfEncoder *encoder, const OpfSample *sample)
{
  OPF_FOR_EACH_SAMPLE_COLUMN (column)
    put_field(encoder, column, &opf_sample_fields[column], OPF_N_TABLES, 0, sample);
  encoder->n_rows++;
}

gboolean opf_encoder_is_full(const OpfEncoder *encoder)
{
  gsize size = 0;
  for (guint i = 0; i < encoder->n_columns; i++)
    size += encoder->columns[i]->len;
  return encoder->n_rows >= FULL_ROWS || size >= FULL_BYTES;
}

GBytes *opf_encoder_take(OpfEncoder *encoder, OpfEventId event)
{
  GString *content = g_string_new(NULL);

  if (event != OPF_NONE)
    put_varint(content, event);
  put_varint(content, encoder->n_rows);
  put_varint(content, encoder->n_columns);
  for (guint i = 0; i < encoder->n_columns; i++) {
    put_varint(content, encoder->columns[i]->len);
    g_string_append_len(content, encoder->columns[i]->str, (gssize)encoder->columns[i]->len);
    g_string_free(encoder->columns[i], TRUE);
  }
  *encoder = (OpfEncoder){0};
  return g_string_free_to_bytes(content);
}
