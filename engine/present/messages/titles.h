/* What the parts of a result are called, in the reader's language. A title that holds a name from
 * the profile may have control characters. */
#pragma once

#include "query/costs/costs.h"
#include "query/timeline/tracks.h"
#include "query/tree/flame.h"

/* "Thread Name", "sleeping". */
const char *opf_separation_title(OpfSeparation separation);
const char *opf_thread_state_title(OpfThreadState state);

/* "heavy worker (4121)", "CPU 3". The caller frees all three. */
char *opf_group_title(const OpfProfile *profile, OpfSeparation separation, guint32 id);
char *opf_cost_column_title(const OpfCosts *costs, const OpfCostColumn *column);
char *opf_track_title(const OpfTracks *tracks, const OpfTrack *track);

/* "cc1 parser.c". Where no source file tells it from its namesakes, "cc1 (4121)". The caller
 * frees. */
char *opf_process_title(const OpfProfile *profile, OpfProcessId process);

/* "[sleeping]" or "[preempted]". */
const char *opf_wait_node_title(OpfThreadState state);

/* A function's whole name, or the title of another kind of node. It lives as long as the tree. */
const char *opf_tree_title(const OpfTree *tree, guint32 node);

/* A flame graph's label: a name of moderate length, or "start-up · 7 frames". The caller frees. */
char *opf_flame_box_title(const OpfTree *tree, const OpfFlameBox *box);
