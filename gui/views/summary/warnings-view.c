#include "config.h"

#include "views/summary/warnings-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/messages/warnings.h"
#include "widgets/view.h"

/* A foreign file can hold any number. */
#define MAX_LISTED 50

G_DECLARE_FINAL_TYPE(OpfWarningsView, opf_warnings_view, OPF, WARNINGS_VIEW, GtkBox)

struct _OpfWarningsView {
  GtkBox parent;
  OpfState *state;
  GtkWidget *first, *all, *notes;
  gboolean dismissed;
};

G_DEFINE_FINAL_TYPE(OpfWarningsView, opf_warnings_view, GTK_TYPE_BOX)

static const struct {
  const char *code;
  OpfRemedy remedy;
} remedies[] = {
    {OPF_WARNING_PROGRAM_FAILED, {N_("Show Output"), "win.show-output"}},
    {OPF_WARNING_FEW_SAMPLES, {N_("Sample Faster"), "win.record-with::rate"}},
    {OPF_WARNING_LOST_SAMPLES, {N_("Record with Less Data"), "win.record-with::less"}},
    {OPF_WARNING_THROTTLED, {N_("Choose a Rate…"), "win.events"}},
    {OPF_WARNING_TRUNCATED_STACKS, {N_("Record Deeper Stacks"), "win.record-with::stack"}},
    {OPF_WARNING_MISSING_SYMBOLS, {N_("Show Modules"), "win.page::modules"}},
    {OPF_WARNING_MISSING_LINES, {N_("Show Modules"), "win.page::modules"}},
    {OPF_WARNING_SOURCE_CHANGED, {N_("Run Again"), "win.run-again"}},
    {"off-cpu-without-stacks", {N_("Record with Permission"), "win.record-with::waits"}},
    {OPF_WARNING_KERNEL_NOT_SAMPLED, {N_("Record with Permission"), "win.record-with::kernel"}},
    {OPF_WARNING_SHORT_THREADS, {N_("Sample Faster"), "win.record-with::resolve"}},
    {"runtime-unsupported", {N_("Record with JIT Names"), "win.record-with::jit"}},
    {"runtime-unreadable", {N_("Record with JIT Names"), "win.record-with::jit"}},
    {"jit-names-missing", {N_("Record with JIT Names"), "win.record-with::jit"}},
};

static void close_list(GtkWidget *button)
{
  GtkWidget *popover = gtk_widget_get_ancestor(button, GTK_TYPE_POPOVER);
  if (popover)
    gtk_popover_popdown(GTK_POPOVER(popover));
}

static void add_remedy(GtkWidget *row, const char *code)
{
  for (gsize i = 0; i < G_N_ELEMENTS(remedies); i++) {
    if (!g_str_equal(code, remedies[i].code))
      continue;
    GtkWidget *button = gtk_button_new_with_label(_(remedies[i].remedy.label));
    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), remedies[i].remedy.action);
    g_signal_connect(button, "clicked", G_CALLBACK(close_list), NULL);
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    gtk_container_add(GTK_CONTAINER(row), button);
    g_object_bind_property(button, "sensitive", button, "visible", G_BINDING_SYNC_CREATE);
  }
}

static void add_row(GtkWidget *list, const OpfShownWarning *warning, int lines)
{
  GtkWidget *row = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "spacing", 8, NULL);
  g_autofree char *message = opf_text_brief_markup(warning->message);
  g_autofree char *remedy = opf_text_brief_markup(warning->remedy);
  g_autofree char *markup =
      *remedy ? g_strdup_printf("%s <span alpha='80%%'>%s</span>", message, remedy)
              : g_strdup(message);
  GtkWidget *label = opf_label_new(markup, NULL);

  g_object_set(label, "use-markup", TRUE, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines",
               lines, "hexpand", TRUE, "max-width-chars", 64, "tooltip-markup", markup, NULL);
  gtk_container_add(GTK_CONTAINER(row), label);
  gtk_container_add(GTK_CONTAINER(list), row);
  if (!warning->is_beyond_settings)
    add_remedy(row, warning->code);
}

static void on_warned(gpointer owner, gpointer result, gpointer profile)
{
  OpfWarningsView *self = owner;
  g_autoptr(OpfWarnings) warnings = result;
  gboolean has_banner = FALSE;
  guint n_notes = 0;

  opf_container_clear(self->first);
  opf_container_clear(self->all);
  for (guint i = 0; i < MIN(warnings->list->len, MAX_LISTED); i++) {
    const OpfShownWarning *warning = &g_array_index(warnings->list, OpfShownWarning, i);
    gboolean leads = !has_banner && warning->is_grave;

    add_row(leads ? self->first : self->all, warning, leads ? 2 : 8);
    has_banner |= leads;
    n_notes += !leads;
  }

  /* Translators: a button that lists the warnings about a profile. */
  g_autofree char *count = g_strdup_printf(ngettext("%u Note", "%u Notes", n_notes), n_notes);
  g_object_set(self->notes, "label", count, "visible", n_notes > 0, NULL);
  gtk_widget_set_visible(GTK_WIDGET(self), has_banner && !self->dismissed);
}

static gpointer find_warnings(gpointer profile, const OpfProgress *progress, GError **error)
{
  return opf_warnings_new(profile);
}

static const OpfJobKind warnings_job = {
    NULL,
    find_warnings,
    on_warned,
    (GDestroyNotify)opf_profile_unref,
    (GDestroyNotify)opf_warnings_free,
};

static void update(gpointer view, OpfChanges changes)
{
  OpfWarningsView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);
  OpfJobs *jobs = opf_state_get_jobs(self->state);

  /* A run that has only begun has few samples and no names yet, which is no reason to warn. */
  gboolean can_judge = filter && !opf_state_is_recording(self->state);
  if ((changes & OPF_CHANGED_RUN) || !can_judge) {
    self->dismissed = FALSE;
    gtk_widget_hide(view);
    gtk_widget_hide(self->notes);
  }
  if (can_judge)
    opf_jobs_start(jobs, self, &warnings_job, opf_profile_ref(filter->profile));
  else
    opf_jobs_cancel(jobs, self, &warnings_job);
}

static void on_dismissed(OpfWarningsView *self)
{
  self->dismissed = TRUE;
  gtk_widget_hide(GTK_WIDGET(self));
}

GtkWidget *opf_warnings_view_new(OpfState *state)
{
  OpfWarningsView *self = g_object_new(opf_warnings_view_get_type(), NULL);
  self->state = state;
  opf_view_watch_always(self, state, OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_RECORDING,
                        update);
  return GTK_WIDGET(self);
}

GtkWidget *opf_warnings_view_get_notes(GtkWidget *view)
{
  return OPF_WARNINGS_VIEW(view)->notes;
}

static void opf_warnings_view_class_init(OpfWarningsViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/summary/warnings-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfWarningsView, first);
  gtk_widget_class_bind_template_child(widget_class, OpfWarningsView, all);
  gtk_widget_class_bind_template_child(widget_class, OpfWarningsView, notes);
  gtk_widget_class_bind_template_callback(widget_class, on_dismissed);
}

static void opf_warnings_view_init(OpfWarningsView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
