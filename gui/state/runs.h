/* The list of runs: every saved recording, and the files that were opened lately. Use it on the
 * main thread; it reads and writes on others.
 *
 * Signals:
 *   "changed" () */
#pragma once

#include "state/state.h"

/* Immutable. */
typedef struct {
  OpfDocument document; /* of a saved run, only its summary */
  gboolean saved;
  gboolean growing, interrupted;
  gint64 date;           /* in microseconds since 1970 */
  gint64 modified, size; /* tell whether the summary is still right */
} OpfListedRun;

#define OPF_TYPE_RUNS (opf_runs_get_type())
G_DECLARE_FINAL_TYPE(OpfRuns, opf_runs, OPF, RUNS, GObject)

OpfRuns *opf_runs_new(OpfState *state);

/* Where recordings are saved. */
const char *opf_runs_get_folder(OpfRuns *self);

/* Opened files, then saved runs, the latest first. A run is valid until the next "changed". */
guint opf_runs_get_length(OpfRuns *self);
const OpfListedRun *opf_runs_get(OpfRuns *self, guint index);

/* The run that a document came from, or NULL. */
const OpfListedRun *opf_runs_find(OpfRuns *self, const OpfDocument *document);

/* Reads the folder again. */
void opf_runs_refresh(OpfRuns *self);

/* Lists a file that was opened, unless it is a saved run. */
void opf_runs_add_opened(OpfRuns *self, const OpfDocument *document);

void opf_runs_relabel(OpfRuns *self, const char *path, const OpfLabel *label);

/* Replaces a saved run by `document`, which is that run with better names. */
void opf_runs_rewrite(OpfRuns *self, const OpfDocument *document);

/* Moves a saved run to the trash, or takes an opened file off the list. */
void opf_runs_remove(OpfRuns *self, const OpfListedRun *run);
