#include "config.h"

#include "views/marks/marks-view.h"

#include <glib/gi18n.h>

#include "base/units.h"
#include "present/sheets/mark-sheets.h"
#include "views/marks/frame-chart.h"
#include "views/sheet/sheet-view.h"
#include "widgets/view.h"

/* The time that is shown on each side of a mark that has no length. */
#define AROUND_A_MOMENT (10 * (guint64)OPF_NS_PER_MS)

typedef enum {
  SUMMARY,
  EVERY_MARK,
  FRAMES,
  COUNTERS,
  LOG,
  N_TABLES
} Table;

static const struct {
  const char *title;
  OpfSheet *(*make)(const OpfMarks *marks);
} tables[N_TABLES] = {
    {N_("By Name"), opf_mark_summary_sheet_new},
    {N_("Every Mark"), opf_mark_list_sheet_new},
    /* Translators: those on the screen. */
    {N_("Every Frame"), opf_frame_sheet_new},
    {N_("The Program’s Counters"), opf_mark_counter_sheet_new},
    {N_("Log Lines"), opf_log_sheet_new},
};

G_DECLARE_FINAL_TYPE(OpfMarksView, opf_marks_view, OPF, MARKS_VIEW, GtkBox)

struct _OpfMarksView {
  GtkBox parent;
  OpfState *state;
  OpfSheetView *table;
  OpfFrameChart *chart;
  GtkWidget *frames, *headline, *detail, *late, *bar, *choice, *samples, *worst;
  OpfMarks *marks;
  OpfQuery *shown_query; /* without its choice of spans */
  Table offered[N_TABLES], shown;
  guint n_offered;
  gboolean is_filling;
};

G_DEFINE_FINAL_TYPE(OpfMarksView, opf_marks_view, GTK_TYPE_BOX)

static gboolean has_rows(const OpfMarks *marks, Table table)
{
  return (table == FRAMES     ? marks->frames->len
          : table == COUNTERS ? marks->counters->len
          : table == LOG      ? marks->log_lines->len
                              : marks->marks->len) > 0;
}

static void show_table(OpfMarksView *self)
{
  g_autoptr(OpfSheet) sheet = self->marks ? tables[self->shown].make(self->marks) : NULL;
  opf_sheet_view_set_sheet(self->table, sheet);
}

static void on_table_chosen(OpfMarksView *self)
{
  int index = gtk_combo_box_get_active(GTK_COMBO_BOX(self->choice));

  if (self->is_filling || index < 0)
    return;
  self->shown = self->offered[index];
  show_table(self);
}

/* The list changes only when it must, as it may be open during a recording. */
static void offer_tables(OpfMarksView *self)
{
  Table offered[N_TABLES] = {SUMMARY};
  guint n_offered = 0, active = 0;

  for (Table table = 0; table < N_TABLES; table++) {
    if (!has_rows(self->marks, table))
      continue;
    active = table == self->shown ? n_offered : active;
    offered[n_offered++] = table;
  }
  n_offered = MAX(n_offered, 1);
  self->is_filling = TRUE;
  if (n_offered != self->n_offered || memcmp(offered, self->offered, sizeof offered) != 0) {
    gtk_combo_box_text_remove_all(GTK_COMBO_BOX_TEXT(self->choice));
    for (guint i = 0; i < n_offered; i++)
      gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(self->choice), _(tables[offered[i]].title));
  }
  gtk_combo_box_set_active(GTK_COMBO_BOX(self->choice), (int)active);
  self->is_filling = FALSE;
  memcpy(self->offered, offered, sizeof offered);
  self->n_offered = n_offered;
  self->shown = offered[active];
}

static void show_frames(OpfMarksView *self)
{
  const OpfMarks *marks = self->marks;

  opf_frame_chart_set_marks(self->chart, marks);
  gtk_widget_set_visible(self->frames, marks && marks->frames->len > 0);
  if (!gtk_widget_get_visible(self->frames))
    return;

  g_autofree char *headline = opf_frames_headline(marks);
  g_autofree char *detail = opf_frames_detail(marks);
  gtk_label_set_text(GTK_LABEL(self->headline), headline);
  gtk_label_set_text(GTK_LABEL(self->detail), detail);
  gtk_widget_set_visible(self->late, marks->frame_summary.n_late > 0);
}

/* Takes `marks`, which may be NULL. */
static void show_marks(gpointer view, gpointer marks, gpointer filter)
{
  OpfMarksView *self = view;

  g_clear_pointer(&self->marks, opf_marks_unref);
  self->marks = marks;
  if (marks)
    offer_tables(self);
  show_frames(self);
  show_table(self);
}

static gpointer find_marks(gpointer filter, const OpfProgress *progress, GError **error)
{
  return opf_marks_new(filter, 0);
}

static const OpfJobKind marks_job = {
    N_("Listing the marks…"),        find_marks, show_marks, (GDestroyNotify)opf_filter_unref,
    (GDestroyNotify)opf_marks_unref,
};

static void update(gpointer view, OpfChanges changes)
{
  OpfMarksView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &marks_job);
    show_marks(self, NULL, NULL);
  }
  if (!filter)
    return;

  /* Choosing a row changes the filter, which must leave the table as it is. */
  g_autoptr(OpfQuery) query = opf_query_copy(filter->query);
  opf_query_set_inside(query, NULL);
  if (!(changes & OPF_CHANGED_PROFILE) && self->shown_query &&
      opf_query_equal(query, self->shown_query))
    return;
  g_clear_pointer(&self->shown_query, opf_query_free);
  self->shown_query = g_steal_pointer(&query);
  opf_jobs_start(opf_state_get_jobs(self->state), self, &marks_job, opf_filter_ref(filter));
}

/* NULL if the row is none, or a counter. */
static const OpfSpan *mark_at_cursor(OpfMarksView *self)
{
  const OpfSheet *sheet = opf_sheet_view_get_sheet(self->table);
  guint32 row = opf_sheet_view_get_cursor(self->table);

  return sheet && self->marks && row < sheet->n_rows ? opf_sheet_get_mark(sheet, row) : NULL;
}

/* Whether the cursor is on all marks of one name, and they have a length. */
static gboolean is_on_name(OpfMarksView *self)
{
  const OpfSpan *mark = mark_at_cursor(self);
  return mark && self->shown == SUMMARY && opf_mark_duration(mark) > 0;
}

static void show_buttons(OpfMarksView *self)
{
  gtk_widget_set_visible(self->samples, self->shown != COUNTERS);
  gtk_widget_set_visible(self->worst, self->shown == SUMMARY);
  gtk_widget_set_sensitive(self->samples, self->shown == SUMMARY ? is_on_name(self)
                                                                 : mark_at_cursor(self) != NULL);
  gtk_widget_set_sensitive(self->worst, is_on_name(self));
}

static void keep_inside(OpfMarksView *self, const OpfSpanChoice *choice)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));

  opf_query_set_inside(query, choice);
  opf_state_set_query(self->state, query);
  opf_widget_activate_action(self, "win.page::flame");
}

static void go_to_mark(OpfMarksView *self, const OpfSpan *mark)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));
  guint64 start = (guint64)opf_mark_start(self->marks, mark);
  guint64 margin = opf_mark_duration(mark) > 0 ? 0 : AROUND_A_MOMENT;

  query->from = start - MIN(start, margin);
  query->to = start + opf_mark_duration(mark) + margin;
  opf_query_set_inside(query, NULL);
  opf_state_set_query(self->state, query);
  opf_widget_activate_action(self, "win.page::flame");
}

static void on_samples_clicked(OpfMarksView *self)
{
  const OpfSpan *mark = mark_at_cursor(self);

  if (is_on_name(self))
    keep_inside(self, &(OpfSpanChoice){mark->kind, mark->group, mark->name});
  else if (mark && self->shown != SUMMARY)
    go_to_mark(self, mark);
}

static void on_worst_clicked(OpfMarksView *self)
{
  if (is_on_name(self))
    go_to_mark(self, mark_at_cursor(self));
}

static void on_late_clicked(OpfMarksView *self)
{
  keep_inside(self,
              &(OpfSpanChoice){OPF_SPAN_FRAME, .longer_than = self->marks->frame_summary.budget});
}

GtkWidget *opf_marks_view_new(OpfState *state)
{
  OpfMarksView *self = g_object_new(opf_marks_view_get_type(), NULL);

  self->state = state;
  self->chart = opf_frame_chart_new();
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_TABLE, _("Marks"), NULL);
  g_signal_connect_swapped(self->chart, "chosen", G_CALLBACK(go_to_mark), self);
  g_signal_connect_swapped(self->table, "changed", G_CALLBACK(show_buttons), self);
  g_signal_connect_swapped(self->table, "cursor-moved", G_CALLBACK(show_buttons), self);
  gtk_container_add(GTK_CONTAINER(self->frames), GTK_WIDGET(self->chart));
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->table), TRUE, TRUE, 0);
  gtk_box_pack_end(GTK_BOX(self->bar), opf_sheet_view_new_buttons(self->table), FALSE, FALSE, 0);
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER, update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_MARKS_VIEW(widget)->table));
}

static void opf_marks_view_finalize(GObject *object)
{
  OpfMarksView *self = OPF_MARKS_VIEW(object);

  g_clear_pointer(&self->marks, opf_marks_unref);
  g_clear_pointer(&self->shown_query, opf_query_free);
  G_OBJECT_CLASS(opf_marks_view_parent_class)->finalize(object);
}

static void opf_marks_view_class_init(OpfMarksViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_marks_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/marks/marks-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfMarksView, frames);
  gtk_widget_class_bind_template_child(widget_class, OpfMarksView, headline);
  gtk_widget_class_bind_template_child(widget_class, OpfMarksView, detail);
  gtk_widget_class_bind_template_child(widget_class, OpfMarksView, late);
  gtk_widget_class_bind_template_child(widget_class, OpfMarksView, bar);
  gtk_widget_class_bind_template_child(widget_class, OpfMarksView, choice);
  gtk_widget_class_bind_template_child(widget_class, OpfMarksView, samples);
  gtk_widget_class_bind_template_child(widget_class, OpfMarksView, worst);
  gtk_widget_class_bind_template_callback(widget_class, on_table_chosen);
  gtk_widget_class_bind_template_callback(widget_class, on_samples_clicked);
  gtk_widget_class_bind_template_callback(widget_class, on_worst_clicked);
  gtk_widget_class_bind_template_callback(widget_class, on_late_clicked);
}

static void opf_marks_view_init(OpfMarksView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
