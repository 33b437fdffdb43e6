#include "config.h"

#include "views/labs/lab-pane.h"

#include <glib/gi18n.h>

#include "present/messages/lab-text.h"
#include "query/names.h"
#include "views/labs/guide-view.h"
#include "views/source/editor.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfLabPane, opf_lab_pane, OPF, LAB_PANE, GtkBox)

struct _OpfLabPane {
  GtkBox parent;
  OpfState *state;
  OpfLabWork *work;
  GtkWidget *steps, *folder, *guide_box, *status, *detail, *message_box, *simulate, *edit;
  GtkLabel *verdict, *messages;
};

G_DEFINE_FINAL_TYPE(OpfLabPane, opf_lab_pane, GTK_TYPE_BOX)

/* A student who has set an editor command gets that editor. */
static void edit(OpfLabPane *self, const char *path, guint32 line)
{
  g_autofree char *command =
      g_settings_get_string(opf_state_get_settings(self->state), "editor-command");

  if (*command)
    opf_editor_open(self, self->state, path, line);
  else
    opf_editor_open_here(self, path, line);
}

static guint32 hottest_line(OpfLabPane *self, const char *source)
{
  const OpfFindings *findings = opf_state_get_findings(self->state);
  const OpfFinding *finding = findings ? opf_findings_shown_code(findings) : NULL;

  if (finding && finding->file != OPF_NONE &&
      g_str_equal(opf_file_name(opf_state_get_profile(self->state), finding->file), source))
    return finding->line;
  return 1;
}

static void on_edit(OpfLabPane *self)
{
  const OpfDiagnostic *error = opf_lab_build_first_error(opf_lab_work_get_build(self->work));
  const char *source = opf_lab_work_get_lab(self->work)->source;
  g_autofree char *path = g_build_filename(opf_lab_work_get_folder(self->work), source, NULL);

  if (error)
    edit(self, error->path, error->line);
  else
    edit(self, path, hottest_line(self, source));
}

/* A link is the index of a diagnostic. */
static gboolean on_message_chosen(OpfLabPane *self, const char *link)
{
  const OpfLabBuild *build = opf_lab_work_get_build(self->work);
  guint64 index = g_ascii_strtoull(link, NULL, 10);

  if (build && index < build->diagnostics->len) {
    const OpfDiagnostic *diagnostic = &g_array_index(build->diagnostics, OpfDiagnostic, index);
    edit(self, diagnostic->path, diagnostic->line);
  }
  return GDK_EVENT_STOP;
}

static void on_show_folder(OpfLabPane *self)
{
  g_autofree char *uri = g_filename_to_uri(opf_lab_work_get_folder(self->work), NULL, NULL);
  g_autoptr(GError) error = NULL;

  if (!gtk_show_uri_on_window(GTK_WINDOW(gtk_widget_get_toplevel(GTK_WIDGET(self))), uri,
                              GDK_CURRENT_TIME, &error))
    opf_state_report_error(self->state, _("The folder could not be shown"), error);
}

static void on_opened(OpfLabPane *self)
{
  const OpfLab *lab = opf_lab_work_get_lab(self->work);
  g_autofree char *path = g_filename_display_name(opf_lab_work_get_folder(self->work));
  g_autofree char *show = g_strdup_printf(_("Show the folder %s"), path);
  g_autofree char *edit_source = g_strdup_printf(_("Edit %s"), lab->source);

  gtk_widget_set_tooltip_text(self->folder, show);
  gtk_widget_set_tooltip_text(self->edit, edit_source);
  gtk_widget_set_visible(self->simulate, lab->simulated_event != NULL);
}

/* The messages that have a line, each as a link to it; or else all, as they came. */
static void show_messages(OpfLabPane *self, const OpfLabBuild *build)
{
  g_autoptr(GString) markup = g_string_new(NULL);

  for (guint i = 0; i < build->diagnostics->len; i++) {
    const char *text = g_array_index(build->diagnostics, OpfDiagnostic, i).text;
    const char *rest = strchrnul(text, ' ');
    g_autofree char *place = g_strndup(text, (gsize)(rest - text));
    g_autofree char *line = g_markup_printf_escaped("<a href='%u'>%s</a>%s", i, place, rest);
    g_string_append_printf(markup, i ? "\n%s" : "%s", line);
  }
  if (build->succeeded ? markup->len > 0 : opf_lab_build_first_error(build) != NULL)
    gtk_label_set_markup(self->messages, markup->str);
  else
    gtk_label_set_text(self->messages, build->messages);
}

static void show_status(OpfLabPane *self, const char *verdict, const char *detail, const char *tone)
{
  static const char *const tones[] = {"failed", "warned", "reached"};

  gtk_widget_set_visible(self->status, verdict != NULL);
  gtk_label_set_text(self->verdict, verdict);
  g_object_set(self->detail, "label", detail, "visible", detail != NULL, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(tones); i++)
    opf_widget_set_class(self->status, tones[i], g_strcmp0(tone, tones[i]) == 0);
}

static void show_result(OpfLabPane *self, const OpfLabResult *result)
{
  static const char *const tones[OPF_N_LAB_OUTCOMES] = {
      [OPF_LAB_FAILED] = "failed", [OPF_LAB_WRONG] = "failed", [OPF_LAB_REACHED] = "reached"};
  g_autofree char *detail = opf_lab_result_text(result);

  show_status(self, opf_lab_outcome_title(result->outcome), detail, tones[result->outcome]);
}

static void on_changed(OpfLabPane *self)
{
  const OpfLabBuild *build = opf_lab_work_get_build(self->work);
  const OpfLabResult *result = opf_lab_work_get_result(self->work);
  gboolean has_messages = build && (!build->succeeded || *build->messages);

  gtk_widget_set_visible(GTK_WIDGET(self), opf_lab_work_get_lab(self->work) != NULL);
  gtk_widget_set_visible(self->message_box, has_messages);
  if (has_messages)
    show_messages(self, build);
  else
    gtk_label_set_text(self->messages, "");
  if (build && !build->succeeded)
    show_status(self, _("The program did not build"), NULL, "failed");
  else if (result)
    show_result(self, result);
  else
    show_status(self, has_messages ? _("Built with warnings") : NULL, NULL, "warned");
}

GtkWidget *opf_lab_pane_new(OpfState *state, OpfLabWork *work)
{
  OpfLabPane *self = g_object_new(opf_lab_pane_get_type(), NULL);

  self->state = state;
  self->work = work;
  gtk_box_pack_start(GTK_BOX(self->guide_box),
                     opf_guide_view_new(state, work, GTK_CONTAINER(self->steps)), TRUE, TRUE, 0);
  g_signal_connect_object(work, "opened", G_CALLBACK(on_opened), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(work, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void opf_lab_pane_class_init(OpfLabPaneClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget_class, OPF_RESOURCE("views/labs/lab-pane.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, steps);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, folder);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, guide_box);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, status);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, verdict);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, detail);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, message_box);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, messages);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, simulate);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, edit);
  gtk_widget_class_bind_template_callback(widget_class, on_edit);
  gtk_widget_class_bind_template_callback(widget_class, on_show_folder);
}

static void opf_lab_pane_init(OpfLabPane *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  atk_object_set_role(gtk_widget_get_accessible(self->status), ATK_ROLE_ALERT);
  g_signal_connect_swapped(self->messages, "activate-link", G_CALLBACK(on_message_chosen), self);
}
