#include "config.h"

#include "dialogs/events/preset-button.h"

#include <glib/gi18n.h>

#include "dialogs/events/presets.h"
#include "events/event-info.h"
#include "widgets/view.h"

#define LABEL_CHARACTERS 13
#define QUESTION_CHARACTERS 44

G_DECLARE_FINAL_TYPE(OpfPresetButton, opf_preset_button, OPF, PRESET_BUTTON, GtkMenuButton)

struct _OpfPresetButton {
  GtkMenuButton parent;
  OpfState *state;
  GPtrArray *presets;    /* one for each row of `list` */
  GHashTable *obstacles; /* by a preset's name: why this machine cannot record it */
  GtkLabel *label;
  GtkPopover *popover;
  GtkListBox *list;
};

G_DEFINE_FINAL_TYPE(OpfPresetButton, opf_preset_button, GTK_TYPE_MENU_BUTTON)

static const OpfPreset *preset_of(OpfPresetButton *self, GtkWidget *part)
{
  GtkWidget *row = gtk_widget_get_ancestor(part, GTK_TYPE_LIST_BOX_ROW);
  return self->presets->pdata[gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row))];
}

static void on_delete(OpfPresetButton *self, GtkWidget *button)
{
  g_autofree char *name = g_strdup(preset_of(self, button)->name);
  opf_presets_delete(self->state, name);
}

static void on_row_activated(OpfPresetButton *self, GtkWidget *row)
{
  gtk_popover_popdown(self->popover);
  opf_preset_apply(preset_of(self, row), self->state);
}

static void on_more(OpfPresetButton *self)
{
  gtk_widget_hide(GTK_WIDGET(self->popover));
  opf_widget_activate_action(self, "win.events");
}

static GtkWidget *make_delete_button(OpfPresetButton *self, const OpfPreset *preset)
{
  g_autofree char *name = g_strdup_printf(_("Delete “%s”"), preset->name);
  GtkWidget *button = opf_icon_button_new("user-trash-symbolic", name);
  gtk_button_set_relief(GTK_BUTTON(button), GTK_RELIEF_NONE);
  gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
  g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_delete), self);
  return button;
}

/* What another machine can do is known only once it is tried. */
static const char *obstacle_of(OpfPresetButton *self, const OpfPreset *preset)
{
  return preset->is_saved || opf_state_get_options(self->state)->host
             ? NULL
             : g_hash_table_lookup(self->obstacles, preset->name);
}

static GtkWidget *make_row(OpfPresetButton *self, const OpfPreset *preset, gboolean is_current)
{
  const char *obstacle = obstacle_of(self, preset);
  GtkWidget *mark = gtk_image_new_from_icon_name("object-select-symbolic", GTK_ICON_SIZE_MENU);
  GtkWidget *name = opf_label_new(preset->name, NULL);
  GtkWidget *question =
      opf_label_new(obstacle ? obstacle : preset->question, obstacle ? NULL : "dim-label");
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 8, NULL);
  GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", grid, "sensitive", !obstacle, NULL);

  gtk_widget_set_opacity(mark, is_current);
  opf_widget_set_class(question, "caption", TRUE);
  g_object_set(name, "max-width-chars", QUESTION_CHARACTERS, NULL);
  g_object_set(question, "hexpand", TRUE, "max-width-chars", QUESTION_CHARACTERS, "wrap",
               !preset->is_saved, "ellipsize",
               preset->is_saved ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE, NULL);
  gtk_grid_attach(grid, mark, 0, 0, 1, 2);
  gtk_grid_attach(grid, name, 1, 0, 1, 1);
  gtk_grid_attach(grid, question, 1, 1, 1, 1);
  if (preset->is_saved)
    gtk_grid_attach(grid, make_delete_button(self, preset), 2, 0, 1, 2);
  opf_widget_set_accessible_name(row, preset->name);
  gtk_widget_show_all(row);
  return row;
}

static gboolean simulates(const OpfPreset *preset)
{
  return !preset->is_saved && preset->options->simulate;
}

/* A preset that simulates takes the place of the one before it, if the machine cannot record that.
 * Without Valgrind both show, each with its obstacle. */
static gboolean is_offered(OpfPresetButton *self, guint index)
{
  OpfPreset *const *presets = (OpfPreset *const *)self->presets->pdata;

  if (simulates(presets[index]))
    return obstacle_of(self, presets[index - 1]) != NULL;
  return index + 1 == self->presets->len || !simulates(presets[index + 1]) ||
         !obstacle_of(self, presets[index]) || obstacle_of(self, presets[index + 1]);
}

static void refresh(OpfPresetButton *self)
{
  opf_container_clear(self->list);
  g_clear_pointer(&self->presets, g_ptr_array_unref);
  self->presets = opf_presets_list(self->state);

  const OpfPreset *current = opf_presets_find_current(self->presets, self->state);
  for (guint i = 0; i < self->presets->len; i++) {
    gboolean is_current = self->presets->pdata[i] == current;
    GtkWidget *row = make_row(self, self->presets->pdata[i], is_current);
    gtk_container_add(GTK_CONTAINER(self->list), row);
    gtk_widget_set_visible(row, is_current || is_offered(self, i));
  }

  const char *name = current ? current->name : C_("events", "Custom");
  g_autofree char *tooltip = g_strdup_printf(_("What to measure: %s"), name);
  gtk_label_set_text(self->label, name);
  gtk_label_set_width_chars(self->label, (int)MIN(g_utf8_strlen(name, -1), LABEL_CHARACTERS));
  gtk_widget_set_tooltip_text(GTK_WIDGET(self), tooltip);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfPresetButton *self = view;
  gtk_widget_set_sensitive(view, !opf_state_is_recording(self->state));
  if (changes & OPF_CHANGED_OPTIONS)
    refresh(self);
}

static gpointer find_obstacles(gpointer input, const OpfProgress *progress, GError **error)
{
  const GPtrArray *presets = input;
  g_autoptr(OpfAccess) access = opf_access_new();
  GHashTable *obstacles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < presets->len; i++) {
    const OpfPreset *preset = presets->pdata[i];
    g_autoptr(GError) absence = NULL;
    if (simulates(preset) && !opf_simulator_check(&absence))
      g_hash_table_insert(obstacles, g_strdup(preset->name), g_strdup(absence->message));
    if (preset->is_saved || !preset->options->events || simulates(preset))
      continue;
    g_autoptr(OpfEventReview) review = opf_events_review(
        (const char *const *)preset->options->events, OPF_EVENTS_SAMPLED, access, NULL);
    const OpfEventInfo *first = review->events->pdata[0];
    if (first->availability == OPF_UNAVAILABLE)
      g_hash_table_insert(obstacles, g_strdup(preset->name), opf_event_info_status(first));
  }
  return obstacles;
}

static void show_obstacles(gpointer owner, gpointer result, gpointer input)
{
  OpfPresetButton *self = owner;
  g_hash_table_unref(self->obstacles);
  self->obstacles = result;
  refresh(self);
}

static const OpfJobKind probing = {
    .work = find_obstacles,
    .done = show_obstacles,
    .free_input = (GDestroyNotify)g_ptr_array_unref,
    .free_result = (GDestroyNotify)g_hash_table_unref,
};

GtkWidget *opf_preset_button_new(OpfState *state)
{
  OpfPresetButton *self = g_object_new(opf_preset_button_get_type(), NULL);
  self->state = state;
  opf_view_watch_always(self, state, OPF_CHANGED_OPTIONS | OPF_CHANGED_RECORDING, update);
  g_signal_connect_swapped(opf_state_get_settings(state), "changed::" OPF_PRESETS_KEY,
                           G_CALLBACK(refresh), self);
  opf_jobs_start(opf_state_get_jobs(state), self, &probing, opf_presets_list(state));
  return GTK_WIDGET(self);
}

static void opf_preset_button_dispose(GObject *object)
{
  OpfPresetButton *self = OPF_PRESET_BUTTON(object);
  if (self->presets)
    g_signal_handlers_disconnect_by_data(opf_state_get_settings(self->state), self);
  g_clear_pointer(&self->presets, g_ptr_array_unref);
  g_clear_pointer(&self->obstacles, g_hash_table_unref);
  G_OBJECT_CLASS(opf_preset_button_parent_class)->dispose(object);
}

static void opf_preset_button_class_init(OpfPresetButtonClass *class)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = opf_preset_button_dispose;
  gtk_widget_class_set_template_from_resource(widget,
                                              OPF_RESOURCE("dialogs/events/preset-button.ui"));
  gtk_widget_class_bind_template_child(widget, OpfPresetButton, label);
  gtk_widget_class_bind_template_child(widget, OpfPresetButton, popover);
  gtk_widget_class_bind_template_child(widget, OpfPresetButton, list);
  gtk_widget_class_bind_template_callback(widget, on_row_activated);
  gtk_widget_class_bind_template_callback(widget, on_more);
}

static void opf_preset_button_init(OpfPresetButton *self)
{
  gtk_container_remove(GTK_CONTAINER(self), gtk_bin_get_child(GTK_BIN(self)));
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_label_set_max_width_chars(self->label, LABEL_CHARACTERS);
  opf_widget_set_accessible_name(self, _("What to measure"));
  opf_widget_set_accessible_name(self->list, _("What to measure"));
  self->obstacles = g_hash_table_new(g_str_hash, g_str_equal);
}
