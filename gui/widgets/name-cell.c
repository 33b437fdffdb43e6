#include "widgets/cells.h"

#include "base/text.h"
#include "query/plain-name.h"
#include "widgets/drawing.h"
#include "widgets/layouts.h"

#define DOT_GAP 6
#define MAX_SPOKEN_LETTERS 300

struct _OpfNameCell {
  GtkCellRendererText parent;
  char *name;
  int category;
};

enum {
  PROP_NAME = 1,
  PROP_CATEGORY
};

G_DEFINE_FINAL_TYPE(OpfNameCell, opf_name_cell, GTK_TYPE_CELL_RENDERER_TEXT)

static void render(GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget,
                   const GdkRectangle *background, const GdkRectangle *area,
                   GtkCellRendererState flags)
{
  OpfNameCell *self = OPF_NAME_CELL(cell);
  int padding, height;

  gtk_cell_renderer_get_padding(cell, &padding, NULL);
  int x = area->x + padding;
  if (self->category >= 0) {
    OpfTheme theme = opf_theme_of(widget);
    int size = area->height * 2 / 5;
    opf_cairo_set_colour(
        cr, opf_theme_mark(&theme, opf_palette_frame(self->category, NULL, FALSE, theme.dark)));
    opf_cairo_rounded_rectangle(cr, x, area->y + (area->height - size) / 2.0, size, size, size);
    cairo_fill(cr);
    x += size + DOT_GAP;
  }
  g_autoptr(PangoLayout) layout =
      opf_layout_of_name(widget, self->name ? self->name : "", area->x + area->width - padding - x,
                         PANGO_STYLE_NORMAL);
  pango_layout_get_pixel_size(layout, NULL, &height);
  int y = area->y + (area->height - height) / 2;
  gtk_render_layout(gtk_widget_get_style_context(widget), cr, x, y, layout);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  OpfNameCell *self = OPF_NAME_CELL(object);
  if (id == PROP_CATEGORY) {
    self->category = g_value_get_int(value);
    return;
  }
  g_free(self->name);
  self->name = g_value_dup_string(value);

  /* The text is only measured, and read by screen readers. */
  g_autofree char *whole = opf_plain_name(self->name ? self->name : "", OPF_NAME_WHOLE);
  g_autofree char *plain = opf_text_plain(whole);
  if (g_utf8_strlen(plain, -1) > MAX_SPOKEN_LETTERS)
    *g_utf8_offset_to_pointer(plain, MAX_SPOKEN_LETTERS) = '\0';
  g_object_set(self, "text", plain, NULL);
}

GtkCellRenderer *opf_name_cell_new(void)
{
  return g_object_new(OPF_TYPE_NAME_CELL, NULL);
}

static void opf_name_cell_finalize(GObject *object)
{
  g_free(OPF_NAME_CELL(object)->name);
  G_OBJECT_CLASS(opf_name_cell_parent_class)->finalize(object);
}

static void opf_name_cell_class_init(OpfNameCellClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS(class);
  GParamFlags flags = G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS;

  GTK_CELL_RENDERER_CLASS(class)->render = render;
  GTK_CELL_RENDERER_CLASS(class)->get_preferred_width = opf_cell_get_any_width;
  object_class->set_property = set_property;
  object_class->finalize = opf_name_cell_finalize;
  g_object_class_install_property(object_class, PROP_NAME,
                                  g_param_spec_string("name", NULL, NULL, NULL, flags));
  g_object_class_install_property(
      object_class, PROP_CATEGORY,
      g_param_spec_int("category", NULL, NULL, -1, OPF_N_CATEGORIES - 1, -1, flags));
}

static void opf_name_cell_init(OpfNameCell *self)
{
  self->category = -1;
  g_object_set(self, "ellipsize", PANGO_ELLIPSIZE_END, "xpad", 4, NULL);
}
