#include "config.h"

#include "views/modules/modules-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "state/binaries.h"
#include "views/modules/module-table.h"
#include "views/modules/resolve.h"
#include "widgets/view.h"

#define OPF_TYPE_MODULES_VIEW (opf_modules_view_get_type())
G_DECLARE_FINAL_TYPE(OpfModulesView, opf_modules_view, OPF, MODULES_VIEW, GtkBox)

struct _OpfModulesView {
  GtkBox parent;
  OpfState *state;
  GtkWidget *path, *details, *supply, *retry, *download;
  GtkTreeView *table;
  OpfCosts *costs; /* or NULL */
};

G_DEFINE_FINAL_TYPE(OpfModulesView, opf_modules_view, GTK_TYPE_BOX)

static void show_selection(OpfModulesView *self)
{
  OpfModuleId id = self->costs ? opf_module_table_get_selected(self->table) : OPF_NONE;
  const OpfModule *module = id != OPF_NONE ? &self->costs->filter->profile->modules[id] : NULL;
  g_autofree char *path = opf_text_brief(module ? module->path : "");
  g_autofree char *details = module ? opf_module_details(module) : g_strdup("");
  /* The next snapshot of a recording would undo it. */
  gboolean can_resolve = module && !opf_state_is_recording(self->state) &&
                         (module->kind == OPF_MODULE_BINARY || module->kind == OPF_MODULE_KERNEL);

  gtk_label_set_text(GTK_LABEL(self->path), path);
  gtk_label_set_text(GTK_LABEL(self->details), details);
  gtk_widget_set_visible(self->details, *details != '\0');
  gtk_widget_set_sensitive(self->supply, can_resolve);
  gtk_widget_set_sensitive(self->retry, can_resolve);
  gtk_widget_set_sensitive(self->download, can_resolve && *module->build_id);
}

static void resolve(OpfModulesView *self, OpfResolveWay way)
{
  opf_resolve_module(GTK_WIDGET(self), self->state, self->costs->filter->profile,
                     opf_module_table_get_selected(self->table), way);
}

static void on_supply(OpfModulesView *self)
{
  resolve(self, OPF_RESOLVE_BY_FILE);
}

static void on_retry(OpfModulesView *self)
{
  resolve(self, OPF_RESOLVE_BY_SEARCH);
}

static void on_download(OpfModulesView *self)
{
  resolve(self, OPF_RESOLVE_BY_DOWNLOAD);
}

static void on_own_toggled(OpfModulesView *self, const char *tree_path)
{
  const OpfModule *module =
      &self->costs->filter->profile->modules[opf_module_table_get_at(self->table, tree_path)];
  GSettings *settings = opf_state_get_settings(self->state);

  opf_binaries_set_own(settings, module->path, !(module->flags & OPF_MODULE_OWN));
  g_autoptr(OpfProfile) profile =
      opf_binaries_apply_own(settings, opf_state_get_profile(self->state));
  opf_state_update_profile(self->state, profile);
}

static gpointer sum_modules(gpointer filter, const OpfProgress *progress, GError **error)
{
  return opf_costs_new(filter, OPF_BY_MODULE, 0, progress->cancellable, error);
}

static void show_costs(gpointer owner, gpointer costs, gpointer filter)
{
  OpfModulesView *self = owner;

  g_clear_pointer(&self->costs, opf_costs_free);
  opf_module_table_fill(self->table, costs);
  self->costs = costs;
  show_selection(self);
}

static void update(gpointer view, OpfChanges changes)
{
  static const OpfJobKind summing = {N_("Adding up…"), sum_modules, show_costs,
                                     (GDestroyNotify)opf_filter_unref,
                                     (GDestroyNotify)opf_costs_free};
  OpfModulesView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &summing);
    show_costs(self, NULL, NULL);
  }
  if (filter && (changes & OPF_CHANGED_FILTER))
    opf_jobs_start(opf_state_get_jobs(self->state), self, &summing, opf_filter_ref(filter));
  show_selection(self);
}

GtkWidget *opf_modules_view_new(OpfState *state)
{
  OpfModulesView *self = g_object_new(OPF_TYPE_MODULES_VIEW, NULL);

  self->state = state;
  g_signal_connect_swapped(opf_module_table_set_up(self->table), "toggled",
                           G_CALLBACK(on_own_toggled), self);
  g_signal_connect_swapped(gtk_tree_view_get_selection(self->table), "changed",
                           G_CALLBACK(show_selection), self);
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_RECORDING, update);
  return GTK_WIDGET(self);
}

static void opf_modules_view_destroy(GtkWidget *widget)
{
  OpfModulesView *self = OPF_MODULES_VIEW(widget);

  if (self->table)
    g_signal_handlers_disconnect_by_data(gtk_tree_view_get_selection(self->table), self);
  g_clear_pointer(&self->costs, opf_costs_free);
  GTK_WIDGET_CLASS(opf_modules_view_parent_class)->destroy(widget);
}

static void opf_modules_view_class_init(OpfModulesViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->destroy = opf_modules_view_destroy;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/modules/modules-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, path);
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, details);
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, supply);
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, retry);
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, download);
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, table);
  gtk_widget_class_bind_template_callback(widget_class, on_supply);
  gtk_widget_class_bind_template_callback(widget_class, on_retry);
  gtk_widget_class_bind_template_callback(widget_class, on_download);
}

static void opf_modules_view_init(OpfModulesView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
