/* Turns a profile's holdings into what each owner gained and freed. Private to engine/query/memory.
 */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  guint64 time;
  OpfLocationId owner; /* see query/memory/owners.h; may be OPF_NONE */
  OpfProcessId process;
  double bytes; /* that were gained, or below zero freed */
} OpfHeapChange;

/* How far the holdings have been read. All zeros has read none. */
typedef struct OpfHoldingsReader {
  guint32 n_read;
  gboolean has_left_out;                    /* some did not pass the filter */
  OpfIdMap last_rows;                       /* by thread and stack */
  const struct OpfHoldingsReader *original; /* of a branch, which has the rows before; or NULL */
} OpfHoldingsReader;

/* Returns the OpfHeapChange items of the next holdings, up to row `end`, in the order of time. Only
 * the filter's threads and transforms count. If it is live, two calls may name one owner by
 * different locations. */
GArray *opf_holdings_read(OpfHoldingsReader *reader, const OpfFilter *filter, guint32 end,
                          GCancellable *cancellable, GError **error);

/* A reader that goes on from `reader`, and leaves that as it is. */
static inline OpfHoldingsReader opf_holdings_reader_branch(const OpfHoldingsReader *reader)
{
  return (OpfHoldingsReader){reader->n_read, reader->has_left_out, .original = reader};
}

static inline void opf_holdings_reader_clear(OpfHoldingsReader *reader)
{
  opf_id_map_clear(&reader->last_rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfHoldingsReader, opf_holdings_reader_clear)
