/* The queries and zooms that the user went through, for going back and forward. */
#pragma once

#include "query/filter/query.h"

typedef struct {
  OpfQuery *query;
  GStrv zoom; /* or NULL */
} OpfPlace;

typedef struct {
  GArray *places; /* of OpfPlace; never empty */
  guint current;
} OpfHistory;

/* Starts, or starts again, at one place. */
void opf_history_reset(OpfHistory *history, const OpfQuery *query, const char *const *zoom);
void opf_history_clear(OpfHistory *history);

const OpfPlace *opf_history_current(const OpfHistory *history);

/* Goes to a new place, and forgets what lay ahead. */
void opf_history_push(OpfHistory *history, const OpfQuery *query, const char *const *zoom);

/* Whether two zooms, or other paths of a tree, are the same. Either may be NULL. */
gboolean opf_paths_equal(const char *const *a, const char *const *b);
