#include "config.h"

#include "app/workspace.h"

#include <glib/gi18n.h>

#include "views/call-tree/call-tree-view.h"
#include "views/callers/callers-view.h"
#include "views/compare/compare-view.h"
#include "views/counters/counters-view.h"
#include "views/filter/chips-view.h"
#include "views/filter/filter-button.h"
#include "views/filter/samples-guard.h"
#include "views/filter/search-bar.h"
#include "views/flame/flame-view.h"
#include "views/functions/functions-view.h"
#include "views/modules/modules-view.h"
#include "views/processes/processes-view.h"
#include "views/source/source-view.h"
#include "views/summary/summary-view.h"
#include "views/summary/warnings-view.h"
#include "views/timeline/timeline-view.h"
#include "views/waits/waits-view.h"
#include "widgets/split.h"
#include "widgets/view.h"
#include "widgets/warm-up.h"

static gboolean has_counters(const OpfFindings *findings)
{
  return findings->filter->profile->n_counters > 0;
}

static gboolean has_processes(const OpfFindings *findings)
{
  const OpfProfile *profile = findings->filter->profile;
  return profile->n_processes > 0 && profile->end > profile->start;
}

static gboolean has_modules(const OpfFindings *findings)
{
  const OpfProfile *profile = findings->filter->profile;
  return profile->n_modules > 1 || (profile->n_modules == 1 && *profile->modules[0].path);
}

static gboolean has_waits(const OpfFindings *findings)
{
  return opf_waits_are_notable(findings->waits);
}

static gboolean has_times(const OpfProfile *profile)
{
  for (OpfEventId event = 0; event < profile->n_events; event++)
    if (profile->samples[event].has_times)
      return TRUE;
  return FALSE;
}

static const struct {
  const char *name, *title;
  GtkWidget *(*create)(OpfState *state);
  gboolean shows_stacks; /* so it needs samples, and has the source and the callers under it */
  gboolean (*applies)(const OpfFindings *findings); /* NULL if it always does */
} pages[] = {
    {"flame", N_("Flame Graph"), opf_flame_view_new, TRUE},
    {"functions", N_("Functions"), opf_functions_view_new, TRUE},
    {"call-tree", N_("Call Tree"), opf_call_tree_view_new, TRUE},
    {"waits", N_("Waits"), opf_waits_view_new, TRUE, has_waits},
    {"counters", N_("Counters"), opf_counters_view_new, FALSE, has_counters},
    {"compare", N_("Compare"), opf_compare_view_new},
    {"output", N_("Output"), opf_output_view_new},
    {"processes", N_("Processes"), opf_processes_view_new, FALSE, has_processes},
    {"modules", N_("Modules"), opf_modules_view_new, FALSE, has_modules},
};

#define N_PAGES ((int)G_N_ELEMENTS(pages))

struct _OpfWorkspace {
  GtkBox parent;
  OpfState *state;
  GtkWidget *head, *timeline_split, *timeline, *bars, *page_split, *details, *tools, *source;
  GtkNotebook *notebook;
  GtkWidget *views[N_PAGES];
};

G_DEFINE_FINAL_TYPE(OpfWorkspace, opf_workspace, GTK_TYPE_BOX)

static int find_page(const char *name)
{
  for (int i = 0; i < N_PAGES; i++)
    if (g_str_equal(pages[i].name, name))
      return i;
  g_return_val_if_reached(0);
}

gboolean opf_workspace_shows(OpfWorkspace *self, const char *page)
{
  return gtk_notebook_get_current_page(self->notebook) == find_page(page);
}

GtkWidget *opf_workspace_get_view(OpfWorkspace *self, const char *page)
{
  return self->views[find_page(page)];
}

const char *opf_workspace_page_name(guint number)
{
  static const char *const by_number[N_PAGES] = {"flame",     "functions", "call-tree",
                                                 "counters",  "compare",   "output",
                                                 "processes", "modules",   "waits"};
  return number <= N_PAGES ? by_number[number - 1] : NULL;
}

static void show_panes(OpfWorkspace *self)
{
  GSettings *settings = opf_state_get_settings(self->state);
  const OpfFilter *filter = opf_state_get_filter(self->state);

  gtk_widget_set_visible(self->timeline, filter && has_times(filter->profile) &&
                                             g_settings_get_boolean(settings, "show-timeline"));
  gtk_widget_set_visible(self->details,
                         filter && filter->n_cells > 0 &&
                             pages[gtk_notebook_get_current_page(self->notebook)].shows_stacks &&
                             g_settings_get_boolean(settings, "show-source"));
}

static void update(gpointer view, OpfChanges changes)
{
  OpfWorkspace *self = view;
  const OpfFindings *findings = opf_state_get_findings(self->state);

  for (int i = 0; findings && i < N_PAGES; i++) {
    /* A filter takes no page away. */
    gboolean stays = !(changes & OPF_CHANGED_PROFILE) &&
                     gtk_widget_get_visible(gtk_notebook_get_nth_page(self->notebook, i));
    gboolean applies = stays || !pages[i].applies || pages[i].applies(findings);
    if (!applies && gtk_notebook_get_current_page(self->notebook) == i)
      gtk_notebook_set_current_page(self->notebook, 0);
    gtk_widget_set_visible(gtk_notebook_get_nth_page(self->notebook, i), applies);
  }
  show_panes(self);
}

static void focus_page(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfWorkspace *self = data;
  GtkWidget *view = self->views[gtk_notebook_get_current_page(self->notebook)];

  if (!gtk_widget_get_mapped(view))
    return;
  gtk_widget_grab_focus(view);
  GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(gtk_widget_get_toplevel(view)));
  if (!focus || !gtk_widget_is_ancestor(focus, view))
    gtk_widget_child_focus(view, GTK_DIR_TAB_FORWARD);
}

static void go_to_page(GSimpleAction *action, GVariant *name, gpointer data)
{
  gtk_notebook_set_current_page(OPF_WORKSPACE(data)->notebook,
                                find_page(g_variant_get_string(name, NULL)));
  focus_page(NULL, NULL, data);
}

static void edit(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  if (opf_state_get_profile(OPF_WORKSPACE(data)->state))
    opf_source_view_open_editor(OPF_WORKSPACE(data)->source);
}

static void add_pages(OpfWorkspace *self)
{
  for (int i = 0; i < N_PAGES; i++) {
    GtkWidget *view = self->views[i] = pages[i].create(self->state);
    GtkWidget *page = g_object_new(GTK_TYPE_BOX, "visible", TRUE, NULL);

    gtk_box_pack_start(GTK_BOX(page),
                       pages[i].shows_stacks ? opf_samples_guard_new(self->state, view) : view,
                       TRUE, TRUE, 0);
    gtk_notebook_append_page(self->notebook, page, gtk_label_new(_(pages[i].title)));
  }
}

static void add_views(OpfWorkspace *self, GActionMap *actions)
{
  OpfState *state = self->state;

  gtk_container_add(GTK_CONTAINER(self->head), opf_summary_view_new(state));
  gtk_container_add(GTK_CONTAINER(self->head), opf_warnings_view_new(state));
  gtk_box_pack_start(GTK_BOX(self->timeline), opf_timeline_view_new(state), TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->bars), opf_chips_view_new(state));
  gtk_container_add(GTK_CONTAINER(self->bars), opf_search_bar_new(state, actions));
  gtk_container_add(GTK_CONTAINER(self->tools), opf_filter_button_new(state, actions));
  self->source = opf_source_view_new(state);
  gtk_paned_pack1(GTK_PANED(self->details), self->source, TRUE, FALSE);
  gtk_paned_pack2(GTK_PANED(self->details), opf_callers_view_new(state), TRUE, FALSE);
  opf_show_children_late(GTK_CONTAINER(self->details));
  add_pages(self);
}

GtkWidget *opf_workspace_new(OpfState *state, GActionMap *actions)
{
  static const GActionEntry entries[] = {
      {"page", go_to_page, "s"}, {"focus-page", focus_page}, {"edit", edit}};
  OpfWorkspace *self = g_object_new(OPF_TYPE_WORKSPACE, NULL);
  GSettings *settings = opf_state_get_settings(state);

  self->state = state;
  opf_add_actions(actions, entries, self);
  add_views(self, actions);
  opf_split_remember_size(GTK_PANED(self->timeline_split), settings, "timeline-height");
  opf_split_remember_share(GTK_PANED(self->page_split), settings, "page-share");
  opf_split_remember_share(GTK_PANED(self->details), settings, "source-share");
  g_signal_connect_object(settings, "changed", G_CALLBACK(show_panes), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->notebook, "switch-page", G_CALLBACK(show_panes), self,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  opf_view_watch_always(self, state, OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER, update);
  return GTK_WIDGET(self);
}

/* A notebook switches pages as it loses them. If it has tabs, it also complains when a screen
 * reader asks after the lost ones. */
static void opf_workspace_destroy(GtkWidget *widget)
{
  OpfWorkspace *self = OPF_WORKSPACE(widget);
  if (self->notebook) {
    gtk_notebook_set_show_tabs(self->notebook, FALSE);
    g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->notebook), self);
  }
  GTK_WIDGET_CLASS(opf_workspace_parent_class)->destroy(widget);
}

static void opf_workspace_class_init(OpfWorkspaceClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->destroy = opf_workspace_destroy;
  gtk_widget_class_set_template_from_resource(widget_class, OPF_RESOURCE("app/workspace.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfWorkspace, head);
  gtk_widget_class_bind_template_child(widget_class, OpfWorkspace, timeline_split);
  gtk_widget_class_bind_template_child(widget_class, OpfWorkspace, timeline);
  gtk_widget_class_bind_template_child(widget_class, OpfWorkspace, bars);
  gtk_widget_class_bind_template_child(widget_class, OpfWorkspace, page_split);
  gtk_widget_class_bind_template_child(widget_class, OpfWorkspace, notebook);
  gtk_widget_class_bind_template_child(widget_class, OpfWorkspace, tools);
  gtk_widget_class_bind_template_child(widget_class, OpfWorkspace, details);
}

static void opf_workspace_init(OpfWorkspace *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
