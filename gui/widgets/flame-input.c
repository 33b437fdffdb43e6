#include "present/messages/titles.h"
#include "widgets/flame-private.h"
#include "widgets/function-menu.h"

#define TOOLTIP_LETTERS 80
#define ROWS_PER_NOTCH 3

static guint box_at(OpfFlameGraph *self, double x, double y)
{
  double from_edge = self->icicle ? y : gtk_widget_get_allocated_height(self->canvas) - 1 - y;
  double from_root = from_edge + (int)gtk_adjustment_get_value(self->scroll) - OPF_FLAME_MARGIN;
  if (from_root < 0)
    return OPF_FLAME_NO_BOX;

  const OpfFlameBox *box =
      opf_flame_box_at(self->boxes, (guint32)(from_root / self->row_height), x - OPF_FLAME_MARGIN);
  return box ? (guint)(box - opf_flame_graph_box(self, 0)) : OPF_FLAME_NO_BOX;
}

static void hover(OpfFlameGraph *self, guint index)
{
  guint changed[] = {self->hovered, index};
  if (index == self->hovered)
    return;

  self->hovered = index;
  for (gsize i = 0; i < G_N_ELEMENTS(changed); i++) {
    if (changed[i] != OPF_FLAME_NO_BOX) {
      GdkRectangle area = opf_flame_graph_box_area(self, changed[i]);
      gtk_widget_queue_draw_area(self->canvas, area.x, area.y, area.width, area.height);
    }
  }
}

static gboolean on_motion(OpfFlameGraph *self, const GdkEventMotion *event)
{
  hover(self, box_at(self, event->x, event->y));
  return GDK_EVENT_PROPAGATE;
}

static gboolean on_leave(OpfFlameGraph *self)
{
  hover(self, OPF_FLAME_NO_BOX);
  return GDK_EVENT_PROPAGATE;
}

static gboolean on_button(OpfFlameGraph *self, GdkEvent *event)
{
  guint index = box_at(self, event->button.x, event->button.y);
  gboolean wants_menu = gdk_event_triggers_context_menu(event);

  if (event->button.button != GDK_BUTTON_PRIMARY && !wants_menu)
    return GDK_EVENT_PROPAGATE;
  gtk_widget_grab_focus(self->canvas);
  if (event->type == GDK_2BUTTON_PRESS && self->tree) {
    opf_flame_graph_zoom(self, index == OPF_FLAME_NO_BOX ? OPF_ROOT
                                                         : opf_flame_graph_box(self, index)->node);
  } else if (event->type == GDK_BUTTON_PRESS && index != OPF_FLAME_NO_BOX) {
    guint32 node = opf_flame_graph_box(self, index)->node;
    if (!opf_flame_graph_unfold(self, index) || wants_menu)
      opf_flame_graph_select(self, node);
    if (wants_menu)
      opf_function_menu_popup(self->canvas, NULL, NULL);
  }
  return GDK_EVENT_STOP;
}

static gboolean on_popup_menu(OpfFlameGraph *self)
{
  guint index = opf_flame_graph_find_box(self, self->cursor);
  if (index == OPF_FLAME_NO_BOX)
    return FALSE;

  GdkRectangle area = opf_flame_graph_box_area(self, index);
  opf_function_menu_popup(self->canvas, NULL, &area);
  return TRUE;
}

static void scroll_down(OpfFlameGraph *self, double pixels)
{
  gtk_adjustment_set_value(self->scroll, gtk_adjustment_get_value(self->scroll) +
                                             (self->icicle ? pixels : -pixels));
}

static gboolean on_scroll(OpfFlameGraph *self, const GdkEventScroll *event)
{
  double notches = event->direction == GDK_SCROLL_SMOOTH ? event->delta_y
                   : event->direction == GDK_SCROLL_DOWN ? 1
                   : event->direction == GDK_SCROLL_UP   ? -1
                                                         : 0;
  scroll_down(self, notches * ROWS_PER_NOTCH * self->row_height);
  hover(self, box_at(self, event->x, event->y));
  return GDK_EVENT_STOP;
}

/* The node that an arrow key leads to from a box, or OPF_NONE. */
static guint32 neighbour(OpfFlameGraph *self, guint index, guint key)
{
  const OpfFlameBox *box = opf_flame_graph_box(self, index);

  if (key == GDK_KEY_Left || key == GDK_KEY_Right) {
    guint other = key == GDK_KEY_Left ? index - 1 : index + 1;
    return other < self->boxes->len && opf_flame_graph_box(self, other)->row == box->row
               ? opf_flame_graph_box(self, other)->node
               : OPF_NONE;
  }
  if ((key == GDK_KEY_Up) == self->icicle)
    return box->parent == OPF_NONE ? OPF_NONE : opf_flame_graph_box(self, box->parent)->node;

  const OpfFlameBox *widest = NULL;
  for (guint i = opf_flame_row_start(self->boxes, box->row + 1);
       i < self->boxes->len && opf_flame_graph_box(self, i)->parent <= index; i++) {
    const OpfFlameBox *callee = opf_flame_graph_box(self, i);
    if (callee->parent == index && (!widest || callee->width > widest->width))
      widest = callee;
  }
  return widest ? widest->node : OPF_NONE;
}

static void walk(OpfFlameGraph *self, guint key)
{
  guint index = opf_flame_graph_find_box(self, self->cursor);
  guint32 node = index == OPF_FLAME_NO_BOX ? self->zoom : neighbour(self, index, key);

  if (node == OPF_NONE)
    gtk_widget_error_bell(self->canvas);
  else
    opf_flame_graph_select(self, node);
}

static gboolean on_key(OpfFlameGraph *self, const GdkEventKey *event)
{
  if (!self->tree || (event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK)))
    return GDK_EVENT_PROPAGATE;

  switch (event->keyval) {
  case GDK_KEY_Left:
  case GDK_KEY_Right:
  case GDK_KEY_Up:
  case GDK_KEY_Down:
    walk(self, event->keyval);
    break;
  case GDK_KEY_Home:
    opf_flame_graph_select(self, self->zoom);
    break;
  case GDK_KEY_Page_Up:
  case GDK_KEY_Page_Down:
    scroll_down(self, gtk_adjustment_get_page_increment(self->scroll) *
                          (event->keyval == GDK_KEY_Page_Up ? -1 : 1));
    break;
  case GDK_KEY_Return:
  case GDK_KEY_KP_Enter:
    if (self->cursor == OPF_NONE)
      gtk_widget_error_bell(self->canvas);
    else if (!opf_flame_graph_unfold(self, opf_flame_graph_find_box(self, self->cursor)))
      opf_flame_graph_zoom(self, self->cursor);
    break;
  case GDK_KEY_BackSpace:
    if (self->zoom != OPF_ROOT)
      opf_flame_graph_zoom(self, opf_flame_graph_box(self, self->zoom_box - 1)->node);
    break;
  default:
    return GDK_EVENT_PROPAGATE;
  }
  return GDK_EVENT_STOP;
}

static gboolean on_tooltip(OpfFlameGraph *self, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip)
{
  guint index = by_keyboard ? opf_flame_graph_find_box(self, self->cursor) : box_at(self, x, y);
  if (index == OPF_FLAME_NO_BOX)
    return FALSE;

  const OpfFlameBox *box = opf_flame_graph_box(self, index);
  guint32 node = box->node;
  g_autofree char *markup = box->fold == OPF_FOLD_NONE
                                ? opf_flame_tooltip_markup(self->tree, node)
                                : opf_flame_fold_tooltip_markup(self->tree, box, self->folds);
  GdkRectangle area = opf_flame_graph_box_area(self, index);
  /* GTK lays out a label that may wrap a dozen times, which takes more than a frame. */
  gboolean wraps = strlen(opf_tree_title(self->tree, node)) > TOOLTIP_LETTERS;
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", markup, "use-markup", TRUE, "xalign",
                                  0.0, "wrap", wraps, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                  "max-width-chars", TOOLTIP_LETTERS, NULL);
  gtk_tooltip_set_custom(tooltip, label);
  gtk_tooltip_set_tip_area(tooltip, &area);
  return TRUE;
}

void opf_flame_graph_connect_input(OpfFlameGraph *self)
{
  gtk_widget_set_has_tooltip(self->canvas, TRUE);
  g_object_connect(
      self->canvas, "swapped-signal::motion-notify-event", on_motion, self,
      "swapped-signal::leave-notify-event", on_leave, self, "swapped-signal::button-press-event",
      on_button, self, "swapped-signal::popup-menu", on_popup_menu, self,
      "swapped-signal::scroll-event", on_scroll, self, "swapped-signal::key-press-event", on_key,
      self, "swapped-signal::query-tooltip", on_tooltip, self, NULL);
}
