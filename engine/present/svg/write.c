#include "config.h"

#include "present/svg/svg.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/colours/tree-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/query-text.h"
#include "present/messages/titles.h"
#include "present/svg/markup.h"
#include "query/tree/flame.h"

/* In pixels. flame.css has the height of a frame, and flame.js the room for a label. */
#define PAGE_WIDTH 1200
#define GRAPH_WIDTH (PAGE_WIDTH * 0.98)
#define ROW_HEIGHT 18
#define HEADER_HEIGHT 84
#define FOOTER_HEIGHT 32
/* Narrower frames than can be seen are there to be zoomed into, as long as they are few. */
#define MIN_FRAME_WIDTH 0.02
#define MIN_CROWDED_FRAME_WIDTH 0.25
#define MAX_UNCROWDED_FRAMES 20000
#define MAX_TITLE_LETTERS 110
/* A figure cannot be zoomed into. */
#define FIGURE_WIDTH 960
#define MIN_FIGURE_FRAME_WIDTH 1.5
#define FIGURE_LEGEND_HEIGHT 28

/* "1.94 s (97.1%)", or the change in a differential tree. */
static char *describe_cost(const OpfTree *tree, guint32 node)
{
  const char *unit = tree->filter->unit;

  if (tree->changes) {
    g_autofree char *before = opf_format_weight(tree->changes[node].before.weight, unit);
    g_autofree char *after = opf_format_weight(tree->changes[node].after.weight, unit);
    return g_strdup_printf(_("%s before, %s after"), before, after);
  }
  g_autofree char *total = opf_format_weight(tree->nodes[node].total, unit);
  g_autofree char *share = opf_format_share(tree->nodes[node].total, tree->nodes[OPF_ROOT].total);
  return node == OPF_ROOT ? g_steal_pointer(&total) : g_strdup_printf("%s (%s)", total, share);
}

static void write_tooltip(FILE *stream, const OpfTree *tree, guint32 node)
{
  g_autofree char *cost = describe_cost(tree, node);
  const char *lines[] = {cost, opf_tree_module_name(tree, node),
                         tree->nodes[node].flags & OPF_NODE_INLINED ? _("inlined") : ""};

  fputs("<title>", stream);
  opf_svg_write_text(stream, opf_tree_title(tree, node));
  for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
    fputs(*lines[i] ? "\n" : "", stream);
    opf_svg_write_text(stream, lines[i]);
  }
  fputs("</title>", stream);
}

static void write_frame(FILE *stream, const OpfTree *tree, const OpfLibraryHues *hues,
                        const OpfFlameBox *box, guint y)
{
  g_autoptr(GPtrArray) labels = opf_svg_labels_of(tree, box->node);
  OpfColour fill = opf_tree_colour(tree, hues, box->node, FALSE);
  double x = box->x / GRAPH_WIDTH, width = box->width / GRAPH_WIDTH;
  OpfSvgWord left = opf_svg_decimal("%.3f", 100 * x);

  fprintf(stream, "<g data-box=\"%u %u %s %s\"", box->node, tree->nodes[box->node].end,
          opf_svg_decimal("%.9g", x).text, opf_svg_decimal("%.7g", width).text);
  for (guint i = 1; i < labels->len; i++) {
    fputs(i == 1 ? " data-short=\"" : "&#10;", stream);
    opf_svg_write_text(stream, labels->pdata[i]);
    fputs(i + 1 == labels->len ? "\"" : "", stream);
  }
  fputs(opf_palette_text(fill).green > 0.5 ? " class=\"on-dark\">" : ">", stream);
  write_tooltip(stream, tree, box->node);
  fprintf(stream, "<rect x=\"%s%%\" y=\"%u\" width=\"%s%%\" height=\"%d\" fill=\"%s\"/>", left.text,
          y, opf_svg_decimal("%.3f", 100 * width).text, ROW_HEIGHT - 1,
          opf_svg_hexadecimal(fill).text);
  fprintf(stream, "<text x=\"%s%%\" dx=\"%d\" y=\"%u\">", left.text, OPF_SVG_LABEL_PADDING, y + 13);
  opf_svg_write_label(stream, labels, box->width);
  fputs("</text></g>\n", stream);
}

static void write_heading(FILE *stream, const OpfTree *tree, const char *title)
{
  const OpfFilter *filter = tree->filter;
  g_autofree char *cost = describe_cost(tree, OPF_ROOT);
  g_autoptr(GString) summary = g_string_new(NULL);

  g_string_printf(summary, _("%s: %s"), filter->event, cost);
  for (guint part = 0; part < opf_query_n_parts(filter->query); part++) {
    g_autofree char *words = opf_query_describe_part(filter->query, filter->profile, part);
    g_string_append_printf(summary, "  ·  %s", words);
  }
  if (filter->n_sources > 0 &&
      (filter->profile->events[filter->sources[0].event].flags & OPF_EVENT_ESTIMATED))
    g_string_append_printf(summary, "  ·  %s", _("Stacks are estimated from call arcs"));

  fputs("<text id=\"title\" x=\"1%\" y=\"26\">", stream);
  opf_svg_write_cut_text(stream, title, MAX_TITLE_LETTERS);
  fputs("</text>\n<text id=\"summary\" x=\"1%\" y=\"45\">", stream);
  opf_svg_write_text(stream, summary->str);
  fputs("</text>\n", stream);
}

static void write_tools(FILE *stream)
{
  g_autofree char *markup = g_markup_printf_escaped(
      "<foreignObject id=\"tools\" x=\"50%%\" y=\"48\" width=\"49%%\" height=\"32\">"
      "<div xmlns=\"http://www.w3.org/1999/xhtml\">"
      "<span id=\"matched\" role=\"status\" data-format=\"%s\"></span>"
      "<input id=\"search\" type=\"search\" placeholder=\"%s\" aria-label=\"%s\"/>"
      "<button id=\"reset\">%s</button></div></foreignObject>\n",
      /* Translators: %s is a percentage. */
      _("%s matches"), _("Search"), _("Search"), _("Reset Zoom"));
  fputs(markup, stream);
}

/* The script keeps the bars in view, above the frames. */
static void begin_bar(FILE *stream, const char *id, guint y, guint height)
{
  fprintf(stream,
          "<svg id=\"%s\" y=\"%u\" height=\"%u\">"
          "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
          id, y, height);
}

static GArray *lay_out(const OpfTree *tree)
{
  GArray *boxes = opf_flame_layout(tree, OPF_ROOT, GRAPH_WIDTH, MIN_FRAME_WIDTH);

  if (boxes->len <= MAX_UNCROWDED_FRAMES)
    return boxes;
  g_array_unref(boxes);
  return opf_flame_layout(tree, OPF_ROOT, GRAPH_WIDTH, MIN_CROWDED_FRAME_WIDTH);
}

static guint count_rows(const GArray *boxes)
{
  return boxes->len > 0 ? g_array_index(boxes, OpfFlameBox, boxes->len - 1).row + 1 : 0;
}

void opf_svg_write_tree(const OpfTree *tree, const char *title, gboolean icicle, FILE *stream)
{
  g_autoptr(GArray) boxes = lay_out(tree);
  g_autofree char *heading = opf_text_plain(title && *title ? title : _("Flame Graph"));
  guint n_rows = count_rows(boxes);
  guint height = HEADER_HEIGHT + n_rows * ROW_HEIGHT + FOOTER_HEIGHT;
  OpfLibraryHues hues = opf_library_hues(tree);
  OpfColour match = opf_palette_match(FALSE);

  fprintf(stream,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
          "viewBox=\"0 0 %d %u\" style=\"--match: %s; --on-match: %s\">\n",
          PAGE_WIDTH, height, PAGE_WIDTH, height, opf_svg_hexadecimal(match).text,
          opf_svg_hexadecimal(opf_palette_text(match)).text);
  opf_svg_write_resource(stream, "style", "flame.css");
  fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", stream);
  fprintf(stream, "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\" height=\"%u\">\n",
          HEADER_HEIGHT, n_rows * ROW_HEIGHT);
  for (guint i = 0; i < boxes->len; i++) {
    const OpfFlameBox *box = &g_array_index(boxes, OpfFlameBox, i);
    write_frame(stream, tree, &hues, box, (icicle ? box->row : n_rows - 1 - box->row) * ROW_HEIGHT);
  }
  fputs("</svg>\n", stream);

  begin_bar(stream, "header", 0, HEADER_HEIGHT);
  write_heading(stream, tree, heading);
  fputs("<svg id=\"legend\" x=\"1%\" y=\"59\">\n", stream);
  opf_svg_write_legend(stream, tree, &hues);
  fputs("</svg>\n", stream);
  write_tools(stream);
  fputs("</svg>\n", stream);
  begin_bar(stream, "footer", height - FOOTER_HEIGHT, FOOTER_HEIGHT);
  fputs("<text id=\"details\" x=\"1%\" y=\"20\">", stream);
  opf_svg_write_text(stream,
                     _("Click a frame to zoom in. Press Escape to go back, and Ctrl+F to search."));
  fputs("</text></svg>\n", stream);
  opf_svg_write_resource(stream, "script", "flame.js");
  fputs("</svg>\n", stream);
}

static void write_figure_frame(FILE *stream, const OpfTree *tree, const OpfLibraryHues *hues,
                               const OpfFlameBox *box, guint y)
{
  g_autoptr(GPtrArray) labels = opf_svg_labels_of(tree, box->node);
  guint32 coloured = box->fold == OPF_FOLD_START_UP ? OPF_ROOT : box->node;
  OpfColour light = opf_tree_colour(tree, hues, coloured, FALSE);
  OpfColour dark = opf_tree_colour(tree, hues, coloured, TRUE);
  OpfSvgWord left = opf_svg_decimal("%.1f", box->x);

  if (box->fold != OPF_FOLD_NONE) {
    g_ptr_array_set_size(labels, 0);
    g_ptr_array_add(labels, opf_flame_box_title(tree, box));
  }
  fprintf(stream, "<g style=\"--fill:%s;--label:%s;--dark-fill:%s;--dark-label:%s\">",
          opf_svg_hexadecimal(light).text, opf_svg_hexadecimal(opf_palette_text(light)).text,
          opf_svg_hexadecimal(dark).text, opf_svg_hexadecimal(opf_palette_text(dark)).text);
  write_tooltip(stream, tree, box->node);
  fprintf(stream, "<rect x=\"%s\" y=\"%u\" width=\"%s\" height=\"%d\" rx=\"2\"/>", left.text, y,
          opf_svg_decimal("%.1f", box->width).text, ROW_HEIGHT - 1);
  fprintf(stream, "<text x=\"%s\" dx=\"%d\" y=\"%u\">", left.text, OPF_SVG_LABEL_PADDING, y + 13);
  opf_svg_write_label(stream, labels, box->width);
  fputs("</text></g>\n", stream);
}

gboolean opf_svg_write_figure(const OpfTree *tree, guint max_rows, FILE *stream)
{
  g_autoptr(OpfFolds) folds = opf_folds_new();
  g_autoptr(GArray) boxes =
      opf_flame_layout_folded(tree, OPF_ROOT, FIGURE_WIDTH, MIN_FIGURE_FRAME_WIDTH, folds);
  OpfLibraryHues hues = opf_library_hues(tree);
  gboolean is_whole = count_rows(boxes) <= max_rows;

  g_array_set_size(boxes, opf_flame_row_start(boxes, max_rows));
  guint n_rows = count_rows(boxes), height = n_rows * ROW_HEIGHT + FIGURE_LEGEND_HEIGHT;
  fprintf(stream, "<svg class=\"flame\" viewBox=\"0 0 %d %u\">\n", FIGURE_WIDTH, height);
  for (guint i = 0; i < boxes->len; i++) {
    const OpfFlameBox *box = &g_array_index(boxes, OpfFlameBox, i);
    write_figure_frame(stream, tree, &hues, box, (n_rows - 1 - box->row) * ROW_HEIGHT);
  }
  fprintf(stream, "<svg y=\"%u\">\n", height - ROW_HEIGHT);
  opf_svg_write_legend(stream, tree, &hues);
  fputs("</svg></svg>\n", stream);
  return is_whole;
}

gboolean opf_svg_write(const OpfExport *request, FILE *stream, GError **error)
{
  g_autoptr(OpfTree) tree = opf_tree_new(request->filter, request->cancellable, error);

  if (tree)
    opf_svg_write_tree(tree, opf_export_title(request), request->icicle, stream);
  return tree != NULL;
}
