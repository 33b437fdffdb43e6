/* Keeps only the part of a mapped file in memory that a reader is passing through. Mapping and
 * unmapping the pages of a large file takes a quarter of the time of reading it, so another thread
 * does that where it can. */
#pragma once

#include <glib.h>

typedef struct OpfPager OpfPager;

/* `mapping` must be the whole of a mapped file. */
OpfPager *opf_pager_new(GBytes *mapping);
void opf_pager_free(OpfPager *pager);

/* For a reader that comes back to about `size` bytes behind its place. */
void opf_pager_keep_more(OpfPager *pager, gsize size);

/* Fetches what follows `offset`, and releases what lies well before it. Never waits. */
void opf_pager_advance(OpfPager *pager, gsize offset);

/* The pages before this offset have been given back, or are about to be. */
gsize opf_pager_released(const OpfPager *pager);

/* Gives back the memory of a range. Its bytes stay valid, and are fetched again when read. */
void opf_pager_release(const OpfPager *pager, gsize from, gsize to);
