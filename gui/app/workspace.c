#include "config.h"

#include "app/workspace.h"

#include "app/pages.h"
#include "model/own-code.h"
#include "views/callers/callers-view.h"
#include "views/filter/chips-view.h"
#include "views/filter/filter-button.h"
#include "views/filter/search-bar.h"
#include "views/source/source-view.h"
#include "views/summary/summary-view.h"
#include "views/summary/warnings-view.h"
#include "views/timeline/timeline-view.h"
#include "widgets/drawing.h"
#include "widgets/split.h"
#include "widgets/view.h"
#include "widgets/warm-up.h"

/* From this width on, in heights of a line, the source stands beside the page. */
#define WIDE_LINES 76
/* Below this one, the callers leave their room to the source. */
#define NARROW_LINES 38
/* In a window that is lower, the summary leaves room to the pages, and they leave all of theirs to
 * a file that is edited. */
#define SHORT_LINES 34

struct _OpfWorkspace {
  GtkBox parent;
  OpfState *state;
  GtkWidget *head, *timeline_split, *timeline, *bars, *page_split, *details, *tools;
  GtkWidget *summary, *source, *callers;
  GtkNotebook *notebook;
  GActionMap *actions;
  OpfPages *pages;
  gboolean details_wanted; /* once they are, they stay for the rest of the run */
  gboolean is_narrow, is_short, is_editing;
  guint opening, turning;
};

G_DEFINE_FINAL_TYPE(OpfWorkspace, opf_workspace, GTK_TYPE_BOX)

gboolean opf_workspace_shows(OpfWorkspace *self, const char *page)
{
  return g_str_equal(opf_pages_get_current(self->pages), page);
}

GtkWidget *opf_workspace_get_view(OpfWorkspace *self, const char *page)
{
  return opf_pages_get_view(self->pages, page);
}

GtkWidget *opf_workspace_get_current_view(OpfWorkspace *self)
{
  return opf_pages_get_view(self->pages, opf_pages_get_current(self->pages));
}

const char *opf_workspace_page_name(guint number)
{
  static const char *const by_number[] = {"flame",   "functions", "call-tree", "counters",
                                          "compare", "output",    "processes", "modules",
                                          "waits",   "time-chart"};
  return number <= G_N_ELEMENTS(by_number) ? by_number[number - 1] : NULL;
}

static gboolean has_times(const OpfProfile *profile)
{
  for (OpfEventId event = 0; event < profile->n_events; event++)
    if (profile->samples[event].has_times)
      return TRUE;
  return FALSE;
}

static gboolean has_code(const OpfProfile *profile)
{
  for (OpfModuleId module = 0; module < profile->n_modules; module++)
    if (profile->modules[module].kind == OPF_MODULE_BINARY)
      return TRUE;
  return profile->n_files > 0 || profile->n_modules > 1;
}

static gboolean is_beside(OpfWorkspace *self)
{
  return gtk_orientable_get_orientation(GTK_ORIENTABLE(self->page_split)) ==
         GTK_ORIENTATION_HORIZONTAL;
}

static void show_panes(OpfWorkspace *self)
{
  GSettings *settings = opf_state_get_settings(self->state);
  const OpfFilter *filter = opf_state_get_filter(self->state);

  if (!self->pages)
    return;
  gtk_widget_set_visible(self->timeline, filter && !self->is_editing &&
                                             has_times(filter->profile) &&
                                             g_settings_get_boolean(settings, "show-timeline"));
  gtk_widget_set_visible(self->source, filter && has_code(filter->profile));
  /* Source and assembly together need all of the pane, as does either in a narrow window. */
  gtk_widget_set_visible(self->callers,
                         !gtk_widget_get_visible(self->source) ||
                             !(self->is_narrow || opf_source_view_shows_both(self->source)));
  gtk_widget_set_visible(self->details, filter && !filter->is_empty && self->details_wanted &&
                                            !self->is_editing &&
                                            opf_pages_show_stacks(self->pages) &&
                                            g_settings_get_boolean(settings, "show-source"));
}

static gboolean is_short(OpfWorkspace *self)
{
  GtkWidget *window = gtk_widget_get_toplevel(GTK_WIDGET(self));
  return gtk_widget_get_allocated_height(window) < SHORT_LINES * opf_line_height(self);
}

void opf_workspace_set_editing(OpfWorkspace *self, gboolean is_editing)
{
  self->is_editing = is_editing;
  gtk_widget_set_visible(self->timeline_split, !is_editing || !is_short(self));
  show_panes(self);
}

static void open_details(OpfWorkspace *self)
{
  g_clear_handle_id(&self->opening, g_source_remove);
  self->details_wanted = TRUE;
  show_panes(self);
}

static gboolean on_opening_due(gpointer data)
{
  OPF_WORKSPACE(data)->opening = 0;
  open_details(data);
  return G_SOURCE_REMOVE;
}

/* The pane moves the page, which must not happen between the clicks of a double click. */
static void open_details_after_click(OpfWorkspace *self)
{
  int pause;

  g_object_get(gtk_widget_get_settings(GTK_WIDGET(self)), "gtk-double-click-time", &pause, NULL);
  g_clear_handle_id(&self->opening, g_source_remove);
  self->opening = g_timeout_add((guint)pause, on_opening_due, self);
}

/* The finding opens the pane only for own code or stored source. The user's choice always does. */
static void follow_selection(OpfWorkspace *self)
{
  const OpfSelection *selection = opf_state_get_selection(self->state);
  const OpfProfile *profile = opf_state_get_profile(self->state);

  if (self->details_wanted || !profile || selection->function == OPF_NONE)
    return;
  OpfFileId file =
      selection->file != OPF_NONE ? selection->file : profile->functions[selection->function].file;
  if (!selection->automatic)
    open_details_after_click(self);
  else if (opf_function_is_own(profile, selection->function) ||
           opf_location_is_own_line(profile,
                                    &(OpfLocation){.file = file, .line = selection->line}) ||
           (file != OPF_NONE && profile->files[file].text))
    open_details(self);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfWorkspace *self = view;

  if (!self->pages)
    return;
  if (changes & OPF_CHANGED_RUN) {
    g_clear_handle_id(&self->opening, g_source_remove);
    self->details_wanted = FALSE;
  }
  follow_selection(self);
  opf_pages_update(self->pages, changes);
  opf_enable_action(
      self->actions, "show-output",
      opf_output_view_has_transcript(OPF_OUTPUT_VIEW(opf_pages_get_view(self->pages, "output"))));
  show_panes(self);
}

static gboolean is_wide(OpfWorkspace *self)
{
  return gtk_widget_get_allocated_width(GTK_WIDGET(self)) >= WIDE_LINES * opf_line_height(self);
}

static gboolean is_narrow(OpfWorkspace *self)
{
  return gtk_widget_get_allocated_width(GTK_WIDGET(self)) < NARROW_LINES * opf_line_height(self);
}

static gboolean turn_panes(gpointer data)
{
  OpfWorkspace *self = data;
  gboolean wide = is_wide(self);

  self->turning = 0;
  g_object_set(self->page_split, "orientation",
               wide ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL, NULL);
  g_object_set(self->details, "orientation",
               wide ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL, NULL);
  self->is_narrow = is_narrow(self);
  self->is_short = is_short(self);
  opf_widget_set_class(self, "short", self->is_short);
  opf_summary_view_set_compact(self->summary, self->is_short);
  show_panes(self);
  return G_SOURCE_REMOVE;
}

/* GTK ignores a new layout that is asked for in the middle of one. */
static void on_allocated(OpfWorkspace *self)
{
  if (self->pages && !self->turning &&
      (is_wide(self) != is_beside(self) || is_narrow(self) != self->is_narrow ||
       is_short(self) != self->is_short))
    self->turning = g_idle_add_full(G_PRIORITY_HIGH_IDLE, turn_panes, self, NULL);
}

static void focus_page(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfWorkspace *self = data;
  GtkWidget *view = opf_pages_get_view(self->pages, opf_pages_get_current(self->pages));

  if (!gtk_widget_get_mapped(view))
    return;
  gtk_widget_grab_focus(view);
  GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(gtk_widget_get_toplevel(view)));
  if (!focus || !gtk_widget_is_ancestor(focus, view))
    gtk_widget_child_focus(view, GTK_DIR_TAB_FORWARD);
}

static void go_to_page(GSimpleAction *action, GVariant *name, gpointer data)
{
  opf_pages_go_to(OPF_WORKSPACE(data)->pages, g_variant_get_string(name, NULL));
  focus_page(NULL, NULL, data);
}

static void show_output(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  opf_pages_go_to(OPF_WORKSPACE(data)->pages, "output");
  focus_page(NULL, NULL, data);
}

static void edit(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  if (opf_state_get_profile(OPF_WORKSPACE(data)->state))
    opf_source_view_open_editor(OPF_WORKSPACE(data)->source);
}

static void add_views(OpfWorkspace *self, GActionMap *actions)
{
  OpfState *state = self->state;
  GtkWidget *warnings = opf_warnings_view_new(state);

  self->summary = opf_summary_view_new(state);
  gtk_container_add(GTK_CONTAINER(self->head), self->summary);
  gtk_container_add(GTK_CONTAINER(self->head), warnings);
  gtk_box_pack_start(GTK_BOX(self->tools), opf_warnings_view_get_notes(warnings), FALSE, FALSE, 0);
  gtk_box_reorder_child(GTK_BOX(self->tools), opf_warnings_view_get_notes(warnings), 0);
  gtk_box_pack_start(GTK_BOX(self->timeline), opf_timeline_view_new(state), TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->bars), opf_chips_view_new(state));
  gtk_container_add(GTK_CONTAINER(self->bars), opf_search_bar_new(state, actions));
  gtk_container_add(GTK_CONTAINER(self->tools), opf_filter_button_new(state, actions));
  self->source = opf_source_view_new(state);
  gtk_paned_pack1(GTK_PANED(self->details), self->source, TRUE, FALSE);
  self->callers = opf_callers_view_new(state);
  /* They may shrink, or the window could never become narrow enough to hide them. */
  gtk_paned_pack2(GTK_PANED(self->details), self->callers, TRUE, TRUE);
  opf_show_children_late(GTK_CONTAINER(self->source));
  g_signal_connect_swapped(self->source, "arranged", G_CALLBACK(show_panes), self);
  self->pages = opf_pages_new(self->notebook, state, G_CALLBACK(show_panes), self);
}

GtkWidget *opf_workspace_new(OpfState *state, GActionMap *actions)
{
  static const GActionEntry entries[] = {{"page", go_to_page, "s"},
                                         {"focus-page", focus_page},
                                         {"show-output", show_output},
                                         {"edit", edit}};
  OpfWorkspace *self = g_object_new(OPF_TYPE_WORKSPACE, NULL);
  GSettings *settings = opf_state_get_settings(state);

  self->state = state;
  self->actions = actions;
  opf_add_actions(actions, entries, self);
  add_views(self, actions);
  opf_split_remember_size(GTK_PANED(self->timeline_split), settings, "timeline-height");
  opf_split_remember_share(GTK_PANED(self->page_split), settings, "page-width-share", "page-share");
  opf_split_remember_share(GTK_PANED(self->details), settings, "source-share",
                           "source-height-share");
  g_signal_connect_object(settings, "changed", G_CALLBACK(show_panes), self, G_CONNECT_SWAPPED);
  g_signal_connect(self, "size-allocate", G_CALLBACK(on_allocated), NULL);
  opf_view_watch_always(self, state,
                        OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER |
                            OPF_CHANGED_SELECTION | OPF_CHANGED_BASELINE,
                        update);
  return GTK_WIDGET(self);
}

static void opf_workspace_destroy(GtkWidget *widget)
{
  OpfWorkspace *self = OPF_WORKSPACE(widget);

  g_clear_handle_id(&self->opening, g_source_remove);
  g_clear_handle_id(&self->turning, g_source_remove);
  g_clear_pointer(&self->pages, opf_pages_free);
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
