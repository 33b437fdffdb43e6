#include "config.h"

#include "dialogs/target/machine-page.h"

#include <glib/gi18n.h>

#include "state/machine.h"
#include "widgets/choose.h"
#include "widgets/view.h"

struct _OpfMachinePage {
  GtkGrid parent;
  GtkEntry *host, *folder, *pids, *builds, *sysroot;
  GtkComboBox *target;
};

enum {
  CHANGED,
  ACTIVATED,
  N_SIGNALS
};
static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE(OpfMachinePage, opf_machine_page, GTK_TYPE_GRID)

static OpfTarget chosen_target(OpfMachinePage *self)
{
  return OPF_TARGET_COMMAND + gtk_combo_box_get_active(self->target);
}

static char *typed_text(GtkEntry *entry)
{
  return g_strstrip(g_strdup(gtk_entry_get_text(entry)));
}

/* The command starts in the home, so "~/" may be left out. NULL for the home itself. */
static char *typed_folder(OpfMachinePage *self)
{
  g_autofree char *text = typed_text(self->folder);
  const char *folder = g_str_has_prefix(text, "~/") ? text + 2 : text;

  return *folder && !g_str_equal(text, "~") ? g_strdup(folder) : NULL;
}

/* Empty unless every word is a process id. */
static GArray *typed_pids(OpfMachinePage *self)
{
  g_auto(GStrv) words = g_strsplit_set(gtk_entry_get_text(self->pids), ", ", -1);
  GArray *pids = g_array_new(FALSE, FALSE, sizeof(guint32));
  guint64 pid;

  for (char **word = words; *word; word++) {
    if (g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT32, &pid, NULL))
      g_array_append_vals(pids, &(guint32){(guint32)pid}, 1);
    else if (**word)
      return g_array_set_size(pids, 0);
  }
  return pids;
}

void opf_machine_page_read(OpfMachinePage *self, OpfRecordOptions *options)
{
  g_autofree char *host = typed_text(self->host), *folder = typed_folder(self);

  opf_options_set_machine(options, host, folder);
  options->target = chosen_target(self);
  g_clear_pointer(&options->pids, g_array_unref);
  if (options->target == OPF_TARGET_PROCESSES)
    options->pids = typed_pids(self);
}

void opf_machine_page_show(OpfMachinePage *self, const OpfRecordOptions *options)
{
  g_autofree char *host = typed_text(self->host), *folder = typed_folder(self);
  g_autofree char *shown = g_filename_display_name(options->directory ?: "");

  if (!g_str_equal(host, options->host))
    gtk_entry_set_text(self->host, options->host);
  if (g_strcmp0(folder, options->directory) != 0)
    gtk_entry_set_text(self->folder, shown);
  gtk_combo_box_set_active(self->target, (int)(options->target - OPF_TARGET_COMMAND));
}

static void on_edited(OpfMachinePage *self)
{
  gtk_widget_set_visible(GTK_WIDGET(self->pids), chosen_target(self) == OPF_TARGET_PROCESSES);
  g_signal_emit(self, signals[CHANGED], 0);
}

static void on_activate(OpfMachinePage *self)
{
  g_signal_emit(self, signals[ACTIVATED], 0);
}

static GtkWidget *popover_of(gpointer entry)
{
  return gtk_widget_get_ancestor(entry, GTK_TYPE_POPOVER);
}

static void on_folder_chosen(gpointer entry, const char *const *paths, gpointer unused)
{
  g_autofree char *shown = g_filename_display_name(paths[0]);

  gtk_entry_set_text(entry, shown);
  gtk_popover_popup(GTK_POPOVER(popover_of(entry)));
}

static void on_browse(GtkEntry *entry)
{
  const char *text = gtk_entry_get_text(entry);

  gtk_widget_hide(popover_of(entry));
  opf_choose(entry,
             &(OpfChoice){GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("Choose a Folder"), NULL,
                          *text ? text : NULL},
             on_folder_chosen, NULL);
}

OpfMachinePage *opf_machine_page_new(GSettings *settings)
{
  OpfMachinePage *self = g_object_new(OPF_TYPE_MACHINE_PAGE, NULL);

  g_settings_bind(settings, "remote-host", self->host, "text", G_SETTINGS_BIND_DEFAULT);
  g_settings_bind(settings, "remote-folder", self->folder, "text", G_SETTINGS_BIND_DEFAULT);
  g_settings_bind(settings, "build-folder", self->builds, "text", G_SETTINGS_BIND_DEFAULT);
  g_settings_bind(settings, "sysroot", self->sysroot, "text", G_SETTINGS_BIND_DEFAULT);
  return self;
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_MACHINE_PAGE(widget)->host));
}

static void opf_machine_page_class_init(OpfMachinePageClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->grab_focus = grab_focus;
  signals[CHANGED] = g_signal_new("changed", OPF_TYPE_MACHINE_PAGE, G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 0);
  signals[ACTIVATED] = g_signal_new("activated", OPF_TYPE_MACHINE_PAGE, G_SIGNAL_RUN_LAST, 0, NULL,
                                    NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("dialogs/target/machine-page.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfMachinePage, host);
  gtk_widget_class_bind_template_child(widget_class, OpfMachinePage, folder);
  gtk_widget_class_bind_template_child(widget_class, OpfMachinePage, target);
  gtk_widget_class_bind_template_child(widget_class, OpfMachinePage, pids);
  gtk_widget_class_bind_template_child(widget_class, OpfMachinePage, builds);
  gtk_widget_class_bind_template_child(widget_class, OpfMachinePage, sysroot);
  gtk_widget_class_bind_template_callback(widget_class, on_edited);
  gtk_widget_class_bind_template_callback(widget_class, on_activate);
  gtk_widget_class_bind_template_callback(widget_class, on_browse);
}

static void opf_machine_page_init(OpfMachinePage *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  opf_widget_set_accessible_name(self->host, _("Machine"));
  opf_widget_set_accessible_name(self->folder, _("Folder on that machine"));
  opf_widget_set_accessible_name(self->target, _("What to record there"));
  opf_widget_set_accessible_name(self->pids, _("Process ids"));
  opf_widget_set_accessible_name(self->builds, _("Build folder on this machine"));
  opf_widget_set_accessible_name(self->sysroot, _("Sysroot"));
}
