#include "app/editing.h"

#include <gtksourceview/gtksource.h>

#include "views/source/edit-pane.h"
#include "widgets/view.h"

/* What the results keep of the height when the pane first opens, unless they need more. */
#define RESULTS_SHARE 0.15

typedef struct {
  const OpfParts *parts;
  OpfEditPane *pane;
  GtkPaned *split;
  gboolean has_opened;
} Editing;

static void edit_file(GSimpleAction *action, GVariant *place, gpointer data)
{
  const Editing *self = data;
  const char *path;
  guint32 line;

  g_variant_get(place, "(^&ayu)", &path, &line);
  opf_edit_pane_open(self->pane, path, line);
}

static void on_shown_or_hidden(Editing *self)
{
  gboolean is_shown = gtk_widget_get_visible(GTK_WIDGET(self->pane));
  int height = gtk_widget_get_allocated_height(GTK_WIDGET(self->split));

  if (gtk_widget_in_destruction(GTK_WIDGET(self->parts->window)))
    return;
  opf_workspace_set_editing(self->parts->workspace, is_shown);
  if (is_shown && !self->has_opened)
    gtk_paned_set_position(self->split, (int)(RESULTS_SHARE * height));
  self->has_opened |= is_shown;
}

/* The window's own shortcuts would come first, and undo a filter in place of some typing. */
static gboolean on_key(Editing *self, GdkEventKey *event)
{
  GtkWidget *focus = gtk_window_get_focus(self->parts->window);
  guint key = gdk_keyval_to_lower(event->keyval);

  if (!GTK_SOURCE_IS_VIEW(focus) || !gtk_text_view_get_editable(GTK_TEXT_VIEW(focus)) ||
      !(event->state & GDK_CONTROL_MASK))
    return GDK_EVENT_PROPAGATE;
  if (gtk_window_propagate_key_event(self->parts->window, event))
    return GDK_EVENT_STOP;
  /* A layout without Latin letters still has the keys of S and Y. */
  if (key > G_MAXUINT8)
    gdk_keymap_translate_keyboard_state(gdk_keymap_get_for_display(gtk_widget_get_display(focus)),
                                        event->hardware_keycode, 0, 0, &key, NULL, NULL, NULL);
  if (key == GDK_KEY_s)
    opf_edit_pane_save(self->pane);
  else if (key == GDK_KEY_y)
    g_signal_emit_by_name(focus, "redo");
  return key == GDK_KEY_s || key == GDK_KEY_y;
}

static void on_lab_opened(Editing *self)
{
  OpfLabWork *work = self->parts->lab;
  g_autofree char *source =
      g_build_filename(opf_lab_work_get_folder(work), opf_lab_work_get_lab(work)->source, NULL);

  opf_edit_pane_recover(self->pane, source);
}

static gboolean on_lab_saving(Editing *self)
{
  return !opf_edit_pane_save(self->pane);
}

static void on_lab_changed(Editing *self)
{
  const OpfLabBuild *build = opf_lab_work_get_build(self->parts->lab);
  opf_edit_pane_set_diagnostics(self->pane, build ? build->diagnostics : NULL);
}

static void on_build_failed(Editing *self)
{
  const OpfDiagnostic *error = opf_lab_build_first_error(opf_lab_work_get_build(self->parts->lab));
  g_autofree char *own_editor =
      g_settings_get_string(opf_state_get_settings(self->parts->state), "editor-command");

  if (error && !*own_editor)
    opf_edit_pane_open(self->pane, error->path, error->line);
}

/* Any recording is of the files as they are on the disk, and its results want the room. */
static void on_state_changed(Editing *self, guint changes)
{
  if ((changes & OPF_CHANGED_RECORDING) && opf_state_is_recording(self->parts->state))
    opf_edit_pane_close(self->pane);
}

static void on_destroyed(Editing *self)
{
  g_signal_handlers_disconnect_by_data(self->parts->state, self);
  g_signal_handlers_disconnect_by_data(self->parts->lab, self);
  g_signal_handlers_disconnect_by_data(self->parts->window, self);
  g_signal_handlers_disconnect_by_data(self->pane, self);
  g_free(self);
}

static GtkPaned *split_under(GtkWidget *results, GtkWidget *pane)
{
  GtkWidget *box = gtk_widget_get_parent(results);
  GtkPaned *split = g_object_new(GTK_TYPE_PANED, "visible", TRUE, "orientation",
                                 GTK_ORIENTATION_VERTICAL, "vexpand", TRUE, NULL);
  g_autoptr(GtkWidget) kept = g_object_ref(results);
  int position;

  gtk_container_child_get(GTK_CONTAINER(box), results, "position", &position, NULL);
  gtk_container_remove(GTK_CONTAINER(box), results);
  gtk_paned_pack1(split, kept, TRUE, FALSE);
  gtk_paned_pack2(split, pane, TRUE, FALSE);
  gtk_container_add_with_properties(GTK_CONTAINER(box), GTK_WIDGET(split), "position", position,
                                    NULL);
  return split;
}

void opf_editing_install(const OpfParts *parts, GtkWidget *results)
{
  static const GActionEntry entries[] = {{"edit-file", edit_file, "(ayu)"}};
  Editing *self = g_new0(Editing, 1);

  self->parts = parts;
  self->pane = opf_edit_pane_new(parts->state);
  self->split = split_under(results, GTK_WIDGET(self->pane));
  opf_add_actions(parts->window, entries, self);
  g_object_connect(self->pane, "swapped-signal::notify::visible", on_shown_or_hidden, self,
                   "swapped-signal::destroy", on_destroyed, self, NULL);
  g_object_connect(parts->lab, "swapped-signal::opened", on_lab_opened, self,
                   "swapped-signal::saving", on_lab_saving, self, "swapped-signal::changed",
                   on_lab_changed, self, "swapped-signal::failed", on_build_failed, self, NULL);
  g_signal_connect_object(parts->lab, "leaving", G_CALLBACK(opf_edit_pane_close), self->pane,
                          G_CONNECT_SWAPPED);
  g_signal_connect_swapped(parts->state, "changed", G_CALLBACK(on_state_changed), self);
  g_signal_connect_swapped(parts->window, "key-press-event", G_CALLBACK(on_key), self);
}
