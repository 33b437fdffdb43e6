#include "views/status/toast.h"

#include "base/text.h"
#include "widgets/view.h"

#define NOTICE_SECONDS 4

G_DECLARE_FINAL_TYPE(OpfToast, opf_toast, OPF, TOAST, GtkBox)

struct _OpfToast {
  GtkBox parent;
  OpfJobs *jobs;
  GtkWidget *label, *progress, *cancel;
  char *notice;
  guint notice_timeout;
};

G_DEFINE_FINAL_TYPE(OpfToast, opf_toast, GTK_TYPE_BOX)

static void show_news(OpfToast *self)
{
  double fraction;
  const char *activity = opf_jobs_get_activity(self->jobs, &fraction);
  const char *text = activity ? activity : self->notice;

  /* A bar that has pulsed keeps the frame clock running, even hidden, until it gets a fraction. */
  if (activity && fraction < 0)
    gtk_progress_bar_pulse(GTK_PROGRESS_BAR(self->progress));
  else
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(self->progress), activity ? fraction : 0);
  gtk_widget_set_visible(GTK_WIDGET(self), text != NULL);
  if (!text)
    return;
  if (!g_str_equal(text, gtk_label_get_text(GTK_LABEL(self->label))))
    gtk_label_set_text(GTK_LABEL(self->label), text);
  gtk_widget_set_visible(self->progress, activity != NULL);
  gtk_widget_set_visible(self->cancel, activity != NULL);
}

static void end_notice(gpointer data)
{
  OpfToast *self = data;
  self->notice_timeout = 0;
  g_clear_pointer(&self->notice, g_free);
  show_news(self);
}

static void on_notice(OpfToast *self, const char *text)
{
  g_free(self->notice);
  self->notice = opf_text_plain(text);
  g_clear_handle_id(&self->notice_timeout, g_source_remove);
  self->notice_timeout = g_timeout_add_once(NOTICE_SECONDS * 1000, end_notice, self);
  show_news(self);
}

static void on_cancel(OpfToast *self)
{
  opf_jobs_cancel_activity(self->jobs);
}

GtkWidget *opf_toast_new(OpfState *state)
{
  OpfToast *self = g_object_new(opf_toast_get_type(), NULL);

  self->jobs = opf_state_get_jobs(state);
  g_signal_connect_object(self->jobs, "changed", G_CALLBACK(show_news), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(state, "notice", G_CALLBACK(on_notice), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void opf_toast_destroy(GtkWidget *widget)
{
  OpfToast *self = OPF_TOAST(widget);
  g_clear_handle_id(&self->notice_timeout, g_source_remove);
  g_clear_pointer(&self->notice, g_free);
  GTK_WIDGET_CLASS(opf_toast_parent_class)->destroy(widget);
}

static void opf_toast_class_init(OpfToastClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->destroy = opf_toast_destroy;
  gtk_widget_class_set_template_from_resource(widget_class, OPF_RESOURCE("views/status/toast.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfToast, label);
  gtk_widget_class_bind_template_child(widget_class, OpfToast, progress);
  gtk_widget_class_bind_template_child(widget_class, OpfToast, cancel);
  gtk_widget_class_bind_template_callback(widget_class, on_cancel);
}

static void opf_toast_init(OpfToast *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  atk_object_set_role(gtk_widget_get_accessible(GTK_WIDGET(self)), ATK_ROLE_NOTIFICATION);
}
