#include "formats/sysprof/names.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/limits.h"
#include "base/range-index.h"
#include "formats/naming.h"
#include "formats/sysprof/embedded.h"
#include "model/own-code.h"

/* A child that has executed no program has the mappings of its parent, or of that one's parent. */
#define MOST_ANCESTORS 8

/* One binary, which many processes may map. */
typedef struct {
  OpfBinary *binary; /* or NULL */
  GError *problem;
  OpfModuleId module; /* OPF_NONE until the binary has to name a frame */
} File;

typedef struct {
  guint64 start, end, offset, inode;
  const char *path, *build_id;
  File *file; /* NULL until it is needed */
} Mapping;

typedef struct {
  OpfRangeIndex mappings; /* to indexes of Mapping */
  OpfRangeIndex symbols;  /* to offsets of names in the symbols' file */
  OpfIdMap frames[2];     /* by address: of callers, and of sampled instructions */
  guint32 parent;         /* a pid, or OPF_NONE */
} Process;

struct OpfSysprofNames {
  OpfNaming naming;
  guint64 date;
  GHashTable *processes; /* by pid */
  GHashTable *files;     /* by path and build id */
  GArray *mappings;
  GPtrArray *jit_names;
  OpfIdMap jit_name_of_address;
  OpfSysprofFile symbols, kallsyms;
  OpfKernel *kernel;
  GArray *path; /* of OpfFrameId */
};

static void free_process(gpointer data)
{
  g_autofree Process *process = data;

  opf_range_index_clear(&process->mappings);
  opf_range_index_clear(&process->symbols);
  opf_id_map_clear(&process->frames[0]);
  opf_id_map_clear(&process->frames[1]);
}

static void free_file(gpointer data)
{
  g_autofree File *file = data;

  g_clear_pointer(&file->binary, opf_binary_unref);
  g_clear_error(&file->problem);
}

OpfSysprofNames *opf_sysprof_names_new(OpfImport *import, guint64 date)
{
  OpfSysprofNames *names = g_new(OpfSysprofNames, 1);

  *names = (OpfSysprofNames){opf_naming(import),
                             date,
                             g_hash_table_new_full(NULL, NULL, NULL, free_process),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file),
                             g_array_new(FALSE, FALSE, sizeof(Mapping)),
                             g_ptr_array_new(),
                             .symbols = {"__symbols__"},
                             .kallsyms = {"/proc/kallsyms"},
                             .path = g_array_new(FALSE, FALSE, sizeof(OpfFrameId))};
  return names;
}

void opf_sysprof_names_free(OpfSysprofNames *names)
{
  opf_naming_clear(&names->naming);
  g_hash_table_unref(names->processes);
  g_hash_table_unref(names->files);
  g_array_unref(names->mappings);
  g_ptr_array_unref(names->jit_names);
  opf_id_map_clear(&names->jit_name_of_address);
  opf_sysprof_file_clear(&names->symbols);
  opf_sysprof_file_clear(&names->kallsyms);
  g_clear_pointer(&names->kernel, opf_kernel_unref);
  g_array_unref(names->path);
  g_free(names);
}

static Process *find_process(const OpfSysprofNames *names, guint32 pid)
{
  return pid == OPF_NONE ? NULL : g_hash_table_lookup(names->processes, GUINT_TO_POINTER(pid));
}

static Process *get_process(OpfSysprofNames *names, guint32 pid)
{
  Process *process = g_hash_table_lookup(names->processes, GUINT_TO_POINTER(pid));

  if (!process) {
    process = g_new(Process, 1);
    *process = (Process){.parent = OPF_NONE};
    g_hash_table_insert(names->processes, GUINT_TO_POINTER(pid), process);
  }
  return process;
}

static gboolean is_build_id(const char *text)
{
  gsize length = strspn(text, "0123456789abcdef");
  return !text[length] && length % 2 == 0 && length <= 2 * OPF_MAX_BUILD_ID_BYTES;
}

static gboolean learn_mapping(OpfSysprofNames *names, guint32 pid, OpfCursor body)
{
  Mapping mapping = {.build_id = ""};

  mapping.start = opf_cursor_u64(&body);
  mapping.end = opf_cursor_u64(&body);
  mapping.offset = opf_cursor_u64(&body);
  mapping.inode = opf_cursor_u64(&body);
  mapping.path = opf_cursor_string(&body);
  if (body.failed)
    return FALSE;
  if (opf_cursor_u8(&body) == '@')
    mapping.build_id = opf_cursor_string(&body);
  if (!is_build_id(mapping.build_id))
    mapping.build_id = "";
  opf_range_index_add(&get_process(names, pid)->mappings, mapping.start, mapping.end,
                      names->mappings->len);
  g_array_append_val(names->mappings, mapping);
  return TRUE;
}

/* An interpreter such as GJS makes up an address for each of its functions. */
static gboolean learn_jit_names(OpfSysprofNames *names, OpfCursor body)
{
  for (guint32 n = opf_cursor_u32(&body); n > 0; n--) {
    guint64 address = opf_cursor_u64(&body);
    const char *name = opf_cursor_string(&body);
    if (body.failed)
      break;
    opf_id_map_set(&names->jit_name_of_address, address, names->jit_names->len);
    g_ptr_array_add(names->jit_names, (char *)name);
  }
  return !body.failed;
}

gboolean opf_sysprof_names_learn(OpfSysprofNames *names, const OpfSysprofRecord *record)
{
  OpfCursor body = record->body;

  switch (record->type) {
  case OPF_SYSPROF_MAP:
    return learn_mapping(names, record->pid, body);
  case OPF_SYSPROF_JIT_MAP:
    return learn_jit_names(names, body);
  case OPF_SYSPROF_FILE_CHUNK:
    return opf_sysprof_file_add(&names->symbols, record) &&
           opf_sysprof_file_add(&names->kallsyms, record);
  case OPF_SYSPROF_FORK:
    get_process(names, opf_cursor_u32(&body))->parent = record->pid;
    return !body.failed;
  default:
    return TRUE;
  }
}

/* The file is a table of (start, end, pid, name's offset, and 8 more bytes) that ends in zeros, and
 * then the names. Returns FALSE if it is damaged. */
static gboolean index_symbols(OpfSysprofNames *names, gboolean is_swapped)
{
  const GByteArray *file = names->symbols.bytes;
  OpfCursor table = opf_cursor(file->data, file->len - 1);

  table.swapped = is_swapped;
  while (opf_cursor_left(&table) > 0) {
    guint64 start = opf_cursor_u64(&table), end = opf_cursor_u64(&table);
    guint32 pid = opf_cursor_u32(&table), name = opf_cursor_u32(&table);
    opf_cursor_u64(&table);
    if (table.failed || name >= file->len)
      return FALSE;
    if (start == 0 && end == 0 && pid == 0 && name == 0)
      break;
    /* Older versions give one address, as both the start and the end. */
    if (name > 0 && file->data[name])
      opf_range_index_add(&get_process(names, pid)->symbols, start, end + (end == start), name);
  }
  return TRUE;
}

static int open_kallsyms(const GByteArray *text)
{
  g_auto(OpfFd) fd = text ? memfd_create("kallsyms", MFD_CLOEXEC) : -1;
  return fd >= 0 && pwrite(fd, text->data, text->len - 1, 0) > 0 ? g_steal_fd(&fd) : -1;
}

gboolean opf_sysprof_names_seal(OpfSysprofNames *names, gboolean is_swapped, GError **error)
{
  OpfImport *import = names->naming.import;
  gboolean is_damaged = FALSE;
  GHashTableIter iterator;
  gpointer value;

  if (!opf_sysprof_file_finish(&names->symbols, &is_damaged, error) ||
      !opf_sysprof_file_finish(&names->kallsyms, &is_damaged, error))
    return FALSE;
  if ((names->symbols.bytes && !index_symbols(names, is_swapped)) || is_damaged)
    opf_builder_warn(import->builder, NULL, "bad-symbols/sysprof");
  names->kernel = opf_naming_kernel(import->options, open_kallsyms(names->kallsyms.bytes), NULL, 0);
  g_hash_table_iter_init(&iterator, names->processes);
  while (g_hash_table_iter_next(&iterator, NULL, &value)) {
    opf_range_index_seal(&((Process *)value)->mappings);
    opf_range_index_seal(&((Process *)value)->symbols);
  }
  return TRUE;
}

static Mapping *find_mapping(const OpfSysprofNames *names, const Process *process, guint64 address)
{
  for (guint i = 0; process && i <= MOST_ANCESTORS; i++) {
    guint32 index = opf_range_index_get(&process->mappings, address);
    if (index != OPF_NONE)
      return &g_array_index(names->mappings, Mapping, index);
    process = find_process(names, process->parent);
  }
  return NULL;
}

/* NULL if the file has no name for it. */
static const char *find_stored_name(const OpfSysprofNames *names, const Process *process,
                                    guint64 address)
{
  guint32 offset = opf_range_index_get(&process->symbols, address);

  /* Older versions end a symbol with the last address that they saw in it. */
  if (offset == OPF_NONE)
    offset = opf_range_index_get(&process->symbols, address - 1);
  const char *name = offset == OPF_NONE ? NULL : (const char *)names->symbols.bytes->data + offset;

  /* This stands for code without a symbol. */
  return name && g_ascii_strncasecmp(name, "In file ", strlen("In file ")) == 0 ? NULL : name;
}

/* A program that is built again often gets its old inode, so the date counts too. */
static gboolean is_still_here(const OpfSysprofNames *names, const Mapping *mapping)
{
  struct stat status;

  return opf_naming_has_inode(mapping->path, mapping->inode) && stat(mapping->path, &status) == 0 &&
         (guint64)status.st_ctime <= names->date / G_USEC_PER_SEC;
}

static File *get_file(OpfSysprofNames *names, Mapping *mapping)
{
  if (mapping->file)
    return mapping->file;

  g_autofree char *key = g_strconcat(mapping->build_id, " ", mapping->path, NULL);
  if (!(mapping->file = g_hash_table_lookup(names->files, key))) {
    File *file = mapping->file = g_new(File, 1);
    *file = (File){.module = OPF_NONE};
    file->binary =
        opf_naming_find(names->naming.import->options, names->naming.locator, mapping->path,
                        mapping->build_id, is_still_here(names, mapping), &file->problem);
    g_hash_table_insert(names->files, g_steal_pointer(&key), file);
  }
  return mapping->file;
}

static OpfFrameId frame_in_binary(OpfSysprofNames *names, Mapping *mapping, guint64 address)
{
  File *file = get_file(names, mapping);
  guint64 bias;

  if (file->module == OPF_NONE)
    file->module = opf_naming_add_module(&names->naming, mapping->path, mapping->build_id,
                                         file->binary, file->problem);
  if (!file->binary ||
      !opf_binary_mapping_bias(file->binary, mapping->start, mapping->end - mapping->start,
                               mapping->offset, &bias))
    bias = mapping->start - mapping->offset;
  return opf_naming_frame(&names->naming, file->module, address - bias);
}

static OpfFrameId kernel_frame(OpfSysprofNames *names, const char *name, guint64 address)
{
  OpfBuilder *builder = names->naming.import->builder;
  const char *module_name = NULL;

  if (!name && names->kernel)
    name = opf_kernel_find(names->kernel, address, &module_name);

  OpfModuleId module = opf_builder_module(builder, module_name ? module_name : OPF_FUNCTION_KERNEL,
                                          "", OPF_MODULE_KERNEL);
  return name ? opf_builder_named_frame(builder, module, OPF_NO_ADDRESS, name)
              : opf_naming_frame(&names->naming, module, address);
}

static OpfFrameId make_frame(OpfSysprofNames *names, const Process *process, guint64 address,
                             gboolean is_kernel, gboolean is_caller)
{
  OpfBuilder *builder = names->naming.import->builder;
  guint32 jit_name = opf_id_map_get(&names->jit_name_of_address, address);
  const char *name = find_stored_name(names, process, address);

  if (jit_name != OPF_NONE)
    return opf_builder_named_frame(builder,
                                   opf_builder_module(builder, "[jit]", "", OPF_MODULE_JIT),
                                   OPF_NO_ADDRESS, names->jit_names->pdata[jit_name]);
  if (is_kernel)
    return kernel_frame(names, name, address - is_caller);

  Mapping *mapping = find_mapping(names, process, address - is_caller);
  if (!mapping)
    return name ? opf_builder_named_frame(builder, opf_builder_no_module(builder), OPF_NO_ADDRESS,
                                          name)
                : opf_naming_frame(&names->naming, opf_builder_no_module(builder), address);
  /* The user's own binary has lines too. For a library the stored name is the better one, as it may
   * come from debug information that this machine lacks. */
  if (!name || (opf_binary_path_is_own(mapping->path) && get_file(names, mapping)->binary))
    return frame_in_binary(names, mapping, address - is_caller);
  return opf_builder_named_frame(
      builder, opf_builder_module(builder, mapping->path, mapping->build_id, OPF_MODULE_BINARY),
      OPF_NO_ADDRESS, name);
}

OpfStackId opf_sysprof_names_stack(OpfSysprofNames *names, guint32 pid, OpfCursor addresses)
{
  Process *process = get_process(names, pid);
  gboolean is_kernel = FALSE, is_caller = FALSE;
  OpfStackId stack = OPF_NONE;

  g_array_set_size(names->path, 0);
  while (opf_cursor_left(&addresses) >= sizeof(guint64)) {
    guint64 address = opf_cursor_u64(&addresses);
    if (address >= PERF_CONTEXT_MAX) {
      is_kernel = address != PERF_CONTEXT_USER && address != PERF_CONTEXT_GUEST_USER;
      is_caller = FALSE;
      continue;
    }
    OpfFrameId frame = opf_id_map_get(&process->frames[!is_caller], address);
    if (frame == OPF_NONE) {
      frame = make_frame(names, process, address, is_kernel, is_caller);
      opf_id_map_set(&process->frames[!is_caller], address, frame);
    }
    g_array_append_val(names->path, frame);
    is_caller = TRUE;
  }
  for (guint i = names->path->len; i-- > 0;)
    stack = opf_builder_stack(names->naming.import->builder, stack,
                              g_array_index(names->path, OpfFrameId, i));
  return stack;
}

gboolean opf_sysprof_names_finish(OpfSysprofNames *names, GError **error)
{
  return opf_naming_run(names->naming.import, names->naming.namer, error);
}
