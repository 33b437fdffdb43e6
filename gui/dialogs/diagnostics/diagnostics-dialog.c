#include "config.h"

#include "dialogs/diagnostics/diagnostics-dialog.h"

#include <glib/gi18n.h>

#include "access/diagnosis.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfDiagnosticsDialog, opf_diagnostics_dialog, OPF, DIAGNOSTICS_DIALOG,
                     GtkDialog)

struct _OpfDiagnosticsDialog {
  GtkDialog parent;
  GtkContainer *groups;
  GtkWidget *copy;
  OpfState *state;
  char *report;
};

G_DEFINE_FINAL_TYPE(OpfDiagnosticsDialog, opf_diagnostics_dialog, GTK_TYPE_DIALOG)

static GtkWidget *state_icon_new(OpfCheckState state)
{
  static const struct {
    const char *icon, *css_class, *name;
  } looks[] = {
      [OPF_CHECK_FINE] = {"emblem-ok-symbolic", "check-fine", N_("Fine")},
      [OPF_CHECK_LIMITED] = {"dialog-warning-symbolic", "check-limited", N_("Limited")},
      [OPF_CHECK_BLOCKED] = {"action-unavailable-symbolic", "check-blocked", N_("Blocked")},
  };
  GtkWidget *icon = gtk_image_new_from_icon_name(looks[state].icon, GTK_ICON_SIZE_BUTTON);

  opf_widget_set_class(icon, looks[state].css_class, TRUE);
  opf_widget_set_accessible_name(icon, _(looks[state].name));
  return icon;
}

static GtkWidget *paragraph_new(const char *text, const char *css_class)
{
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "xalign", 0.0,
                                  "hexpand", TRUE, NULL);

  if (css_class)
    opf_widget_set_class(label, css_class, TRUE);
  return label;
}

static GtkWidget *check_row_new(const OpfCheck *check)
{
  GtkGrid *grid =
      g_object_new(GTK_TYPE_GRID, "margin", 10, "column-spacing", 10, "row-spacing", 2, NULL);
  GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "activatable", FALSE, "child", grid, NULL);
  GtkWidget *value = paragraph_new(check->value, NULL);
  GtkWidget *meaning = paragraph_new(check->meaning, "dim-label");
  g_autofree char *name = g_strdup_printf(_("%s: %s"), check->title, check->value);

  gtk_label_set_xalign(GTK_LABEL(value), 1);
  opf_widget_set_class(meaning, "caption", TRUE);
  gtk_grid_attach(grid, state_icon_new(check->state), 0, 0, 1, 1);
  gtk_grid_attach(grid, paragraph_new(check->title, NULL), 1, 0, 1, 1);
  gtk_grid_attach(grid, value, 2, 0, 1, 1);
  gtk_grid_attach(grid, meaning, 1, 1, 2, 1);
  if (check->command) {
    GtkWidget *command = paragraph_new(check->command, "check-command");
    g_object_set(command, "selectable", TRUE, "halign", GTK_ALIGN_START, NULL);
    gtk_grid_attach(grid, command, 1, 2, 2, 1);
  }
  opf_widget_set_accessible_name(row, name);
  atk_object_set_description(gtk_widget_get_accessible(row), check->meaning);
  return row;
}

static void separate_rows(GtkListBoxRow *row, GtkListBoxRow *before, gpointer unused)
{
  if (before && !gtk_list_box_row_get_header(row))
    gtk_list_box_row_set_header(row, gtk_separator_new(GTK_ORIENTATION_HORIZONTAL));
}

static void add_group(OpfDiagnosticsDialog *self, const OpfDiagnosis *diagnosis,
                      OpfCheckGroup group)
{
  GtkWidget *heading = opf_label_new(opf_check_group_title(group), "heading");
  GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
  GtkWidget *viewport = gtk_widget_get_parent(GTK_WIDGET(self->groups));

  gtk_widget_set_margin_top(heading, 12);
  gtk_list_box_set_header_func(GTK_LIST_BOX(list), separate_rows, NULL, NULL);
  opf_widget_set_accessible_name(list, opf_check_group_title(group));
  opf_widget_set_class(list, GTK_STYLE_CLASS_FRAME, TRUE);
  for (guint i = 0; i < diagnosis->checks->len; i++) {
    const OpfCheck *check = &g_array_index(diagnosis->checks, OpfCheck, i);
    if (check->group == group)
      gtk_container_add(GTK_CONTAINER(list), check_row_new(check));
  }
  gtk_container_add(self->groups, heading);
  gtk_container_add(self->groups, list);
  gtk_container_set_focus_vadjustment(self->groups,
                                      gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(viewport)));
}

static gpointer examine(gpointer unused, const OpfProgress *progress, GError **error)
{
  return opf_diagnosis_new();
}

static void remove_child(GtkWidget *child, gpointer unused)
{
  gtk_widget_destroy(child);
}

static void show_diagnosis(gpointer owner, gpointer result, gpointer unused)
{
  OpfDiagnosticsDialog *self = owner;
  g_autoptr(OpfDiagnosis) diagnosis = result;

  gtk_container_foreach(self->groups, remove_child, NULL);
  for (OpfCheckGroup group = 0; group < OPF_N_CHECK_GROUPS; group++)
    add_group(self, diagnosis, group);
  gtk_widget_show_all(GTK_WIDGET(self->groups));
  g_free(self->report);
  self->report = opf_diagnosis_to_text(diagnosis);
  gtk_widget_set_sensitive(self->copy, TRUE);
}

static void check_again(OpfDiagnosticsDialog *self)
{
  static const OpfJobKind job = {
      .work = examine, .done = show_diagnosis, .free_result = (GDestroyNotify)opf_diagnosis_free};
  opf_jobs_start(opf_state_get_jobs(self->state), self, &job, NULL);
}

static void copy_report(OpfDiagnosticsDialog *self)
{
  gtk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self), GDK_SELECTION_CLIPBOARD),
                         self->report, -1);
  opf_state_notify(self->state, "%s", _("The diagnostics were copied"));
}

static GtkWidget *add_header_button(OpfDiagnosticsDialog *self, const char *icon, const char *name,
                                    void (*clicked)(OpfDiagnosticsDialog *))
{
  GtkWidget *button = opf_icon_button_new(icon, name);

  g_signal_connect_swapped(button, "clicked", G_CALLBACK(clicked), self);
  gtk_header_bar_pack_start(GTK_HEADER_BAR(gtk_dialog_get_header_bar(GTK_DIALOG(self))), button);
  return button;
}

void opf_diagnostics_dialog_show(GtkWindow *parent, OpfState *state)
{
  OpfDiagnosticsDialog *self = g_object_new(opf_diagnostics_dialog_get_type(), "use-header-bar",
                                            TRUE, "transient-for", parent, NULL);

  self->state = state;
  add_header_button(self, "view-refresh-symbolic", _("Check Again"), check_again);
  self->copy = add_header_button(self, "edit-copy-symbolic", _("Copy as Text"), copy_report);
  gtk_widget_set_sensitive(self->copy, FALSE);
  check_again(self);
  gtk_window_present(GTK_WINDOW(self));
}

static void opf_diagnostics_dialog_finalize(GObject *object)
{
  g_free(OPF_DIAGNOSTICS_DIALOG(object)->report);
  G_OBJECT_CLASS(opf_diagnostics_dialog_parent_class)->finalize(object);
}

static void opf_diagnostics_dialog_class_init(OpfDiagnosticsDialogClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_diagnostics_dialog_finalize;
  gtk_widget_class_set_template_from_resource(
      widget_class, OPF_RESOURCE("dialogs/diagnostics/diagnostics-dialog.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfDiagnosticsDialog, groups);
}

static void opf_diagnostics_dialog_init(OpfDiagnosticsDialog *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
