#include "config.h"

#include "app/files.h"

#include <glib/gi18n.h>
#include <string.h>

#include "state/opening.h"
#include "widgets/choose.h"
#include "widgets/view.h"

#define MAX_RECENT 8

void opf_files_open(const OpfParts *parts, const char *const *paths)
{
  opf_open_paths(parts->state, parts->runs, paths, NULL);
}

static void on_chosen(gpointer window, const char *const *paths, gpointer parts)
{
  opf_files_open(parts, paths);
}

static void choose_files(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfParts *parts = data;
  opf_choose(parts->window,
             &(OpfChoice){GTK_FILE_CHOOSER_ACTION_OPEN, _("Open Profiles"), .several = TRUE},
             on_chosen, parts);
}

static void choose_folder(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfParts *parts = data;
  opf_choose(parts->window,
             &(OpfChoice){GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("Open an OProfile Folder")},
             on_chosen, parts);
}

static void open_path(GSimpleAction *action, GVariant *path, gpointer parts)
{
  opf_files_open(parts, (const char *[]){g_variant_get_bytestring(path), NULL});
}

static void on_program_chosen(gpointer window, const char *const *paths, gpointer data)
{
  OpfParts *parts = data;
  opf_open_paths(parts->state, parts->runs, g_object_get_data(window, "needs-program"), paths[0]);
}

static void open_with_program(GSimpleAction *action, GVariant *paths, gpointer data)
{
  OpfParts *parts = data;
  GStrv profiles = g_variant_dup_bytestring_array(paths, NULL);
  g_autofree char *folder = g_path_get_dirname(profiles[0]);

  g_object_set_data_full(G_OBJECT(parts->window), "needs-program", profiles,
                         (GDestroyNotify)g_strfreev);
  opf_choose(
      parts->window,
      &(OpfChoice){GTK_FILE_CHOOSER_ACTION_OPEN, _("Choose the Profiled Program"), NULL, folder},
      on_program_chosen, parts);
}

static void on_dropped(const OpfParts *parts, GdkDragContext *context, int x, int y,
                       GtkSelectionData *selection)
{
  g_auto(GStrv) uris = gtk_selection_data_get_uris(selection);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);

  for (char **uri = uris; uri && *uri; uri++) {
    g_autoptr(GFile) file = g_file_new_for_uri(*uri);
    if (g_file_peek_path(file))
      g_ptr_array_add(paths, g_file_get_path(file));
  }
  if (paths->len > 0)
    opf_files_open(parts, (const char *const *)paths->pdata);
  else
    opf_state_notify(parts->state, "%s", _("Only files on this machine can be opened"));
}

static int compare_recency(gconstpointer a, gconstpointer b)
{
  time_t first = gtk_recent_info_get_modified((GtkRecentInfo *)a);
  time_t second = gtk_recent_info_get_modified((GtkRecentInfo *)b);
  return (first < second) - (first > second);
}

/* Every perf.data has the same name: returns as much of the end of `path` as sets it apart. */
static const char *find_distinct_end(const char *path, const GPtrArray *paths)
{
  const char *slash = strrchr(path, '/');

  for (guint i = 0; i < paths->len; i++)
    while (paths->pdata[i] != path && slash > path && g_str_has_suffix(paths->pdata[i], slash))
      slash = memrchr(path, '/', (gsize)(slash - path));
  return slash + 1;
}

static void list_recent(GMenu *menu, GtkRecentManager *manager)
{
  GList *items = g_list_sort(gtk_recent_manager_get_items(manager), compare_recency);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

  for (GList *item = items; item && paths->len < MAX_RECENT; item = item->next) {
    g_autofree char *path = g_filename_from_uri(gtk_recent_info_get_uri(item->data), NULL, NULL);
    if (path && gtk_recent_info_has_group(item->data, OPF_APP_ID))
      g_ptr_array_add(paths, g_steal_pointer(&path));
  }
  g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);

  g_menu_remove_all(menu);
  for (guint i = 0; i < paths->len; i++)
    opf_menu_append_text(menu, find_distinct_end(paths->pdata[i], paths), "win.open-path",
                         g_variant_new_bytestring(paths->pdata[i]));
}

/* Saved runs have their own list. */
static void remember_opened(const OpfParts *parts, OpfChanges changes)
{
  const OpfListedRun *run = opf_runs_find(parts->runs, opf_state_get_document(parts->state));
  if (!(changes & OPF_CHANGED_RUN) || !run || run->saved || !run->document.path)
    return;

  g_autofree char *uri = g_filename_to_uri(run->document.path, NULL, NULL);
  g_autofree char *type = g_content_type_guess(run->document.path, NULL, 0, NULL);
  const char *groups[] = {OPF_APP_ID, NULL};
  GtkRecentData data = {.mime_type = type,
                        .app_name = (char *)"Opflame",
                        .app_exec = (char *)"opflame %f",
                        .groups = (GStrv)groups};
  if (uri)
    gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
}

static void offer_interrupted_run(const OpfParts *parts)
{
  GSettings *settings = opf_state_get_settings(parts->state);
  gint64 offered = g_settings_get_int64(settings, "last-interrupted-run");

  for (guint i = 0; i < opf_runs_get_length(parts->runs); i++) {
    const OpfListedRun *run = opf_runs_get(parts->runs, i);
    if (!run->interrupted || run->date <= offered)
      continue;
    if (opf_state_get_profile(parts->state))
      return;
    g_settings_set_int64(settings, "last-interrupted-run", run->date);

    g_autoptr(GVariant) path = g_variant_ref_sink(g_variant_new_bytestring(run->document.path));
    g_autofree char *action = g_action_print_detailed_name("win.open-path", path);
    g_autofree char *message =
        g_strdup_printf(_("What was recorded of “%s” until then is saved."), run->document.title);
    opf_state_report(
        parts->state,
        &(OpfProblem){_("A recording was interrupted"), message, {{_("Open It"), action}}});
    return;
  }
}

void opf_files_add_opening(OpfParts *parts, GMenu *recent)
{
  static const GActionEntry entries[] = {
      {"open", choose_files},
      {"open-folder", choose_folder},
      {"open-path", open_path, "ay"},
      {"open-with-program", open_with_program, "aay"},
  };
  GtkWidget *window = GTK_WIDGET(parts->window);
  GtkRecentManager *manager = gtk_recent_manager_get_default();

  opf_add_actions(window, entries, parts);
  gtk_drag_dest_set(window, GTK_DEST_DEFAULT_ALL, NULL, 0, GDK_ACTION_COPY);
  gtk_drag_dest_add_uri_targets(window);
  g_signal_connect_swapped(window, "drag-data-received", G_CALLBACK(on_dropped), parts);
  g_signal_connect_swapped(parts->state, "changed", G_CALLBACK(remember_opened), parts);
  g_signal_connect_swapped(parts->runs, "changed", G_CALLBACK(offer_interrupted_run), parts);
  g_signal_connect_object(manager, "changed", G_CALLBACK(list_recent), recent, G_CONNECT_SWAPPED);
  list_recent(recent, manager);
}
