#include "present/svg/markup.h"

#include <math.h>

#include "base/text.h"
#include "present/messages/titles.h"
#include "present/svg/svg-resources.h"
#include "query/plain-name.h"

#define MIN_LABEL_LETTERS 3

OpfSvgWord opf_svg_decimal(const char *format, double value)
{
  OpfSvgWord word;
  g_ascii_formatd(word.text, sizeof word.text, format, value);
  return word;
}

OpfSvgWord opf_svg_hexadecimal(OpfColour colour)
{
  OpfSvgWord word;
  g_snprintf(word.text, sizeof word.text, "#%02lx%02lx%02lx", lround(colour.red * 255),
             lround(colour.green * 255), lround(colour.blue * 255));
  return word;
}

void opf_svg_write_text(FILE *stream, const char *text)
{
  g_autofree char *markup = opf_text_markup(text);
  fputs(markup, stream);
}

void opf_svg_write_cut_text(FILE *stream, const char *text, glong n_letters)
{
  if (g_utf8_strlen(text, -1) <= n_letters) {
    opf_svg_write_text(stream, text);
    return;
  }
  g_autofree char *start = g_utf8_substring(text, 0, n_letters - 1);
  opf_svg_write_text(stream, start);
  fputs("…", stream);
}

void opf_svg_write_resource(FILE *stream, const char *element, const char *name)
{
  g_autofree char *path = g_strconcat("/org/opflame/svg/", name, NULL);
  g_autoptr(GBytes) bytes = g_resource_lookup_data(opf_svg_get_resource(), path, 0, NULL);

  fprintf(stream, "<%s><![CDATA[\n%s]]></%s>\n", element,
          (const char *)g_bytes_get_data(bytes, NULL), element);
}

GPtrArray *opf_svg_labels_of(const OpfTree *tree, guint32 node)
{
  const char *name = opf_tree_title(tree, node);
  GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);

  if (tree->nodes[node].kind != OPF_NODE_FUNCTION) {
    g_ptr_array_add(labels, g_strdup(name));
    return labels;
  }
  for (OpfNameStage stage = OPF_NAME_NO_RETURN; stage < OPF_N_NAME_STAGES; stage++) {
    g_autofree char *label = opf_plain_name(name, stage);
    if (labels->len == 0 || !g_str_equal(label, labels->pdata[labels->len - 1]))
      g_ptr_array_add(labels, g_steal_pointer(&label));
  }
  return labels;
}

void opf_svg_write_label(FILE *stream, const GPtrArray *labels, double width)
{
  glong room = (glong)((width - 2 * OPF_SVG_LABEL_PADDING) / OPF_SVG_LETTER_WIDTH);
  guint i = 0;

  if (room < MIN_LABEL_LETTERS)
    return;
  while (i + 1 < labels->len && g_utf8_strlen(labels->pdata[i], -1) > room)
    i++;
  opf_svg_write_cut_text(stream, labels->pdata[i], room);
}

static void write_legend_entry(FILE *stream, OpfColour light, OpfColour dark, const char *title,
                               guint *x)
{
  fprintf(
      stream,
      "<rect x=\"%u\" width=\"12\" height=\"12\" rx=\"2\" fill=\"%s\" style=\"--dark-fill:%s\"/>",
      *x, opf_svg_hexadecimal(light).text, opf_svg_hexadecimal(dark).text);
  fprintf(stream, "<text x=\"%u\" y=\"10\">", *x + 17);
  opf_svg_write_text(stream, title);
  fputs("</text>\n", stream);
  *x += 32 + (guint)((double)opf_text_width(title) * OPF_SVG_LETTER_WIDTH);
}

void opf_svg_write_legend(FILE *stream, const OpfTree *tree, const OpfLibraryHues *hues)
{
  g_autoptr(GArray) legend = opf_tree_legend(tree, hues);
  guint x = 0;

  for (guint i = 0; i < legend->len; i++) {
    const OpfLegendKey *key = &g_array_index(legend, OpfLegendKey, i);
    write_legend_entry(stream, key->light, key->dark, key->title, &x);
  }
}
