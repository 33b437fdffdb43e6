#include "query/memory/ledger.h"

#include "model/changes.h"
#include "query/live/running.h"
#include "query/memory/heap-changes.h"
#include "query/memory/owners.h"
#include "query/names.h"

/* A ledger that is being written. */
typedef struct {
  OpfHeapLedger ledger;
  OpfHoldingsReader reader;
  OpfIdMap holders; /* by opf_memory_owner_key() */
} Book;

/* What a live filter keeps. Holdings are settled as samples are in query/live/running.h. */
typedef struct {
  Book book;
  OpfAccountParts *parts; /* these three are of the latest snapshot */
  OpfQuery *query;
  guint8 *thread_passes;
  guint32 n_stacks; /* above those of the settled holdings */
  guint64 until;    /* above their times */
} Settled;

static void clear_holder(gpointer holder)
{
  opf_levels_clear(&((OpfHeapHolder *)holder)->levels);
}

static Book book_new(void)
{
  Book book = {{.holders = g_array_new(FALSE, FALSE, sizeof(OpfHeapHolder))}};

  g_array_set_clear_func(book.ledger.holders, clear_holder);
  return book;
}

static Book book_branch(const Book *original)
{
  Book book = book_new();

  book.ledger.total = opf_levels_branch(&original->ledger.total);
  for (guint i = 0; i < original->ledger.holders->len; i++) {
    OpfHeapHolder holder = g_array_index(original->ledger.holders, OpfHeapHolder, i);

    holder.levels = opf_levels_branch(&holder.levels);
    g_array_append_val(book.ledger.holders, holder);
  }
  book.reader = opf_holdings_reader_branch(&original->reader);
  book.holders = opf_id_map_copy(&original->holders);
  return book;
}

static OpfHeapLedger book_close(Book *book)
{
  book->ledger.is_whole = !book->reader.has_left_out;
  opf_holdings_reader_clear(&book->reader);
  opf_id_map_clear(&book->holders);
  return book->ledger;
}

static guint32 find_holder(Book *book, const OpfProfile *profile, const OpfLocationId *lines,
                           OpfLocationId owner)
{
  guint64 key = owner == OPF_NONE ? G_MAXUINT64 : opf_memory_owner_key(profile, lines, owner);

  if (opf_id_map_get(&book->holders, key) == OPF_NONE) {
    opf_id_map_set(&book->holders, key, book->ledger.holders->len);
    g_array_append_vals(book->ledger.holders, &(OpfHeapHolder){owner}, 1);
  }
  return opf_id_map_get(&book->holders, key);
}

static gboolean book_read(Book *book, const OpfFilter *filter, guint32 end,
                          GCancellable *cancellable, GError **error)
{
  if (end == book->reader.n_read)
    return TRUE;

  g_autoptr(GArray) changes = opf_holdings_read(&book->reader, filter, end, cancellable, error);
  g_autofree OpfLocationId *lines = opf_line_keys(filter->profile);
  g_auto(OpfIdMap) by_location = {0}; /* a key is slow to make */

  for (guint i = 0; changes && i < changes->len; i++) {
    const OpfHeapChange *change = &g_array_index(changes, OpfHeapChange, i);
    guint32 holder = opf_id_map_get(&by_location, change->owner);

    if (holder == OPF_NONE) {
      holder = find_holder(book, filter->profile, lines, change->owner);
      opf_id_map_set(&by_location, change->owner, holder);
    }
    opf_levels_add(&g_array_index(book->ledger.holders, OpfHeapHolder, holder).levels, change->time,
                   change->bytes);
    opf_levels_add(&book->ledger.total, change->time, change->bytes);
  }
  return changes != NULL;
}

static void settled_free(gpointer data)
{
  g_autofree Settled *settled = data;
  OpfHeapLedger ledger = book_close(&settled->book);

  opf_heap_ledger_clear(&ledger);
  g_clear_pointer(&settled->parts, opf_account_parts_unref);
  g_clear_pointer(&settled->query, opf_query_free);
  g_free(settled->thread_passes);
}

static gboolean has_same_threads(const Settled *settled, const OpfFilter *filter)
{
  if (!settled->thread_passes || !filter->thread_passes)
    return settled->thread_passes == filter->thread_passes;
  return memcmp(settled->thread_passes, filter->thread_passes,
                (gsize)settled->parts->profile->n_threads + 1) == 0;
}

static gboolean can_go_on(const Settled *settled, const OpfFilter *filter)
{
  const OpfProfile *earlier = settled->parts->profile, *profile = filter->profile;

  if (!opf_profile_has_grown_from(earlier, profile))
    return FALSE;
  for (guint32 i = earlier->n_holdings; i < profile->n_holdings; i++)
    if (profile->holdings[i].time < settled->until)
      return FALSE;
  return opf_profile_keeps_rows(earlier, profile, OPF_TABLE_HOLDINGS) &&
         opf_query_transforms_equal(settled->query, filter->query) &&
         has_same_threads(settled, filter) &&
         opf_first_changed_stack(settled->parts, profile) >= settled->n_stacks;
}

/* Returns the first row that cannot be settled. Those before it are old enough, and earlier than
 * all the rest. */
static guint32 find_first_recent(const OpfProfile *profile, guint32 n_settled)
{
  guint64 recent = profile->end - MIN(profile->end, OPF_RECENT_TIME), least = G_MAXUINT64;
  guint32 first = profile->n_holdings;

  for (guint32 i = profile->n_holdings; i-- > n_settled;) {
    least = MIN(least, profile->holdings[i].time);
    if (profile->holdings[i].time >= recent) {
      first = i;
      recent = MIN(recent, least);
    }
  }
  return first;
}

static gboolean settle(Settled *settled, const OpfFilter *filter, GCancellable *cancellable,
                       GError **error)
{
  const OpfProfile *profile = filter->profile;
  guint32 end = find_first_recent(profile, settled->book.reader.n_read);

  for (guint32 i = settled->book.reader.n_read; i < end; i++) {
    settled->n_stacks = MAX(settled->n_stacks, (guint32)(profile->holdings[i].stack + 1));
    settled->until = MAX(settled->until, profile->holdings[i].time + 1);
  }
  g_clear_pointer(&settled->parts, opf_account_parts_unref);
  g_clear_pointer(&settled->query, opf_query_free);
  g_free(settled->thread_passes);
  settled->parts = opf_account_parts_ref(filter->parts);
  settled->query = opf_query_copy(filter->query);
  settled->thread_passes = g_memdup2(filter->thread_passes, (gsize)profile->n_threads + 1);
  return book_read(&settled->book, filter, end, cancellable, error);
}

/* Brings the slot's Settled up to the filter's snapshot, or else empties the slot. */
static gboolean update_slot(OpfMemoSlot *slot, const OpfFilter *filter, GCancellable *cancellable,
                            GError **error)
{
  gboolean starts = !slot->data || !can_go_on(slot->data, filter);

  if (starts) {
    g_debug("The running query “heap” starts from the first holding");
    g_clear_pointer(&slot->data, settled_free);
    slot->data = g_memdup2(&(Settled){book_new()}, sizeof(Settled));
  }
  /* Giving up loses all that is settled, so only a fresh start can be cancelled. */
  if (!settle(slot->data, filter, starts ? cancellable : NULL, error))
    g_clear_pointer(&slot->data, settled_free);
  return slot->data != NULL;
}

gboolean opf_heap_ledger_init(OpfHeapLedger *ledger, const OpfFilter *filter,
                              GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfMemoSlot) slot =
      filter->memo ? opf_memo_lock(filter->memo, "heap", settled_free) : NULL;

  *ledger = (OpfHeapLedger){0};
  if (slot && !update_slot(slot, filter, cancellable, error))
    return FALSE;

  Book book = slot ? book_branch(&((const Settled *)slot->data)->book) : book_new();
  gboolean is_done = book_read(&book, filter, filter->profile->n_holdings, cancellable, error);
  *ledger = book_close(&book);
  return is_done;
}

void opf_heap_ledger_clear(OpfHeapLedger *ledger)
{
  opf_levels_clear(&ledger->total);
  g_clear_pointer(&ledger->holders, g_array_unref);
}
