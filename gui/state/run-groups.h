/* How the list of runs is arranged, and what its rows are called. */
#pragma once

#include "state/runs.h"

/* All runs, with those of a group together, and the group of the latest run first. The opened
 * files are one group, and so are the saved runs of one command. Free the array alone. */
GPtrArray *opf_runs_list_grouped(OpfRuns *runs);
gboolean opf_listed_runs_share_group(const OpfListedRun *a, const OpfListedRun *b);

/* Both are plain text, and the caller frees. An opened file goes by its file's name. */
char *opf_listed_run_group_title(const OpfListedRun *run);
char *opf_listed_run_name(const OpfListedRun *run);
