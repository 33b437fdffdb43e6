#include "config.h"

#include "views/compare/compare-view.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/messages/amounts.h"
#include "present/messages/comparison-text.h"
#include "present/sheets/compare-sheet.h"
#include "query/compare/own-code.h"
#include "views/compare/change-bars.h"
#include "views/compare/source-edits-view.h"
#include "views/sheet/sheet-view.h"
#include "widgets/flame-graph.h"
#include "widgets/placeholder.h"
#include "widgets/view.h"

typedef enum {
  GRAPH_DIFFERENCE,
  GRAPH_BEFORE,
  GRAPH_AFTER,
  N_GRAPHS,
} Graph;

G_DECLARE_FINAL_TYPE(OpfCompareView, opf_compare_view, OPF, COMPARE_VIEW, GtkStack)

struct _OpfCompareView {
  GtkStack parent;
  OpfState *state;
  OpfComparison *comparison, *own;
  gboolean lacks_own_code;
  OpfSheetView *table;
  GtkWidget *graphs[N_GRAPHS];
  GtkWidget *placeholder, *pin, *run_again;
  GtkWidget *content, *pages, *legend, *table_tools, *cost, *figures, *lead, *measure_again;
  GtkWidget *edits;
  GtkBox *table_page, *difference_page, *before_box, *after_box;
  GtkLabel *headline, *baseline, *explanation, *before_title, *after_title;
};

G_DEFINE_FINAL_TYPE(OpfCompareView, opf_compare_view, GTK_TYPE_STACK)

typedef struct {
  OpfProfile *before, *after;
  OpfQuery *query;
} Request;

typedef struct {
  OpfComparison *comparison, *own;
  OpfTree *trees[N_GRAPHS];
  GPtrArray *edits; /* of OpfFileEdits */
} Result;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;

  opf_profile_unref(request->before);
  opf_profile_unref(request->after);
  opf_query_free(request->query);
}

static void free_result(gpointer data)
{
  g_autofree Result *result = data;

  g_clear_pointer(&result->comparison, opf_comparison_unref);
  g_clear_pointer(&result->own, opf_comparison_unref);
  g_clear_pointer(&result->edits, g_ptr_array_unref);
  for (Graph graph = 0; graph < N_GRAPHS; graph++)
    g_clear_pointer(&result->trees[graph], opf_tree_unref);
}

static gpointer compare(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  GCancellable *cancellable = progress->cancellable;
  OpfComparison *comparison =
      opf_comparison_new(request->before, request->after, request->query, cancellable, error);
  Result *result = g_new0(Result, 1);
  OpfTree **trees = result->trees;
  OpfSeparation separation = request->query->separation;

  result->comparison = comparison;
  if (comparison)
    result->own = opf_own_comparison_new(comparison, request->before, request->after,
                                         request->query, cancellable, error);
  if (result->own)
    trees[GRAPH_BEFORE] =
        opf_comparison_side_tree(comparison, OPF_BEFORE, separation, cancellable, error);
  if (trees[GRAPH_BEFORE])
    trees[GRAPH_AFTER] =
        opf_comparison_side_tree(comparison, OPF_AFTER, separation, cancellable, error);
  if (trees[GRAPH_AFTER])
    trees[GRAPH_DIFFERENCE] =
        opf_comparison_tree(comparison, trees[GRAPH_BEFORE], trees[GRAPH_AFTER]);
  if (trees[GRAPH_DIFFERENCE])
    result->edits = opf_find_source_edits(request->before, request->after);
  else
    g_clear_pointer(&result, free_result);
  return result;
}

/* In the order of the list that offers them. */
static const struct {
  OpfComparedCost cost;
  const char *sort_key;
} costs[] = {
    {OPF_COMPARED_OWN, "change"},
    {OPF_COMPARED_SELF, "self_change"},
    {OPF_COMPARED_TOTAL, "total_change"},
};

static void show_table(OpfCompareView *self)
{
  OpfComparedCost cost = costs[gtk_combo_box_get_active(GTK_COMBO_BOX(self->cost))].cost;
  const OpfComparison *comparison = cost == OPF_COMPARED_OWN ? self->own : self->comparison;
  g_autoptr(OpfSheet) sheet = comparison ? opf_comparison_sheet(comparison, cost) : NULL;

  opf_sheet_view_set_sheet(self->table, sheet);
}

static void on_cost_changed(OpfCompareView *self)
{
  opf_sheet_view_set_sort_key(self->table,
                              costs[gtk_combo_box_get_active(GTK_COMBO_BOX(self->cost))].sort_key);
  show_table(self);
}

static void on_page_changed(OpfCompareView *self)
{
  if (gtk_widget_in_destruction(GTK_WIDGET(self)) || !self->pages)
    return;
  GtkWidget *page = gtk_stack_get_visible_child(GTK_STACK(self->pages));
  gtk_widget_set_visible(self->table_tools, page == GTK_WIDGET(self->table_page));
  gtk_widget_set_visible(self->legend, page == GTK_WIDGET(self->difference_page));
}

static GtkWidget *new_card(const OpfComparison *comparison, const OpfFigureChange *figure)
{
  g_autofree char *title = opf_figure_title(figure);
  g_autofree char *verdict = opf_figure_verdict(comparison, figure);
  GtkWidget *label = opf_label_new(verdict, "verdict");
  GtkWidget *card = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "orientation",
                                 GTK_ORIENTATION_VERTICAL, "spacing", 2, NULL);

  g_object_set(label, "ellipsize", PANGO_ELLIPSIZE_NONE, "wrap", TRUE, "width-chars", 30,
               "max-width-chars", 30, NULL);
  opf_widget_set_class(card, "change-card", TRUE);
  gtk_container_add(GTK_CONTAINER(card), opf_label_new(title, "dim-label"));
  gtk_container_add(GTK_CONTAINER(card), label);
  gtk_box_pack_end(GTK_BOX(card), opf_change_bars_new(figure), FALSE, FALSE, 0);
  return card;
}

static void show_figures(OpfCompareView *self)
{
  const GArray *figures = self->comparison->figures;

  opf_container_clear(self->figures);
  opf_container_clear(self->lead);
  for (guint i = 0; i < figures->len; i++)
    gtk_container_add(GTK_CONTAINER(self->figures),
                      new_card(self->comparison, &g_array_index(figures, OpfFigureChange, i)));
  if (figures->len > 0)
    gtk_container_add(GTK_CONTAINER(self->lead),
                      opf_change_bars_new(opf_comparison_lead(self->comparison)));
}

static void show_line(GtkLabel *label, const char *text)
{
  gtk_label_set_text(label, text);
  gtk_widget_set_tooltip_text(GTK_WIDGET(label), text);
  gtk_widget_set_visible(GTK_WIDGET(label), *text);
}

static void show_words(OpfCompareView *self)
{
  const char *title = opf_state_get_baseline(self->state)->title;
  g_autofree char *headline = opf_comparison_headline(self->comparison);
  g_autofree char *sentence = opf_comparison_sentence(self->comparison);
  g_auto(GStrv) notes = opf_comparison_notes(self->comparison);
  g_autofree char *all_notes = g_strjoinv(" ", notes);
  g_autofree char *baseline = g_strdup_printf(_("Baseline: %s"), title ? title : "");
  g_autofree char *caption = g_strjoin("  ·  ", baseline, *notes ? all_notes : NULL, NULL);

  show_line(self->headline, *headline ? headline : _("The runs have nothing to compare"));
  show_line(self->explanation, sentence);
  show_line(self->baseline, caption);
  gtk_widget_set_visible(self->measure_again, opf_comparison_is_unsure(self->comparison));
}

static void show_side_title(GtkLabel *label, const char *format, const OpfFilter *side)
{
  g_autofree char *weight = opf_format_cost(side, side->cost.weight);
  g_autofree char *text = g_strdup_printf(format, weight);
  gtk_label_set_text(label, text);
}

/* Without code of the user's, the table opens on the self costs of all functions. */
static void choose_cost(OpfCompareView *self)
{
  gboolean lacks_own_code = !opf_comparison_has_own_code(self->comparison);

  if (lacks_own_code != self->lacks_own_code)
    gtk_combo_box_set_active(GTK_COMBO_BOX(self->cost), lacks_own_code ? 1 : 0);
  self->lacks_own_code = lacks_own_code;
}

static void show_result(OpfCompareView *self, const Result *result)
{
  g_clear_pointer(&self->comparison, opf_comparison_unref);
  self->comparison = result->comparison ? opf_comparison_ref(result->comparison) : NULL;
  g_clear_pointer(&self->own, opf_comparison_unref);
  self->own = result->own ? opf_comparison_ref(result->own) : NULL;
  for (Graph graph = 0; graph < N_GRAPHS; graph++)
    opf_flame_graph_set_tree(OPF_FLAME_GRAPH(self->graphs[graph]), result->trees[graph]);
  opf_source_edits_view_set(self->edits, result->edits);
  show_table(self);
}

static void on_compared(gpointer view, gpointer result, gpointer request)
{
  OpfCompareView *self = view;

  show_result(self, result);
  free_result(result);
  choose_cost(self);
  show_figures(self);
  show_words(self);
  show_side_title(self->before_title, _("Before: %s"), self->comparison->before);
  show_side_title(self->after_title, _("After: %s"), self->comparison->after);
  if (self->comparison->functions->len == 0 &&
      !opf_comparison_figure(self->comparison, OPF_FIGURE_SAMPLED))
    gtk_stack_set_visible_child_name(GTK_STACK(self->pages), "figures");
  gtk_stack_set_visible_child(GTK_STACK(self), self->content);
}

static void show_placeholder(OpfCompareView *self, const char *title, const char *text)
{
  const OpfDocument *document = opf_state_get_document(self->state);

  show_result(self, &(Result){0});
  opf_placeholder_set_text(OPF_PLACEHOLDER(self->placeholder), title, text);
  gtk_widget_set_visible(self->pin, !opf_state_get_baseline(self->state)->profile);
  gtk_widget_set_visible(self->run_again, document->profile && opf_document_launch(document) &&
                                              !opf_state_is_growing(self->state));
  gtk_stack_set_visible_child(GTK_STACK(self), self->placeholder);
}

static void on_failed(gpointer view, const GError *error, gpointer request)
{
  g_autofree char *message = opf_text_plain(error->message);
  show_placeholder(view, _("These runs cannot be compared"), message);
}

static const OpfJobKind compare_job = {
    N_("Comparing…"), compare, on_compared, free_request, free_result, on_failed,
};

static void update(gpointer view, OpfChanges changes)
{
  OpfCompareView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);
  const OpfDocument *baseline = opf_state_get_baseline(self->state);
  const char *path = opf_state_get_document(self->state)->path;
  OpfJobs *jobs = opf_state_get_jobs(self->state);

  if (changes == OPF_CHANGED_RECORDING && self->comparison)
    return;
  if (!filter || !baseline->profile) {
    opf_jobs_cancel(jobs, self, &compare_job);
    show_placeholder(self, _("No baseline yet"),
                     _("Pin this run as the baseline and open another, or change the program and "
                       "press F5 to run it again."));
  } else if (opf_profile_is_partly_read(opf_state_get_profile(self->state))) {
    opf_jobs_cancel(jobs, self, &compare_job);
    show_placeholder(self, _("Opening…"), NULL);
  } else if (baseline->profile == opf_state_get_profile(self->state) ||
             (path && opf_document_is_from(baseline, path))) {
    opf_jobs_cancel(jobs, self, &compare_job);
    show_placeholder(self, _("This run is the baseline"),
                     _("Open another run, or change the program and press F5 to run it again."));
  } else if (opf_state_is_growing(self->state)) {
    opf_jobs_cancel(jobs, self, &compare_job);
    show_placeholder(self, _("Still recording"),
                     _("A part of a run would look faster than the whole baseline, so the two are "
                       "compared when the recording has ended."));
  } else {
    Request request = {opf_profile_ref(baseline->profile),
                       opf_profile_ref(opf_state_get_profile(self->state)),
                       opf_query_copy(filter->query)};
    if ((changes & (OPF_CHANGED_RUN | OPF_CHANGED_BASELINE)) || !self->comparison)
      show_placeholder(self, _("Comparing…"), NULL);
    opf_jobs_start(jobs, self, &compare_job, g_memdup2(&request, sizeof request));
  }
}

static void add_graph(OpfCompareView *self, Graph graph, GtkBox *box, const char *name)
{
  self->graphs[graph] = opf_flame_graph_new(self->state, name);
  gtk_box_pack_start(box, self->graphs[graph], TRUE, TRUE, 0);
}

GtkWidget *opf_compare_view_new(OpfState *state)
{
  OpfCompareView *self = g_object_new(opf_compare_view_get_type(), NULL);

  self->state = state;
  self->table =
      opf_sheet_view_new(state, OPF_SHEET_VIEW_PAGE, _("Changed functions"), costs[0].sort_key);
  gtk_box_pack_start(self->table_page, GTK_WIDGET(self->table), TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->table_tools), opf_sheet_view_new_buttons(self->table));
  opf_widget_set_accessible_name(self->figures, _("Whole Run"));
  self->edits = opf_source_edits_view_new();
  gtk_stack_add_titled(GTK_STACK(self->pages), self->edits, "edits", _("Edits"));
  add_graph(self, GRAPH_DIFFERENCE, self->difference_page, _("Differential flame graph"));
  add_graph(self, GRAPH_BEFORE, self->before_box, _("Flame graph before"));
  add_graph(self, GRAPH_AFTER, self->after_box, _("Flame graph after"));

  self->placeholder = opf_placeholder_new(NULL, "", NULL);
  OpfPlaceholder *placeholder = OPF_PLACEHOLDER(self->placeholder);
  self->pin = opf_placeholder_add_button(placeholder, _("Pin as Baseline"), "win.pin");
  self->run_again = opf_placeholder_add_button(placeholder, _("Run Again"), "win.run-again");
  gtk_container_add(GTK_CONTAINER(self), self->placeholder);
  on_page_changed(self);
  opf_view_watch(self, state,
                 OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_BASELINE | OPF_CHANGED_TITLE |
                     OPF_CHANGED_RECORDING,
                 update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_child_focus(gtk_stack_get_visible_child(GTK_STACK(widget)), GTK_DIR_TAB_FORWARD);
}

static void opf_compare_view_finalize(GObject *object)
{
  g_clear_pointer(&OPF_COMPARE_VIEW(object)->comparison, opf_comparison_unref);
  g_clear_pointer(&OPF_COMPARE_VIEW(object)->own, opf_comparison_unref);
  G_OBJECT_CLASS(opf_compare_view_parent_class)->finalize(object);
}

static void opf_compare_view_class_init(OpfCompareViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_compare_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/compare/compare-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, content);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, pages);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, legend);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, table_tools);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, cost);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, lead);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, measure_again);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, figures);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, table_page);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, difference_page);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, before_box);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, after_box);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, headline);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, baseline);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, explanation);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, before_title);
  gtk_widget_class_bind_template_child(widget_class, OpfCompareView, after_title);
  gtk_widget_class_bind_template_callback(widget_class, on_cost_changed);
  gtk_widget_class_bind_template_callback(widget_class, on_page_changed);
}

static void opf_compare_view_init(OpfCompareView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
