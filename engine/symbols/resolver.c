#include "symbols/resolver.h"

#include "base/limits.h"
#include "symbols/dwarf/reader.h"
#include "symbols/elf/disassembly.h"
#include "symbols/elf/frame-index.h"
#include "symbols/elf/linkage.h"
#include "symbols/elf/sections.h"
#include "symbols/names/demangle.h"
#include "symbols/names/folded.h"

struct OpfResolver {
  const OpfModuleFiles *files;
  OpfBuilder *builder;
  gboolean with_inlines;
  OpfDwarfReader *dwarf; /* or NULL */
  OpfFrameIndex *frames; /* or NULL */
  OpfSlots slots;
  gboolean has_slots;
  OpfIdMap functions; /* by the start of a symbol or of a stripped function */
  OpfIdMap kept;      /* the starts of the parts whose code is kept */
};

/* A function as known without DWARF. */
typedef struct {
  guint64 start, end;
  const char *symbol; /* or NULL */
} Extent;

OpfResolver *opf_resolver_new(const OpfModuleFiles *files, const OpfModule *module,
                              gboolean with_inlines)
{
  OpfResolver *resolver = g_new0(OpfResolver, 1);
  resolver->files = files;
  resolver->with_inlines = with_inlines;
  resolver->builder = opf_builder_new();
  opf_builder_add(resolver->builder, OPF_TABLE_MODULES, module);
  if (files->dwarf)
    resolver->dwarf = opf_dwarf_reader_new(files, resolver->builder);
  if (files->binary)
    resolver->frames = opf_frame_index_new(files->binary, NULL);
  return resolver;
}

void opf_resolver_free(OpfResolver *resolver)
{
  g_clear_pointer(&resolver->dwarf, opf_dwarf_reader_free);
  g_clear_pointer(&resolver->frames, opf_frame_index_free);
  opf_slots_clear(&resolver->slots);
  opf_id_map_clear(&resolver->functions);
  opf_id_map_clear(&resolver->kept);
  opf_builder_free(resolver->builder);
  g_free(resolver);
}

OpfBuilder *opf_resolver_builder(OpfResolver *resolver)
{
  return resolver->builder;
}

gboolean opf_resolver_met_damage(const OpfResolver *resolver)
{
  return resolver->dwarf && resolver->dwarf->damaged;
}

const char *opf_resolver_missing_part(const OpfResolver *resolver)
{
  return resolver->dwarf ? resolver->dwarf->missing_part : NULL;
}

static gboolean find_extent(OpfResolver *resolver, guint64 address, Extent *extent)
{
  const OpfSymbol *symbol = opf_symbol_table_find(resolver->files->symbols, address);
  OpfFde fde;
  gboolean described = (!symbol || symbol->end_is_a_guess) && resolver->frames &&
                       opf_frame_index_find(resolver->frames, address, &fde);

  if (described && (!symbol || fde.start > symbol->start))
    *extent = (Extent){fde.start, fde.end, NULL};
  else if (symbol)
    *extent = (Extent){symbol->start, symbol->end, symbol->name};
  return described || symbol;
}

static OpfFunctionId add_function(OpfResolver *resolver, const char *name, OpfFunctionFlags flags)
{
  OpfFunction function = {.name = name, .file = OPF_NONE, .flags = flags};
  return opf_builder_add(resolver->builder, OPF_TABLE_FUNCTIONS, &function);
}

static OpfFunctionId function_of_extent(OpfResolver *resolver, const Extent *extent)
{
  OpfFunctionId id = opf_id_map_get(&resolver->functions, extent->start);
  if (id != OPF_NONE)
    return id;

  const OpfModule *module = opf_builder_row(resolver->builder, OPF_TABLE_MODULES, 0);
  g_autofree char *name =
      extent->symbol ? opf_demangle(extent->symbol)
                     : g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module->name, extent->start);
  id = add_function(resolver, name, extent->symbol ? 0 : OPF_FUNCTION_UNNAMED);
  opf_id_map_set(&resolver->functions, extent->start, id);
  return id;
}

static const OpfSlots *slots_of(OpfResolver *resolver)
{
  if (!resolver->has_slots && resolver->files->binary)
    opf_slots_read(&resolver->slots, resolver->files->binary);
  resolver->has_slots = TRUE;
  return &resolver->slots;
}

static OpfFunctionId function_of_slot(OpfResolver *resolver, const OpfSlot *slot, const char *table)
{
  const OpfSymbol *target =
      slot && !slot->name ? opf_symbol_table_find(resolver->files->symbols, slot->target) : NULL;
  if (!slot || (!slot->name && !target))
    return OPF_NONE;

  g_autofree char *plain = opf_demangle(target ? target->name : slot->name);
  g_autofree char *name = g_strconcat(plain, "@", table, NULL);
  return add_function(resolver, name, 0);
}

static gboolean is_in_plt(const OpfResolver *resolver, guint64 address)
{
  const OpfBinary *binary = resolver->files->binary;
  const OpfSection *section = binary ? opf_binary_section_at(binary, address) : NULL;
  return section && opf_section_is_plt(section);
}

static OpfFunctionId function_without_dwarf(OpfResolver *resolver, guint64 address)
{
  OpfFunctionId id = OPF_NONE;
  Extent extent;

  if (is_in_plt(resolver, address)) {
    const OpfSlot *slot = opf_plt_find_stub(resolver->files->binary, slots_of(resolver), address);
    id = function_of_slot(resolver, slot, "plt");
  }
  if (id == OPF_NONE && find_extent(resolver, address, &extent))
    id = function_of_extent(resolver, &extent);
  return id;
}

/* Code that has lines but no symbol, as much of Haskell's has, is named for its source file. */
static OpfFunctionId function_of_file(OpfResolver *resolver, OpfFileId id)
{
  const OpfFile *file = opf_builder_row(resolver->builder, OPF_TABLE_FILES, id);
  g_autofree char *base = g_path_get_basename(file->path);
  g_autofree char *name = g_strdup_printf("[%s]", base);

  return opf_builder_add(resolver->builder, OPF_TABLE_FUNCTIONS,
                         &(OpfFunction){.name = name, .file = id});
}

static OpfLocationId add_location(OpfResolver *resolver, const OpfLocation *location)
{
  return location->function == OPF_NONE
             ? opf_builder_unknown_location(resolver->builder, 0)
             : opf_builder_add(resolver->builder, OPF_TABLE_LOCATIONS, location);
}

OpfLocationId opf_resolver_locate(OpfResolver *resolver, guint64 address)
{
  OpfLocation location = {OPF_NONE, OPF_NONE, 0, OPF_NONE};

  if (resolver->dwarf)
    opf_dwarf_locate(resolver->dwarf, address, resolver->with_inlines, &location);
  if (location.function == OPF_NONE)
    location.function = function_without_dwarf(resolver, address);
  if (location.function == OPF_NONE && location.file != OPF_NONE)
    location.function = function_of_file(resolver, location.file);
  return add_location(resolver, &location);
}

static void add_code_line(OpfResolver *resolver, guint64 address, OpfLocationId location)
{
  opf_builder_add(resolver->builder, OPF_TABLE_CODE_LINES, &(OpfCodeLine){address, 0, location});
}

static void keep_target(OpfResolver *resolver, const OpfInstruction *instruction)
{
  guint64 target = instruction->target;
  const OpfSlot *slot = instruction->through_slot ? opf_slots_find(slots_of(resolver), target) : 0;
  if (instruction->through_slot && !slot)
    return;

  OpfLocationId location =
      slot && slot->name
          ? add_location(resolver, &(OpfLocation){function_of_slot(resolver, slot, "got"), OPF_NONE,
                                                  0, OPF_NONE})
          : opf_resolver_locate(resolver, slot ? slot->target : target);
  if (location != opf_builder_unknown_location(resolver->builder, 0))
    add_code_line(resolver, target, location);
}

static OpfFunctionId outermost_function(OpfResolver *resolver, guint64 address)
{
  OpfLocationId id = opf_resolver_locate(resolver, address);
  const OpfLocation *locations = opf_builder_row(resolver->builder, OPF_TABLE_LOCATIONS, 0);
  while (locations[id].inlined_into != OPF_NONE)
    id = locations[id].inlined_into;
  return locations[id].function;
}

static OpfLocationId move_to_function(OpfResolver *resolver, OpfLocationId id,
                                      OpfFunctionId function)
{
  g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(OpfLocation));

  for (; id != OPF_NONE; id = g_array_index(chain, OpfLocation, 0).inlined_into)
    g_array_prepend_vals(chain, opf_builder_row(resolver->builder, OPF_TABLE_LOCATIONS, id), 1);
  g_array_index(chain, OpfLocation, 0).function = function;
  for (guint i = 0; i < chain->len; i++) {
    g_array_index(chain, OpfLocation, i).inlined_into = id;
    id = add_location(resolver, &g_array_index(chain, OpfLocation, i));
  }
  return id;
}

static void share_code(OpfResolver *resolver, OpfFunctionId owner, OpfFunctionId function)
{
  for (guint32 i = opf_builder_length(resolver->builder, OPF_TABLE_CODE); i-- > 0;) {
    OpfCode code = *(const OpfCode *)opf_builder_row(resolver->builder, OPF_TABLE_CODE, i);
    if (code.function == owner) {
      code.function = function;
      opf_builder_add(resolver->builder, OPF_TABLE_CODE, &code);
    }
  }
}

OpfLocationId opf_resolver_locate_called(OpfResolver *resolver, guint64 address, guint64 caller)
{
  OpfLocationId location = opf_resolver_locate(resolver, address);
  const OpfSymbol *symbol = opf_symbol_table_find(resolver->files->symbols, address);
  g_autofree char *called = resolver->dwarf ? opf_dwarf_called_name(resolver->dwarf, caller) : NULL;

  if (!symbol || !called)
    return location;
  OpfFunctionId plain = outermost_function(resolver, address);
  OpfFunction function =
      *(const OpfFunction *)opf_builder_row(resolver->builder, OPF_TABLE_FUNCTIONS, plain);
  g_autoptr(GPtrArray) symbols = opf_symbol_table_names(resolver->files->symbols, symbol);
  g_autoptr(GPtrArray) names = opf_folded_names(symbols);
  if (!opf_folded_put_first(names, called))
    return location;

  g_autofree char *name = opf_folded_join(names);
  guint32 n_functions = opf_builder_length(resolver->builder, OPF_TABLE_FUNCTIONS);
  function.name = name;
  OpfFunctionId id = opf_builder_add(resolver->builder, OPF_TABLE_FUNCTIONS, &function);
  if (id >= n_functions)
    share_code(resolver, plain, id);
  return move_to_function(resolver, location, id);
}

void opf_resolver_keep_bytes(OpfResolver *resolver, guint64 start, GBytes *code)
{
  guint machine = opf_binary_machine(resolver->files->binary ?: resolver->files->debug);
  g_autoptr(GArray) instructions = opf_disassemble(code, start, machine, OPF_SYNTAX_INTEL, NULL);
  OpfLocationId previous = OPF_NONE;

  opf_builder_add(resolver->builder, OPF_TABLE_CODE,
                  &(OpfCode){outermost_function(resolver, start), start, code});
  for (guint i = 0; instructions && i < instructions->len; i++) {
    const OpfInstruction *instruction = &g_array_index(instructions, OpfInstruction, i);
    OpfLocationId location = opf_resolver_locate(resolver, instruction->address);
    if (location != previous)
      add_code_line(resolver, instruction->address, location);
    previous = location;
    if (instruction->target != OPF_NO_ADDRESS &&
        instruction->target - start >= g_bytes_get_size(code))
      keep_target(resolver, instruction);
  }
}

static void keep_part(OpfResolver *resolver, const OpfRange *part)
{
  gsize held = 0;
  const guint8 *bytes = opf_binary_bytes_at(resolver->files->binary, part->start, &held);
  guint64 size = part->end - part->start;

  if (opf_id_map_get(&resolver->kept, part->start) == OPF_NONE && size <= held &&
      size <= OPF_MAX_FUNCTION_BYTES) {
    g_autoptr(GBytes) code = g_bytes_new(bytes, size);
    opf_id_map_set(&resolver->kept, part->start, TRUE);
    opf_resolver_keep_bytes(resolver, part->start, code);
  }
}

void opf_resolver_keep_code(OpfResolver *resolver, guint64 address)
{
  g_auto(OpfRangeIndex) parts = {0};
  Extent extent;

  if (!resolver->files->binary)
    return;
  if (resolver->dwarf)
    opf_dwarf_add_parts(resolver->dwarf, address, &parts);
  if (parts.ranges.length == 0 && is_in_plt(resolver, address))
    opf_plt_add_stub(resolver->files->binary, address, &parts);
  else if (parts.ranges.length == 0 && find_extent(resolver, address, &extent))
    opf_range_index_add(&parts, extent.start, extent.end, 0);

  for (gsize i = 0; i < parts.ranges.length; i++)
    keep_part(resolver, (const OpfRange *)parts.ranges.data + i);
}
