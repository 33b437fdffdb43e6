#include "config.h"

#include "views/source/locate.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "query/annotate/source-finder.h"
#include "widgets/choose.h"

#define PATH_KEY "opf-path-to-locate"

static void on_located(gpointer widget, const char *const *paths, gpointer state)
{
  GSettings *settings = opf_state_get_settings(state);
  g_auto(GStrv) known = g_settings_get_strv(settings, "source-mappings");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_autofree char *mapping =
      opf_source_mapping_learn(g_object_get_data(widget, PATH_KEY), paths[0]);

  if (!g_utf8_validate(mapping, -1, NULL)) {
    opf_state_notify(state, _("A folder whose name is not UTF-8 cannot be remembered"));
    return;
  }
  g_strv_builder_add(builder, mapping);
  for (guint i = 0; known[i]; i++)
    if (!g_str_equal(known[i], mapping))
      g_strv_builder_add(builder, known[i]);
  g_auto(GStrv) mappings = g_strv_builder_end(builder);
  g_settings_set_strv(settings, "source-mappings", (const char *const *)mappings);
}

void opf_locate_source(GtkWidget *widget, OpfState *state, const char *path)
{
  if (!path) {
    opf_state_notify(state, _("The profile names no source file here"));
    return;
  }
  g_autofree char *name = g_filename_display_basename(path);
  g_autofree char *plain = opf_text_brief(name);
  g_autofree char *title = g_strdup_printf(_("Locate %s"), plain);

  g_object_set_data_full(G_OBJECT(widget), PATH_KEY, g_strdup(path), g_free);
  opf_choose(widget, &(OpfChoice){GTK_FILE_CHOOSER_ACTION_OPEN, title}, on_located, state);
}
