#include "config.h"

#include "dialogs/target/process-list.h"

#include <glib/gi18n.h>

#include "access/processes.h"
#include "base/text.h"
#include "present/messages/amounts.h"
#include "widgets/view.h"

/* The first list has each process's average over its life, so the second follows soon. */
#define FIRST_REFRESH_MS 400
#define REFRESH_MS 2000
/* Of a command line, which can hold a class path of megabytes. */
#define SHOWN_CHARACTERS 400

/* As in process-list.ui. */
enum {
  COLUMN_CHOSEN,
  COLUMN_NAME,
  COLUMN_PID,
  COLUMN_USER,
  COLUMN_CPU,
  COLUMN_COMMAND,
  COLUMN_CPU_ORDER,
  COLUMN_LOCKED,
  COLUMN_TOOLTIP,
};

typedef struct {
  GtkTreeIter iter;
  guint64 start; /* tells a process from an earlier one with its pid */
  char *name, *command;
  char *searched; /* all of its texts, folded */
  gboolean kernel_thread, chosen;
  guint listing; /* the last one that had it */
} Row;

struct _OpfProcessList {
  GtkBox parent;
  GtkWidget *search, *table, *pages;
  GtkListStore *store;
  GtkTreeModel *matching, *sorted;
  OpfJobs *jobs;
  GHashTable *rows; /* Row by pid */
  GPtrArray *processes;
  GStrv words;
  guint listing, timer;
  gboolean pointed_at;
};

G_DEFINE_FINAL_TYPE(OpfProcessList, opf_process_list, GTK_TYPE_BOX)

static guint changed_signal;

static void row_free(gpointer data)
{
  Row *row = data;

  g_free(row->name);
  g_free(row->command);
  g_free(row->searched);
  g_free(row);
}

static Row *row_at(OpfProcessList *self, GtkTreeModel *model, GtkTreeIter *iter)
{
  guint pid;

  gtk_tree_model_get(model, iter, COLUMN_PID, &pid, -1);
  return g_hash_table_lookup(self->rows, GUINT_TO_POINTER(pid));
}

/* What is checked never hides. The kernel's many threads show only to those who search. */
static gboolean row_matches(GtkTreeModel *model, GtkTreeIter *iter, gpointer data)
{
  OpfProcessList *self = data;
  const Row *row = row_at(self, model, iter);

  if (!row || row->chosen)
    return row != NULL;
  for (guint i = 0; self->words[i]; i++)
    if (!strstr(row->searched, self->words[i]))
      return FALSE;
  return self->words[0] || !row->kernel_thread;
}

static void show_table_or_placeholder(OpfProcessList *self)
{
  gboolean empty = self->processes && gtk_tree_model_iter_n_children(self->sorted, NULL) == 0;
  gtk_stack_set_visible_child_name(GTK_STACK(self->pages), empty ? "empty" : "table");
}

/* A process changes its name and its command when it runs another program. */
static void describe(OpfProcessList *self, Row *row, const OpfRunningProcess *process)
{
  g_autofree char *name = opf_text_plain(process->name);

  if (g_strcmp0(name, row->name) == 0 && g_strcmp0(process->command, row->command) == 0)
    return;

  g_autofree char *user = opf_text_plain(process->user);
  g_autofree char *command = opf_text_plain(process->command);
  g_autofree char *all = g_strdup_printf("%s %u %s %s", name, process->pid, user, command);
  g_autofree char *shown =
      g_utf8_substring(command, 0, MIN(g_utf8_strlen(command, -1), SHOWN_CHARACTERS));
  g_autofree char *tooltip = *shown ? g_markup_escape_text(shown, -1) : NULL;

  g_free(row->name);
  g_free(row->command);
  g_free(row->searched);
  row->name = g_steal_pointer(&name);
  row->command = g_strdup(process->command);
  row->searched = g_utf8_casefold(all, -1);
  gtk_list_store_set(self->store, &row->iter, COLUMN_NAME, row->name, COLUMN_PID, process->pid,
                     COLUMN_USER, user, COLUMN_COMMAND, shown, COLUMN_TOOLTIP, tooltip,
                     COLUMN_LOCKED, !process->own && geteuid() != 0, -1);
}

static void show_cpu_use(OpfProcessList *self, Row *row, double use)
{
  g_autofree char *text = opf_format_share(use, 1);
  g_autofree char *old_text = NULL;
  double order;

  gtk_tree_model_get(GTK_TREE_MODEL(self->store), &row->iter, COLUMN_CPU, &old_text,
                     COLUMN_CPU_ORDER, &order, -1);
  /* No row slips away under the pointer. The busiest come first in ascending order, which is what
   * the first click on a column gives. */
  double new_order = self->pointed_at ? order : -use;
  if (g_strcmp0(text, old_text) != 0 || new_order != order)
    gtk_list_store_set(self->store, &row->iter, COLUMN_CPU, text, COLUMN_CPU_ORDER, new_order, -1);
}

static void forget_ended(OpfProcessList *self)
{
  GHashTableIter rows;
  gboolean choice_changed = FALSE;
  Row *row;

  g_hash_table_iter_init(&rows, self->rows);
  while (g_hash_table_iter_next(&rows, NULL, (gpointer *)&row))
    if (row->listing != self->listing) {
      choice_changed |= row->chosen;
      gtk_list_store_remove(self->store, &row->iter);
      g_hash_table_iter_remove(&rows);
    }
  if (choice_changed)
    g_signal_emit(self, changed_signal, 0);
}

static void take_listing(OpfProcessList *self, const GPtrArray *processes)
{
  self->listing++;
  for (guint i = 0; i < processes->len; i++) {
    const OpfRunningProcess *process = processes->pdata[i];
    Row *row = g_hash_table_lookup(self->rows, GUINT_TO_POINTER(process->pid));
    if (row && row->start == process->start)
      row->listing = self->listing;
  }
  forget_ended(self);

  for (guint i = 0; i < processes->len; i++) {
    const OpfRunningProcess *process = processes->pdata[i];
    Row *row = g_hash_table_lookup(self->rows, GUINT_TO_POINTER(process->pid));
    if (!row) {
      row = g_new(Row, 1);
      *row = (Row){.start = process->start,
                   .kernel_thread = process->kernel_thread,
                   .listing = self->listing};
      gtk_list_store_append(self->store, &row->iter);
      g_hash_table_insert(self->rows, GUINT_TO_POINTER(process->pid), row);
    }
    describe(self, row, process);
    show_cpu_use(self, row, process->cpu_use);
  }
}

static gboolean refresh(gpointer data);

static gpointer list_processes(gpointer earlier, const OpfProgress *progress, GError **error)
{
  return opf_processes_list(earlier);
}

static void show_processes(gpointer owner, gpointer processes, gpointer earlier)
{
  OpfProcessList *self = owner;
  GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->table));
  gboolean at_top = gtk_adjustment_get_value(scroll) == 0;

  g_clear_pointer(&self->processes, g_ptr_array_unref);
  self->processes = processes;
  take_listing(self, processes);
  show_table_or_placeholder(self);
  /* The table would follow the row that was on top to its new place. */
  if (at_top && gtk_widget_get_realized(self->table))
    gtk_tree_view_scroll_to_point(GTK_TREE_VIEW(self->table), -1, 0);
  self->timer = g_timeout_add(self->listing == 1 ? FIRST_REFRESH_MS : REFRESH_MS, refresh, self);
}

static const OpfJobKind listing_job = {
    .work = list_processes,
    .done = show_processes,
    .free_input = (GDestroyNotify)g_ptr_array_unref,
    .free_result = (GDestroyNotify)g_ptr_array_unref,
};

static gboolean refresh(gpointer data)
{
  OpfProcessList *self = data;

  self->timer = 0;
  opf_jobs_start(self->jobs, self, &listing_job,
                 self->processes ? g_ptr_array_ref(self->processes) : g_ptr_array_new());
  return G_SOURCE_REMOVE;
}

static void on_map(OpfProcessList *self)
{
  refresh(self);
}

static void on_unmap(OpfProcessList *self)
{
  self->pointed_at = FALSE;
  g_clear_handle_id(&self->timer, g_source_remove);
  opf_jobs_cancel(self->jobs, self, &listing_job);
}

static gboolean on_crossing(OpfProcessList *self, const GdkEventCrossing *event)
{
  self->pointed_at = event->type == GDK_ENTER_NOTIFY;
  return GDK_EVENT_PROPAGATE;
}

static void toggle(OpfProcessList *self, Row *row)
{
  row->chosen = !row->chosen;
  gtk_list_store_set(self->store, &row->iter, COLUMN_CHOSEN, row->chosen, -1);
  show_table_or_placeholder(self);
  g_signal_emit(self, changed_signal, 0);
}

static void on_row_activated(OpfProcessList *self, GtkTreePath *path)
{
  GtkTreeIter iter;

  if (gtk_tree_model_get_iter(self->sorted, &iter, path))
    toggle(self, row_at(self, self->sorted, &iter));
}

static void on_search_changed(OpfProcessList *self)
{
  g_autofree char *folded = g_utf8_casefold(gtk_entry_get_text(GTK_ENTRY(self->search)), -1);

  g_strfreev(self->words);
  self->words = g_strsplit(g_strstrip(folded), " ", -1);
  gtk_tree_model_filter_refilter(GTK_TREE_MODEL_FILTER(self->matching));
  show_table_or_placeholder(self);
}

/* Enter checks the first match that is not checked yet. */
static void on_search_activated(OpfProcessList *self)
{
  GtkTreeIter iter;

  for (gboolean more = gtk_tree_model_get_iter_first(self->sorted, &iter); more;
       more = gtk_tree_model_iter_next(self->sorted, &iter)) {
    Row *row = row_at(self, self->sorted, &iter);
    if (!row->chosen) {
      toggle(self, row);
      return;
    }
  }
}

OpfProcessList *opf_process_list_new(OpfJobs *jobs)
{
  OpfProcessList *self = g_object_new(OPF_TYPE_PROCESS_LIST, NULL);
  self->jobs = jobs;
  return self;
}

GArray *opf_process_list_get_chosen(OpfProcessList *self)
{
  GArray *pids = g_array_new(FALSE, FALSE, sizeof(guint32));

  for (guint i = 0; self->processes && i < self->processes->len; i++) {
    const OpfRunningProcess *process = self->processes->pdata[i];
    const Row *row = g_hash_table_lookup(self->rows, GUINT_TO_POINTER(process->pid));
    if (row && row->chosen)
      g_array_append_val(pids, process->pid);
  }
  return pids;
}

const char *opf_process_list_get_name(OpfProcessList *self, guint32 pid)
{
  const Row *row = g_hash_table_lookup(self->rows, GUINT_TO_POINTER(pid));
  return row ? row->name : NULL;
}

void opf_process_list_focus_search(OpfProcessList *self)
{
  gtk_widget_grab_focus(self->search);
}

static void opf_process_list_finalize(GObject *object)
{
  OpfProcessList *self = OPF_PROCESS_LIST(object);

  g_hash_table_unref(self->rows);
  g_clear_pointer(&self->processes, g_ptr_array_unref);
  g_strfreev(self->words);
  G_OBJECT_CLASS(opf_process_list_parent_class)->finalize(object);
}

static void opf_process_list_class_init(OpfProcessListClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_process_list_finalize;
  changed_signal = g_signal_new("changed", OPF_TYPE_PROCESS_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("dialogs/target/process-list.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfProcessList, search);
  gtk_widget_class_bind_template_child(widget_class, OpfProcessList, table);
  gtk_widget_class_bind_template_child(widget_class, OpfProcessList, pages);
  gtk_widget_class_bind_template_child(widget_class, OpfProcessList, store);
  gtk_widget_class_bind_template_child(widget_class, OpfProcessList, matching);
  gtk_widget_class_bind_template_child(widget_class, OpfProcessList, sorted);
  gtk_widget_class_bind_template_callback(widget_class, on_map);
  gtk_widget_class_bind_template_callback(widget_class, on_unmap);
  gtk_widget_class_bind_template_callback(widget_class, on_crossing);
  gtk_widget_class_bind_template_callback(widget_class, on_row_activated);
  gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
}

static void opf_process_list_init(OpfProcessList *self)
{
  self->rows = g_hash_table_new_full(NULL, NULL, NULL, row_free);
  self->words = g_new0(char *, 1);
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_tree_model_filter_set_visible_func(GTK_TREE_MODEL_FILTER(self->matching), row_matches, self,
                                         NULL);
  gtk_tree_sortable_set_sort_column_id(GTK_TREE_SORTABLE(self->sorted), COLUMN_CPU_ORDER,
                                       GTK_SORT_ASCENDING);
  opf_widget_set_accessible_name(self->search, _("Search processes"));
  opf_widget_set_accessible_name(self->table, _("Running processes"));
}
