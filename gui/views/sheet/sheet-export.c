/* Copies the sheet view's rows as text, and saves them as CSV. */
#include "config.h"

#include "views/sheet/sheet-private.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "widgets/choose.h"
#include "widgets/view.h"

typedef struct {
  OpfSheet *sheet;
  GArray *rows;
  char *path;
  gboolean with_tabs;
} Request;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;

  opf_sheet_unref(request->sheet);
  g_array_unref(request->rows);
  g_free(request->path);
}

static void start(OpfSheetView *self, const OpfJobKind *kind, const char *path)
{
  if (!self->sheet)
    return;
  Request request = {opf_sheet_ref(self->sheet), g_array_ref(self->rows), g_strdup(path),
                     self->style == OPF_SHEET_VIEW_TABLE};
  opf_jobs_start(opf_state_get_jobs(self->state), self, kind, g_memdup2(&request, sizeof request));
}

static gpointer write_text(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  char *text;
  size_t size;
  FILE *stream = open_memstream(&text, &size);

  if (!stream) {
    opf_fail_errno(error, errno, _("Cannot copy the table"));
    return NULL;
  }
  (request->with_tabs ? opf_sheet_write_tabs : opf_sheet_write_text)(request->sheet, request->rows,
                                                                     stream);
  fclose(stream);
  return text;
}

static void on_text_written(gpointer view, gpointer text, gpointer request)
{
  gtk_clipboard_set_text(gtk_widget_get_clipboard(view, GDK_SELECTION_CLIPBOARD), text, -1);
  free(text);
  opf_state_notify(((OpfSheetView *)view)->state, _("Table copied"));
}

static gpointer write_csv(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  int mode = request->sheet->may_hold_secrets ? OPF_MODE_PRIVATE : OPF_MODE_SHARED;
  g_autoptr(OpfOutput) output = opf_output_open(request->path, mode, error);

  if (!output)
    return NULL;
  opf_sheet_write_csv(request->sheet, request->rows, opf_output_stream(output));
  return opf_output_commit(output, error) ? data : NULL;
}

static void on_csv_written(gpointer view, gpointer result, gpointer data)
{
  g_autofree char *name = g_filename_display_basename(((const Request *)data)->path);
  g_autofree char *plain = opf_text_plain(name);
  opf_state_notify(((OpfSheetView *)view)->state, _("Exported %s"), plain);
}

static const OpfJobKind copy_job = {N_("Copying…"), write_text, on_text_written, free_request,
                                    free};
static const OpfJobKind export_job = {N_("Exporting…"), write_csv, on_csv_written, free_request,
                                      .runs_beside_others = TRUE};

static void on_copy(GSimpleAction *action, GVariant *parameter, gpointer view)
{
  start(view, &copy_job, NULL);
}

static void on_path_chosen(gpointer view, const char *const *paths, gpointer data)
{
  start(view, &export_job, paths[0]);
}

static void on_export(GSimpleAction *action, GVariant *parameter, gpointer view)
{
  GtkWidget *list = GTK_WIDGET(((OpfSheetView *)view)->list);
  g_autofree char *name =
      g_strconcat(atk_object_get_name(gtk_widget_get_accessible(list)), ".csv", NULL);

  opf_choose(view, &(OpfChoice){GTK_FILE_CHOOSER_ACTION_SAVE, _("Export as CSV"), name},
             on_path_chosen, NULL);
}

void opf_sheet_view_add_actions(OpfSheetView *self)
{
  static const GActionEntry entries[] = {{"copy", on_copy}, {"export", on_export}};
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();

  g_action_map_add_action_entries(G_ACTION_MAP(actions), entries, G_N_ELEMENTS(entries), self);
  gtk_widget_insert_action_group(GTK_WIDGET(self), "table", G_ACTION_GROUP(actions));
}

static void add_button(GtkWidget *box, const char *icon, const char *name, const char *action)
{
  GtkWidget *button = opf_icon_button_new(icon, name);

  gtk_actionable_set_action_name(GTK_ACTIONABLE(button), action);
  gtk_container_add(GTK_CONTAINER(box), button);
}

GtkWidget *opf_sheet_view_new_buttons(OpfSheetView *self)
{
  GtkWidget *box = g_object_new(GTK_TYPE_BOX, "visible", TRUE, NULL);

  opf_widget_set_class(box, "button-group", TRUE);
  gtk_widget_insert_action_group(box, "table",
                                 gtk_widget_get_action_group(GTK_WIDGET(self), "table"));
  add_button(box, "edit-copy-symbolic", _("Copy Table"), "table.copy");
  add_button(box, "document-save-symbolic", _("Export as CSV"), "table.export");
  return box;
}
