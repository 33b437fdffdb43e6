#include "config.h"

#include "dialogs/boot/boot-dialog.h"

#include <glib/gi18n.h>

#include "base/limits.h"
#include "recorder/boot/status-text.h"
#include "widgets/view.h"

#define OPF_TYPE_BOOT_DIALOG (opf_boot_dialog_get_type())
G_DECLARE_FINAL_TYPE(OpfBootDialog, opf_boot_dialog, OPF, BOOT_DIALOG, GtkDialog)

struct _OpfBootDialog {
  GtkDialog parent;
  OpfState *state;
  OpfBootStatus *status; /* NULL until it is read */
  GtkWidget *state_label, *hint, *problem, *choices, *arm, *disarm, *open, *waiting;
  GtkToggleButton *for_seconds;
  GtkSpinButton *seconds;
};

G_DEFINE_FINAL_TYPE(OpfBootDialog, opf_boot_dialog, GTK_TYPE_DIALOG)

typedef struct {
  enum {
    LOOK,
    ARM,
    DISARM
  } action;
  guint32 seconds;
} Request;

static gpointer carry_out(gpointer input, const OpfProgress *progress, GError **error)
{
  const Request *request = input;
  gboolean is_done = request->action == ARM
                         ? opf_boot_arm(request->seconds, progress->cancellable, error)
                     : request->action == DISARM ? opf_boot_cancel(progress->cancellable, error)
                                                 : TRUE;

  return is_done ? opf_boot_status_read() : NULL;
}

static void show_status(OpfBootDialog *self, const GError *failure)
{
  const OpfBootStatus *status = self->status;
  g_autoptr(GError) unsupported = NULL;
  gboolean is_supported = opf_boot_check_support(&unsupported);
  const GError *problem = failure ?: unsupported;
  g_autofree char *text = opf_boot_status_text(status);

  gtk_label_set_text(GTK_LABEL(self->state_label), text);
  g_object_set(self->problem, "label", problem ? problem->message : "", "visible", problem != NULL,
               NULL);
  g_object_set(self->choices, "visible", !status->is_armed, "sensitive", is_supported, NULL);
  g_object_set(self->arm, "visible", !status->is_armed, "sensitive", is_supported, NULL);
  g_object_set(self->disarm, "visible", status->is_armed, "sensitive", TRUE, NULL);
  gtk_widget_set_visible(self->hint, status->is_armed);
  gtk_widget_set_visible(self->open, status->capture != NULL);
  gtk_widget_hide(self->waiting);
}

static void on_done(gpointer owner, gpointer result, gpointer input)
{
  OpfBootDialog *self = owner;

  g_clear_pointer(&self->status, opf_boot_status_free);
  self->status = result;
  show_status(self, NULL);
  gtk_widget_grab_focus(self->status->is_armed ? self->disarm : self->arm);
}

static void on_failed(gpointer owner, const GError *error, gpointer input)
{
  show_status(owner, g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED) ? NULL : error);
}

static void start(OpfBootDialog *self, Request request)
{
  static const OpfJobKind asking = {
      NULL, carry_out, on_done, g_free, (GDestroyNotify)opf_boot_status_free, on_failed};

  gtk_widget_set_sensitive(self->arm, FALSE);
  gtk_widget_set_sensitive(self->disarm, FALSE);
  gtk_widget_hide(self->problem);
  gtk_widget_set_visible(self->waiting, request.action != LOOK);
  opf_jobs_start(opf_state_get_jobs(self->state), self, &asking,
                 g_memdup2(&request, sizeof request));
}

static void on_arm(OpfBootDialog *self)
{
  gtk_spin_button_update(self->seconds);
  start(self, (Request){ARM, gtk_toggle_button_get_active(self->for_seconds)
                                 ? (guint32)gtk_spin_button_get_value_as_int(self->seconds)
                                 : 0});
}

static void on_disarm(OpfBootDialog *self)
{
  start(self, (Request){DISARM});
}

static void on_open(OpfBootDialog *self)
{
  g_action_group_activate_action(G_ACTION_GROUP(gtk_window_get_transient_for(GTK_WINDOW(self))),
                                 "open-path", g_variant_new_bytestring(self->status->capture));
  gtk_widget_destroy(GTK_WIDGET(self));
}

void opf_boot_dialog_show(GtkWindow *parent, OpfState *state)
{
  OpfBootDialog *self =
      g_object_new(OPF_TYPE_BOOT_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL);

  self->state = state;
  start(self, (Request){LOOK});
  gtk_window_present(GTK_WINDOW(self));
}

static void opf_boot_dialog_finalize(GObject *object)
{
  g_clear_pointer(&OPF_BOOT_DIALOG(object)->status, opf_boot_status_free);
  G_OBJECT_CLASS(opf_boot_dialog_parent_class)->finalize(object);
}

static void opf_boot_dialog_class_init(OpfBootDialogClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_boot_dialog_finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("dialogs/boot/boot-dialog.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, state_label);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, hint);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, problem);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, choices);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, arm);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, disarm);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, open);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, waiting);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, for_seconds);
  gtk_widget_class_bind_template_child(widget_class, OpfBootDialog, seconds);
  gtk_widget_class_bind_template_callback(widget_class, on_arm);
  gtk_widget_class_bind_template_callback(widget_class, on_disarm);
  gtk_widget_class_bind_template_callback(widget_class, on_open);
  gtk_widget_class_bind_template_callback(widget_class, gtk_widget_destroy);
}

static void opf_boot_dialog_init(OpfBootDialog *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_spin_button_set_range(self->seconds, 1, OPF_MAX_BOOT_SECONDS);
  opf_spin_button_read_typed_numbers(self->seconds);
}
