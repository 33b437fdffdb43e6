#include "symbols/elf/builds.h"

#include <dirent.h>

#include "base/fd.h"
#include "base/files.h"
#include "base/limits.h"
#include "model/own-code.h"
#include "symbols/elf/sections.h"

/* A shorter id could be guessed. The linkers' shortest has 8 bytes. */
#define SHORTEST_BUILD_ID 16
/* Nobody asked for the working folder to be searched, and it may be a whole home. */
#define WORKING_FOLDER_FILES (OPF_MAX_SEARCHED_FILES / 10)
/* So many files are opened for a program that has another name on the board. */
#define FILES_OF_OTHER_NAMES 2000

struct OpfBuilds {
  char *sysroot;
  GStrv folders;
  OpfLocator *locator;
  GPtrArray *files; /* paths, the shallowest of each folder first; NULL until they are needed */
};

OpfBuilds *opf_builds_new(const char *sysroot, const char *const *folders)
{
  OpfBuilds *builds = g_new(OpfBuilds, 1);

  *builds =
      (OpfBuilds){g_strdup(sysroot), g_strdupv((GStrv)folders), opf_locator_new(sysroot, folders)};
  return builds;
}

void opf_builds_free(OpfBuilds *builds)
{
  g_free(builds->sysroot);
  g_strfreev(builds->folders);
  opf_locator_unref(builds->locator);
  g_clear_pointer(&builds->files, g_ptr_array_unref);
  g_free(builds);
}

OpfLocator *opf_builds_locator(const OpfBuilds *builds)
{
  return builds->locator;
}

void opf_build_clear(OpfBuild *build)
{
  g_clear_pointer(&build->binary, opf_binary_unref);
  g_clear_pointer(&build->debug, opf_binary_unref);
}

static gboolean may_be_binary(const char *name)
{
  static const char *const others[] = {".c", ".h", ".cpp", ".hpp", ".cc",   ".rs",      ".py", ".o",
                                       ".d", ".a", ".txt", ".md",  ".json", ".opflame", NULL};
  const char *extension = strrchr(name, '.');

  return !extension || !g_strv_contains(others, extension);
}

static void list_folder(const char *folder, GQueue *pending, GPtrArray *files, guint *left)
{
  DIR *entries = opendir(folder);

  for (const struct dirent *entry; entries && *left > 0 && (entry = readdir(entries));) {
    if (entry->d_name[0] == '.')
      continue;
    --*left;
    g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
    struct stat status;
    if (entry->d_type == DT_DIR ||
        (entry->d_type == DT_UNKNOWN && lstat(path, &status) == 0 && S_ISDIR(status.st_mode)))
      g_queue_push_tail(pending, g_steal_pointer(&path));
    else if (may_be_binary(entry->d_name))
      g_ptr_array_add(files, g_steal_pointer(&path));
  }
  if (entries)
    closedir(entries);
}

static void list_tree(const char *top, guint limit, GPtrArray *files)
{
  GQueue pending = G_QUEUE_INIT;

  g_queue_push_tail(&pending, g_canonicalize_filename(top, NULL));
  while (limit > 0 && pending.length > 0) {
    g_autofree char *folder = g_queue_pop_head(&pending);
    list_folder(folder, &pending, files, &limit);
  }
  g_queue_clear_full(&pending, g_free);
}

static const GPtrArray *list_files(OpfBuilds *builds)
{
  if (!builds->files) {
    builds->files = g_ptr_array_new_with_free_func(g_free);
    for (char **folder = builds->folders; folder && *folder; folder++)
      list_tree(*folder, OPF_MAX_SEARCHED_FILES, builds->files);
    list_tree(".", WORKING_FOLDER_FILES, builds->files);
  }
  return builds->files;
}

static gboolean has_lines(const OpfBinary *file)
{
  return file && opf_binary_has_debug_section(file, ".debug_info");
}

static gboolean is_complete(const OpfBuild *build)
{
  return build->binary && has_lines(build->debug);
}

static void keep(OpfBinary **kept, OpfBinary *file)
{
  g_clear_pointer(kept, opf_binary_unref);
  *kept = opf_binary_ref(file);
}

/* Returns whether the file gives the names. */
static gboolean consider(OpfBuild *build, const char *build_id, const char *root, const char *path)
{
  struct stat status;
  g_auto(OpfFd) fd = opf_open_regular(root, path, &status, NULL);
  g_autoptr(OpfBinary) glimpse = fd < 0 ? NULL : opf_binary_new_from_fd(fd, path, NULL, 0, NULL);

  if (!glimpse || !g_str_equal(opf_binary_build_id(glimpse), build_id))
    return FALSE;
  /* By its path on this machine, so that the profile can lead back to it. */
  g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
  g_autofree char *real = g_file_read_link(link, NULL);
  g_autoptr(OpfBinary) file = real ? opf_binary_open(real, NULL, NULL) : NULL;
  if (!file || !opf_binary_has_build_id(file, build_id))
    return FALSE;

  gboolean gives_names =
      !has_lines(build->debug) &&
      (has_lines(file) || (!build->debug && opf_binary_section(file, ".symtab")));
  if (gives_names)
    keep(&build->debug, file);
  if (opf_binary_holds_code(file) && (gives_names || !build->binary))
    keep(&build->binary, file);
  return gives_names;
}

/* As "prog" and "prog.debug" do, or "libz.so" and "libz.so.1.2". */
static gboolean begin_alike(const char *name, const char *other)
{
  gsize length = strcspn(name, ".-_");
  return length == strcspn(other, ".-_") && strncmp(name, other, length) == 0;
}

static void search_files(OpfBuilds *builds, const OpfModule *module, gboolean alike,
                         OpfBuild *build)
{
  const GPtrArray *files = list_files(builds);
  guint n_files = alike ? files->len : MIN(files->len, FILES_OF_OTHER_NAMES);

  for (guint i = 0; i < n_files && !is_complete(build); i++) {
    const char *path = files->pdata[i], *name = strrchr(path, '/') + 1;
    if (begin_alike(name, module->name) == alike && consider(build, module->build_id, NULL, path))
      build->is_own = !strstr(name, ".so") && opf_binary_path_is_own(opf_binary_path(build->debug));
  }
}

gboolean opf_builds_find(OpfBuilds *builds, const OpfModule *module, OpfBuild *build)
{
  const char *id = module->build_id;

  if (strlen(id) < SHORTEST_BUILD_ID)
    return FALSE;
  search_files(builds, module, TRUE, build);
  if (builds->sysroot && !is_complete(build)) {
    g_autofree char *inside = g_canonicalize_filename(module->path, "/");
    consider(build, id, builds->sysroot, inside);
  }
  if (!has_lines(build->debug) && (module->flags & OPF_MODULE_OWN))
    search_files(builds, module, FALSE, build);
  if (!has_lines(build->debug)) {
    g_autoptr(OpfBinary) debug = opf_locator_find_debug(builds->locator, id, build->binary);
    if (has_lines(debug) || (debug && !build->debug))
      keep(&build->debug, debug);
  }
  return build->debug != NULL;
}
