/* The filters that the user left each run with, for as long as the window is open. */
#pragma once

#include "query/filter/query.h"
#include "state/document.h"

typedef struct {
  OpfQuery *query;
  gboolean follows_findings; /* the user had not changed it */
  gboolean prefers_waits;    /* the run was recorded to see them */
} OpfKeptQuery;

GHashTable *opf_kept_queries_new(void);

/* Copies `kept`. */
void opf_kept_queries_put(GHashTable *table, const OpfDocument *document, const OpfKeptQuery *kept);

/* NULL if there is none, or if the file has since been replaced by another profile. */
const OpfKeptQuery *opf_kept_queries_find(GHashTable *table, const OpfDocument *document);

/* The part of a run's query that makes sense for another: nothing, unless it has the same command.
 * `from` may be NULL. */
OpfQuery *opf_query_carry_over(const OpfQuery *old, const OpfProfile *from, const OpfProfile *to,
                               gboolean keeps_event);
