#include "formats/utf16.h"

#include "base/cursor.h"
#include "base/limits.h"

#define BLOCK_BYTES (256 * OPF_KIB)
#define MARK 0xfeff
#define SWAPPED_MARK 0xfffe
#define REPLACEMENT 0xfffd

#define FIRST_HIGH 0xd800U
#define FIRST_LOW 0xdc00U
#define N_SURROGATES 0x400U
#define FIRST_PAIRED 0x10000U

static OpfCursor cursor_of(GBytes *text)
{
  gsize size;
  const guint8 *start = g_bytes_get_data(text, &size);
  return opf_cursor(start, size);
}

gboolean opf_is_utf16(GBytes *text)
{
  OpfCursor cursor = cursor_of(text);
  guint16 first = opf_cursor_u16(&cursor);
  return first == MARK || first == SWAPPED_MARK;
}

/* Not through iconv, which gives up at the lone surrogates that names from Windows may hold. */
static gunichar read_character(OpfCursor *cursor)
{
  guint32 unit = opf_cursor_u16(cursor);

  if (unit - FIRST_HIGH >= 2 * N_SURROGATES)
    return unit;

  OpfCursor ahead = *cursor;
  guint32 next = opf_cursor_u16(&ahead);
  if (unit >= FIRST_LOW || next - FIRST_LOW >= N_SURROGATES)
    return REPLACEMENT;
  *cursor = ahead;
  return FIRST_PAIRED + (unit - FIRST_HIGH) * N_SURROGATES + (next - FIRST_LOW);
}

gboolean opf_utf16_convert(GBytes *text, OpfPager *pager, GOutputStream *output,
                           const OpfProgress *progress, GError **error)
{
  g_autoptr(GString) block = g_string_new(NULL);
  OpfCursor cursor = cursor_of(text);

  cursor.swapped = opf_cursor_u16(&cursor) == SWAPPED_MARK;
  while (opf_cursor_left(&cursor) >= sizeof(guint16)) {
    g_string_truncate(block, 0);
    while (block->len < BLOCK_BYTES && opf_cursor_left(&cursor) >= sizeof(guint16))
      g_string_append_unichar(block, read_character(&cursor));
    opf_pager_advance(pager, g_bytes_get_size(text) - opf_cursor_left(&cursor));
    if (!g_output_stream_write_all(output, block->str, block->len, NULL, NULL, error) ||
        !opf_progress_step(progress, 0, 0, error))
      return FALSE;
  }
  return TRUE;
}
