/* --format and --output, for the subcommands that print one result as text, CSV or JSON. */
#pragma once

#include "base/output.h"

typedef enum {
  OPF_CLI_TEXT,
  OPF_CLI_CSV,
  OPF_CLI_JSON,
} OpfCliFormat;

extern const char *const opf_cli_format_names[];

/* Set the first two, and leave the rest 0. */
typedef struct {
  int mode; /* of the file, as in base/output.h */
  gboolean lacks_csv;

  OpfCliFormat format;
  char *path, *format_name;
  OpfOutput *output;
} OpfCliPrintout;

/* Adds the two options to `context`, and then does as opf_cli_parse(). */
GStrv opf_cli_printout_parse(OpfCliPrintout *printout, GOptionContext *context, int argc,
                             char **argv, GError **error);

/* Returns the stream to write to, or NULL. Until the end, CSV and JSON are worded for programs. */
FILE *opf_cli_printout_begin(OpfCliPrintout *printout, GError **error);

/* Puts the file in place, and returns the subcommand's exit status. */
int opf_cli_printout_end(OpfCliPrintout *printout);

void opf_cli_printout_clear(OpfCliPrintout *printout);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfCliPrintout, opf_cli_printout_clear)
