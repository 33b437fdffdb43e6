/* Named rows along a time axis: what the timeline and the process chart have in common. It scrolls
 * and zooms, and it shows and changes the query's time range and its threads or CPUs. Times are on
 * the profile's own clock. */
#pragma once

#include <gtk/gtk.h>

#include "present/messages/instants.h"
#include "query/timeline/span-rows.h"
#include "query/timeline/tracks.h"
#include "state/state.h"
#include "widgets/drawing.h"

/* Where a row's times are painted: `from` is at `x`, and `to` at `x + width`. */
typedef struct {
  GtkWidget *widget;
  int x, y, width, height;
  guint64 from, to;
  const OpfTheme *theme;
} OpfPlot;

typedef struct {
  OpfTrackKind kind; /* with `id`, what picking the row filters by; OPF_TRACK_ALL for nothing */
  guint32 id;
  guint32 depth;
} OpfTimeRowInfo;

/* Strings are plain text that may hold control characters. The widget frees them. */
typedef struct {
  OpfTimeRowInfo (*info)(gpointer owner, guint32 row);
  char *(*name)(gpointer owner, guint32 row);
  /* Adds lines on the row as a whole. */
  void (*describe)(gpointer owner, guint32 row, GPtrArray *lines);
  /* What the row has at `time`, or NULL. */
  char *(*describe_moment)(gpointer owner, guint32 row, const OpfPlot *plot, guint64 time);
  void (*paint)(gpointer owner, guint32 row, const OpfPlot *plot, cairo_t *cr);
  double natural_rows; /* how many rows the widget asks room for, at most */
  /* The spans that can be clicked in a row, or NULL; and what a click does. Both may be NULL. */
  const OpfSpanRow *(*spans)(gpointer owner, guint32 row);
  void (*show_span)(gpointer owner, const OpfSpan *span);
} OpfTimeRowSource;

#define OPF_TYPE_TIME_ROWS (opf_time_rows_get_type())
G_DECLARE_FINAL_TYPE(OpfTimeRows, opf_time_rows, OPF, TIME_ROWS, GtkOverlay)

/* `rows` is static, and `owner` outlives the widget. `name` is its accessible name. */
OpfTimeRows *opf_time_rows_new(OpfState *state, const char *name, const OpfTimeRowSource *rows,
                               gpointer owner);

/* Shows `n_rows` that scroll and, after them, `n_pinned` that stay at the bottom. `profile`, which
 * may be NULL, must last until the next call. The zoom stays. */
void opf_time_rows_set_rows(OpfTimeRows *self, const OpfProfile *profile, guint32 n_rows,
                            guint32 n_pinned);

/* Shows all of the time, from the first row. */
void opf_time_rows_reset(OpfTimeRows *self);

/* Puts a widget before the zoom buttons. */
void opf_time_rows_add_control(OpfTimeRows *self, GtkWidget *control);

/* Takes a reference to the keys (widgets/legend.h) for the end of the ruler. */
void opf_time_rows_set_legend(OpfTimeRows *self, GPtrArray *legend);

/* Times far outside the plot are brought near, as cairo's coordinates have a narrow range. */
double opf_plot_x(const OpfPlot *plot, guint64 time);

OpfColumns opf_plot_columns(const OpfPlot *plot);

/* The span at `time` or a few pixels from it, or NULL. `row` may be NULL. */
const OpfRowSpan *opf_plot_span_at(const OpfPlot *plot, const OpfSpanRow *row, guint64 time);
