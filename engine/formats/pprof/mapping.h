/* A range of a process's addresses, whose file is looked for when an address needs a name. */
#pragma once

#include "formats/naming.h"

typedef struct {
  guint64 start, end, offset;
  const char *path, *build_id;
  gboolean is_program; /* as opposed to a library */
  gboolean is_local;   /* known to be this machine's file */

  gboolean is_prepared;
  OpfModuleId module;
  guint64 bias;
} OpfPprofMapping;

/* The frame at a run-time address. `mapping` may be NULL. */
OpfFrameId opf_pprof_unnamed_frame(OpfNaming *naming, OpfPprofMapping *mapping, guint64 address);
