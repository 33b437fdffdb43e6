#include "config.h"

#include "capture/chunk.h"

#include <glib/gi18n.h>
#include <zlib.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/limits.h"

static guint32 checksum(const guint8 *bytes, gsize size)
{
  return size ? (guint32)crc32_z(0, bytes, size) : 0;
}

static void put_u32(guint8 *at, guint32 value)
{
  value = GUINT32_TO_LE(value);
  memcpy(at, &value, sizeof value);
}

static guint32 get_u32(const guint8 *at)
{
  guint32 value;
  memcpy(&value, at, sizeof value);
  return GUINT32_FROM_LE(value);
}

/* Both kinds of header end in the checksum of their other bytes. */
static void seal(guint8 *header, gsize size)
{
  put_u32(header + size - 4, checksum(header, size - 4));
}

static gboolean is_sealed(const guint8 *header, gsize size)
{
  return get_u32(header + size - 4) == checksum(header, size - 4);
}

void opf_capture_header_encode(guint8 *header)
{
  /* The version takes the place of the string's NUL. */
  memcpy(header, OPF_CAPTURE_MAGIC, sizeof OPF_CAPTURE_MAGIC);
  put_u32(header + OPF_CAPTURE_MAGIC_SIZE, OPF_CAPTURE_VERSION);
  seal(header, OPF_CAPTURE_HEADER_SIZE);
}

gboolean opf_capture_header_check(const guint8 *start, gsize size, GError **error)
{
  if (size == 0 || memcmp(start, OPF_CAPTURE_MAGIC, MIN(size, OPF_CAPTURE_MAGIC_SIZE)) != 0)
    return opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT, _("This is not an Opflame capture"));
  if (size < OPF_CAPTURE_HEADER_SIZE)
    return opf_fail(error, OPF_ERROR_DAMAGED, _("The capture is cut off inside its header"));
  if (!is_sealed(start, OPF_CAPTURE_HEADER_SIZE))
    return opf_fail(error, OPF_ERROR_DAMAGED,
                    _("The capture’s header is damaged: its checksum is wrong"));

  guint32 version = get_u32(start + OPF_CAPTURE_MAGIC_SIZE);
  if (version > OPF_CAPTURE_VERSION)
    return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                    _("The capture is from a newer version of Opflame: it has format %u, and this "
                      "version reads up to format %u"),
                    version, OPF_CAPTURE_VERSION);
  return TRUE;
}

void opf_chunk_encode_header(const OpfChunk *chunk, guint8 *header)
{
  put_u32(header, (guint32)chunk->flags << 16 | chunk->type);
  put_u32(header + 4, chunk->packed_size);
  put_u32(header + 8, chunk->unpacked_size);
  put_u32(header + 12, checksum(chunk->packed, chunk->packed_size));
  seal(header, OPF_CHUNK_HEADER_SIZE);
}

gsize opf_chunk_padding(const OpfChunk *chunk)
{
  gsize least = ((gsize)chunk->unpacked_size + OPF_MAX_CHUNK_RATIO - 1) / OPF_MAX_CHUNK_RATIO;
  return least - MIN(least, OPF_CHUNK_HEADER_SIZE + (gsize)chunk->packed_size);
}

void opf_chunk_encode_padding(guint8 *padding, gsize size)
{
  memset(padding, 0, size);
  put_u32(padding, ZSTD_MAGIC_SKIPPABLE_START);
  put_u32(padding + 4, (guint32)size - OPF_CHUNK_LEAST_PADDING);
}

gboolean opf_chunk_check_limits(const OpfChunk *chunk, GError **error)
{
  if (chunk->unpacked_size <= OPF_MAX_CHUNK_BYTES && opf_chunk_padding(chunk) == 0)
    return TRUE;
  return opf_fail(error, OPF_ERROR_LIMIT,
                  _("A chunk unpacks to more than the limit of %zu MiB, or of %u times its size."),
                  OPF_MAX_CHUNK_BYTES / OPF_MIB, OPF_MAX_CHUNK_RATIO);
}

OpfChunkState opf_chunk_decode(const guint8 *start, gsize size, OpfChunk *chunk)
{
  if (size < OPF_CHUNK_HEADER_SIZE)
    return OPF_CHUNK_CUT;
  *chunk = (OpfChunk){.type = (guint16)get_u32(start),
                      .flags = (guint16)(get_u32(start) >> 16),
                      .packed_size = get_u32(start + 4),
                      .unpacked_size = get_u32(start + 8),
                      .packed = start + OPF_CHUNK_HEADER_SIZE};

  if (!is_sealed(start, OPF_CHUNK_HEADER_SIZE) ||
      chunk->packed_size > ZSTD_compressBound(OPF_MAX_CHUNK_BYTES))
    return OPF_CHUNK_DAMAGED;
  if (chunk->packed_size > size - OPF_CHUNK_HEADER_SIZE)
    return OPF_CHUNK_CUT;
  return get_u32(start + 12) == checksum(chunk->packed, chunk->packed_size) ? OPF_CHUNK_WHOLE
                                                                            : OPF_CHUNK_DAMAGED;
}
