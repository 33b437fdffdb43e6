#include "config.h"

#include "views/counters/counters-view.h"

#include <glib/gi18n.h>

#include "base/limits.h"
#include "present/messages/counter-text.h"
#include "present/sheets/counter-sheets.h"
#include "views/sheet/sheet-view.h"
#include "widgets/placeholder.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfCountersView, opf_counters_view, OPF, COUNTERS_VIEW, GtkBox)

struct _OpfCountersView {
  GtkBox parent;
  OpfState *state;
  OpfCounterSummary *summary; /* NULL without a profile */

  GtkToggleButton *total, *by_thread, *by_cpu;
  GtkLabel *runs;
  GtkWidget *bar, *repeat, *repeat_popover, *table_buttons, *tile_strip, *placeholder, *count_again;
  GtkSpinButton *n_runs;
  GtkContainer *tiles;
  OpfSheetView *table;
};

G_DEFINE_FINAL_TYPE(OpfCountersView, opf_counters_view, GTK_TYPE_BOX)

static void add_tile(OpfCountersView *self, const char *title, const char *value,
                     const char *spread, const char *explanation)
{
  g_autofree char *name = g_strdup_printf(_("%s: %s"), title, value);
  GtkGrid *tile =
      g_object_new(GTK_TYPE_GRID, "column-spacing", 6, "tooltip-text", explanation, NULL);
  GtkWidget *labels[] = {opf_label_new(title, "dim-label"), opf_label_new(value, "counter-value"),
                         opf_label_new(spread, "dim-label")};
  for (gsize i = 0; i < G_N_ELEMENTS(labels); i++) {
    g_object_set(labels[i], "ellipsize", PANGO_ELLIPSIZE_NONE, "valign", GTK_ALIGN_BASELINE, NULL);
    opf_widget_set_class(labels[i], "caption", i != 1);
  }
  gtk_grid_attach(tile, labels[0], 0, 0, 2, 1);
  gtk_grid_attach(tile, labels[1], 0, 1, 1, 1);
  gtk_grid_attach(tile, labels[2], 1, 1, 1, 1);
  opf_widget_set_class(tile, "counter-tile", TRUE);
  opf_widget_set_accessible_name(tile, name);
  gtk_widget_show(GTK_WIDGET(tile));
  gtk_container_add(self->tiles, GTK_WIDGET(tile));
}

static const char *text_at(const OpfSheet *sheet, guint32 row, const char *key)
{
  guint column = opf_sheet_find_column(sheet, key);
  const char *text = column != OPF_NONE ? opf_sheet_get(sheet, row, column).text : NULL;
  return text ? text : "";
}

static void show_tiles(OpfCountersView *self)
{
  g_autoptr(OpfSheet) sheet = opf_counter_overview_sheet_new(self->summary, OPF_IN_WINDOW);

  opf_container_clear(self->tiles);
  for (guint32 row = 0; row < sheet->n_rows; row++)
    if (opf_sheet_row_has_values(sheet, row))
      add_tile(self, text_at(sheet, row, "name"), text_at(sheet, row, "value"),
               text_at(sheet, row, "spread"), text_at(sheet, row, "note"));
}

/* `scopes` is NULL for the total. Threads come busiest first. */
static void show_sheet(OpfCountersView *self, const GArray *scopes)
{
  const OpfCounterSummary *summary = self->summary;
  g_autoptr(OpfSheet) sheet = scopes
                                  ? opf_counter_scopes_sheet_new(summary, scopes)
                                  : opf_counter_sheet_new(summary, &summary->total, OPF_IN_WINDOW);
  gboolean is_sorted = scopes == summary->threads && sheet->columns->len > 1;

  opf_sheet_view_set_sort_key(self->table, is_sorted ? opf_sheet_column(sheet, 1)->key : NULL);
  opf_sheet_view_set_sheet(self->table, sheet);
}

static OpfCountSplit chosen_split(OpfCountersView *self)
{
  if (gtk_toggle_button_get_active(self->by_thread))
    return OPF_COUNT_PER_THREAD;
  return gtk_toggle_button_get_active(self->by_cpu) ? OPF_COUNT_PER_CPU : OPF_COUNT_TOTAL;
}

static void explain_absence(OpfCountersView *self, gboolean has_counters)
{
  OpfPlaceholder *placeholder = OPF_PLACEHOLDER(self->placeholder);
  gboolean by_thread = chosen_split(self) == OPF_COUNT_PER_THREAD;
  if (!has_counters)
    opf_placeholder_set_text(
        placeholder, opf_state_is_recording(self->state) ? _("Counting…") : _("No Counters"),
        _("Counters are read when a recording ends."));
  else
    opf_placeholder_set_text(placeholder,
                             by_thread ? _("Not Counted by Thread") : _("Not Counted by CPU"),
                             _("That takes a run of its own, which only counts."));
  gtk_widget_set_visible(self->count_again, has_counters);
}

static void show_table(OpfCountersView *self)
{
  const OpfCounterSummary *summary = self->summary;
  OpfCountSplit split = chosen_split(self);
  gboolean has_counters = summary && summary->total.figures->len > 0;
  const GArray *scopes = !has_counters || split == OPF_COUNT_TOTAL ? NULL
                         : split == OPF_COUNT_PER_THREAD           ? summary->threads
                                                                   : summary->cpus;
  gboolean has_rows = has_counters && (!scopes || scopes->len > 0);

  opf_sheet_view_set_sheet(self->table, NULL);
  if (has_rows)
    show_sheet(self, scopes);
  else
    explain_absence(self, has_counters);
  gtk_widget_set_visible(self->tile_strip, has_rows && !scopes);
  gtk_widget_set_visible(GTK_WIDGET(self->table), has_rows);
  gtk_widget_set_visible(self->placeholder, !has_rows);
  gtk_widget_set_sensitive(self->table_buttons, has_rows);
}

static void on_split(OpfCountersView *self, GtkToggleButton *button)
{
  if (gtk_toggle_button_get_active(button))
    show_table(self);
}

static gpointer summarize(gpointer profile, const OpfProgress *progress, GError **error)
{
  return opf_counter_summary_new(profile);
}

/* A run that was counted by thread or by CPU opens that way. */
static void show_summary(gpointer owner, gpointer result, gpointer input)
{
  OpfCountersView *self = owner;
  g_clear_pointer(&self->summary, opf_counter_summary_free);
  OpfCounterSummary *summary = self->summary = result;
  g_autofree char *runs = opf_counter_summary_runs_text(summary);
  GtkToggleButton *button = summary->threads->len > 0 ? self->by_thread
                            : summary->cpus->len > 0  ? self->by_cpu
                                                      : self->total;
  gtk_label_set_text(self->runs, runs);
  show_tiles(self);
  if (gtk_toggle_button_get_active(button))
    show_table(self);
  else
    gtk_toggle_button_set_active(button, TRUE);
}

static const OpfJobKind summarizing = {
    .activity = N_("Summing up counters…"),
    .work = summarize,
    .done = show_summary,
    .free_input = (GDestroyNotify)opf_profile_unref,
    .free_result = (GDestroyNotify)opf_counter_summary_free,
};

static void update(gpointer view, OpfChanges changes)
{
  OpfCountersView *self = view;
  const OpfProfile *profile = opf_state_get_profile(self->state);
  OpfJobs *jobs = opf_state_get_jobs(self->state);
  gtk_widget_set_sensitive(self->repeat, !opf_state_is_recording(self->state));
  gtk_widget_set_sensitive(self->count_again, !opf_state_is_recording(self->state));
  if (changes & OPF_CHANGED_PROFILE && profile) {
    opf_jobs_start(jobs, self, &summarizing, opf_profile_ref(profile));
  } else if (!profile) {
    opf_jobs_cancel(jobs, self, &summarizing);
    g_clear_pointer(&self->summary, opf_counter_summary_free);
    show_table(self);
  }
}

static void on_count_again(OpfCountersView *self)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(self->state));
  options->count_only = TRUE;
  options->off_cpu = FALSE;
  options->allocations = 0;
  options->count_split = chosen_split(self);
  opf_state_set_options(self->state, options);
  opf_widget_activate_action(self, "win.record");
}

static void on_repeat(OpfCountersView *self)
{
  gtk_spin_button_update(self->n_runs);
  g_autofree char *action =
      g_strdup_printf("win.repeat(%d)", gtk_spin_button_get_value_as_int(self->n_runs));
  gtk_widget_hide(self->repeat_popover);
  opf_widget_activate_action(self, action);
}

GtkWidget *opf_counters_view_new(OpfState *state)
{
  OpfCountersView *self = g_object_new(opf_counters_view_get_type(), NULL);
  self->state = state;
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_TABLE, _("Counters"), NULL);
  self->table_buttons = opf_sheet_view_new_buttons(self->table);
  gtk_container_add(GTK_CONTAINER(self->bar), self->table_buttons);
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->table), TRUE, TRUE, 0);
  opf_view_watch(self, state, OPF_CHANGED_PROFILE | OPF_CHANGED_RECORDING, update);
  return GTK_WIDGET(self);
}

static void opf_counters_view_finalize(GObject *object)
{
  g_clear_pointer(&OPF_COUNTERS_VIEW(object)->summary, opf_counter_summary_free);
  G_OBJECT_CLASS(opf_counters_view_parent_class)->finalize(object);
}

static void opf_counters_view_class_init(OpfCountersViewClass *class)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = opf_counters_view_finalize;
  gtk_widget_class_set_template_from_resource(widget,
                                              OPF_RESOURCE("views/counters/counters-view.ui"));
  gtk_widget_class_bind_template_child(widget, OpfCountersView, total);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, by_thread);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, by_cpu);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, runs);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, repeat);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, repeat_popover);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, bar);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, tile_strip);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, n_runs);
  gtk_widget_class_bind_template_child(widget, OpfCountersView, tiles);
  gtk_widget_class_bind_template_callback(widget, on_split);
  gtk_widget_class_bind_template_callback(widget, on_repeat);
}

static void opf_counters_view_init(OpfCountersView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_spin_button_set_range(self->n_runs, 2, OPF_MAX_REPEATS);
  opf_widget_set_accessible_name(self->n_runs, _("Number of runs"));

  self->placeholder = opf_placeholder_new(NULL, "", "");
  self->count_again =
      opf_placeholder_add_button(OPF_PLACEHOLDER(self->placeholder), _("Count Again"), NULL);
  g_signal_connect_swapped(self->count_again, "clicked", G_CALLBACK(on_count_again), self);
  gtk_widget_hide(self->placeholder);
  gtk_box_pack_start(GTK_BOX(self), self->placeholder, TRUE, TRUE, 0);
}
