#include "config.h"

#include "widgets/markdown-column.h"

#include <glib/gi18n.h>

#include "widgets/picture.h"
#include "widgets/view.h"

#define COLUMN_DIGITS 92
#define MARKER_CHARS 3
/* Without a least width, GTK measures each text at one letter a line, which is slow. */
#define LEAST_CHARS 18
#define LEAST_CELL_CHARS 6

struct _OpfMarkdownColumn {
  GtkBox parent;
};

G_DEFINE_FINAL_TYPE(OpfMarkdownColumn, opf_markdown_column, GTK_TYPE_BOX)

static GtkWidget *new_styled(GType type, const char *css_class)
{
  GtkWidget *widget = g_object_new(type, "visible", TRUE, NULL);
  opf_widget_set_class(widget, css_class, TRUE);
  return widget;
}

static void set_role(GtkWidget *widget, AtkRole role)
{
  atk_object_set_role(gtk_widget_get_accessible(widget), role);
}

/* GTK selects a whole label as it gets the focus, and Tab would then skip its links. */
static void unselect(GtkLabel *label)
{
  gtk_label_select_region(label, 0, 0);
}

static GtkWidget *new_label(const char *css_class)
{
  GtkWidget *label = new_styled(GTK_TYPE_LABEL, css_class);

  g_object_set(label, "selectable", TRUE, "track-visited-links", FALSE, "xalign", 0.0, "yalign",
               0.0, NULL);
  g_signal_connect_after(label, "grab-focus", G_CALLBACK(unselect), NULL);
  return label;
}

static void set_spaced_markup(GtkWidget *label, const char *markup)
{
  g_autofree char *spaced =
      g_strconcat("<span line_height='1.15' insert_hyphens='false'>", markup, "</span>", NULL);
  gtk_label_set_markup(GTK_LABEL(label), spaced);
}

/* A label's accessible object and those of its links hold each other until its text changes. */
static void drop_links(GtkLabel *label)
{
  gtk_label_set_text(label, "");
}

static GtkWidget *new_text(const OpfBlock *block, const char *css_class, AtkRole role)
{
  GtkWidget *label = new_label(css_class);

  g_object_set(label, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "width-chars",
               block->kind == OPF_BLOCK_CELL ? LEAST_CELL_CHARS : LEAST_CHARS, NULL);
  set_spaced_markup(label, block->markup);
  set_role(label, role);
  if (block->link)
    g_signal_connect(label, "destroy", G_CALLBACK(drop_links), NULL);
  return label;
}

static void copy_code(GtkLabel *label)
{
  gtk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(label), GDK_SELECTION_CLIPBOARD),
                         gtk_label_get_text(label), -1);
}

/* Code is never wrapped: it scrolls sideways, beside a button that copies it. */
static GtkWidget *frame_code(GtkWidget *label)
{
  GtkWidget *box = new_styled(GTK_TYPE_BOX, "code");
  GtkWidget *scroller = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy",
                                     GTK_POLICY_NEVER, "visible", TRUE, NULL);
  GtkWidget *button = opf_icon_button_new("edit-copy-symbolic", _("Copy"));

  g_object_set(button, "valign", GTK_ALIGN_START, "relief", GTK_RELIEF_NONE, "focus-on-click",
               FALSE, NULL);
  g_signal_connect_swapped(button, "clicked", G_CALLBACK(copy_code), label);
  gtk_container_add(GTK_CONTAINER(scroller), label);
  gtk_box_pack_start(GTK_BOX(box), scroller, TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(box), button);
  return box;
}

static GtkWidget *new_image(const OpfMarkdown *page, const OpfBlock *block)
{
  g_autoptr(GFile) folder = g_file_get_parent(page->file);
  g_autoptr(GFile) file = g_file_resolve_relative_path(folder, block->target);
  GtkWidget *picture = opf_picture_new(file, block->text);

  return picture ? picture : new_text(block, "dim-label", ATK_ROLE_PARAGRAPH);
}

static GtkWidget *new_content(const OpfMarkdown *page, const OpfBlock *block)
{
  static const char *const headings[] = {"h1", "h2", "h3"};
  GtkWidget *label;

  switch (block->kind) {
  case OPF_BLOCK_HEADING:
    return new_text(block, headings[MIN(block->level, G_N_ELEMENTS(headings)) - 1],
                    ATK_ROLE_HEADING);
  case OPF_BLOCK_CODE:
    label = new_label("monospace");
    gtk_label_set_text(GTK_LABEL(label), block->text);
    return label;
  case OPF_BLOCK_IMAGE:
    return new_image(page, block);
  case OPF_BLOCK_CELL:
    label = block->row == 0 ? new_text(block, "head", ATK_ROLE_COLUMN_HEADER)
                            : new_text(block, "body", ATK_ROLE_TABLE_CELL);
    gtk_label_set_xalign(GTK_LABEL(label), block->alignment);
    return label;
  case OPF_BLOCK_RULE:
    return new_styled(GTK_TYPE_SEPARATOR, "rule");
  default:
    return new_text(block, "paragraph", ATK_ROLE_PARAGRAPH);
  }
}

/* Adds a row: an indent for each list, the last of which holds the marker, and then `content`. */
static void add_row(OpfMarkdownColumn *self, const OpfBlock *block, GtkWidget *content)
{
  GtkWidget *row = new_styled(GTK_TYPE_BOX, block->depth > 0 ? "item" : "block");

  opf_widget_set_class(row, "quote", block->is_quoted);
  for (guint depth = 1; depth <= block->depth; depth++) {
    GtkWidget *marker = new_styled(GTK_TYPE_LABEL, "marker");
    g_object_set(marker, "width-chars", MARKER_CHARS, "xalign", 1.0, "yalign", 0.0, NULL);
    if (depth == block->depth && block->marker)
      set_spaced_markup(marker, block->marker);
    gtk_container_add(GTK_CONTAINER(row), marker);
  }
  gtk_box_pack_start(GTK_BOX(row), content, TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self), row);
}

GPtrArray *opf_markdown_column_fill(OpfMarkdownColumn *self, const OpfMarkdown *page)
{
  GPtrArray *widgets = g_ptr_array_sized_new(page->n_blocks);
  GtkWidget *table = NULL;

  opf_container_clear(self);
  for (guint i = 0; i < page->n_blocks; i++) {
    const OpfBlock *block = &page->blocks[i];
    GtkWidget *content = new_content(page, block);

    g_ptr_array_add(widgets, content);
    if (block->kind != OPF_BLOCK_CELL) {
      add_row(self, block, block->kind == OPF_BLOCK_CODE ? frame_code(content) : content);
      continue;
    }
    if (block->row == 0 && block->column == 0) {
      table = new_styled(GTK_TYPE_GRID, "table");
      add_row(self, block, table);
    }
    gtk_widget_set_hexpand(content, TRUE);
    gtk_grid_attach(GTK_GRID(table), content, block->column, block->row, 1, 1);
  }
  return widgets;
}

static void get_width(GtkWidget *widget, int *minimum, int *natural)
{
  PangoFontMetrics *metrics =
      pango_context_get_metrics(gtk_widget_get_pango_context(widget), NULL, NULL);
  int digit = pango_font_metrics_get_approximate_digit_width(metrics);

  GTK_WIDGET_CLASS(opf_markdown_column_parent_class)->get_preferred_width(widget, minimum, natural);
  *natural = MAX(*minimum, PANGO_PIXELS(COLUMN_DIGITS * digit));
  pango_font_metrics_unref(metrics);
}

static void opf_markdown_column_class_init(OpfMarkdownColumnClass *class)
{
  GTK_WIDGET_CLASS(class)->get_preferred_width = get_width;
}

static void opf_markdown_column_init(OpfMarkdownColumn *self)
{
  g_object_set(self, "orientation", GTK_ORIENTATION_VERTICAL, "halign", GTK_ALIGN_CENTER, "hexpand",
               FALSE, "visible", TRUE, NULL);
  opf_widget_set_class(self, "column", TRUE);
  set_role(GTK_WIDGET(self), ATK_ROLE_DOCUMENT_FRAME);
}
