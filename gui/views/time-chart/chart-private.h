/* What the files of OpfChartArea share. Times are on the profile's own clock. */
#pragma once

#include "query/timeline/calls.h"
#include "views/time-chart/chart-area.h"
#include "views/time-chart/lettering.h"
#include "widgets/canvas.h"
#include "widgets/drawing.h"

#define OPF_CHART_MARGIN 6
#define OPF_CHART_STRIP_HEIGHT 8
/* In place of a row: a section's heading. */
#define OPF_CHART_HEADING G_MAXUINT32
/* In place of a thread: the section of the spans. */
#define OPF_CHART_SPANS (OPF_NONE - 1)

/* A heading, and the rows under it. */
typedef struct {
  const OpfChartLane *lane; /* NULL for the spans */
  guint32 key;              /* the thread, or OPF_CHART_SPANS */
  guint32 depth;            /* the rows that it has */
  guint32 n_rows;           /* those that it shows */
  gboolean can_shrink;      /* it has more than its share of the height */
  double top, bottom;       /* pixels from the top of all sections */
  GArray *slices;           /* of OpfShownSlice, while it is a thread in view; else NULL */
} OpfChartSection;

typedef enum {
  OPF_BOX_HEADING,
  OPF_BOX_SPAN,
  OPF_BOX_CHAPTER,
  OPF_BOX_CALL,
} OpfBoxKind;

typedef struct {
  guint32 section, row;
  int left, right;
  OpfBoxKind kind;
  guint64 start, end;    /* 0 in a heading */
  gboolean fills_caller; /* so its length goes without saying */
  union {
    OpfSpanBox span;
    OpfChapter chapter;
    OpfCall call;
  };
} OpfChartBox;

/* Names a box in a way that outlasts a zoom and a snapshot. */
typedef struct {
  gboolean is_set;
  guint32 key, row;
  guint64 time;
} OpfChartPlace;

typedef enum {
  OPF_DRAG_NONE,
  OPF_DRAG_PRESSED,
  OPF_DRAG_MOVING,
  OPF_DRAG_MARKING, /* a time range */
} OpfDrag;

struct _OpfChartArea {
  GtkGrid parent;
  OpfState *state;
  OpfChartData *data; /* or NULL */
  GtkWidget *canvas, *time_bar, *row_bar;
  GtkAdjustment *times; /* nanoseconds from the profile's start */
  GtkAdjustment *pixels;
  GdkRectangle size; /* of the canvas */
  int line_height, row_height, ruler_height;
  OpfLettering *upright, *italic; /* made when first needed */

  GArray *sections;
  OpfIdMap choices; /* by a section's key: whether the user wants all of its rows */

  gboolean is_laid_out;
  double scrolled; /* whole pixels, as of the layout */
  GArray *boxes;   /* of OpfChartBox: those in view that the keys can reach */
  GArray *slivers; /* the same for calls that are too narrow for that */
  cairo_surface_t *picture;
  gboolean is_painted;
  OpfTheme theme; /* of the picture */

  OpfChartPlace cursor;
  GdkRectangle hovered;
  gboolean is_selecting;        /* the selection that is changing was made here */
  gboolean is_placing;          /* the times in view are changing, but not by the user */
  gboolean is_following;        /* they are the latest, and the user has not moved since */
  guint64 query_from, query_to; /* the range that the zoom last followed */
  OpfDrag drag;
  GdkPoint press, pointer;
};

static inline const OpfChartSection *opf_chart_section(OpfChartArea *self, guint32 index)
{
  return &g_array_index(self->sections, OpfChartSection, index);
}

static inline const OpfChartBox *opf_chart_box(OpfChartArea *self, guint index)
{
  return &g_array_index(self->boxes, OpfChartBox, index);
}

/* A thread's first row may be that of its chapters. */
static inline guint32 opf_first_call_row(const OpfChartLane *lane)
{
  return lane->has_chapters ? 1 : 0;
}

static inline const OpfProfile *opf_chart_profile(OpfChartArea *self)
{
  return self->data->chart->tree->filter->profile;
}

static inline void opf_chart_tell_move(OpfChartArea *self, OpfChartMove move)
{
  self->is_following = FALSE;
  g_signal_emit_by_name(self, "moved", move);
}

/* Whether the state has a later snapshot than the chart. */
static inline gboolean opf_chart_is_behind(OpfChartArea *self)
{
  const OpfProfile *latest = opf_state_get_profile(self->state);
  return latest && latest->end > opf_chart_profile(self)->end;
}

/* chart-scale.c, where all but the last two need `data` */
OpfColumns opf_chart_columns(OpfChartArea *self);
double opf_chart_x(OpfColumns columns, guint64 time);
guint64 opf_chart_time_at(OpfChartArea *self, double x);
void opf_chart_show_times(OpfChartArea *self, double from, double length);
void opf_chart_zoom(OpfChartArea *self, double factor, guint64 around);
void opf_chart_zoom_to(OpfChartArea *self, guint64 start, guint64 end);
void opf_chart_filter_by_time(OpfChartArea *self, guint64 start, guint64 end);
guint64 opf_chart_tick_step(OpfChartArea *self);
gboolean opf_chart_shows_all(OpfChartArea *self);
void opf_chart_nudge(GtkAdjustment *adjustment, double distance);

/* chart-layout.c */
void opf_chart_arrange_sections(OpfChartArea *self);
void opf_chart_invalidate(OpfChartArea *self);
void opf_chart_lay_out(OpfChartArea *self); /* does nothing if the boxes are up to date */
GdkRectangle opf_chart_box_area(OpfChartArea *self, const OpfChartBox *box);
const OpfChartBox *opf_chart_box_at(OpfChartArea *self, double x, double y);
void opf_chart_reveal_row(OpfChartArea *self, guint32 index, guint32 row);
void opf_chart_toggle_section(OpfChartArea *self, guint32 index);

/* chart-cursor.c; boxes are passed by value, as these may lay out anew */
guint32 opf_chart_find_section(OpfChartArea *self, guint32 key);
guint opf_chart_find_cursor(OpfChartArea *self); /* a box's index, or OPF_NO_ITEM */
void opf_chart_choose(OpfChartArea *self, OpfChartBox box);
gboolean opf_chart_open(OpfChartArea *self, OpfChartBox box); /* a fold or a heading; else FALSE */
void opf_chart_activate(OpfChartArea *self, OpfChartBox box);
void opf_chart_filter_by_box(OpfChartArea *self, OpfChartBox box);
void opf_chart_show_menu(OpfChartArea *self, OpfChartBox box, gboolean at_pointer);
void opf_chart_reveal_selection(OpfChartArea *self);

/* chart-picture.c */
void opf_chart_paint_picture(OpfChartArea *self);

/* chart-paint.c */
gboolean opf_chart_draw(OpfChartArea *self, cairo_t *cr);

/* chart-items.c */
GtkWidget *opf_chart_new_canvas(OpfChartArea *self);
/* What a click on the heading does, or NULL. The caller frees both. */
char *opf_chart_section_offer(const OpfChartSection *section);
char *opf_chart_tooltip_markup(OpfChartArea *self, const OpfChartBox *box);

/* chart-input.c and chart-keys.c */
void opf_chart_connect_pointer(OpfChartArea *self);
void opf_chart_connect_keys(OpfChartArea *self);
