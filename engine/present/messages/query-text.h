/* A query in words. */
#pragma once

#include "query/filter/query.h"

/* A few words on a part, as plain text. The caller frees. */
char *opf_query_describe_part(const OpfQuery *query, const OpfProfile *profile, guint part);
