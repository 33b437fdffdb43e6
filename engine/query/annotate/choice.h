/* Picks the files and functions that an annotated report is about. */
#pragma once

#include "query/annotate/site-costs.h"

/* Names match whole or shortened, and patterns with * and ? match whole names. Any list may be
 * NULL. Choosing a function also chooses what is inlined into it. */
typedef struct {
  const char *const *functions, *const *not_functions;
  const char *const *files, *const *not_files; /* paths or base names */
  double threshold;                            /* the least heat, from 0 to 1 of the whole */
} OpfWanted;

typedef struct {
  guint32 id;       /* of the file or function */
  OpfSiteCost cost; /* of the first event; a file's total is that of its heaviest line */
  GArray *lines;    /* of guint32, ascending: a file's chosen lines that have a cost */
} OpfChosenCode;

/* These return OpfChosenCode items, hottest first. `events` is from opf_site_costs_for_events(). */

/* Unless it is asked for by name, a library's file that only passes calls on is left out. */
GArray *opf_choose_files(const GPtrArray *events, const OpfWanted *wanted);

/* The functions whose machine code holds the chosen ones. Their total is not set. */
GArray *opf_choose_functions(const GPtrArray *events, const OpfWanted *wanted);

/* Whether any function of the profile has this name. */
gboolean opf_profile_has_function(const OpfProfile *profile, const char *name);

/* Whether one of `patterns`, which may be NULL, is the name, a shortened form of it, or matches it
 * through * and ?. */
gboolean opf_name_is_listed(const char *const *patterns, const char *name);
