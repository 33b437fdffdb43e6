/* Adds dumps to one run of a profile: the reader's only one, or a simulation's one after another.
 */
#pragma once

#include "formats/callgrind/dump.h"
#include "formats/naming.h"

typedef struct OpfCallgrindLoader OpfCallgrindLoader;

typedef struct {
  OpfRunId run;
  /* For a simulation on this machine, its start in seconds since 1970, and else 0. Binaries that
   * are no newer then give the names, and the profile gets only the events that add columns up. */
  guint64 local_start;
  gboolean hides_arguments;
  const char *first_event; /* the simulated event that the profile opens on, or NULL */
} OpfCallgrindSource;

/* Of `import` it uses the builder, the options and the progress. It must outlive the loader. */
OpfCallgrindLoader *opf_callgrind_loader_new(OpfImport *import, OpfCallgrindSource source);
void opf_callgrind_loader_free(OpfCallgrindLoader *loader);

/* Adds the samples, and names their frames. Fails past a limit, or when cancelled. */
gboolean opf_callgrind_loader_add(OpfCallgrindLoader *loader, const OpfCallgrindDump *dump,
                                  GError **error);

/* Adds the totals of the simulated events as counters. */
void opf_callgrind_loader_finish(OpfCallgrindLoader *loader);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCallgrindLoader, opf_callgrind_loader_free)
