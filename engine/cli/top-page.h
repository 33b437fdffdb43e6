/* The text that `top` shows: a status line and the hottest rows of a profile. */
#pragma once

#include "query/costs.h"
#include "recorder/client.h"

typedef struct {
  OpfQuery *query; /* with OPF_SEPARATE_PROCESS the rows are processes, and `key` is unused */
  OpfCostKey key;
  gboolean by_total;
  guint first_row; /* brought back in range when the page is made */
} OpfTopView;

/* The line of the columns' titles, counted from 0. */
#define OPF_TOP_HEADING_LINE 2

/* Harmless text of at most `n_rows` rows below the heading. `profile` may be NULL. The caller
 * frees. */
char *opf_top_page(OpfTopView *view, const OpfProfile *profile, const OpfRecordStatus *status,
                   guint n_rows);
