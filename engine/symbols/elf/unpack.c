/* Compressed sections. libelf inflates at a third of libdeflate's speed, and knows zstd only in
 * newer versions. */
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "base/limits.h"
#include "base/memory.h"
#include "symbols/elf/sections.h"

#define COMPRESS_ZSTD 2
/* Less than this is unpacked sooner than the free memory is looked up. */
#define WORTH_A_CHECK OPF_MIB

/* The older GNU scheme renames .debug_info to .zdebug_info. */
static const OpfSection *find_debug_section(const OpfBinary *binary, const char *name)
{
  const OpfSection *section = opf_binary_section(binary, name);
  g_autofree char *renamed = section ? NULL : g_strconcat(".z", name + 1, NULL);
  return section ? section : opf_binary_section(binary, renamed);
}

gboolean opf_binary_has_debug_section(const OpfBinary *binary, const char *name)
{
  return find_debug_section(binary, name) != NULL;
}

static GBytes *decompress(guint32 method, OpfCursor packed, guint64 size, GError **error)
{
  gsize length = opf_cursor_left(&packed);

  if (packed.failed || size > OPF_UNPACKED_LIMIT(length) ||
      (size > WORTH_A_CHECK && !opf_memory_check(size, error)))
    return NULL;

  void *data = g_try_malloc(size);
  gboolean whole = FALSE;

  if (data && method == ELFCOMPRESS_ZLIB) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    whole = inflater && libdeflate_zlib_decompress(inflater, packed.at, length, data, size, NULL) ==
                            LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
  } else if (data && method == COMPRESS_ZSTD) {
    whole = ZSTD_decompress(data, size, packed.at, length) == size;
  }
  if (whole)
    return g_bytes_new_take(data, size);
  g_free(data);
  return NULL;
}

static GBytes *unpack_section(const OpfBinary *binary, const OpfSection *section, GError **error)
{
  OpfCursor cursor = opf_binary_cursor(binary, section->data, section->size);

  if (section->flags & SHF_COMPRESSED) {
    guint word = opf_binary_address_size(binary);
    guint32 method = opf_cursor_u32(&cursor);
    opf_cursor_take(&cursor, word - 4);
    guint64 size = opf_cursor_sized(&cursor, word);
    opf_cursor_take(&cursor, word);
    return decompress(method, cursor, size, error);
  }
  if (g_str_has_prefix(section->name, ".z")) {
    opf_cursor_take(&cursor, strlen("ZLIB"));
    cursor.swapped = G_BYTE_ORDER != G_BIG_ENDIAN;
    guint64 size = opf_cursor_u64(&cursor);
    return decompress(ELFCOMPRESS_ZLIB, cursor, size, error);
  }
  GBytes *contents = opf_binary_contents(binary);
  const guint8 *start = g_bytes_get_data(contents, NULL);
  return g_bytes_new_from_bytes(contents, (gsize)(section->data - start), section->size);
}

GBytes *opf_binary_unpack(const OpfBinary *binary, const char *name, OpfUnpackFault *fault)
{
  g_autoptr(GError) shortage = NULL;
  const OpfSection *section = find_debug_section(binary, name);
  GBytes *bytes = section ? unpack_section(binary, section, &shortage) : NULL;

  if (section && !bytes && fault)
    *fault = shortage ? OPF_UNPACK_NO_ROOM : OPF_UNPACK_DAMAGED;
  return bytes;
}

OpfBinary *opf_binary_mini_debug_info(const OpfBinary *binary)
{
  const OpfSection *section = opf_binary_section(binary, ".gnu_debugdata");
  lzma_ret result = LZMA_BUF_ERROR;

  /* The size is not stated in front, so guess until it fits. */
  for (gsize room = section ? section->size * 8 : G_MAXSIZE;
       result == LZMA_BUF_ERROR && section && room <= OPF_UNPACKED_LIMIT(section->size);
       room *= 4) {
    g_autofree guint8 *data = g_try_malloc(room);
    uint64_t memory = OPF_MAX_UNPACKED_BYTES;
    size_t read = 0, size = 0;
    if (!data)
      break;
    result = lzma_stream_buffer_decode(&memory, 0, NULL, section->data, &read, section->size, data,
                                       &size, room);
    if (result == LZMA_OK) {
      g_autoptr(GBytes) bytes = g_bytes_new_take(g_realloc(g_steal_pointer(&data), size), size);
      return opf_binary_new_from_bytes(bytes, opf_binary_path(binary), NULL);
    }
  }
  return NULL;
}
