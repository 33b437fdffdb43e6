/* The heap and the resident size over time, in which the user chooses a moment or a range.
 *
 * Signals:
 *   "chosen" ()                    the user has chosen other times
 *   "owner-chosen" (guint owner)   the user has chosen a layer; `owner` is its location */
#pragma once

#include <gtk/gtk.h>

#include "query/memory/heap-history.h"

#define OPF_TYPE_HEAP_CHART (opf_heap_chart_get_type())
G_DECLARE_FINAL_TYPE(OpfHeapChart, opf_heap_chart, OPF, HEAP_CHART, GtkBin)

OpfHeapChart *opf_heap_chart_new(void);

/* Takes a reference; NULL empties the chart. It shows the times of the history's filter. */
void opf_heap_chart_set_history(OpfHeapChart *self, const OpfHeapHistory *history);

/* Times are on the profile's clock, and equal for a moment. Until the user chooses, they are the
 * filter's range if it has one, and else the peak. */
void opf_heap_chart_get_choice(OpfHeapChart *self, guint64 *from, guint64 *to);

/* Goes back to that. */
void opf_heap_chart_forget_choice(OpfHeapChart *self);
gboolean opf_heap_chart_has_choice(OpfHeapChart *self);

/* Outlines the layer of a function, or with a `line` other than 0 that of one of its lines. */
void opf_heap_chart_mark(OpfHeapChart *self, OpfFunctionId function, guint32 line);
