#include "perf/images.h"

#include "base/column.h"
#include "model/own-code.h"
#include "symbols/elf/sections.h"
#include "symbols/names/folded.h"
#include "unwind/rule.h"

#define COMPARED_BYTES 256
#define KERNEL_NAME "[kernel]"
#define PERF_KERNEL_NAME "[kernel.kallsyms]"

struct OpfImage {
  char *path;
  char *build_id;
  gboolean is_kernel;
  gboolean opened;
  OpfBinary *binary; /* or else `error`, once opened */
  GError *error;
  OpfUnwindTable *table;
  OpfModuleId module; /* OPF_NONE until it has a frame */
  OpfLocationId unnamed;
  OpfIdMap frames;         /* by address in the file */
  OpfColumn frames_by_key; /* the same again, for those that the unwinder has numbered */
  gboolean may_be_folded;
  OpfIdMap is_folded; /* by frame */
  OpfIdMap called;    /* the frames of folded functions, by plain frame and caller */
};

struct OpfImages {
  OpfBuilder *builder;
  OpfNamer *namer;
  const OpfPerfHost *host;
  GHashTable *by_key; /* owns the images */
  OpfAddressSpace *kernel_modules;
  OpfImage *kernel_image;
  OpfKernel *kernel;
  char *anchor;
  guint64 anchor_address;
  OpfFrameId unknown_frame;
};

static void free_image(gpointer data)
{
  OpfImage *image = data;
  g_free(image->path);
  g_free(image->build_id);
  g_clear_pointer(&image->table, opf_unwind_table_free);
  g_clear_pointer(&image->binary, opf_binary_unref);
  g_clear_error(&image->error);
  opf_id_map_clear(&image->frames);
  opf_column_clear(&image->frames_by_key);
  opf_id_map_clear(&image->is_folded);
  opf_id_map_clear(&image->called);
  g_free(image);
}

OpfImages *opf_images_new(OpfBuilder *builder, OpfNamer *namer, const OpfPerfHost *host)
{
  OpfImages *images = g_new(OpfImages, 1);
  *images = (OpfImages){builder, namer, host, .unknown_frame = OPF_NONE};
  images->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_image);
  return images;
}

void opf_images_free(OpfImages *images)
{
  g_hash_table_unref(images->by_key);
  opf_address_space_clear(&images->kernel_modules);
  g_clear_pointer(&images->kernel, opf_kernel_unref);
  g_free(images->anchor);
  g_free(images);
}

/* `version` tells apart the files that had one path. */
static OpfImage *find_image(OpfImages *images, const char *path, const char *version,
                            const char *build_id)
{
  g_autofree char *key = g_strconcat(version, " ", path, NULL);
  OpfImage *image = g_hash_table_lookup(images->by_key, key);

  if (!image) {
    image = g_new(OpfImage, 1);
    *image = (OpfImage){g_strdup(path), g_strdup(build_id), .module = OPF_NONE};
    g_hash_table_insert(images->by_key, g_steal_pointer(&key), image);
  }
  return image;
}

static gboolean has_no_file(const char *path)
{
  static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                         "[heap]", "[stack",    "[anon",          "/memfd:"};
  for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
    if (g_str_has_prefix(path, prefixes[i]))
      return TRUE;
  return !*path;
}

static OpfImage *open_now(OpfImages *images, const OpfPerfRecord *mapped, const char *path)
{
  g_autoptr(GError) error = NULL;
  g_autofree char *wanted = NULL;
  g_autoptr(OpfBinary) binary =
      images->host->open_binary(mapped, &wanted, images->host->data, &error);
  if (!binary && has_no_file(path))
    return NULL;

  const char *build_id = binary ? opf_binary_build_id(binary) : wanted ? wanted : "";
  g_autofree char *version = *build_id ? g_strdup(build_id) : g_strdup_printf("%p", (void *)binary);
  OpfImage *image = find_image(images, path, version, build_id);
  if (!image->binary) {
    g_clear_error(&image->error);
    image->opened = TRUE;
    image->binary = g_steal_pointer(&binary);
    image->error = g_steal_pointer(&error);
  }
  return image;
}

/* With lld and mold, code lies further from the first segment in memory than it does in the file.
 */
static guint64 offset_of_code(const OpfBinary *binary, guint64 distance)
{
  const GElf_Phdr *first = opf_binary_segment(binary, PT_LOAD);
  guint count;
  const GElf_Phdr *segments = opf_binary_segments(binary, &count);

  for (guint i = 0; i < count; i++)
    if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_X))
      return distance + (first->p_vaddr - first->p_offset) -
             (segments[i].p_vaddr - segments[i].p_offset);
  return distance;
}

OpfMap opf_images_map(OpfImages *images, const OpfPerfRecord *mapped)
{
  const OpfPerfMapping *mapping = &mapped->mapping;
  OpfMap map = {mapping->start, mapping->start + mapping->size, mapping->offset};
  g_autofree char *path = opf_perf_mapping_file_path(mapping);

  /* A program can be run from a memfd, though most of them hold generated code. */
  if (images->host->live && (!has_no_file(path) || g_str_has_prefix(path, "/memfd:")))
    map.image = open_now(images, mapped, path);
  else if (!has_no_file(path))
    map.image = find_image(images, path, mapping->build_id, mapping->build_id);
  if (mapping->offset_is_distance && map.image && map.image->binary)
    map.offset = offset_of_code(map.image->binary, map.offset);
  return map;
}

static void open_late(OpfImages *images, OpfImage *image, const OpfMap *map)
{
  OpfPerfRecord mapped = {.type = PERF_RECORD_MMAP2, .cpu = OPF_NO_CPU};
  char *wanted = NULL;

  mapped.mapping = (OpfPerfMapping){map->start, map->end - map->start, map->offset, image->path,
                                    .executable = TRUE};
  g_strlcpy(mapped.mapping.build_id, image->build_id, sizeof mapped.mapping.build_id);
  image->opened = TRUE;
  image->binary = images->host->open_binary(&mapped, &wanted, images->host->data, &image->error);
  if (image->binary || wanted) {
    g_free(image->build_id);
    image->build_id = g_strdup(image->binary ? opf_binary_build_id(image->binary) : wanted);
  }
  g_free(wanted);
}

static void prepare(OpfImages *images, OpfMap *map)
{
  OpfImage *image = map->image;

  if (!image->opened)
    open_late(images, image, map);
  if (!image->binary || !opf_binary_mapping_bias(image->binary, map->start, map->end - map->start,
                                                 map->offset, &map->bias))
    map->bias = map->start - map->offset;
  map->has_bias = TRUE;
  if (image->table)
    g_atomic_int_set(&map->is_settled, TRUE);
}

void opf_images_check_moved(OpfImages *images, OpfMap *map, guint32 tid, guint64 address)
{
  guint8 live[COMPARED_BYTES];
  gsize n_held = 0, n_live = 0;
  OpfMap file = {map->start, map->end, map->offset, g_steal_pointer(&map->replaced)};
  const OpfBinary *binary = opf_images_binary(images, &file);
  const guint8 *held = binary ? opf_binary_bytes_at(binary, address - file.bias, &n_held) : NULL;

  if (held && images->host->read_memory)
    n_live = images->host->read_memory(tid, address, live, MIN(n_held, sizeof live));

  /* A library may have been unloaded to make room, but never the program itself. */
  if (held && (n_live > 0 ? memcmp(live, held, n_live) == 0
                          : opf_binary_segment(binary, PT_INTERP) != NULL)) {
    map->image = file.image;
    prepare(images, map);
  }
}

void opf_images_range(OpfImages *images, OpfMap *map, OpfCodeRange *range)
{
  OpfImage *image = map->image;

  if (image && !map->has_bias)
    prepare(images, map);
  if (image && image->binary && !image->table)
    image->table = opf_unwind_table_new(image->binary, images->host->locator);
  if (image && image->table && !g_atomic_int_get(&map->is_settled))
    g_atomic_int_set(&map->is_settled, TRUE);
  *range = (OpfCodeRange){map->start, map->end, map->bias, image ? image->table : NULL, map};
}

OpfBinary *opf_images_binary(OpfImages *images, OpfMap *map)
{
  if (map->image && !map->has_bias)
    prepare(images, map);
  return map->image ? map->image->binary : NULL;
}

const OpfUnwindTable *opf_images_settled_table(const OpfMap *map)
{
  return g_atomic_int_get(&map->is_settled) ? map->image->table : NULL;
}

static void add_module(OpfImages *images, OpfImage *image)
{
  OpfBuilder *builder = images->builder;
  OpfModuleKind kind = image->is_kernel ? OPF_MODULE_KERNEL : OPF_MODULE_BINARY;
  guint32 n_modules = opf_builder_length(builder, OPF_TABLE_MODULES);

  image->module = opf_builder_module(builder, image->path, image->build_id, kind);
  /* Two builds without a build id must not lend each other their names. */
  for (guint n = 2; image->module < n_modules && !*image->build_id && !image->is_kernel; n++) {
    g_autofree char *numbered = g_strdup_printf("%s (%u)", image->path, n);
    image->module = opf_builder_module(builder, numbered, NULL, kind);
  }
  image->may_be_folded = image->binary && opf_binary_path_is_own(image->path) &&
                         opf_binary_has_debug_section(image->binary, ".debug_info");
  image->unnamed = opf_builder_unknown_location(builder, image->module);

  if (image->is_kernel && images->kernel)
    opf_namer_set_kernel(images->namer, image->module, images->kernel);
  else if (image->binary)
    opf_namer_set_binary(images->namer, image->module, image->binary);
  else if (image->error)
    opf_namer_set_missing(images->namer, image->module, image->error);
}

static gboolean is_folded(OpfImage *image, guint64 address)
{
  g_autoptr(GPtrArray) symbols = opf_machine_code_names(image->table->code, address);
  g_autoptr(GPtrArray) names = opf_folded_names(symbols);

  return names->len > 0;
}

static OpfFrameId frame_at(OpfImages *images, OpfImage *image, guint64 address)
{
  OpfFrameId frame = opf_id_map_get(&image->frames, address);

  if (frame == OPF_NONE) {
    if (image->module == OPF_NONE)
      add_module(images, image);
    frame = opf_builder_append(images->builder, OPF_TABLE_FRAMES,
                               &(OpfFrame){address, image->module, image->unnamed});
    opf_id_map_set(&image->frames, address, frame);
    if (image->may_be_folded && image->table && is_folded(image, address))
      opf_id_map_set(&image->is_folded, frame, TRUE);
  }
  return frame;
}

OpfFrameId opf_images_frame(OpfImages *images, OpfMap *map, guint64 address, guint32 key)
{
  OpfImage *image = map->image;

  if (!map->has_bias)
    prepare(images, map);
  if (key == G_MAXUINT32)
    return frame_at(images, image, address - map->bias);

  while (image->frames_by_key.length <= key)
    OPF_COLUMN_PUSH(&image->frames_by_key, OpfFrameId, OPF_NONE);
  OpfFrameId *frame = (OpfFrameId *)image->frames_by_key.data + key;
  if (*frame == OPF_NONE)
    *frame = frame_at(images, image, address - map->bias);
  return *frame;
}

OpfFrameId opf_images_frame_called_from(OpfImages *images, OpfMap *map, OpfFrameId frame,
                                        guint64 caller)
{
  OpfImage *image = map->image;

  if (G_LIKELY(opf_id_map_get(&image->is_folded, frame) == OPF_NONE))
    return frame;
  guint64 key = opf_id_pair(frame, (guint32)(caller - map->bias));
  OpfFrameId called = opf_id_map_get(&image->called, key);
  if (called == OPF_NONE) {
    OpfFrame row = *(const OpfFrame *)opf_builder_row(images->builder, OPF_TABLE_FRAMES, frame);
    called = opf_builder_append(images->builder, OPF_TABLE_FRAMES, &row);
    opf_id_map_set(&image->called, key, called);
    opf_namer_set_caller(images->namer, called, caller - map->bias);
  }
  return called;
}

/* "/lib/modules/.../snd-pcm.ko.xz" is what kallsyms calls "[snd_pcm]". */
static char *kernel_module_name(const char *path)
{
  if (*path == '[')
    return g_strdup(path);
  g_autofree char *name = g_path_get_basename(path);
  char *extension = strstr(name, ".ko");
  if (!extension)
    return NULL;
  *extension = '\0';
  return g_strdup_printf("[%s]", g_strdelimit(name, "-", '_'));
}

void opf_images_map_kernel(OpfImages *images, const OpfPerfMapping *mapping)
{
  if (g_str_has_prefix(mapping->path, PERF_KERNEL_NAME)) {
    const char *anchor = mapping->path + strlen(PERF_KERNEL_NAME);
    g_free(images->anchor);
    images->anchor = *anchor && mapping->offset ? g_strdup(anchor) : NULL;
    images->anchor_address = mapping->offset;
    return;
  }
  g_autofree char *name = kernel_module_name(mapping->path);
  if (name) {
    OpfMap map = {mapping->start, mapping->start + mapping->size,
                  .image = find_image(images, name, KERNEL_NAME, "")};
    map.image->is_kernel = TRUE;
    opf_address_space_map(&images->kernel_modules, &map);
  }
}

OpfFrameId opf_images_kernel_frame(OpfImages *images, guint64 address)
{
  const OpfPerfHost *host = images->host;

  if (!images->kernel_image) {
    g_autofree char *build_id = NULL;
    if (host->open_kernel)
      images->kernel =
          host->open_kernel(images->anchor, images->anchor_address, &build_id, host->data);
    images->kernel_image = find_image(images, KERNEL_NAME, KERNEL_NAME, build_id ? build_id : "");
    images->kernel_image->is_kernel = TRUE;
  }
  const OpfMap *map = opf_address_space_find(images->kernel_modules, address);
  return frame_at(images, map ? map->image : images->kernel_image, address);
}

OpfFrameId opf_images_unknown_frame(OpfImages *images)
{
  if (images->unknown_frame == OPF_NONE) {
    OpfModuleId module = opf_builder_no_module(images->builder);
    OpfFrame frame = {OPF_NO_ADDRESS, module,
                      opf_builder_unknown_location(images->builder, module)};
    images->unknown_frame = opf_builder_add(images->builder, OPF_TABLE_FRAMES, &frame);
  }
  return images->unknown_frame;
}
