#include "config.h"

#include "dialogs/events/events-dialog.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "dialogs/events/catalogue-list.h"
#include "dialogs/events/chosen-list.h"
#include "dialogs/events/import.h"
#include "dialogs/events/presets.h"
#include "dialogs/events/settings-page.h"
#include "widgets/choose.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfEventsDialog, opf_events_dialog, OPF, EVENTS_DIALOG, GtkDialog)

struct _OpfEventsDialog {
  GtkDialog parent;
  OpfState *state;
  gboolean loading; /* the controls are being set, and not by the user */

  GtkInfoBar *notice;
  GtkLabel *notice_text, *command;
  GtkToggleButton *sample, *count, *waiting;
  GtkComboBox *split;
  GtkContainer *lists, *settings;
  GtkWidget *menu, *copy, *save_popover, *save;
  GtkEntry *preset_name;
};

G_DEFINE_FINAL_TYPE(OpfEventsDialog, opf_events_dialog, GTK_TYPE_DIALOG)

static void update(gpointer view, OpfChanges changes)
{
  OpfEventsDialog *self = view;
  const OpfRecordOptions *options = opf_state_get_options(self->state);
  g_autofree char *command = opf_record_options_to_command(options);
  g_autofree char *plain = opf_text_plain(command);

  self->loading = TRUE;
  gtk_toggle_button_set_active(options->count_only ? self->count : self->sample, TRUE);
  gtk_toggle_button_set_active(self->waiting, options->off_cpu);
  gtk_combo_box_set_active(self->split, (int)MIN(options->count_split, OPF_COUNT_PER_CPU));
  self->loading = FALSE;
  gtk_widget_set_visible(GTK_WIDGET(self->waiting), !options->count_only);
  gtk_widget_set_visible(GTK_WIDGET(self->split), options->count_only);
  gtk_label_set_text(self->command, plain);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->command), plain);
}

static void on_mode(OpfEventsDialog *self)
{
  if (self->loading)
    return;
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));
  options->count_only = gtk_toggle_button_get_active(self->count);
  options->off_cpu = !options->count_only && gtk_toggle_button_get_active(self->waiting);
  options->allocations = options->count_only ? 0 : options->allocations;
  options->count_split = gtk_combo_box_get_active(self->split);
  opf_state_set_options(self->state, options);
}

static void show_notice(OpfEventsDialog *self, GtkMessageType type, const char *text)
{
  g_autofree char *plain = opf_text_plain(text);
  gtk_label_set_text(self->notice_text, plain);
  gtk_info_bar_set_message_type(self->notice, type);
  gtk_widget_show(GTK_WIDGET(self->notice));
}

static void on_notice_closed(OpfEventsDialog *self)
{
  gtk_widget_hide(GTK_WIDGET(self->notice));
}

static void on_copy(OpfEventsDialog *self)
{
  g_autofree char *command = opf_record_options_to_command(opf_state_get_options(self->state));
  g_autofree char *valid = g_utf8_make_valid(command, -1);
  gtk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self), GDK_SELECTION_CLIPBOARD), valid,
                         -1);
}

static char *typed_name(OpfEventsDialog *self)
{
  return g_strstrip(g_strdup(gtk_entry_get_text(self->preset_name)));
}

static gboolean is_saved_as(gconstpointer preset, gconstpointer name)
{
  return ((const OpfPreset *)preset)->is_saved &&
         g_str_equal(((const OpfPreset *)preset)->name, name);
}

static void on_name_changed(OpfEventsDialog *self)
{
  g_autofree char *name = typed_name(self);
  g_autoptr(GPtrArray) presets = opf_presets_list(self->state);
  gboolean exists = g_ptr_array_find_with_equal_func(presets, name, is_saved_as, NULL);
  gtk_button_set_label(GTK_BUTTON(self->save), exists ? _("Replace") : _("Save"));
  gtk_widget_set_sensitive(self->save, *name);
}

static void on_save(OpfEventsDialog *self)
{
  g_autofree char *name = typed_name(self);
  if (!*name)
    return;
  opf_presets_save(self->state, name);
  gtk_widget_hide(self->save_popover);
  gtk_entry_set_text(self->preset_name, "");

  g_autofree char *text = g_strdup_printf(_("“%s” is now among the presets beside Record."), name);
  show_notice(self, GTK_MESSAGE_INFO, text);
}

static void import_file(gpointer widget, const char *const *paths, gpointer data)
{
  OpfEventsDialog *self = widget;
  g_autoptr(GError) error = NULL;
  g_autofree char *outcome = opf_import_daemonrc(self->state, paths[0], &error);
  show_notice(self, outcome ? GTK_MESSAGE_INFO : GTK_MESSAGE_ERROR,
              outcome ? outcome : error->message);
}

static void on_import_file(OpfEventsDialog *self)
{
  const OpfChoice choice = {GTK_FILE_CHOOSER_ACTION_OPEN, _("Choose OProfile’s daemonrc")};
  opf_choose(self, &choice, import_file, NULL);
}

static void on_import(OpfEventsDialog *self)
{
  g_autofree char *path = opf_import_usual_path();
  import_file(self, (const char *[]){path, NULL}, NULL);
}

static void on_reset(OpfEventsDialog *self)
{
  opf_presets_reset(self->state);
  on_notice_closed(self);
}

/* A number that is still being typed counts once its box loses the focus. */
static void on_response(OpfEventsDialog *self)
{
  gtk_window_set_focus(GTK_WINDOW(self), NULL);
  gtk_widget_destroy(GTK_WIDGET(self));
}

void opf_events_dialog_show(GtkWindow *parent, OpfState *state)
{
  OpfEventsDialog *self = g_object_new(opf_events_dialog_get_type(), "use-header-bar", TRUE,
                                       "transient-for", parent, NULL);
  self->state = state;
  gtk_container_add(self->lists, opf_catalogue_list_new(state));
  gtk_container_add(self->lists, opf_chosen_list_new(state));
  gtk_container_add(self->settings, opf_settings_page_new(state));
  opf_view_watch_always(self, state, OPF_CHANGED_OPTIONS, update);
  gtk_window_present(GTK_WINDOW(self));
}

static void opf_events_dialog_class_init(OpfEventsDialogClass *class)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
  gtk_widget_class_set_template_from_resource(widget,
                                              OPF_RESOURCE("dialogs/events/events-dialog.ui"));
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, notice);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, notice_text);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, command);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, sample);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, count);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, waiting);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, split);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, lists);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, settings);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, menu);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, copy);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, save_popover);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, save);
  gtk_widget_class_bind_template_child(widget, OpfEventsDialog, preset_name);
  gtk_widget_class_bind_template_callback(widget, on_mode);
  gtk_widget_class_bind_template_callback(widget, on_notice_closed);
  gtk_widget_class_bind_template_callback(widget, on_copy);
  gtk_widget_class_bind_template_callback(widget, on_name_changed);
  gtk_widget_class_bind_template_callback(widget, on_save);
  gtk_widget_class_bind_template_callback(widget, on_import);
  gtk_widget_class_bind_template_callback(widget, on_import_file);
  gtk_widget_class_bind_template_callback(widget, on_reset);
  gtk_widget_class_bind_template_callback(widget, on_response);
}

static void opf_events_dialog_init(OpfEventsDialog *self)
{
  self->loading = TRUE;
  gtk_widget_init_template(GTK_WIDGET(self));
  opf_widget_set_accessible_name(self->menu, _("Import or reset"));
  opf_widget_set_accessible_name(self->copy, _("Copy the command"));
  opf_widget_set_accessible_name(self->preset_name, _("Name of the preset"));
}
