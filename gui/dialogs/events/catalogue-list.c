#include "config.h"

#include "dialogs/events/catalogue-list.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "dialogs/events/chosen.h"
#include "dialogs/events/listing.h"
#include "events/catalogue.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfCatalogueList, opf_catalogue_list, OPF, CATALOGUE_LIST, GtkBox)

/* As in the template. A heading has no info. */
enum {
  COLUMN_INFO,
  COLUMN_NAME,
  COLUMN_NOTE,
  COLUMN_WEIGHT,
  COLUMN_HAS_BOX,
  COLUMN_TICKED,
  COLUMN_USABLE,
};

struct _OpfCatalogueList {
  GtkBox parent;
  OpfState *state;
  OpfListing *listing; /* NULL until it has been read */
  GPtrArray *chosen;   /* OpfEventSpec */
  char *pattern;       /* that the rows were found by */

  GtkEntry *search;
  GtkWidget *add, *unlock;
  GtkTreeView *tree;
  GtkTreeStore *store;
  GtkLabel *title, *description, *status;
};

G_DEFINE_FINAL_TYPE(OpfCatalogueList, opf_catalogue_list, GTK_TYPE_BOX)

static gboolean is_called(const OpfEventInfo *info, const char *name)
{
  for (char **alias = info->aliases; *alias; alias++)
    if (g_ascii_strcasecmp(*alias, name) == 0)
      return TRUE;
  return g_ascii_strcasecmp(info->name, name) == 0;
}

static gboolean stands_for(gconstpointer spec_pointer, gconstpointer info_pointer)
{
  const OpfEventSpec *spec = spec_pointer;
  const OpfEventInfo *info = info_pointer;
  if (info->kind != OPF_KIND_TRACEPOINT && info->kind != OPF_KIND_PMU)
    return is_called(info, spec->name);

  GPtrArray *parts = info->kind == OPF_KIND_PMU ? spec->terms : spec->masks;
  g_autofree char *name = parts->len == 1
                              ? g_strdup_printf(info->kind == OPF_KIND_PMU ? "%s/%s/" : "%s:%s",
                                                spec->name, (char *)parts->pdata[0])
                              : NULL;
  return name && is_called(info, name);
}

static OpfEventInfo *info_at(OpfCatalogueList *self, GtkTreeIter *iter)
{
  OpfEventInfo *info;
  gtk_tree_model_get(GTK_TREE_MODEL(self->store), iter, COLUMN_INFO, &info, -1);
  return info;
}

static gboolean tick(GtkTreeModel *model, GtkTreePath *path, GtkTreeIter *iter, gpointer data)
{
  OpfCatalogueList *self = data;
  const OpfEventInfo *info = info_at(self, iter);
  gboolean is = info && g_ptr_array_find_with_equal_func(self->chosen, info, stands_for, NULL);
  gboolean was;
  gtk_tree_model_get(model, iter, COLUMN_TICKED, &was, -1);
  if (is != was)
    gtk_tree_store_set(self->store, iter, COLUMN_TICKED, is, -1);
  return FALSE;
}

static void update_ticks(gpointer view, OpfChanges changes)
{
  OpfCatalogueList *self = view;
  g_clear_pointer(&self->chosen, g_ptr_array_unref);
  self->chosen = opf_chosen_read(self->state);
  gtk_tree_model_foreach(GTK_TREE_MODEL(self->store), tick, self);
}

static void explain(OpfCatalogueList *self, const char *title, const char *description,
                    const char *status)
{
  g_autofree char *plain = opf_text_plain(status);
  gtk_label_set_text(self->title, title);
  gtk_label_set_text(self->description, description);
  gtk_label_set_text(self->status, plain);
  gtk_widget_set_visible(GTK_WIDGET(self->description), *description);
  gtk_widget_set_visible(GTK_WIDGET(self->status), *plain);
  gtk_widget_hide(self->unlock);
}

static void on_selection(OpfCatalogueList *self)
{
  GtkTreeIter iter;
  if (!self->listing)
    return;
  gboolean any =
      gtk_tree_selection_get_selected(gtk_tree_view_get_selection(self->tree), NULL, &iter);
  const OpfEventInfo *info = any ? info_at(self, &iter) : NULL;
  if (!info) {
    explain(self, _("Events"),
            _("An event is something that the processor or the kernel can count. Select one to "
              "learn what it tells you."),
            "");
    return;
  }
  g_autofree char *status = opf_event_info_status(info);
  explain(self, info->name, info->description, status);
  gtk_widget_set_visible(self->unlock, info->kind == OPF_KIND_TRACEPOINT &&
                                           opf_listing_lacks_tracepoints(self->listing));
}

static const char *note_on(const OpfEventInfo *info)
{
  if (info->availability == OPF_UNTRIED)
    return _("not tried yet");
  if (info->availability == OPF_AVAILABLE)
    return info->count_only ? _("count only") : *info->missing_cpus ? _("some cores only") : "";
  return info->availability == OPF_UNAVAILABLE ? _("not available") : _("needs a password");
}

static gboolean note_verdict(GtkTreeModel *model, GtkTreePath *path, GtkTreeIter *iter,
                             gpointer data)
{
  const OpfEventInfo *info, *wanted = data;
  gtk_tree_model_get(model, iter, COLUMN_INFO, &info, -1);
  if (info == wanted)
    gtk_tree_store_set(GTK_TREE_STORE(model), iter, COLUMN_NOTE, note_on(info), COLUMN_USABLE,
                       info->availability != OPF_UNAVAILABLE, -1);
  return info == wanted;
}

static void show_verdict(gpointer owner, const OpfEventInfo *info)
{
  OpfCatalogueList *self = owner;
  gtk_tree_model_foreach(GTK_TREE_MODEL(self->store), note_verdict, (gpointer)info);
  if (g_str_equal(gtk_label_get_text(self->title), info->name))
    on_selection(self);
  gtk_widget_queue_draw(GTK_WIDGET(self->tree));
}

/* Only tracepoints are left untried, and their group is the last. */
static OpfEventInfo *find_untried_in_view(OpfCatalogueList *self)
{
  g_autoptr(GtkTreePath) first = NULL;
  g_autoptr(GtkTreePath) last = NULL;
  GtkTreeIter iter;
  if (!gtk_tree_view_get_visible_range(self->tree, &first, &last))
    return NULL;

  OpfEventInfo *untried = NULL;
  while (gtk_tree_path_compare(first, last) <= 0 &&
         gtk_tree_model_get_iter(GTK_TREE_MODEL(self->store), &iter, last)) {
    OpfEventInfo *info = info_at(self, &iter);
    if (info && info->availability == OPF_UNTRIED)
      untried = info;
    if (!info || !gtk_tree_path_prev(last))
      break;
  }
  return untried;
}

/* Scrolling, searching, expanding and each verdict all lead here. */
static gboolean on_draw(OpfCatalogueList *self)
{
  OpfEventInfo *info = find_untried_in_view(self);
  if (info)
    opf_listing_try(self->listing, info, opf_state_get_jobs(self->state), self, show_verdict);
  return GDK_EVENT_PROPAGATE;
}

/* From the last to the first, as a tree store takes longer to append the longer it gets. */
static void fill(OpfCatalogueList *self, const char *pattern)
{
  GtkTreeIter heading;
  const OpfEventInfo *next = NULL;
  gtk_tree_store_clear(self->store);
  const GPtrArray *infos = opf_listing_get_infos(self->listing);
  for (guint i = infos->len; i-- > 0;) {
    const OpfEventInfo *info = infos->pdata[i];
    if (!opf_event_info_matches(info, pattern))
      continue;
    if (!next || next->kind != info->kind)
      gtk_tree_store_insert_with_values(self->store, &heading, NULL, 0, COLUMN_NAME,
                                        opf_event_kind_title(info->kind), COLUMN_WEIGHT,
                                        PANGO_WEIGHT_BOLD, COLUMN_USABLE, TRUE, -1);
    gtk_tree_store_insert_with_values(
        self->store, NULL, &heading, 0, COLUMN_INFO, info, COLUMN_NAME, info->name, COLUMN_NOTE,
        note_on(info), COLUMN_WEIGHT, PANGO_WEIGHT_NORMAL, COLUMN_HAS_BOX, !info->is_form,
        COLUMN_USABLE, info->availability != OPF_UNAVAILABLE, -1);
    next = info;
  }
  update_ticks(self, OPF_CHANGED_OPTIONS);
}

static gboolean has_rows(OpfCatalogueList *self)
{
  return gtk_tree_model_iter_n_children(GTK_TREE_MODEL(self->store), NULL) > 0;
}

static void on_search(OpfCatalogueList *self)
{
  const char *pattern = gtk_entry_get_text(self->search);
  gtk_widget_set_sensitive(self->add, *pattern);
  /* The entry reports a change late, perhaps after Enter has been answered. */
  if (!self->listing || g_strcmp0(pattern, self->pattern) == 0)
    return;

  g_free(self->pattern);
  self->pattern = g_strdup(pattern);
  fill(self, pattern);
  if (*pattern)
    gtk_tree_view_expand_all(self->tree);
  for (int kind = OPF_KIND_SOFTWARE; kind <= OPF_KIND_HARDWARE; kind++) {
    g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices(kind, -1);
    gtk_tree_view_expand_row(self->tree, path, FALSE);
  }
  on_selection(self);
  if (has_rows(self))
    return;
  explain(self, _("No Event Matches"),
          _("Press Enter to add it as it is typed, in perf’s syntax or OProfile’s."), "");
  gtk_widget_set_visible(self->unlock, opf_listing_lacks_tracepoints(self->listing));
}

/* The entry swallows Escape, which should close the dialog once there is nothing to clear. */
static void on_stop_search(OpfCatalogueList *self)
{
  if (*gtk_entry_get_text(self->search))
    gtk_entry_set_text(self->search, "");
  else
    gtk_window_close(GTK_WINDOW(gtk_widget_get_toplevel(GTK_WIDGET(self))));
}

static void on_add(OpfCatalogueList *self)
{
  g_autoptr(GError) error = NULL;
  if (opf_chosen_add(self->state, gtk_entry_get_text(self->search), &error))
    gtk_entry_set_text(self->search, "");
  else
    explain(self, _("Cannot Add the Event"), "", error->message);
}

static gboolean has_name(gconstpointer info, gconstpointer name)
{
  return is_called(info, name);
}

/* Enter adds a whole name or a specification, and otherwise leads to what was found. */
static void on_search_activate(OpfCatalogueList *self)
{
  const char *text = gtk_entry_get_text(self->search);
  if (!*text || !self->listing)
    return;
  on_search(self);
  if (has_rows(self) && !g_ptr_array_find_with_equal_func(opf_listing_get_infos(self->listing),
                                                          text, has_name, NULL)) {
    g_autoptr(GtkTreePath) first = gtk_tree_path_new_from_indices(0, 0, -1);
    gtk_tree_view_set_cursor(self->tree, first, NULL, FALSE);
    gtk_widget_grab_focus(GTK_WIDGET(self->tree));
  } else {
    on_add(self);
  }
}

static void toggle(OpfCatalogueList *self, const OpfEventInfo *info)
{
  g_autoptr(GPtrArray) specs = opf_chosen_read(self->state);
  guint before = specs->len, index;
  while (g_ptr_array_find_with_equal_func(specs, info, stands_for, &index))
    g_ptr_array_remove_index(specs, index);
  if (specs->len < before)
    opf_chosen_write(self->state, specs);
  else
    opf_chosen_add(self->state, info->name, NULL);
}

static void on_row_activated(OpfCatalogueList *self, GtkTreePath *path)
{
  GtkTreeIter iter;
  gtk_tree_model_get_iter(GTK_TREE_MODEL(self->store), &iter, path);
  const OpfEventInfo *info = info_at(self, &iter);
  if (info && !info->is_form)
    toggle(self, info);
  else if (!info && !gtk_tree_view_collapse_row(self->tree, path))
    gtk_tree_view_expand_row(self->tree, path, FALSE);
}

static void on_toggled(OpfCatalogueList *self, const char *path_text)
{
  g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_string(path_text);
  on_row_activated(self, path);
}

/* `input` tells whether to ask for the privilege that lists tracepoints. */
static gpointer read_catalogue(gpointer input, const OpfProgress *progress, GError **error)
{
  return opf_listing_read(GPOINTER_TO_INT(input), progress, error);
}

static void show_catalogue(gpointer owner, gpointer result, gpointer input)
{
  OpfCatalogueList *self = owner;
  g_autoptr(OpfListing) earlier G_GNUC_UNUSED = self->listing;
  self->listing = result;
  g_clear_pointer(&self->pattern, g_free);
  if (input && (has_rows(self) || !*gtk_entry_get_text(self->search)))
    gtk_entry_set_text(self->search, opf_event_kind_key(OPF_KIND_TRACEPOINT));
  on_search(self);
}

static void show_failure(gpointer owner, const GError *error, gpointer input)
{
  OpfCatalogueList *self = owner;
  explain(self, _("Cannot List the Events"), "", error->message);
  gtk_widget_set_visible(self->unlock, input != NULL);
}

static const OpfJobKind reading = {
    .work = read_catalogue,
    .done = show_catalogue,
    .free_result = (GDestroyNotify)opf_listing_unref,
    .failed = show_failure,
};

static void start_reading(OpfCatalogueList *self, gboolean with_privilege)
{
  explain(self, with_privilege ? _("Asking for Permission…") : _("Trying Each Event…"), "", "");
  opf_jobs_start(opf_state_get_jobs(self->state), self, &reading, GINT_TO_POINTER(with_privilege));
}

static void on_unlock(OpfCatalogueList *self)
{
  start_reading(self, TRUE);
}

GtkWidget *opf_catalogue_list_new(OpfState *state)
{
  OpfCatalogueList *self = g_object_new(opf_catalogue_list_get_type(), NULL);
  self->state = state;
  opf_view_watch_always(self, state, OPF_CHANGED_OPTIONS, update_ticks);
  start_reading(self, FALSE);
  return GTK_WIDGET(self);
}

static void opf_catalogue_list_dispose(GObject *object)
{
  OpfCatalogueList *self = OPF_CATALOGUE_LIST(object);
  /* The rows point into it until the tree is gone. */
  g_autoptr(OpfListing) listing G_GNUC_UNUSED = g_steal_pointer(&self->listing);
  g_clear_pointer(&self->chosen, g_ptr_array_unref);
  g_clear_pointer(&self->pattern, g_free);
  G_OBJECT_CLASS(opf_catalogue_list_parent_class)->dispose(object);
}

static void opf_catalogue_list_class_init(OpfCatalogueListClass *class)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = opf_catalogue_list_dispose;
  gtk_widget_class_set_template_from_resource(widget,
                                              OPF_RESOURCE("dialogs/events/catalogue-list.ui"));
  gtk_widget_class_bind_template_child(widget, OpfCatalogueList, search);
  gtk_widget_class_bind_template_child(widget, OpfCatalogueList, add);
  gtk_widget_class_bind_template_child(widget, OpfCatalogueList, unlock);
  gtk_widget_class_bind_template_child(widget, OpfCatalogueList, tree);
  gtk_widget_class_bind_template_child(widget, OpfCatalogueList, store);
  gtk_widget_class_bind_template_child(widget, OpfCatalogueList, title);
  gtk_widget_class_bind_template_child(widget, OpfCatalogueList, description);
  gtk_widget_class_bind_template_child(widget, OpfCatalogueList, status);
  gtk_widget_class_bind_template_callback(widget, on_stop_search);
  gtk_widget_class_bind_template_callback(widget, on_search);
  gtk_widget_class_bind_template_callback(widget, on_search_activate);
  gtk_widget_class_bind_template_callback(widget, on_add);
  gtk_widget_class_bind_template_callback(widget, on_selection);
  gtk_widget_class_bind_template_callback(widget, on_row_activated);
  gtk_widget_class_bind_template_callback(widget, on_toggled);
  gtk_widget_class_bind_template_callback(widget, on_unlock);
}

static void opf_catalogue_list_init(OpfCatalogueList *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  g_signal_connect(self->search, "map", G_CALLBACK(gtk_widget_grab_focus), NULL);
  g_signal_connect_swapped(self->tree, "draw", G_CALLBACK(on_draw), self);
  opf_widget_set_accessible_name(self->search, _("Search events"));
  opf_widget_set_accessible_name(self->tree, _("Available events"));
}
