/* What the files of OpfTimeRows share. Here times count from the profile's start. */
#pragma once

#include "views/timeline/time-rows.h"
#include "widgets/canvas.h"

/* The arrow keys cross the times in view in so many steps. */
#define OPF_TIME_ROWS_KEY_STEPS 50
#define OPF_TIME_ROWS_END_MARGIN 10
#define OPF_NO_TIME G_MAXUINT64

typedef enum {
  OPF_PICK_ALONE,
  OPF_PICK_TOGGLE,
  OPF_PICK_RANGE,
} OpfPick;

struct _OpfTimeRows {
  GtkOverlay parent;
  OpfState *state;
  const OpfTimeRowSource *rows;
  gpointer owner;
  GtkWidget *canvas, *controls, *time_bar, *row_bar;
  GtkAdjustment *times;  /* nanoseconds */
  GtkAdjustment *pixels; /* of the rows that scroll */
  GPtrArray *legend;
  gboolean is_pointed_at; /* in its plots, so all of the ruler is wanted */
  OpfTheme theme;         /* as of the last drawing */

  const OpfProfile *profile;
  guint32 n_rows, n_pinned;
  int line_height, ruler_height, row_height, name_width;

  GArray *pauses; /* indexes into the profile's spans, of which there may be very many */
  guint64 known_from, known_to; /* the query's range, as the zoom last followed it */
  gboolean zoom_follows_range;  /* so it zooms out when the range is cleared */

  guint32 cursor_row, anchor_row;
  guint8 *picked_processes; /* those with a thread in the query's set */

  /* A range that is being marked, by pointer or keys, and is not in the query yet. */
  gboolean is_marking;
  guint64 anchor_time, cursor_time;
  gboolean shows_time_cursor;
  gboolean is_pressed;
  double press_x;
};

/* time-rows-scale.c */
OpfPlot opf_time_rows_plot(OpfTimeRows *self, guint32 row);
int opf_time_rows_pinned_top(OpfTimeRows *self);
guint32 opf_time_rows_row_at(OpfTimeRows *self, double y);
guint64 opf_time_rows_time_at(OpfTimeRows *self, double x);
double opf_time_rows_x(OpfTimeRows *self, guint64 time);
void opf_time_rows_show_times(OpfTimeRows *self, double from, double length);
void opf_time_rows_zoom(OpfTimeRows *self, double factor, guint64 around);
void opf_time_rows_zoom_in(OpfTimeRows *self);
void opf_time_rows_zoom_out(OpfTimeRows *self);
void opf_time_rows_zoom_to_all(OpfTimeRows *self);
void opf_time_rows_zoom_to_range(OpfTimeRows *self);
/* Brings a range that was chosen elsewhere into view. */
void opf_time_rows_follow_range(OpfTimeRows *self);
void opf_time_rows_reveal_row(OpfTimeRows *self, guint32 row);

/* time-rows-items.c */
GtkWidget *opf_time_rows_new_canvas(OpfTimeRows *self, const char *name);
/* `time` may be OPF_NO_TIME. The caller frees. */
char *opf_time_rows_tooltip(OpfTimeRows *self, guint32 row, guint64 time);

/* time-rows-filter.c */
gboolean opf_time_rows_get_range(OpfTimeRows *self, guint64 *from, guint64 *to);
void opf_time_rows_set_range(OpfTimeRows *self, guint64 from, guint64 to);
void opf_time_rows_apply_mark(OpfTimeRows *self);
void opf_time_rows_note_picks(OpfTimeRows *self);
gboolean opf_time_rows_is_picked(OpfTimeRows *self, guint32 row);
gboolean opf_time_rows_is_left_out(OpfTimeRows *self, guint32 row);
void opf_time_rows_pick(OpfTimeRows *self, guint32 row, OpfPick how);
gboolean opf_time_rows_clear_filter(OpfTimeRows *self);

/* time-rows-paint.c */
gboolean opf_time_rows_draw(OpfTimeRows *self, cairo_t *cr);

/* time-rows-input.c */
void opf_time_rows_connect_input(OpfTimeRows *self);
