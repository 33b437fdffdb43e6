#include "widgets/choose.h"

#define CHECK_BOX "check-box"
#define CHECKED_KEY "choice-checked"

typedef struct {
  GtkWidget *widget;
  GtkFileChooserNative *dialog;
  OpfChosen chosen;
  gpointer data;
  gboolean has_check_box;
} Question;

/* GTK may still be working for a dialog that has closed, for instance while a slow folder has yet
 * to answer. So each is kept until the user has answered the next. It is not shown again, as a late
 * Enter would then answer the new question. */
static GtkFileChooserNative *last_closed;

static void end_question(Question *question)
{
  GtkFileChooser *chooser = GTK_FILE_CHOOSER(question->dialog);

  g_signal_handlers_disconnect_by_data(question->widget, question);
  g_signal_handlers_disconnect_by_data(question->dialog, question);
  gtk_native_dialog_hide(GTK_NATIVE_DIALOG(chooser));
  gtk_native_dialog_set_transient_for(GTK_NATIVE_DIALOG(chooser), NULL);
  /* A second Enter would ask whether to replace the file just saved. */
  gtk_file_chooser_set_do_overwrite_confirmation(chooser, FALSE);
  g_clear_object(&last_closed);
  last_closed = question->dialog;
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
  const char *checked =
      question->has_check_box
          ? gtk_file_chooser_get_choice(GTK_FILE_CHOOSER(question->dialog), CHECK_BOX)
          : NULL;
  g_object_set_data(G_OBJECT(question->widget), CHECKED_KEY,
                    GINT_TO_POINTER(g_strcmp0(checked, "true") == 0));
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

  *question = (Question){widget, dialog, chosen, data, choice->check_box != NULL};
  gtk_file_chooser_set_select_multiple(chooser, choice->several);
  gtk_file_chooser_set_do_overwrite_confirmation(chooser, TRUE);
  if (choice->folder)
    gtk_file_chooser_set_current_folder(chooser, choice->folder);
  if (choice->name)
    gtk_file_chooser_set_current_name(chooser, choice->name);
  if (choice->check_box) {
    gtk_file_chooser_add_choice(chooser, CHECK_BOX, choice->check_box, NULL, NULL);
    gtk_file_chooser_set_choice(chooser, CHECK_BOX, "false");
  }
  g_signal_connect_swapped(dialog, "response", G_CALLBACK(on_response), question);
  g_signal_connect_swapped(widget, "destroy", G_CALLBACK(end_question), question);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), TRUE);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}

gboolean opf_choice_was_checked(gpointer widget)
{
  return g_object_get_data(widget, CHECKED_KEY) != NULL;
}
