#include "config.h"

#include "views/filter/chips-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/messages/query-text.h"
#include "present/messages/titles.h"
#include "query/filter/groups.h"
#include "widgets/view.h"

#define MAX_CHIP_LETTERS 36

G_DECLARE_FINAL_TYPE(OpfChipsView, opf_chips_view, OPF, CHIPS_VIEW, GtkBox)

struct _OpfChipsView {
  GtkBox parent;
  OpfState *state;
  GtkWidget *chips;
};

/* Chips for what shapes the trees follow those of the query's parts. */
enum {
  CHIP_SEPARATION = -1,
  CHIP_INVERTED = -2
};

G_DEFINE_FINAL_TYPE(OpfChipsView, opf_chips_view, GTK_TYPE_BOX)

static void on_chip_clicked(OpfChipsView *self, GObject *chip)
{
  int part = GPOINTER_TO_INT(g_object_get_data(chip, "part"));
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));

  if (part == CHIP_SEPARATION)
    query->separation = OPF_SEPARATE_NONE;
  else if (part == CHIP_INVERTED)
    query->inverted = FALSE;
  else
    opf_query_remove_part(query, (guint)part);
  opf_state_set_query(self->state, query);
}

static void add_chip(OpfChipsView *self, int part, const char *description)
{
  g_autofree char *text = opf_text_brief(description);
  g_autofree char *name = g_strdup_printf(_("Remove “%s”"), text);
  GtkWidget *chip = g_object_new(GTK_TYPE_BUTTON, "tooltip-text", name, NULL);
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4);
  GtkWidget *label = opf_label_new(text, NULL);

  g_object_set(label, "max-width-chars", MAX_CHIP_LETTERS, "width-chars",
               (int)MIN(g_utf8_strlen(text, -1) * 2 / 3, 12), NULL);
  gtk_container_add(GTK_CONTAINER(box), label);
  gtk_container_add(GTK_CONTAINER(box),
                    gtk_image_new_from_icon_name("window-close-symbolic", GTK_ICON_SIZE_MENU));
  gtk_container_add(GTK_CONTAINER(chip), box);
  opf_widget_set_class(chip, "chip", TRUE);
  opf_widget_set_accessible_name(chip, name);
  g_object_set_data(G_OBJECT(chip), "part", GINT_TO_POINTER(part));
  g_signal_connect_swapped(chip, "clicked", G_CALLBACK(on_chip_clicked), self);
  gtk_widget_show_all(chip);
  gtk_container_add(GTK_CONTAINER(self->chips), chip);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfChipsView *self = view;
  const OpfQuery *query = opf_state_get_query(self->state);
  guint n_parts = opf_query_n_parts(query);

  opf_container_clear(self->chips);
  for (guint part = 0; part < n_parts; part++) {
    g_autofree char *text =
        opf_query_describe_part(query, opf_state_get_profile(self->state), part);
    add_chip(self, (int)part, text);
  }
  if (query->separation != OPF_SEPARATE_NONE) {
    g_autofree char *text =
        g_strdup_printf(_("Split: %s"), opf_separation_title(query->separation));
    add_chip(self, CHIP_SEPARATION, text);
  }
  if (query->inverted)
    add_chip(self, CHIP_INVERTED, _("Inverted"));
  gtk_widget_set_visible(view,
                         n_parts > 0 || query->separation != OPF_SEPARATE_NONE || query->inverted);
}

GtkWidget *opf_chips_view_new(OpfState *state)
{
  OpfChipsView *self = g_object_new(opf_chips_view_get_type(), NULL);
  self->state = state;
  opf_view_watch_always(self, state, OPF_CHANGED_QUERY, update);
  return GTK_WIDGET(self);
}

static void opf_chips_view_class_init(OpfChipsViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/filter/chips-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfChipsView, chips);
}

static void opf_chips_view_init(OpfChipsView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
