#include "config.h"

#include "views/memory/heap-chart.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/amounts.h"
#include "present/messages/heap-text.h"
#include "views/memory/heap-paint.h"
#include "widgets/canvas.h"

/* In pixels. */
#define LEAST_DRAG 4
#define KEY_STEP 8
#define LEAST_WIDTH 220
#define LEAST_HEIGHT 90

struct _OpfHeapChart {
  GtkBin parent;
  OpfHeapHistory *history; /* or NULL */
  OpfHeapScene scene;
  gboolean has_choice;
  guint64 anchor, reach; /* the ends of the choice; the second one moves */
  double pressed_x;
  gboolean is_dragging;
};

G_DEFINE_FINAL_TYPE(OpfHeapChart, opf_heap_chart, GTK_TYPE_BIN)

static void set_ends(OpfHeapChart *self, guint64 anchor, guint64 reach)
{
  self->anchor = anchor;
  self->reach = reach;
  self->scene.chosen_from = MIN(anchor, reach);
  self->scene.chosen_to = MAX(anchor, reach);
  gtk_widget_queue_draw(self->scene.widget);
}

static void choose(OpfHeapChart *self, guint64 anchor, guint64 reach)
{
  self->has_choice = TRUE;
  set_ends(self, anchor, reach);
  g_signal_emit_by_name(self, "chosen");
  opf_canvas_announce(OPF_CANVAS(self->scene.widget));
}

void opf_heap_chart_forget_choice(OpfHeapChart *self)
{
  const OpfHeapScene *scene = &self->scene;

  self->has_choice = FALSE;
  if (!self->history)
    return;
  const OpfQuery *query = self->history->filter->query;
  guint64 peak = opf_heap_picture_of_range(self->history, scene->from, G_MAXUINT64).time;
  if (query->from > 0 || query->to != OPF_TIME_END)
    set_ends(self, scene->from, scene->to);
  else
    set_ends(self, peak, peak);
}

gboolean opf_heap_chart_has_choice(OpfHeapChart *self)
{
  return self->has_choice;
}

void opf_heap_chart_get_choice(OpfHeapChart *self, guint64 *from, guint64 *to)
{
  *from = self->scene.chosen_from;
  *to = self->scene.chosen_to;
}

void opf_heap_chart_set_history(OpfHeapChart *self, const OpfHeapHistory *history)
{
  g_clear_pointer(&self->history, opf_heap_history_unref);
  self->scene.history = self->history = history ? opf_heap_history_ref(history) : NULL;
  self->scene.chosen_layer = OPF_NONE;
  if (history) {
    const OpfProfile *profile = history->filter->profile;
    self->scene.from = CLAMP(history->filter->from, profile->start, profile->end);
    self->scene.to = CLAMP(history->filter->to, self->scene.from, profile->end);
    opf_heap_scene_lay_out(&self->scene);
  }
  if (!history || !self->has_choice || self->scene.chosen_from < self->scene.from ||
      self->scene.chosen_to > self->scene.to)
    opf_heap_chart_forget_choice(self);
  opf_canvas_items_changed(OPF_CANVAS(self->scene.widget));
}

void opf_heap_chart_mark(OpfHeapChart *self, OpfFunctionId function, guint32 line)
{
  self->scene.chosen_layer = OPF_NONE;
  for (guint layer = 0; self->history && layer < self->history->n_layers; layer++) {
    const OpfLocation *owner =
        &self->history->filter->profile->locations[self->history->layers[layer]->owner];
    if (owner->function == function && (line == 0 || owner->line == line))
      self->scene.chosen_layer = layer;
  }
  gtk_widget_queue_draw(self->scene.widget);
}

static guint count_layers(gpointer owner)
{
  const OpfHeapChart *self = owner;
  return self->history ? self->history->n_layers : 0;
}

static void choose_layer(gpointer owner, guint layer)
{
  OpfHeapChart *self = owner;

  if (layer >= count_layers(self))
    return;
  g_signal_emit_by_name(self, "owner-chosen", self->history->layers[layer]->owner);
  self->scene.chosen_layer = layer;
  opf_canvas_announce(OPF_CANVAS(self->scene.widget));
}

/* The layer after the last is that of all other owners. */
static guint layer_at(const OpfHeapChart *self, double x, double y)
{
  const OpfHeapColumn *column = opf_heap_scene_column(&self->scene, x);

  for (guint layer = 0; layer <= self->history->n_layers && y <= opf_heap_scene_y(&self->scene, 0);
       layer++)
    if (y >= opf_heap_scene_y(&self->scene, column->tops[layer]))
      return layer;
  return OPF_NONE;
}

/* A column shows its fullest moment, so that is the one that a click means. */
static guint64 moment_at(const OpfHeapChart *self, double x)
{
  guint64 from = opf_heap_scene_time(&self->scene, floor(x));
  return MAX(from, opf_heap_picture_of_range(self->history, from,
                                             opf_heap_scene_time(&self->scene, floor(x) + 1))
                       .time);
}

/* After the program's own end there is nothing to see. */
static guint64 last_moment(const OpfHeapChart *self)
{
  OpfHeapPicture last = opf_heap_picture_at(self->history, self->scene.to);
  return last.bytes == 0 && last.time > self->scene.from ? last.time - 1 : self->scene.to;
}

static gboolean on_press(OpfHeapChart *self, const GdkEventButton *event)
{
  if (!self->history || event->button != GDK_BUTTON_PRIMARY || event->type != GDK_BUTTON_PRESS)
    return GDK_EVENT_PROPAGATE;
  guint64 time = moment_at(self, event->x);

  gtk_widget_grab_focus(self->scene.widget);
  self->pressed_x = event->x;
  self->is_dragging = (event->state & GDK_SHIFT_MASK) != 0;
  choose(self, self->is_dragging ? self->anchor : time, time);
  return GDK_EVENT_STOP;
}

static gboolean on_motion(OpfHeapChart *self, const GdkEventMotion *event)
{
  if (!self->history || !(event->state & GDK_BUTTON1_MASK))
    return GDK_EVENT_PROPAGATE;
  if ((self->is_dragging |= fabs(event->x - self->pressed_x) >= LEAST_DRAG))
    choose(self, self->anchor, moment_at(self, event->x));
  return GDK_EVENT_STOP;
}

static gboolean on_release(OpfHeapChart *self, const GdkEventButton *event)
{
  if (self->history && event->button == GDK_BUTTON_PRIMARY && !self->is_dragging)
    choose_layer(self, layer_at(self, event->x, event->y));
  return GDK_EVENT_PROPAGATE;
}

static gboolean on_key(OpfHeapChart *self, const GdkEventKey *event)
{
  const OpfHeapScene *scene = &self->scene;
  guint layer = scene->chosen_layer;
  guint64 time;

  if (!self->history || (event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK)))
    return GDK_EVENT_PROPAGATE;
  switch (event->keyval) {
  case GDK_KEY_Left:
  case GDK_KEY_Right:
    time = moment_at(self, opf_heap_scene_x(scene, self->reach) +
                               (event->keyval == GDK_KEY_Left ? -KEY_STEP : KEY_STEP));
    break;
  case GDK_KEY_Home:
  case GDK_KEY_End:
    time = event->keyval == GDK_KEY_Home ? scene->from : last_moment(self);
    break;
  case GDK_KEY_Up:
  case GDK_KEY_Down:
    choose_layer(self, layer == OPF_NONE ? 0 : event->keyval == GDK_KEY_Up ? layer + 1 : layer - 1);
    return GDK_EVENT_STOP;
  case GDK_KEY_Escape:
    if (!self->has_choice)
      return GDK_EVENT_PROPAGATE;
    opf_heap_chart_forget_choice(self);
    g_signal_emit_by_name(self, "chosen");
    return GDK_EVENT_STOP;
  default:
    return GDK_EVENT_PROPAGATE;
  }
  choose(self, event->state & GDK_SHIFT_MASK ? self->anchor : time, time);
  return GDK_EVENT_STOP;
}

static char *describe_layer(const OpfHeapChart *self, guint layer, double x)
{
  const OpfHeapColumn *column = opf_heap_scene_column(&self->scene, x);
  g_autofree char *name = opf_heap_layer_text(self->history, layer);
  g_autofree char *size =
      opf_format_weight(column->tops[layer] - opf_heap_column_base(column, layer), OPF_UNIT_BYTES);

  return g_strdup_printf(_("%s: %s"), name, size);
}

static gboolean on_tooltip(OpfHeapChart *self, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip)
{
  if (!self->history || by_keyboard || x < self->scene.area.x)
    return FALSE;
  guint layer = layer_at(self, x, y);
  guint64 time = moment_at(self, x);
  double resident = opf_heap_scene_column(&self->scene, x)->resident;
  g_autofree char *size = opf_format_weight(resident, OPF_UNIT_BYTES);
  g_autofree char *owner = layer == OPF_NONE ? NULL : describe_layer(self, layer, x);
  g_autofree char *heap = opf_heap_choice_text(self->history, time, time);
  g_autoptr(GString) text = g_string_new(owner);

  g_string_append(owner ? g_string_append_c(text, '\n') : text, heap);
  if (resident > 0)
    g_string_append_printf(g_string_append_c(text, '\n'), _("%s resident"), size);
  gtk_tooltip_set_text(tooltip, text->str);
  return TRUE;
}

static gboolean on_draw(OpfHeapChart *self, cairo_t *cr)
{
  GtkWidget *canvas = self->scene.widget;

  opf_cairo_set_colour(cr, opf_theme_of(canvas).background);
  cairo_paint(cr);
  if (self->history) {
    /* The font may have changed, which no signal tells in time. */
    opf_heap_scene_lay_out(&self->scene);
    opf_heap_scene_paint(&self->scene, cr);
  }
  if (gtk_widget_has_visible_focus(canvas))
    gtk_render_focus(gtk_widget_get_style_context(canvas), cr, 0, 0,
                     gtk_widget_get_allocated_width(canvas),
                     gtk_widget_get_allocated_height(canvas));
  return GDK_EVENT_STOP;
}

static guint get_cursor(gpointer owner)
{
  const OpfHeapChart *self = owner;
  return self->scene.chosen_layer < count_layers(owner) ? self->scene.chosen_layer : OPF_NO_ITEM;
}

static char *name_layer(gpointer owner, guint layer)
{
  const OpfHeapChart *self = owner;
  return describe_layer(self, layer, opf_heap_scene_x(&self->scene, self->reach));
}

static char *describe_choice(gpointer owner, guint layer)
{
  const OpfHeapChart *self = owner;
  return opf_heap_choice_text(self->history, self->scene.chosen_from, self->scene.chosen_to);
}

static gboolean locate_layer(gpointer owner, guint layer, GdkRectangle *area)
{
  const OpfHeapChart *self = owner;
  double x = opf_heap_scene_x(&self->scene, self->reach);
  const OpfHeapColumn *column = opf_heap_scene_column(&self->scene, x);
  int top = (int)opf_heap_scene_y(&self->scene, column->tops[layer]);

  *area = (GdkRectangle){(int)x - 1, top, 2,
                         (int)opf_heap_scene_y(&self->scene, opf_heap_column_base(column, layer)) -
                             top};
  return area->height > 0;
}

static gboolean is_selected(gpointer owner, guint layer)
{
  return layer == get_cursor(owner);
}

static void set_selected(gpointer owner, guint layer, gboolean selected)
{
  if (selected)
    choose_layer(owner, layer);
}

OpfHeapChart *opf_heap_chart_new(void)
{
  static const OpfCanvasAction select = {"select", N_("Select"), "", choose_layer};
  static const OpfCanvasItems items = {count_layers, get_cursor,   name_layer,  describe_choice,
                                       NULL,         locate_layer, is_selected, choose_layer,
                                       set_selected, FALSE,        &select,     1};
  OpfHeapChart *self = g_object_new(OPF_TYPE_HEAP_CHART, "visible", TRUE, NULL);
  GtkWidget *canvas = opf_canvas_new(
      _("The heap over time"),
      _("Left and Right choose a moment, and with Shift a range. Up and Down choose an owner."),
      &items, self);

  self->scene = (OpfHeapScene){canvas, .chosen_layer = OPF_NONE};
  gtk_widget_set_size_request(canvas, LEAST_WIDTH, LEAST_HEIGHT);
  gtk_widget_set_has_tooltip(canvas, TRUE);
  g_signal_connect_swapped(canvas, "draw", G_CALLBACK(on_draw), self);
  g_signal_connect_swapped(canvas, "button-press-event", G_CALLBACK(on_press), self);
  g_signal_connect_swapped(canvas, "button-release-event", G_CALLBACK(on_release), self);
  g_signal_connect_swapped(canvas, "motion-notify-event", G_CALLBACK(on_motion), self);
  g_signal_connect_swapped(canvas, "key-press-event", G_CALLBACK(on_key), self);
  g_signal_connect_swapped(canvas, "query-tooltip", G_CALLBACK(on_tooltip), self);
  gtk_container_add(GTK_CONTAINER(self), canvas);
  return self;
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(OPF_HEAP_CHART(widget)->scene.widget);
}

static void opf_heap_chart_finalize(GObject *object)
{
  OpfHeapChart *self = OPF_HEAP_CHART(object);

  g_clear_pointer(&self->history, opf_heap_history_unref);
  g_free(self->scene.plot);
  G_OBJECT_CLASS(opf_heap_chart_parent_class)->finalize(object);
}

static void opf_heap_chart_class_init(OpfHeapChartClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_heap_chart_finalize;
  GTK_WIDGET_CLASS(class)->grab_focus = grab_focus;
  g_signal_new("chosen", OPF_TYPE_HEAP_CHART, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               0);
  g_signal_new("owner-chosen", OPF_TYPE_HEAP_CHART, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void opf_heap_chart_init(OpfHeapChart *self)
{
}
