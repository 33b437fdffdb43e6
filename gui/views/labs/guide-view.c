#include "config.h"

#include "views/labs/guide-view.h"

#include <glib/gi18n.h>

#include "views/labs/answer-field.h"
#include "views/labs/lab-outline.h"
#include "widgets/markdown-view.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfGuideView, opf_guide_view, OPF, GUIDE_VIEW, GtkBox)

struct _OpfGuideView {
  GtkBox parent;
  OpfState *state;
  OpfLabWork *work;
  OpfMarkdownView *view;
  GtkContainer *steps;
  OpfLabOutline *outline; /* or NULL */
  GPtrArray *fields;      /* one for each question */
  GtkWidget *buttons[OPF_N_STEPS], *ticks[OPF_N_STEPS];
};

G_DEFINE_FINAL_TYPE(OpfGuideView, opf_guide_view, GTK_TYPE_BOX)

static gboolean is_answered(OpfGuideView *self, OpfLabStep step)
{
  for (guint i = 0; i < self->fields->len; i++)
    if (g_array_index(self->outline->questions, OpfLabQuestion, i).step == step &&
        !opf_answer_field_is_answered(self->fields->pdata[i]))
      return FALSE;
  return TRUE;
}

static gboolean is_done(OpfGuideView *self, OpfLabStep step)
{
  const OpfLabResult *result = opf_lab_work_get_result(self->work);
  OpfLabOutcome outcome = result ? result->outcome : OPF_LAB_MEASURED;

  if (!opf_lab_work_has_baseline(self->work) || !is_answered(self, step))
    return FALSE;
  if (step == OPF_STEP_FIX)
    return outcome == OPF_LAB_SHORT_OF_GOAL || outcome == OPF_LAB_REACHED;
  return step != OPF_STEP_COMPARE || outcome == OPF_LAB_REACHED;
}

static void tick_steps(OpfGuideView *self)
{
  gboolean has_current = FALSE;

  if (!self->outline || !self->outline->has_steps)
    return;
  for (OpfLabStep step = 0; step < OPF_N_STEPS; step++) {
    const char *title = self->outline->guide->blocks[self->outline->steps[step]].text;
    gboolean done = is_done(self, step);
    /* Translators: %s is the title of a lab's step, such as "1. Measure". */
    g_autofree char *name = g_strdup_printf(done ? _("%s: done") : _("%s: to do"), title);
    GtkWidget *button = self->buttons[step];

    gtk_stack_set_visible_child_name(GTK_STACK(gtk_bin_get_child(GTK_BIN(button))),
                                     done ? "tick" : "number");
    opf_widget_set_class(button, "done", done);
    opf_widget_set_class(button, "current", !done && !has_current);
    opf_widget_set_accessible_name(button, name);
    gtk_widget_set_tooltip_text(button, name);
    gtk_widget_set_visible(self->ticks[step], done);
    has_current |= !done;
  }
}

static void on_step_clicked(OpfGuideView *self, GtkWidget *button)
{
  for (OpfLabStep step = 0; step < OPF_N_STEPS; step++)
    if (self->buttons[step] == button)
      opf_markdown_view_go_to(self->view, self->outline->steps[step]);
}

static GtkWidget *new_tick(void)
{
  return g_object_new(GTK_TYPE_IMAGE, "visible", TRUE, "icon-name", "object-select-symbolic", NULL);
}

static void add_step(OpfGuideView *self, OpfLabStep step)
{
  g_autofree char *number = g_strdup_printf("%u", step + 1);
  GtkStack *face = g_object_new(GTK_TYPE_STACK, "visible", TRUE, NULL);
  GtkWidget *heading = opf_markdown_view_get_row(self->view, self->outline->steps[step]);

  gtk_stack_add_named(face, g_object_new(GTK_TYPE_LABEL, "visible", TRUE, "label", number, NULL),
                      "number");
  gtk_stack_add_named(face, new_tick(), "tick");
  self->buttons[step] = g_object_new(GTK_TYPE_BUTTON, "visible", TRUE, "child", face, "valign",
                                     GTK_ALIGN_CENTER, NULL);
  g_signal_connect_object(self->buttons[step], "clicked", G_CALLBACK(on_step_clicked), self,
                          G_CONNECT_SWAPPED);
  gtk_container_add(self->steps, self->buttons[step]);
  self->ticks[step] = new_tick();
  opf_widget_set_class(self->ticks[step], "tick", TRUE);
  gtk_container_add(GTK_CONTAINER(heading), self->ticks[step]);
}

static void hide_marker(GtkWidget *part, gpointer unused)
{
  if (gtk_style_context_has_class(gtk_widget_get_style_context(part), "marker"))
    gtk_widget_hide(part);
}

static void add_field(OpfGuideView *self, const OpfLabQuestion *question)
{
  GtkWidget *row = opf_markdown_view_get_row(self->view, question->block);
  GtkContainer *column = GTK_CONTAINER(gtk_widget_get_parent(row));
  GtkWidget *field =
      opf_answer_field_new(self->state, opf_lab_work_get_folder(self->work), question->key,
                           self->outline->guide->blocks[question->block].text);
  int position;

  /* The field marks the question well enough, and the pane has no room for a bullet's indent. */
  gtk_container_foreach(GTK_CONTAINER(row), hide_marker, NULL);
  opf_widget_set_class(row, "question", TRUE);
  gtk_container_child_get(column, row, "position", &position, NULL);
  gtk_container_add_with_properties(column, field, "position", position + 1, NULL);
  g_signal_connect_object(field, "changed", G_CALLBACK(tick_steps), self, G_CONNECT_SWAPPED);
  g_ptr_array_add(self->fields, field);
}

static gboolean save_answers(OpfGuideView *self)
{
  for (guint i = 0; i < self->fields->len; i++)
    opf_answer_field_save(self->fields->pdata[i]);
  return FALSE;
}

static void on_opened(OpfGuideView *self)
{
  g_autoptr(GError) error = NULL;

  save_answers(self);
  g_ptr_array_set_size(self->fields, 0);
  opf_container_clear(self->steps);
  g_clear_pointer(&self->outline, opf_lab_outline_free);
  self->outline = opf_lab_outline_load(self->work, &error);
  gtk_widget_set_visible(GTK_WIDGET(self->view), self->outline != NULL);
  if (!self->outline) {
    opf_state_report_error(self->state, NULL, error);
    return;
  }
  opf_markdown_view_set_page(self->view, self->outline->guide);
  for (guint i = 0; i < self->outline->questions->len; i++)
    add_field(self, &g_array_index(self->outline->questions, OpfLabQuestion, i));
  for (OpfLabStep step = 0; self->outline->has_steps && step < OPF_N_STEPS; step++)
    add_step(self, step);
  tick_steps(self);
}

GtkWidget *opf_guide_view_new(OpfState *state, OpfLabWork *work, GtkContainer *steps)
{
  OpfGuideView *self = g_object_new(opf_guide_view_get_type(), "visible", TRUE, NULL);

  self->state = state;
  self->work = work;
  self->steps = steps;
  g_signal_connect_object(work, "opened", G_CALLBACK(on_opened), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(work, "changed", G_CALLBACK(tick_steps), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(work, "saving", G_CALLBACK(save_answers), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void opf_guide_view_destroy(GtkWidget *widget)
{
  OpfGuideView *self = OPF_GUIDE_VIEW(widget);

  g_clear_pointer(&self->outline, opf_lab_outline_free);
  g_ptr_array_set_size(self->fields, 0);
  GTK_WIDGET_CLASS(opf_guide_view_parent_class)->destroy(widget);
}

static void opf_guide_view_finalize(GObject *object)
{
  g_ptr_array_unref(OPF_GUIDE_VIEW(object)->fields);
  G_OBJECT_CLASS(opf_guide_view_parent_class)->finalize(object);
}

static void opf_guide_view_class_init(OpfGuideViewClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_guide_view_finalize;
  GTK_WIDGET_CLASS(class)->destroy = opf_guide_view_destroy;
}

static void opf_guide_view_init(OpfGuideView *self)
{
  self->fields = g_ptr_array_new();
  self->view = OPF_MARKDOWN_VIEW(opf_markdown_view_new());
  opf_widget_set_class(self->view, "compact", TRUE);
  opf_widget_set_accessible_name(self->view, _("Guide"));
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->view), TRUE, TRUE, 0);
}
