#include "config.h"

#include "views/modules/modules-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "model/shortener.h"
#include "present/sheets/module-sheet.h"
#include "state/binaries.h"
#include "views/modules/resolve.h"
#include "views/sheet/sheet-view.h"
#include "widgets/view.h"

#define OPF_TYPE_MODULES_VIEW (opf_modules_view_get_type())
G_DECLARE_FINAL_TYPE(OpfModulesView, opf_modules_view, OPF, MODULES_VIEW, GtkBox)

struct _OpfModulesView {
  GtkBox parent;
  OpfState *state;
  GtkWidget *path, *details, *save, *supply, *retry, *download;
  OpfSheetView *table;
  OpfProfile *profile; /* the one that the table shows, or NULL */
  OpfProfile *coming;  /* the one that it is sorting, or NULL */
  char *chosen_key;    /* finds the selected module again in another version of the profile */
};

G_DEFINE_FINAL_TYPE(OpfModulesView, opf_modules_view, GTK_TYPE_BOX)

static OpfModuleId module_id_at(OpfModulesView *self, guint32 row)
{
  return opf_module_sheet_module(opf_sheet_view_get_sheet(self->table), row);
}

/* NULL for OPF_NONE. */
static const OpfModule *module_at(OpfModulesView *self, guint32 row)
{
  return row != OPF_NONE ? &self->profile->modules[module_id_at(self, row)] : NULL;
}

static char *key_of(const OpfModule *module)
{
  return module ? g_strconcat(module->build_id, " ", module->path, NULL) : NULL;
}

static void show_selection(OpfModulesView *self)
{
  const OpfModule *module = module_at(self, opf_sheet_view_get_cursor(self->table));
  g_autofree char *path = opf_text_brief(module ? module->path : "");
  g_autofree char *details = module ? opf_module_details(module) : g_strdup("");
  /* The next snapshot of a recording would undo it. */
  gboolean can_resolve = module && !opf_state_is_recording(self->state) &&
                         (module->kind == OPF_MODULE_BINARY || module->kind == OPF_MODULE_KERNEL);

  g_free(self->chosen_key);
  self->chosen_key = key_of(module);
  gtk_label_set_text(GTK_LABEL(self->path), path);
  gtk_label_set_text(GTK_LABEL(self->details), details);
  gtk_widget_set_visible(self->details, *details != '\0');
  gtk_widget_set_sensitive(self->supply, can_resolve);
  gtk_widget_set_sensitive(self->retry, can_resolve);
  gtk_widget_set_sensitive(self->download, can_resolve && *module->build_id);
}

static void offer_to_save(GtkWidget *view)
{
  gtk_widget_show(OPF_MODULES_VIEW(view)->save);
}

static void resolve(OpfModulesView *self, OpfResolveWay way)
{
  opf_resolve_module(GTK_WIDGET(self), self->state, self->profile,
                     module_id_at(self, opf_sheet_view_get_cursor(self->table)), way,
                     offer_to_save);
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

static void on_own_toggled(OpfModulesView *self, guint row)
{
  const OpfModule *module = module_at(self, row);
  GSettings *settings = opf_state_get_settings(self->state);

  opf_binaries_set_own(settings, module->path, !(module->flags & OPF_MODULE_OWN));
  g_autoptr(OpfProfile) profile =
      opf_binaries_apply_own(settings, opf_state_get_profile(self->state));
  opf_state_update_profile(self->state, profile);
}

/* The selection stays on its module. Without one, it goes to the heaviest that lacks lines. */
static guint32 choose_row(OpfModulesView *self, const OpfSheet *sheet)
{
  guint32 best = OPF_NONE;
  gboolean best_lacks_lines = FALSE;

  for (guint32 row = 0; row < sheet->n_rows; row++) {
    const OpfModule *module = module_at(self, row);
    g_autofree char *key = key_of(module);
    double weight = opf_module_sheet_weight(sheet, row);
    gboolean lacks_lines =
        weight > 0 && module->kind == OPF_MODULE_BINARY && !(module->flags & OPF_MODULE_HAS_LINES);

    if (g_strcmp0(key, self->chosen_key) == 0)
      return row;
    if (best == OPF_NONE || lacks_lines > best_lacks_lines ||
        (lacks_lines == best_lacks_lines && weight > opf_module_sheet_weight(sheet, best))) {
      best = row;
      best_lacks_lines = lacks_lines;
    }
  }
  return best;
}

static void on_rows_changed(OpfModulesView *self)
{
  const OpfSheet *sheet = opf_sheet_view_get_sheet(self->table);

  if (self->coming || !sheet) {
    g_clear_pointer(&self->profile, opf_profile_unref);
    self->profile = g_steal_pointer(&self->coming);
  }
  if (sheet)
    opf_sheet_view_show_row(self->table, choose_row(self, sheet));
  show_selection(self);
}

static gpointer list_modules(gpointer filter, const OpfProgress *progress, GError **error)
{
  g_autoptr(OpfCosts) costs = opf_costs_new(filter, OPF_BY_MODULE, 0, progress->cancellable, error);
  return costs ? opf_module_sheet_new(costs) : NULL;
}

static void show_sheet(gpointer owner, gpointer result, gpointer filter)
{
  OpfModulesView *self = owner;
  g_autoptr(OpfSheet) sheet = result;

  g_clear_pointer(&self->coming, opf_profile_unref);
  self->coming =
      sheet ? opf_profile_ref(opf_profile_whole(((const OpfFilter *)filter)->profile)) : NULL;
  opf_sheet_view_set_sheet(self->table, sheet);
}

static void update(gpointer view, OpfChanges changes)
{
  static const OpfJobKind summing = {N_("Adding up…"), list_modules, show_sheet,
                                     (GDestroyNotify)opf_filter_unref,
                                     (GDestroyNotify)opf_sheet_unref};
  OpfModulesView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &summing);
    show_sheet(self, NULL, NULL);
    gtk_widget_hide(self->save);
  }
  if (filter && (changes & OPF_CHANGED_FILTER))
    opf_jobs_start(opf_state_get_jobs(self->state), self, &summing, opf_filter_ref(filter));
  show_selection(self);
}

GtkWidget *opf_modules_view_new(OpfState *state)
{
  OpfModulesView *self = g_object_new(OPF_TYPE_MODULES_VIEW, NULL);

  self->state = state;
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_TABLE, _("Modules"), "self");
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->table), TRUE, TRUE, 0);
  gtk_box_reorder_child(GTK_BOX(self), GTK_WIDGET(self->table), 1);
  g_signal_connect_swapped(self->table, "changed", G_CALLBACK(on_rows_changed), self);
  g_signal_connect_swapped(self->table, "cursor-moved", G_CALLBACK(show_selection), self);
  g_signal_connect_swapped(self->table, "toggled", G_CALLBACK(on_own_toggled), self);
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_RECORDING, update);
  return GTK_WIDGET(self);
}

static void opf_modules_view_destroy(GtkWidget *widget)
{
  OpfModulesView *self = OPF_MODULES_VIEW(widget);

  if (self->table)
    g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->table), self);
  g_clear_pointer(&self->profile, opf_profile_unref);
  g_clear_pointer(&self->coming, opf_profile_unref);
  g_clear_pointer(&self->chosen_key, g_free);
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
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, save);
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, supply);
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, retry);
  gtk_widget_class_bind_template_child(widget_class, OpfModulesView, download);
  gtk_widget_class_bind_template_callback(widget_class, on_supply);
  gtk_widget_class_bind_template_callback(widget_class, on_retry);
  gtk_widget_class_bind_template_callback(widget_class, on_download);
}

static void opf_modules_view_init(OpfModulesView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
