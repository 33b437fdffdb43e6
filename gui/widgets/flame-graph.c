#include "config.h"

#include <glib/gi18n.h>

#include "widgets/drawing.h"
#include "widgets/flame-private.h"
#include "widgets/view.h"

#define MIN_FRAME_WIDTH 0.5
#define ROW_PADDING 1
/* Callees that come into view with a frame that is scrolled to. */
#define ROWS_OF_CONTEXT 1

G_DEFINE_FINAL_TYPE(OpfFlameGraph, opf_flame_graph, GTK_TYPE_BOX)

static void reveal_cursor(OpfFlameGraph *self)
{
  guint index = opf_flame_graph_find_box(self, self->cursor);

  /* A graph opens at its root, however high the finding's frame is. */
  if (opf_state_get_selection(self->state)->automatic)
    index = self->zoom == OPF_ROOT ? OPF_FLAME_NO_BOX : self->zoom_box;
  self->reveal_cursor = !self->tree || gtk_widget_get_allocated_height(self->canvas) <= 1;
  if (index == OPF_FLAME_NO_BOX || self->reveal_cursor)
    return;
  double start = (double)opf_flame_graph_box(self, index)->row * self->row_height;
  double end = start + self->row_height + 2 * OPF_FLAME_MARGIN;
  double shown = gtk_adjustment_get_value(self->scroll);
  double context = ROWS_OF_CONTEXT * self->row_height;
  if (start < shown || end + context > shown + gtk_adjustment_get_page_size(self->scroll))
    gtk_adjustment_clamp_page(self->scroll, start, end + context);
}

static void fit_scrollbar(OpfFlameGraph *self)
{
  guint rows = self->boxes->len ? opf_flame_graph_box(self, self->boxes->len - 1)->row + 1 : 0;
  double needed = (double)rows * self->row_height + 2 * OPF_FLAME_MARGIN;
  double height = gtk_widget_get_allocated_height(self->canvas);

  gtk_adjustment_configure(self->scroll, gtk_adjustment_get_value(self->scroll), 0,
                           MAX(needed, height), self->row_height, height * 0.9, height);
  /* It keeps its room, or the frames would shift as the stacks grow. */
  gtk_widget_set_child_visible(self->scrollbar, needed > height);
  if (self->reveal_cursor)
    reveal_cursor(self);
}

static void place_frames(OpfFlameGraph *self)
{
  self->laid_out_width = gtk_widget_get_allocated_width(self->canvas);
  g_array_unref(self->boxes);
  self->boxes = self->tree
                    ? opf_flame_layout_folded(self->tree, self->zoom,
                                              MAX(self->laid_out_width - OPF_FLAME_MARGIN, 1),
                                              MIN_FRAME_WIDTH, self->folds)
                    : g_array_new(FALSE, FALSE, sizeof(OpfFlameBox));
  self->zoom_box = opf_flame_graph_find_box(self, self->zoom);
  self->hovered = OPF_FLAME_NO_BOX;
  g_hash_table_remove_all(self->labels);
  fit_scrollbar(self);
}

static void renew_items(OpfFlameGraph *self)
{
  opf_canvas_items_changed(OPF_CANVAS(self->canvas));
  /* A screen reader would never get to the end of a sentence during a recording. */
  if (!opf_state_is_recording(self->state))
    opf_canvas_announce(OPF_CANVAS(self->canvas));
}

static void lay_out(OpfFlameGraph *self)
{
  place_frames(self);
  renew_items(self);
  gtk_widget_queue_draw(self->canvas);
}

/* A width only adds or drops narrow frames, so as many as before are the same ones, and a screen
 * reader keeps its place among them. */
static void fit_width(OpfFlameGraph *self)
{
  guint n_frames = self->boxes->len;

  place_frames(self);
  if (self->boxes->len != n_frames)
    renew_items(self);
}

/* By the scrollbar, which still has the height from before a change of size. */
static gboolean was_cursor_in_view(OpfFlameGraph *self)
{
  guint index = opf_flame_graph_find_box(self, self->cursor);
  if (index == OPF_FLAME_NO_BOX)
    return FALSE;
  double from_edge = (double)opf_flame_graph_box(self, index)->row * self->row_height -
                     gtk_adjustment_get_value(self->scroll);
  return from_edge >= 0 && from_edge < gtk_adjustment_get_page_size(self->scroll);
}

static void on_resized(OpfFlameGraph *self, const GdkRectangle *allocation)
{
  if (allocation->height < gtk_adjustment_get_page_size(self->scroll) && was_cursor_in_view(self))
    self->reveal_cursor = TRUE;
  if (allocation->width != self->laid_out_width)
    fit_width(self);
  else
    fit_scrollbar(self);
}

static void on_style_updated(OpfFlameGraph *self)
{
  self->row_height = opf_line_height(self->canvas) + ROW_PADDING;
  g_hash_table_remove_all(self->labels);
  fit_scrollbar(self);
}

static guint32 find_selection(OpfFlameGraph *self)
{
  const OpfSelection *selection = opf_state_get_selection(self->state);
  gboolean whole = FALSE;

  if (selection->path) {
    guint32 node = opf_tree_find_path(self->tree, (const char *const *)selection->path, &whole);
    if (whole)
      return node;
  }
  OpfFunctionId function = opf_flame_same_function(
      opf_state_get_profile(self->state), selection->function, self->tree->filter->profile);
  return function == OPF_NONE ? OPF_NONE : opf_tree_find_function(self->tree, function);
}

typedef struct {
  OpfTree *tree;
  GRegex *search;
} Search;

static void free_search(gpointer data)
{
  g_autofree Search *job = data;
  opf_tree_unref(job->tree);
  g_regex_unref(job->search);
}

static gpointer find_matches(gpointer input, const OpfProgress *progress, GError **error)
{
  Search *job = input;
  return opf_matches_new(job->tree, job->search, progress->cancellable, error);
}

static void set_matches(gpointer owner, gpointer matches, gpointer unused)
{
  OpfFlameGraph *self = owner;
  g_clear_pointer(&self->matches, opf_matches_free);
  self->matches = matches;
  gtk_widget_queue_draw(self->canvas);
}

static const OpfJobKind search_job = {
    N_("Searching…"), find_matches, set_matches, free_search, (GDestroyNotify)opf_matches_free,
};

static void search(OpfFlameGraph *self)
{
  OpfJobs *jobs = opf_state_get_jobs(self->state);
  GRegex *wanted = opf_state_get_search(self->state);

  if (wanted && self->tree) {
    Search job = {opf_tree_ref(self->tree), g_regex_ref(wanted)};
    opf_jobs_start(jobs, self, &search_job, g_memdup2(&job, sizeof job));
  } else {
    opf_jobs_cancel(jobs, self, &search_job);
    set_matches(self, NULL, NULL);
  }
}

static void find_places(OpfFlameGraph *self)
{
  const char *const *zoom = opf_state_get_zoom(self->state);
  self->zoom = self->tree && zoom ? opf_tree_find_path(self->tree, zoom, NULL) : OPF_ROOT;
  self->cursor = self->tree ? find_selection(self) : OPF_NONE;
}

/* For a function that was chosen elsewhere, as by a search. */
static void unfold_cursor(OpfFlameGraph *self)
{
  guint index = opf_flame_graph_find_box(self, self->cursor);

  if (index != OPF_FLAME_NO_BOX && opf_flame_graph_box(self, index)->node != self->cursor &&
      !opf_state_get_selection(self->state)->automatic)
    opf_flame_graph_unfold(self, index);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfFlameGraph *self = view;

  find_places(self);
  if (changes & OPF_CHANGED_ZOOM)
    lay_out(self);
  if (changes & OPF_CHANGED_SEARCH)
    search(self);
  if (changes & (OPF_CHANGED_SELECTION | OPF_CHANGED_ZOOM)) {
    unfold_cursor(self);
    reveal_cursor(self);
    opf_canvas_announce(OPF_CANVAS(self->canvas));
  }
  gtk_widget_queue_draw(self->canvas);
}

void opf_flame_graph_set_tree(OpfFlameGraph *self, const OpfTree *tree)
{
  g_autoptr(OpfTree) old = self->tree;
  /* A zoom has brought more nodes, and the selection may be among them. */
  gboolean is_refined = old && tree && old->filter == tree->filter;

  /* A live update leaves the scroll position alone; anything else shows the selection. */
  if (!old || !tree || !opf_query_equal(old->filter->query, tree->filter->query) ||
      (opf_state_get_selection(self->state)->automatic && !opf_state_is_recording(self->state)))
    self->reveal_cursor = TRUE;
  self->tree = tree ? opf_tree_ref(tree) : NULL;
  if (!tree) {
    opf_id_map_clear(&self->folds->opened);
    gtk_adjustment_set_value(self->scroll, 0);
  } else if (!old || old->filter->profile != tree->filter->profile) {
    self->hues = opf_library_hues(tree);
  } else {
    opf_library_hues_fit(&self->hues, tree);
  }
  opf_id_map_clear(&self->colour_indexes);
  g_array_set_size(self->colours, 0);
  set_matches(self, NULL, NULL);
  find_places(self);
  lay_out(self);
  if (is_refined) {
    unfold_cursor(self);
    reveal_cursor(self);
  }
  search(self);
}

static void on_orientation_changed(OpfFlameGraph *self)
{
  self->icicle = g_settings_get_boolean(opf_state_get_settings(self->state), "flame-icicle");
  gtk_range_set_inverted(GTK_RANGE(self->scrollbar), !self->icicle);
  gtk_widget_queue_draw(self->canvas);
}

GtkWidget *opf_flame_graph_new(OpfState *state, const char *name)
{
  OpfFlameGraph *self = g_object_new(OPF_TYPE_FLAME_GRAPH, "visible", TRUE, NULL);

  self->state = state;
  self->canvas = opf_flame_graph_new_canvas(self, name);
  gtk_widget_set_vexpand(self->canvas, TRUE);
  gtk_box_pack_start(GTK_BOX(self), self->canvas, TRUE, TRUE, 0);
  gtk_box_pack_start(GTK_BOX(self), self->scrollbar, FALSE, FALSE, 0);

  g_signal_connect_swapped(self->canvas, "draw", G_CALLBACK(opf_flame_graph_draw), self);
  g_signal_connect_swapped(self->canvas, "size-allocate", G_CALLBACK(on_resized), self);
  g_signal_connect_swapped(self->canvas, "style-updated", G_CALLBACK(on_style_updated), self);
  g_signal_connect_object(self->scroll, "value-changed", G_CALLBACK(gtk_widget_queue_draw),
                          self->canvas, G_CONNECT_SWAPPED);
  g_signal_connect_object(opf_state_get_settings(state), "changed::flame-icicle",
                          G_CALLBACK(on_orientation_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect(self, "unfolded", G_CALLBACK(lay_out), NULL);
  opf_flame_graph_connect_input(self);
  on_orientation_changed(self);
  on_style_updated(self);
  opf_view_watch(self, state, OPF_CHANGED_ZOOM | OPF_CHANGED_SELECTION | OPF_CHANGED_SEARCH,
                 update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(OPF_FLAME_GRAPH(widget)->canvas);
}

static void opf_flame_graph_finalize(GObject *object)
{
  OpfFlameGraph *self = OPF_FLAME_GRAPH(object);

  g_clear_pointer(&self->tree, opf_tree_unref);
  g_clear_pointer(&self->matches, opf_matches_free);
  g_array_unref(self->boxes);
  opf_folds_free(self->folds);
  g_hash_table_unref(self->labels);
  opf_id_map_clear(&self->colour_indexes);
  g_array_unref(self->colours);
  G_OBJECT_CLASS(opf_flame_graph_parent_class)->finalize(object);
}

static void opf_flame_graph_class_init(OpfFlameGraphClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_flame_graph_finalize;
  GTK_WIDGET_CLASS(class)->grab_focus = grab_focus;
  gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "flamegraph");
  g_signal_new("unfolded", OPF_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
}

static void opf_flame_graph_init(OpfFlameGraph *self)
{
  self->cursor = OPF_NONE;
  self->hovered = OPF_FLAME_NO_BOX;
  self->boxes = g_array_new(FALSE, FALSE, sizeof(OpfFlameBox));
  self->folds = opf_folds_new();
  self->colours = g_array_new(FALSE, FALSE, sizeof(OpfColour));
  self->labels = g_hash_table_new_full(NULL, NULL, NULL, g_object_unref);
  self->scroll = gtk_adjustment_new(0, 0, 0, 0, 0, 0);
  self->scrollbar = gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, self->scroll);
  gtk_widget_show(self->scrollbar);
}
