#include "views/runs/run-editor.h"

#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfRunEditor, opf_run_editor, OPF, RUN_EDITOR, GtkDialog)

struct _OpfRunEditor {
  GtkDialog parent;
  OpfRuns *runs;
  char *path;
  GtkEntry *title;
  GtkTextBuffer *notes;
};

G_DEFINE_FINAL_TYPE(OpfRunEditor, opf_run_editor, GTK_TYPE_DIALOG)

static void on_save(OpfRunEditor *self)
{
  g_autofree char *title = g_strstrip(g_strdup(gtk_entry_get_text(self->title)));
  g_autofree char *notes = NULL;

  g_object_get(self->notes, "text", &notes, NULL);
  opf_runs_relabel(self->runs, self->path, &(OpfLabel){title, g_strstrip(notes)});
  gtk_widget_destroy(GTK_WIDGET(self));
}

void opf_run_editor_show(GtkWindow *parent, OpfRuns *runs, const OpfListedRun *run)
{
  OpfRunEditor *self = g_object_new(opf_run_editor_get_type(), "transient-for", parent,
                                    "use-header-bar", TRUE, NULL);

  self->runs = runs;
  self->path = g_strdup(run->document.path);
  gtk_entry_set_text(self->title, run->document.title);
  gtk_text_buffer_set_text(self->notes, opf_profile_label(run->document.profile).notes, -1);
  gtk_widget_grab_focus(GTK_WIDGET(self->title));
  gtk_window_present(GTK_WINDOW(self));
}

static void opf_run_editor_finalize(GObject *object)
{
  g_free(OPF_RUN_EDITOR(object)->path);
  G_OBJECT_CLASS(opf_run_editor_parent_class)->finalize(object);
}

static void opf_run_editor_class_init(OpfRunEditorClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_run_editor_finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/runs/run-editor.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfRunEditor, title);
  gtk_widget_class_bind_template_child(widget_class, OpfRunEditor, notes);
  gtk_widget_class_bind_template_callback(widget_class, on_save);
  gtk_widget_class_bind_template_callback(widget_class, gtk_widget_destroy);
}

static void opf_run_editor_init(OpfRunEditor *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
