#include "config.h"

#include "present/svg/svg.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/colours/tree-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/query-text.h"
#include "present/messages/titles.h"
#include "present/svg/markup.h"
#include "query/plain-name.h"
#include "query/tree/flame.h"

/* In pixels. flame.css has the height of a frame, and flame.js that of a row and the room for a
 * label. */
#define PAGE_WIDTH 1200
#define GRAPH_WIDTH (PAGE_WIDTH * 0.98)
#define ROW_HEIGHT 18
#define HEADER_HEIGHT 84
#define FOOTER_HEIGHT 32
/* Narrower frames than can be seen are there to be zoomed into, as long as they are few. */
#define MIN_FRAME_WIDTH 0.02
#define MIN_CROWDED_FRAME_WIDTH 0.25
#define MAX_UNCROWDED_FRAMES 20000
/* A figure cannot be zoomed into. */
#define FIGURE_WIDTH 960
#define MIN_FIGURE_FRAME_WIDTH 1.5
#define FIGURE_LEGEND_HEIGHT 28

/* A picture has every frame, and besides them a box for each fold. It shows one or the others. */
typedef struct {
  OpfFlameBox box;  /* its `row` is the one that it has while all folds are closed */
  guint32 open_row; /* and this, while all are open */
  guint32 fold;     /* the first node of the fold that hides it, or OPF_NONE */
} Frame;

typedef struct {
  GArray *frames;
  guint n_rows, n_open_rows;
  gboolean has_folds, is_whole;
} Picture;

static void clear_picture(Picture *picture)
{
  g_array_unref(picture->frames);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picture, clear_picture)

/* `boxes` are laid out without folds. */
static Picture fold_boxes(const OpfTree *tree, const GArray *boxes, guint max_rows)
{
  g_autoptr(OpfFolds) folds = opf_folds_new();
  g_autofree OpfFoldedNode *folded = opf_fold_tree(folds, tree);
  Picture picture = {g_array_new(FALSE, FALSE, sizeof(Frame)), .is_whole = TRUE};

  for (guint i = 0; i < boxes->len; i++) {
    const OpfFlameBox *box = &g_array_index(boxes, OpfFlameBox, i);
    const OpfFoldedNode *place = &folded[box->node];
    Frame frame = {*box, box->row, folded[place->first].n_folded > 0 ? place->first : OPF_NONE};

    if (place->depth >= max_rows) {
      picture.is_whole = FALSE;
      continue;
    }
    frame.box.row = place->depth;
    picture.n_rows = MAX(picture.n_rows, frame.box.row + 1);
    picture.n_open_rows = MAX(picture.n_open_rows, frame.open_row + 1);
    g_array_append_val(picture.frames, frame);
    if (place->n_folded > 0) {
      frame.box.fold = place->kind;
      frame.box.n_folded = place->n_folded;
      frame.fold = OPF_NONE;
      g_array_append_val(picture.frames, frame);
      picture.has_folds = TRUE;
    }
  }
  return picture;
}

static GPtrArray *labels_of(const OpfTree *tree, const OpfFlameBox *box)
{
  if (box->fold == OPF_FOLD_NONE)
    return opf_svg_labels_of(tree, box->node);

  g_autofree char *title = opf_flame_box_title(tree, box);
  GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(labels, g_strconcat("▸ ", title, NULL));
  return labels;
}

static OpfColour fill_of(const OpfTree *tree, const OpfLibraryHues *hues, const OpfFlameBox *box,
                         gboolean dark)
{
  return opf_tree_colour(tree, hues, box->fold == OPF_FOLD_START_UP ? OPF_ROOT : box->node, dark);
}

static const char *class_of(const Frame *frame)
{
  return frame->box.fold != OPF_FOLD_NONE ? "fold" : frame->fold != OPF_NONE ? "folded" : "";
}

/* "1.94 s (97.1%)", or the change in a differential tree. */
static char *describe_cost(const OpfTree *tree, guint32 node)
{
  const char *unit = opf_shown_unit(tree->filter->event, tree->filter->unit);

  if (tree->changes) {
    g_autofree char *before = opf_format_weight(tree->changes[node].before.weight, unit);
    g_autofree char *after = opf_format_weight(tree->changes[node].after.weight, unit);
    return g_strdup_printf(_("%s before, %s after"), before, after);
  }
  g_autofree char *total = opf_format_weight(tree->nodes[node].total, unit);
  g_autofree char *share = opf_format_share(tree->nodes[node].total, tree->nodes[OPF_ROOT].total);
  return node == OPF_ROOT ? g_steal_pointer(&total) : g_strdup_printf("%s (%s)", total, share);
}

static void write_tooltip(FILE *stream, const OpfTree *tree, const OpfFlameBox *box)
{
  guint32 node = box->node;
  g_autofree char *name = box->fold != OPF_FOLD_NONE
                              ? opf_flame_box_title(tree, box)
                              : opf_plain_name(opf_tree_title(tree, node), OPF_NAME_WHOLE);
  g_autofree char *cost = describe_cost(tree, node);
  const char *lines[] = {cost, opf_tree_module_name(tree, node),
                         tree->nodes[node].flags & OPF_NODE_INLINED ? _("inlined") : ""};

  fputs("<title>", stream);
  opf_svg_write_text(stream, name);
  for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
    fputs(*lines[i] ? "\n" : "", stream);
    opf_svg_write_text(stream, lines[i]);
  }
  fputs("</title>", stream);
}

static void write_frame(FILE *stream, const OpfTree *tree, const OpfLibraryHues *hues,
                        const Frame *frame, guint y)
{
  const OpfFlameBox *box = &frame->box;
  g_autoptr(GPtrArray) labels = labels_of(tree, box);
  gboolean label_is_name =
      labels->len == 1 && g_str_equal(labels->pdata[0], opf_tree_title(tree, box->node));
  OpfColour fill = fill_of(tree, hues, box, FALSE);
  gboolean is_dark = opf_palette_text(fill).green > 0.5;
  double x = box->x / GRAPH_WIDTH, width = box->width / GRAPH_WIDTH;
  OpfSvgWord left = opf_svg_decimal("%.3f", 100 * x);

  fprintf(stream, "<g data-box=\"%u %u %s %s\"", box->node, tree->nodes[box->node].end,
          opf_svg_decimal("%.9g", x).text, opf_svg_decimal("%.7g", width).text);
  if (frame->fold != OPF_NONE)
    fprintf(stream, " data-fold=\"%u\"", frame->fold);
  for (guint i = 0; i < labels->len && !label_is_name; i++) {
    fputs(i == 0 ? " data-labels=\"" : "&#10;", stream);
    opf_svg_write_text(stream, labels->pdata[i]);
    fputs(i + 1 == labels->len ? "\"" : "", stream);
  }
  if (*class_of(frame) || is_dark)
    fprintf(stream, " class=\"%s%s\"", class_of(frame), is_dark ? " on-dark" : "");
  fputs(">", stream);
  write_tooltip(stream, tree, box);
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
  opf_svg_write_cut_text(stream, title, OPF_SVG_TITLE_LETTERS);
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

void opf_svg_write_tree(const OpfTree *tree, const char *title, gboolean icicle, FILE *stream)
{
  g_autoptr(GArray) boxes = lay_out(tree);
  g_autofree char *heading = opf_text_plain(title && *title ? title : _("Flame Graph"));
  g_auto(Picture) picture = fold_boxes(tree, boxes, G_MAXUINT);
  guint n_rows = picture.n_rows;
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
  fprintf(stream, "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\" height=\"%u\"%s>\n",
          HEADER_HEIGHT, n_rows * ROW_HEIGHT, icicle ? " class=\"icicle\"" : "");
  for (guint i = 0; i < picture.frames->len; i++) {
    const Frame *frame = &g_array_index(picture.frames, Frame, i);
    guint row = frame->box.row;
    write_frame(stream, tree, &hues, frame, (icicle ? row : n_rows - 1 - row) * ROW_HEIGHT);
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
                               const Frame *frame, guint y)
{
  const OpfFlameBox *box = &frame->box;
  g_autoptr(GPtrArray) labels = labels_of(tree, box);
  OpfColour light = fill_of(tree, hues, box, FALSE), dark = fill_of(tree, hues, box, TRUE);
  OpfSvgWord left = opf_svg_decimal("%.1f", box->x);

  fprintf(
      stream,
      "<g class=\"%s\" style=\"--fill:%s;--label:%s;--dark-fill:%s;--dark-label:%s;--lift:%upx\">",
      class_of(frame), opf_svg_hexadecimal(light).text,
      opf_svg_hexadecimal(opf_palette_text(light)).text, opf_svg_hexadecimal(dark).text,
      opf_svg_hexadecimal(opf_palette_text(dark)).text, (frame->open_row - box->row) * ROW_HEIGHT);
  write_tooltip(stream, tree, box);
  fprintf(stream, "<rect x=\"%s\" y=\"%u\" width=\"%s\" height=\"%d\" rx=\"2\"/>", left.text, y,
          opf_svg_decimal("%.1f", box->width).text, ROW_HEIGHT - 1);
  fprintf(stream, "<text x=\"%s\" dx=\"%d\" y=\"%u\">", left.text, OPF_SVG_LABEL_PADDING, y + 13);
  opf_svg_write_label(stream, labels, box->width);
  fputs("</text></g>\n", stream);
}

gboolean opf_svg_write_figure(const OpfTree *tree, guint max_rows, FILE *stream)
{
  g_autoptr(GArray) boxes = opf_flame_layout(tree, OPF_ROOT, FIGURE_WIDTH, MIN_FIGURE_FRAME_WIDTH);
  g_auto(Picture) picture = fold_boxes(tree, boxes, max_rows);
  OpfLibraryHues hues = opf_library_hues(tree);
  guint height = picture.n_rows * ROW_HEIGHT + FIGURE_LEGEND_HEIGHT;
  double growth = (double)(picture.n_open_rows - picture.n_rows) * ROW_HEIGHT / FIGURE_WIDTH;

  if (picture.has_folds) {
    fputs("<details class=\"unfold\"><summary>", stream);
    opf_svg_write_text(stream, _("Show the folded frames"));
    fputs("</summary></details>\n", stream);
  }
  fprintf(stream, "<svg class=\"flame\" viewBox=\"0 0 %d %u\" style=\"--growth:%s\">\n",
          FIGURE_WIDTH, height, opf_svg_decimal("%.4f", growth).text);
  for (guint i = 0; i < picture.frames->len; i++) {
    const Frame *frame = &g_array_index(picture.frames, Frame, i);
    write_figure_frame(stream, tree, &hues, frame,
                       (picture.n_rows - 1 - frame->box.row) * ROW_HEIGHT);
  }
  fprintf(stream, "<svg y=\"%u\">\n", height - ROW_HEIGHT);
  opf_svg_write_legend(stream, tree, &hues);
  fputs("</svg></svg>\n", stream);
  return picture.is_whole;
}

gboolean opf_svg_write(const OpfExport *request, FILE *stream, GError **error)
{
  g_autoptr(OpfTree) tree = opf_tree_new(request->filter, request->cancellable, error);

  if (tree)
    opf_svg_write_tree(tree, opf_export_title(request), request->icicle, stream);
  return tree != NULL;
}
