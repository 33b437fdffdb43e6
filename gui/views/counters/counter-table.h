/* Fills a tree view with counters. */
#pragma once

#include <gtk/gtk.h>

#include "events/counters.h"

/* A row for each counter, with what it means or a warning about it. */
void opf_counter_table_show_total(GtkTreeView *table, const OpfCounterSummary *summary);

/* A row for each of `scopes`, the summary's threads or CPUs, and a sortable column for each counter
 * and ratio. */
void opf_counter_table_show_scopes(GtkTreeView *table, const OpfCounterSummary *summary,
                                   const GArray *scopes);

/* What the table shows, with tabs between its columns. The caller frees. */
char *opf_counter_table_text(GtkTreeView *table);
