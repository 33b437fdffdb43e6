#include "views/time-chart/lettering.h"

#include "query/plain-name.h"
#include "widgets/layouts.h"

#define N_LETTERS 128
/* The ellipsis has the place of a control character. */
#define ELLIPSIS 1
/* Fewer letters of a name say nothing. */
#define LEAST_LETTERS 5
#define MOST_NAMES 50000

struct OpfLettering {
  GtkWidget *widget;
  PangoStyle style;
  PangoFont *font;
  int baseline;
  PangoGlyphInfo letters[N_LETTERS]; /* without a width if the font has no simple glyph for it */
  PangoGlyphString *line;
  GHashTable *forms; /* a name → its OPF_N_NAME_STAGES forms, each made when first needed */
};

static void shape_letter(OpfLettering *self, PangoLayout *layout, guint index, const char *text)
{
  pango_layout_set_text(layout, text, -1);
  const GSList *runs = pango_layout_get_line_readonly(layout, 0)->runs;
  const PangoGlyphItem *run = runs && !runs->next ? runs->data : NULL;

  if (!run || run->glyphs->num_glyphs != 1 || !run->item->analysis.font)
    return;
  if (!self->font) {
    self->font = g_object_ref(run->item->analysis.font);
    self->baseline = PANGO_PIXELS(pango_layout_get_baseline(layout));
  }
  if (run->item->analysis.font == self->font)
    self->letters[index] = run->glyphs->glyphs[0];
}

static void free_forms(gpointer data)
{
  g_autofree char **forms = data;

  for (OpfNameStage stage = 0; stage < OPF_N_NAME_STAGES; stage++)
    g_free(forms[stage]);
}

OpfLettering *opf_lettering_new(GtkWidget *widget, PangoStyle style)
{
  OpfLettering *self = g_new0(OpfLettering, 1);
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, NULL);
  g_autoptr(PangoAttrList) attributes = pango_attr_list_new();

  self->widget = widget;
  self->style = style;
  self->line = pango_glyph_string_new();
  self->forms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_forms);
  pango_attr_list_insert(attributes, pango_attr_style_new(style));
  pango_layout_set_attributes(layout, attributes);
  for (char letter = '~'; letter >= ' '; letter--)
    shape_letter(self, layout, (guint)letter, (char[]){letter, 0});
  shape_letter(self, layout, ELLIPSIS, "…");
  return self;
}

void opf_lettering_free(OpfLettering *self)
{
  g_clear_object(&self->font);
  pango_glyph_string_free(self->line);
  g_hash_table_unref(self->forms);
  g_free(self);
}

static int width_of(const OpfLettering *self, guchar letter)
{
  return letter < N_LETTERS ? self->letters[letter].geometry.width : 0;
}

/* How many letters fit in `room`, which is in Pango's units; or -1 if one of them has no glyph. */
static int count_fitting(const OpfLettering *self, const char *text, int room)
{
  int count = 0;

  for (; text[count]; count++) {
    int width = text[count] == ELLIPSIS ? 0 : width_of(self, (guchar)text[count]);
    if (width <= 0)
      return -1;
    if ((room -= width) < 0)
      break;
  }
  return count;
}

/* Returns the width of the line. */
static int set_line(OpfLettering *self, const char *text, int count, gboolean is_cut)
{
  pango_glyph_string_set_size(self->line, count + (is_cut ? 1 : 0));
  for (int i = 0; i < self->line->num_glyphs; i++)
    self->line->glyphs[i] = self->letters[i < count ? (guchar)text[i] : ELLIPSIS];
  return PANGO_PIXELS_CEIL(pango_glyph_string_get_width(self->line));
}

static void show_line(const OpfLettering *self, cairo_t *cr)
{
  cairo_rel_move_to(cr, 0, self->baseline);
  pango_cairo_show_glyph_string(cr, self->font, self->line);
}

static char **find_forms(OpfLettering *self, const char *name)
{
  char **forms = g_hash_table_lookup(self->forms, name);

  if (forms)
    return forms;
  if (g_hash_table_size(self->forms) >= MOST_NAMES)
    g_hash_table_remove_all(self->forms);
  forms = g_new0(char *, OPF_N_NAME_STAGES);
  g_hash_table_insert(self->forms, g_strdup(name), forms);
  return forms;
}

/* The longest form that fits, or else the shortest. NULL if only Pango can tell. */
static const char *choose_form(OpfLettering *self, const char *name, int room)
{
  char **forms = find_forms(self, name);

  for (OpfNameStage stage = OPF_N_NAME_STAGES; stage-- > OPF_NAME_NO_RETURN;) {
    if (!forms[stage])
      forms[stage] = opf_plain_name(name, stage);
    int count = count_fitting(self, forms[stage], room);
    if (count < 0)
      return NULL;
    if (forms[stage][count])
      return forms[MIN(stage + 1, OPF_N_NAME_STAGES - 1)];
  }
  return forms[OPF_NAME_NO_RETURN];
}

/* Sets the text, or its start. Returns the width, or -1 if only Pango can do it. */
static int set_text(OpfLettering *self, const char *text, int room)
{
  int ellipsis = width_of(self, ELLIPSIS);
  int count = text && ellipsis > 0 ? count_fitting(self, text, room) : -1;

  if (count < 0)
    return -1;
  if (!text[count])
    return set_line(self, text, count, FALSE);
  count = count_fitting(self, text, room - ellipsis);
  return count < LEAST_LETTERS ? 0 : set_line(self, text, count, TRUE);
}

int opf_lettering_write(OpfLettering *self, cairo_t *cr, const char *text, gboolean is_function,
                        int width)
{
  int room = width * PANGO_SCALE;
  int taken = set_text(self, is_function ? choose_form(self, text, room) : text, room);

  if (taken > 0)
    show_line(self, cr);
  if (taken >= 0 || room < (LEAST_LETTERS + 2) * width_of(self, 'n'))
    return MAX(taken, 0);
  g_autoptr(PangoLayout) layout = opf_layout_of_name(self->widget, text, width, self->style);
  pango_cairo_show_layout(cr, layout);
  pango_layout_get_pixel_size(layout, &taken, NULL);
  return taken;
}

void opf_lettering_write_at_end(OpfLettering *self, cairo_t *cr, const char *text, int width)
{
  int count = count_fitting(self, text, width * PANGO_SCALE), taken;

  if (count > 0 && !text[count]) {
    cairo_rel_move_to(cr, width - set_line(self, text, count, FALSE), 0);
    show_line(self, cr);
  } else if (count < 0) {
    g_autoptr(PangoLayout) layout = opf_layout_of_text(self->widget, text);
    pango_layout_get_pixel_size(layout, &taken, NULL);
    cairo_rel_move_to(cr, width - taken, 0);
    if (taken <= width)
      pango_cairo_show_layout(cr, layout);
  }
}
