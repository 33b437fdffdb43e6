#include "config.h"

#include "views/compare/source-edits-view.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "widgets/view.h"

GtkWidget *opf_source_edits_view_new(void)
{
  GtkWidget *view = gtk_scrolled_window_new(NULL, NULL);
  GtkWidget *text =
      g_object_new(GTK_TYPE_TEXT_VIEW, "visible", TRUE, "editable", FALSE, "cursor-visible", FALSE,
                   "monospace", TRUE, "left-margin", 12, "bottom-margin", 8, NULL);
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(text));

  /* Translucent colours suit light themes and dark ones. */
  gtk_text_buffer_create_tag(buffer, "removed", "paragraph-background", "rgba(224,27,36,0.16)",
                             NULL);
  gtk_text_buffer_create_tag(buffer, "added", "paragraph-background", "rgba(46,194,126,0.2)", NULL);
  gtk_text_buffer_create_tag(buffer, "kept", NULL);
  gtk_text_buffer_create_tag(buffer, "name", "weight", PANGO_WEIGHT_BOLD, "pixels-above-lines", 10,
                             "pixels-below-lines", 4, NULL);
  opf_widget_set_accessible_name(text, _("Changes to the source"));
  gtk_container_add(GTK_CONTAINER(view), text);
  return view;
}

static void append(GtkTextBuffer *buffer, const char *tag, const char *text)
{
  g_autofree char *line = g_strconcat(text, "\n", NULL);
  GtkTextIter end;

  gtk_text_buffer_get_end_iter(buffer, &end);
  gtk_text_buffer_insert_with_tags_by_name(buffer, &end, line, -1, tag, NULL);
}

static void append_file(GtkTextBuffer *buffer, const OpfFileEdits *file)
{
  static const struct {
    const char *tag, *sign;
  } looks[] = {
      [OPF_LINE_KEPT] = {"kept", " "},
      [OPF_LINE_REMOVED] = {"removed", "−"},
      [OPF_LINE_ADDED] = {"added", "+"},
  };
  g_autofree char *name = opf_text_plain(file->name);

  append(buffer, "name", name);
  if (file->lines->len == 0)
    append(buffer, "kept", _("The changes span too many lines to show."));
  for (guint i = 0; i < file->lines->len; i++) {
    const OpfEditedLine *line = &g_array_index(file->lines, OpfEditedLine, i);
    if (line->fate == OPF_LINE_GAP) {
      append(buffer, "kept", "     ⋮");
      continue;
    }
    g_autofree char *text =
        g_strdup_printf("%s%5u  %s", looks[line->fate].sign, line->number, line->text);
    append(buffer, looks[line->fate].tag, text);
  }
}

void opf_source_edits_view_set(GtkWidget *view, const GPtrArray *files)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(gtk_bin_get_child(GTK_BIN(view))));

  gtk_text_buffer_set_text(buffer, "", 0);
  for (guint i = 0; files && i < files->len; i++)
    append_file(buffer, files->pdata[i]);
  gtk_widget_set_visible(view, files && files->len > 0);
}
