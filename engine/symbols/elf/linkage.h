/* Where calls through the procedure linkage table and the global offset table lead. */
#pragma once

#include "base/range-index.h"
#include "symbols/elf/binary.h"

/* The slots of the global offset table. All zeros is none. */
typedef struct {
  OpfIdMap by_address; /* to `slots` */
  OpfColumn slots;     /* OpfSlot */
} OpfSlots;

typedef struct {
  const char *name; /* of an imported function, or NULL */
  guint64 target;   /* otherwise */
} OpfSlot;

void opf_slots_read(OpfSlots *slots, const OpfBinary *binary);
const OpfSlot *opf_slots_find(const OpfSlots *slots, guint64 address);
void opf_slots_clear(OpfSlots *slots);

/* The slot that the PLT stub at `address` jumps through, or NULL. */
const OpfSlot *opf_plt_find_stub(const OpfBinary *binary, const OpfSlots *slots, guint64 address);

/* Adds the range of the stub at `address`, which must lie in a PLT. */
void opf_plt_add_stub(const OpfBinary *binary, guint64 address, OpfRangeIndex *ranges);
