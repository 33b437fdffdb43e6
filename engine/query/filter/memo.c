#include "query/filter/memo.h"

typedef struct {
  OpfMemoSlot slot;
  GDestroyNotify free_data;
} Entry;

struct OpfMemo {
  GMutex lock; /* of the table */
  GHashTable *entries;
  OpfShortener *shortener;
};

static void free_entry(gpointer data)
{
  g_autofree Entry *entry = data;

  if (entry->slot.data)
    entry->free_data(entry->slot.data);
  g_mutex_clear(&entry->slot.lock);
}

OpfMemo *opf_memo_new(void)
{
  OpfMemo *memo = g_atomic_rc_box_new0(OpfMemo);

  g_mutex_init(&memo->lock);
  memo->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
  memo->shortener = opf_shortener_new(OPF_MANY_STACKS);
  return memo;
}

OpfMemo *opf_memo_ref(OpfMemo *memo)
{
  return g_atomic_rc_box_acquire(memo);
}

static void clear_memo(gpointer data)
{
  OpfMemo *memo = data;

  opf_shortener_unref(memo->shortener);
  g_hash_table_unref(memo->entries);
  g_mutex_clear(&memo->lock);
}

void opf_memo_unref(OpfMemo *memo)
{
  g_atomic_rc_box_release_full(memo, clear_memo);
}

OpfMemoSlot *opf_memo_lock(OpfMemo *memo, const char *key, GDestroyNotify free_data)
{
  g_mutex_lock(&memo->lock);
  Entry *entry = g_hash_table_lookup(memo->entries, key);
  if (!entry) {
    entry = g_new0(Entry, 1);
    entry->free_data = free_data;
    g_mutex_init(&entry->slot.lock);
    g_hash_table_insert(memo->entries, g_strdup(key), entry);
  }
  g_mutex_unlock(&memo->lock);
  g_mutex_lock(&entry->slot.lock);
  return &entry->slot;
}

void opf_memo_unlock(OpfMemoSlot *slot)
{
  g_mutex_unlock(&slot->lock);
}

OpfProfile *opf_memo_shorten(OpfMemo *memo, const OpfProfile *profile)
{
  return opf_shortener_apply(memo->shortener, profile);
}
