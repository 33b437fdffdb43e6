/* The options that choose samples and transform stacks. */
#pragma once

#include "query/filter/filter.h"

typedef struct OpfCliQueryOptions OpfCliQueryOptions;

/* Adds the options to `context`. The other functions are for after it has been parsed. */
OpfCliQueryOptions *opf_cli_query_options_new(GOptionContext *context);
void opf_cli_query_options_free(OpfCliQueryOptions *options);

/* A new query, or NULL with OPF_ERROR_USAGE. */
OpfQuery *opf_cli_query_options_parse(const OpfCliQueryOptions *options, GError **error);

/* Reads seconds, or a time such as "100ms", and strips `text`. Leaves `time` alone if the text is
 * empty. */
gboolean opf_cli_parse_time(char *text, guint64 *time);

/* Whether --no-inline was given. */
gboolean opf_cli_query_options_hide_inlined(const OpfCliQueryOptions *options);
