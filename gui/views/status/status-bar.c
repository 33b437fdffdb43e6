#include "config.h"

#include "views/status/status-bar.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "base/units.h"
#include "present/messages/amounts.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfStatusBar, opf_status_bar, OPF, STATUS_BAR, GtkBox)

struct _OpfStatusBar {
  GtkBox parent;
  OpfState *state;
  GtkLabel *phase, *figures, *notice;
};

G_DEFINE_FINAL_TYPE(OpfStatusBar, opf_status_bar, GTK_TYPE_BOX)

static void show_phase(OpfStatusBar *self, const char *phase, gboolean is_sampling)
{
  gtk_label_set_text(self->phase, phase);
  opf_widget_set_class(self, "sampling", is_sampling);
}

static void show_simulation(OpfStatusBar *self, const OpfRecordStatus *status)
{
  guint seconds = (guint)(status->elapsed / OPF_NS_PER_SECOND);
  g_autofree char *count = opf_format_count((double)status->samples);
  g_autofree char *figures =
      /* Translators: minutes and seconds, and a count such as "812 M". */
      g_strdup_printf(_("%1$u:%2$02u  ·  %3$s instructions"), seconds / 60, seconds % 60, count);

  gtk_label_set_text(self->figures, figures);
  show_phase(self, status->finishing ? _("Naming functions…") : _("Simulating"),
             !status->finishing);
}

static void show_sampling(OpfStatusBar *self, const OpfRecordStatus *status)
{
  guint seconds = (guint)(status->elapsed / OPF_NS_PER_SECOND);
  g_autofree char *rate = opf_format_count((double)(guint64)(status->samples_per_second + 0.5));
  g_autofree char *lost = opf_format_count((double)status->lost_samples);
  g_autofree char *size = g_format_size(status->size);
  g_autofree char *figures =
      /* Translators: minutes and seconds, samples each second, lost samples, the file's size. */
      g_strdup_printf(_("%1$u:%2$02u  ·  %3$s samples/s  ·  %4$s lost  ·  %5$s"), seconds / 60,
                      seconds % 60, rate, lost, size);

  /* A run that only counts has no samples to speak of. */
  g_autofree char *time = g_strdup_printf("%u:%02u", seconds / 60, seconds % 60);
  gtk_label_set_text(self->figures,
                     opf_state_get_options(self->state)->count_only ? time : figures);
  show_phase(self,
             status->finishing ? _("Naming functions…")
             : status->paused  ? _("Paused")
                               : C_("what is going on", "Recording"),
             !status->finishing && !status->paused);
}

static void on_status(OpfStatusBar *self, const OpfRecordStatus *status)
{
  if (status->simulating)
    show_simulation(self, status);
  else
    show_sampling(self, status);
}

static void on_authorizing(OpfStatusBar *self)
{
  show_phase(self, _("Waiting for permission…"), FALSE);
}

static void on_connecting(OpfStatusBar *self, const char *doing)
{
  g_autofree char *brief = opf_text_brief(doing);
  show_phase(self, brief, FALSE);
}

static void on_started(OpfStatusBar *self)
{
  show_phase(self, C_("what is going on", "Recording"), TRUE);
}

static void on_notice(OpfStatusBar *self, const char *code, const char *message)
{
  g_autofree char *plain = opf_text_brief(message);
  g_object_set(self->notice, "label", plain, "tooltip-text", plain, NULL);
}

static void on_pause_toggled(GtkToggleButton *button)
{
  gtk_button_set_label(GTK_BUTTON(button),
                       gtk_toggle_button_get_active(button) ? _("Resu_me") : _("_Pause"));
}

static void update(gpointer view, OpfChanges changes)
{
  OpfStatusBar *self = view;

  gtk_widget_set_visible(view, opf_state_is_recording(self->state));
  show_phase(self, _("Starting…"), FALSE);
  gtk_label_set_text(self->figures, "");
  on_notice(self, "", "");
}

GtkWidget *opf_status_bar_new(OpfState *state, OpfRecorder *recorder)
{
  OpfStatusBar *self = g_object_new(opf_status_bar_get_type(), NULL);

  self->state = state;
  g_object_connect(recorder, "swapped-object-signal::authorizing", on_authorizing, self,
                   "swapped-object-signal::connecting", on_connecting, self,
                   "swapped-object-signal::started", on_started, self,
                   "swapped-object-signal::status", on_status, self,
                   "swapped-object-signal::notice", on_notice, self, NULL);
  opf_view_watch_always(self, state, OPF_CHANGED_RECORDING, update);
  return GTK_WIDGET(self);
}

static void opf_status_bar_class_init(OpfStatusBarClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/status/status-bar.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfStatusBar, phase);
  gtk_widget_class_bind_template_child(widget_class, OpfStatusBar, figures);
  gtk_widget_class_bind_template_child(widget_class, OpfStatusBar, notice);
  gtk_widget_class_bind_template_callback(widget_class, on_pause_toggled);
}

static void opf_status_bar_init(OpfStatusBar *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
