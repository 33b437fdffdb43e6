#include "config.h"

#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "symbols/elf/locator.h"
#include "symbols/module-files.h"

/* Loaded on demand, as libdw does: it brings curl and TLS, which would slow every start. */
#define LIBRARY "libdebuginfod.so.1"

typedef struct Client Client;

typedef struct {
  Client *(*begin)(void);
  void (*end)(Client *client);
  int (*find_debuginfo)(Client *client, const char *build_id, int length, char **path);
  void (*set_progressfn)(Client *client, int (*report)(Client *client, long done, long total));
  void (*set_user_data)(Client *client, void *data);
  void *(*get_user_data)(Client *client);
} Library;

static Library library;

static gpointer load_library(gpointer unused)
{
  void *handle = dlopen(LIBRARY, RTLD_NOW);
  gboolean whole = handle && (library.begin = dlsym(handle, "debuginfod_begin")) &&
                   (library.end = dlsym(handle, "debuginfod_end")) &&
                   (library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo")) &&
                   (library.set_progressfn = dlsym(handle, "debuginfod_set_progressfn")) &&
                   (library.set_user_data = dlsym(handle, "debuginfod_set_user_data")) &&
                   (library.get_user_data = dlsym(handle, "debuginfod_get_user_data"));
  return whole ? handle : NULL;
}

GStrv opf_debuginfod_servers(void)
{
  g_autoptr(GStrvBuilder) servers = g_strv_builder_new();
  g_auto(GStrv) words = g_strsplit(g_getenv("DEBUGINFOD_URLS") ?: "", " ", -1);

  /* Newer versions allow words such as "ima:enforcing" between the addresses. */
  for (char **word = words; *word; word++)
    if (**word && !g_str_has_prefix(*word, "ima:"))
      g_strv_builder_add(servers, *word);
  return g_strv_builder_end(servers);
}

static int report(Client *client, long done, long total)
{
  return !opf_progress_step(library.get_user_data(client), total > 0 ? MIN(done, total) : 0,
                            MAX(total, 1), NULL);
}

/* The library notes a miss, and a cancelled download too, in an empty file, and then does not ask
 * again for ten minutes. Here the user has just asked. */
static void forget_miss(const char *build_id)
{
  g_autofree char *cache = opf_debuginfod_cache_folder();
  g_autofree char *path = g_build_filename(cache, build_id, "debuginfo", NULL);
  struct stat status;

  if (lstat(path, &status) == 0 && status.st_size == 0)
    unlink(path);
}

static char *download(Client *client, const char *build_id, const OpfProgress *progress,
                      GError **error)
{
  char *path = NULL;

  forget_miss(build_id);
  int result = library.find_debuginfo(client, build_id, 0, &path);

  if (result >= 0)
    close(result);
  else if (!opf_progress_step(progress, 0, 1, error))
    return NULL;
  else if (result == -ENOENT)
    opf_fail(error, OPF_ERROR_NOT_FOUND, _("No debuginfod server has the build %s"), build_id);
  else
    opf_fail_errno(error, -result, _("Cannot download debug information"));
  return result >= 0 ? path : NULL;
}

static gboolean download_shared_file(Client *client, const char *path, const OpfProgress *progress,
                                     GError **error)
{
  g_autoptr(OpfBinary) debug = opf_binary_open(path, NULL, error);
  g_autofree char *build_id = NULL;

  /* Without it only some names are missing, and the module says so. */
  if (debug && opf_shared_debug_link(debug, &build_id))
    g_free(download(client, build_id, progress, NULL));
  return debug && opf_progress_step(progress, 1, 1, error);
}

static gboolean can_fetch(const char *build_id, GError **error)
{
  static GOnce loaded = G_ONCE_INIT;
  g_auto(GStrv) servers = opf_debuginfod_servers();

  if (!*build_id || build_id[strspn(build_id, "0123456789abcdef")])
    return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                    _("Debug information can be downloaded only for a file with a build id"));
  if (!*servers)
    return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                    _("No debuginfod server is set. Name one in DEBUGINFOD_URLS"));
  return g_once(&loaded, load_library, NULL) ||
         opf_fail(error, OPF_ERROR_UNSUPPORTED, _("Downloading needs %s, which is not installed"),
                  LIBRARY);
}

char *opf_debuginfod_fetch(const char *build_id, const OpfProgress *progress, GError **error)
{
  if (!can_fetch(build_id, error))
    return NULL;
  Client *client = library.begin();
  if (!client) {
    opf_fail_errno(error, ENOMEM, _("Cannot download debug information"));
    return NULL;
  }

  library.set_user_data(client, (void *)progress);
  library.set_progressfn(client, report);
  char *path = download(client, build_id, progress, error);
  if (path && !download_shared_file(client, path, progress, error))
    g_clear_pointer(&path, g_free);
  library.end(client);
  return path;
}
