#include "config.h"

#include "model/own-code.h"

#include <string.h>

#include "preload/protocol.h"

static const char *const system_prefixes[] = {
    "/usr/",    "/lib/",       "/lib32/",     "/lib64/",           "/bin/",    "/sbin/",
    "/snap/",   "/nix/store/", "/gnu/store/", "/var/lib/flatpak/", "/opt/rh/", "/opt/conda/",
    "/system/", "/rustc/",     "/rust/deps/", "/memfd:",
};

static const char *const package_folders[] = {
    "/.cargo/registry/",
    "/.cargo/git/",
    "/.rustup/",
    "/.pyenv/",
    "/.nvm/",
    "/.sdkman/",
    "/.conan2/",
    "/.conda/",
    "/miniconda3/",
    "/anaconda3/",
    "/miniforge3/",
    "/.linuxbrew/",
    "/site-packages/",
    "/dist-packages/",
    "/lib/python3.",
    "/lib64/python3.",
    "/node_modules/",
    "/libnode.so",
    "/.m2/repository/",
    "/.gradle/caches/",
    "/.rbenv/",
    "/.rvm/",
    "/go/pkg/mod/",
    "/.local/share/flatpak/",
};

/* People unpack Java and Node anywhere. */
static const char *const runtime_files[] = {
    "/bin/node",       "/bin/java",         "/bin/javac",     "/libjvm.so",        "/lib/libjli.so",
    "/lib/libjava.so", "/lib/libjimage.so", "/lib/libnio.so", "/lib/libverify.so",
};

static const char *const cpython_folders[] = {"/Include/", "/Modules/", "/Objects/", "/Parser/",
                                              "/Python/"};

static gboolean belongs_to_a_package(const char *path)
{
  /* The demo stands in for a program of the user's. */
  if (g_str_equal(path, OPF_HELPER_DIR "/opflame-demo") ||
      g_str_has_prefix(path, OPF_DATA_DIR "/demo/"))
    return FALSE;
  /* Opflame loads this into the program, also from its own build folder. */
  if (g_str_has_suffix(path, "/" OPF_HEAP_LIBRARY))
    return TRUE;
  /* People do build their own programs here. */
  if (g_str_has_prefix(path, "/usr/src/") && !g_str_has_prefix(path, "/usr/src/debug/") &&
      !g_str_has_prefix(path, "/usr/src/rustc-"))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS(system_prefixes); i++)
    if (g_str_has_prefix(path, system_prefixes[i]))
      return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS(package_folders); i++)
    if (strstr(path, package_folders[i]))
      return TRUE;
  return FALSE;
}

gboolean opf_binary_path_is_own(const char *path)
{
  for (gsize i = 0; i < G_N_ELEMENTS(runtime_files); i++)
    if (g_str_has_suffix(path, runtime_files[i]))
      return FALSE;
  return *path && *path != '[' && !belongs_to_a_package(path);
}

gboolean opf_source_path_is_own(const char *path)
{
  return *path && *path != '<' && !belongs_to_a_package(path);
}

gboolean opf_location_is_own_line(const OpfProfile *profile, const OpfLocation *location)
{
  if (location->file == OPF_NONE || location->line == 0)
    return FALSE;
  const OpfFile *file = &profile->files[location->file];
  return (file->flags & OPF_FILE_OWN) && (profile->modules[file->module].flags & OPF_MODULE_OWN);
}

gboolean opf_function_is_interpreter(const OpfProfile *profile, OpfFunctionId function)
{
  const OpfFunction *row = &profile->functions[function];
  guint32 flags = profile->modules[row->module].flags;

  if (!(flags & OPF_MODULE_INTERPRETER) || !(flags & OPF_MODULE_OWN))
    return (flags & OPF_MODULE_INTERPRETER) != 0;
  if (g_str_has_prefix(row->name, "Py") || g_str_has_prefix(row->name, "_Py"))
    return TRUE;
  if (row->file == OPF_NONE)
    return (flags & OPF_MODULE_HAS_LINES) != 0;
  for (gsize i = 0; i < G_N_ELEMENTS(cpython_folders); i++)
    if (strstr(profile->files[row->file].path, cpython_folders[i]))
      return TRUE;
  return FALSE;
}

gboolean opf_function_is_own(const OpfProfile *profile, OpfFunctionId function)
{
  const OpfFunction *row = &profile->functions[function];

  /* The linker adds these to every program: stubs for calls into libraries, and the entry point. */
  if (row->file == OPF_NONE &&
      (g_str_has_suffix(row->name, "@plt") || g_str_equal(row->name, "_start")))
    return FALSE;
  return (profile->modules[row->module].flags & OPF_MODULE_OWN) &&
         (row->file == OPF_NONE || (profile->files[row->file].flags & OPF_FILE_OWN)) &&
         !opf_function_is_interpreter(profile, function);
}
