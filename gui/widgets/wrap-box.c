/* GtkFlowBox cannot do this: it puts its children in columns. */
#include "widgets/wrap-box.h"

/* A shortened child keeps this part of the line. */
#define SQUEEZED_DIVISOR 6

G_DECLARE_FINAL_TYPE(OpfWrapBox, opf_wrap_box, OPF, WRAP_BOX, GtkFixed)

struct _OpfWrapBox {
  GtkFixed parent;
  int spacing, max_lines;
  GtkAlign align;
  gboolean is_single_line;
};

G_DEFINE_FINAL_TYPE(OpfWrapBox, opf_wrap_box, GTK_TYPE_FIXED)

typedef struct {
  GtkWidget *widget;
  int line, x, width;
} Place;

/* Each child leaves some room to those after it. */
static void squeeze_line(OpfWrapBox *self, GArray *places, int width)
{
  int reserve = width / SQUEEZED_DIVISOR, x = 0;

  for (guint i = 0; i < places->len; i++) {
    Place *place = &g_array_index(places, Place, i);
    int room = width - x - (int)(places->len - 1 - i) * (reserve + self->spacing), least;

    gtk_widget_get_preferred_width(place->widget, &least, NULL);
    *place = (Place){place->widget, 0, x, MAX(MIN(place->width, room), least)};
    x += place->width + self->spacing;
  }
}

/* The visible children's places, in lines of `width`. */
static GArray *break_lines(OpfWrapBox *self, int width, int *line_height)
{
  g_autoptr(GList) children = gtk_container_get_children(GTK_CONTAINER(self));
  GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));
  int line = 0, x = 0;

  *line_height = 0;
  for (GList *each = children; each; each = each->next) {
    GtkRequisition size;
    if (!gtk_widget_get_visible(each->data))
      continue;
    gtk_widget_get_preferred_size(each->data, NULL, &size);
    if (x > 0 && size.width > width - x) {
      line++;
      x = 0;
    }
    g_array_append_vals(places, &(Place){each->data, line, x, MIN(size.width, width)}, 1);
    x += size.width + self->spacing;
    *line_height = MAX(*line_height, size.height);
  }
  if (self->is_single_line && line > 0)
    squeeze_line(self, places, width);
  return places;
}

static void get_preferred_width(GtkWidget *widget, int *minimum, int *natural)
{
  int line_height;
  g_autoptr(GArray) places = break_lines(OPF_WRAP_BOX(widget), G_MAXINT, &line_height);

  *minimum = *natural = 0;
  for (guint i = 0; i < places->len; i++) {
    const Place *place = &g_array_index(places, Place, i);
    int least;
    gtk_widget_get_preferred_width(place->widget, &least, NULL);
    *minimum = MAX(*minimum, least);
    *natural = place->x + place->width;
  }
}

static void get_preferred_height_for_width(GtkWidget *widget, int width, int *minimum, int *natural)
{
  OpfWrapBox *self = OPF_WRAP_BOX(widget);
  int line_height;
  g_autoptr(GArray) places = break_lines(self, width, &line_height);
  int n_lines = places->len > 0 ? g_array_index(places, Place, places->len - 1).line + 1 : 0;

  *minimum = *natural = MIN(n_lines, self->max_lines) * line_height;
}

static void get_preferred_height(GtkWidget *widget, int *minimum, int *natural)
{
  get_preferred_height_for_width(widget, G_MAXINT, minimum, natural);
}

static GtkSizeRequestMode get_request_mode(GtkWidget *widget)
{
  return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void size_allocate(GtkWidget *widget, GtkAllocation *allocation)
{
  OpfWrapBox *self = OPF_WRAP_BOX(widget);
  int line_height, line = -1, shift = 0;
  g_autoptr(GArray) places = break_lines(self, allocation->width, &line_height);

  gtk_widget_set_allocation(widget, allocation);
  /* Backwards, as a line's last child tells how much room is left in it. */
  for (guint i = places->len; i-- > 0;) {
    const Place *place = &g_array_index(places, Place, i);
    if (place->line != line && self->align == GTK_ALIGN_END)
      shift = allocation->width - place->x - place->width;
    line = place->line;

    int x = place->x + shift;
    if (gtk_widget_get_direction(widget) == GTK_TEXT_DIR_RTL)
      x = allocation->width - x - place->width;
    gtk_widget_set_child_visible(place->widget, line < self->max_lines);
    if (line < self->max_lines)
      gtk_widget_size_allocate(place->widget, &(GtkAllocation){allocation->x + x,
                                                               allocation->y + line * line_height,
                                                               place->width, line_height});
  }
}

GtkWidget *opf_wrap_box_new(int spacing, GtkAlign align, int max_lines)
{
  OpfWrapBox *self = g_object_new(opf_wrap_box_get_type(), "visible", TRUE, NULL);

  self->spacing = spacing;
  self->align = align;
  self->max_lines = max_lines;
  return GTK_WIDGET(self);
}

void opf_wrap_box_set_single_line(GtkWidget *box, gboolean is_single_line)
{
  OPF_WRAP_BOX(box)->is_single_line = is_single_line;
  gtk_widget_queue_resize(box);
}

static void opf_wrap_box_class_init(OpfWrapBoxClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->get_request_mode = get_request_mode;
  widget_class->get_preferred_width = get_preferred_width;
  widget_class->get_preferred_height = get_preferred_height;
  widget_class->get_preferred_height_for_width = get_preferred_height_for_width;
  widget_class->size_allocate = size_allocate;
}

static void opf_wrap_box_init(OpfWrapBox *self)
{
}
