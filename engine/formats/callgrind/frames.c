#include "formats/callgrind/frames.h"

#include "formats/naming.h"

typedef struct {
  OpfModuleId module;
  gboolean has_binary;
  OpfIdMap frames; /* by address, if it has */
} Object;

struct OpfCallgrindFrames {
  OpfNaming naming;
  guint64 local_start;
  GHashTable *objects; /* by path */
};

static void free_object(gpointer data)
{
  g_autofree Object *object = data;
  opf_id_map_clear(&object->frames);
}

OpfCallgrindFrames *opf_callgrind_frames_new(OpfImport *import, guint64 local_start)
{
  OpfCallgrindFrames self = {opf_naming(import), local_start,
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_object)};
  return g_memdup2(&self, sizeof self);
}

void opf_callgrind_frames_free(OpfCallgrindFrames *self)
{
  opf_naming_clear(&self->naming);
  g_hash_table_unref(self->objects);
  g_free(self);
}

/* The format has no build ids, so only a file that is older than the run is surely the one. */
static OpfBinary *find_binary(const OpfCallgrindFrames *self, const char *path)
{
  g_autoptr(OpfBinary) binary = opf_naming_find(self->naming.import->options, self->naming.locator,
                                                path, "", self->local_start > 0, NULL);

  return binary && (!self->local_start || opf_binary_modified(binary) <= self->local_start)
             ? g_steal_pointer(&binary)
             : NULL;
}

static Object *find_object(OpfCallgrindFrames *self, const char *path, gboolean has_addresses)
{
  OpfBuilder *builder = self->naming.import->builder;
  Object *object = g_hash_table_lookup(self->objects, path);

  if (object)
    return object;
  g_autoptr(OpfBinary) binary = *path && has_addresses ? find_binary(self, path) : NULL;
  object = g_new0(Object, 1);
  object->has_binary = binary != NULL;
  object->module = binary  ? opf_naming_add_module(&self->naming, path, "", binary, NULL)
                   : *path ? opf_builder_module(builder, path, "", OPF_MODULE_BINARY)
                           : opf_builder_no_module(builder);
  g_hash_table_insert(self->objects, g_strdup(path), object);
  return object;
}

/* Callgrind appends the depth of recursion and the callers to a name, each after an apostrophe.
 * One in the name itself starts a lifetime of Rust. */
static char *without_callers(const char *name)
{
  for (const char *at = name; (at = strchr(at, '\'')); at++)
    if (at > name && !strchr("<& ", at[-1]))
      return g_strndup(name, (gsize)(at - name));
  return g_strdup(name);
}

static OpfFileId find_file(OpfBuilder *builder, OpfModuleId module, const char *path)
{
  return *path ? opf_builder_file(builder, module, path) : OPF_NONE;
}

static OpfFunctionId add_function(OpfBuilder *builder, const OpfCallgrindDump *dump,
                                  const OpfCallgrindContext *context, OpfModuleId module)
{
  g_autofree char *name = g_str_has_prefix(dump->creator, "callgrind")
                              ? without_callers(context->name)
                              : g_strdup(context->name);
  OpfFunction function = {*name ? name : "[unknown]", module,
                          find_file(builder, module, context->file)};

  if (!*name || g_str_has_prefix(name, "0x"))
    function.flags = OPF_FUNCTION_UNNAMED;
  return opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function);
}

static OpfFrameId add_named_frame(OpfBuilder *builder, const OpfCallgrindEntry *entry,
                                  OpfModuleId module, OpfFunctionId function)
{
  OpfLocation location = {function, find_file(builder, module, entry->file), 0, OPF_NONE};

  location.line = location.file == OPF_NONE ? 0 : entry->line;
  return opf_builder_add(builder, OPF_TABLE_FRAMES,
                         &(OpfFrame){OPF_NO_ADDRESS, module,
                                     opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location)});
}

static OpfFrameId find_unnamed_frame(OpfBuilder *builder, Object *object, guint64 address)
{
  OpfFrameId frame = opf_id_map_get(&object->frames, address);

  if (frame == OPF_NONE) {
    OpfFrame row = {address, object->module, opf_builder_unknown_location(builder, object->module)};
    frame = opf_builder_append(builder, OPF_TABLE_FRAMES, &row);
    opf_id_map_set(&object->frames, address, frame);
  }
  return frame;
}

OpfFrameId *opf_callgrind_frames_find(OpfCallgrindFrames *self, const OpfCallgrindDump *dump,
                                      GError **error)
{
  OpfBuilder *builder = self->naming.import->builder;
  g_autofree OpfFrameId *frames = g_new(OpfFrameId, dump->entries->len + 1);
  g_auto(OpfIdMap) functions = {0}; /* by context */

  for (guint32 i = 0; i < dump->entries->len; i++) {
    const OpfCallgrindEntry *entry = dump->entries->pdata[i];
    const OpfCallgrindContext *context = dump->contexts->pdata[entry->context];
    gboolean has_address = entry->address != OPF_NO_ADDRESS;
    Object *object = find_object(self, context->object, has_address);

    if (object->has_binary && has_address) {
      frames[i] = find_unnamed_frame(builder, object, entry->address);
      continue;
    }
    if (opf_id_map_get(&functions, entry->context) == OPF_NONE)
      opf_id_map_set(&functions, entry->context,
                     add_function(builder, dump, context, object->module));
    frames[i] =
        add_named_frame(builder, entry, object->module, opf_id_map_get(&functions, entry->context));
  }
  return opf_naming_run(self->naming.import, self->naming.namer, error) ? g_steal_pointer(&frames)
                                                                        : NULL;
}
