/* Puts a dump's costs on stacks. A context with one caller has one stack, which is then the true
 * one. Any other shares its costs among its callers in the proportions of their calls' costs. */
#pragma once

#include "formats/callgrind/dump.h"
#include "model/builder.h"

typedef struct OpfCallgrindGraph OpfCallgrindGraph;

/* `frames` has an item for each of the dump's entries, and `threads` for each of its tasks. All
 * three must outlive the graph. Fails only past the limit on a stack's depth. */
OpfCallgrindGraph *opf_callgrind_graph_new(const OpfCallgrindDump *dump, const OpfFrameId *frames,
                                           const OpfThreadId *threads, GError **error);
void opf_callgrind_graph_free(OpfCallgrindGraph *graph);

gboolean opf_callgrind_graph_has_calls(const OpfCallgrindGraph *graph);

/* Adds samples to `event` for `weights`, which has a whole number for each entry. Each entry's own
 * cost stays exact. Returns how much of the weight has callers that are a guess. */
double opf_callgrind_graph_add_samples(const OpfCallgrindGraph *graph, const double *weights,
                                       OpfBuilder *builder, OpfEventId event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCallgrindGraph, opf_callgrind_graph_free)
