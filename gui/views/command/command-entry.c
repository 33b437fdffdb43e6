#include "config.h"

#include "state/machine.h"
#include "views/command/command-entry.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "state/command-line.h"
#include "views/command/tab-key.h"
#include "widgets/choose.h"
#include "widgets/view.h"

#define MAX_HISTORY 100
#define MAX_RECENT 7

struct _OpfCommandEntry {
  GtkBox parent;
  OpfState *state;
  GtkEntry *entry, *variables;
  GtkWidget *popover, *folder, *folder_button, *program_button, *jit, *recent_title, *recent;
  int history_index; /* -1 on the line that is being typed */
  char *draft;       /* that line, while the history is shown */
  char *set_aside;   /* the command, while the target is another */
  char *host;        /* of the options, as last seen */
  gboolean edited;
};

G_DEFINE_FINAL_TYPE(OpfCommandEntry, opf_command_entry, GTK_TYPE_BOX)

static GStrv load_history(OpfCommandEntry *self)
{
  return g_settings_get_strv(opf_state_get_settings(self->state), "command-history");
}

static void remember(OpfCommandEntry *self, const char *line)
{
  g_auto(GStrv) old = load_history(self);
  const char *lines[MAX_HISTORY + 1] = {line};

  for (guint i = 0, count = 1; old[i] && count < MAX_HISTORY; i++)
    if (!g_str_equal(old[i], line))
      lines[count++] = old[i];
  g_settings_set_strv(opf_state_get_settings(self->state), "command-history", lines);
}

static char *get_folder(OpfCommandEntry *self)
{
  const char *folder = opf_state_get_options(self->state)->directory;
  return folder ? g_strdup(folder) : g_get_current_dir();
}

static void set_folder(OpfCommandEntry *self, const char *folder)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));
  g_free(options->directory);
  options->directory = g_strdup(folder);
  opf_state_set_options(self->state, options);
}

gboolean opf_command_entry_take(OpfCommandEntry *self, OpfRecordOptions *options, GError **error)
{
  g_autofree char *line = opf_command_line_trim(gtk_entry_get_text(self->entry));

  self->history_index = -1;
  self->edited = FALSE;
  if (*line)
    remember(self, line);
  return opf_command_line_apply_variables(gtk_entry_get_text(self->variables), options, error) &&
         opf_command_line_apply(line, options, error);
}

void opf_command_entry_set_line(OpfCommandEntry *self, const char *line)
{
  g_autofree char *text = g_utf8_make_valid(line, -1);
  gtk_entry_set_text(self->entry, text);
  gtk_editable_set_position(GTK_EDITABLE(self->entry), -1);
}

static gboolean line_gives(const char *line, const OpfRun *run)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();

  options->directory = g_path_is_absolute(run->directory) ? g_strdup(run->directory) : NULL;
  options->host = *run->remote ? g_strdup(run->remote) : NULL;
  if (!opf_command_line_apply(line, options, NULL) || !options->command)
    return FALSE;
  g_autofree char *command = opf_text_join_command((const char *const *)options->command);
  return g_str_equal(command, run->command);
}

static void return_to_place(OpfCommandEntry *self, const OpfRun *run)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));
  const char *host = *run->remote ? run->remote : NULL;
  const char *otherwise = g_strcmp0(host, options->host) == 0 ? options->directory : NULL;

  opf_options_set_machine(options, host,
                          g_path_is_absolute(run->directory) ? run->directory : otherwise);
  opf_state_set_options(self->state, options);
}

void opf_command_entry_recall(OpfCommandEntry *self, const OpfRun *run)
{
  if (self->edited && gtk_entry_get_text_length(self->entry) > 0)
    return;

  /* The history has the variables too, which a capture leaves out. */
  g_auto(GStrv) history = load_history(self);
  g_autofree char *stored = opf_command_line_of_run(run->command);
  char **line = history;
  while (*line && !line_gives(*line, run))
    line++;
  return_to_place(self, run);
  opf_command_entry_set_line(self, *line ? *line : stored);
}

/* Keeps the options' command up to date, for whatever shows it. */
static void on_changed(OpfCommandEntry *self)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));

  self->edited = TRUE;
  opf_command_line_apply(gtk_entry_get_text(self->entry), options, NULL);
  g_clear_pointer(&options->environment, g_strfreev);
  opf_state_set_options(self->state, options);
}

static void on_activate(OpfCommandEntry *self)
{
  gtk_widget_hide(self->popover);
  if (!opf_state_is_recording(self->state))
    opf_widget_activate_action(self, "win.record");
}

static gboolean on_key(OpfCommandEntry *self, const GdkEventKey *event)
{
  if (event->keyval != GDK_KEY_Up && event->keyval != GDK_KEY_Down)
    return GDK_EVENT_PROPAGATE;

  g_auto(GStrv) history = load_history(self);
  const char *text = gtk_entry_get_text(self->entry);
  int index = self->history_index + (event->keyval == GDK_KEY_Up ? 1 : -1);
  if (index == 0 && self->history_index == -1) {
    g_free(self->draft);
    self->draft = g_strdup(text);
    index += g_strcmp0(history[0], text) == 0;
  }
  if (index >= -1 && index < (int)g_strv_length(history)) {
    self->history_index = index;
    opf_command_entry_set_line(self, index < 0 ? self->draft : history[index]);
  }
  return GDK_EVENT_STOP;
}

static void on_program_chosen(gpointer widget, const char *const *paths, gpointer unused)
{
  OpfCommandEntry *self = widget;
  g_autofree char *folder = g_path_get_dirname(paths[0]);
  g_autofree char *name = g_path_get_basename(paths[0]);
  g_autofree char *relative = g_strconcat("./", name, NULL);
  g_autofree char *line = opf_text_join_command((const char *[]){relative, NULL});

  /* As when a program is started from a file manager, it runs beside its own files. */
  set_folder(self, folder);
  opf_command_entry_set_line(self, line);
  gtk_entry_grab_focus_without_selecting(self->entry);
}

static void on_choose_program(OpfCommandEntry *self)
{
  g_autofree char *folder = get_folder(self);
  gtk_widget_hide(self->popover);
  opf_choose(self, &(OpfChoice){GTK_FILE_CHOOSER_ACTION_OPEN, _("Choose a Program"), NULL, folder},
             on_program_chosen, NULL);
}

static void on_folder_chosen(gpointer widget, const char *const *paths, gpointer unused)
{
  set_folder(widget, paths[0]);
}

static void on_choose_folder(OpfCommandEntry *self)
{
  g_autofree char *folder = get_folder(self);
  gtk_widget_hide(self->popover);
  opf_choose(self,
             &(OpfChoice){GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("Choose the Working Folder"),
                          NULL, folder},
             on_folder_chosen, NULL);
}

static void on_jit_toggled(OpfCommandEntry *self, GtkToggleButton *check)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));
  options->jit_options = gtk_toggle_button_get_active(check);
  opf_state_set_options(self->state, options);
}

static void on_recent_activated(OpfCommandEntry *self, GtkListBoxRow *row)
{
  gtk_widget_hide(self->popover);
  opf_command_entry_set_line(self, gtk_label_get_text(GTK_LABEL(gtk_bin_get_child(GTK_BIN(row)))));
  gtk_entry_grab_focus_without_selecting(self->entry);
}

static void on_popover_shown(OpfCommandEntry *self)
{
  g_auto(GStrv) history = load_history(self);

  opf_container_clear(self->recent);
  for (guint i = 0; history[i] && i < MAX_RECENT; i++) {
    GtkWidget *label = opf_label_new(history[i], "monospace");
    g_object_set(label, "max-width-chars", 1, "single-line-mode", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(self->recent), label);
  }
  gtk_widget_set_visible(self->recent_title, history[0] != NULL);
}

/* With another target a command only decides how long to record, so the old one must not run. */
static void follow_target(OpfCommandEntry *self, gboolean launches)
{
  g_autofree char *command = g_steal_pointer(&self->set_aside);

  if (!launches)
    self->set_aside = g_strdup(gtk_entry_get_text(self->entry));
  gtk_entry_set_text(self->entry, launches ? command : "");
}

static void update(gpointer view, OpfChanges changes)
{
  OpfCommandEntry *self = view;
  const OpfRecordOptions *options = opf_state_get_options(self->state);
  gboolean launches = options->target == OPF_TARGET_COMMAND;
  g_autofree char *folder =
      options->host ? g_strconcat(options->host, ":", options->directory, NULL) : get_folder(self);
  g_autofree char *shown = g_filename_display_name(folder);

  /* Running again on a newly chosen machine compares the two. */
  if (g_strcmp0(options->host, self->host) != 0) {
    g_free(self->host);
    self->host = g_strdup(options->host);
    self->edited = TRUE;
  }
  gtk_widget_set_sensitive(self->folder_button, !options->host);
  gtk_widget_set_sensitive(self->program_button, !options->host);
  gtk_entry_set_icon_sensitive(self->entry, GTK_ENTRY_ICON_SECONDARY, !options->host);
  gtk_label_set_text(GTK_LABEL(self->folder), shown);
  gtk_entry_set_placeholder_text(self->entry, launches
                                                  ? _("Command to profile, such as ./myprog")
                                                  : _("Optional: record while this command runs"));
  gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->jit), options->jit_options);
  if (launches != !self->set_aside)
    follow_target(self, launches);
}

GtkWidget *opf_command_entry_new(OpfState *state)
{
  OpfCommandEntry *self = g_object_new(OPF_TYPE_COMMAND_ENTRY, NULL);
  self->state = state;
  opf_entry_complete_on_tab(self->entry, state);
  opf_view_watch_always(self, state, OPF_CHANGED_OPTIONS, update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_COMMAND_ENTRY(widget)->entry));
}

static void opf_command_entry_finalize(GObject *object)
{
  g_free(OPF_COMMAND_ENTRY(object)->host);
  g_free(OPF_COMMAND_ENTRY(object)->draft);
  g_free(OPF_COMMAND_ENTRY(object)->set_aside);
  G_OBJECT_CLASS(opf_command_entry_parent_class)->finalize(object);
}

static void opf_command_entry_class_init(OpfCommandEntryClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_command_entry_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/command/command-entry.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, entry);
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, variables);
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, popover);
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, folder);
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, folder_button);
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, program_button);
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, jit);
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, recent_title);
  gtk_widget_class_bind_template_child(widget_class, OpfCommandEntry, recent);
  gtk_widget_class_bind_template_callback(widget_class, on_changed);
  gtk_widget_class_bind_template_callback(widget_class, on_activate);
  gtk_widget_class_bind_template_callback(widget_class, on_key);
  gtk_widget_class_bind_template_callback(widget_class, on_choose_program);
  gtk_widget_class_bind_template_callback(widget_class, on_choose_folder);
  gtk_widget_class_bind_template_callback(widget_class, on_jit_toggled);
  gtk_widget_class_bind_template_callback(widget_class, on_recent_activated);
  gtk_widget_class_bind_template_callback(widget_class, on_popover_shown);
}

static void opf_command_entry_init(OpfCommandEntry *self)
{
  self->history_index = -1;
  gtk_widget_init_template(GTK_WIDGET(self));
}
