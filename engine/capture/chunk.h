/* The framing of a capture: its header and its chunks. Private to engine/capture. */
#pragma once

#include <glib.h>

#define OPF_CAPTURE_MAGIC "\x89OPFLAM\n"
#define OPF_CAPTURE_MAGIC_SIZE 8
#define OPF_CAPTURE_VERSION 2
#define OPF_CAPTURE_HEADER_SIZE 16
#define OPF_CHUNK_HEADER_SIZE 20
#define OPF_CHUNK_LEAST_PADDING 8

typedef enum {
  OPF_CHUNK_BEGIN = 1,
  OPF_CHUNK_END = 2,
  OPF_CHUNK_SAMPLES = 3,
  OPF_CHUNK_ROWS = 0x100, /* plus the OpfTable */
} OpfChunkType;

#define OPF_CHUNK_MUST_UNDERSTAND 1

typedef struct {
  guint16 type;
  guint16 flags;
  guint32 packed_size;
  guint32 unpacked_size;
  const guint8 *packed;
} OpfChunk;

typedef enum {
  OPF_CHUNK_WHOLE,
  OPF_CHUNK_CUT,
  OPF_CHUNK_DAMAGED,
} OpfChunkState;

void opf_capture_header_encode(guint8 *header);

/* Checks the first `size` bytes of a file. */
gboolean opf_capture_header_check(const guint8 *start, gsize size, GError **error);

void opf_chunk_encode_header(const OpfChunk *chunk, guint8 *header);

/* The bytes by which the chunk is too small for what it unpacks to. */
gsize opf_chunk_padding(const OpfChunk *chunk);

/* Writes a frame that zstd skips. `size` is at least OPF_CHUNK_LEAST_PADDING. */
void opf_chunk_encode_padding(guint8 *padding, gsize size);

/* Fails with OPF_ERROR_LIMIT unless the chunk may be unpacked. */
gboolean opf_chunk_check_limits(const OpfChunk *chunk, GError **error);

/* Finds and checks the chunk at the start of `size` bytes. */
OpfChunkState opf_chunk_decode(const guint8 *start, gsize size, OpfChunk *chunk);
