#include "formats/oprofile/images.h"

#include "base/error.h"

/* Offsets in the kernel count from _text. Any address will do for it, and this is the usual one. */
#define KERNEL_START 0xffffffff81000000U

struct OpfOprofileModule {
  OpfModuleId id;
  OpfBinary *binary; /* or NULL */
  guint64 base;      /* of offsets, without a binary */
};

struct OpfOprofileImages {
  OpfNaming *naming;
  const char *samples;
  GHashTable *modules; /* by path */
};

static void free_module(gpointer data)
{
  OpfOprofileModule *module = data;
  g_clear_pointer(&module->binary, opf_binary_unref);
  g_free(module);
}

OpfOprofileImages *opf_oprofile_images_new(OpfNaming *naming, const char *samples)
{
  OpfOprofileImages *images = g_new(OpfOprofileImages, 1);
  *images = (OpfOprofileImages){
      naming, samples, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module)};
  return images;
}

void opf_oprofile_images_free(OpfOprofileImages *images)
{
  g_hash_table_unref(images->modules);
  g_free(images);
}

/* An archive has the binaries under a folder above the samples, and a live session under "/". Only
 * the file's time shows that it is the build that was sampled. */
static OpfBinary *find_above(const char *samples, const char *path, guint64 modified,
                             GError **error)
{
  g_autofree char *root = g_strdup(samples);
  gboolean has_changed = FALSE;

  for (char *slash; (slash = strrchr(root, '/'));) {
    *slash = 0;
    g_autofree char *inside = g_strconcat(root, path, NULL);
    g_autoptr(OpfBinary) binary = g_file_test(inside, G_FILE_TEST_IS_REGULAR)
                                      ? opf_binary_open(path, *root ? root : NULL, NULL)
                                      : NULL;
    /* Copying an archive changes the times, but nothing else puts a binary there. */
    if (binary && (*root || opf_binary_modified(binary) == modified))
      return g_steal_pointer(&binary);
    has_changed |= binary != NULL;
  }
  opf_fail_with(error, OPF_ERROR_NOT_FOUND,
                has_changed ? OPF_MESSAGE("image-changed") : OPF_MESSAGE("image-missing"));
  return NULL;
}

static OpfBinary *find_binary(OpfOprofileImages *images, const char *path, guint64 modified,
                              GError **error)
{
  OpfImport *import = images->naming->import;
  OpfBinary *binary =
      opf_naming_find(import->options, images->naming->locator, path, "", FALSE, NULL);

  if (!binary)
    binary = find_above(images->samples, path, modified, error);
  if (binary && modified != 0 && opf_binary_modified(binary) != modified) {
    g_autofree char *name = g_filename_display_name(path);
    opf_builder_warn(import->builder, path, "binary-changed %s", name);
  }
  return binary;
}

static void describe_kernel(OpfOprofileImages *images, const OpfOprofileImage *image,
                            guint64 modified, OpfOprofileModule *module)
{
  OpfImport *import = images->naming->import;
  g_autofree char *name = g_path_get_basename(image->path);

  if (!g_str_has_prefix(name, "vmlinux") && !g_str_equal(name, "kallsyms")) {
    g_autofree char *bracketed = g_strdup_printf("[%s]", name);
    module->id = opf_builder_module(import->builder,
                                    g_str_equal(name, "no-vmlinux") ? "[kernel]" : bracketed, NULL,
                                    OPF_MODULE_KERNEL);
    return;
  }
  g_autoptr(OpfKernel) kernel = opf_naming_kernel(import->options, -1, "_text", KERNEL_START);
  if (!kernel && image->kind == OPF_OPROFILE_FILE) {
    g_autoptr(OpfBinary) vmlinux = find_binary(images, image->path, modified, NULL);
    kernel = vmlinux ? opf_kernel_new(-1, vmlinux, "_text", KERNEL_START) : NULL;
  }
  module->id = opf_builder_module(import->builder, "[kernel]", NULL, OPF_MODULE_KERNEL);
  module->base = KERNEL_START;
  if (kernel)
    opf_namer_set_kernel(images->naming->namer, module->id, kernel);
}

const OpfOprofileModule *opf_oprofile_images_find(OpfOprofileImages *images,
                                                  const OpfOprofileImage *image, gboolean is_kernel,
                                                  guint64 modified)
{
  OpfOprofileModule *module = g_hash_table_lookup(images->modules, image->path);
  g_autoptr(GError) error = NULL;

  if (module)
    return module;
  module = g_new0(OpfOprofileModule, 1);
  g_hash_table_insert(images->modules, g_strdup(image->path), module);
  if (is_kernel || image->kind == OPF_OPROFILE_KERNEL) {
    describe_kernel(images, image, modified, module);
  } else if (image->kind == OPF_OPROFILE_ANONYMOUS) {
    module->id =
        opf_builder_module(images->naming->import->builder, image->path, NULL, OPF_MODULE_UNKNOWN);
  } else {
    module->binary = find_binary(images, image->path, modified, &error);
    module->id = opf_naming_add_module(images->naming, image->path, "", module->binary, error);
  }
  return module;
}

OpfFrameId opf_oprofile_images_frame(OpfOprofileImages *images, const OpfOprofileModule *module,
                                     guint64 offset)
{
  guint64 address = module->base + offset;

  if (module->binary && !opf_binary_offset_to_address(module->binary, offset, &address))
    address = OPF_NO_ADDRESS;
  return opf_naming_frame(images->naming, module->id, address);
}
