#include "config.h"

#include "views/runs/runs-view.h"

#include <glib/gi18n.h>

#include "state/opening.h"
#include "state/run-groups.h"
#include "views/runs/run-editor.h"
#include "views/runs/run-row.h"
#include "widgets/menu.h"
#include "widgets/view.h"

/* Rows are made as the list is scrolled, this many at a time. */
#define BATCH 60

G_DECLARE_FINAL_TYPE(OpfRunsView, opf_runs_view, OPF, RUNS_VIEW, GtkBox)

struct _OpfRunsView {
  GtkBox parent;
  OpfState *state;
  OpfRuns *runs;
  GActionMap *actions;
  GtkListBox *list;
  GPtrArray *order; /* the runs as they are listed */
  guint n_rows;
  OpfDocument clicked; /* what the context menu is about */
};

G_DEFINE_FINAL_TYPE(OpfRunsView, opf_runs_view, GTK_TYPE_BOX)

static const OpfListedRun *run_of_row(OpfRunsView *self, GtkListBoxRow *row)
{
  return self->order->pdata[gtk_list_box_row_get_index(row)];
}

static void show_open_run(OpfRunsView *self)
{
  const OpfDocument *document = opf_state_get_document(self->state);
  const OpfListedRun *open = opf_runs_find(self->runs, document);
  gboolean is_whole = open && !open->growing;

  gtk_list_box_unselect_all(self->list);
  for (guint i = 0; i < self->n_rows; i++)
    if (self->order->pdata[i] == open)
      gtk_list_box_select_row(self->list, gtk_list_box_get_row_at_index(self->list, (int)i));
  opf_enable_action(self->actions, "pin", document->profile && !(open && open->growing));
  opf_enable_action(self->actions, "edit-run", is_whole && open->saved);
  opf_enable_action(self->actions, "trash", is_whole);
  opf_enable_action(self->actions, "save-names", document->profile && !(open && open->growing));
  opf_show_action_state(
      self->actions, "pin",
      g_variant_new_boolean(
          document->profile &&
          opf_document_is_from(opf_state_get_baseline(self->state), document->path)));
}

static void set_header(GtkListBoxRow *row, GtkListBoxRow *before, gpointer data)
{
  OpfRunsView *self = data;

  /* Rows past the end are about to go. */
  if (!self->order || gtk_list_box_row_get_index(row) >= (int)self->order->len)
    return;
  const OpfListedRun *run = run_of_row(self, row);
  gboolean leads = !before || !opf_listed_runs_share_group(run_of_row(self, before), run);
  gtk_list_box_row_set_header(row, leads ? opf_run_group_header_new(run) : NULL);
}

/* Rows stay where they can, so that the focus and the scroll position do. */
static void fill_list(OpfRunsView *self, guint wanted)
{
  const OpfProfile *baseline = opf_state_get_baseline(self->state)->profile;
  g_autoptr(OpfRepeats) before = baseline ? opf_repeats_new(baseline) : NULL;

  g_clear_pointer(&self->order, g_ptr_array_unref);
  self->order = opf_runs_list_grouped(self->runs);
  wanted = MIN(wanted, self->order->len);
  for (; self->n_rows > wanted; self->n_rows--)
    gtk_widget_destroy(
        GTK_WIDGET(gtk_list_box_get_row_at_index(self->list, (int)self->n_rows - 1)));
  for (; self->n_rows < wanted; self->n_rows++)
    gtk_list_box_insert(self->list, g_object_new(GTK_TYPE_LIST_BOX_ROW, "visible", TRUE, NULL), -1);

  for (guint i = 0; i < self->n_rows; i++) {
    GtkListBoxRow *row = gtk_list_box_get_row_at_index(self->list, (int)i);
    const OpfListedRun *run = self->order->pdata[i];
    g_autofree char *name = opf_listed_run_name(run);
    opf_container_clear(row);
    gtk_container_add(GTK_CONTAINER(row), opf_run_row_new(run, self->state, before));
    opf_widget_set_accessible_name(row, name);
    /* Screen readers do not get a list's headers. */
    g_autofree char *group = opf_listed_run_group_title(run);
    atk_object_set_description(gtk_widget_get_accessible(GTK_WIDGET(row)), group);
  }
  gtk_list_box_invalidate_headers(self->list);
  show_open_run(self);
}

static void refill(OpfRunsView *self)
{
  fill_list(self, MAX(self->n_rows, BATCH));
}

static void on_edge_reached(OpfRunsView *self, GtkPositionType edge)
{
  if (edge == GTK_POS_BOTTOM && self->n_rows < opf_runs_get_length(self->runs))
    fill_list(self, self->n_rows + BATCH);
}

static void update(gpointer view, OpfChanges changes)
{
  if (changes & (OPF_CHANGED_BASELINE | OPF_CHANGED_RECORDING))
    refill(view);
  else
    show_open_run(view);
}

static void on_row_activated(OpfRunsView *self, GtkListBoxRow *row)
{
  opf_open_run(self->state, run_of_row(self, row));
}

/* The window's actions are about the open run, and the menu's about the clicked one. */
static const OpfListedRun *subject_of(OpfRunsView *self, GSimpleAction *action)
{
  const char *name = g_action_get_name(G_ACTION(action));
  gboolean of_window = g_action_map_lookup_action(self->actions, name) == G_ACTION(action);
  return opf_runs_find(self->runs,
                       of_window ? opf_state_get_document(self->state) : &self->clicked);
}

static void pin(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfRunsView *self = data;
  const OpfListedRun *run = subject_of(self, action);

  if (run && opf_document_is_from(opf_state_get_baseline(self->state), run->document.path))
    opf_state_set_baseline(self->state, NULL);
  else if (run)
    opf_pin_run(self->state, run);
}

static void edit(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfListedRun *run = subject_of(data, action);
  if (run)
    opf_run_editor_show(GTK_WINDOW(gtk_widget_get_toplevel(data)), OPF_RUNS_VIEW(data)->runs, run);
}

static void trash(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfListedRun *run = subject_of(data, action);
  if (run)
    opf_runs_remove(OPF_RUNS_VIEW(data)->runs, run);
}

/* Another's file is never written over. */
static void save_names(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfRunsView *self = data;
  const OpfListedRun *run = subject_of(self, action);

  if (run && run->saved)
    opf_runs_rewrite(self->runs, opf_state_get_document(self->state));
  else
    g_action_group_activate_action(G_ACTION_GROUP(self->actions), "save",
                                   g_variant_new_boolean(TRUE));
}

static gboolean pop_up_menu(OpfRunsView *self, GtkListBoxRow *row, const GdkRectangle *area)
{
  const OpfListedRun *run = row ? run_of_row(self, row) : NULL;
  if (!run || run->growing)
    return GDK_EVENT_PROPAGATE;

  g_autoptr(GMenu) menu = g_menu_new();
  gboolean pinned = opf_document_is_from(opf_state_get_baseline(self->state), run->document.path);
  opf_document_set(&self->clicked, &run->document);
  g_menu_append(menu, pinned ? _("Un_pin Baseline") : _("_Pin as Baseline"), "run.pin");
  if (run->saved)
    g_menu_append(menu, _("_Rename or Add Notes…"), "run.edit-run");
  g_menu_append(menu, run->saved ? _("Move to _Trash") : _("_Close"), "run.trash");
  opf_menu_popup(self->list, G_MENU_MODEL(menu), area);
  return GDK_EVENT_STOP;
}

static gboolean on_button(OpfRunsView *self, const GdkEvent *event)
{
  return gdk_event_triggers_context_menu(event) &&
         pop_up_menu(self, gtk_list_box_get_row_at_y(self->list, (int)event->button.y), NULL);
}

static gboolean on_key(OpfRunsView *self, const GdkEventKey *event)
{
  GtkWidget *row = gtk_container_get_focus_child(GTK_CONTAINER(self->list));
  GdkRectangle area;

  if (!row || !(event->keyval == GDK_KEY_Menu ||
                (event->keyval == GDK_KEY_F10 && (event->state & GDK_SHIFT_MASK))))
    return GDK_EVENT_PROPAGATE;
  gtk_widget_get_allocation(row, &area);
  return pop_up_menu(self, GTK_LIST_BOX_ROW(row), &area);
}

GtkWidget *opf_runs_view_new(OpfState *state, OpfRuns *runs, GActionMap *actions)
{
  static const GActionEntry entries[] = {{"edit-run", edit}, {"trash", trash}};
  OpfRunsView *self = g_object_new(opf_runs_view_get_type(), NULL);
  g_autoptr(GSimpleActionGroup) menu_actions = g_simple_action_group_new();

  self->state = state;
  self->runs = runs;
  self->actions = actions;
  opf_add_actions(actions, entries, self);
  g_action_map_add_action_entries(actions, &(GActionEntry){"pin", pin, NULL, "false"}, 1, self);
  g_action_map_add_action_entries(actions, &(GActionEntry){"save-names", save_names}, 1, self);
  opf_add_actions(menu_actions, entries, self);
  g_action_map_add_action_entries(G_ACTION_MAP(menu_actions), &(GActionEntry){"pin", pin}, 1, self);
  gtk_widget_insert_action_group(GTK_WIDGET(self), "run", G_ACTION_GROUP(menu_actions));
  gtk_list_box_set_header_func(self->list, set_header, self, NULL);
  /* A hidden list does not renew its headers. */
  g_signal_connect(self->list, "map", G_CALLBACK(gtk_list_box_invalidate_headers), NULL);
  g_signal_connect_object(runs, "changed", G_CALLBACK(refill), self, G_CONNECT_SWAPPED);
  opf_view_watch_always(self, state, OPF_CHANGED_RUN | OPF_CHANGED_BASELINE | OPF_CHANGED_RECORDING,
                        update);
  return GTK_WIDGET(self);
}

/* The runs may be gone by the time that the rows are. */
static void opf_runs_view_destroy(GtkWidget *widget)
{
  g_clear_pointer(&OPF_RUNS_VIEW(widget)->order, g_ptr_array_unref);
  OPF_RUNS_VIEW(widget)->n_rows = 0;
  GTK_WIDGET_CLASS(opf_runs_view_parent_class)->destroy(widget);
}

static void opf_runs_view_finalize(GObject *object)
{
  opf_document_set(&OPF_RUNS_VIEW(object)->clicked, NULL);
  G_OBJECT_CLASS(opf_runs_view_parent_class)->finalize(object);
}

static void opf_runs_view_class_init(OpfRunsViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_runs_view_finalize;
  widget_class->destroy = opf_runs_view_destroy;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/runs/runs-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfRunsView, list);
  gtk_widget_class_bind_template_callback(widget_class, on_edge_reached);
  gtk_widget_class_bind_template_callback(widget_class, on_row_activated);
  gtk_widget_class_bind_template_callback(widget_class, on_button);
  gtk_widget_class_bind_template_callback(widget_class, on_key);
}

static void opf_runs_view_init(OpfRunsView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
