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

typedef struct {
  gboolean is_compressed;
  guint32 method;
  OpfCursor bytes; /* has failed if the header is damaged, or states too large a size */
  guint64 size;
} Stored;

static Stored read_stored(const OpfBinary *binary, const OpfSection *section)
{
  Stored stored = {TRUE, ELFCOMPRESS_ZLIB, opf_binary_cursor(binary, section->data, section->size)};
  OpfCursor *cursor = &stored.bytes;

  if (section->flags & SHF_COMPRESSED) {
    guint word = opf_binary_address_size(binary);
    stored.method = opf_cursor_u32(cursor);
    opf_cursor_take(cursor, word - 4);
    stored.size = opf_cursor_sized(cursor, word);
    opf_cursor_take(cursor, word);
  } else if (g_str_has_prefix(section->name, ".z")) {
    opf_cursor_take(cursor, strlen("ZLIB"));
    cursor->swapped = G_BYTE_ORDER != G_BIG_ENDIAN;
    stored.size = opf_cursor_u64(cursor);
  } else {
    return (Stored){.bytes = *cursor, .size = opf_cursor_left(cursor)};
  }
  cursor->failed |= stored.size > OPF_UNPACKED_LIMIT(opf_cursor_left(cursor));
  return stored;
}

static gboolean unpack_stored(const Stored *stored, void *data)
{
  gsize length = opf_cursor_left(&stored->bytes);

  if (!stored->is_compressed) {
    memcpy(data, stored->bytes.at, length);
    return TRUE;
  }
  if (stored->method == COMPRESS_ZSTD)
    return ZSTD_decompress(data, stored->size, stored->bytes.at, length) == stored->size;
  if (stored->method != ELFCOMPRESS_ZLIB)
    return FALSE;

  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
  gboolean whole = inflater && libdeflate_zlib_decompress(inflater, stored->bytes.at, length, data,
                                                          stored->size, NULL) == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor(inflater);
  return whole;
}

static GBytes *unpack_section(const OpfBinary *binary, const OpfSection *section, GError **error)
{
  Stored stored = read_stored(binary, section);

  if (!stored.is_compressed) {
    GBytes *contents = opf_binary_contents(binary);
    const guint8 *start = g_bytes_get_data(contents, NULL);
    return g_bytes_new_from_bytes(contents, (gsize)(section->data - start), section->size);
  }
  if (stored.bytes.failed || (stored.size > WORTH_A_CHECK && !opf_memory_check(stored.size, error)))
    return NULL;

  g_autofree void *data = g_try_malloc(stored.size);
  return data && unpack_stored(&stored, data)
             ? g_bytes_new_take(g_steal_pointer(&data), stored.size)
             : NULL;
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

gsize opf_binary_unpacked_size(const OpfBinary *binary, const char *name)
{
  const OpfSection *section = find_debug_section(binary, name);
  Stored stored = section ? read_stored(binary, section) : (Stored){0};

  return stored.bytes.failed ? 0 : stored.size;
}

gboolean opf_binary_unpack_to(const OpfBinary *binary, const char *name, void *data)
{
  Stored stored = read_stored(binary, find_debug_section(binary, name));
  return unpack_stored(&stored, data);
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
