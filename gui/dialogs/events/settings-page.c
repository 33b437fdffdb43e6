#include "config.h"

#include "dialogs/events/settings-page.h"

#include <glib/gi18n.h>

#include "access/machine.h"
#include "base/limits.h"
#include "present/messages/titles.h"
#include "query/filter/groups.h"
#include "widgets/choose.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfSettingsPage, opf_settings_page, OPF, SETTINGS_PAGE, GtkScrolledWindow)

struct _OpfSettingsPage {
  GtkScrolledWindow parent;
  OpfState *state;
  gboolean loading; /* the controls are being set, and not by the user */

  GtkSpinButton *rate, *stack_bytes, *depth, *ring, *wakeup;
  GtkComboBox *call_graph, *kernel, *separation;
  GtkToggleButton *simulate, *jit, *with_arguments;
  GtkLabel *image_name;
  GtkEntry *caches;
  GtkWidget *forget_image;
};

G_DEFINE_FINAL_TYPE(OpfSettingsPage, opf_settings_page, GTK_TYPE_SCROLLED_WINDOW)

static void show_caches(OpfSettingsPage *self, const char *typed)
{
  g_autoptr(GError) error = NULL;
  g_autofree char *whole = opf_simulated_caches_parse(typed, &error);
  g_autofree char *valid = g_utf8_make_valid(typed, -1);

  if (!g_str_equal(gtk_entry_get_text(self->caches), valid))
    gtk_entry_set_text(self->caches, valid);
  opf_widget_set_class(self->caches, GTK_STYLE_CLASS_ERROR, !whole);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->caches), whole ? whole : error->message);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfSettingsPage *self = view;
  const OpfRecordOptions *options = opf_state_get_options(self->state);
  g_autofree char *image = options->vmlinux ? g_filename_display_name(options->vmlinux) : NULL;

  self->loading = TRUE;
  gtk_spin_button_set_value(self->rate, (double)options->frequency);
  gtk_spin_button_set_value(self->stack_bytes, options->stack_bytes);
  gtk_spin_button_set_value(self->depth, options->max_depth);
  gtk_spin_button_set_value(self->ring, options->ring_kib);
  gtk_spin_button_set_value(self->wakeup, options->wakeup_kib);
  gtk_combo_box_set_active(self->call_graph, (int)MIN(options->call_graph, OPF_CALL_GRAPH_NONE));
  gtk_combo_box_set_active(self->kernel, (int)MIN(options->kernel, OPF_KERNEL_NEVER));
  gtk_toggle_button_set_active(self->jit, options->jit_options);
  gtk_toggle_button_set_active(self->with_arguments, options->with_arguments);
  gtk_toggle_button_set_active(self->simulate, options->simulate);
  show_caches(self, options->caches ?: "");
  self->loading = FALSE;

  gtk_widget_set_sensitive(GTK_WIDGET(self->stack_bytes),
                           options->call_graph == OPF_CALL_GRAPH_DWARF);
  gtk_widget_set_sensitive(GTK_WIDGET(self->depth), options->call_graph != OPF_CALL_GRAPH_NONE);
  gtk_label_set_text(self->image_name, image ? image : _("No kernel image"));
  gtk_widget_set_visible(self->forget_image, image != NULL);
}

static void on_changed(OpfSettingsPage *self)
{
  if (self->loading)
    return;
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));
  options->frequency = gtk_spin_button_get_value_as_int(self->rate);
  options->period = options->frequency ? 0 : options->period;
  options->stack_bytes = gtk_spin_button_get_value_as_int(self->stack_bytes);
  options->max_depth = gtk_spin_button_get_value_as_int(self->depth);
  options->ring_kib = gtk_spin_button_get_value_as_int(self->ring);
  options->wakeup_kib = gtk_spin_button_get_value_as_int(self->wakeup);
  options->call_graph = gtk_combo_box_get_active(self->call_graph);
  options->kernel = gtk_combo_box_get_active(self->kernel);
  options->jit_options = gtk_toggle_button_get_active(self->jit);
  options->with_arguments = gtk_toggle_button_get_active(self->with_arguments);
  options->simulate = gtk_toggle_button_get_active(self->simulate);
  g_free(options->caches);
  options->caches =
      *gtk_entry_get_text(self->caches) ? g_strdup(gtk_entry_get_text(self->caches)) : NULL;
  opf_state_set_options(self->state, options);
}

/* Zero is the default. A spin button reads any word as zero again. */
static gboolean on_spin_output(OpfSettingsPage *self, GtkSpinButton *spin)
{
  if (gtk_spin_button_get_value_as_int(spin) != 0)
    return FALSE;
  gtk_entry_set_text(GTK_ENTRY(spin), spin == self->depth ? _("Unlimited") : _("Automatic"));
  return TRUE;
}

static void set_image(OpfSettingsPage *self, const char *path)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));
  g_free(options->vmlinux);
  options->vmlinux = g_strdup(path);
  opf_state_set_options(self->state, options);
}

static void on_image_chosen(gpointer widget, const char *const *paths, gpointer data)
{
  set_image(widget, paths[0]);
}

static void on_choose_image(OpfSettingsPage *self)
{
  const OpfChoice choice = {GTK_FILE_CHOOSER_ACTION_OPEN, _("Choose the Kernel’s vmlinux")};
  opf_choose(self, &choice, on_image_chosen, NULL);
}

static void on_forget_image(OpfSettingsPage *self)
{
  set_image(self, NULL);
}

GtkWidget *opf_settings_page_new(OpfState *state)
{
  OpfSettingsPage *self = g_object_new(opf_settings_page_get_type(), NULL);
  self->state = state;
  opf_view_watch_always(self, state, OPF_CHANGED_OPTIONS, update);
  g_settings_bind(opf_state_get_settings(state), "default-separation", self->separation,
                  "active-id", G_SETTINGS_BIND_DEFAULT);
  return GTK_WIDGET(self);
}

static void opf_settings_page_class_init(OpfSettingsPageClass *class)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
  gtk_widget_class_set_template_from_resource(widget,
                                              OPF_RESOURCE("dialogs/events/settings-page.ui"));
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, rate);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, stack_bytes);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, depth);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, ring);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, wakeup);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, call_graph);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, kernel);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, separation);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, jit);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, with_arguments);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, simulate);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, caches);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, image_name);
  gtk_widget_class_bind_template_child(widget, OpfSettingsPage, forget_image);
  gtk_widget_class_bind_template_callback(widget, on_changed);
  gtk_widget_class_bind_template_callback(widget, on_spin_output);
  gtk_widget_class_bind_template_callback(widget, on_choose_image);
  gtk_widget_class_bind_template_callback(widget, on_forget_image);
}

static void set_up_spin(GtkSpinButton *spin, const char *name, guint64 most, double step)
{
  gtk_spin_button_set_range(spin, 0, (double)MIN(most, G_MAXINT));
  gtk_spin_button_set_increments(spin, step, 4 * step);
  opf_spin_button_read_typed_numbers(spin);
  opf_widget_set_accessible_name(spin, name);
}

static void opf_settings_page_init(OpfSettingsPage *self)
{
  self->loading = TRUE;
  gtk_widget_init_template(GTK_WIDGET(self));
  set_up_spin(self->rate, _("Samples a second"), opf_machine_read().max_sample_rate, 250);
  set_up_spin(self->stack_bytes, _("Stack bytes"), OPF_MAX_STACK_COPY_BYTES, 8 * OPF_KIB);
  set_up_spin(self->depth, _("Depth"), OPF_MAX_STACK_DEPTH, 8);
  set_up_spin(self->ring, _("Ring size"), OPF_MAX_RING_BYTES / OPF_KIB, OPF_KIB);
  set_up_spin(self->wakeup, _("Wake-up mark"), OPF_MAX_RING_BYTES / OPF_KIB, 256);
  opf_widget_set_accessible_name(self->forget_image, _("Use no kernel image"));
  for (OpfSeparation by = OPF_SEPARATE_NONE; by <= OPF_SEPARATE_MODULE; by++)
    gtk_combo_box_text_append(GTK_COMBO_BOX_TEXT(self->separation), opf_separation_names[by],
                              opf_separation_title(by));
}
