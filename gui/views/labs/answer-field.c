#include "config.h"

#include "views/labs/answer-field.h"

#include <glib/gi18n.h>
#include <gtksourceview/gtksource.h>

#include "state/lab-answers.h"
#include "widgets/view.h"

#define SAVE_MS 500
#define PADDING 5
#define LEAST_WIDTH 100

struct _OpfAnswerField {
  GtkBox parent;
  OpfState *state;
  char *folder, *key, *question;
  GtkTextBuffer *buffer;
  gboolean is_unsaved;
  guint save_source;
};

G_DEFINE_FINAL_TYPE(OpfAnswerField, opf_answer_field, GTK_TYPE_BOX)

static guint changed_signal;

static char *get_text(OpfAnswerField *self)
{
  char *text = NULL;

  g_object_get(self->buffer, "text", &text, NULL);
  return text;
}

gboolean opf_answer_field_is_answered(OpfAnswerField *self)
{
  g_autofree char *text = get_text(self);
  return *g_strstrip(text) != '\0';
}

void opf_answer_field_save(OpfAnswerField *self)
{
  g_autofree char *text = self->is_unsaved ? get_text(self) : NULL;
  g_autoptr(GError) error = NULL;

  g_clear_handle_id(&self->save_source, g_source_remove);
  if (!text)
    return;
  self->is_unsaved = !opf_lab_answer_set(self->folder, self->key, self->question, text, &error);
  if (self->is_unsaved)
    opf_state_report_error(self->state, _("Your answer was not saved"), error);
}

static gboolean on_save_due(gpointer data)
{
  OPF_ANSWER_FIELD(data)->save_source = 0;
  opf_answer_field_save(data);
  return G_SOURCE_REMOVE;
}

static void on_changed(OpfAnswerField *self)
{
  self->is_unsaved = TRUE;
  if (!self->save_source)
    self->save_source = g_timeout_add(SAVE_MS, on_save_due, self);
  g_signal_emit(self, changed_signal, 0);
}

/* A text view has no placeholder of its own. */
static gboolean draw_hint(OpfAnswerField *self, cairo_t *cr, GtkWidget *view)
{
  GtkStyleContext *style = gtk_widget_get_style_context(GTK_WIDGET(self));
  GdkRGBA colour;

  if (gtk_text_buffer_get_char_count(self->buffer) > 0 || gtk_widget_has_focus(view))
    return GDK_EVENT_PROPAGATE;
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(view, _("Your answer"));
  gtk_style_context_get_color(style, gtk_style_context_get_state(style), &colour);
  colour.alpha *= 0.55;
  gdk_cairo_set_source_rgba(cr, &colour);
  cairo_move_to(cr, PADDING, PADDING);
  pango_cairo_show_layout(cr, layout);
  return GDK_EVENT_PROPAGATE;
}

static gboolean on_focus_changed(OpfAnswerField *self, GdkEventFocus *event, GtkWidget *view)
{
  opf_widget_set_class(self, "focused", event->in);
  gtk_widget_queue_draw(view);
  opf_answer_field_save(self);
  return GDK_EVENT_PROPAGATE;
}

GtkWidget *opf_answer_field_new(OpfState *state, const char *folder, const char *key,
                                const char *question)
{
  OpfAnswerField *self = g_object_new(OPF_TYPE_ANSWER_FIELD, "orientation",
                                      GTK_ORIENTATION_VERTICAL, "visible", TRUE, NULL);
  /* Unlike a plain text view, this one can undo. */
  GtkWidget *view =
      g_object_new(GTK_SOURCE_TYPE_VIEW, "visible", TRUE, "wrap-mode", GTK_WRAP_WORD_CHAR,
                   "accepts-tab", FALSE, "left-margin", PADDING, "right-margin", PADDING,
                   "top-margin", PADDING, "bottom-margin", PADDING, NULL);
  g_autofree char *answer = opf_lab_answer_get(folder, key);

  self->state = state;
  self->folder = g_strdup(folder);
  self->key = g_strdup(key);
  self->question = g_strdup(question);
  self->buffer = g_object_ref(gtk_text_view_get_buffer(GTK_TEXT_VIEW(view)));
  g_object_set(self->buffer, "style-scheme", NULL, "highlight-matching-brackets", FALSE, NULL);
  gtk_source_buffer_begin_not_undoable_action(GTK_SOURCE_BUFFER(self->buffer));
  gtk_text_buffer_set_text(self->buffer, answer, -1);
  gtk_source_buffer_end_not_undoable_action(GTK_SOURCE_BUFFER(self->buffer));
  opf_widget_set_accessible_name(view, question);
  gtk_container_add(GTK_CONTAINER(self), view);
  g_signal_connect_object(self->buffer, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  g_object_connect(view, "swapped-signal-after::draw", draw_hint, self,
                   "swapped-signal::focus-in-event", on_focus_changed, self,
                   "swapped-signal::focus-out-event", on_focus_changed, self, NULL);
  return GTK_WIDGET(self);
}

/* A text view asks for whatever width it has had, so the guide could never become narrower. */
static void get_width(GtkWidget *widget, int *minimum, int *natural)
{
  *minimum = *natural = LEAST_WIDTH;
}

static GtkSizeRequestMode get_request_mode(GtkWidget *widget)
{
  return GTK_SIZE_REQUEST_CONSTANT_SIZE;
}

static void opf_answer_field_destroy(GtkWidget *widget)
{
  opf_answer_field_save(OPF_ANSWER_FIELD(widget));
  OPF_ANSWER_FIELD(widget)->is_unsaved = FALSE;
  GTK_WIDGET_CLASS(opf_answer_field_parent_class)->destroy(widget);
}

static void opf_answer_field_finalize(GObject *object)
{
  OpfAnswerField *self = OPF_ANSWER_FIELD(object);

  g_free(self->folder);
  g_free(self->key);
  g_free(self->question);
  g_object_unref(self->buffer);
  G_OBJECT_CLASS(opf_answer_field_parent_class)->finalize(object);
}

static void opf_answer_field_class_init(OpfAnswerFieldClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_answer_field_finalize;
  GTK_WIDGET_CLASS(class)->destroy = opf_answer_field_destroy;
  GTK_WIDGET_CLASS(class)->get_preferred_width = get_width;
  GTK_WIDGET_CLASS(class)->get_request_mode = get_request_mode;
  changed_signal = g_signal_new("changed", OPF_TYPE_ANSWER_FIELD, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 0);
}

static void opf_answer_field_init(OpfAnswerField *self)
{
  opf_widget_set_class(self, "answer", TRUE);
}
