#include "widgets/picture.h"

#include "widgets/drawing.h"
#include "widgets/view.h"

#define CORNER_RADIUS 7

struct _OpfPicture {
  GtkWidget parent;
  cairo_surface_t *surface;
  int width, height;
};

G_DEFINE_FINAL_TYPE(OpfPicture, opf_picture, GTK_TYPE_WIDGET)

GtkWidget *opf_picture_new(GFile *file, const char *description)
{
  g_autoptr(GFileInputStream) stream = g_file_read(file, NULL, NULL);
  g_autoptr(GdkPixbuf) pixbuf =
      stream ? gdk_pixbuf_new_from_stream(G_INPUT_STREAM(stream), NULL, NULL) : NULL;
  if (!pixbuf)
    return NULL;

  OpfPicture *self = g_object_new(OPF_TYPE_PICTURE, "visible", TRUE, NULL);
  self->surface = gdk_cairo_surface_create_from_pixbuf(pixbuf, 1, NULL);
  self->width = gdk_pixbuf_get_width(pixbuf);
  self->height = gdk_pixbuf_get_height(pixbuf);
  opf_widget_set_accessible_name(self, description);
  return GTK_WIDGET(self);
}

static double scale_for(const OpfPicture *self, int width)
{
  return (double)CLAMP(width, 1, self->width) / self->width;
}

static GtkSizeRequestMode get_request_mode(GtkWidget *widget)
{
  return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void get_width(GtkWidget *widget, int *minimum, int *natural)
{
  *minimum = 1;
  *natural = OPF_PICTURE(widget)->width;
}

static void get_height_for_width(GtkWidget *widget, int width, int *minimum, int *natural)
{
  const OpfPicture *self = OPF_PICTURE(widget);
  *minimum = *natural = (int)(self->height * scale_for(self, width));
}

static gboolean draw(GtkWidget *widget, cairo_t *cr)
{
  const OpfPicture *self = OPF_PICTURE(widget);
  double scale = scale_for(self, gtk_widget_get_allocated_width(widget));
  int width = (int)(self->width * scale), height = (int)(self->height * scale);

  cairo_save(cr);
  opf_cairo_rounded_rectangle(cr, 0, 0, width, height, CORNER_RADIUS);
  cairo_scale(cr, scale, scale);
  cairo_set_source_surface(cr, self->surface, 0, 0);
  cairo_fill(cr);
  cairo_restore(cr);
  gtk_render_frame(gtk_widget_get_style_context(widget), cr, 0, 0, width, height);
  return GDK_EVENT_PROPAGATE;
}

static void opf_picture_finalize(GObject *object)
{
  cairo_surface_destroy(OPF_PICTURE(object)->surface);
  G_OBJECT_CLASS(opf_picture_parent_class)->finalize(object);
}

static void opf_picture_class_init(OpfPictureClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_picture_finalize;
  widget_class->get_request_mode = get_request_mode;
  widget_class->get_preferred_width = get_width;
  widget_class->get_preferred_height_for_width = get_height_for_width;
  widget_class->draw = draw;
  gtk_widget_class_set_css_name(widget_class, "picture");
  gtk_widget_class_set_accessible_role(widget_class, ATK_ROLE_IMAGE);
}

static void opf_picture_init(OpfPicture *self)
{
  gtk_widget_set_has_window(GTK_WIDGET(self), FALSE);
}
