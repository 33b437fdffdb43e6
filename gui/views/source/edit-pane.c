#include "config.h"

#include "views/source/edit-pane.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "state/edited-file.h"
#include "views/source/diagnostic-marks.h"
#include "views/source/highlight.h"
#include "widgets/view.h"

/* No more typing than this can be lost, even to a crash. */
#define DRAFT_MS 500

struct _OpfEditPane {
  GtkBox parent;
  OpfState *state;
  GtkWidget *title, *subtitle, *undo, *redo, *save, *note, *note_text, *conflict, *conflict_text;
  GtkSourceView *text;
  GtkTextBuffer *buffer;
  OpfEditedFile *file; /* or NULL */
  GFileMonitor *monitor;
  GArray *diagnostics;
  guint draft_source, scroll_source;
};

G_DEFINE_FINAL_TYPE(OpfEditPane, opf_edit_pane, GTK_TYPE_BOX)

static char *get_text(OpfEditPane *self)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds(self->buffer, &start, &end);
  return gtk_text_buffer_get_text(self->buffer, &start, &end, TRUE);
}

static gboolean is_edited(OpfEditPane *self)
{
  g_autofree char *text = self->file ? get_text(self) : NULL;
  return text && !g_str_equal(text, opf_edited_file_get_base(self->file));
}

static void refresh(OpfEditPane *self)
{
  gboolean edited = is_edited(self), is_error = FALSE;
  const char *message = opf_diagnostic_marks_describe(self->text, &is_error);

  gtk_label_set_text(GTK_LABEL(self->subtitle), edited ? _("Not saved") : _("Saved"));
  gtk_widget_set_sensitive(self->save, edited);
  gtk_widget_set_visible(self->note, message != NULL);
  gtk_label_set_text(GTK_LABEL(self->note_text), message);
  gtk_widget_set_tooltip_text(self->note_text, message);
  opf_widget_set_class(self->note, "failed", is_error);
}

static void keep_draft(OpfEditPane *self)
{
  g_autofree char *text = get_text(self);
  g_autoptr(GError) error = NULL;

  g_clear_handle_id(&self->draft_source, g_source_remove);
  if (self->file && !opf_edited_file_keep_draft(self->file, text, &error))
    g_debug("Cannot keep a draft: %s", error->message);
}

static gboolean on_draft_due(gpointer data)
{
  OPF_EDIT_PANE(data)->draft_source = 0;
  keep_draft(data);
  return G_SOURCE_REMOVE;
}

static void on_changed(OpfEditPane *self)
{
  if (!self->draft_source)
    self->draft_source = g_timeout_add(DRAFT_MS, on_draft_due, self);
  refresh(self);
}

/* Lines have their heights only once the view has had time to lay them out. */
static gboolean scroll_to_cursor(gpointer data)
{
  OpfEditPane *self = data;

  self->scroll_source = 0;
  gtk_text_view_scroll_to_mark(GTK_TEXT_VIEW(self->text), gtk_text_buffer_get_insert(self->buffer),
                               0, TRUE, 1, 0.4);
  return G_SOURCE_REMOVE;
}

static void go_to_row(OpfEditPane *self, int row)
{
  GtkTextIter at;

  gtk_text_buffer_get_iter_at_line(self->buffer, &at, row);
  while (!gtk_text_iter_ends_line(&at) && g_unichar_isspace(gtk_text_iter_get_char(&at)))
    gtk_text_iter_forward_char(&at);
  gtk_text_buffer_place_cursor(self->buffer, &at);
  if (!self->scroll_source)
    self->scroll_source = g_idle_add(scroll_to_cursor, self);
}

/* In one step that can be undone. */
static void replace_text(OpfEditPane *self, const char *text)
{
  GtkTextIter cursor;

  gtk_text_buffer_get_iter_at_mark(self->buffer, &cursor, gtk_text_buffer_get_insert(self->buffer));
  int row = gtk_text_iter_get_line(&cursor);
  gtk_text_buffer_begin_user_action(self->buffer);
  gtk_text_buffer_set_text(self->buffer, text, -1);
  gtk_text_buffer_end_user_action(self->buffer);
  opf_diagnostic_marks_set(self->text, NULL, "");
  go_to_row(self, row);
}

static void show_conflict(OpfEditPane *self, gboolean exists)
{
  gtk_widget_set_visible(self->conflict, exists);
  refresh(self);
}

/* Without edits of its own, the pane follows the file. */
static void follow_file(OpfEditPane *self)
{
  gboolean has_changed = self->file && opf_edited_file_has_changed(self->file);

  if (has_changed && !is_edited(self) && opf_edited_file_reload(self->file, NULL)) {
    replace_text(self, opf_edited_file_get_base(self->file));
    has_changed = FALSE;
  }
  show_conflict(self, has_changed && is_edited(self));
}

static void on_file_changed(OpfEditPane *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
  /* Until the other program is done, the file may be half written. */
  if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT)
    follow_file(self);
}

gboolean opf_edit_pane_save(OpfEditPane *self)
{
  g_autofree char *text = get_text(self);
  g_autoptr(GError) error = NULL;

  if (!is_edited(self) || opf_edited_file_save(self->file, text, &error)) {
    follow_file(self);
    return TRUE;
  }
  keep_draft(self);
  gtk_widget_show(GTK_WIDGET(self));
  if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_WRONG_ETAG)) {
    opf_state_report_error(self->state, _("The file was not saved"), error);
    return FALSE;
  }
  show_conflict(self, TRUE);
  opf_state_notify(self->state, "%s", _("First choose which version to keep"));
  return FALSE;
}

void opf_edit_pane_close(OpfEditPane *self)
{
  if (opf_edit_pane_save(self))
    gtk_widget_hide(GTK_WIDGET(self));
}

static void settle_conflict(OpfEditPane *self, gboolean keeps_mine)
{
  g_autofree char *text = get_text(self);
  g_autoptr(GError) error = NULL;
  g_autofree char *aside = keeps_mine ? opf_edited_file_keep_mine(self->file, text, &error)
                                      : opf_edited_file_use_theirs(self->file, text, &error);

  if (!aside) {
    opf_state_report_error(self->state, _("The file was not saved"), error);
    return;
  }
  g_autofree char *name = g_filename_display_basename(aside);
  if (!keeps_mine)
    replace_text(self, opf_edited_file_get_base(self->file));
  show_conflict(self, FALSE);
  gtk_widget_grab_focus(GTK_WIDGET(self->text));
  opf_state_notify(self->state,
                   keeps_mine ? _("The other version is kept as “%s”")
                              : _("Your version is kept as “%s”"),
                   name);
}

static void on_keep_mine(OpfEditPane *self)
{
  settle_conflict(self, TRUE);
}

static void on_use_theirs(OpfEditPane *self)
{
  settle_conflict(self, FALSE);
}

static void on_undo(OpfEditPane *self, GtkWidget *button)
{
  g_signal_emit_by_name(self->text, button == self->undo ? "undo" : "redo");
}

static void forget_file(OpfEditPane *self)
{
  if (self->draft_source)
    keep_draft(self);
  if (self->monitor)
    g_signal_handlers_disconnect_by_data(self->monitor, self);
  g_clear_object(&self->monitor);
  g_clear_pointer(&self->file, opf_edited_file_free);
}

/* Takes `file`, and `draft`, which may be NULL. */
static void show_file(OpfEditPane *self, OpfEditedFile *file, char *draft)
{
  const char *path = opf_edited_file_get_path(file);
  g_autoptr(GFile) watched = g_file_new_for_path(path);
  g_autofree char *base_name = g_filename_display_basename(path);
  g_autofree char *name = opf_text_brief(base_name);
  g_autofree char *conflict =
      g_strdup_printf(_("Another program has changed “%s” while you edited it."), name);

  forget_file(self);
  self->file = file;
  gtk_source_buffer_begin_not_undoable_action(GTK_SOURCE_BUFFER(self->buffer));
  gtk_text_buffer_set_text(self->buffer, opf_edited_file_get_base(file), -1);
  gtk_source_buffer_end_not_undoable_action(GTK_SOURCE_BUFFER(self->buffer));
  if (draft) {
    replace_text(self, draft);
    opf_state_notify(self->state, "%s", _("Your unsaved edits are back"));
  }
  g_free(draft);
  opf_highlight_as(GTK_TEXT_VIEW(self->text), path);
  opf_diagnostic_marks_set(self->text, self->diagnostics, path);
  gtk_source_view_set_insert_spaces_instead_of_tabs(
      self->text, !strstr(opf_edited_file_get_base(file), "\n\t"));
  gtk_source_view_set_indent_width(self->text, g_str_has_suffix(path, ".py") ? 4 : 2);
  gtk_label_set_text(GTK_LABEL(self->title), name);
  gtk_label_set_text(GTK_LABEL(self->conflict_text), conflict);
  if ((self->monitor = g_file_monitor_file(watched, G_FILE_MONITOR_NONE, NULL, NULL)))
    g_signal_connect_swapped(self->monitor, "changed", G_CALLBACK(on_file_changed), self);
}

static gboolean shows(OpfEditPane *self, const char *path)
{
  return self->file && g_str_equal(opf_edited_file_get_path(self->file), path);
}

static void present(OpfEditPane *self, guint32 line)
{
  follow_file(self);
  gtk_widget_show(GTK_WIDGET(self));
  gtk_widget_grab_focus(GTK_WIDGET(self->text));
  go_to_row(self, (int)CLAMP(line, 1, G_MAXINT) - 1);
}

void opf_edit_pane_open(OpfEditPane *self, const char *path, guint32 line)
{
  g_autoptr(GError) error = NULL;

  if (!shows(self, path)) {
    if (!opf_edit_pane_save(self))
      return;
    OpfEditedFile *file = opf_edited_file_open(path, &error);
    if (!file) {
      opf_state_report_error(self->state, _("The file cannot be edited here"), error);
      return;
    }
    show_file(self, file, opf_edited_file_take_draft(file));
  }
  present(self, line);
}

void opf_edit_pane_recover(OpfEditPane *self, const char *path)
{
  g_autoptr(OpfEditedFile) file = shows(self, path) ? NULL : opf_edited_file_open(path, NULL);
  g_autofree char *draft = file ? opf_edited_file_take_draft(file) : NULL;

  if (draft)
    opf_edit_pane_open(self, path, 1);
}

void opf_edit_pane_set_diagnostics(OpfEditPane *self, GArray *diagnostics)
{
  if (diagnostics == self->diagnostics)
    return;
  g_clear_pointer(&self->diagnostics, g_array_unref);
  self->diagnostics = diagnostics ? g_array_ref(diagnostics) : NULL;
  if (self->file)
    opf_diagnostic_marks_set(self->text, diagnostics, opf_edited_file_get_path(self->file));
  refresh(self);
}

OpfEditPane *opf_edit_pane_new(OpfState *state)
{
  OpfEditPane *self = g_object_new(OPF_TYPE_EDIT_PANE, NULL);

  self->state = state;
  return self;
}

static void opf_edit_pane_destroy(GtkWidget *widget)
{
  OpfEditPane *self = OPF_EDIT_PANE(widget);

  forget_file(self);
  if (self->buffer)
    g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->buffer), self);
  g_clear_handle_id(&self->scroll_source, g_source_remove);
  g_clear_pointer(&self->diagnostics, g_array_unref);
  GTK_WIDGET_CLASS(opf_edit_pane_parent_class)->destroy(widget);
}

static void opf_edit_pane_class_init(OpfEditPaneClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->destroy = opf_edit_pane_destroy;
  g_type_ensure(GTK_SOURCE_TYPE_VIEW);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/source/edit-pane.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, title);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, subtitle);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, undo);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, redo);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, save);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, note);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, note_text);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, conflict);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, conflict_text);
  gtk_widget_class_bind_template_child(widget_class, OpfEditPane, text);
  gtk_widget_class_bind_template_callback(widget_class, on_undo);
  gtk_widget_class_bind_template_callback(widget_class, on_keep_mine);
  gtk_widget_class_bind_template_callback(widget_class, on_use_theirs);
  gtk_widget_class_bind_template_callback(widget_class, opf_edit_pane_save);
  gtk_widget_class_bind_template_callback(widget_class, opf_edit_pane_close);
  gtk_widget_class_bind_template_callback(widget_class, opf_highlight_for_theme);
}

static void opf_edit_pane_init(OpfEditPane *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  self->buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->text));
  opf_diagnostic_marks_install(self->text);
  opf_highlight_for_theme(GTK_TEXT_VIEW(self->text));
  opf_widget_set_accessible_name(self->text, _("Edited source"));
  opf_widget_set_accessible_name(self->undo, _("Undo"));
  opf_widget_set_accessible_name(self->redo, _("Redo"));
  atk_object_set_role(gtk_widget_get_accessible(self->conflict), ATK_ROLE_ALERT);
  g_object_bind_property(self->buffer, "can-undo", self->undo, "sensitive", G_BINDING_SYNC_CREATE);
  g_object_bind_property(self->buffer, "can-redo", self->redo, "sensitive", G_BINDING_SYNC_CREATE);
  g_signal_connect_swapped(self->buffer, "changed", G_CALLBACK(on_changed), self);
  g_signal_connect_swapped(self->buffer, "notify::cursor-position", G_CALLBACK(refresh), self);
}
