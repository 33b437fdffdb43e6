#include "widgets/placeholder.h"

#include "widgets/view.h"

struct _OpfPlaceholder {
  GtkScrolledWindow parent;
  GtkWidget *icon, *title, *text, *buttons;
};

G_DEFINE_FINAL_TYPE(OpfPlaceholder, opf_placeholder, GTK_TYPE_SCROLLED_WINDOW)

GtkWidget *opf_placeholder_new(const char *icon, const char *title, const char *text)
{
  OpfPlaceholder *self = g_object_new(OPF_TYPE_PLACEHOLDER, NULL);
  g_object_set(self->icon, "icon-name", icon, "visible", icon != NULL, NULL);
  opf_placeholder_set_text(self, title, text);
  return GTK_WIDGET(self);
}

void opf_placeholder_set_text(OpfPlaceholder *self, const char *title, const char *text)
{
  gtk_label_set_text(GTK_LABEL(self->title), title);
  gtk_label_set_text(GTK_LABEL(self->text), text);
  gtk_widget_set_visible(self->text, text && *text);
}

GtkWidget *opf_placeholder_add_button(OpfPlaceholder *self, const char *label, const char *action)
{
  GtkWidget *button = gtk_button_new_with_mnemonic(label);
  if (action)
    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), action);
  gtk_container_add(GTK_CONTAINER(self->buttons), button);
  gtk_widget_show(button);
  gtk_widget_show(self->buttons);
  return button;
}

static void opf_placeholder_class_init(OpfPlaceholderClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  gtk_widget_class_set_template_from_resource(widget_class, OPF_RESOURCE("widgets/placeholder.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfPlaceholder, icon);
  gtk_widget_class_bind_template_child(widget_class, OpfPlaceholder, title);
  gtk_widget_class_bind_template_child(widget_class, OpfPlaceholder, text);
  gtk_widget_class_bind_template_child(widget_class, OpfPlaceholder, buttons);
}

static void opf_placeholder_init(OpfPlaceholder *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
