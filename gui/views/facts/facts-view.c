#include "config.h"

#include "views/facts/facts-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/sheets/fact-sheet.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfFactsView, opf_facts_view, OPF, FACTS_VIEW, GtkScrolledWindow)

struct _OpfFactsView {
  GtkScrolledWindow parent;
  OpfState *state;
  GtkGrid *grid;
};

G_DEFINE_FINAL_TYPE(OpfFactsView, opf_facts_view, GTK_TYPE_SCROLLED_WINDOW)

static void add_fact(OpfFactsView *self, int row, const char *name, const char *value)
{
  g_autofree char *plain = opf_text_brief(value);
  GtkWidget *title = opf_label_new(name, "dim-label"), *label = opf_label_new(plain, NULL);

  g_object_set(title, "ellipsize", PANGO_ELLIPSIZE_NONE, "xalign", 1.0, "yalign", 0.0, NULL);
  g_object_set(label, "ellipsize", PANGO_ELLIPSIZE_NONE, "wrap", TRUE, "wrap-mode",
               PANGO_WRAP_WORD_CHAR, "selectable", TRUE, "can-focus", FALSE, "hexpand", TRUE, NULL);
  gtk_grid_attach(self->grid, title, 0, row, 1, 1);
  gtk_grid_attach(self->grid, label, 1, row, 1, 1);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfFactsView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);
  g_autoptr(OpfSheet) facts = opf_fact_sheet_new();
  int n_shown = 0;

  opf_container_clear(self->grid);
  if (filter)
    opf_fact_sheet_add_run(facts, filter, OPF_NONE, OPF_IN_TERMINAL);
  for (guint32 row = 0; row < facts->n_rows; row++)
    if (opf_sheet_row_has_values(facts, row))
      add_fact(self, n_shown++, opf_sheet_get(facts, row, 0).text,
               opf_sheet_get(facts, row, 1).text);
}

GtkWidget *opf_facts_view_new(OpfState *state)
{
  OpfFactsView *self = g_object_new(opf_facts_view_get_type(), "visible", TRUE, "hscrollbar-policy",
                                    GTK_POLICY_NEVER, NULL);

  self->state = state;
  gtk_container_add(GTK_CONTAINER(self), GTK_WIDGET(self->grid));
  opf_widget_set_accessible_name(self, _("Facts of the run"));
  opf_view_watch(self, state, OPF_CHANGED_FILTER, update);
  return GTK_WIDGET(self);
}

static void opf_facts_view_class_init(OpfFactsViewClass *class)
{
}

static void opf_facts_view_init(OpfFactsView *self)
{
  self->grid = g_object_new(GTK_TYPE_GRID, "visible", TRUE, "margin", 18, "row-spacing", 8,
                            "column-spacing", 14, NULL);
}
