/* The options that say what to measure, which `record`, `stat` and `top` share. */
#pragma once

#include "recorder/options.h"

typedef enum {
  OPF_CLI_COUNTING,
  OPF_CLI_SAMPLING, /* adds -F, -c, --call-graph and their kin */
} OpfCliMeasuring;

/* Parses a command line with the shared options and `own_entries` (may be NULL). Operands become
 * the command. `output` is left to the caller, and so is opf_record_options_check(): `target` is
 * OPF_TARGET_UNKNOWN if none was named. Returns NULL with OPF_ERROR_USAGE. */
OpfRecordOptions *opf_cli_parse_target(OpfCliMeasuring measuring, const GOptionEntry *own_entries,
                                       int argc, char **argv, GError **error);
