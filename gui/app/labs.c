#include "app/labs.h"

#include "views/labs/lab-cards.h"
#include "widgets/view.h"

typedef struct {
  const OpfParts *parts;
  GPtrArray *installed; /* of OpfLab */
} Labs;

static void free_labs(gpointer data)
{
  g_autofree Labs *self = data;
  g_ptr_array_unref(self->installed);
}

static void open_lab(GSimpleAction *action, GVariant *id, gpointer data)
{
  const Labs *self = data;

  for (guint i = 0; i < self->installed->len; i++) {
    const OpfLab *lab = self->installed->pdata[i];
    if (g_str_equal(lab->id, g_variant_get_string(id, NULL)))
      opf_lab_work_open(self->parts->lab, lab);
  }
}

static void fill_in_command(const OpfParts *parts)
{
  opf_command_entry_set_line(parts->command, opf_lab_work_get_lab(parts->lab)->command);
}

/* The student's own command stays, as long as they are at work on the lab. */
static void run_lab(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = ((Labs *)data)->parts;
  const OpfRecordOptions *options = opf_state_get_options(parts->state);
  const OpfDocument *open = opf_state_get_document(parts->state);

  if (!opf_lab_work_has_options(parts->lab, options) || !options->command ||
      (open->profile && !opf_lab_work_has_run(parts->lab, open))) {
    opf_lab_work_aim(parts->lab);
    fill_in_command(parts);
  }
  opf_lab_work_set_simulating(parts->lab,
                              g_str_equal(g_action_get_name(G_ACTION(action)), "simulate-lab"));
  opf_widget_activate_action(parts->window,
                             opf_lab_work_has_run(parts->lab, opf_state_get_baseline(parts->state))
                                 ? "win.run-again"
                                 : "win.record");
}

static void close_lab(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = ((Labs *)data)->parts;

  if (opf_lab_work_has_options(parts->lab, opf_state_get_options(parts->state)))
    opf_command_entry_set_line(parts->command, "");
  opf_lab_work_close(parts->lab);
  gtk_widget_grab_focus(GTK_WIDGET(parts->command));
}

static void enable_actions(const OpfParts *parts)
{
  gboolean is_idle = !opf_state_is_recording(parts->state);

  opf_enable_action(parts->window, "lab", is_idle);
  opf_enable_action(parts->window, "run-lab", is_idle && opf_lab_work_get_lab(parts->lab));
  opf_enable_action(parts->window, "simulate-lab", is_idle && opf_lab_work_get_lab(parts->lab));
}

static void on_opened(Labs *self)
{
  fill_in_command(self->parts);
  gtk_widget_grab_focus(GTK_WIDGET(self->parts->command));
}

static void fill_menu(const Labs *self, GMenu *menu)
{
  for (guint i = 0; i < self->installed->len; i++) {
    const OpfLab *lab = self->installed->pdata[i];
    g_autofree char *title = opf_lab_title(lab);
    opf_menu_append_text(menu, title, "win.lab", g_variant_new_string(lab->id));
  }
}

GtkWidget *opf_labs_add_to_window(OpfParts *parts, GMenu *menu)
{
  static const GActionEntry entries[] = {{"lab", open_lab, "s"},
                                         {"run-lab", run_lab},
                                         {"simulate-lab", run_lab},
                                         {"close-lab", close_lab}};
  Labs *self = g_memdup2(&(Labs){parts, opf_labs_list()}, sizeof(Labs));

  g_object_set_data_full(G_OBJECT(parts->window), "labs", self, free_labs);
  opf_add_actions(parts->window, entries, self);
  fill_menu(self, menu);
  g_signal_connect_swapped(parts->lab, "opened", G_CALLBACK(on_opened), self);
  g_signal_connect_swapped(parts->lab, "changed", G_CALLBACK(enable_actions), parts);
  g_signal_connect_swapped(parts->state, "changed", G_CALLBACK(enable_actions), parts);
  enable_actions(parts);
  return opf_lab_cards_new(self->installed);
}
