#include "views/source/diagnostic-marks.h"

#define ERROR "error"
#define WARNING "warning"
#define MESSAGE "message"

static char *get_tooltip(GtkSourceMarkAttributes *attributes, GObject *mark, gpointer unused)
{
  return g_strdup(g_object_get_data(mark, MESSAGE));
}

static void add_category(GtkSourceView *view, const char *category, const char *icon,
                         GdkRGBA background, int priority)
{
  GtkSourceMarkAttributes *attributes = gtk_source_mark_attributes_new();

  gtk_source_mark_attributes_set_icon_name(attributes, icon);
  gtk_source_mark_attributes_set_background(attributes, &background);
  g_signal_connect(attributes, "query-tooltip-text", G_CALLBACK(get_tooltip), NULL);
  gtk_source_view_set_mark_attributes(view, category, attributes, priority);
  g_object_unref(attributes);
}

void opf_diagnostic_marks_install(GtkSourceView *view)
{
  add_category(view, ERROR, "dialog-error", (GdkRGBA){0.88, 0.11, 0.14, 0.22}, 1);
  add_category(view, WARNING, "dialog-warning", (GdkRGBA){0.96, 0.76, 0.07, 0.22}, 0);
}

static GtkSourceBuffer *buffer_of(GtkSourceView *view)
{
  return GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(GTK_TEXT_VIEW(view)));
}

void opf_diagnostic_marks_set(GtkSourceView *view, const GArray *diagnostics, const char *path)
{
  GtkSourceBuffer *buffer = buffer_of(view);
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds(GTK_TEXT_BUFFER(buffer), &start, &end);
  gtk_source_buffer_remove_source_marks(buffer, &start, &end, NULL);
  for (guint i = 0; diagnostics && i < diagnostics->len; i++) {
    const OpfDiagnostic *diagnostic = &g_array_index(diagnostics, OpfDiagnostic, i);
    int line = (int)MIN(diagnostic->line - 1, G_MAXINT);
    g_autoptr(GSList) earlier = gtk_source_buffer_get_source_marks_at_line(buffer, line, NULL);
    if (earlier || !g_str_equal(diagnostic->path, path))
      continue;
    gtk_text_buffer_get_iter_at_line(GTK_TEXT_BUFFER(buffer), &start, line);
    GtkSourceMark *mark = gtk_source_buffer_create_source_mark(
        buffer, NULL, diagnostic->is_error ? ERROR : WARNING, &start);
    g_object_set_data_full(G_OBJECT(mark), MESSAGE, g_strdup(diagnostic->text), g_free);
  }
}

const char *opf_diagnostic_marks_describe(GtkSourceView *view, gboolean *is_error)
{
  GtkSourceBuffer *buffer = buffer_of(view);
  GtkTextBuffer *text = GTK_TEXT_BUFFER(buffer);
  GtkTextIter at;

  gtk_text_buffer_get_iter_at_mark(text, &at, gtk_text_buffer_get_insert(text));
  g_autoptr(GSList) marks =
      gtk_source_buffer_get_source_marks_at_line(buffer, gtk_text_iter_get_line(&at), NULL);
  gtk_text_buffer_get_start_iter(text, &at);
  if (!marks)
    marks = gtk_source_buffer_get_source_marks_at_iter(buffer, &at, ERROR);
  if (!marks && gtk_source_buffer_forward_iter_to_source_mark(buffer, &at, ERROR))
    marks = gtk_source_buffer_get_source_marks_at_iter(buffer, &at, ERROR);
  if (!marks)
    return NULL;
  *is_error = g_str_equal(gtk_source_mark_get_category(marks->data), ERROR);
  return g_object_get_data(marks->data, MESSAGE);
}
