#include "config.h"

#include "views/labs/lab-pane.h"

#include <glib/gi18n.h>

#include "query/names.h"
#include "views/source/editor.h"
#include "widgets/markdown-view.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfLabPane, opf_lab_pane, OPF, LAB_PANE, GtkBox)

struct _OpfLabPane {
  GtkBox parent;
  OpfState *state;
  OpfLabWork *work;
  GtkWidget *guide, *guide_box, *build, *edit;
  GtkLabel *folder, *verdict, *messages;
};

G_DEFINE_FINAL_TYPE(OpfLabPane, opf_lab_pane, GTK_TYPE_BOX)

/* The line that did not compile, or else the hottest one. */
static guint32 line_to_edit(OpfLabPane *self, const char *source)
{
  const OpfLabBuild *build = opf_lab_work_get_build(self->work);
  const OpfFindings *findings = opf_state_get_findings(self->state);
  const OpfFinding *finding = findings ? opf_findings_shown_code(findings) : NULL;

  if (build && build->error_line > 0)
    return build->error_line;
  if (finding && finding->file != OPF_NONE &&
      g_str_equal(opf_file_name(opf_state_get_profile(self->state), finding->file), source))
    return finding->line;
  return 1;
}

static void on_edit(OpfLabPane *self)
{
  const char *source = opf_lab_work_get_lab(self->work)->source;
  g_autofree char *path = g_build_filename(opf_lab_work_get_folder(self->work), source, NULL);

  opf_editor_open(self, self->state, path, line_to_edit(self, source));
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
  g_autoptr(GFile) file = opf_lab_guide(lab);
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfMarkdown) guide = opf_markdown_load(file, &error);
  g_autoptr(GFile) home = g_file_new_for_path(g_get_home_dir());
  g_autoptr(GFile) folder = g_file_new_for_path(opf_lab_work_get_folder(self->work));
  g_autofree char *in_home = g_file_get_relative_path(home, folder);
  g_autofree char *path = in_home ? g_build_filename("~", in_home, NULL) : g_file_get_path(folder);
  g_autofree char *shown = g_filename_display_name(path);
  g_autofree char *tooltip = g_strdup_printf(_("Open %s in your editor"), lab->source);

  gtk_label_set_text(self->folder, shown);
  gtk_widget_set_tooltip_text(self->edit, tooltip);
  gtk_widget_set_visible(self->guide, guide != NULL);
  if (guide)
    opf_markdown_view_set_page(OPF_MARKDOWN_VIEW(self->guide), guide);
  else
    opf_state_report_error(self->state, NULL, error);
}

static void on_changed(OpfLabPane *self)
{
  const OpfLabBuild *build = opf_lab_work_get_build(self->work);

  gtk_widget_set_visible(GTK_WIDGET(self), opf_lab_work_get_lab(self->work) != NULL);
  gtk_widget_set_visible(self->build, build && (!build->succeeded || *build->messages));
  if (!build)
    return;
  gtk_label_set_text(self->verdict,
                     build->succeeded ? _("Built with warnings") : _("The program did not build"));
  gtk_label_set_text(self->messages, build->messages);
  opf_widget_set_class(self->build, "failed", !build->succeeded);
}

GtkWidget *opf_lab_pane_new(OpfState *state, OpfLabWork *work)
{
  OpfLabPane *self = g_object_new(opf_lab_pane_get_type(), NULL);

  self->state = state;
  self->work = work;
  self->guide = opf_markdown_view_new();
  opf_widget_set_class(self->guide, "compact", TRUE);
  opf_widget_set_accessible_name(self->guide, _("Guide"));
  gtk_box_pack_start(GTK_BOX(self->guide_box), self->guide, TRUE, TRUE, 0);
  g_signal_connect_object(work, "opened", G_CALLBACK(on_opened), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(work, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void opf_lab_pane_class_init(OpfLabPaneClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget_class, OPF_RESOURCE("views/labs/lab-pane.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, guide_box);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, build);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, edit);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, folder);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, verdict);
  gtk_widget_class_bind_template_child(widget_class, OpfLabPane, messages);
  gtk_widget_class_bind_template_callback(widget_class, on_edit);
  gtk_widget_class_bind_template_callback(widget_class, on_show_folder);
}

static void opf_lab_pane_init(OpfLabPane *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  atk_object_set_role(gtk_widget_get_accessible(self->build), ATK_ROLE_ALERT);
}
