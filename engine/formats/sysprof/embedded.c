#include "formats/sysprof/embedded.h"

#include <gio/gio.h>

#include "base/limits.h"
#include "formats/contents.h"

#define PATH_BYTES 256
#define BLOCK_BYTES (64 * OPF_KIB)

gboolean opf_sysprof_file_add(OpfSysprofFile *file, const OpfSysprofRecord *record)
{
  char path[PATH_BYTES + 1];
  OpfCursor body = record->body;

  opf_cursor_u16(&body);
  guint size = opf_cursor_u16(&body);
  opf_sysprof_take_text(&body, PATH_BYTES, path);
  const guint8 *data = opf_cursor_take(&body, size);
  const char *suffix = g_str_has_prefix(path, file->path) ? path + strlen(file->path) : NULL;

  if (body.failed || !suffix || (*suffix && !g_str_equal(suffix, ".gz")))
    return !body.failed;
  if (!file->bytes)
    file->bytes = g_byte_array_new();
  if (file->bytes->len <= OPF_MAX_SYMBOL_LIST_BYTES)
    g_byte_array_append(file->bytes, data, size);
  file->is_packed = *suffix != '\0';
  return TRUE;
}

static gboolean unpack(OpfSysprofFile *file, gboolean *is_damaged, GError **error)
{
  g_autoptr(GByteArray) packed = g_steal_pointer(&file->bytes);
  g_autoptr(GInputStream) source =
      g_memory_input_stream_new_from_data(packed->data, (gssize)packed->len, NULL);
  g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
  g_autoptr(GInputStream) stream = g_converter_input_stream_new(source, G_CONVERTER(gzip));
  g_autofree guint8 *block = g_malloc(BLOCK_BYTES);
  gssize size = 0;

  file->bytes = g_byte_array_new();
  while (file->bytes->len <= OPF_MAX_SYMBOL_LIST_BYTES &&
         (size = g_input_stream_read(stream, block, BLOCK_BYTES, NULL, NULL)) > 0) {
    g_byte_array_append(file->bytes, block, (guint)size);
    if (file->bytes->len > OPF_UNPACKED_LIMIT(packed->len))
      return opf_contents_refuse_growth(OPF_MAX_UNPACK_RATIO, error);
  }
  *is_damaged |= size < 0;
  return TRUE;
}

gboolean opf_sysprof_file_finish(OpfSysprofFile *file, gboolean *is_damaged, GError **error)
{
  if (!file->bytes)
    return TRUE;
  if (file->is_packed && file->bytes->len > 0 && !unpack(file, is_damaged, error))
    return FALSE;
  g_byte_array_append(file->bytes, (const guint8 *)"", 1);
  return TRUE;
}

void opf_sysprof_file_clear(OpfSysprofFile *file)
{
  g_clear_pointer(&file->bytes, g_byte_array_unref);
}
