#include "config.h"

#include "dialogs/events/event-row.h"

#include <glib/gi18n.h>

#include "access/machine.h"
#include "base/text.h"
#include "recorder/options.h"
#include "widgets/view.h"

#define HARDWARE_PERIOD 100000
#define CLOCK_PERIOD 1000000
/* A spin button holds a double. */
#define LONGEST_PERIOD 1e15

/* In the order of the combo box. */
typedef enum {
  PACE_DEFAULT,
  PACE_RATE,
  PACE_PERIOD,
} Pace;

struct _OpfEventRow {
  GtkBox parent;
  OpfEventSpec *spec;
  guint64 usual_period;
  gboolean loading; /* the controls are being set, and not by the user */

  GtkLabel *name, *description, *status;
  GtkWidget *remove, *sampling, *masks_expander;
  GtkComboBox *pace;
  GtkSpinButton *amount;
  GtkToggleButton *user, *kernel, *precise;
  GtkContainer *masks;
};

G_DEFINE_FINAL_TYPE(OpfEventRow, opf_event_row, GTK_TYPE_BOX)

static guint changed_signal, remove_signal;

static void load(OpfEventRow *self)
{
  const OpfEventSpec *spec = self->spec;
  Pace pace = spec->period ? PACE_PERIOD : spec->frequency ? PACE_RATE : PACE_DEFAULT;
  gboolean user = !spec->levels || spec->levels & OPF_LEVEL_USER;
  gboolean kernel = !spec->levels || spec->levels & OPF_LEVEL_KERNEL;
  double amount = (double)(spec->period ? spec->period : spec->frequency);
  double most = pace == PACE_RATE ? (double)opf_machine_read().max_sample_rate : LONGEST_PERIOD;
  g_autofree char *name = opf_event_spec_name(spec);
  g_autofree char *plain = opf_text_plain(name);

  self->loading = TRUE;
  gtk_label_set_text(self->name, plain);
  gtk_combo_box_set_active(self->pace, pace);
  gtk_spin_button_set_range(self->amount, 1, MAX(MAX(most, amount), 1));
  gtk_spin_button_set_value(self->amount, amount);
  gtk_widget_set_visible(GTK_WIDGET(self->amount), pace != PACE_DEFAULT);
  gtk_toggle_button_set_active(self->user, user);
  gtk_toggle_button_set_active(self->kernel, kernel);
  /* With neither there would be nothing to measure. */
  gtk_widget_set_sensitive(GTK_WIDGET(self->user), kernel || !user);
  gtk_widget_set_sensitive(GTK_WIDGET(self->kernel), user || !kernel);
  gtk_toggle_button_set_active(self->precise, spec->precision > 0);
  self->loading = FALSE;
}

static void announce(OpfEventRow *self)
{
  load(self);
  g_signal_emit(self, changed_signal, 0);
}

static void on_pace(OpfEventRow *self)
{
  Pace pace = gtk_combo_box_get_active(self->pace);
  if (self->loading)
    return;
  self->spec->frequency = pace == PACE_RATE ? OPF_DEFAULT_FREQUENCY : 0;
  self->spec->period = pace == PACE_PERIOD ? self->usual_period : 0;
  announce(self);
}

static void on_amount(OpfEventRow *self)
{
  OpfEventSpec *spec = self->spec;
  if (self->loading || !(spec->period || spec->frequency))
    return;
  *(spec->period ? &spec->period : &spec->frequency) =
      (guint64)gtk_spin_button_get_value(self->amount);
  g_signal_emit(self, changed_signal, 0);
}

static void on_levels(OpfEventRow *self)
{
  gboolean user = gtk_toggle_button_get_active(self->user);
  if (self->loading)
    return;
  self->spec->levels = user == gtk_toggle_button_get_active(self->kernel) ? 0
                       : user                                             ? OPF_LEVEL_USER
                                                                          : OPF_LEVEL_KERNEL;
  announce(self);
}

static void on_precise(OpfEventRow *self)
{
  if (self->loading)
    return;
  self->spec->precision = gtk_toggle_button_get_active(self->precise) ? OPF_BEST_PRECISION : 0;
  announce(self);
}

static void on_remove(OpfEventRow *self)
{
  g_signal_emit(self, remove_signal, 0);
}

static void add_if_ticked(GtkWidget *child, gpointer masks)
{
  GtkWidget *box = gtk_bin_get_child(GTK_BIN(child));
  if (gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(box)))
    g_ptr_array_add(masks, g_strdup(gtk_button_get_label(GTK_BUTTON(box))));
}

/* The boxes replace the masks that were typed, and leave settings such as "c=1". */
static void on_mask(OpfEventRow *self)
{
  GPtrArray *masks = self->spec->masks;
  for (guint i = masks->len; i-- > 0;)
    if (!strchr(masks->pdata[i], '='))
      g_ptr_array_remove_index(masks, i);
  self->spec->name[strcspn(self->spec->name, ".")] = 0;
  gtk_container_foreach(self->masks, add_if_ticked, masks);
  announce(self);
}

static gboolean has_mask(const OpfEventSpec *spec, const OpfUnitMask *mask)
{
  const char *dotted = strchr(spec->name, '.');
  for (guint i = 0; i < spec->masks->len; i++) {
    guint64 code;
    if (opf_event_spec_number(spec->masks->pdata[i], &code)
            ? code == mask->code && !mask->is_synonym
            : g_ascii_strcasecmp(spec->masks->pdata[i], mask->name) == 0)
      return TRUE;
  }
  return dotted && g_ascii_strcasecmp(dotted + 1, mask->name) == 0;
}

static void add_mask_boxes(OpfEventRow *self, const GArray *masks)
{
  for (guint i = 0; i < masks->len; i++) {
    const OpfUnitMask *mask = &g_array_index(masks, OpfUnitMask, i);
    gboolean ticked = has_mask(self->spec, mask);
    if (mask->is_synonym && !ticked)
      continue;
    g_autofree char *tooltip =
        mask->is_default ? g_strdup_printf(_("%s (used if none is ticked)"), mask->description)
                         : g_strdup(mask->description);
    GtkWidget *box = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", mask->name, "active", ticked,
                                  "tooltip-text", tooltip, "visible", TRUE, NULL);
    gtk_label_set_ellipsize(GTK_LABEL(gtk_bin_get_child(GTK_BIN(box))), PANGO_ELLIPSIZE_MIDDLE);
    g_signal_connect_swapped(box, "toggled", G_CALLBACK(on_mask), self);
    gtk_container_add(self->masks, box);
    gtk_widget_set_can_focus(gtk_widget_get_parent(box), FALSE);
  }
  gtk_widget_show(self->masks_expander);
}

void opf_event_row_show_info(OpfEventRow *self, const OpfEventInfo *info)
{
  g_autofree char *status = opf_event_info_status(info);
  g_autofree char *plain = opf_text_plain(status);
  gtk_label_set_text(self->description, info->description);
  gtk_widget_set_visible(GTK_WIDGET(self->description), !info->is_mistaken || info->masks);
  gtk_label_set_text(self->status, plain);
  gtk_widget_set_visible(GTK_WIDGET(self->status), *plain);
  opf_widget_set_class(self->status, "event-refused", info->availability == OPF_UNAVAILABLE);
  gtk_widget_set_sensitive(GTK_WIDGET(self->precise),
                           info->precision > 0 || self->spec->precision > 0);

  gboolean is_rare = info->kind == OPF_KIND_SOFTWARE || info->kind == OPF_KIND_TRACEPOINT;
  const OpfGenericEvent *generic = opf_generic_find(self->spec->name, NULL, NULL);
  self->usual_period = generic && g_str_has_suffix(generic->name, "-clock") ? CLOCK_PERIOD
                       : is_rare                                            ? 1
                                                                            : HARDWARE_PERIOD;
  if (info->masks && info->masks->len > 0 && !gtk_widget_get_visible(self->masks_expander))
    add_mask_boxes(self, info->masks);
}

GtkWidget *opf_event_row_new(OpfEventSpec *spec, OpfEventUse use)
{
  OpfEventRow *self = g_object_new(OPF_TYPE_EVENT_ROW, NULL);
  g_autofree char *remove = g_strdup_printf(_("Remove %s"), spec->name);
  self->spec = spec;
  self->usual_period = HARDWARE_PERIOD;
  gtk_widget_set_visible(self->sampling, use == OPF_EVENTS_SAMPLED);
  gtk_widget_set_visible(GTK_WIDGET(self->precise), use == OPF_EVENTS_SAMPLED);
  opf_widget_set_accessible_name(self, spec->name);
  opf_widget_set_accessible_name(self->remove, remove);
  opf_widget_set_accessible_name(self->amount, _("Rate or period"));
  gtk_widget_set_tooltip_text(self->remove, remove);
  load(self);
  return GTK_WIDGET(self);
}

static void opf_event_row_class_init(OpfEventRowClass *class)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
  changed_signal = g_signal_new("changed", OPF_TYPE_EVENT_ROW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 0);
  remove_signal = g_signal_new("unwanted", OPF_TYPE_EVENT_ROW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                               NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource(widget, OPF_RESOURCE("dialogs/events/event-row.ui"));
  gtk_widget_class_bind_template_child(widget, OpfEventRow, name);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, description);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, status);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, remove);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, sampling);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, masks_expander);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, pace);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, amount);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, user);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, kernel);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, precise);
  gtk_widget_class_bind_template_child(widget, OpfEventRow, masks);
  gtk_widget_class_bind_template_callback(widget, on_pace);
  gtk_widget_class_bind_template_callback(widget, on_amount);
  gtk_widget_class_bind_template_callback(widget, on_levels);
  gtk_widget_class_bind_template_callback(widget, on_precise);
  gtk_widget_class_bind_template_callback(widget, on_remove);
}

static void opf_event_row_init(OpfEventRow *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
