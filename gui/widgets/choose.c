#include "widgets/choose.h"

/* GTK's dialog sets a timer of 150 ms whenever the file name changes. While a slow folder has yet
 * to answer, that timer outlives the dialog, and then uses its list of files. */
#define LINGER_MS 1000

typedef struct {
  GtkWidget *widget;
  GtkFileChooserNative *dialog;
  OpfChosen chosen;
  gpointer data;
} Question;

static gboolean release_dialog(gpointer dialog)
{
  g_object_unref(dialog);
  return G_SOURCE_REMOVE;
}

/* A second Enter would ask whether to replace the file just saved. GtkFileChooserNative keeps its
 * window to itself, so it is looked for. */
static void disable_closed_dialogs(void)
{
  g_autoptr(GList) windows = gtk_window_list_toplevels();

  for (GList *each = windows; each; each = each->next)
    if (GTK_IS_FILE_CHOOSER_DIALOG(each->data) && !gtk_widget_get_visible(each->data))
      gtk_widget_set_sensitive(each->data, FALSE);
}

static void end_question(Question *question)
{
  g_signal_handlers_disconnect_by_data(question->widget, question);
  g_signal_handlers_disconnect_by_data(question->dialog, question);
  gtk_native_dialog_destroy(GTK_NATIVE_DIALOG(question->dialog));
  gtk_native_dialog_set_transient_for(GTK_NATIVE_DIALOG(question->dialog), NULL);
  disable_closed_dialogs();
  g_timeout_add_full(G_PRIORITY_LOW, LINGER_MS, release_dialog, question->dialog, NULL);
  g_free(question);
}

static void on_response(Question *question, int response)
{
  Question asked = *question;
  g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);

  if (response == GTK_RESPONSE_ACCEPT) {
    g_autoptr(GSList) names = gtk_file_chooser_get_filenames(GTK_FILE_CHOOSER(question->dialog));
    for (GSList *name = names; name; name = name->next)
      g_ptr_array_add(paths, name->data);
  }
  end_question(question);
  if (paths->len > 0)
    asked.chosen(asked.widget, (const char *const *)paths->pdata, asked.data);
}

void opf_choose(gpointer widget, const OpfChoice *choice, OpfChosen chosen, gpointer data)
{
  GtkFileChooserNative *dialog = gtk_file_chooser_native_new(
      choice->title, GTK_WINDOW(gtk_widget_get_toplevel(widget)), choice->action, NULL, NULL);
  GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
  Question *question = g_new(Question, 1);

  *question = (Question){widget, dialog, chosen, data};
  gtk_file_chooser_set_select_multiple(chooser, choice->several);
  gtk_file_chooser_set_do_overwrite_confirmation(chooser, TRUE);
  if (choice->folder)
    gtk_file_chooser_set_current_folder(chooser, choice->folder);
  if (choice->name)
    gtk_file_chooser_set_current_name(chooser, choice->name);
  g_signal_connect_swapped(dialog, "response", G_CALLBACK(on_response), question);
  g_signal_connect_swapped(widget, "destroy", G_CALLBACK(end_question), question);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), TRUE);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}
