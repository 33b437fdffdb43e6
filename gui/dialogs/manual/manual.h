/* The manual: the pages of docs/, which are built into the program, in the user's language. */
#pragma once

#include "widgets/markdown.h"

typedef struct {
  const char *name;  /* of the English file, such as "events.md" */
  const char *title; /* as the contents give it */
  const char *part;  /* the heading of the contents that it stands under, or NULL */
  OpfMarkdown *text;
} OpfManualPage;

typedef struct {
  OpfManualPage *pages; /* the contents, and then the pages that their tables link to */
  guint n_pages;
} OpfManual;

typedef struct {
  const OpfManualPage *page;
  guint block;
} OpfManualPlace;

/* A section that a search has found. */
typedef struct {
  OpfManualPlace place; /* of the best match */
  const char *heading;
  guint score;
} OpfManualMatch;

OpfManual *opf_manual_new(void);
void opf_manual_free(OpfManual *manual);

/* Where a link such as "events.md#syntax" leads. An unknown page gives the contents. */
OpfManualPlace opf_manual_resolve(const OpfManual *manual, const char *link);

/* The sections that have every word of `query`, in any letter case, as an array of OpfManualMatch
 * with the best first. The caller frees. */
GArray *opf_manual_search(const OpfManual *manual, const char *query);

/* Matches any word of `query`. It is NULL if there is none. The caller frees. */
GRegex *opf_manual_new_pattern(const char *query);
