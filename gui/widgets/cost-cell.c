#include "widgets/cells.h"

#include <math.h>

#include "widgets/drawing.h"

struct _OpfCostCell {
  GtkCellRendererText parent;
  double share;
  gboolean is_signed;
};

enum {
  PROP_SHARE = 1,
  PROP_SIGNED
};

G_DEFINE_FINAL_TYPE(OpfCostCell, opf_cost_cell, GTK_TYPE_CELL_RENDERER_TEXT)

static void render(GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget,
                   const GdkRectangle *background, const GdkRectangle *area,
                   GtkCellRendererState flags)
{
  OpfCostCell *self = OPF_COST_CELL(cell);
  OpfTheme theme = opf_theme_of(widget);
  double width = MIN(fabs(self->share), 1) * (area->width - 2);

  if (width >= 1) {
    OpfColour fill = self->is_signed ? opf_palette_change(self->share < 0 ? -1 : 1, theme.dark)
                                     : opf_palette_frame(OPF_CATEGORY_OWN, NULL, FALSE, theme.dark);
    if (flags & GTK_CELL_RENDERER_SELECTED)
      cairo_set_source_rgba(cr, 1, 1, 1, 0.25);
    else
      opf_cairo_set_tint(cr, fill, theme.high_contrast ? 0.25 : 0.5);
    opf_theme_fill_bar(&theme, cr,
                       (cairo_rectangle_t){area->x + 1, area->y + 2, width, area->height - 4});
  }
  GTK_CELL_RENDERER_CLASS(opf_cost_cell_parent_class)
      ->render(cell, cr, widget, background, area, flags);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  OpfCostCell *self = OPF_COST_CELL(object);
  if (id == PROP_SHARE)
    self->share = g_value_get_double(value);
  else
    self->is_signed = g_value_get_boolean(value);
}

GtkCellRenderer *opf_cost_cell_new(void)
{
  return g_object_new(OPF_TYPE_COST_CELL, NULL);
}

static void opf_cost_cell_class_init(OpfCostCellClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS(class);
  GParamFlags flags = G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS | G_PARAM_LAX_VALIDATION;

  GTK_CELL_RENDERER_CLASS(class)->render = render;
  GTK_CELL_RENDERER_CLASS(class)->get_preferred_width = opf_cell_get_any_width;
  object_class->set_property = set_property;
  g_object_class_install_property(object_class, PROP_SHARE,
                                  g_param_spec_double("share", NULL, NULL, -1, 1, 0, flags));
  g_object_class_install_property(object_class, PROP_SIGNED,
                                  g_param_spec_boolean("signed", NULL, NULL, FALSE, flags));
}

static void opf_cost_cell_init(OpfCostCell *self)
{
  g_autoptr(PangoAttrList) even_digits = pango_attr_list_new();
  pango_attr_list_insert(even_digits, pango_attr_font_features_new("tnum"));
  g_object_set(self, "xalign", 1.0, "xpad", 6, "attributes", even_digits, NULL);
}
