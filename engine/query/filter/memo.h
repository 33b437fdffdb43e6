/* What the queries of a growing profile remember from one snapshot to the next. Reference counted,
 * and usable from any thread. */
#pragma once

#include "model/shortener.h"

typedef struct OpfMemo OpfMemo;

/* One query's place. Whoever has locked it may use and replace `data`, which starts as NULL. */
typedef struct {
  GMutex lock;
  gpointer data;
} OpfMemoSlot;

/* All profiles that it is used with must be snapshots of one builder. */
OpfMemo *opf_memo_new(void);
OpfMemo *opf_memo_ref(OpfMemo *memo);
void opf_memo_unref(OpfMemo *memo);

/* `free_data` is for what the slot holds when the memo ends. */
OpfMemoSlot *opf_memo_lock(OpfMemo *memo, const char *key, GDestroyNotify free_data);
void opf_memo_unlock(OpfMemoSlot *slot);

/* As opf_shortener_apply(). */
OpfProfile *opf_memo_shorten(OpfMemo *memo, const OpfProfile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfMemo, opf_memo_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfMemoSlot, opf_memo_unlock)
