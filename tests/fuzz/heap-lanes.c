/* What a program can write to the memory that it shares with the recorder. */
#include "fuzz/targets.h"
#include "heap/blocks.h"
#include "heap/lanes.h"
#include "model/merger.h"

#define NOW 1000000000

typedef struct {
  const OpfHeapHeader *shared;
  OpfHeapTally *tally;
  OpfBlocks *blocks;
} Heap;

static void take(const OpfHeapRecord *record, OpfCursor payload, gpointer data)
{
  const Heap *heap = data;
  const guint8 *lanes = (const guint8 *)heap->shared + OPF_HEAP_HEADER_BYTES;
  OpfSiteId site = opf_heap_tally_site(heap->tally, record->caller.pc % 2, OPF_NONE);

  g_assert_true(payload.at > lanes && payload.end <= lanes + OPF_HEAP_LANES * OPF_HEAP_LANE_BYTES);
  g_assert_cmpuint(opf_cursor_left(&payload), <=, OPF_HEAP_PAYLOAD_BYTES);
  opf_heap_tally_advance(heap->tally, record->time);
  if (record->kind == OPF_HEAP_ALLOCATE)
    opf_blocks_allocate(heap->blocks, record, site);
  else if (record->kind == OPF_HEAP_FREE)
    opf_blocks_release(heap->blocks, record);
  else if (record->kind == OPF_HEAP_MAP)
    opf_blocks_map(heap->blocks, record, site);
  else if (record->kind == OPF_HEAP_UNMAP)
    opf_blocks_unmap(heap->blocks, record->address, record->size, record->released_at);
  else if (record->kind == OPF_HEAP_EXIT)
    opf_blocks_leave(heap->blocks);
}

static void write_lane(OpfLaneReader *reader, guint lane, OpfCursor *input)
{
  guint64 tail = OPF_HEAP_LANE_BYTES - 8 * (guint64)opf_cursor_u8(input);
  guint64 error = opf_cursor_u64(input), size = opf_cursor_u16(input);
  OpfCursor bytes = opf_cursor_slice(input, MIN(size, opf_cursor_left(input)));

  reader->lanes[lane].tail = tail;
  reader->shared->lanes[lane].head = tail + opf_cursor_left(&bytes) + error;
  while (opf_cursor_left(&bytes) > 0)
    opf_heap_lane_bytes(reader->shared, lane)[tail++ % OPF_HEAP_LANE_BYTES] = opf_cursor_u8(&bytes);
}

void opf_fuzz_heap_lanes(const guint8 *data, gsize size)
{
  static OpfHeapHeader *shared;
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfHeapTally) tally = opf_heap_tally_new(builder, 0);
  g_autoptr(OpfBlocks) blocks = opf_blocks_new(tally);
  OpfCursor input = opf_cursor(data, size);

  shared = shared ?: g_aligned_alloc0(1, OPF_HEAP_SHARED_BYTES, G_ALIGNOF(OpfHeapHeader));
  OpfLaneReader reader = {shared};
  opf_builder_add(builder, OPF_TABLE_PROCESSES, &(OpfProcess){.run = OPF_NONE, .parent = OPF_NONE});
  for (guint lane = 0; lane < OPF_HEAP_LANES; lane += OPF_HEAP_LANES - 1) {
    opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){0});
    write_lane(&reader, lane, &input);
  }
  shared->sequence = opf_cursor_u8(&input);
  opf_lane_reader_begin(&reader, NOW);
  opf_lane_reader_read(&reader, NOW, take, &(Heap){shared, tally, blocks});
  opf_blocks_report_leaks(blocks);
  opf_heap_tally_finish(tally);

  /* Whatever came, the capture must be one that opens. */
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  g_autoptr(OpfBuilder) copy = opf_builder_new();
  g_autoptr(OpfMerger) merger = opf_merger_new(copy, 0);
  g_assert_true(opf_merger_put_profile(merger, profile));
}
