#include "config.h"

#include "dialogs/preferences/preferences-dialog.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "widgets/view.h"

/* A row without a key is a heading. Lists are edited as words, quoted as in a shell. */
static const struct {
  const char *title, *key, *example, *explanation;
} rows[] = {
    {N_("Source")},
    {N_("_Editor"), "editor-command", "code --goto %f:%l",
     /* xgettext:no-c-format */
     N_("%f stands for the file and %l for the line. Leave it empty for the desktop’s own "
        "editor.")},
    {N_("_Source folders"), "source-folders", "/home/me/src /opt/src",
     N_("Where else to look for source files, separated by spaces")},
    {N_("_Moved folders"), "source-mappings", "/build/app=/home/me/app",
     N_("Each as OLD=NEW, separated by spaces")},
    {N_("_Debug folders"), "debug-folders", "/opt/debug",
     N_("Where else to look for debug files, separated by spaces")},
    {N_("Profiles from Another Machine")},
    {N_("System _root"), "sysroot", "/srv/board",
     N_("A folder with that machine’s programs and libraries")},
    {N_("_Kernel symbols"), "kallsyms", "/srv/board/kallsyms", N_("A copy of its /proc/kallsyms")},
};

static gboolean list_to_text(GValue *text, GVariant *list, gpointer unused)
{
  g_autofree const char **words = g_variant_get_strv(list, NULL);
  g_value_take_string(text, opf_text_join_command(words));
  return TRUE;
}

static GVariant *text_to_list(const GValue *text, const GVariantType *type, gpointer unused)
{
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) words = NULL;

  /* While a quotation is still open, the list stays as it was. */
  if (!g_shell_parse_argv(g_value_get_string(text), NULL, &words, &error))
    return error->code == G_SHELL_ERROR_EMPTY_STRING ? g_variant_new_strv(NULL, 0) : NULL;
  return g_variant_new_strv((const char *const *)words, -1);
}

static GtkWidget *new_entry(GSettings *settings, gsize row)
{
  g_autoptr(GVariant) value = g_settings_get_value(settings, rows[row].key);
  gboolean is_list = g_variant_is_of_type(value, G_VARIANT_TYPE_STRING_ARRAY);
  GtkWidget *entry =
      g_object_new(GTK_TYPE_ENTRY, "placeholder-text", rows[row].example, "tooltip-text",
                   _(rows[row].explanation), "width-chars", 38, NULL);

  g_settings_bind_with_mapping(settings, rows[row].key, entry, "text",
                               G_SETTINGS_BIND_DEFAULT | G_SETTINGS_BIND_GET_NO_CHANGES,
                               is_list ? list_to_text : NULL, is_list ? text_to_list : NULL, NULL,
                               NULL);
  return entry;
}

static GtkWidget *new_style_chooser(GSettings *settings)
{
  GtkComboBoxText *chooser = GTK_COMBO_BOX_TEXT(gtk_combo_box_text_new());

  gtk_combo_box_text_append(chooser, "system", _("Follow the Desktop"));
  gtk_combo_box_text_append(chooser, "light", _("Light"));
  gtk_combo_box_text_append(chooser, "dark", _("Dark"));
  g_settings_bind(settings, "color-scheme", chooser, "active-id", G_SETTINGS_BIND_DEFAULT);
  return GTK_WIDGET(chooser);
}

static void add_row(GtkGrid *grid, int top, const char *title, GtkWidget *control)
{
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", title, "use-underline", TRUE, "xalign",
                                  0.0, "mnemonic-widget", control, NULL);

  gtk_grid_attach(grid, label, 0, top, control ? 1 : 2, 1);
  if (control) {
    gtk_widget_set_hexpand(control, TRUE);
    opf_widget_set_accessible_name(control, gtk_label_get_text(GTK_LABEL(label)));
    gtk_grid_attach(grid, control, 1, top, 1, 1);
  } else {
    gtk_widget_set_margin_top(label, 14);
    opf_widget_set_class(label, "heading", TRUE);
  }
}

void opf_preferences_dialog_show(GtkWindow *parent, GSettings *settings)
{
  GtkWidget *dialog = g_object_new(GTK_TYPE_DIALOG, "title", _("Preferences"), "transient-for",
                                   parent, "modal", TRUE, "destroy-with-parent", TRUE,
                                   "use-header-bar", TRUE, "resizable", FALSE, NULL);
  GtkGrid *grid =
      g_object_new(GTK_TYPE_GRID, "margin", 20, "row-spacing", 8, "column-spacing", 18, NULL);

  add_row(grid, 0, _("St_yle"), new_style_chooser(settings));
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
    add_row(grid, (int)i + 1, _(rows[i].title), rows[i].key ? new_entry(settings, i) : NULL);
  gtk_container_add(GTK_CONTAINER(gtk_dialog_get_content_area(GTK_DIALOG(dialog))),
                    GTK_WIDGET(grid));
  gtk_widget_show_all(dialog);
}
