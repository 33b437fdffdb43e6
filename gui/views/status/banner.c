#include "views/status/banner.h"

#include "base/brief.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfBanner, opf_banner, OPF, BANNER, GtkBox)

struct _OpfBanner {
  GtkBox parent;
  OpfState *state;
  GtkWidget *title, *message, *buttons;
};

G_DEFINE_FINAL_TYPE(OpfBanner, opf_banner, GTK_TYPE_BOX)

static void on_problem(OpfBanner *self, const OpfProblem *problem)
{
  g_auto(GStrv) lines = g_strsplit(problem->message, "\n", -1);

  for (char **line = lines; *line; line++) {
    g_autofree char *raw = *line;
    *line = opf_text_brief(raw);
  }
  g_autofree char *message = g_strjoinv("\n", lines);
  g_object_set(self->title, "label", problem->title, "visible", problem->title != NULL, NULL);
  g_object_set(self->message, "label", message, "tooltip-text", message, NULL);
  opf_container_clear(self->buttons);
  for (gsize i = 0; i < G_N_ELEMENTS(problem->remedies) && problem->remedies[i].label; i++) {
    GtkWidget *button = gtk_button_new_with_label(problem->remedies[i].label);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(gtk_widget_hide), self);
    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), problem->remedies[i].action);
    gtk_container_add(GTK_CONTAINER(self->buttons), button);
    gtk_widget_show(button);
  }
  opf_widget_set_accessible_name(self, message);
  gtk_widget_show(GTK_WIDGET(self));
}

/* A new recording or another profile has dealt with the problem, one way or another. */
static void update(gpointer view, OpfChanges changes)
{
  OpfBanner *self = view;
  gboolean recording = opf_state_is_recording(self->state);

  if (changes & OPF_CHANGED_RECORDING ? recording : !recording)
    gtk_widget_hide(view);
}

GtkWidget *opf_banner_new(OpfState *state)
{
  OpfBanner *self = g_object_new(opf_banner_get_type(), NULL);

  self->state = state;
  g_signal_connect_object(state, "problem", G_CALLBACK(on_problem), self, G_CONNECT_SWAPPED);
  opf_view_watch_always(self, state, OPF_CHANGED_RUN | OPF_CHANGED_RECORDING, update);
  return GTK_WIDGET(self);
}

static void opf_banner_class_init(OpfBannerClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget_class, OPF_RESOURCE("views/status/banner.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfBanner, title);
  gtk_widget_class_bind_template_child(widget_class, OpfBanner, message);
  gtk_widget_class_bind_template_child(widget_class, OpfBanner, buttons);
  gtk_widget_class_bind_template_callback(widget_class, gtk_widget_hide);
}

static void opf_banner_init(OpfBanner *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  atk_object_set_role(gtk_widget_get_accessible(GTK_WIDGET(self)), ATK_ROLE_ALERT);
}
