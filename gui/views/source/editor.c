#include "config.h"

#include "views/source/editor.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "widgets/view.h"

/* The desktop can only ask an editor for a file. These are known to take a line as well. */
static const char *const known_editors[] = {
    "code --goto %f:%l",   "codium --goto %f:%l",      "emacs +%l %f", "geany +%l %f",
    "gedit +%l %f",        "gnome-text-editor %f +%l", "gvim +%l %f",  "kate --line %l %f",
    "kwrite --line %l %f", "mousepad --line %l %f",    "pluma +%l %f", "xed +%l %f",
};

static char *expand_word(const char *word, const char *path, guint32 line)
{
  GString *expanded = g_string_new(NULL);

  for (const char *at = word; *at; at++) {
    if (at[0] != '%' || !at[1] || !strchr("fl%", at[1]))
      g_string_append_c(expanded, *at);
    else if (*++at == 'l')
      g_string_append_printf(expanded, "%u", line);
    else
      g_string_append(expanded, *at == 'f' ? path : "%");
  }
  return g_string_free(expanded, FALSE);
}

/* A word with spaces around %f is a command line for a shell or a terminal, as in
 * sh -c "vi %f". There is no telling how it will be read, so only a plain path may go in. */
static gboolean check_word(const char *word, const char *path, GError **error)
{
  g_autofree char *quoted = opf_text_join_command((const char *[]){path, NULL});

  if (!strstr(word, "%f") || !strpbrk(word, " \t\n") || g_str_equal(quoted, path))
    return TRUE;
  return opf_fail(error, OPF_ERROR_USAGE,
                  _("The file’s name has characters that a shell would act on. In Preferences, "
                    "make %%f a word of its own in the editor command."));
}

static gboolean run_command(const char *command, const char *path, guint32 line, GError **error)
{
  g_auto(GStrv) words = NULL;
  g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);

  if (!g_shell_parse_argv(command, NULL, &words, error))
    return FALSE;
  for (guint i = 0; words[i]; i++) {
    if (!check_word(words[i], path, error))
      return FALSE;
    g_ptr_array_add(argv, i == 0 ? g_strdup(words[i]) : expand_word(words[i], path, line));
  }
  if (!strstr(command, "%f"))
    g_ptr_array_add(argv, g_strdup(path));
  g_ptr_array_add(argv, NULL);
  return g_spawn_async(NULL, (char **)argv->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                       error);
}

static const char *known_command(GAppInfo *editor)
{
  const char *executable = g_app_info_get_executable(editor);
  g_autofree char *name = g_path_get_basename(executable ? executable : "");
  g_autofree char *start = g_strconcat(name, " ", NULL);
  g_autofree char *on_path = g_find_program_in_path(name);

  for (gsize i = 0; on_path && i < G_N_ELEMENTS(known_editors); i++)
    if (g_str_has_prefix(known_editors[i], start))
      return known_editors[i];
  return NULL;
}

static gboolean launch(GtkWidget *widget, const char *command, const char *path, guint32 line,
                       GError **error)
{
  if (command[strspn(command, " \t")])
    return run_command(command, path, line, error);

  /* Never by the file's own type: a profile could name a launcher or a web page as its source. */
  g_autoptr(GAppInfo) editor = g_app_info_get_default_for_type("text/plain", FALSE);
  if (!editor)
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("The desktop has no text editor. Set an editor command in Preferences."));
  if (known_command(editor))
    return run_command(known_command(editor), path, line, error);

  g_autoptr(GFile) file = g_file_new_for_path(path);
  g_autoptr(GdkAppLaunchContext) context =
      gdk_display_get_app_launch_context(gtk_widget_get_display(widget));
  return g_app_info_launch(editor, &(GList){file}, G_APP_LAUNCH_CONTEXT(context), error);
}

static char *action_to_edit_here(const char *path, guint32 line)
{
  g_autoptr(GVariant) place = g_variant_ref_sink(g_variant_new("(^ayu)", path, line));
  return g_action_print_detailed_name("win.edit-file", place);
}

void opf_editor_open_here(gpointer widget, const char *path, guint32 line)
{
  g_autofree char *action = action_to_edit_here(path, line);
  opf_widget_activate_action(widget, action);
}

void opf_editor_open(gpointer widget, OpfState *state, const char *path, guint32 line)
{
  g_autofree char *command = g_settings_get_string(opf_state_get_settings(state), "editor-command");
  g_autofree char *here = action_to_edit_here(path, line);
  g_autoptr(GError) error = NULL;

  if (!launch(widget, command, path, line, &error))
    opf_state_report(
        state, &(OpfProblem){_("Cannot Open the Editor"),
                             error->message,
                             {{_("Edit Here"), here}, {_("Preferences"), "win.preferences"}}});
}
