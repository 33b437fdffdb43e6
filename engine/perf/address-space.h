/* A process's executable mappings. Private to engine/perf. */
#pragma once

#include <glib.h>

typedef struct OpfImage OpfImage;

typedef struct {
  guint64 start, end;
  guint64 offset;
  OpfImage *image; /* NULL in memory without a file */
  guint64 bias;    /* the owner's to work out; forgotten when the mapping is cut */
  gboolean has_bias;
  gint is_settled; /* see opf_images_settled_table() */
  /* In memory without a file: the file whose mapping it took the place of, which `offset` then
   * refers to. Programs move their code to huge pages like that. */
  OpfImage *replaced;
} OpfMap;

/* NULL is an empty one. Forked processes share one until either of them changes it.
 * Other threads may search one that is shared. */
typedef struct OpfAddressSpace OpfAddressSpace;

OpfAddressSpace *opf_address_space_share(OpfAddressSpace *space);
void opf_address_space_clear(OpfAddressSpace **space);

guint opf_address_space_count(const OpfAddressSpace *space);

/* Adds a mapping in the place of whatever it overlaps. */
void opf_address_space_map(OpfAddressSpace **space, const OpfMap *map);

/* The mapping at `address`, valid until the space changes; or NULL. */
OpfMap *opf_address_space_find(OpfAddressSpace *space, guint64 address);

/* The last mapping that ends at or below `address`, likewise. */
OpfMap *opf_address_space_find_before(OpfAddressSpace *space, guint64 address);
