#include "formats/pprof/fields.h"

#include "formats/pprof/pprof.h"

#define WIRE_VARINT 0
#define WIRE_BYTES 2
#define HIGHEST_FIELD 31
#define MOST_FIELDS_TO_RECOGNISE 16
#define FEWEST_FIELDS_TO_RECOGNISE 3

gboolean opf_pprof_next_field(OpfCursor *data, OpfPprofField *field)
{
  OpfCursor peek = *data;
  guint64 tag = opf_cursor_varint(&peek);

  *field = (OpfPprofField){tag >> 3, (tag & 7) == WIRE_BYTES, opf_cursor(NULL, 0)};
  field->value = opf_cursor_varint(&peek);
  if (field->has_bytes)
    field->bytes = opf_cursor_slice(&peek, field->value);
  if (peek.failed || field->number == 0 || field->number > HIGHEST_FIELD ||
      (!field->has_bytes && ((tag & 7) != WIRE_VARINT || field->number <= OPF_PPROF_STRING)))
    return FALSE;
  *data = peek;
  return TRUE;
}

/* Protocol buffers have no magic number. Text can pass for a few fields, but it would not hold the
 * small numbers of a message. */
gboolean opf_pprof_recognise(const guint8 *start, gsize size)
{
  OpfCursor data = opf_cursor(start, size);
  gboolean has_message = FALSE;
  OpfPprofField field;
  guint n_fields = 0;

  for (; n_fields < MOST_FIELDS_TO_RECOGNISE && opf_pprof_next_field(&data, &field); n_fields++) {
    if (field.number <= OPF_PPROF_STRING)
      has_message |= opf_cursor_left(&field.bytes) == 0 || *field.bytes.at == '\b';
  }
  return has_message && n_fields >= FEWEST_FIELDS_TO_RECOGNISE;
}
