#include "unwind/code/code.h"

#include "symbols/elf/sections.h"

#define CACHED_EFFECTS 8192
#define LOWEST_FIXED_ADDRESS 0x200000

typedef struct {
  guint64 address;
  guint8 bytes[OPF_LONGEST_INSTRUCTION]; /* generated code changes */
  OpfEffect effect;                      /* of size 0 in an empty place */
} CachedEffect;

struct OpfMachineCode {
  OpfBinary *binary; /* NULL for generated code */
  OpfFrameIndex *frames;
  OpfReadMemory read;
  gpointer data;

  /* Each of these is made when it is first needed. */
  OpfDisassembler *disassembler;
  CachedEffect *effects;
  OpfSymbolTable *symbols;
  GArray *entries; /* of guint64, sorted */
  OpfSlots slots;
  gboolean has_slots;
};

static const guint8 *read_file(guint64 address, gsize *size, gpointer data)
{
  return opf_binary_bytes_at(data, address, size);
}

OpfMachineCode *opf_machine_code_new(OpfBinary *binary, OpfFrameIndex *frames)
{
  OpfMachineCode *code = opf_machine_code_new_generated(read_file, binary);
  code->binary = binary;
  code->frames = frames;
  return code;
}

OpfMachineCode *opf_machine_code_new_generated(OpfReadMemory read, gpointer data)
{
  OpfMachineCode *code = g_new0(OpfMachineCode, 1);
  code->read = read;
  code->data = data;
  return code;
}

void opf_machine_code_free(OpfMachineCode *code)
{
  g_clear_pointer(&code->disassembler, opf_disassembler_free);
  g_clear_pointer(&code->symbols, opf_symbol_table_free);
  g_clear_pointer(&code->entries, g_array_unref);
  opf_slots_clear(&code->slots);
  g_free(code->effects);
  g_free(code);
}

const guint8 *opf_machine_code_bytes(OpfMachineCode *code, guint64 address, gsize size)
{
  gsize held = 0;
  const guint8 *bytes = code->read(address, &held, code->data);
  return held >= size ? bytes : NULL;
}

static OpfEffect decode(OpfDisassembler *disassembler, const OpfInstructionSet *set,
                        const guint8 *bytes, gsize size, guint64 address)
{
  OpfEffect effect = {.size = 1, .flow = OPF_FLOW_STOP};

  /* Zeros are an instruction on x86, but are found only where there is no code. */
  if (size >= 2 && bytes[0] == 0 && bytes[1] == 0 && set->call_pushes)
    return effect;
  if (opf_disassembler_read(disassembler, bytes, size, address)) {
    effect.size = (guint8)disassembler->instruction->size;
    set->describe(disassembler, bytes + effect.size, size - effect.size, &effect);
    return effect;
  }
  gsize unknown = opf_disassembler_unknown_size(disassembler, bytes, size);
  return unknown && unknown <= size ? (OpfEffect){.size = (guint8)unknown, .flow = OPF_FLOW_NEXT}
                                    : effect;
}

OpfEffect opf_machine_code_effect(OpfMachineCode *code, const OpfInstructionSet *set,
                                  guint64 address)
{
  if (!code->disassembler || code->disassembler->machine != set->machine) {
    g_clear_pointer(&code->disassembler, opf_disassembler_free);
    g_free(code->effects);
    code->disassembler = opf_disassembler_new(set->machine);
    code->effects = g_new0(CachedEffect, CACHED_EFFECTS);
  }
  CachedEffect *cached = &code->effects[opf_hash_mix(address) % CACHED_EFFECTS];
  gboolean is_cached = cached->address == address && cached->effect.size > 0;
  if (is_cached && code->binary)
    return cached->effect;

  gsize size = 0;
  const guint8 *bytes = code->read(address, &size, code->data);
  if (!bytes || size == 0 || !code->disassembler)
    return (OpfEffect){.size = 1, .flow = OPF_FLOW_STOP};
  size = MIN(size, OPF_LONGEST_INSTRUCTION);
  if (!is_cached || memcmp(cached->bytes, bytes, size) != 0) {
    cached->address = address;
    memcpy(cached->bytes, bytes, size);
    cached->effect = decode(code->disassembler, set, bytes, size, address);
  }
  return cached->effect;
}

const OpfSymbol *opf_machine_code_symbol(OpfMachineCode *code, guint64 address)
{
  if (!code->symbols)
    code->symbols = opf_symbol_table_new(code->binary, NULL);
  return opf_symbol_table_find(code->symbols, address);
}

gboolean opf_machine_code_bounds(OpfMachineCode *code, guint64 address, OpfRange *bounds)
{
  OpfFde fde;

  if (!code->binary)
    return FALSE;
  if (opf_frame_index_find(code->frames, address, &fde)) {
    *bounds = (OpfRange){.start = fde.start, .end = fde.end};
    return TRUE;
  }
  /* A symbol without a size may be a mere label. */
  const OpfSymbol *symbol = opf_machine_code_symbol(code, address);
  if (!symbol || symbol->end_is_a_guess)
    return FALSE;
  *bounds = (OpfRange){.start = symbol->start, .end = symbol->end};
  return TRUE;
}

gboolean opf_machine_code_continues(OpfMachineCode *code, guint64 call, guint64 next)
{
  OpfRange bounds;
  return opf_machine_code_bounds(code, call, &bounds)
             ? next < bounds.end
             : !opf_machine_code_bounds(code, next, &bounds);
}

/* Where the bytes at `at` lead, if they look like a call or like taking an address; or 0. */
static guint64 reference_at(const OpfBinary *binary, const OpfSection *section, guint64 at)
{
  const guint8 *bytes = section->data + at;
  guint32 word;

  if (opf_binary_machine(binary) == EM_AARCH64) {
    memcpy(&word, bytes, sizeof word);
    word = GUINT32_FROM_LE(word);
    return at % 4 == 0 && word >> 26 == 0x25
               ? section->address + at + (guint64)(gint64)((gint32)(word << 6) >> 4)
               : 0;
  }
  /* Only a program at a fixed address holds addresses as constants. */
  if (section->address >= LOWEST_FIXED_ADDRESS && (bytes[0] == 0xc7 || (bytes[0] & 0xf8) == 0xb8)) {
    memcpy(&word, bytes + (bytes[0] == 0xc7 ? 2 : 1), sizeof word);
    return GUINT32_FROM_LE(word);
  }
  guint opcode_size = bytes[0] == 0xe8 ? 1 : bytes[0] == 0x8d && (bytes[1] & 0xc7) == 5 ? 2 : 0;
  if (opcode_size == 0)
    return 0;
  memcpy(&word, bytes + opcode_size, sizeof word);
  return section->address + at + opcode_size + 4 + (guint64)(gint64)(gint32)GUINT32_FROM_LE(word);
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
  return (*(const guint64 *)a > *(const guint64 *)b) - (*(const guint64 *)a < *(const guint64 *)b);
}

static GArray *find_entries(const OpfBinary *binary)
{
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(guint64));
  const OpfSection *text = opf_binary_section(binary, ".text");
  g_auto(OpfIdMap) seen = {0};

  for (guint64 at = 0; text && at + 6 <= text->size; at++) {
    guint64 target = reference_at(binary, text, at);
    if (target - text->address < text->size && opf_id_map_get(&seen, target) == OPF_NONE) {
      opf_id_map_set(&seen, target, TRUE);
      g_array_append_val(entries, target);
    }
  }
  g_array_sort(entries, compare_addresses);
  return entries;
}

gboolean opf_machine_code_guess_entry(OpfMachineCode *code, guint64 address, guint64 *entry)
{
  if (!code->binary)
    return FALSE;
  if (!code->entries)
    code->entries = find_entries(code->binary);

  guint low = 0, high = code->entries->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (g_array_index(code->entries, guint64, middle) <= address)
      low = middle + 1;
    else
      high = middle;
  }
  if (low > 0)
    *entry = g_array_index(code->entries, guint64, low - 1);
  return low > 0;
}

gboolean opf_machine_code_is_stub(const OpfMachineCode *code, guint64 address)
{
  const OpfSection *section = code->binary ? opf_binary_section_at(code->binary, address) : NULL;
  return section && opf_section_is_plt(section);
}

const OpfSlot *opf_machine_code_slot(OpfMachineCode *code, guint64 address)
{
  const OpfSection *section = code->binary ? opf_binary_section_at(code->binary, address) : NULL;

  if (!section || ((section->flags & SHF_EXECINSTR) && !opf_section_is_plt(section)))
    return NULL;
  if (!code->has_slots)
    opf_slots_read(&code->slots, code->binary);
  code->has_slots = TRUE;
  return opf_slots_find(&code->slots, address)
             ?: opf_plt_find_stub(code->binary, &code->slots, address);
}

GPtrArray *opf_machine_code_names(OpfMachineCode *code, guint64 address)
{
  const OpfSymbol *symbol = opf_machine_code_symbol(code, address);
  return symbol ? opf_symbol_table_names(code->symbols, symbol) : g_ptr_array_new();
}

static gboolean is_stub_of(OpfMachineCode *code, guint64 address, GPtrArray *names)
{
  const OpfSlot *slot = opf_machine_code_slot(code, address);
  return slot && slot->name &&
         g_ptr_array_find_with_equal_func(names, slot->name, g_str_equal, NULL);
}

GArray *opf_machine_code_find_calls(OpfMachineCode *code, guint64 entry, GPtrArray *names)
{
  GArray *calls = g_array_new(FALSE, FALSE, sizeof(guint64));
  const OpfSection *text = opf_binary_section(code->binary, ".text");
  g_auto(OpfIdMap) stubs = {0};

  for (guint64 at = 0; text && at + 6 <= text->size; at += 4) {
    guint64 target = reference_at(code->binary, text, at), after = text->address + at + 4;
    gboolean is_outside = target != 0 && target - text->address >= text->size;

    if (is_outside && opf_id_map_get(&stubs, target) == OPF_NONE)
      opf_id_map_set(&stubs, target, is_stub_of(code, target, names));
    if (is_outside ? opf_id_map_get(&stubs, target) : target != 0 && target == entry)
      g_array_append_val(calls, after);
  }
  return calls;
}
