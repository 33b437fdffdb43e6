#include "symbols/backing.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "symbols/elf/sections.h"

/* Without units, addresses are dealt out in blocks that few functions straddle. */
#define BLOCK_BITS 16

OpfBacking *opf_backing_new(const OpfBuilder *builder, OpfModuleId module, OpfLocator *locator,
                            OpfNamerFlags flags)
{
  OpfBacking *backing = g_new0(OpfBacking, 1);
  backing->id = module;
  backing->row = *(const OpfModule *)opf_builder_row(builder, OPF_TABLE_MODULES, module);
  backing->locator = opf_locator_ref(locator);
  backing->flags = flags;
  if (!(backing->row.flags & OPF_MODULE_OWN))
    backing->flags &= ~(OPF_NAMER_KEEP_SOURCE | OPF_NAMER_KEEP_CODE);
  return backing;
}

void opf_backing_free(OpfBacking *backing)
{
  for (guint i = 0; i < backing->n_shards; i++) {
    g_clear_pointer(&backing->shards[i].resolver, opf_resolver_free);
    g_clear_pointer(&backing->shards[i].merger, opf_merger_free);
  }
  g_free(backing->shards);
  g_clear_pointer(&backing->source_paths, g_hash_table_unref);
  g_clear_pointer(&backing->files, opf_module_files_free);
  g_clear_pointer(&backing->binary, opf_binary_unref);
  g_clear_pointer(&backing->debug, opf_binary_unref);
  g_clear_pointer(&backing->kernel, opf_kernel_unref);
  g_clear_error(&backing->error);
  opf_locator_unref(backing->locator);
  g_free(backing);
}

static void clear_source(gpointer data)
{
  g_bytes_unref(((OpfSourceText *)data)->text);
}

OpfWork *opf_work_new(OpfBacking *backing)
{
  OpfWork *work = g_new0(OpfWork, 1);
  work->backing = backing;
  work->requests = g_array_new(FALSE, FALSE, sizeof(OpfNameRequest));
  work->sources = g_array_new(FALSE, FALSE, sizeof(OpfSourceText));
  g_array_set_clear_func(work->sources, clear_source);
  return work;
}

void opf_work_free(OpfWork *work)
{
  g_array_unref(work->requests);
  g_array_unref(work->sources);
  opf_range_index_clear(&work->order);
  g_free(work);
}

gboolean opf_backing_is_whole_kernel(const OpfBacking *backing)
{
  return strcmp(backing->row.path, "[kernel]") == 0;
}

static void take_vmlinux(OpfBacking *backing)
{
  OpfBinary *vmlinux = opf_kernel_vmlinux(backing->kernel, &backing->bias);
  const char *build_id = backing->row.build_id;

  /* It holds nothing of a loadable module, and would only be read again for each. */
  if (backing->row.path[0] == '[' && !opf_backing_is_whole_kernel(backing))
    vmlinux = NULL;
  if (vmlinux && *build_id && !opf_binary_has_build_id(vmlinux, build_id)) {
    g_autofree char *shown = g_filename_display_name(opf_binary_path(vmlinux));
    opf_fail_for(&backing->error, OPF_ERROR_USAGE, "other-build %s", shown);
  } else if (vmlinux) {
    backing->binary = opf_binary_ref(vmlinux);
  } else if (!opf_kernel_symbols_path(backing->kernel)) {
    opf_fail_for(&backing->error, OPF_ERROR_NOT_FOUND, "no-kernel-symbols");
  }
}

static void open_files(OpfBacking *backing)
{
  const OpfModule *row = &backing->row;

  if (backing->kernel) {
    take_vmlinux(backing);
  } else if (backing->binary && !opf_binary_holds_code(backing->binary)) {
    backing->debug = g_steal_pointer(&backing->binary);
    if (*row->build_id)
      backing->binary = opf_locator_find(backing->locator, row->path, row->build_id, NULL);
  }
  /* Reading a kernel's debug file takes seconds, so it is used only when it was chosen. */
  backing->files = opf_module_files_new(backing->binary, backing->debug,
                                        backing->kernel ? NULL : row->build_id, backing->locator);
  backing->n_shards = opf_task_threads();
  backing->shards = g_new0(OpfShard, backing->n_shards);
  backing->source_paths = g_hash_table_new(g_str_hash, g_str_equal);
}

static guint64 neighbourhood_of(const OpfBacking *backing, guint64 address)
{
  guint32 unit = opf_range_index_get(&backing->files->units, address);
  return unit != OPF_NONE ? unit : address >> BLOCK_BITS;
}

void opf_work_prepare(OpfWork *work)
{
  OpfBacking *backing = work->backing;

  if (!backing->files)
    open_files(backing);
  for (guint i = 0; i < work->requests->len; i++) {
    OpfNameRequest *request = &g_array_index(work->requests, OpfNameRequest, i);
    guint64 address = request->address - backing->bias;
    if (backing->kernel && !opf_symbol_table_find(backing->files->symbols, address))
      continue;
    guint64 neighbourhood = neighbourhood_of(backing, address);
    request->shard = neighbourhood % backing->n_shards;
    opf_range_index_add(&work->order, neighbourhood, neighbourhood + 1, i);
  }
  opf_range_index_seal(&work->order);
}

OpfResolver *opf_backing_resolver(OpfBacking *backing, guint shard)
{
  OpfResolver **resolver = &backing->shards[shard].resolver;
  if (!*resolver)
    *resolver =
        opf_resolver_new(backing->files, &backing->row, !(backing->flags & OPF_NAMER_NO_INLINES));
  return *resolver;
}

void opf_work_answer(OpfWork *work, OpfNameRequest *request)
{
  OpfBacking *backing = work->backing;
  OpfResolver *resolver = opf_backing_resolver(backing, request->shard);

  request->location = opf_resolver_locate(resolver, request->address - backing->bias);
  if (backing->flags & OPF_NAMER_KEEP_CODE)
    opf_resolver_keep_code(resolver, request->address);
  if (request->caller)
    request->location = opf_resolver_locate_called(resolver, request->address, request->caller);
}

/* A relative path is left by -ffile-prefix-map, and most often starts at the binary's folder. */
static int open_source(const OpfBinary *binary, const char *path, struct stat *status)
{
  g_autofree char *folder = g_path_get_dirname(opf_binary_path(binary));
  g_autofree char *whole = g_canonicalize_filename(path, g_path_is_absolute(folder) ? folder : 0);
  int fd = opf_open_regular(opf_binary_root(binary), whole, status, NULL);
  return fd < 0 && opf_binary_root(binary) ? opf_open_regular(NULL, whole, status, NULL) : fd;
}

static void read_source(OpfWork *work, const OpfBuilder *builder, OpfFileId id)
{
  const OpfModuleFiles *files = work->backing->files;
  const OpfBinary *binary = files->binary ?: files->debug;
  const OpfFile *file = id == OPF_NONE ? NULL : opf_builder_row(builder, OPF_TABLE_FILES, id);
  struct stat status;

  if (!file || !(file->flags & OPF_FILE_OWN) ||
      !g_hash_table_add(work->backing->source_paths, (gpointer)file->path))
    return;
  int fd = open_source(binary, file->path, &status);
  if (fd < 0)
    return;
  if (status.st_size > 0 && (guint64)status.st_size <= OPF_MAX_SOURCE_BYTES) {
    guint64 built = opf_binary_modified(binary);
    OpfSourceText source = {file->path, opf_read_at(fd, 0, (gsize)status.st_size),
                            built != 0 && (guint64)status.st_mtime > built};
    g_array_append_val(work->sources, source);
  }
  close(fd);
}

void opf_work_read_sources(OpfWork *work)
{
  if (!(work->backing->flags & OPF_NAMER_KEEP_SOURCE))
    return;

  for (guint i = 0; i < work->requests->len; i++) {
    const OpfNameRequest *request = &g_array_index(work->requests, OpfNameRequest, i);
    if (request->shard == OPF_NONE)
      continue;
    OpfBuilder *builder = opf_resolver_builder(work->backing->shards[request->shard].resolver);
    for (OpfLocationId id = request->location; id != OPF_NONE;) {
      const OpfLocation *location = opf_builder_row(builder, OPF_TABLE_LOCATIONS, id);
      read_source(work, builder, location->file);
      id = location->inlined_into;
    }
  }
}
