#include "symbols/elf/locator.h"

#include <libdeflate.h>

#include "base/error.h"
#include "symbols/elf/sections.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct OpfLocator {
  char *sysroot;
  GStrv folders;
};

typedef struct {
  const OpfLocator *locator;
  const char *root; /* looked in before this machine's own files */
  gboolean (*accept)(OpfBinary *candidate, gpointer data);
  gpointer data;
  OpfBinary *found;
} Search;

OpfLocator *opf_locator_new(const char *sysroot, const char *const *folders)
{
  OpfLocator *locator = g_atomic_rc_box_new0(OpfLocator);
  locator->sysroot = sysroot && *sysroot ? g_strdup(sysroot) : NULL;
  locator->folders = folders ? g_strdupv((GStrv)folders) : g_new0(char *, 1);
  return locator;
}

OpfLocator *opf_locator_ref(OpfLocator *locator)
{
  return g_atomic_rc_box_acquire(locator);
}

char *opf_debuginfod_cache_folder(void)
{
  const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH");
  g_autofree char *old = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);

  if (chosen || g_file_test(old, G_FILE_TEST_EXISTS))
    return g_strdup(chosen ?: old);
  return g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
}

static void clear_locator(gpointer data)
{
  OpfLocator *locator = data;
  g_free(locator->sysroot);
  g_strfreev(locator->folders);
}

void opf_locator_unref(OpfLocator *locator)
{
  g_atomic_rc_box_release_full(locator, clear_locator);
}

/* Looks at the file whose path is made of the parts, unless the search is over. */
G_GNUC_NULL_TERMINATED static void look(Search *search, const char *root, const char *first, ...)
{
  if (search->found)
    return;
  va_list parts;
  va_start(parts, first);
  g_autofree char *path = g_build_filename_valist(first, &parts);
  va_end(parts);

  g_autoptr(OpfBinary) candidate = opf_binary_open(path, root, NULL);
  if (candidate && search->accept(candidate, search->data))
    search->found = g_steal_pointer(&candidate);
}

static void look_in_both_roots(Search *search, const char *a, const char *b, const char *c)
{
  if (search->root)
    look(search, search->root, a, b, c, NULL);
  look(search, NULL, a, b, c, NULL);
}

static void look_in_folders(Search *search, const char *path)
{
  g_autofree char *name = g_path_get_basename(path);
  for (char **folder = search->locator->folders; *folder; folder++) {
    look(search, NULL, *folder, path, NULL);
    look(search, NULL, *folder, name, NULL);
  }
}

static void look_by_exact_id(Search *search, const char *id, gboolean debug)
{
  g_autofree char *tree = g_strdup_printf(".build-id/%.2s/%s", id, id + 2);
  g_autofree char *file = g_strconcat(tree, debug ? ".debug" : "", NULL);
  g_autofree char *perf_default = g_build_filename(g_get_home_dir(), ".debug", NULL);
  g_autofree char *fetched = opf_debuginfod_cache_folder();
  const char *perf_cache = g_getenv("PERF_BUILDID_DIR") ?: perf_default;

  for (char **folder = search->locator->folders; *folder; folder++) {
    look(search, NULL, *folder, file, NULL);
    look(search, NULL, *folder, tree, debug ? "debug" : "elf", NULL);
  }
  look_in_both_roots(search, SYSTEM_DEBUG_FOLDER, file, NULL);
  look(search, NULL, perf_cache, tree, debug ? "debug" : "elf", NULL);
  look(search, NULL, perf_cache, tree, "vdso", NULL);
  look(search, NULL, perf_cache, tree, NULL); /* as perf had it before 4.8 */
  look(search, NULL, fetched, id, debug ? "debuginfo" : "executable", NULL);
}

static void look_by_id(Search *search, const char *id, gboolean debug)
{
  gsize length = id ? strlen(id) : 0;
  if (length < 4 || strspn(id, "0123456789abcdef") != length)
    return;
  look_by_exact_id(search, id, debug);

  /* Older perf pads ids of 8 and 16 bytes with zeros. */
  for (gsize digits = 16; digits <= 32 && digits < length; digits += 16) {
    g_autofree char *unpadded = g_strndup(id, digits);
    if (strspn(id + digits, "0") == length - digits)
      look_by_exact_id(search, unpadded, debug);
  }
}

static gboolean is_the_binary(OpfBinary *candidate, gpointer build_id)
{
  return opf_binary_holds_code(candidate) &&
         (!build_id || opf_binary_has_build_id(candidate, build_id));
}

static OpfBinary *find_own_vdso(const char *build_id)
{
  OpfBinary *vdso = opf_binary_new_vdso(EM_NONE);
  if (vdso && !opf_binary_has_build_id(vdso, build_id))
    g_clear_pointer(&vdso, opf_binary_unref);
  return vdso;
}

OpfBinary *opf_locator_find(const OpfLocator *locator, const char *path, const char *build_id,
                            GError **error)
{
  const char *id = build_id && *build_id ? build_id : NULL;
  Search search = {locator, locator->sysroot, is_the_binary, (gpointer)id};
  g_autoptr(GError) cause = NULL;
  g_autoptr(OpfBinary) at_path =
      *path == '[' ? NULL : opf_binary_open(path, locator->sysroot, &cause);

  if (at_path && is_the_binary(at_path, search.data))
    return g_steal_pointer(&at_path);
  look_by_id(&search, id, FALSE);
  look_in_folders(&search, path);
  if (id && locator->sysroot)
    look(&search, NULL, path, NULL);
  if (id && !search.found && g_str_has_prefix(path, "[vdso"))
    search.found = find_own_vdso(id);
  if (search.found)
    return search.found;

  g_autofree char *shown = g_filename_display_name(path);
  if (cause)
    g_propagate_error(error, g_steal_pointer(&cause));
  else if (at_path && opf_binary_is_damaged(at_path))
    opf_fail_for(error, OPF_ERROR_DAMAGED, "file-damaged %s", shown);
  else if (at_path)
    opf_fail_for(error, OPF_ERROR_NOT_FOUND, "other-build %s", shown);
  else
    opf_fail_for(error, OPF_ERROR_NOT_FOUND, "no-file %s", shown);
  return NULL;
}

typedef struct {
  const char *build_id;
  guint32 checksum;    /* decides when there is no build id */
  OpfBinary *fallback; /* has symbols but no DWARF */
} DebugRequest;

static gboolean is_the_debug_file(OpfBinary *candidate, gpointer data)
{
  DebugRequest *request = data;
  gsize size;
  const void *bytes = g_bytes_get_data(opf_binary_contents(candidate), &size);

  if (*request->build_id ? !opf_binary_has_build_id(candidate, request->build_id)
                         : libdeflate_crc32(0, bytes, size) != request->checksum)
    return FALSE;
  if (opf_binary_has_debug_section(candidate, ".debug_info"))
    return TRUE;
  if (!request->fallback &&
      (opf_binary_section(candidate, ".symtab") || opf_binary_is_damaged(candidate)))
    request->fallback = opf_binary_ref(candidate);
  return FALSE;
}

static void look_by_debuglink(Search *search, const OpfBinary *binary, DebugRequest *request)
{
  const OpfSection *section = opf_binary_section(binary, ".gnu_debuglink");
  if (!section)
    return;

  OpfCursor link = opf_binary_cursor(binary, section->data, section->size);
  const char *name = opf_cursor_string(&link);
  opf_cursor_take(&link, 3 - strlen(name) % 4);
  request->checksum = opf_cursor_u32(&link);
  if (link.failed)
    return;

  g_autofree char *folder = g_path_get_dirname(opf_binary_path(binary));
  g_autofree char *beside = g_build_filename(folder, name, NULL);
  look_in_both_roots(search, beside, NULL, NULL);
  look_in_both_roots(search, folder, ".debug", name);
  look_in_both_roots(search, SYSTEM_DEBUG_FOLDER, beside, NULL);
  look_in_folders(search, beside);
}

OpfBinary *opf_locator_find_debug(const OpfLocator *locator, const char *build_id,
                                  const OpfBinary *binary)
{
  DebugRequest request = {.build_id = build_id ? build_id : ""};
  const char *root = binary && opf_binary_root(binary) ? opf_binary_root(binary) : locator->sysroot;
  Search search = {locator, root, is_the_debug_file, &request};

  look_by_id(&search, build_id, TRUE);
  if (binary)
    look_by_debuglink(&search, binary, &request);
  if (binary && *request.build_id) {
    g_autofree char *suffixed = g_strconcat(opf_binary_path(binary), ".debug", NULL);
    look_in_both_roots(&search, suffixed, NULL, NULL);
    look_in_both_roots(&search, SYSTEM_DEBUG_FOLDER, suffixed, NULL);
    look_in_folders(&search, suffixed);
    look_in_folders(&search, opf_binary_path(binary)); /* a copy from before stripping */
  }
  if (!search.found)
    return request.fallback;
  g_clear_pointer(&request.fallback, opf_binary_unref);
  return search.found;
}

OpfBinary *opf_locator_find_part(const OpfLocator *locator, const OpfBinary *owner,
                                 const char *path, const char *build_id,
                                 gboolean (*accept)(OpfBinary *candidate, gpointer data),
                                 gpointer data)
{
  Search search = {locator, opf_binary_root(owner) ?: locator->sysroot, accept, data};
  g_autofree char *folder = g_path_get_dirname(opf_binary_path(owner));
  g_autofree char *name = g_path_get_basename(path);

  look_in_both_roots(&search, g_path_is_absolute(path) ? "/" : folder, path, NULL);
  look_in_both_roots(&search, folder, name, NULL);
  look_by_id(&search, build_id, TRUE);
  look_in_folders(&search, path);
  return search.found;
}
