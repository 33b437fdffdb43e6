#include "config.h"

#include "views/filter/search-bar.h"

#include <glib/gi18n.h>

#include "present/messages/amounts.h"
#include "present/search.h"
#include "widgets/view.h"

/* A match that has less of the graph's width than this is zoomed towards. */
#define VISIBLE_SHARE 0.003

G_DECLARE_FINAL_TYPE(OpfSearchBar, opf_search_bar, OPF, SEARCH_BAR, GtkBox)

typedef struct {
  OpfFilter *filter;
  GRegex *search;
  double weight;
  gboolean lists_frames; /* else it has neither of the next two */
  OpfTree *tree;
  OpfMatches *matches;
} Search;

struct _OpfSearchBar {
  GtkBox parent;
  OpfState *state;
  GActionMap *actions;
  GtkWidget *entry, *expression, *outcome;
  Search found;
  guint32 current;     /* the match that was stepped to, or OPF_NONE */
  int steps_due;       /* asked for before the matches were there */
  gboolean is_listing; /* a job is finding them */
};

G_DEFINE_FINAL_TYPE(OpfSearchBar, opf_search_bar, GTK_TYPE_BOX)

static void clear_search(Search *search)
{
  g_clear_pointer(&search->filter, opf_filter_unref);
  g_clear_pointer(&search->search, g_regex_unref);
  g_clear_pointer(&search->tree, opf_tree_unref);
  g_clear_pointer(&search->matches, opf_matches_free);
}

static void free_search(gpointer search)
{
  clear_search(search);
  g_free(search);
}

static void show_outcome(OpfSearchBar *self, const char *text, gboolean is_error)
{
  gtk_label_set_text(GTK_LABEL(self->outcome), text);
  gtk_widget_set_tooltip_text(self->outcome, is_error ? text : NULL);
  opf_widget_set_class(self->entry, GTK_STYLE_CLASS_ERROR, is_error);
}

static void bring_into_view(OpfSearchBar *self, guint32 node)
{
  const OpfTree *tree = self->found.tree;
  const char *const *path = opf_state_get_zoom(self->state);
  guint32 zoom = path ? opf_tree_find_path(tree, path, NULL) : OPF_ROOT;
  double widest = tree->nodes[node].total / VISIBLE_SHARE;

  if (node <= zoom ? zoom < tree->nodes[node].end
                   : node < tree->nodes[zoom].end && tree->nodes[zoom].total <= widest)
    return;
  for (zoom = node; zoom != OPF_ROOT && tree->nodes[tree->nodes[zoom].parent].total <= widest;)
    zoom = tree->nodes[zoom].parent;
  g_auto(GStrv) closer = zoom == OPF_ROOT ? NULL : opf_tree_path(tree, zoom);
  opf_state_set_zoom(self->state, (const char *const *)closer);
}

static void start_search(OpfSearchBar *self);

static void step(OpfSearchBar *self, int steps)
{
  const Search *found = &self->found;

  self->steps_due = 0;
  if (!found->matches || found->search != opf_state_get_search(self->state)) {
    self->steps_due = steps;
    if (!self->is_listing)
      start_search(self);
  } else if (found->matches->n_matched > 0) {
    self->current = opf_matches_step(
        found->matches, self->current == OPF_NONE ? OPF_ROOT : self->current, steps < 0);
    g_auto(GStrv) path = opf_tree_path(found->tree, self->current);
    bring_into_view(self, self->current);
    opf_state_select_path(self->state, opf_tree_function(found->tree, self->current),
                          (const char *const *)path);
  }
}

static gpointer find_matches(gpointer input, const OpfProgress *progress, GError **error)
{
  Search *job = input;

  if (!job->lists_frames)
    return opf_search_weigh(job->search, job->filter, &job->weight, progress->cancellable, error)
               ? job
               : NULL;
  job->tree = opf_tree_new(job->filter, progress->cancellable, error);
  job->matches =
      job->tree ? opf_matches_new(job->tree, job->search, progress->cancellable, error) : NULL;
  job->weight = job->matches ? job->matches->weight : 0;
  return job->matches;
}

static char *describe(OpfSearchBar *self, const Search *found)
{
  g_autofree char *share = opf_format_share(found->weight, found->filter->cost.weight);
  g_autofree char *weight = opf_format_cost(found->filter, found->weight);
  guint count = found->matches ? found->matches->n_matched : 0;

  if (count == 0 && found->weight == 0)
    return g_strdup(_("No match"));
  if (count == 0 || opf_state_is_growing(self->state))
    /* Translators: a share and a cost, as in "12% (300 ms) so far". */
    return g_strdup_printf(_("%1$s (%2$s) so far"), share, weight);
  return g_strdup_printf(
      ngettext("%1$s (%2$s) in %3$'u frame", "%1$s (%2$s) in %3$'u frames", count), share, weight,
      count);
}

static void on_found(gpointer owner, gpointer result, gpointer input)
{
  OpfSearchBar *self = owner;
  const OpfSelection *selection = opf_state_get_selection(self->state);
  Search *job = input;
  g_autofree char *text = describe(self, job);

  show_outcome(self, text, FALSE);
  self->is_listing = FALSE;
  self->current = job->tree && selection->path && job->search == self->found.search
                      ? opf_tree_find_path(job->tree, (const char *const *)selection->path, NULL)
                      : OPF_NONE;
  clear_search(&self->found);
  self->found = *job;
  *job = (Search){0};
  if (self->steps_due)
    step(self, self->steps_due);
}

static const OpfJobKind search_job = {N_("Searching…"), find_matches, on_found, free_search};

/* Listing the frames takes the whole tree, so in a live view that waits for a step. */
static void start_search(OpfSearchBar *self)
{
  const OpfFilter *filter = opf_state_get_filter(self->state);
  GRegex *search = opf_state_get_search(self->state);

  self->is_listing = filter && search && (!filter->memo || self->steps_due);
  if (!filter || !search)
    return;

  Search job = {opf_filter_ref(filter), g_regex_ref(search), .lists_frames = self->is_listing};
  opf_jobs_start(opf_state_get_jobs(self->state), self, &search_job, g_memdup2(&job, sizeof job));
}

static void update(gpointer view, OpfChanges changes)
{
  OpfSearchBar *self = view;

  opf_enable_action(self->actions, "find", opf_state_get_filter(self->state) != NULL);
  if ((changes & OPF_CHANGED_RUN) || !opf_state_get_search(self->state)) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &search_job);
    clear_search(&self->found);
    self->steps_due = 0;
  }
  start_search(self);
}

static void on_search_changed(OpfSearchBar *self)
{
  const char *text = gtk_entry_get_text(GTK_ENTRY(self->entry));
  gboolean is_expression = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->expression));
  g_autoptr(GError) error = NULL;
  g_autoptr(GRegex) search = *text && gtk_widget_get_visible(GTK_WIDGET(self))
                                 ? opf_search_new(text, is_expression, &error)
                                 : NULL;

  if (!search)
    show_outcome(self, error ? error->message : "", error != NULL);
  opf_state_set_search(self->state, search);
}

static void on_close(OpfSearchBar *self)
{
  gtk_widget_hide(GTK_WIDGET(self));
  on_search_changed(self);
  opf_widget_activate_action(self, "win.focus-page");
}

static void on_next(OpfSearchBar *self)
{
  step(self, 1);
}

static void find(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfSearchBar *self = data;

  if (!gtk_widget_get_visible(data)) {
    gtk_widget_show(data);
    on_search_changed(self);
  }
  gtk_widget_grab_focus(self->entry);
}

static void find_next(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  step(self, 1);
}

static void find_previous(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  step(self, -1);
}

GtkWidget *opf_search_bar_new(OpfState *state, GActionMap *actions)
{
  static const GActionEntry entries[] = {
      {"find", find}, {"find-next", find_next}, {"find-previous", find_previous}};
  OpfSearchBar *self = g_object_new(opf_search_bar_get_type(), NULL);

  self->state = state;
  self->actions = actions;
  opf_add_actions(actions, entries, self);
  opf_view_watch_always(self, state, OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_SEARCH,
                        update);
  return GTK_WIDGET(self);
}

static void opf_search_bar_finalize(GObject *object)
{
  clear_search(&OPF_SEARCH_BAR(object)->found);
  G_OBJECT_CLASS(opf_search_bar_parent_class)->finalize(object);
}

static void opf_search_bar_class_init(OpfSearchBarClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_search_bar_finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/filter/search-bar.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfSearchBar, entry);
  gtk_widget_class_bind_template_child(widget_class, OpfSearchBar, expression);
  gtk_widget_class_bind_template_child(widget_class, OpfSearchBar, outcome);
  gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback(widget_class, on_close);
  gtk_widget_class_bind_template_callback(widget_class, on_next);
}

static void opf_search_bar_init(OpfSearchBar *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
