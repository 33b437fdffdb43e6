#include "config.h"

#include "app/window.h"

#include <glib/gi18n.h>

#include "app/boot.h"
#include "app/dialogs.h"
#include "app/editing.h"
#include "app/files.h"
#include "app/help.h"
#include "app/keys.h"
#include "app/labs.h"
#include "app/measure-again.h"
#include "app/programs.h"
#include "app/recording.h"
#include "app/sidebar.h"
#include "dialogs/events/preset-button.h"
#include "dialogs/target/target-button.h"
#include "views/labs/lab-pane.h"
#include "views/runs/runs-view.h"
#include "views/status/banner.h"
#include "views/status/status-bar.h"
#include "views/status/toast.h"
#include "widgets/placeholder.h"
#include "widgets/split.h"
#include "widgets/view.h"
#include "widgets/warm-up.h"

struct _OpfWindow {
  GtkApplicationWindow parent;
  OpfParts parts;
  OpfRecording *recording;
  OpfPrograms *programs;
  OpfMeasuring *measuring;
  GtkWidget *controls, *record, *record_icon, *record_label;
  GtkWidget *sidebar_split, *sidebar, *content, *overlay, *stack, *welcome;
  GtkWidget *lab_split, *lab_offer, *lab_start;
  GMenu *recent, *formats, *labs;
};

G_DEFINE_FINAL_TYPE(OpfWindow, opf_window, GTK_TYPE_APPLICATION_WINDOW)

const OpfParts *opf_window_get_parts(OpfWindow *self)
{
  return &self->parts;
}

void opf_window_quit(OpfWindow *self)
{
  opf_programs_end_and_close(self->programs);
}

static void show_recording(OpfWindow *self, gboolean recording)
{
  const char *label = recording ? _("Stop") : _("Record");

  gtk_label_set_text(GTK_LABEL(self->record_label), label);
  opf_widget_set_accessible_name(self->record, label);
  g_object_set(self->record_icon, "icon-name",
               recording ? "media-playback-stop-symbolic" : "media-record-symbolic", NULL);
  opf_widget_set_class(self->record, GTK_STYLE_CLASS_SUGGESTED_ACTION, !recording);
  opf_widget_set_class(self->record, GTK_STYLE_CLASS_DESTRUCTIVE_ACTION, recording);
}

static void choose_content(OpfWindow *self)
{
  GtkWidget *empty = opf_lab_work_get_lab(self->parts.lab) ? self->lab_start : self->welcome;

  gtk_stack_set_visible_child(GTK_STACK(self->stack), opf_state_get_profile(self->parts.state)
                                                          ? GTK_WIDGET(self->parts.workspace)
                                                          : empty);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfWindow *self = view;
  const OpfDocument *document = opf_state_get_document(self->parts.state);
  gboolean recording = opf_state_is_recording(self->parts.state);
  gboolean was_empty =
      gtk_stack_get_visible_child(GTK_STACK(self->stack)) != GTK_WIDGET(self->parts.workspace);
  g_autofree char *title =
      document->profile ? g_strdup_printf(_("%s – Opflame"), document->title) : g_strdup("Opflame");

  gtk_window_set_title(view, title);
  choose_content(self);
  if (document->profile && (was_empty || (recording && (changes & OPF_CHANGED_RUN))))
    opf_widget_activate_action(self, "win.focus-page");
  show_recording(self, recording);
}

static void add_parts(OpfWindow *self, OpfState *state)
{
  OpfParts *parts = &self->parts;
  GActionMap *actions = G_ACTION_MAP(self);
  GtkWidget *banner = opf_banner_new(state);

  *parts = (OpfParts){GTK_WINDOW(self),
                      state,
                      opf_runs_new(state),
                      opf_recorder_new(),
                      OPF_COMMAND_ENTRY(opf_command_entry_new(state)),
                      OPF_WORKSPACE(opf_workspace_new(state, actions)),
                      banner};
  gtk_container_add(GTK_CONTAINER(self->controls), opf_target_button_new(state));
  gtk_container_add(GTK_CONTAINER(self->controls), GTK_WIDGET(parts->command));
  gtk_container_add(GTK_CONTAINER(self->controls), opf_preset_button_new(state));
  gtk_box_pack_start(GTK_BOX(self->sidebar), opf_runs_view_new(state, parts->runs, actions), TRUE,
                     TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->stack), GTK_WIDGET(parts->workspace));
  gtk_overlay_add_overlay(GTK_OVERLAY(self->overlay), opf_toast_new(state));
  g_signal_connect_object(self, "map", G_CALLBACK(opf_warm_up), parts->workspace,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  gtk_container_add(GTK_CONTAINER(self->content), banner);
  gtk_box_reorder_child(GTK_BOX(self->content), banner, 0);
  gtk_container_add(GTK_CONTAINER(self->content), opf_status_bar_new(state, parts->recorder));
}

static void add_labs(OpfWindow *self)
{
  OpfParts *parts = &self->parts;

  parts->lab = opf_lab_work_new(parts->state, parts->runs);
  self->lab_start = opf_placeholder_new(
      OPF_APP_ID "-symbolic", _("Ready to Measure"),
      _("The lab is in a folder of your own. Follow the guide beside this page."));
  opf_widget_set_class(self->lab_start, "welcome", TRUE);
  gtk_container_add(GTK_CONTAINER(self->stack), self->lab_start);
  gtk_container_add(GTK_CONTAINER(self->lab_offer), opf_labs_add_to_window(parts, self->labs));
  gtk_paned_pack2(GTK_PANED(self->lab_split), opf_lab_pane_new(parts->state, parts->lab), FALSE,
                  FALSE);
  g_signal_connect_swapped(parts->lab, "changed", G_CALLBACK(choose_content), self);
}

static void restore_layout(OpfWindow *self, GSettings *settings)
{
  static const char *const switches[] = {"show-timeline", "show-source", "flame-icicle"};
  int width, height;

  for (gsize i = 0; i < G_N_ELEMENTS(switches); i++) {
    g_autoptr(GAction) action = g_settings_create_action(settings, switches[i]);
    g_action_map_add_action(G_ACTION_MAP(self), action);
  }
  opf_sidebar_install(GTK_APPLICATION_WINDOW(self), self->sidebar,
                      gtk_paned_get_child2(GTK_PANED(self->lab_split)), settings);
  opf_split_remember_size(GTK_PANED(self->sidebar_split), settings, "runs-width");
  g_settings_get(settings, "window-size", "(ii)", &width, &height);
  gtk_window_set_default_size(GTK_WINDOW(self), width, height);
  if (g_settings_get_boolean(settings, "window-maximized"))
    gtk_window_maximize(GTK_WINDOW(self));
}

static void save_layout(GtkWindow *window, GSettings *settings)
{
  int width, height;

  gtk_window_get_size(window, &width, &height);
  g_settings_set_boolean(settings, "window-maximized", gtk_window_is_maximized(window));
  if (!gtk_window_is_maximized(window))
    g_settings_set(settings, "window-size", "(ii)", width, height);
}

OpfWindow *opf_window_new(GtkApplication *application, OpfState *state)
{
  OpfWindow *self = g_object_new(OPF_TYPE_WINDOW, "application", application, NULL);

  add_parts(self, state);
  add_labs(self);
  opf_editing_install(&self->parts, self->overlay);
  self->recording = opf_recording_new(&self->parts);
  self->programs = opf_programs_new(&self->parts, GTK_CONTAINER(self->content));
  self->measuring = opf_measuring_new(&self->parts, self->recording);
  opf_files_add_opening(&self->parts, self->recent);
  opf_files_add_exporting(&self->parts, self->formats);
  opf_dialogs_add_actions(&self->parts);
  opf_boot_install(&self->parts, GTK_BOX(self->content));
  opf_help_install(&self->parts);
  opf_keys_install(&self->parts);
  restore_layout(self, opf_state_get_settings(state));
  opf_view_watch_always(self, state, OPF_CHANGED_RUN | OPF_CHANGED_TITLE | OPF_CHANGED_RECORDING,
                        update);
  gtk_widget_grab_focus(GTK_WIDGET(self->parts.command));
  return self;
}

static void opf_window_dispose(GObject *object)
{
  OpfWindow *self = OPF_WINDOW(object);
  OpfParts *parts = &self->parts;

  if (self->recording) {
    /* A popover that closes gives the focus back, which must not be to a destroyed widget. */
    if (GTK_IS_POPOVER(gtk_grab_get_current()))
      gtk_widget_hide(gtk_grab_get_current());
    opf_lab_work_close(parts->lab);
    save_layout(parts->window, opf_state_get_settings(parts->state));
    g_clear_pointer(&self->measuring, opf_measuring_free);
    g_clear_pointer(&self->recording, opf_recording_free);
    g_clear_pointer(&self->programs, opf_programs_free);
    g_signal_handlers_disconnect_by_data(parts->state, parts);
    g_signal_handlers_disconnect_by_data(parts->runs, parts);
    g_clear_object(&parts->recorder);
  }
  G_OBJECT_CLASS(opf_window_parent_class)->dispose(object);
  g_clear_object(&parts->lab);
  g_clear_object(&parts->runs);
}

static void opf_window_class_init(OpfWindowClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->dispose = opf_window_dispose;
  gtk_widget_class_set_template_from_resource(widget_class, OPF_RESOURCE("app/window.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, controls);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, record);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, record_icon);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, record_label);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, sidebar_split);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, sidebar);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, content);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, overlay);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, stack);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, welcome);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, lab_split);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, lab_offer);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, labs);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, recent);
  gtk_widget_class_bind_template_child(widget_class, OpfWindow, formats);
}

static void opf_window_init(OpfWindow *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
