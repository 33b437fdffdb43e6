#include "views/source/gutter.h"

#include "widgets/drawing.h"

struct _OpfGutter {
  GtkSourceGutterRenderer parent;
  OpfGutterPaint paint;
  OpfGutterDescribe describe;
  gpointer data;
};

G_DEFINE_FINAL_TYPE(OpfGutter, opf_gutter, GTK_SOURCE_TYPE_GUTTER_RENDERER)

static void opf_gutter_draw(GtkSourceGutterRenderer *renderer, cairo_t *cr,
                            GdkRectangle *background, GdkRectangle *cell, GtkTextIter *start,
                            GtkTextIter *end, GtkSourceGutterRendererState state)
{
  OpfGutter *self = OPF_GUTTER(renderer);

  opf_cairo_set_colour(cr, opf_theme_of(gtk_source_gutter_renderer_get_view(renderer)).text);
  self->paint(self->data, cr, (guint32)gtk_text_iter_get_line(start), background);
}

static gboolean opf_gutter_query_tooltip(GtkSourceGutterRenderer *renderer, GtkTextIter *iter,
                                         GdkRectangle *area, int x, int y, GtkTooltip *tooltip)
{
  OpfGutter *self = OPF_GUTTER(renderer);
  g_autofree char *text =
      self->describe ? self->describe(self->data, (guint32)gtk_text_iter_get_line(iter)) : NULL;

  gtk_tooltip_set_text(tooltip, text);
  return text != NULL;
}

static void opf_gutter_class_init(OpfGutterClass *class)
{
  GTK_SOURCE_GUTTER_RENDERER_CLASS(class)->draw = opf_gutter_draw;
  GTK_SOURCE_GUTTER_RENDERER_CLASS(class)->query_tooltip = opf_gutter_query_tooltip;
}

static void opf_gutter_init(OpfGutter *self)
{
}

GtkSourceGutterRenderer *opf_gutter_add(GtkSourceView *view, int position, OpfGutterPaint paint,
                                        OpfGutterDescribe describe, gpointer data)
{
  OpfGutter *self = g_object_new(OPF_TYPE_GUTTER, NULL);

  self->paint = paint;
  self->describe = describe;
  self->data = data;
  gtk_source_gutter_insert(gtk_source_view_get_gutter(view, GTK_TEXT_WINDOW_LEFT), &self->parent,
                           position);
  return &self->parent;
}
