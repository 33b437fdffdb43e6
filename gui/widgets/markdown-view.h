/* Shows a Markdown page, and scrolls by itself: the manual's pages and the labs' guides.
 *
 * Links to "#heading" and to the web need no help. Any link is first offered to the signal
 *   gboolean link-activated (OpfMarkdownView *, const char *target)
 * whose handler returns TRUE if it has followed it. Unhandled, a link whose file is named like a
 * page of the manual, such as "../../docs/events.md#syntax", opens the manual there. */
#pragma once

#include <gtk/gtk.h>

#include "widgets/markdown.h"

#define OPF_TYPE_MARKDOWN_VIEW (opf_markdown_view_get_type())
G_DECLARE_FINAL_TYPE(OpfMarkdownView, opf_markdown_view, OPF, MARKDOWN_VIEW, GtkScrolledWindow)

/* Returns it shown and empty. The style class "compact" suits it to a side pane. */
GtkWidget *opf_markdown_view_new(void);

/* Shows a page from its top, and keeps a reference to it. */
void opf_markdown_view_set_page(OpfMarkdownView *self, OpfMarkdown *page);

/* Scrolls to one of the page's blocks. The focus goes there too, if it is in the view. */
void opf_markdown_view_go_to(OpfMarkdownView *self, guint block);

/* The GtkBox that holds a block of text, and is a child of a vertical one. More may go into either,
 * until the next page is set. */
GtkWidget *opf_markdown_view_get_row(OpfMarkdownView *self, guint block);

/* The index of the first block in sight. */
guint opf_markdown_view_get_place(OpfMarkdownView *self);

/* Highlights whatever `pattern` matches in the present page. NULL highlights nothing. */
void opf_markdown_view_mark(OpfMarkdownView *self, const GRegex *pattern);
