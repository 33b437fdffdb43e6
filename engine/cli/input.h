/* What the subcommands that read profiles share: their options, and opening and filtering. */
#pragma once

#include "formats/formats.h"
#include "query/filter/filter.h"

typedef struct OpfCliInput OpfCliInput;

/* Adds the options that choose samples, transform stacks and find files to `context`. The other
 * functions are for after it has been parsed. */
OpfCliInput *opf_cli_input_new(GOptionContext *context);
void opf_cli_input_free(OpfCliInput *input);

/* Has imports take their source and machine code along, for a profile that will be saved. */
void opf_cli_input_keep_source(OpfCliInput *input);

/* Calls threads without a name of their own after their entry functions, for output that people
 * read. Programs get the names that the threads had. */
void opf_cli_input_name_threads(OpfCliInput *input);

/* Opens the paths as one profile; with none, OProfile's sample folder. Fails with OPF_ERROR_USAGE
 * if `output`, the file that the subcommand will write, is one that it reads. Pass NULL if there is
 * none, or if it is a capture, which may take its input's place. */
OpfProfile *opf_cli_input_open(OpfCliInput *input, const char *const *paths, const char *output,
                               GError **error);

/* Opens one side of a comparison, and prints its warnings after its path. */
OpfProfile *opf_cli_input_open_one(OpfCliInput *input, const char *path, const char *output,
                                   GError **error);

/* The query that the options make. */
OpfQuery *opf_cli_input_query(const OpfCliInput *input, GError **error);

/* The usual three steps: opens the paths, prints the warnings and applies the query. */
OpfFilter *opf_cli_input_load(OpfCliInput *input, const char *const *paths, const char *output,
                              GError **error);

/* --sysroot and the like, and the --source-dir folders (never NULL). They stay the input's. */
const OpfReadOptions *opf_cli_input_read_options(const OpfCliInput *input);
const char *const *opf_cli_input_source_dirs(const OpfCliInput *input);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCliInput, opf_cli_input_free)
