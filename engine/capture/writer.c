#include "config.h"

#include "capture/writer.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>
#include <zstd.h>

#include "base/error.h"
#include "capture/chunk.h"
#include "capture/codec.h"
#include "model/changes.h"

#define COMPRESSION_LEVEL 3

struct OpfCaptureWriter {
  int fd;
  ZSTD_CCtx *compressor;
  GByteArray *pending;
  OpfProfile *previous;
  guint64 size;
  int failure; /* an errno; nothing may follow a chunk that was written in part */
};

static void flush(OpfCaptureWriter *writer)
{
  for (guint done = 0; done < writer->pending->len && !writer->failure;) {
    gssize written = write(writer->fd, writer->pending->data + done, writer->pending->len - done);
    if (written >= 0) {
      done += (guint)written;
      writer->size += (guint64)written;
    } else if (errno != EINTR) {
      writer->failure = errno;
    }
  }
  g_byte_array_set_size(writer->pending, 0);
}

static gboolean flush_and_check(OpfCaptureWriter *writer, GError **error)
{
  flush(writer);
  return !writer->failure || opf_fail_errno(error, writer->failure, _("Cannot write the capture"));
}

static void add_chunk(OpfCaptureWriter *writer, guint16 type, const void *content, gsize size)
{
  GByteArray *pending = writer->pending;
  guint start = pending->len;
  gsize room = size ? ZSTD_compressBound(size) : 0;

  g_byte_array_set_size(pending, start + OPF_CHUNK_HEADER_SIZE + (guint)room);
  guint8 *packed = pending->data + start + OPF_CHUNK_HEADER_SIZE;
  gsize packed_size =
      size ? ZSTD_compressCCtx(writer->compressor, packed, room, content, size, COMPRESSION_LEVEL)
           : 0;
  if (ZSTD_isError(packed_size)) {
    writer->failure = ENOMEM;
    return;
  }
  OpfChunk chunk = {type, OPF_CHUNK_MUST_UNDERSTAND, (guint32)packed_size, (guint32)size, packed};
  /* Only content that packs to a small part of `room` needs padding. */
  if (opf_chunk_padding(&chunk) > 0) {
    gsize padding = MAX(opf_chunk_padding(&chunk), OPF_CHUNK_LEAST_PADDING);
    opf_chunk_encode_padding(packed + packed_size, padding);
    chunk.packed_size += (guint32)padding;
  }
  opf_chunk_encode_header(&chunk, pending->data + start);
  g_byte_array_set_size(pending, start + OPF_CHUNK_HEADER_SIZE + chunk.packed_size);
}

static void add_encoded(OpfCaptureWriter *writer, guint16 type, OpfEncoder *encoder,
                        OpfEventId event)
{
  if (encoder->n_rows == 0)
    return;
  gboolean more_may_follow = opf_encoder_is_full(encoder);
  g_autoptr(GBytes) content = opf_encoder_take(encoder, event);
  add_chunk(writer, type, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
  if (more_may_follow)
    flush(writer);
}

OpfCaptureWriter *opf_capture_writer_new(int fd, OpfCaptureStart start)
{
  OpfCaptureWriter *writer = g_new0(OpfCaptureWriter, 1);

  writer->fd = fd;
  writer->compressor = ZSTD_createCCtx();
  writer->pending = g_byte_array_new();
  if (start == OPF_CAPTURE_NEW) {
    g_byte_array_set_size(writer->pending, OPF_CAPTURE_HEADER_SIZE);
    opf_capture_header_encode(writer->pending->data);
  } else {
    writer->size = (guint64)MAX(0, lseek(fd, 0, SEEK_CUR));
  }
  add_chunk(writer, OPF_CHUNK_BEGIN, NULL, 0);
  return writer;
}

void opf_capture_writer_free(OpfCaptureWriter *writer)
{
  ZSTD_freeCCtx(writer->compressor);
  g_byte_array_unref(writer->pending);
  g_clear_pointer(&writer->previous, opf_profile_unref);
  g_free(writer);
}

static void add_table(OpfCaptureWriter *writer, const OpfProfile *snapshot, OpfTable table)
{
  OpfEncoder encoder = {0};

  for (guint32 i = 0;
       (i = opf_profile_next_change(writer->previous, snapshot, table, i)) != OPF_NONE; i++) {
    opf_encoder_add_row(&encoder, table, i, opf_profile_row(snapshot, table, i));
    if (opf_encoder_is_full(&encoder))
      add_encoded(writer, OPF_CHUNK_ROWS + table, &encoder, OPF_NONE);
  }
  add_encoded(writer, OPF_CHUNK_ROWS + table, &encoder, OPF_NONE);
}

static void add_samples(OpfCaptureWriter *writer, const OpfSamples *samples, OpfEventId event)
{
  OpfEncoder encoder = {0};

  for (gsize i = 0; i < samples->length; i++) {
    OpfSample sample = opf_samples_get(samples, i);
    opf_encoder_add_sample(&encoder, &sample);
    if (opf_encoder_is_full(&encoder))
      add_encoded(writer, OPF_CHUNK_SAMPLES, &encoder, event);
  }
  add_encoded(writer, OPF_CHUNK_SAMPLES, &encoder, event);
}

gboolean opf_capture_writer_add(OpfCaptureWriter *writer, const OpfProfile *snapshot,
                                GError **error)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    add_table(writer, snapshot, table);
  for (OpfEventId event = 0; event < snapshot->n_events; event++)
    add_samples(writer, &snapshot->samples[event], event);
  g_clear_pointer(&writer->previous, opf_profile_unref);
  writer->previous = opf_profile_ref(snapshot);
  return flush_and_check(writer, error);
}

gboolean opf_capture_writer_finish(OpfCaptureWriter *writer, GError **error)
{
  add_chunk(writer, OPF_CHUNK_END, NULL, 0);
  return flush_and_check(writer, error);
}

guint64 opf_capture_writer_size(const OpfCaptureWriter *writer)
{
  return writer->size;
}

gboolean opf_capture_write(const OpfProfile *profile, int fd, GError **error)
{
  g_autoptr(OpfCaptureWriter) writer = opf_capture_writer_new(fd, OPF_CAPTURE_NEW);
  return opf_capture_writer_add(writer, profile, error) && opf_capture_writer_finish(writer, error);
}
