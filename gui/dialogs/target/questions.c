#include "config.h"

#include "dialogs/target/questions.h"

#include <glib/gi18n.h>

#include "widgets/view.h"

#define ENTRY_KEY "entry"
/* Room for a key's fingerprint in one line. */
#define TEXT_CHARACTERS 66

static const struct {
  const char *title, *button;
} words[] = {
    [OPF_QUESTION_SECRET] = {N_("Log in to the other machine"), N_("_Log In")},
    [OPF_QUESTION_TRUST] = {N_("Do you trust this machine?"), N_("_Trust and Connect")},
    [OPF_QUESTION_COPY] = {N_("Copy the recorder over?"), N_("C_opy and Record")},
};

static void on_response(GtkWidget *dialog, int response, OpfRecorder *recorder)
{
  GtkEntry *entry = g_object_get_data(G_OBJECT(dialog), ENTRY_KEY);

  if (response != GTK_RESPONSE_ACCEPT)
    opf_recorder_answer(recorder, NULL);
  else
    opf_recorder_answer(recorder, entry ? gtk_entry_get_text(entry) : "yes");
  gtk_widget_destroy(dialog);
}

static void add_entry(GtkWidget *dialog, GtkContainer *area)
{
  GtkWidget *entry =
      g_object_new(GTK_TYPE_ENTRY, "visible", TRUE, "visibility", FALSE, "input-purpose",
                   GTK_INPUT_PURPOSE_PASSWORD, "activates-default", TRUE, "width-chars", 30, NULL);

  opf_widget_set_accessible_name(entry, _("Password"));
  g_object_set_data(G_OBJECT(dialog), ENTRY_KEY, entry);
  gtk_container_add(area, entry);
  gtk_widget_grab_focus(entry);
}

/* The buttons take the place of ssh's last line, which asks for "yes" or "no". */
static char *text_to_show(OpfQuestion question, const char *text)
{
  const char *last_line = strrchr(text, '\n');

  return question == OPF_QUESTION_TRUST && last_line && strstr(last_line, "(yes/no")
             ? g_strndup(text, (gsize)(last_line - text))
             : g_strdup(text);
}

static void on_question(OpfRecorder *recorder, OpfQuestion question, const char *text,
                        GtkWindow *window)
{
  GtkWidget *dialog = gtk_message_dialog_new(
      window, GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT, GTK_MESSAGE_QUESTION,
      GTK_BUTTONS_CANCEL, "%s", _(words[question].title));
  GtkContainer *area =
      GTK_CONTAINER(gtk_message_dialog_get_message_area(GTK_MESSAGE_DIALOG(dialog)));
  g_autofree char *shown = text_to_show(question, text);

  gtk_message_dialog_format_secondary_text(GTK_MESSAGE_DIALOG(dialog), "%s", shown);
  g_autoptr(GList) labels = gtk_container_get_children(area);
  g_object_set(g_list_last(labels)->data, "max-width-chars", TEXT_CHARACTERS, "wrap-mode",
               PANGO_WRAP_WORD_CHAR, NULL);
  gtk_dialog_add_button(GTK_DIALOG(dialog), _(words[question].button), GTK_RESPONSE_ACCEPT);
  /* An Enter that was meant for the command must not trust a key or copy a file. */
  gtk_dialog_set_default_response(GTK_DIALOG(dialog), question == OPF_QUESTION_SECRET
                                                          ? GTK_RESPONSE_ACCEPT
                                                          : GTK_RESPONSE_CANCEL);
  if (question == OPF_QUESTION_SECRET)
    add_entry(dialog, area);
  g_signal_connect_object(dialog, "response", G_CALLBACK(on_response), recorder, 0);
  g_object_connect(recorder, "swapped-object-signal::question", gtk_widget_destroy, dialog,
                   "swapped-object-signal::started", gtk_widget_destroy, dialog,
                   "swapped-object-signal::finished", gtk_widget_destroy, dialog, NULL);
  gtk_widget_show(dialog);
}

void opf_questions_follow(OpfRecorder *recorder, GtkWindow *window)
{
  g_signal_connect_object(recorder, "question", G_CALLBACK(on_question), window, 0);
}
