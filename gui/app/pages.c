#include "config.h"

#include "app/pages.h"

#include <glib/gi18n.h>

#include "query/marks/marks.h"
#include "views/boot/boot-view.h"
#include "views/call-tree/call-tree-view.h"
#include "views/compare/compare-view.h"
#include "views/counters/counters-view.h"
#include "views/facts/facts-view.h"
#include "views/filter/samples-guard.h"
#include "views/flame/flame-view.h"
#include "views/functions/functions-view.h"
#include "views/latency/latency-view.h"
#include "views/marks/marks-view.h"
#include "views/memory/memory-view.h"
#include "views/modules/modules-view.h"
#include "views/output/output-view.h"
#include "views/processes/processes-view.h"
#include "views/stalls/stalls-view.h"
#include "views/time-chart/time-chart-view.h"
#include "views/waits/waits-view.h"
#include "widgets/view.h"

/* Counters are read when the run ends. Until then, only its options tell what kind it is. */
static gboolean only_counts(OpfState *state)
{
  const OpfProfile *profile = opf_state_get_profile(state);
  return profile->n_events == 0 &&
         (profile->n_counters > 0 ||
          (opf_state_is_recording(state) && opf_state_get_options(state)->count_only));
}

static gboolean has_counters(OpfState *state, GtkWidget *view)
{
  return opf_state_get_profile(state)->n_counters > 0;
}

static gboolean has_processes(OpfState *state, GtkWidget *view)
{
  const OpfProfile *profile = opf_state_get_profile(state);
  return profile->n_processes > MAX(profile->n_runs, 1) && profile->end > profile->start;
}

static gboolean has_modules(OpfState *state, GtkWidget *view)
{
  const OpfProfile *profile = opf_state_get_profile(state);
  return profile->n_modules > 1 || (profile->n_modules == 1 && *profile->modules[0].path);
}

static gboolean has_waits(OpfState *state, GtkWidget *view)
{
  return opf_waits_are_notable(opf_state_get_findings(state)->waits);
}

static gboolean has_marks(OpfState *state, GtkWidget *view)
{
  return opf_profile_has_marks(opf_state_get_profile(state));
}

static gboolean has_baseline(OpfState *state, GtkWidget *view)
{
  return opf_state_get_baseline(state)->profile != NULL;
}

static gboolean has_output(OpfState *state, GtkWidget *view)
{
  return opf_output_view_has_transcript(OPF_OUTPUT_VIEW(view));
}

/* A new page is one row here. Neighbours with the same `group` share a tab of that title. */
static const struct {
  const char *name, *group, *title;
  GtkWidget *(*create)(OpfState *state);
  gboolean shows_stacks;                                 /* so it needs samples */
  gboolean (*applies)(OpfState *state, GtkWidget *view); /* NULL if it always does */
  gboolean adds_waits; /* so it may have something to show when no sample passes the filter */
} kinds[] = {
    {"flame", NULL, N_("Flame Graph"), opf_flame_view_new, TRUE},
    {"time-chart", NULL, N_("Time Chart"), opf_time_chart_view_new, TRUE,
     opf_time_chart_view_applies, TRUE},
    {"functions", N_("Functions"), N_("List"), opf_functions_view_new, TRUE},
    {"call-tree", N_("Functions"), N_("Call Tree"), opf_call_tree_view_new, TRUE},
    {"memory", NULL, N_("Memory"), opf_memory_view_new, TRUE, opf_memory_view_applies, TRUE},
    {"stalls", NULL, N_("Stalls"), opf_stalls_view_new, TRUE, opf_stalls_view_applies, TRUE},
    {"latency", NULL, N_("Latency"), opf_latency_view_new, FALSE, opf_latency_view_applies},
    {"waits", NULL, N_("Waits"), opf_waits_view_new, TRUE, has_waits},
    {"marks", NULL, N_("Marks"), opf_marks_view_new, FALSE, has_marks},
    {"boot", NULL, N_("Boot"), opf_boot_view_new, FALSE, opf_boot_view_applies},
    {"processes", NULL, N_("Processes"), opf_processes_view_new, FALSE, has_processes},
    {"compare", NULL, N_("Compare"), opf_compare_view_new, FALSE, has_baseline},
    {"facts", N_("Details"), N_("Summary"), opf_facts_view_new},
    {"output", N_("Details"), N_("Output"), opf_output_view_new, FALSE, has_output},
    {"counters", N_("Details"), N_("Counters"), opf_counters_view_new, FALSE, has_counters},
    {"modules", N_("Details"), N_("Modules"), opf_modules_view_new, FALSE, has_modules},
};

#define N_PAGES ((int)G_N_ELEMENTS(kinds))

typedef struct {
  GtkWidget *view, *box;
  GtkNotebook *holder; /* the outer notebook, or the group's */
  int tab;             /* in the outer one */
} Page;

struct OpfPages {
  OpfState *state;
  GtkNotebook *notebook;
  gpointer data;
  Page pages[N_PAGES];
  gboolean only_counted, had_heap; /* the run that is shown */
};

static int find_page(const char *name)
{
  for (int i = 0; i < N_PAGES; i++)
    if (g_str_equal(kinds[i].name, name))
      return i;
  g_return_val_if_reached(0);
}

static gboolean is_in_front(const Page *page)
{
  return gtk_notebook_get_current_page(page->holder) ==
         gtk_notebook_page_num(page->holder, page->box);
}

static int find_current(const OpfPages *self)
{
  for (int i = 0; i < N_PAGES; i++)
    if (self->pages[i].tab == gtk_notebook_get_current_page(self->notebook) &&
        is_in_front(&self->pages[i]))
      return i;
  return 0;
}

const char *opf_pages_get_current(const OpfPages *self)
{
  return kinds[find_current(self)].name;
}

gboolean opf_pages_show_stacks(const OpfPages *self)
{
  return kinds[find_current(self)].shows_stacks;
}

GtkWidget *opf_pages_get_view(const OpfPages *self, const char *name)
{
  return self->pages[find_page(name)].view;
}

void opf_pages_go_to(OpfPages *self, const char *name)
{
  const Page *page = &self->pages[find_page(name)];

  gtk_widget_show(page->box);
  gtk_widget_show(gtk_notebook_get_nth_page(self->notebook, page->tab));
  gtk_notebook_set_current_page(page->holder, gtk_notebook_page_num(page->holder, page->box));
  gtk_notebook_set_current_page(self->notebook, page->tab);
}

/* A run that only counts opens on its counters, and the next that has samples on its graph. The
 * first with allocations opens on its heap. */
static void follow_kind_of_run(OpfPages *self)
{
  gboolean counted = only_counts(self->state);
  gboolean was_on_counters = find_current(self) == find_page("counters");

  if (counted && opf_pages_show_stacks(self))
    opf_pages_go_to(self, "counters");
  for (int i = 0; i < N_PAGES; i++)
    if (kinds[i].shows_stacks && !kinds[i].applies)
      gtk_widget_set_visible(gtk_notebook_get_nth_page(self->notebook, self->pages[i].tab),
                             !counted);
  if (!counted && self->only_counted && was_on_counters)
    opf_pages_go_to(self, "flame");
  self->only_counted = counted;

  gboolean has_heap = opf_memory_view_applies(self->state, NULL);
  if (has_heap && !self->had_heap && find_current(self) == find_page("flame"))
    opf_pages_go_to(self, "memory");
  self->had_heap = has_heap;
}

void opf_pages_update(OpfPages *self, OpfChanges changes)
{
  if (!opf_state_get_findings(self->state))
    return;
  if (changes & (OPF_CHANGED_RUN | OPF_CHANGED_PROFILE))
    follow_kind_of_run(self);
  if ((changes & OPF_CHANGED_RUN) && opf_boot_view_applies(self->state, NULL))
    opf_pages_go_to(self, "boot");
  for (int i = 0; i < N_PAGES; i++) {
    if (!kinds[i].applies)
      continue;
    const Page *page = &self->pages[i];
    gboolean is_current = find_current(self) == i;
    /* A filter takes no page away, and only another run takes the one that is being read. */
    gboolean stays =
        gtk_widget_get_visible(page->box) &&
        !(changes & (is_current ? OPF_CHANGED_RUN : OPF_CHANGED_PROFILE | OPF_CHANGED_BASELINE));
    gboolean applies = stays || kinds[i].applies(self->state, page->view);

    if (!applies && is_in_front(page))
      gtk_notebook_set_current_page(page->holder, 0);
    gtk_widget_set_visible(page->box, applies);
  }
}

static GtkNotebook *add_group(OpfPages *self, const char *title)
{
  GtkWidget *group = g_object_new(GTK_TYPE_NOTEBOOK, "visible", TRUE, "show-border", FALSE,
                                  "tab-pos", GTK_POS_LEFT, NULL);

  opf_widget_set_class(group, "sections", TRUE);
  gtk_notebook_append_page(self->notebook, group, gtk_label_new(title));
  return GTK_NOTEBOOK(group);
}

/* A notebook is as wide as its widest page, even one that is not in front. */
static void let_buttons_shorten(GtkWidget *widget, gpointer unused)
{
  if (GTK_IS_LABEL(widget) && GTK_IS_BUTTON(gtk_widget_get_parent(widget)))
    gtk_label_set_ellipsize(GTK_LABEL(widget), PANGO_ELLIPSIZE_END);
  else if (GTK_IS_CONTAINER(widget))
    gtk_container_foreach(GTK_CONTAINER(widget), let_buttons_shorten, NULL);
}

static void add_page(OpfPages *self, int index)
{
  Page *page = &self->pages[index];
  const char *group = kinds[index].group;

  if (!group)
    page->holder = self->notebook;
  else if (index > 0 && g_strcmp0(group, kinds[index - 1].group) == 0)
    page->holder = self->pages[index - 1].holder;
  else
    page->holder = add_group(self, _(group));
  page->view = kinds[index].create(self->state);
  let_buttons_shorten(page->view, NULL);
  page->box = g_object_new(GTK_TYPE_BOX, "visible", TRUE, NULL);
  gtk_box_pack_start(GTK_BOX(page->box),
                     kinds[index].shows_stacks && !kinds[index].adds_waits
                         ? opf_samples_guard_new(self->state, page->view)
                         : page->view,
                     TRUE, TRUE, 0);
  gtk_notebook_append_page(page->holder, page->box,
                           g_object_new(GTK_TYPE_LABEL, "label", _(kinds[index].title), "xalign",
                                        group ? 0.0 : 0.5, NULL));
  page->tab = gtk_notebook_get_n_pages(self->notebook) - 1;
}

OpfPages *opf_pages_new(GtkNotebook *notebook, OpfState *state, GCallback switched, gpointer data)
{
  OpfPages *self = g_new(OpfPages, 1);

  *self = (OpfPages){state, notebook, data};
  for (int i = 0; i < N_PAGES; i++)
    add_page(self, i);
  g_signal_connect_data(notebook, "switch-page", switched, data, NULL,
                        G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  return self;
}

/* A notebook switches pages as it loses them. If it has tabs, it also complains when a screen
 * reader asks after the lost ones. */
void opf_pages_free(OpfPages *self)
{
  g_signal_handlers_disconnect_by_data(self->notebook, self->data);
  for (int i = 0; i < N_PAGES; i++)
    gtk_notebook_set_show_tabs(self->pages[i].holder, FALSE);
  g_free(self);
}
