#include "formats/perf-data/records.h"

#include "base/limits.h"
#include "formats/perf-data/header.h"
#include "perf/record.h"
#include "unwind/unwind.h"

/* Several times the largest record. */
#define BLOCK_BYTES (512 * OPF_KIB)

/* The kernel's types and perf's own stay well below this. */
#define TYPE_LIMIT 128
/* So many likely records in a row are no accident. */
#define RECORDS_TO_RESUME 4
#define PREFETCHED_AHEAD 2
#define PREFETCHED_BYTES ((gsize)512)

struct OpfRecordBlock {
  guint8 bytes[BLOCK_BYTES];
};

gboolean opf_record_take(OpfCursor *data, OpfRawRecord *record)
{
  OpfCursor peek = *data;
  guint64 payload = 0;

  record->type = opf_cursor_u32(&peek);
  opf_cursor_u16(&peek);
  guint16 size = opf_cursor_u16(&peek);
  if (record->type == OPF_PERF_TRACING_DATA)
    payload = opf_cursor_u32(&peek);
  else if (record->type == OPF_PERF_AUXTRACE)
    payload = opf_cursor_u64(&peek);

  gsize left = opf_cursor_left(data);
  if (peek.failed || size < OPF_PERF_HEADER_SIZE || size > left || payload > left - size)
    return FALSE;
  record->bytes = opf_cursor_slice(data, size + payload);
  return TRUE;
}

static gboolean has_impossible_size(OpfCursor data)
{
  opf_cursor_take(&data, offsetof(struct perf_event_header, size));
  return opf_cursor_u16(&data) < OPF_PERF_HEADER_SIZE && !data.failed;
}

static gboolean note_damage(OpfRecordWalk *walk, const guint8 *at)
{
  return opf_import_damaged_at(walk->import, at, OPF_MESSAGE("perf-record-size"));
}

static gboolean take_likely_record(OpfCursor *data)
{
  OpfRawRecord record;
  return opf_record_take(data, &record) && record.type > 0 && record.type < TYPE_LIMIT;
}

static gboolean starts_with_records(OpfCursor data)
{
  for (guint i = 0; i < RECORDS_TO_RESUME; i++)
    if (!take_likely_record(&data) || opf_cursor_left(&data) == 0)
      return i > 0 && opf_cursor_left(&data) == 0;
  return TRUE;
}

/* Only a record's size leads to the next one. After a bad size, the next is looked for. */
static void step_over_damage(OpfRecordWalk *walk)
{
  OpfCursor ahead = walk->data;

  if (walk->has_no_more_records || opf_cursor_left(&ahead) == 0 || take_likely_record(&ahead))
    return;
  for (ahead = walk->data; opf_cursor_take(&ahead, sizeof(guint32));) {
    if (starts_with_records(ahead)) {
      note_damage(walk, walk->data.at);
      walk->data = ahead;
      return;
    }
  }
  walk->has_no_more_records = TRUE;
}

/* A record may begin in one compressed record and end in the next, so its start moves along. */
static void renew_block(OpfRecordWalk *walk)
{
  OpfRecordBlock *block = g_rc_box_new(OpfRecordBlock);
  gsize left = opf_cursor_left(&walk->unpacked);

  if (walk->block) {
    memcpy(block->bytes, walk->unpacked.at, left);
    g_rc_box_release(walk->block);
  }
  walk->block = block;
  walk->unpacked = opf_cursor(block->bytes, left);
  walk->unpacked.swapped = walk->data.swapped;
}

static gboolean unpack_more(OpfRecordWalk *walk)
{
  if (has_impossible_size(walk->unpacked) || opf_cursor_left(&walk->unpacked) > G_MAXUINT16)
    return note_damage(walk, walk->last_in_file);
  if (!walk->block || walk->unpacked.end == walk->block->bytes + BLOCK_BYTES)
    renew_block(walk);

  guint8 *start = walk->block->bytes;
  ZSTD_outBuffer output = {start, BLOCK_BYTES, (gsize)(walk->unpacked.end - start)};
  if (ZSTD_isError(ZSTD_decompressStream(walk->unpacker, &output, &walk->packed)))
    return opf_import_damaged_at(walk->import, walk->last_in_file,
                                 OPF_MESSAGE("perf-record-packed"));
  walk->unpacked.end = start + output.pos;
  walk->may_have_more = output.pos == output.size;
  return TRUE;
}

static void begin_unpacking(OpfRecordWalk *walk, const OpfRawRecord *record)
{
  OpfCursor body = record->bytes;

  opf_cursor_take(&body, OPF_PERF_HEADER_SIZE);
  /* The newer type is padded, so it states its size. */
  if (record->type == OPF_PERF_COMPRESSED2)
    body = opf_cursor_slice(&body, opf_cursor_u64(&body));
  if (!walk->unpacker)
    walk->unpacker = ZSTD_createDStream();
  walk->packed = (ZSTD_inBuffer){body.at, opf_cursor_left(&body), 0};
}

/* Real records differ in their times at least, so they cannot shrink without bound. */
static gboolean count_unpacked(OpfRecordWalk *walk, const OpfRawRecord *record)
{
  const OpfImport *import = walk->import;
  /* Of the part that was read, so that a bomb is refused at its start. */
  guint64 size = (guint64)((double)(walk->data.at - import->data) / (double)import->size *
                           (double)import->contents.stored_size);

  walk->n_unpacked++;
  walk->unpacked_bytes += opf_cursor_left(&record->bytes);
  walk->is_past_limit =
      walk->n_unpacked > OPF_MAX_RECORDS_PER_BYTE * size ||
      walk->unpacked_bytes > OPF_FREE_UNPACKED_BYTES + OPF_MAX_PERF_UNPACK_RATIO * size;
  return !walk->is_past_limit;
}

/* Samples with copies of the stack lie far apart, so each would wait for memory in turn. The next
 * ones mostly have the size of the last. */
static void prefetch_samples(const OpfCursor *data, gsize size)
{
  if (size < PREFETCHED_BYTES || opf_cursor_left(data) < (PREFETCHED_AHEAD + 1) * size)
    return;
  for (gsize at = 0; at < PREFETCHED_BYTES; at += OPF_CACHE_LINE_BYTES)
    __builtin_prefetch(data->at + PREFETCHED_AHEAD * size - OPF_CACHE_LINE_BYTES + at, 0, 1);
}

gboolean opf_record_walk_next(OpfRecordWalk *walk, OpfRawRecord *record)
{
  for (;;) {
    record->block = walk->block;
    if (walk->block && opf_record_take(&walk->unpacked, record))
      return count_unpacked(walk, record);
    if (walk->may_have_more || walk->packed.pos < walk->packed.size) {
      if (!unpack_more(walk))
        return FALSE;
      continue;
    }

    record->block = NULL;
    /* Compressed records are one stream, which cannot be entered in the middle. */
    if (!walk->unpacker)
      step_over_damage(walk);
    walk->last_in_file = walk->data.at;
    if (!opf_record_take(&walk->data, record))
      break;
    if (record->type == PERF_RECORD_SAMPLE)
      prefetch_samples(&walk->data, opf_cursor_left(&record->bytes));
    if (record->type != OPF_PERF_COMPRESSED && record->type != OPF_PERF_COMPRESSED2)
      return TRUE;
    begin_unpacking(walk, record);
  }
  if (has_impossible_size(walk->data))
    return note_damage(walk, walk->data.at);
  walk->is_cut = opf_cursor_left(&walk->data) > 0;
  return FALSE;
}

void opf_record_walk_clear(OpfRecordWalk *walk)
{
  ZSTD_freeDStream(walk->unpacker);
  g_clear_pointer(&walk->block, g_rc_box_release);
}
