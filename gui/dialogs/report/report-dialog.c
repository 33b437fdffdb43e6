#include "config.h"

#include "dialogs/report/report-dialog.h"

#include <glib/gi18n.h>

#include "widgets/view.h"

struct _OpfReportDialog {
  GtkDialog parent;
  char *suggestion; /* the last title and notes */
  GtkEntry *title, *author;
  GtkTextBuffer *notes;
  GtkWidget *answered;
  GtkToggleButton *compares, *with_source;
};

G_DEFINE_FINAL_TYPE(OpfReportDialog, opf_report_dialog, GTK_TYPE_DIALOG)

OpfReportDialog *opf_report_dialog_new(GtkWindow *parent)
{
  OpfReportDialog *self =
      g_object_new(OPF_TYPE_REPORT_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL);
  const char *name = g_get_real_name();

  /* GLib's word for an account without one. */
  if (!g_str_equal(name, "Unknown") && g_utf8_validate(name, -1, NULL))
    gtk_entry_set_text(self->author, name);
  return self;
}

void opf_report_dialog_ask(OpfReportDialog *self, const char *title, const char *notes,
                           const char *baseline)
{
  g_autofree char *earlier = self->suggestion;
  g_autofree char *label = baseline
                               ? g_strdup_printf(_("Compare with the baseline, “%s”"), baseline)
                               : g_strdup(_("To compare, first pin another run as the baseline"));

  self->suggestion = g_strjoin("\n", title, notes, NULL);
  if (g_strcmp0(earlier, self->suggestion) != 0) {
    gtk_entry_set_text(self->title, title);
    gtk_text_buffer_set_text(self->notes, notes, -1);
  }
  g_object_set(self->compares, "label", label, "active", baseline != NULL, "sensitive",
               baseline != NULL, NULL);
  gtk_label_set_ellipsize(GTK_LABEL(gtk_bin_get_child(GTK_BIN(self->compares))),
                          PANGO_ELLIPSIZE_END);
  gtk_widget_grab_focus(GTK_WIDGET(self->author));
  gtk_window_present(GTK_WINDOW(self));
}

void opf_report_dialog_set_lab(OpfReportDialog *self, const OpfHandIn *hand_in, const char *author)
{
  guint n_questions = 0, n_answered = 0;

  for (; hand_in && hand_in->answers[n_questions]; n_questions++)
    n_answered += *hand_in->answers[n_questions] != '\0';
  g_autofree char *text = g_strdup_printf(
      ngettext("The report has your answers to %u of the guide’s %u question.",
               "The report has your answers to %u of the guide’s %u questions.", n_questions),
      n_answered, n_questions);
  g_object_set(self->answered, "label", text, "visible", n_questions > 0, NULL);
  if (*author)
    gtk_entry_set_text(self->author, author);
}

OpfReportAnswers opf_report_dialog_get_answers(OpfReportDialog *self)
{
  char *notes = NULL;

  g_object_get(self->notes, "text", &notes, NULL);
  return (OpfReportAnswers){g_strstrip(g_strdup(gtk_entry_get_text(self->title))),
                            g_strstrip(g_strdup(gtk_entry_get_text(self->author))),
                            g_strstrip(notes), gtk_toggle_button_get_active(self->compares),
                            gtk_toggle_button_get_active(self->with_source)};
}

static void opf_report_dialog_finalize(GObject *object)
{
  g_free(OPF_REPORT_DIALOG(object)->suggestion);
  G_OBJECT_CLASS(opf_report_dialog_parent_class)->finalize(object);
}

static void opf_report_dialog_class_init(OpfReportDialogClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_report_dialog_finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("dialogs/report/report-dialog.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfReportDialog, title);
  gtk_widget_class_bind_template_child(widget_class, OpfReportDialog, author);
  gtk_widget_class_bind_template_child(widget_class, OpfReportDialog, notes);
  gtk_widget_class_bind_template_child(widget_class, OpfReportDialog, answered);
  gtk_widget_class_bind_template_child(widget_class, OpfReportDialog, compares);
  gtk_widget_class_bind_template_child(widget_class, OpfReportDialog, with_source);
  gtk_widget_class_bind_template_callback(widget_class, gtk_widget_hide);
  gtk_widget_class_bind_template_callback(widget_class, gtk_widget_hide_on_delete);
}

static void opf_report_dialog_init(OpfReportDialog *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
