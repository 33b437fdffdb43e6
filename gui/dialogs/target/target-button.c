#include "config.h"

#include "dialogs/target/target-button.h"

#include <glib/gi18n.h>

#include "base/units.h"
#include "dialogs/target/target-popover.h"
#include "present/messages/amounts.h"
#include "recorder/remote/destination.h"
#include "widgets/view.h"

#define LABEL_CHARACTERS 10

G_DECLARE_FINAL_TYPE(OpfTargetButton, opf_target_button, OPF, TARGET_BUTTON, GtkMenuButton)

struct _OpfTargetButton {
  GtkMenuButton parent;
  OpfState *state;
  OpfTargetPopover *popover;
  GtkWidget *label;
  GtkWidget *limited; /* limits are saved, so a mark keeps them from being forgotten */
};

G_DEFINE_FINAL_TYPE(OpfTargetButton, opf_target_button, GTK_TYPE_MENU_BUTTON)

static char *name_target(OpfTargetButton *self, const OpfRecordOptions *options)
{
  guint n = options->pids ? options->pids->len : 0;

  if (options->host)
    return opf_destination_host(options->host) ?: g_strdup(_("Machine"));
  if (options->target == OPF_TARGET_SYSTEM)
    return g_strdup(_("System"));
  if (options->target != OPF_TARGET_PROCESSES)
    return g_strdup(_("Launch"));
  if (n == 0)
    return g_strdup(_("Attach"));

  const char *name =
      opf_target_popover_get_process_name(self->popover, g_array_index(options->pids, guint32, 0));
  return n == 1 && name ? g_strdup(name)
                        : g_strdup_printf(ngettext("%u process", "%u processes", n), n);
}

static void append_time_limit(GString *lines, const char *format, double seconds)
{
  g_autofree char *time = opf_format_duration(seconds * OPF_NS_PER_SECOND);

  if (seconds > 0)
    g_string_append_printf(g_string_append_c(lines, '\n'), format, time);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfTargetButton *self = view;
  const OpfRecordOptions *options = opf_state_get_options(self->state);
  g_autofree char *target = name_target(self, options);
  g_autoptr(GString) tooltip = g_string_new(NULL);

  if (options->host && *options->host)
    g_string_printf(tooltip, _("Records on %s"), options->host);
  else
    g_string_printf(tooltip, _("What to record: %s"), target);
  gsize unlimited = tooltip->len;
  append_time_limit(tooltip, _("Starts after %s"), options->delay);
  append_time_limit(tooltip, _("Stops after %s"), options->duration);
  if (options->cpus)
    g_string_append_printf(g_string_append_c(tooltip, '\n'), _("Only on CPUs %s"), options->cpus);

  gtk_label_set_text(GTK_LABEL(self->label), target);
  /* GTK's width of a character is an average, which a short name of wide letters exceeds. */
  gboolean is_long = g_utf8_strlen(target, -1) > LABEL_CHARACTERS;
  g_object_set(self->label, "ellipsize", is_long ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE,
               "width-chars", is_long ? LABEL_CHARACTERS : -1, NULL);
  gtk_widget_set_visible(self->limited, tooltip->len > unlimited);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self), tooltip->str);
  gtk_widget_set_sensitive(GTK_WIDGET(self), !opf_state_is_recording(self->state));
}

GtkWidget *opf_target_button_new(OpfState *state)
{
  OpfTargetButton *self = g_object_new(opf_target_button_get_type(), NULL);

  self->state = state;
  self->popover = opf_target_popover_new(state);
  gtk_menu_button_set_popover(GTK_MENU_BUTTON(self), GTK_WIDGET(self->popover));
  opf_view_watch_always(self, state, OPF_CHANGED_OPTIONS | OPF_CHANGED_RECORDING, update);
  return GTK_WIDGET(self);
}

static void opf_target_button_class_init(OpfTargetButtonClass *class)
{
}

static void opf_target_button_init(OpfTargetButton *self)
{
  GtkContainer *box = GTK_CONTAINER(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4));

  self->label = opf_label_new("", NULL);
  self->limited = gtk_image_new_from_icon_name("alarm-symbolic", GTK_ICON_SIZE_BUTTON);
  gtk_label_set_max_width_chars(GTK_LABEL(self->label), LABEL_CHARACTERS);
  gtk_container_add(box, self->label);
  gtk_container_add(box, self->limited);
  gtk_container_add(box, gtk_image_new_from_icon_name("pan-down-symbolic", GTK_ICON_SIZE_BUTTON));
  gtk_container_remove(GTK_CONTAINER(self), gtk_bin_get_child(GTK_BIN(self)));
  gtk_container_add(GTK_CONTAINER(self), GTK_WIDGET(box));
  gtk_widget_show_all(GTK_WIDGET(self));
  opf_widget_set_accessible_name(self, _("What to record"));
}
