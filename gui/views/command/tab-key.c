#include "config.h"

#include "views/command/tab-key.h"

#include <glib/gi18n.h>

#include "state/completion.h"

#define MAX_LISTED 6
/* Set on the entry while Tab has nothing more to say about its text. */
#define EXHAUSTED_KEY "completion-exhausted"

typedef struct {
  OpfState *state;
  char *line, *directory;
} Request;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;
  g_free(request->line);
  g_free(request->directory);
}

static char *text_before_cursor(GtkEditable *entry)
{
  return gtk_editable_get_chars(entry, 0, gtk_editable_get_position(entry));
}

static void list_candidates(OpfState *state, GStrv candidates)
{
  guint count = g_strv_length(candidates), rest = count - MIN(count, MAX_LISTED);
  g_autoptr(GString) list = g_string_new(NULL);

  for (guint i = 0; i < count - rest; i++)
    g_string_append_printf(list, i ? "   %s" : "%s", candidates[i]);
  if (rest > 0)
    /* Translators: some names of files, and how many others there are. */
    opf_state_notify(state, ngettext("%s   and %u more", "%s   and %u more", rest), list->str,
                     rest);
  else
    opf_state_notify(state, "%s", list->str);
}

static gpointer complete(gpointer input, const OpfProgress *progress, GError **error)
{
  const Request *request = input;
  return opf_completion_new(request->line, request->directory);
}

static void on_completed(gpointer entry, gpointer result, gpointer input)
{
  const Request *request = input;
  g_autoptr(OpfCompletion) completion = result;
  g_autofree char *line = text_before_cursor(entry);
  int position = gtk_editable_get_position(entry);

  if (!gtk_widget_is_focus(entry) || !g_str_equal(line, request->line))
    return;
  if (*completion->addition) {
    gtk_editable_insert_text(entry, completion->addition, -1, &position);
    gtk_editable_set_position(entry, position);
  } else if (completion->candidates[0]) {
    list_candidates(request->state, completion->candidates);
    g_object_set_data(entry, EXHAUSTED_KEY, entry);
  } else {
    g_signal_emit_by_name(gtk_widget_get_toplevel(entry), "move-focus", GTK_DIR_TAB_FORWARD);
  }
}

static gboolean on_key(GtkEditable *entry, const GdkEventKey *event, OpfState *state)
{
  static const OpfJobKind kind = {NULL, complete, on_completed, free_request,
                                  (GDestroyNotify)opf_completion_free};

  /* Tabbing into an entry selects its text, so one who only passes through changes nothing. */
  if (event->keyval != GDK_KEY_Tab || (event->state & gtk_accelerator_get_default_mod_mask()) ||
      gtk_editable_get_position(entry) == 0 || opf_state_get_options(state)->host ||
      gtk_editable_get_selection_bounds(entry, NULL, NULL) ||
      g_object_get_data(G_OBJECT(entry), EXHAUSTED_KEY))
    return GDK_EVENT_PROPAGATE;

  Request request = {state, text_before_cursor(entry),
                     g_strdup(opf_state_get_options(state)->directory)};
  opf_jobs_start(opf_state_get_jobs(state), entry, &kind, g_memdup2(&request, sizeof request));
  return GDK_EVENT_STOP;
}

static void start_afresh(GObject *entry)
{
  g_object_set_data(entry, EXHAUSTED_KEY, NULL);
}

void opf_entry_complete_on_tab(GtkEntry *entry, OpfState *state)
{
  g_signal_connect(entry, "key-press-event", G_CALLBACK(on_key), state);
  g_signal_connect(entry, "changed", G_CALLBACK(start_afresh), NULL);
  g_signal_connect(entry, "notify::cursor-position", G_CALLBACK(start_afresh), NULL);
}
