#include "config.h"

#include "views/status/program-bar.h"

#include <glib/gi18n.h>
#include <signal.h>

#include "base/brief.h"
#include "widgets/view.h"

/* Most programs end at once, and the bar must not flash. Nor may the second half of a double click
 * on End Program land on Force Quit. */
#define DELAY_MS 500

G_DECLARE_FINAL_TYPE(OpfProgramBar, opf_program_bar, OPF, PROGRAM_BAR, GtkBox)

struct _OpfProgramBar {
  GtkBox parent;
  OpfProgram *program;
  OpfProgramState state;
  GtkWidget *lamp, *spinner, *end, *force;
  GtkLabel *heading, *detail;
  guint delay;
};

G_DEFINE_FINAL_TYPE(OpfProgramBar, opf_program_bar, GTK_TYPE_BOX)

static gboolean offer_force(gpointer data)
{
  OpfProgramBar *self = data;

  self->delay = 0;
  gtk_widget_set_sensitive(self->force, TRUE);
  gtk_widget_show(data);
  return G_SOURCE_REMOVE;
}

static void show_words(OpfProgramBar *self)
{
  g_autofree char *name = opf_text_brief(opf_program_get_name(self->program));
  gboolean is_ending = self->state == OPF_PROGRAM_ENDING;
  g_autofree char *heading =
      g_strdup_printf(is_ending ? _("Waiting for “%s” to end…") : _("“%s” is still running"), name);
  g_autofree char *detail =
      g_strdup_printf(is_ending ? _("Process %d was asked to end, and may be saving its work.")
                                : _("Process %d is no longer recorded."),
                      opf_program_get_pid(self->program));

  if (!g_str_equal(heading, gtk_label_get_text(self->heading)))
    gtk_label_set_text(self->heading, heading);
  if (!g_str_equal(detail, gtk_label_get_text(self->detail)))
    gtk_label_set_text(self->detail, detail);
}

static void update(OpfProgramBar *self)
{
  OpfProgramState before = self->state;

  self->state = opf_program_get_state(self->program);
  show_words(self);
  if (self->state == before)
    return;
  gtk_widget_set_visible(self->lamp, self->state == OPF_PROGRAM_LEFT);
  gtk_widget_set_visible(self->end, self->state == OPF_PROGRAM_LEFT);
  gtk_widget_set_visible(self->spinner, self->state == OPF_PROGRAM_ENDING);
  gtk_widget_set_visible(self->force, self->state == OPF_PROGRAM_ENDING);
  gtk_widget_set_sensitive(self->force, FALSE);
  g_clear_handle_id(&self->delay, g_source_remove);
  if (self->state == OPF_PROGRAM_ENDING)
    self->delay = g_timeout_add(DELAY_MS, offer_force, self);
  else
    gtk_widget_set_visible(GTK_WIDGET(self), self->state == OPF_PROGRAM_LEFT);
}

static void on_end(OpfProgramBar *self)
{
  opf_program_end(self->program, SIGTERM);
}

static void on_force(OpfProgramBar *self)
{
  opf_program_end(self->program, SIGKILL);
}

GtkWidget *opf_program_bar_new(OpfProgram *program)
{
  OpfProgramBar *self = g_object_new(opf_program_bar_get_type(), NULL);

  self->program = g_object_ref(program);
  g_signal_connect_object(program, "changed", G_CALLBACK(update), self, G_CONNECT_SWAPPED);
  update(self);
  return GTK_WIDGET(self);
}

static void opf_program_bar_dispose(GObject *object)
{
  OpfProgramBar *self = OPF_PROGRAM_BAR(object);

  g_clear_handle_id(&self->delay, g_source_remove);
  if (self->program)
    g_signal_handlers_disconnect_by_data(self->program, self);
  g_clear_object(&self->program);
  G_OBJECT_CLASS(opf_program_bar_parent_class)->dispose(object);
}

static void opf_program_bar_class_init(OpfProgramBarClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->dispose = opf_program_bar_dispose;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/status/program-bar.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfProgramBar, lamp);
  gtk_widget_class_bind_template_child(widget_class, OpfProgramBar, spinner);
  gtk_widget_class_bind_template_child(widget_class, OpfProgramBar, heading);
  gtk_widget_class_bind_template_child(widget_class, OpfProgramBar, detail);
  gtk_widget_class_bind_template_child(widget_class, OpfProgramBar, end);
  gtk_widget_class_bind_template_child(widget_class, OpfProgramBar, force);
  gtk_widget_class_bind_template_callback(widget_class, on_end);
  gtk_widget_class_bind_template_callback(widget_class, on_force);
}

static void opf_program_bar_init(OpfProgramBar *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
