/* The options that choose samples and transform stacks. */
#pragma once

#include "query/filter/filter.h"

typedef struct OpfCliQueryOptions OpfCliQueryOptions;

/* Adds the options to `context`. The other functions are for after it has been parsed. */
OpfCliQueryOptions *opf_cli_query_options_new(GOptionContext *context);
void opf_cli_query_options_free(OpfCliQueryOptions *options);

/* A new query, or NULL with OPF_ERROR_USAGE. */
OpfQuery *opf_cli_query_options_parse(const OpfCliQueryOptions *options, GError **error);

/* Whether --no-inline was given. */
gboolean opf_cli_query_options_hide_inlined(const OpfCliQueryOptions *options);
