#include "config.h"

#include "formats/naming.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"

OpfLocator *opf_naming_locator(const OpfReadOptions *options)
{
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

  if (options->image_dirs)
    g_strv_builder_addv(builder, (const char **)options->image_dirs);
  if (options->debug_dirs)
    g_strv_builder_addv(builder, (const char **)options->debug_dirs);
  g_auto(GStrv) folders = g_strv_builder_end(builder);
  return opf_locator_new(options->sysroot, (const char *const *)folders);
}

OpfNamerFlags opf_naming_flags(const OpfReadOptions *options)
{
  return (options->no_inlines ? OPF_NAMER_NO_INLINES : 0) |
         (options->keep_source ? OPF_NAMER_KEEP_SOURCE | OPF_NAMER_KEEP_CODE : 0);
}

static OpfBinary *find_as_executable(const char *executable, const char *path, const char *build_id)
{
  g_autofree char *given = g_path_get_basename(executable);
  g_autofree char *wanted = g_path_get_basename(path);

  if (!*build_id && !g_str_equal(given, wanted))
    return NULL;
  g_autofree char *absolute = g_canonicalize_filename(executable, NULL);
  g_autoptr(OpfBinary) binary = opf_binary_open(absolute, NULL, NULL);
  return binary && (!*build_id || opf_binary_has_build_id(binary, build_id))
             ? g_steal_pointer(&binary)
             : NULL;
}

static OpfBinary *find_in_folders(const char *const *folders, const char *path)
{
  g_autofree char *name = g_path_get_basename(path);
  OpfBinary *binary = NULL;

  for (; folders && *folders && !binary; folders++) {
    g_autofree char *folder = g_canonicalize_filename(*folders, NULL);
    g_autofree char *by_name = g_build_filename(folder, name, NULL);
    binary = opf_binary_open(path, folder, NULL);
    if (!binary)
      binary = opf_binary_open(by_name, NULL, NULL);
  }
  return binary;
}

OpfBinary *opf_naming_find(const OpfReadOptions *options, const OpfLocator *locator,
                           const char *path, const char *build_id, gboolean is_local,
                           GError **error)
{
  OpfBinary *binary =
      options->executable ? find_as_executable(options->executable, path, build_id) : NULL;

  if (!binary && !*build_id)
    binary = find_in_folders(options->image_dirs, path);
  if (binary)
    return binary;
  if (*build_id || is_local || options->sysroot)
    return opf_locator_find(locator, path, build_id, error);
  opf_fail(error, OPF_ERROR_NOT_FOUND,
           _("The profile seems to come from another machine. Give the root of its files with "
             "--sysroot."));
  return NULL;
}

OpfKernel *opf_naming_kernel(const OpfReadOptions *options, int kallsyms, const char *anchor,
                             guint64 anchor_address)
{
  g_autoptr(OpfBinary) vmlinux =
      options->vmlinux ? opf_binary_open(options->vmlinux, NULL, NULL) : NULL;

  if (options->kallsyms) {
    opf_fd_clear(&kallsyms);
    kallsyms = open(options->kallsyms, O_RDONLY | O_CLOEXEC);
  }
  return kallsyms >= 0 || vmlinux ? opf_kernel_new(kallsyms, vmlinux, anchor, anchor_address)
                                  : NULL;
}

gboolean opf_naming_has_inode(const char *path, guint64 inode)
{
  struct stat status;
  return inode != 0 && stat(path, &status) == 0 && status.st_ino == inode;
}

OpfNaming opf_naming(OpfImport *import)
{
  OpfLocator *locator = opf_naming_locator(import->options);
  return (OpfNaming){import, locator,
                     opf_namer_new(import->builder, locator, opf_naming_flags(import->options))};
}

void opf_naming_clear(OpfNaming *naming)
{
  opf_namer_free(naming->namer);
  opf_locator_unref(naming->locator);
}

OpfModuleId opf_naming_add_module(OpfNaming *naming, const char *path, const char *build_id,
                                  OpfBinary *binary, const GError *error)
{
  OpfModuleId module =
      opf_builder_module(naming->import->builder, path,
                         binary ? opf_binary_build_id(binary) : build_id, OPF_MODULE_BINARY);
  if (binary)
    opf_namer_set_binary(naming->namer, module, binary);
  else
    opf_namer_set_missing(naming->namer, module, error);
  return module;
}

OpfFrameId opf_naming_frame(OpfNaming *naming, OpfModuleId module, guint64 address)
{
  OpfBuilder *builder = naming->import->builder;
  OpfFrame frame = {address, module, opf_builder_unknown_location(builder, module)};
  return opf_builder_add(builder, OPF_TABLE_FRAMES, &frame);
}

gboolean opf_naming_run(const OpfImport *import, OpfNamer *namer, GError **error)
{
  const OpfProgress *progress = import->progress;

  /* Reading has filled the bar already. */
  return opf_namer_name_all(namer, &(OpfProgress){progress ? progress->cancellable : NULL}, error);
}
