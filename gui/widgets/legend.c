#include "widgets/legend.h"

GPtrArray *opf_legend_new(void)
{
  return g_ptr_array_new_with_free_func(g_free);
}

static void append_key(GPtrArray *legend, const char *sign, OpfColour colour, const char *title)
{
  g_ptr_array_add(legend,
                  g_markup_printf_escaped("<span color=\"#%02x%02x%02x\">%s</span> %s",
                                          (guint)(colour.red * 255), (guint)(colour.green * 255),
                                          (guint)(colour.blue * 255), sign, title));
}

void opf_legend_append(GPtrArray *legend, OpfColour colour, const char *title)
{
  append_key(legend, "■", colour, title);
}

void opf_legend_append_line(GPtrArray *legend, OpfColour colour, const char *title)
{
  append_key(legend, "—", colour, title);
}

static char *join_keys(const GPtrArray *legend, guint count)
{
  GString *markup = g_string_new(NULL);

  for (guint i = 0; i < count; i++)
    g_string_append_printf(markup, i > 0 ? "  %s" : "%s", (const char *)legend->pdata[i]);
  return g_string_free(markup, FALSE);
}

char *opf_legend_markup(const GPtrArray *legend)
{
  return join_keys(legend, legend->len);
}

PangoLayout *opf_legend_fit(const GPtrArray *legend, GtkWidget *widget, int width)
{
  PangoLayout *layout = gtk_widget_create_pango_layout(widget, NULL);

  for (guint count = legend->len;; count--) {
    g_autofree char *markup = join_keys(legend, count);
    int taken;

    pango_layout_set_markup(layout, markup, -1);
    pango_layout_get_pixel_size(layout, &taken, NULL);
    if (taken <= width || count == 0)
      return layout;
  }
}
