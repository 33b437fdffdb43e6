#include "config.h"

#include "capture/reader.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <zstd.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/limits.h"
#include "base/memory.h"
#include "capture/chunk.h"
#include "capture/codec.h"
#include "model/room.h"

#define READ_BYTES OPF_MIB
/* So few bytes of the magic could start some other file. */
#define LEAST_MAGIC 4
/* A capture's start is worth showing alone if the whole is so many times as large. */
#define START_SAMPLES 1000000
#define WHOLE_PER_START 8

typedef struct {
  OpfBuilder *builder;
  OpfMerger *merger; /* of the open segment; NULL between segments */
  ZSTD_DCtx *decompressor;
  GByteArray *content;
  guint64 offset;
  guint64 segment_start, segment_length; /* in time */
  guint64 start_ends_before; /* the offset before which reading may stop with START_SAMPLES */
  gboolean summary_only;
  gboolean has_rows;
  gboolean has_unfinished_segment;
  gboolean damaged;
} Parser;

struct OpfCaptureFollower {
  Parser parser;
  OpfFd fd;
  GByteArray *unparsed;
};

static Parser parser_new(void)
{
  return (Parser){.builder = opf_builder_new(),
                  .decompressor = ZSTD_createDCtx(),
                  .content = g_byte_array_new()};
}

static void parser_clear(Parser *parser)
{
  g_clear_pointer(&parser->merger, opf_merger_free);
  opf_builder_free(parser->builder);
  ZSTD_freeDCtx(parser->decompressor);
  g_byte_array_unref(parser->content);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_clear)

static void begin_segment(Parser *parser)
{
  parser->has_unfinished_segment |= parser->merger != NULL;
  g_clear_pointer(&parser->merger, opf_merger_free);
  parser->segment_start += parser->segment_length;
  parser->segment_length = 0;
  parser->merger = opf_merger_new(parser->builder, (gint64)parser->segment_start);
}

static gboolean is_known(guint16 type)
{
  return (type >= OPF_CHUNK_BEGIN && type <= OPF_CHUNK_SAMPLES) ||
         (type >= OPF_CHUNK_ROWS && type < OPF_CHUNK_ROWS + OPF_N_TABLES);
}

/* Spans refer to processes and threads. */
static gboolean is_in_summary(OpfTable table)
{
  return table == OPF_TABLE_RUNS || table == OPF_TABLE_EVENTS || table == OPF_TABLE_WARNINGS ||
         table == OPF_TABLE_LABELS || table == OPF_TABLE_SPANS || table == OPF_TABLE_PROCESSES ||
         table == OPF_TABLE_THREADS;
}

static gboolean has_room_for(const Parser *parser, OpfCursor content, gboolean holds_samples,
                             GError **error)
{
  if (holds_samples)
    opf_cursor_varint(&content); /* the event */
  guint64 count = opf_cursor_varint(&content);
  return opf_builder_check_room(parser->builder, holds_samples ? 0 : count,
                                holds_samples ? count : 0, error);
}

/* Returns FALSE if the chunk makes no sense, or with `error` if there is no room for it. */
static gboolean apply_chunk(Parser *parser, const OpfChunk *chunk, GError **error)
{
  OpfTable table = chunk->type - OPF_CHUNK_ROWS;

  if (chunk->type == OPF_CHUNK_BEGIN) {
    begin_segment(parser);
    return TRUE;
  }
  if (!parser->merger)
    return FALSE;
  if (chunk->type == OPF_CHUNK_END) {
    g_clear_pointer(&parser->merger, opf_merger_free);
    parser->has_rows = TRUE;
    return TRUE;
  }
  if (parser->summary_only && (chunk->type == OPF_CHUNK_SAMPLES || !is_in_summary(table)))
    return TRUE;

  /* Once unpacked, and once more for the names and source files that are kept. */
  if (!opf_memory_check(2 * (guint64)chunk->unpacked_size, error))
    return FALSE;
  g_byte_array_set_size(parser->content, chunk->unpacked_size);
  if (ZSTD_decompressDCtx(parser->decompressor, parser->content->data, chunk->unpacked_size,
                          chunk->packed, chunk->packed_size) != chunk->unpacked_size)
    return FALSE;
  OpfCursor content = opf_cursor(parser->content->data, chunk->unpacked_size);
  if (!has_room_for(parser, content, chunk->type == OPF_CHUNK_SAMPLES, error))
    return FALSE;
  gboolean applied = chunk->type == OPF_CHUNK_SAMPLES
                         ? opf_decode_samples(content, parser->merger, &parser->segment_length)
                         : opf_decode_rows(content, table, parser->merger, &parser->segment_length);
  parser->has_rows |= applied;
  return applied;
}

/* At a chunk that could not be taken. Damage is no error, as what came before it is shown. */
static gboolean stop(Parser *parser, GError *shortage, GError **error)
{
  if (shortage) {
    g_propagate_error(error, shortage);
    return FALSE;
  }
  parser->damaged = TRUE;
  return !parser->merger || opf_merger_check_limits(parser->merger, error);
}

static gboolean has_read_start(const Parser *parser)
{
  return parser->offset < parser->start_ends_before &&
         opf_builder_count_samples(parser->builder) >= START_SAMPLES;
}

/* Takes the whole chunks at the start of `bytes`. */
static gboolean parse(Parser *parser, OpfCursor *bytes, const OpfProgress *progress, GError **error)
{
  guint64 total = parser->offset + opf_cursor_left(bytes);

  if (parser->offset == 0) {
    if (!opf_capture_header_check(bytes->at, opf_cursor_left(bytes), error))
      return FALSE;
    opf_cursor_take(bytes, OPF_CAPTURE_HEADER_SIZE);
    parser->offset = OPF_CAPTURE_HEADER_SIZE;
  }
  while (!parser->damaged && !has_read_start(parser)) {
    OpfChunk chunk;
    OpfChunkState state = opf_chunk_decode(bytes->at, opf_cursor_left(bytes), &chunk);
    if (state == OPF_CHUNK_CUT)
      break;
    if (state == OPF_CHUNK_WHOLE && !is_known(chunk.type) &&
        (chunk.flags & OPF_CHUNK_MUST_UNDERSTAND))
      return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                      _("The capture is from a newer version of Opflame: this version does not "
                        "know its chunks of type %u"),
                      chunk.type);
    if (state == OPF_CHUNK_WHOLE && is_known(chunk.type) && !opf_chunk_check_limits(&chunk, error))
      return FALSE;
    GError *shortage = NULL;
    if (state == OPF_CHUNK_DAMAGED ||
        (is_known(chunk.type) && !apply_chunk(parser, &chunk, &shortage)))
      return stop(parser, shortage, error);
    opf_cursor_take(bytes, OPF_CHUNK_HEADER_SIZE + chunk.packed_size);
    parser->offset += OPF_CHUNK_HEADER_SIZE + chunk.packed_size;
    if (!opf_progress_step(progress, parser->offset, total, error))
      return FALSE;
  }
  return TRUE;
}

static OpfProfile *conclude(Parser *parser, gsize n_unparsed, GError **error)
{
  if (!parser->has_rows) {
    if (parser->damaged)
      opf_fail(error, OPF_ERROR_DAMAGED, _("The capture is damaged at byte %zu"),
               (gsize)parser->offset);
    else
      opf_fail(error, OPF_ERROR_DAMAGED, _("The capture is cut off before its first data"));
    return NULL;
  }
  if (parser->damaged)
    opf_builder_warn(parser->builder, NULL, "damaged/capture %zu", (gsize)parser->offset);
  else if (has_read_start(parser))
    opf_builder_warn(parser->builder, NULL, "partly-read");
  else if (parser->merger || parser->has_unfinished_segment || n_unparsed > 0)
    opf_builder_warn(parser->builder, NULL, "ended-early/capture");
  return opf_builder_snapshot(parser->builder);
}

gboolean opf_capture_recognise(const guint8 *start, gsize size)
{
  return size >= LEAST_MAGIC &&
         memcmp(start, OPF_CAPTURE_MAGIC, MIN(size, OPF_CAPTURE_MAGIC_SIZE)) == 0;
}

static OpfProfile *read_bytes(Parser *parser, GBytes *bytes, const OpfProgress *progress,
                              GError **error)
{
  OpfCursor cursor = opf_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

  return parse(parser, &cursor, progress, error) ? conclude(parser, opf_cursor_left(&cursor), error)
                                                 : NULL;
}

OpfProfile *opf_capture_read(GBytes *bytes, const OpfProgress *progress, GError **error)
{
  g_auto(Parser) parser = parser_new();
  return read_bytes(&parser, bytes, progress, error);
}

OpfProfile *opf_capture_read_start(GBytes *bytes, const OpfProgress *progress, GError **error)
{
  g_auto(Parser) parser = parser_new();

  parser.start_ends_before = g_bytes_get_size(bytes) / WHOLE_PER_START;
  return read_bytes(&parser, bytes, progress, error);
}

OpfCaptureFollower *opf_capture_follower_new_for_stream(void)
{
  OpfCaptureFollower *follower = g_new(OpfCaptureFollower, 1);
  *follower = (OpfCaptureFollower){parser_new(), -1, g_byte_array_new()};
  return follower;
}

OpfCaptureFollower *opf_capture_follower_new(const char *path, GError **error)
{
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) {
    int cause = errno;
    g_autofree char *name = g_filename_display_name(path);
    opf_fail_errno(error, cause, _("Cannot open “%s”"), name);
    return NULL;
  }
  OpfCaptureFollower *follower = opf_capture_follower_new_for_stream();
  follower->fd = fd;
  return follower;
}

void opf_capture_follower_free(OpfCaptureFollower *follower)
{
  parser_clear(&follower->parser);
  opf_fd_clear(&follower->fd);
  g_byte_array_unref(follower->unparsed);
  g_free(follower);
}

static gboolean parse_pending(OpfCaptureFollower *follower, GError **error)
{
  GByteArray *unparsed = follower->unparsed;
  OpfCursor cursor = opf_cursor(unparsed->data, unparsed->len);
  gboolean parsed = parse(&follower->parser, &cursor, NULL, error);

  g_byte_array_remove_range(unparsed, 0, unparsed->len - (guint)opf_cursor_left(&cursor));
  return parsed;
}

static gboolean catch_up(OpfCaptureFollower *follower, GError **error)
{
  GByteArray *unparsed = follower->unparsed;
  gssize n_read;

  do {
    guint kept = unparsed->len;
    g_byte_array_set_size(unparsed, kept + READ_BYTES);
    n_read = read(follower->fd, unparsed->data + kept, READ_BYTES);
    g_byte_array_set_size(unparsed, kept + (guint)MAX(n_read, 0));
    if (n_read < 0)
      return opf_fail_errno(error, errno, _("Cannot read the capture"));
    if (!parse_pending(follower, error))
      return FALSE;
  } while (n_read > 0 && !follower->parser.damaged);
  return TRUE;
}

OpfProfile *opf_capture_follower_update(OpfCaptureFollower *follower, GError **error)
{
  if (!catch_up(follower, error))
    return NULL;
  return follower->parser.damaged ? conclude(&follower->parser, 0, error)
                                  : opf_builder_snapshot(follower->parser.builder);
}

OpfProfile *opf_capture_follower_take(OpfCaptureFollower *follower, const guint8 *bytes, gsize size,
                                      GError **error)
{
  Parser *parser = &follower->parser;

  /* What came before the damage has been returned by now. */
  if (parser->damaged) {
    opf_fail(error, OPF_ERROR_DAMAGED, _("The capture is damaged at byte %zu"),
             (gsize)parser->offset);
    return NULL;
  }
  g_byte_array_append(follower->unparsed, bytes, (guint)size);
  if ((parser->offset > 0 || follower->unparsed->len >= OPF_CAPTURE_HEADER_SIZE) &&
      !parse_pending(follower, error))
    return NULL;
  /* No chunk is so large, whatever its header promises. */
  parser->damaged |= follower->unparsed->len > 2 * OPF_MAX_CHUNK_BYTES;
  OpfProfile *snapshot = opf_builder_snapshot(parser->builder);
  opf_builder_drop_samples(parser->builder);
  return snapshot;
}

gboolean opf_capture_follower_is_whole(const OpfCaptureFollower *follower)
{
  const Parser *parser = &follower->parser;
  return parser->has_rows && !parser->merger && !parser->damaged && follower->unparsed->len == 0;
}

OpfProfile *opf_capture_read_summary(const char *path, GError **error)
{
  g_autoptr(OpfCaptureFollower) follower = opf_capture_follower_new(path, error);
  if (!follower)
    return NULL;
  follower->parser.summary_only = TRUE;
  return catch_up(follower, error) ? conclude(&follower->parser, follower->unparsed->len, error)
                                   : NULL;
}
