#include "model/builder.h"

#include <string.h>

#include "base/message.h"
#include "model/own-code.h"
#include "model/storage.h"

struct OpfBuilder {
  OpfStorage storage;
  OpfSampleStore *samples;        /* one for each event */
  OpfIdMap indexes[OPF_N_TABLES]; /* by the hash of a row's key; for stacks, by the row itself */
  OpfStackId truncated_root;
  guint32 n_indexed_spans;
};

OpfBuilder *opf_builder_new(void)
{
  OpfBuilder *builder = g_new0(OpfBuilder, 1);
  builder->storage.strings = opf_string_pool_new();
  builder->truncated_root = OPF_NONE;
  return builder;
}

void opf_builder_free(OpfBuilder *builder)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    opf_id_map_clear(&builder->indexes[table]);
  opf_builder_drop_samples(builder);
  g_free(builder->samples);
  opf_storage_clear(&builder->storage);
  g_free(builder);
}

const OpfStorage *opf_builder_storage(const OpfBuilder *builder)
{
  return &builder->storage;
}

const OpfSampleStore *opf_builder_sample_store(const OpfBuilder *builder, OpfEventId event)
{
  return &builder->samples[event];
}

OpfProfile *opf_builder_snapshot(OpfBuilder *builder)
{
  guint32 n_events = opf_builder_length(builder, OPF_TABLE_EVENTS);
  OpfSamples *samples = g_new(OpfSamples, n_events);

  for (OpfEventId event = 0; event < n_events; event++)
    samples[event] = opf_sample_store_snapshot(&builder->samples[event]);
  opf_storage_index_spans(&builder->storage, builder->n_indexed_spans);
  builder->n_indexed_spans = opf_builder_length(builder, OPF_TABLE_SPANS);
  return opf_profile_new(&builder->storage, samples);
}

/* Copies a row, with its strings and blobs in the builder's keeping. */
static void adopt(OpfBuilder *builder, OpfTable table, const void *row, OpfAnyRow *copy)
{
  const OpfSchema *schema = opf_schema(table);
  OpfStringPool *pool = builder->storage.strings;

  memcpy(copy, row, schema->row_size);
  if (table == OPF_TABLE_MODULES && copy->module.path &&
      !(copy->module.name && *copy->module.name)) {
    const char *slash = strrchr(copy->module.path, '/');
    copy->module.name = slash && copy->module.path[0] != '[' ? slash + 1 : copy->module.path;
  }
  for (guint i = 0; i < schema->n_fields; i++) {
    const OpfField *field = &schema->fields[i];
    const char **string = G_STRUCT_MEMBER_P(copy, field->offset);
    if (field->kind == OPF_FIELD_TEXT)
      *string = opf_string_pool_intern_utf8(pool, *string);
    else if (field->kind == OPF_FIELD_PATH)
      *string = opf_string_pool_intern(pool, *string);
    else if (field->kind == OPF_FIELD_BYTES)
      opf_string_pool_keep(pool, G_STRUCT_MEMBER(GBytes *, copy, field->offset));
  }
}

static guint32 push(OpfBuilder *builder, OpfTable table, const void *row)
{
  OpfStorage *storage = &builder->storage;
  gsize size = opf_schema(table)->row_size;

  memcpy(opf_column_append(&storage->tables[table], size), row, size);
  if (table == OPF_TABLE_EVENTS) {
    gsize n_events = storage->tables[table].length;
    builder->samples = g_renew(OpfSampleStore, builder->samples, n_events);
    builder->samples[n_events - 1] = (OpfSampleStore){0};
  }
  return (guint32)storage->tables[table].length - 1;
}

guint32 opf_builder_append(OpfBuilder *builder, OpfTable table, const void *row)
{
  OpfAnyRow copy;
  adopt(builder, table, row, &copy);
  return push(builder, table, &copy);
}

guint32 opf_builder_add(OpfBuilder *builder, OpfTable table, const void *row)
{
  const OpfSchema *schema = opf_schema(table);
  OpfAnyRow copy;
  guint64 hash = 0;
  guint32 index;

  adopt(builder, table, row, &copy);
  if (schema->n_key_fields == 0)
    return push(builder, table, &copy);

  for (guint i = 0; i < schema->n_key_fields; i++)
    hash = opf_hash_mix(hash + 1) ^ opf_field_bits(&schema->fields[i], &copy);
  /* Rows whose hashes collide take the next free ones. */
  for (; (index = opf_id_map_get(&builder->indexes[table], hash)) != OPF_NONE; hash++)
    if (opf_schema_rows_equal(schema, schema->n_key_fields, &copy,
                              opf_builder_row(builder, table, index)))
      return index;
  index = push(builder, table, &copy);
  opf_id_map_set(&builder->indexes[table], hash, index);
  return index;
}

void opf_builder_set(OpfBuilder *builder, OpfTable table, guint32 index, const void *row)
{
  gsize size = opf_schema(table)->row_size;
  OpfAnyRow copy;

  adopt(builder, table, row, &copy);
  char *rows = opf_column_edit(&builder->storage.tables[table], size);
  if (table == OPF_TABLE_SPANS && ((const OpfSpan *)rows)[index].kind != copy.span.kind)
    builder->n_indexed_spans = 0;
  memcpy(rows + index * size, &copy, size);
}

const void *opf_builder_row(const OpfBuilder *builder, OpfTable table, guint32 index)
{
  return (const char *)builder->storage.tables[table].data + index * opf_schema(table)->row_size;
}

guint32 opf_builder_length(const OpfBuilder *builder, OpfTable table)
{
  return (guint32)builder->storage.tables[table].length;
}

OpfEventId opf_builder_event(OpfBuilder *builder, const char *name, const char *unit)
{
  return opf_builder_add(builder, OPF_TABLE_EVENTS, &(OpfEvent){.name = name, .unit = unit});
}

OpfModuleId opf_builder_module(OpfBuilder *builder, const char *path, const char *build_id,
                               OpfModuleKind kind)
{
  gboolean own = kind == OPF_MODULE_BINARY && path && opf_binary_path_is_own(path);
  OpfModule module = {
      .path = path, .build_id = build_id, .kind = kind, .flags = own ? OPF_MODULE_OWN : 0};
  return opf_builder_add(builder, OPF_TABLE_MODULES, &module);
}

OpfFileId opf_builder_file(OpfBuilder *builder, OpfModuleId module, const char *path)
{
  guint32 n_files = opf_builder_length(builder, OPF_TABLE_FILES);
  OpfFile file = {.path = path, .module = module};
  OpfFileId id = opf_builder_add(builder, OPF_TABLE_FILES, &file);

  /* No snapshot sees the new row yet. */
  if (id == n_files && path && opf_source_path_is_own(path))
    ((OpfFile *)builder->storage.tables[OPF_TABLE_FILES].data)[id].flags = OPF_FILE_OWN;
  return id;
}

OpfColumn *opf_builder_stacks(OpfBuilder *builder)
{
  return &builder->storage.tables[OPF_TABLE_STACKS];
}

/* Most rows directly follow their parents, as the frames of one new stack do. Those are found
 * there, which keeps the index small enough for the processor's caches. */
OpfStackId opf_builder_stack(OpfBuilder *builder, OpfStackId parent, OpfFrameId frame)
{
  OpfColumn *stacks = opf_builder_stacks(builder);
  OpfStackId next = parent + 1, added = (OpfStackId)stacks->length;

  if (next < added) {
    OpfIdMap *index = &builder->indexes[OPF_TABLE_STACKS];
    const OpfStack *neighbour = (const OpfStack *)stacks->data + next;
    OpfStackId found = neighbour->parent == parent && neighbour->frame == frame
                           ? next
                           : opf_id_map_get(index, opf_id_pair(parent, frame));
    if (found != OPF_NONE)
      return found;
    opf_id_map_set(index, opf_id_pair(parent, frame), added);
  }
  OPF_COLUMN_PUSH(stacks, OpfStack, ((OpfStack){parent, frame}));
  return added;
}

OpfModuleId opf_builder_no_module(OpfBuilder *builder)
{
  return opf_builder_module(builder, "", NULL, OPF_MODULE_UNKNOWN);
}

OpfLocationId opf_builder_named_location(OpfBuilder *builder, OpfModuleId module, const char *name,
                                         OpfFunctionFlags flags)
{
  OpfFunction function = {.name = name, .module = module, .file = OPF_NONE, .flags = flags};
  OpfLocation location = {.function = opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function),
                          .file = OPF_NONE,
                          .inlined_into = OPF_NONE};
  return opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);
}

OpfFrameId opf_builder_named_frame(OpfBuilder *builder, OpfModuleId module, guint64 address,
                                   const char *name)
{
  OpfFrame frame = {address, module, opf_builder_named_location(builder, module, name, 0)};
  return opf_builder_add(builder, OPF_TABLE_FRAMES, &frame);
}

OpfLocationId opf_builder_unknown_location(OpfBuilder *builder, OpfModuleId module)
{
  const OpfModule *row = opf_builder_row(builder, OPF_TABLE_MODULES, module);
  g_autofree char *name = row->name[0] == '['
                              ? g_strdup(row->name)
                              : g_strdup_printf("[%s]", *row->name ? row->name : "unknown");
  return opf_builder_named_location(builder, module, name, OPF_FUNCTION_UNNAMED);
}

OpfStackId opf_builder_truncated_root(OpfBuilder *builder)
{
  if (builder->truncated_root == OPF_NONE) {
    OpfModuleId module = opf_builder_no_module(builder);
    OpfFrame frame = {
        OPF_NO_ADDRESS, module,
        opf_builder_named_location(builder, module, "[truncated]", OPF_FUNCTION_TRUNCATED)};
    builder->truncated_root =
        opf_builder_stack(builder, OPF_NONE, opf_builder_add(builder, OPF_TABLE_FRAMES, &frame));
  }
  return builder->truncated_root;
}

guint32 opf_builder_warn_valist(OpfBuilder *builder, const char *subject, const char *format,
                                va_list arguments)
{
  g_autofree char *code = g_strndup(format, strcspn(format, "/ "));
  g_autofree char *message = opf_message_new_valist(format, arguments);
  return opf_builder_add(builder, OPF_TABLE_WARNINGS, &(OpfWarning){code, message, subject});
}

void opf_builder_warn(OpfBuilder *builder, const char *subject, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  opf_builder_warn_valist(builder, subject, format, arguments);
  va_end(arguments);
}

void opf_builder_add_sample(OpfBuilder *builder, OpfEventId event, const OpfSample *sample)
{
  opf_sample_store_add(&builder->samples[event], sample);
}

guint64 opf_builder_count_samples(const OpfBuilder *builder)
{
  guint64 count = 0;

  for (OpfEventId event = 0; event < opf_builder_length(builder, OPF_TABLE_EVENTS); event++)
    count += builder->samples[event].totals.length;
  return count;
}

void opf_builder_drop_samples(OpfBuilder *builder)
{
  for (OpfEventId event = 0; event < opf_builder_length(builder, OPF_TABLE_EVENTS); event++)
    opf_sample_store_clear(&builder->samples[event]);
}
