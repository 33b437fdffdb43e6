#include "unwind/walk.h"

const guint8 *opf_walk_read_beyond(OpfWalk *walk, guint64 address)
{
  const OpfUnwinder *unwinder = walk->unwinder;
  gsize size = 0;
  const guint8 *bytes = unwinder->read_stack && !opf_walk_is_in_red_zone(walk, address)
                            ? unwinder->read_stack(address, &size, unwinder->stack_data)
                            : NULL;

  if (bytes && size >= walk->word_size)
    return bytes;
  walk->unread = address;
  walk->end = !opf_walk_may_be_stack(walk, opf_walk_sp(walk)) ? OPF_UNWIND_OTHER_STACK
              : opf_walk_may_be_stack(walk, address)          ? OPF_UNWIND_OUT_OF_STACK
                                                              : OPF_UNWIND_LOST;
  return NULL;
}

const OpfCodeRange *opf_walk_find_code(OpfWalk *walk, guint64 address)
{
  for (guint i = 0; i < MIN(walk->n_found, OPF_RECENT_RANGES); i++)
    if (address >= walk->recent[i].start && address < walk->recent[i].end)
      return &walk->recent[i];

  OpfCodeRange range = {0};
  if (!walk->unwinder->find_code(address, &range, walk->unwinder->data))
    return NULL;
  OpfCodeRange *slot = &walk->recent[walk->n_found++ % OPF_RECENT_RANGES];
  *slot = range;
  return slot;
}

const guint8 *opf_walk_code(OpfWalk *walk, guint64 address, gsize size)
{
  const OpfCodeRange *range = opf_walk_find_code(walk, address);
  return range && range->table
             ? opf_machine_code_bytes(range->table->code, address - range->bias, size)
             : NULL;
}

gboolean opf_walk_code_is(OpfWalk *walk, guint64 address, const char *bytes, gsize size)
{
  const guint8 *code = opf_walk_code(walk, address, size);
  return code && memcmp(code, bytes, size) == 0;
}
