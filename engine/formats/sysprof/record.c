#include "formats/sysprof/record.h"

gboolean opf_sysprof_next_record(OpfCursor *records, OpfSysprofRecord *record)
{
  if (opf_cursor_left(records) == 0 || records->failed)
    return FALSE;

  OpfCursor ahead = *records;
  gsize length = opf_cursor_u16(&ahead);
  if (length == 0 || length % OPF_SYSPROF_ALIGNMENT != 0 || length > opf_cursor_left(records)) {
    records->failed = TRUE;
    return FALSE;
  }
  /* The length of a message of 64 KiB wraps around, and may then be shorter than a header. Such a
   * record gets the type 0. */
  OpfCursor whole = opf_cursor_slice(records, length);
  opf_cursor_u16(&whole);
  record->cpu = (gint16)opf_cursor_u16(&whole);
  record->pid = opf_cursor_u32(&whole);
  record->time = (gint64)opf_cursor_u64(&whole);
  record->type = opf_cursor_u8(&whole);
  opf_cursor_take(&whole, OPF_SYSPROF_ALIGNMENT - 1);
  record->body = whole;
  return TRUE;
}

void opf_sysprof_take_text(OpfCursor *body, gsize size, char *text)
{
  opf_cursor_copy(body, text, size);
  text[size] = '\0';
}
