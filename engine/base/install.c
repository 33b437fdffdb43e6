#include "config.h"

#include "base/install.h"

#include <glib/gi18n.h>
#include <locale.h>

#include "base/memory.h"

/* How far below the build folder Meson puts our programs. */
#define BUILD_TREE_DEPTH 3

static const char *helper_folder = OPF_HELPER_DIR;

void opf_install_init(void)
{
  const char *root = opf_install_build_root();
  g_autofree char *locales = root ? g_build_filename(root, "po", NULL) : g_strdup(OPF_LOCALE_DIR);

  setlocale(LC_ALL, "");
  bindtextdomain(GETTEXT_PACKAGE, locales);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  textdomain(GETTEXT_PACKAGE);
  opf_memory_guard();
}

static gpointer find_build_root(gpointer unused)
{
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  if (!self)
    return NULL;

  g_autofree char *folder = g_path_get_dirname(self);
  if (g_str_equal(folder, OPF_BIN_DIR) || g_str_equal(folder, OPF_HELPER_DIR))
    return NULL;
  for (int depth = 0; depth <= BUILD_TREE_DEPTH; depth++) {
    g_autofree char *marker = g_build_filename(folder, "engine", "libopflame-engine.a", NULL);
    if (g_file_test(marker, G_FILE_TEST_EXISTS))
      return g_steal_pointer(&folder);
    g_autofree char *child = folder;
    folder = g_path_get_dirname(child);
  }
  return NULL;
}

const char *opf_install_build_root(void)
{
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, find_build_root, NULL);
}

void opf_install_set_helper_folder(const char *folder)
{
  helper_folder = g_intern_string(folder);
}

char *opf_install_helper_path(const char *build_folder, const char *name)
{
  const char *root = opf_install_build_root();
  return root ? g_build_filename(root, build_folder, name, NULL)
              : g_build_filename(helper_folder, name, NULL);
}
