#include "dialogs/manual/manual-sidebar.h"

#include "widgets/view.h"

#define PLACE_KEY "place"
#define MAX_LISTED 40
#define WIDTH_CHARS 21
/* An excerpt starts at a word, at least this many bytes before the match. */
#define LEAD_BYTES 12

static GtkWidget *new_line(const char *text, const char *css_class)
{
  GtkWidget *label = opf_label_new(text, css_class);
  g_object_set(label, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines", 2, "width-chars",
               WIDTH_CHARS, "max-width-chars", WIDTH_CHARS, NULL);
  return label;
}

static GtkListBoxRow *add_row(GtkListBox *list, GtkWidget *content, const char *name,
                              OpfManualPlace place)
{
  GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", content, "visible", TRUE, NULL);

  g_object_set_data_full(G_OBJECT(row), PLACE_KEY, g_memdup2(&place, sizeof place), g_free);
  opf_widget_set_accessible_name(row, name);
  gtk_container_add(GTK_CONTAINER(list), row);
  return GTK_LIST_BOX_ROW(row);
}

OpfManualPlace opf_manual_sidebar_get_place(GtkListBoxRow *row)
{
  return *(const OpfManualPlace *)g_object_get_data(G_OBJECT(row), PLACE_KEY);
}

static void add_heading(GtkListBoxRow *row, GtkListBoxRow *before, gpointer unused)
{
  const char *part = opf_manual_sidebar_get_place(row).page->part;

  if (before && part != opf_manual_sidebar_get_place(before).page->part &&
      !gtk_list_box_row_get_header(row))
    gtk_list_box_row_set_header(row, opf_label_new(part, "part"));
}

static void list_pages(GtkListBox *list, const OpfManual *manual)
{
  for (guint i = 0; i < manual->n_pages; i++) {
    const OpfManualPage *page = &manual->pages[i];
    add_row(list, new_line(page->title, NULL), page->title, (OpfManualPlace){page});
  }
}

static char *make_excerpt(const char *text, const GRegex *pattern)
{
  g_autoptr(GMatchInfo) match = NULL;
  int start = 0;

  if (g_regex_match(pattern, text, 0, &match))
    g_match_info_fetch_pos(match, 0, &start, NULL);
  const char *space = start > LEAD_BYTES ? memrchr(text, ' ', (gsize)start - LEAD_BYTES) : NULL;
  return g_strdelimit(space ? g_strconcat("…", space + 1, NULL) : g_strdup(text), "\n", ' ');
}

static void add_match(GtkListBox *list, const OpfManualMatch *match, const GRegex *pattern)
{
  const OpfMarkdown *text = match->place.page->text;
  guint block = match->place.block;
  GtkWidget *box =
      g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "visible", TRUE, NULL);

  gtk_container_add(GTK_CONTAINER(box), new_line(match->heading, "heading"));
  if (match->heading != text->title)
    gtk_container_add(GTK_CONTAINER(box), new_line(match->place.page->title, "source"));
  if (text->blocks[block].kind != OPF_BLOCK_HEADING) {
    g_autofree char *excerpt = make_excerpt(text->blocks[block].text, pattern);
    gtk_container_add(GTK_CONTAINER(box), new_line(excerpt, "caption"));
  }
  add_row(list, box, match->heading, match->place);
}

static void list_matches(GtkListBox *list, const OpfManual *manual, const char *query)
{
  g_autoptr(GArray) matches = opf_manual_search(manual, query);
  g_autoptr(GRegex) pattern = opf_manual_new_pattern(query);

  for (guint i = 0; pattern && i < MIN(matches->len, MAX_LISTED); i++)
    add_match(list, &g_array_index(matches, OpfManualMatch, i), pattern);
}

void opf_manual_sidebar_fill(GtkListBox *list, const OpfManual *manual, const char *query)
{
  GtkListBoxRow *row;

  /* Its placeholder is a child too, and stays. */
  while ((row = gtk_list_box_get_row_at_index(list, 0)))
    gtk_widget_destroy(GTK_WIDGET(row));
  gtk_list_box_set_header_func(list, query ? NULL : add_heading, NULL, NULL);
  if (query)
    list_matches(list, manual, query);
  else
    list_pages(list, manual);
}
