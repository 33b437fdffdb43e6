#include "query/live/sequel.h"

#include "model/changes.h"

typedef struct {
  const OpfSequel *kind;
  OpfProfile *profile;
  gpointer result;
} Latest;

static void latest_free(gpointer data)
{
  g_autofree Latest *latest = data;

  latest->kind->unref(latest->result);
  opf_profile_unref(latest->profile);
}

gpointer opf_sequel_make(const OpfSequel *kind, OpfMemo *memo, const OpfProfile *profile,
                         gconstpointer data)
{
  if (!memo)
    return kind->make(profile, (OpfEarlier){0}, data);

  g_autoptr(OpfMemoSlot) slot = opf_memo_lock(memo, kind->name, latest_free);
  const Latest *latest = slot->data;
  OpfEarlier earlier = latest && opf_profile_has_grown_from(latest->profile, profile)
                           ? (OpfEarlier){latest->profile, latest->result}
                           : (OpfEarlier){0};
  Latest next = {kind, opf_profile_ref(profile), kind->make(profile, earlier, data)};

  g_clear_pointer(&slot->data, latest_free);
  slot->data = g_memdup2(&next, sizeof next);
  return kind->ref(next.result);
}
