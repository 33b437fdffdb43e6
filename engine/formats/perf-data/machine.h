/* Stands in for the machine that a perf.data was recorded on, with the files that are at hand. */
#pragma once

#include "formats/perf-data/header.h"
#include "perf/host.h"

typedef struct {
  const OpfImport *import;
  const OpfPerfDataHeader *header;
  OpfLocator *locator;
  guint architecture; /* as ELF's e_machine */
  gboolean is_local;  /* as far as is known yet */
  guint n_inodes_tried;
} OpfPerfMachine;

/* Both must outlive the machine, and the machine the host. */
OpfPerfMachine opf_perf_machine(const OpfImport *import, const OpfPerfDataHeader *header);
OpfPerfHost opf_perf_machine_host(OpfPerfMachine *machine);
void opf_perf_machine_clear(OpfPerfMachine *machine);

/* Looks at a mapping for a sign that the recording was made here. */
void opf_perf_machine_see(OpfPerfMachine *machine, const OpfPerfMapping *mapping);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfPerfMachine, opf_perf_machine_clear)
