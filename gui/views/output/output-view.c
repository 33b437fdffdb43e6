#include "config.h"

#include "views/output/output-view.h"

#include <glib/gi18n.h>
#include <termios.h>

#include "base/text.h"
#include "views/output/terminal.h"
#include "widgets/placeholder.h"
#include "widgets/view.h"

#define MAX_KEPT 8

typedef struct {
  char *path;        /* NULL until the run has started */
  GtkWidget *output; /* NULL without a command */
  GtkWidget *log;
  VteTerminal *output_terminal, *log_terminal;
} Transcript;

struct _OpfOutputView {
  GtkBox parent;
  OpfState *state;
  GtkWidget *bar, *stack, *show_log, *placeholder;
  GArray *transcripts; /* the latest first */
  gboolean typed_in;
};

G_DEFINE_FINAL_TYPE(OpfOutputView, opf_output_view, GTK_TYPE_BOX)

static Transcript *transcript_at(OpfOutputView *self, guint index)
{
  return &g_array_index(self->transcripts, Transcript, index);
}

static const Transcript *find_shown(OpfOutputView *self)
{
  for (guint i = 0; i < self->transcripts->len; i++)
    if (transcript_at(self, i)->path &&
        opf_document_is_from(opf_state_get_document(self->state), transcript_at(self, i)->path))
      return transcript_at(self, i);
  return NULL;
}

static gboolean shows_log(OpfOutputView *self, const Transcript *transcript)
{
  return !transcript->output || gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->show_log));
}

static void show_transcript(OpfOutputView *self)
{
  const Transcript *shown = find_shown(self);

  gtk_widget_set_visible(self->bar, shown && shown->output);
  gtk_stack_set_visible_child(GTK_STACK(self->stack), !shown                   ? self->placeholder
                                                      : shows_log(self, shown) ? shown->log
                                                                               : shown->output);
}

static void update(gpointer view, OpfChanges changes)
{
  show_transcript(view);
}

static void forget(OpfOutputView *self, guint index)
{
  Transcript *transcript = transcript_at(self, index);
  g_clear_pointer(&transcript->output, gtk_widget_destroy);
  gtk_widget_destroy(transcript->log);
  g_array_remove_index(self->transcripts, index);
}

static gboolean on_typed(OpfOutputView *self, const GdkEventKey *event)
{
  self->typed_in |= !event->is_modifier;
  return GDK_EVENT_PROPAGATE;
}

/* Closing such a terminal would hang up on its program. */
static gboolean is_in_use(const Transcript *transcript)
{
  VtePty *pty = transcript->output ? vte_terminal_get_pty(transcript->output_terminal) : NULL;
  return pty && tcgetsid(vte_pty_get_fd(pty)) >= 0;
}

void opf_output_view_begin(OpfOutputView *self, VtePty *pty)
{
  Transcript transcript = {0};

  for (guint i = self->transcripts->len; i-- > 0;)
    if ((!transcript_at(self, i)->path || i >= MAX_KEPT - 1) && !is_in_use(transcript_at(self, i)))
      forget(self, i);
  transcript.log = opf_terminal_new(_("Recorder log"), &transcript.log_terminal);
  vte_terminal_set_input_enabled(transcript.log_terminal, FALSE);
  vte_terminal_feed(transcript.log_terminal, "\033[?25l", -1); /* no cursor */
  gtk_container_add(GTK_CONTAINER(self->stack), transcript.log);
  if (pty) {
    transcript.output = opf_terminal_new(_("Program output"), &transcript.output_terminal);
    vte_terminal_set_pty(transcript.output_terminal, pty);
    g_signal_connect_swapped(transcript.output_terminal, "key-press-event", G_CALLBACK(on_typed),
                             self);
    gtk_container_add(GTK_CONTAINER(self->stack), transcript.output);
  }
  g_array_prepend_val(self->transcripts, transcript);
  self->typed_in = FALSE;
  show_transcript(self);
}

void opf_output_view_set_path(OpfOutputView *self, const char *path)
{
  g_free(transcript_at(self, 0)->path);
  transcript_at(self, 0)->path = g_strdup(path);
  gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->show_log), FALSE);
  show_transcript(self);
}

void opf_output_view_log(OpfOutputView *self, const char *line)
{
  g_autofree char *plain = opf_text_plain(line);
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree char *time = g_date_time_format(now, "%T");
  g_autofree char *text = g_strdup_printf("\033[2m%s\033[m  %s\r\n", time, plain);

  vte_terminal_feed(transcript_at(self, 0)->log_terminal, text, -1);
}

gboolean opf_output_view_has_transcript(OpfOutputView *self)
{
  return find_shown(self) != NULL;
}

gboolean opf_output_view_was_typed_in(OpfOutputView *self)
{
  return self->typed_in;
}

GtkWidget *opf_output_view_new(OpfState *state)
{
  OpfOutputView *self = g_object_new(OPF_TYPE_OUTPUT_VIEW, NULL);

  self->state = state;
  self->placeholder = opf_placeholder_new(
      "utilities-terminal-symbolic", _("No Output"),
      _("A capture does not store what its program printed. Record again to see it here."));
  gtk_container_add(GTK_CONTAINER(self->stack), self->placeholder);
  opf_view_watch_always(self, state, OPF_CHANGED_RUN, update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  OpfOutputView *self = OPF_OUTPUT_VIEW(widget);
  const Transcript *shown = find_shown(self);

  if (shown)
    gtk_widget_grab_focus(
        GTK_WIDGET(shows_log(self, shown) ? shown->log_terminal : shown->output_terminal));
}

static void clear_transcript(gpointer transcript)
{
  g_free(((Transcript *)transcript)->path);
}

static void opf_output_view_finalize(GObject *object)
{
  g_array_unref(OPF_OUTPUT_VIEW(object)->transcripts);
  G_OBJECT_CLASS(opf_output_view_parent_class)->finalize(object);
}

static void opf_output_view_class_init(OpfOutputViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_output_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/output/output-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfOutputView, bar);
  gtk_widget_class_bind_template_child(widget_class, OpfOutputView, stack);
  gtk_widget_class_bind_template_child(widget_class, OpfOutputView, show_log);
  gtk_widget_class_bind_template_callback(widget_class, show_transcript);
}

static void opf_output_view_init(OpfOutputView *self)
{
  self->transcripts = g_array_new(FALSE, FALSE, sizeof(Transcript));
  g_array_set_clear_func(self->transcripts, clear_transcript);
  gtk_widget_init_template(GTK_WIDGET(self));
}
