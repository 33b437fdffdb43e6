#include "config.h"

#include "views/summary/summary-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/messages/account-text.h"
#include "present/messages/finding-text.h"
#include "present/sheets/fact-sheet.h"
#include "state/boot-moments.h"
#include "state/command-line.h"
#include "state/evidence.h"
#include "state/moments.h"
#include "views/summary/account-bar.h"
#include "widgets/view.h"
#include "widgets/wrap-box.h"

#define MAX_COMMAND_LETTERS 60
#define FINDING_SPACING 8

G_DECLARE_FINAL_TYPE(OpfSummaryView, opf_summary_view, OPF, SUMMARY_VIEW, GtkBox)

struct _OpfSummaryView {
  GtkBox parent;
  OpfState *state;
  GtkWidget *finding_button, *finding, *facts, *events, *account, *further, *further_lines;
  /* Each finding after the first has a button, and so may what is said in addition to one. */
  GtkWidget *further_buttons[OPF_MAX_FINDINGS], *detail_buttons[OPF_MAX_FINDINGS];
  GStrv event_names;
};

G_DEFINE_FINAL_TYPE(OpfSummaryView, opf_summary_view, GTK_TYPE_BOX)

static char *describe_subject(const OpfDocument *document)
{
  const OpfRun *run = opf_document_launch(document);
  if (!run || document->profile->n_runs > 1)
    return g_strdup(document->title);

  g_autofree char *line = opf_command_line_of_run(run->command);
  g_autofree char *plain = opf_text_brief(line);
  if (g_utf8_strlen(plain, -1) <= MAX_COMMAND_LETTERS)
    return g_steal_pointer(&plain);
  *g_utf8_offset_to_pointer(plain, MAX_COMMAND_LETTERS) = '\0';
  return g_strconcat(plain, "…", NULL);
}

static char *list_facts(const OpfDocument *document, const OpfFilter *filter)
{
  g_autofree char *subject = describe_subject(document);
  g_autoptr(OpfSheet) facts = opf_fact_sheet_new();
  GString *line = g_string_new(subject);

  opf_fact_sheet_add_run(facts, filter, OPF_NONE, OPF_IN_WINDOW);
  for (guint32 row = 0; row < facts->n_rows; row++)
    if (opf_sheet_row_has_values(facts, row))
      g_string_append_printf(line, "  ·  %s", opf_sheet_get(facts, row, 1).text);
  return g_string_free(line, FALSE);
}

static void on_event_chosen(OpfSummaryView *self)
{
  int index = gtk_combo_box_get_active(GTK_COMBO_BOX(self->events));
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));

  opf_query_set_event(query, self->event_names[index]);
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, NULL, 0);
  opf_state_set_query(self->state, query);
}

static void show_events(OpfSummaryView *self, const OpfFilter *filter)
{
  g_autofree const char **names = opf_event_names(filter->profile);
  GtkComboBoxText *events = GTK_COMBO_BOX_TEXT(self->events);

  g_signal_handlers_block_by_func(events, on_event_chosen, self);
  if (!self->event_names || !g_strv_equal(names, (const char *const *)self->event_names)) {
    g_strfreev(self->event_names);
    self->event_names = g_strdupv((GStrv)names);
    gtk_combo_box_text_remove_all(events);
    for (const char **name = names; *name; name++) {
      g_autofree char *plain = opf_text_brief(opf_event_title(*name));
      gtk_combo_box_text_append(events, *name, plain);
    }
  }
  gtk_combo_box_set_active_id(GTK_COMBO_BOX(events), filter->event);
  g_signal_handlers_unblock_by_func(events, on_event_chosen, self);
  gtk_widget_set_visible(self->events, names[0] && names[1]);
}

static char *choose_headline(OpfState *state)
{
  const OpfFilter *filter = opf_state_get_filter(state);
  gboolean is_empty = filter->cost.samples <= 0 && opf_state_get_findings(state)->length == 0 &&
                      opf_query_n_parts(filter->query) == 0;

  if (is_empty && opf_state_is_recording(state))
    return g_strdup(_("Recording…"));
  if (is_empty && filter->profile->n_counters > 0 && filter->profile->n_events == 0)
    return g_strdup(_("This run counted events"));
  return opf_finding_text(opf_state_get_findings(state), 0);
}

/* Takes `text`. NULL hides the button. */
static void set_further_text(GtkWidget *button, char *text)
{
  g_autofree char *taken = text;
  g_autofree char *brief = opf_text_brief(taken ? taken : "");
  g_autoptr(GList) children =
      gtk_container_get_children(GTK_CONTAINER(gtk_bin_get_child(GTK_BIN(button))));

  gtk_label_set_text(g_list_last(children)->data, brief);
  gtk_widget_set_tooltip_text(button, brief);
  opf_widget_set_accessible_name(button, brief);
  gtk_widget_set_visible(button, taken != NULL);
}

/* The first finding that says who held it up, or else the first. */
static guint detailed_finding(const OpfFindings *findings)
{
  for (guint i = 0; i < findings->length; i++)
    if (findings->list[i].kind == OPF_FINDING_WAITING && findings->list[i].wait.holder != OPF_NONE)
      return i;
  return 0;
}

static void show_further_findings(OpfSummaryView *self)
{
  const OpfFindings *findings = opf_state_get_findings(self->state);
  guint detailed = detailed_finding(findings);

  for (guint i = 0; i < OPF_MAX_FINDINGS; i++)
    set_further_text(self->detail_buttons[i],
                     i == detailed ? opf_finding_detail(findings, i) : NULL);
  for (guint i = 1; i < OPF_MAX_FINDINGS; i++)
    set_further_text(self->further_buttons[i],
                     i < findings->length ? opf_finding_text(findings, i) : NULL);
  gtk_widget_set_visible(self->further,
                         findings->length > 1 || gtk_widget_get_visible(self->detail_buttons[0]));
}

static void update(gpointer view, OpfChanges changes)
{
  OpfSummaryView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);
  if (!filter)
    return;

  g_autofree char *facts = list_facts(opf_state_get_document(self->state), filter);
  g_autofree char *headline = choose_headline(self->state);
  gtk_label_set_text(GTK_LABEL(self->finding), headline);
  gtk_widget_set_tooltip_text(self->finding_button, headline);
  gtk_label_set_text(GTK_LABEL(self->facts), facts);
  show_further_findings(self);
  show_events(self, filter);
}

static void show_finding(OpfSummaryView *self, guint index)
{
  const OpfFindings *findings = opf_state_get_findings(self->state);
  if (!findings)
    return;

  const OpfFinding *finding = &findings->list[index];
  if (finding->kind == OPF_FINDING_PROCESSES && finding->program.n_processes > 1) {
    opf_widget_activate_action(self, "win.page::processes");
  } else if (finding->kind == OPF_FINDING_STALLS) {
    const OpfStall *worst = findings->stalls->groups[0].worst;
    opf_moments_show(self->state, worst->span, worst->cause.site);
    opf_widget_activate_action(self, "win.page::stalls");
  } else if (finding->kind == OPF_FINDING_BOOT) {
    gboolean has_stacks =
        opf_boot_moments_show_step(self->state, &findings->boot->steps[finding->step]);
    opf_widget_activate_action(self, has_stacks ? "win.page::flame" : "win.page::boot");
  } else {
    opf_evidence_show_finding(self->state, index);
  }
}

static void on_finding_clicked(OpfSummaryView *self, GtkWidget *button)
{
  guint index = OPF_MAX_FINDINGS - 1;

  while (index > 0 && self->further_buttons[index] != button)
    index--;
  show_finding(self, index);
}

static void on_holder_clicked(OpfSummaryView *self)
{
  const OpfFindings *findings = opf_state_get_findings(self->state);
  guint index = detailed_finding(findings);

  if (findings->list[index].kind == OPF_FINDING_WAITING)
    opf_evidence_show_holder(self->state, &findings->list[index].wait);
  else
    show_finding(self, index);
}

static GtkWidget *add_further_button(OpfSummaryView *self, GtkWidget *lines, GCallback on_clicked)
{
  GtkWidget *button =
      g_object_new(GTK_TYPE_BUTTON, "relief", GTK_RELIEF_NONE, "focus-on-click", FALSE, NULL);
  GtkWidget *box = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "spacing", 2, NULL);

  gtk_container_add(GTK_CONTAINER(box), g_object_new(GTK_TYPE_IMAGE, "visible", TRUE, "icon-name",
                                                     "pan-end-symbolic", NULL));
  gtk_container_add(GTK_CONTAINER(box), opf_label_new("", NULL));
  gtk_container_add(GTK_CONTAINER(button), box);
  gtk_container_add(GTK_CONTAINER(lines), button);
  g_signal_connect_swapped(button, "clicked", on_clicked, self);
  return button;
}

GtkWidget *opf_summary_view_new(OpfState *state)
{
  OpfSummaryView *self = g_object_new(opf_summary_view_get_type(), NULL);
  GtkWidget *lines = opf_wrap_box_new(FINDING_SPACING, GTK_ALIGN_START, OPF_MAX_FINDINGS);

  self->state = state;
  self->further_lines = lines;
  gtk_box_pack_start(GTK_BOX(self->account), opf_account_bar_new(state), TRUE, TRUE, 0);
  gtk_box_pack_start(GTK_BOX(self->further), lines, TRUE, TRUE, 0);
  for (guint i = 0; i < OPF_MAX_FINDINGS; i++) {
    if (i > 0)
      self->further_buttons[i] = add_further_button(self, lines, G_CALLBACK(on_finding_clicked));
    self->detail_buttons[i] = add_further_button(self, lines, G_CALLBACK(on_holder_clicked));
  }
  opf_view_watch(self, state, OPF_CHANGED_FILTER | OPF_CHANGED_TITLE | OPF_CHANGED_RECORDING,
                 update);
  return GTK_WIDGET(self);
}

void opf_summary_view_set_compact(GtkWidget *view, gboolean is_compact)
{
  OpfSummaryView *self = OPF_SUMMARY_VIEW(view);

  opf_widget_set_class(self, "compact", is_compact);
  g_object_set(gtk_widget_get_parent(self->facts), "orientation",
               is_compact ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL, NULL);
  /* Beside the finding, they get only what room that leaves. */
  g_object_set(self->facts, "max-width-chars", is_compact ? 1 : -1, "hexpand", is_compact,
               "margin-start", is_compact ? FINDING_SPACING : 0, NULL);
  opf_wrap_box_set_single_line(self->further_lines, is_compact);
}

static void opf_summary_view_finalize(GObject *object)
{
  g_strfreev(OPF_SUMMARY_VIEW(object)->event_names);
  G_OBJECT_CLASS(opf_summary_view_parent_class)->finalize(object);
}

static void opf_summary_view_class_init(OpfSummaryViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_summary_view_finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/summary/summary-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfSummaryView, finding_button);
  gtk_widget_class_bind_template_child(widget_class, OpfSummaryView, finding);
  gtk_widget_class_bind_template_child(widget_class, OpfSummaryView, facts);
  gtk_widget_class_bind_template_child(widget_class, OpfSummaryView, events);
  gtk_widget_class_bind_template_child(widget_class, OpfSummaryView, account);
  gtk_widget_class_bind_template_child(widget_class, OpfSummaryView, further);
  gtk_widget_class_bind_template_callback(widget_class, on_event_chosen);
  gtk_widget_class_bind_template_callback(widget_class, on_finding_clicked);
}

static void opf_summary_view_init(OpfSummaryView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));

  g_autoptr(GList) cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(self->events));
  g_object_set(cells->data, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 24, NULL);
}
