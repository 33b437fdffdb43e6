#include "heap/blocks.h"

/* More than any machine has, and little enough to be summed. */
#define MOST_BYTES ((guint64)1 << 48)
#define SAMPLES_TO_OUTLIVE 3

/* A block that stands for many others is right on average, but not at each moment: a loop that
 * frees every block at once would seem to have a peak of one whole sample. So a block is young, and
 * counts only with its own size, until its thread has gone on to allocate as much as it stands for.
 */
typedef struct {
  GQueue young;
  guint64 bytes, n_samples; /* that the thread has allocated */
} Nursery;

typedef struct {
  guint64 address, size;
  guint64 weight, counted; /* the second is its part in the tally */
  guint64 sequence, interval;
  OpfSiteId site;

  Nursery *nursery; /* while it is young */
  GList link;
  guint64 grown_at_bytes, grown_at_samples;
} Block;

struct OpfBlocks {
  OpfHeapTally *tally;
  GHashTable *blocks;    /* by address */
  GTree *mappings;       /* of blocks, which do not overlap */
  GHashTable *nurseries; /* by tid */
  gboolean is_leaving;
};

static int compare_addresses(gconstpointer a, gconstpointer b, gpointer unused)
{
  guint64 first = *(const guint64 *)a, second = *(const guint64 *)b;
  return (first > second) - (first < second);
}

OpfBlocks *opf_blocks_new(OpfHeapTally *tally)
{
  OpfBlocks *blocks = g_new(OpfBlocks, 1);

  *blocks = (OpfBlocks){tally, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        g_tree_new_full(compare_addresses, NULL, NULL, g_free),
                        g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  return blocks;
}

void opf_blocks_free(OpfBlocks *blocks)
{
  g_hash_table_unref(blocks->blocks);
  g_tree_unref(blocks->mappings);
  g_hash_table_unref(blocks->nurseries);
  g_free(blocks);
}

static void count_as(const OpfBlocks *blocks, Block *block, guint64 bytes)
{
  bytes = blocks->is_leaving ? 0 : bytes;
  if (bytes != block->counted)
    opf_heap_tally_change(blocks->tally, block->site, (gint64)(bytes - block->counted),
                          (bytes > 0) - (block->counted > 0));
  block->counted = bytes;
}

static void leave_nursery(Block *block)
{
  if (block->nursery)
    g_queue_unlink(&g_steal_pointer(&block->nursery)->young, &block->link);
}

static void nurse(OpfBlocks *blocks, guint32 tid, Block *block)
{
  Nursery *nursery = g_hash_table_lookup(blocks->nurseries, GUINT_TO_POINTER(tid));

  if (!nursery)
    g_hash_table_insert(blocks->nurseries, GUINT_TO_POINTER(tid), nursery = g_new0(Nursery, 1));
  nursery->bytes += block->weight;
  nursery->n_samples++;
  for (Block *oldest; (oldest = g_queue_peek_head(&nursery->young)) &&
                      nursery->bytes >= oldest->grown_at_bytes &&
                      nursery->n_samples >= oldest->grown_at_samples;) {
    leave_nursery(oldest);
    count_as(blocks, oldest, oldest->weight);
  }
  if (block->weight > block->size) {
    block->nursery = nursery;
    block->link.data = block;
    block->grown_at_bytes = nursery->bytes + block->weight;
    block->grown_at_samples = nursery->n_samples + SAMPLES_TO_OUTLIVE;
    g_queue_push_tail_link(&nursery->young, &block->link);
  }
}

static Block *new_block(const OpfBlocks *blocks, const OpfHeapRecord *record, OpfSiteId site,
                        guint64 weight)
{
  Block *block = g_new(Block, 1);
  guint64 size = MIN(record->size, MOST_BYTES);

  /* An empty block is sampled as if it had one byte. */
  weight = CLAMP(weight, MAX(size, 1), MOST_BYTES);
  opf_heap_tally_allocation(blocks->tally, site, size ? weight : 0,
                            (double)weight / (double)MAX(size, 1));
  *block = (Block){record->address,
                   size,
                   size ? weight : 0,
                   0,
                   record->sequence,
                   opf_heap_tally_interval(blocks->tally),
                   site};
  return block;
}

static void remove_block(OpfBlocks *blocks, Block *block)
{
  leave_nursery(block);
  count_as(blocks, block, 0);
  g_hash_table_remove(blocks->blocks, GSIZE_TO_POINTER(block->address));
}

void opf_blocks_allocate(OpfBlocks *blocks, const OpfHeapRecord *record, OpfSiteId site)
{
  Block *stale = g_hash_table_lookup(blocks->blocks, GSIZE_TO_POINTER(record->address));

  if (stale)
    remove_block(blocks, stale);
  Block *block = new_block(blocks, record, site, record->weight);
  g_hash_table_insert(blocks->blocks, GSIZE_TO_POINTER(block->address), block);
  nurse(blocks, record->tid, block);
  count_as(blocks, block, block->size);
}

void opf_blocks_release(OpfBlocks *blocks, const OpfHeapRecord *record)
{
  Block *block = g_hash_table_lookup(blocks->blocks, GSIZE_TO_POINTER(record->address));

  if (!block || block->sequence >= record->released_at)
    return;
  if (record->is_temporary)
    opf_heap_tally_temporary(blocks->tally, block->site,
                             block->size ? (double)block->weight / (double)block->size : 1);
  remove_block(blocks, block);
}

static void resize_mapping(const OpfBlocks *blocks, Block *mapping, guint64 size)
{
  count_as(blocks, mapping, mapping->weight = mapping->size = size);
}

/* Takes the range from `start` to `end` out of a mapping that overlaps it. */
static void cut_mapping(OpfBlocks *blocks, Block *mapping, guint64 start, guint64 end)
{
  Block rest = *mapping;

  resize_mapping(blocks, mapping, start > mapping->address ? start - mapping->address : 0);
  if (mapping->size == 0)
    g_tree_remove(blocks->mappings, &rest.address);
  if (rest.address + rest.size > end) {
    Block *after = g_memdup2(&rest, sizeof rest);
    after->address = end;
    after->counted = 0;
    resize_mapping(blocks, after, rest.address + rest.size - end);
    g_tree_insert(blocks->mappings, &after->address, after);
  }
}

gboolean opf_blocks_unmap(OpfBlocks *blocks, guint64 address, guint64 size, guint64 released_at)
{
  guint64 end = address + MIN(size, G_MAXUINT64 - address);
  gboolean was_mapped = FALSE;

  /* From the last mapping that begins before the end, backwards. */
  for (guint64 below = end; below > address;) {
    GTreeNode *after = g_tree_lower_bound(blocks->mappings, &below);
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(blocks->mappings);
    Block *mapping = node ? g_tree_node_value(node) : NULL;

    if (!mapping || mapping->address + mapping->size <= address)
      break;
    below = mapping->address;
    if (mapping->sequence < released_at) {
      cut_mapping(blocks, mapping, address, end);
      was_mapped = TRUE;
    }
  }
  return was_mapped;
}

void opf_blocks_map(OpfBlocks *blocks, const OpfHeapRecord *record, OpfSiteId site)
{
  if (record->size == 0 || record->size > MOST_BYTES ||
      record->address > G_MAXUINT64 - MOST_BYTES || record->sequence == G_MAXUINT64)
    return;
  opf_blocks_unmap(blocks, record->address, record->size, G_MAXUINT64);
  Block *mapping = new_block(blocks, record, site, record->size);
  g_tree_insert(blocks->mappings, &mapping->address, mapping);
  count_as(blocks, mapping, mapping->size);
}

static GPtrArray *list_all(const OpfBlocks *blocks)
{
  GPtrArray *all = g_ptr_array_new();
  GHashTableIter iterator;
  gpointer block;

  g_hash_table_iter_init(&iterator, blocks->blocks);
  while (g_hash_table_iter_next(&iterator, NULL, &block))
    g_ptr_array_add(all, block);
  for (GTreeNode *node = g_tree_node_first(blocks->mappings); node; node = g_tree_node_next(node))
    g_ptr_array_add(all, g_tree_node_value(node));
  return all;
}

static void count_all_in_full(const OpfBlocks *blocks, const GPtrArray *all)
{
  for (guint i = 0; i < all->len; i++) {
    Block *block = all->pdata[i];
    leave_nursery(block);
    count_as(blocks, block, block->weight);
  }
}

void opf_blocks_leave(OpfBlocks *blocks)
{
  g_autoptr(GPtrArray) all = list_all(blocks);

  count_all_in_full(blocks, all);
  blocks->is_leaving = TRUE;
  count_all_in_full(blocks, all);
}

static int compare_origins(gconstpointer a, gconstpointer b)
{
  const Block *first = *(const Block *const *)a, *second = *(const Block *const *)b;

  if (first->interval != second->interval)
    return first->interval < second->interval ? -1 : 1;
  return (first->site > second->site) - (first->site < second->site);
}

void opf_blocks_report_leaks(OpfBlocks *blocks)
{
  g_autoptr(GPtrArray) all = list_all(blocks);
  guint64 bytes = 0;
  guint32 n_samples = 0;

  count_all_in_full(blocks, all);
  g_ptr_array_sort(all, compare_origins);
  for (guint i = 0; i < all->len; i++) {
    const Block *block = all->pdata[i];
    bytes += block->weight;
    n_samples++;
    if (i + 1 == all->len || compare_origins(&all->pdata[i], &all->pdata[i + 1]) != 0) {
      opf_heap_tally_leak(blocks->tally, block->site, block->interval, bytes, n_samples);
      bytes = n_samples = 0;
    }
  }
}
