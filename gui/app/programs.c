#include "config.h"

#include "app/programs.h"

#include <glib/gi18n.h>
#include <signal.h>

#include "base/brief.h"
#include "views/status/program-bar.h"

enum {
  RESPONSE_END,
  RESPONSE_FORCE,
};

typedef struct {
  OpfProgram *program;
  GtkWidget *bar;
} Entry;

struct OpfPrograms {
  const OpfParts *parts;
  GtkContainer *bars;
  GArray *entries;
  GtkWidget *question; /* or NULL */
  gboolean is_closing;
  guint tidying;
};

static OpfProgram *program_at(const OpfPrograms *self, guint index)
{
  return g_array_index(self->entries, Entry, index).program;
}

static gboolean is_running(OpfProgram *program)
{
  OpfProgramState state = opf_program_get_state(program);
  return state != OPF_PROGRAM_UNBORN && state != OPF_PROGRAM_GONE;
}

/* A new array of those that run at this moment. */
static GPtrArray *list_running(const OpfPrograms *self)
{
  GPtrArray *running = g_ptr_array_new();

  for (guint i = 0; i < self->entries->len; i++)
    if (is_running(program_at(self, i)))
      g_ptr_array_add(running, program_at(self, i));
  return running;
}

static void remove_entry(OpfPrograms *self, guint index)
{
  Entry entry = g_array_index(self->entries, Entry, index);

  g_array_remove_index(self->entries, index);
  g_signal_handlers_disconnect_by_data(entry.program, self);
  gtk_widget_destroy(entry.bar);
  g_object_unref(entry.program);
}

static gboolean tidy(gpointer data)
{
  OpfPrograms *self = data;
  g_autoptr(GPtrArray) running = list_running(self);

  self->tidying = 0;
  for (guint i = self->entries->len; i-- > 0;)
    if (opf_program_get_state(program_at(self, i)) == OPF_PROGRAM_GONE)
      remove_entry(self, i);
  if (self->is_closing && running->len == 0)
    gtk_widget_destroy(GTK_WIDGET(self->parts->window));
  return G_SOURCE_REMOVE;
}

/* Not at once, as this may be called from a program's bar or from the recorder. */
static void on_program_changed(OpfPrograms *self, OpfProgram *program)
{
  if (opf_program_get_state(program) == OPF_PROGRAM_GONE && !self->tidying)
    self->tidying = g_idle_add(tidy, self);
}

static void on_launching(OpfPrograms *self, OpfProgram *program)
{
  Entry entry = {g_object_ref(program), opf_program_bar_new(program)};

  self->is_closing = FALSE;
  g_array_append_val(self->entries, entry);
  gtk_container_add(self->bars, entry.bar);
  g_signal_connect_swapped(program, "changed", G_CALLBACK(on_program_changed), self);
}

static void end_all(OpfPrograms *self, int signal_number)
{
  g_autoptr(GPtrArray) running = list_running(self);

  if (running->len == 0) {
    gtk_widget_destroy(GTK_WIDGET(self->parts->window));
    return;
  }
  self->is_closing = TRUE;
  opf_recorder_stop(self->parts->recorder);
  for (guint i = 0; i < running->len; i++)
    if (signal_number == SIGKILL || opf_program_get_state(running->pdata[i]) == OPF_PROGRAM_LEFT)
      opf_program_end(running->pdata[i], signal_number);
}

void opf_programs_end_and_close(OpfPrograms *self)
{
  if (self->is_closing)
    gtk_widget_destroy(GTK_WIDGET(self->parts->window));
  else
    end_all(self, SIGTERM);
}

static void on_answer(OpfPrograms *self, int response)
{
  g_clear_pointer(&self->question, gtk_widget_destroy);
  if (response == RESPONSE_END || response == RESPONSE_FORCE)
    end_all(self, response == RESPONSE_END ? SIGTERM : SIGKILL);
  else
    self->is_closing = FALSE;
}

static char *word_question(const GPtrArray *running)
{
  g_autofree char *name = opf_text_brief(opf_program_get_name(running->pdata[0]));

  if (running->len == 1)
    return g_strdup_printf(_("“%s” is still running"), name);
  return g_strdup_printf(
      ngettext("%u program is still running", "%u programs are still running", running->len),
      running->len);
}

static void ask(OpfPrograms *self, const GPtrArray *running)
{
  g_autofree char *title = word_question(running);
  gboolean all_are_ending = TRUE;

  for (guint i = 0; i < running->len; i++)
    all_are_ending &= opf_program_get_state(running->pdata[i]) == OPF_PROGRAM_ENDING;
  self->question = gtk_message_dialog_new(self->parts->window, GTK_DIALOG_MODAL,
                                          GTK_MESSAGE_QUESTION, GTK_BUTTONS_CANCEL, "%s", title);
  GtkDialog *dialog = GTK_DIALOG(self->question);
  gtk_message_dialog_format_secondary_text(
      GTK_MESSAGE_DIALOG(dialog), "%s",
      all_are_ending
          ? _("A program that was asked to end may be saving its work. Force Quit loses "
              "whatever is not saved yet.")
          : _("A program’s terminal closes with this window. Opflame can ask the program "
              "to end, and close once it has. The recording is kept."));
  if (all_are_ending)
    gtk_style_context_add_class(gtk_widget_get_style_context(gtk_dialog_add_button(
                                    dialog, _("_Force Quit and Close"), RESPONSE_FORCE)),
                                GTK_STYLE_CLASS_DESTRUCTIVE_ACTION);
  gtk_dialog_add_button(dialog, all_are_ending ? _("_Wait and Close") : _("_End and Close"),
                        RESPONSE_END);
  gtk_dialog_set_default_response(dialog, GTK_RESPONSE_CANCEL);
  g_signal_connect_swapped(dialog, "response", G_CALLBACK(on_answer), self);
  gtk_widget_show(self->question);
}

static gboolean on_delete(OpfPrograms *self)
{
  g_autoptr(GPtrArray) running = list_running(self);

  if (running->len == 0)
    return GDK_EVENT_PROPAGATE;
  if (!self->question)
    ask(self, running);
  return GDK_EVENT_STOP;
}

OpfPrograms *opf_programs_new(const OpfParts *parts, GtkContainer *bars)
{
  OpfPrograms *self = g_new(OpfPrograms, 1);

  *self = (OpfPrograms){parts, bars, g_array_new(FALSE, FALSE, sizeof(Entry))};
  g_signal_connect_swapped(parts->recorder, "launching", G_CALLBACK(on_launching), self);
  g_signal_connect_swapped(parts->window, "delete-event", G_CALLBACK(on_delete), self);
  return self;
}

void opf_programs_free(OpfPrograms *self)
{
  g_signal_handlers_disconnect_by_data(self->parts->recorder, self);
  g_signal_handlers_disconnect_by_data(self->parts->window, self);
  g_clear_handle_id(&self->tidying, g_source_remove);
  g_clear_pointer(&self->question, gtk_widget_destroy);
  while (self->entries->len > 0)
    remove_entry(self, 0);
  g_array_unref(self->entries);
  g_free(self);
}
