#include "config.h"

#include "dialogs/target/target-popover.h"

#include <glib/gi18n.h>

#include "access/cpus.h"
#include "dialogs/target/machine-page.h"
#include "dialogs/target/process-list.h"
#include "recorder/remote/destination.h"
#include "state/machine.h"
#include "widgets/view.h"

struct _OpfTargetPopover {
  GtkPopover parent;
  GtkStack *targets;
  GtkContainer *attach_page;
  GtkToggleButton *idle;
  GtkSpinButton *delay, *duration;
  GtkEntry *cpus;
  GtkComboBox *kernel;
  GtkWidget *problem, *record, *diagnose;
  OpfMachinePage *machine;
  char *local_folder; /* the working folder here, while another machine is chosen */
  OpfProcessList *processes;
  OpfState *state;
  gboolean showing_options; /* so the widgets' signals are not the user's doing */
};

G_DEFINE_FINAL_TYPE(OpfTargetPopover, opf_target_popover, GTK_TYPE_POPOVER)

static const char *const page_names[] = {
    [OPF_TARGET_UNKNOWN] = "launch",
    [OPF_TARGET_COMMAND] = "launch",
    [OPF_TARGET_PROCESSES] = "attach",
    [OPF_TARGET_SYSTEM] = "system",
};

static gboolean shows_machine(OpfTargetPopover *self)
{
  return gtk_stack_get_visible_child(self->targets) == GTK_WIDGET(self->machine);
}

static OpfTarget shown_target(OpfTargetPopover *self)
{
  OpfTarget target = OPF_TARGET_SYSTEM;

  while (target > OPF_TARGET_COMMAND &&
         g_strcmp0(gtk_stack_get_visible_child_name(self->targets), page_names[target]) != 0)
    target--;
  return target;
}

/* NULL for all CPUs. */
static char *typed_cpus(OpfTargetPopover *self)
{
  g_autofree char *text = g_strstrip(g_strdup(gtk_entry_get_text(self->cpus)));
  return *text ? g_steal_pointer(&text) : NULL;
}

/* A bad list of CPUs is kept too, so that Record refuses it and does not use an older one. */
static void on_edited(OpfTargetPopover *self)
{
  if (!self->state || self->showing_options || gtk_widget_in_destruction(GTK_WIDGET(self)))
    return;

  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));
  options->target = shown_target(self);
  g_clear_pointer(&options->pids, g_array_unref);
  if (options->target == OPF_TARGET_PROCESSES)
    options->pids = opf_process_list_get_chosen(self->processes);
  if (shows_machine(self))
    opf_machine_page_read(self->machine, options);
  else
    opf_options_set_machine(options, NULL, self->local_folder);
  options->include_idle =
      options->target == OPF_TARGET_SYSTEM && gtk_toggle_button_get_active(self->idle);
  g_free(options->cpus);
  options->cpus = typed_cpus(self);
  options->delay = gtk_spin_button_get_value(self->delay);
  options->duration = gtk_spin_button_get_value(self->duration);
  options->kernel = gtk_combo_box_get_active(self->kernel);
  opf_state_set_options(self->state, options);
}

/* Another machine checks its CPUs itself. A name that is not typed yet is no mistake. */
static gboolean check(OpfTargetPopover *self, const OpfRecordOptions *options)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(GArray) cpus = options->host ? NULL : opf_cpus_choose(options->cpus, &error);
  gboolean is_good = options->host ? opf_destination_check(options->host, &error) : cpus != NULL;
  gboolean is_unfinished =
      options->host && (!*options->host || g_str_has_suffix(options->host, "@"));

  gtk_label_set_text(GTK_LABEL(self->problem), is_good ? "" : error->message);
  gtk_widget_set_visible(self->problem, !is_good && !is_unfinished);
  opf_widget_set_class(self->cpus, GTK_STYLE_CLASS_ERROR, !is_good && !options->host);
  return is_good;
}

static void show_machine(OpfTargetPopover *self, const OpfRecordOptions *options)
{
  g_autoptr(GArray) online = opf_cpus_online();
  g_autofree char *list = opf_cpus_format(online);
  /* Translators: %s is a list of CPUs, such as 0-7. */
  g_autofree char *all = g_strdup_printf(_("All (%s)"), list);

  gtk_entry_set_placeholder_text(self->cpus, options->host ? C_("CPUs", "All") : all);
  gtk_widget_set_visible(self->diagnose, !options->host);
  if (options->host) {
    opf_machine_page_show(self->machine, options);
  } else {
    g_free(self->local_folder);
    self->local_folder = g_strdup(options->directory);
  }
}

/* Setting a spin button's own value again would wipe what is being typed into it. */
static void show_seconds(GtkSpinButton *button, double seconds)
{
  if (gtk_spin_button_get_value(button) != seconds)
    gtk_spin_button_set_value(button, seconds);
}

static void show_options(gpointer view, OpfChanges changes)
{
  OpfTargetPopover *self = view;
  const OpfRecordOptions *options = opf_state_get_options(self->state);
  g_autofree char *cpus = typed_cpus(self);
  gboolean lacks_processes =
      options->target == OPF_TARGET_PROCESSES && (!options->pids || options->pids->len == 0);

  self->showing_options = TRUE;
  gtk_stack_set_visible_child_name(self->targets,
                                   options->host ? "machine" : page_names[options->target]);
  show_machine(self, options);
  if (options->target == OPF_TARGET_SYSTEM)
    gtk_toggle_button_set_active(self->idle, options->include_idle);
  if (g_strcmp0(cpus, options->cpus) != 0)
    gtk_entry_set_text(self->cpus, options->cpus ? options->cpus : "");
  show_seconds(self->delay, options->delay);
  show_seconds(self->duration, options->duration);
  gtk_combo_box_set_active(self->kernel, options->kernel);
  gtk_widget_set_sensitive(self->record, check(self, options) && !lacks_processes);
  self->showing_options = FALSE;
}

static void on_page_shown(OpfTargetPopover *self)
{
  if (gtk_widget_get_mapped(GTK_WIDGET(self)) && shown_target(self) == OPF_TARGET_PROCESSES)
    opf_process_list_focus_search(self->processes);
  else if (gtk_widget_get_mapped(GTK_WIDGET(self)) && shows_machine(self))
    gtk_widget_grab_focus(GTK_WIDGET(self->machine));
}

static void on_target_chosen(OpfTargetPopover *self)
{
  on_edited(self);
  on_page_shown(self);
}

/* A number counts though neither Enter nor Tab has followed it. */
static void on_closed(OpfTargetPopover *self)
{
  gtk_spin_button_update(self->delay);
  gtk_spin_button_update(self->duration);
}

static void close_and_activate(OpfTargetPopover *self, const char *action)
{
  on_closed(self);
  gtk_widget_hide(GTK_WIDGET(self));
  opf_widget_activate_action(gtk_popover_get_relative_to(GTK_POPOVER(self)), action);
}

static void on_record(OpfTargetPopover *self)
{
  close_and_activate(self, "win.record");
}

static void on_machine_activated(OpfTargetPopover *self)
{
  if (gtk_widget_get_sensitive(self->record))
    on_record(self);
}

static void on_diagnose(OpfTargetPopover *self)
{
  close_and_activate(self, "win.diagnostics");
}

OpfTargetPopover *opf_target_popover_new(OpfState *state)
{
  OpfTargetPopover *self = g_object_new(OPF_TYPE_TARGET_POPOVER, NULL);

  self->machine = opf_machine_page_new(opf_state_get_settings(state));
  gtk_stack_add_titled(self->targets, GTK_WIDGET(self->machine), "machine", _("Another Machine"));
  g_object_connect(self->machine, "swapped-object-signal::changed", on_edited, self,
                   "swapped-object-signal::activated", on_machine_activated, self, NULL);
  self->processes = opf_process_list_new(opf_state_get_jobs(state));
  gtk_container_add(self->attach_page, GTK_WIDGET(self->processes));
  g_signal_connect_object(self->processes, "changed", G_CALLBACK(on_edited), self,
                          G_CONNECT_SWAPPED);
  self->state = state;
  opf_view_watch_always(self, state, OPF_CHANGED_OPTIONS, show_options);
  return self;
}

const char *opf_target_popover_get_process_name(OpfTargetPopover *self, guint32 pid)
{
  return opf_process_list_get_name(self->processes, pid);
}

static void opf_target_popover_finalize(GObject *object)
{
  g_free(OPF_TARGET_POPOVER(object)->local_folder);
  G_OBJECT_CLASS(opf_target_popover_parent_class)->finalize(object);
}

static void opf_target_popover_class_init(OpfTargetPopoverClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_target_popover_finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("dialogs/target/target-popover.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, targets);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, attach_page);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, idle);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, delay);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, duration);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, cpus);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, kernel);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, problem);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, record);
  gtk_widget_class_bind_template_child(widget_class, OpfTargetPopover, diagnose);
  gtk_widget_class_bind_template_callback(widget_class, on_edited);
  gtk_widget_class_bind_template_callback(widget_class, on_page_shown);
  gtk_widget_class_bind_template_callback(widget_class, on_target_chosen);
  gtk_widget_class_bind_template_callback(widget_class, on_closed);
  gtk_widget_class_bind_template_callback(widget_class, on_record);
  gtk_widget_class_bind_template_callback(widget_class, on_diagnose);
}

static void opf_target_popover_init(OpfTargetPopover *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  opf_spin_button_read_typed_numbers(self->delay);
  opf_spin_button_read_typed_numbers(self->duration);
  opf_widget_set_accessible_name(self->delay, _("Delay in seconds"));
  opf_widget_set_accessible_name(self->duration, _("Duration in seconds"));
  opf_widget_set_accessible_name(self->cpus, _("CPUs"));
}
