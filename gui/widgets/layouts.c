#include "widgets/layouts.h"

#include "base/text.h"
#include "query/plain-name.h"

/* Several windows full of labels. */
#define MOST_LAYOUTS 1500
#define N_STYLES (PANGO_STYLE_ITALIC + 1)
/* Kerning and italics make no text narrower than this share of its letters' widths. */
#define TIGHTEST 0.9
#define ELLIPSIS "…"

typedef struct {
  PangoContext *context;
  guint serial;
  GHashTable *layouts[N_STYLES]; /* by text */
  GHashTable *widths;            /* of letters, in Pango's units */
} Cache;

static void free_cache(gpointer data)
{
  g_autofree Cache *cache = data;

  for (guint style = 0; style < N_STYLES; style++)
    g_hash_table_unref(cache->layouts[style]);
  g_hash_table_unref(cache->widths);
  g_object_unref(cache->context);
}

static Cache *cache_of(gpointer widget)
{
  PangoContext *context = gtk_widget_get_pango_context(widget);
  Cache *cache = g_object_get_data(widget, "opf-layouts");

  if (cache && cache->context == context && cache->serial == pango_context_get_serial(context))
    return cache;
  cache = g_new(Cache, 1);
  *cache = (Cache){g_object_ref(context), pango_context_get_serial(context),
                   .widths = g_hash_table_new(NULL, NULL)};
  for (guint style = 0; style < N_STYLES; style++)
    cache->layouts[style] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
  g_object_set_data_full(widget, "opf-layouts", cache, free_cache);
  return cache;
}

static PangoLayout *lay_out(Cache *cache, const char *text, PangoStyle style)
{
  GHashTable *layouts = cache->layouts[style];
  PangoLayout *layout = g_hash_table_lookup(layouts, text);

  if (layout)
    return g_object_ref(layout);
  if (g_hash_table_size(layouts) >= MOST_LAYOUTS)
    g_hash_table_remove_all(layouts);
  layout = pango_layout_new(cache->context);
  pango_layout_set_text(layout, text, -1);
  if (style != PANGO_STYLE_NORMAL) {
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_style_new(style));
    pango_layout_set_attributes(layout, attributes);
  }
  g_hash_table_insert(layouts, g_strdup(text), layout);
  return g_object_ref(layout);
}

PangoLayout *opf_layout_of_text(gpointer widget, const char *text)
{
  return lay_out(cache_of(widget), text, PANGO_STYLE_NORMAL);
}

static int letter_width(Cache *cache, const char *letter)
{
  gpointer key = GUINT_TO_POINTER(g_utf8_get_char(letter)), known;
  int width;

  if (g_hash_table_lookup_extended(cache->widths, key, NULL, &known))
    return GPOINTER_TO_INT(known);
  g_autoptr(PangoLayout) layout = pango_layout_new(cache->context);
  pango_layout_set_text(layout, letter, (int)(g_utf8_next_char(letter) - letter));
  pango_layout_get_size(layout, &width, NULL);
  /* Or a name of invisible letters would be shaped however long it is. */
  width = MAX(width, PANGO_SCALE);
  g_hash_table_insert(cache->widths, key, GINT_TO_POINTER(width));
  return width;
}

/* Where the letters of `text` pass `room`, which is in Pango's units; or its end. */
static const char *end_within(Cache *cache, const char *text, double room)
{
  while (*text && (room -= letter_width(cache, text)) >= 0)
    text = g_utf8_next_char(text);
  return text;
}

static gboolean fits(PangoLayout *layout, int width)
{
  int needed;
  pango_layout_get_pixel_size(layout, &needed, NULL);
  return needed <= width;
}

static PangoLayout *lay_out_start(Cache *cache, const char *text, int width, PangoStyle style)
{
  const char *end =
      end_within(cache, text, (double)width * PANGO_SCALE - letter_width(cache, ELLIPSIS));

  for (;; end = g_utf8_prev_char(end)) {
    g_autofree char *start = g_strdup_printf("%.*s" ELLIPSIS, (int)(end - text), text);
    g_autoptr(PangoLayout) layout = lay_out(cache, start, style);
    if (end == text || fits(layout, width))
      return g_steal_pointer(&layout);
  }
}

PangoLayout *opf_layout_of_name(gpointer widget, const char *name, int width, PangoStyle style)
{
  Cache *cache = cache_of(widget);
  g_autofree char *plain = NULL;

  for (OpfNameStage stage = OPF_NAME_NO_RETURN; stage < OPF_N_NAME_STAGES; stage++) {
    g_autofree char *shortened = opf_plain_name(name, stage);
    g_free(plain);
    plain = opf_text_plain(shortened);
    if (*end_within(cache, plain, width / TIGHTEST * PANGO_SCALE))
      continue;
    g_autoptr(PangoLayout) layout = lay_out(cache, plain, style);
    if (fits(layout, width))
      return g_steal_pointer(&layout);
  }
  return lay_out_start(cache, plain, width, style);
}
