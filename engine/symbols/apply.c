/* Brings a job's answers into the profile's builder. */

#include "base/error.h"
#include "symbols/backing.h"
#include "symbols/elf/sections.h"
#include "symbols/names/demangle.h"

static void merge_shard(OpfShard *shard, OpfBuilder *builder)
{
  const OpfBuilder *own = opf_resolver_builder(shard->resolver);

  if (!shard->merger)
    shard->merger = opf_merger_new(builder, 0);
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    for (guint32 *next = &shard->n_merged[table]; *next < opf_builder_length(own, table); ++*next)
      opf_merger_put_row(shard->merger, table, *next, opf_builder_row(own, table, *next));
}

/* Rows are replaced only when they change, as each replacement is written to a capture again. */
static void update_row(OpfBuilder *builder, OpfTable table, guint32 index, const void *row)
{
  const OpfSchema *schema = opf_schema(table);
  if (!opf_schema_rows_equal(schema, schema->n_fields, row, opf_builder_row(builder, table, index)))
    opf_builder_set(builder, table, index, row);
}

static OpfModuleId kernel_module(OpfBacking *backing, OpfBuilder *builder, const char *name)
{
  OpfModule row = {.path = name,
                   .symbols_path = opf_kernel_symbols_path(backing->kernel),
                   .kind = OPF_MODULE_KERNEL,
                   .flags = OPF_MODULE_EXAMINED | OPF_MODULE_HAS_SYMBOLS,
                   .machine = backing->row.machine};
  return opf_builder_add(builder, OPF_TABLE_MODULES, &row);
}

static void name_from_kallsyms(OpfBacking *backing, OpfBuilder *builder, OpfFrame *frame)
{
  const char *module;
  const char *symbol = opf_kernel_find(backing->kernel, frame->address, &module);
  if (!symbol)
    return;

  if (module && opf_backing_is_whole_kernel(backing))
    frame->module = kernel_module(backing, builder, module);
  g_autofree char *name = opf_demangle(symbol);
  OpfFunction function = {.name = name, .module = frame->module, .file = OPF_NONE};
  OpfLocation location = {opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), OPF_NONE, 0,
                          OPF_NONE};
  frame->location = opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);
}

static void name_frame(OpfBacking *backing, OpfBuilder *builder, const OpfNameRequest *request)
{
  OpfFrame frame = *(const OpfFrame *)opf_builder_row(builder, OPF_TABLE_FRAMES, request->frame);

  if (request->shard == OPF_NONE)
    name_from_kallsyms(backing, builder, &frame);
  else
    frame.location = opf_merger_lookup(backing->shards[request->shard].merger, OPF_TABLE_LOCATIONS,
                                       request->location);
  if (frame.location != OPF_NONE)
    update_row(builder, OPF_TABLE_FRAMES, request->frame, &frame);
}

static void store_source(const OpfBacking *backing, OpfBuilder *builder,
                         const OpfSourceText *source)
{
  OpfFileId id = opf_builder_file(builder, backing->id, source->path);
  OpfFile file = *(const OpfFile *)opf_builder_row(builder, OPF_TABLE_FILES, id);

  if (!file.text) {
    file.text = source->text;
    file.flags |= source->changed ? OPF_FILE_CHANGED : 0;
    opf_builder_set(builder, OPF_TABLE_FILES, id, &file);
  }
}

static gboolean is_worth_a_warning(const OpfBacking *backing)
{
  /* Only a file that had a build id is known to have been an ELF file. */
  return g_error_matches(backing->error, OPF_ERROR, OPF_ERROR_DAMAGED) ||
         g_error_matches(backing->error, OPF_ERROR, OPF_ERROR_USAGE) ||
         (g_error_matches(backing->error, OPF_ERROR, OPF_ERROR_UNKNOWN_FORMAT) &&
          *backing->row.build_id);
}

static char *describe_problem(const OpfBacking *backing, gboolean *warn)
{
  const OpfModuleFiles *files = backing->files;
  const char *missing = files->missing_part;
  gboolean damaged = files->damaged;

  for (guint i = 0; i < backing->n_shards; i++) {
    const OpfResolver *resolver = backing->shards[i].resolver;
    damaged |= resolver && opf_resolver_met_damage(resolver);
    missing = missing || !resolver ? missing : opf_resolver_missing_part(resolver);
  }
  *warn = damaged || files->too_large || is_worth_a_warning(backing);
  if (damaged) {
    const OpfBinary *culprit =
        files->binary && opf_binary_is_damaged(files->binary) ? files->binary : files->debug;
    g_autofree char *shown = g_filename_display_name(opf_binary_path(culprit));
    return opf_message_new("file-damaged %s", shown);
  }
  if (files->too_large) {
    g_autofree char *shown = g_filename_display_name(opf_binary_path(files->debug));
    return opf_message_new("debug-too-large %s", shown);
  }
  if (backing->error)
    return opf_error_reason(backing->error);
  g_autofree char *shown = missing ? g_filename_display_name(missing) : NULL;
  return shown ? opf_message_new("debug-missing %s", shown) : NULL;
}

static gboolean has_unwind_tables(const OpfModuleFiles *files)
{
  return (files->binary && (opf_binary_segment(files->binary, PT_GNU_EH_FRAME) ||
                            opf_binary_section(files->binary, ".eh_frame") ||
                            opf_binary_has_debug_section(files->binary, ".debug_frame"))) ||
         (files->binary && files->debug &&
          opf_binary_has_debug_section(files->debug, ".debug_frame"));
}

static void describe_module(const OpfBacking *backing, OpfBuilder *builder)
{
  const OpfModuleFiles *files = backing->files;
  const OpfBinary *symbols = opf_symbol_table_source(files->symbols);
  const OpfBinary *any = files->binary ?: files->debug;
  gboolean has_lines = files->units.ranges.length > 0;
  OpfModule old = *(const OpfModule *)opf_builder_row(builder, OPF_TABLE_MODULES, backing->id);
  OpfModule row = old;
  gboolean warn;
  g_autofree char *problem = describe_problem(backing, &warn);

  row.symbols_path = symbols           ? opf_binary_path(symbols)
                     : backing->kernel ? opf_kernel_symbols_path(backing->kernel)
                                       : NULL;
  row.lines_path = has_lines ? opf_binary_path(files->debug) : NULL;
  row.problem = problem ?: "";
  row.flags = (row.flags & (OPF_MODULE_OWN | OPF_MODULE_HAS_UNWIND | OPF_MODULE_INTERPRETER)) |
              OPF_MODULE_EXAMINED | (row.symbols_path ? OPF_MODULE_HAS_SYMBOLS : 0) |
              (has_lines ? OPF_MODULE_HAS_LINES : 0) |
              (has_unwind_tables(files) ? OPF_MODULE_HAS_UNWIND : 0);
  row.machine = any ? opf_binary_machine(any) : row.machine;
  if (files->binary && row.modified == 0)
    row.modified = opf_binary_modified(files->binary);
  if (row.flags != old.flags || strcmp(row.problem, old.problem) != 0 ||
      strcmp(row.symbols_path ?: "", old.symbols_path) != 0)
    opf_builder_set(builder, OPF_TABLE_MODULES, backing->id, &row);
  if (warn)
    opf_builder_warn(builder, row.path, "bad-symbols/module %s {%s}", row.name, problem);
}

void opf_work_apply(OpfWork *work, OpfBuilder *builder)
{
  OpfBacking *backing = work->backing;

  for (guint i = 0; i < backing->n_shards; i++)
    if (backing->shards[i].resolver)
      merge_shard(&backing->shards[i], builder);
  for (guint i = 0; i < work->requests->len; i++)
    name_frame(backing, builder, &g_array_index(work->requests, OpfNameRequest, i));
  for (guint i = 0; i < work->sources->len; i++)
    store_source(backing, builder, &g_array_index(work->sources, OpfSourceText, i));
  describe_module(backing, builder);
}
