/* The text that `top` shows: a status line and the hottest rows of a profile. */
#pragma once

#include <stdio.h>

#include "query/costs/costs.h"
#include "recorder/client.h"

typedef struct {
  OpfQuery *query;
  OpfCostKey key; /* the groups are processes */
  gboolean by_total;
  guint first_row; /* brought back in range when the page is made */
  OpfMemo *memo;
} OpfTopView;

/* The line of the columns' titles, counted from 0. */
#define OPF_TOP_HEADING_LINE 2

/* Writes harmless text with at most `n_rows` rows below the heading. `profile` may be NULL. */
void opf_top_write_page(OpfTopView *view, const OpfProfile *profile, const OpfRecordStatus *status,
                        guint n_rows, FILE *stream);
