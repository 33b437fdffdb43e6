#include "symbols/elf/linkage.h"

#include "symbols/elf/sections.h"

typedef enum {
  RELOCATION_OTHER,
  RELOCATION_BY_NAME,
  RELOCATION_BY_ADDRESS,
} RelocationKind;

static RelocationKind classify(guint machine, guint64 type)
{
  static const struct {
    guint machine, jump_slot, data_slot, relative, indirect;
  } kinds[] = {
      {EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_RELATIVE, R_X86_64_IRELATIVE},
      {EM_386, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_RELATIVE, R_386_IRELATIVE},
      {EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_RELATIVE,
       R_AARCH64_IRELATIVE},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
    if (kinds[i].machine == machine && (type == kinds[i].jump_slot || type == kinds[i].data_slot))
      return RELOCATION_BY_NAME;
    if (kinds[i].machine == machine && (type == kinds[i].relative || type == kinds[i].indirect))
      return RELOCATION_BY_ADDRESS;
  }
  return RELOCATION_OTHER;
}

static gboolean read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
  GElf_Rel plain;
  if (data->d_type == ELF_T_RELA)
    return gelf_getrela(data, index, relocation) != NULL;
  if (!gelf_getrel(data, index, &plain))
    return FALSE;
  *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
  return TRUE;
}

static guint64 stored_word(const OpfBinary *binary, guint64 address)
{
  gsize size = 0;
  const guint8 *bytes = opf_binary_bytes_at(binary, address, &size);
  OpfCursor cursor = opf_binary_cursor(binary, bytes, size);
  return opf_cursor_sized(&cursor, opf_binary_address_size(binary));
}

static gboolean lies_in(const OpfSection *section, guint64 address)
{
  return section && address - section->address < section->size;
}

static void read_section(OpfSlots *slots, const OpfBinary *binary, Elf *elf, guint number)
{
  guint count;
  const OpfSection *sections = opf_binary_sections(binary, &count);
  const OpfSection *got = opf_binary_section(binary, ".got");
  const OpfSection *plt_got = opf_binary_section(binary, ".got.plt");
  guint symbols = sections[number].link < count ? sections[number].link : 0;
  guint names = sections[symbols].link < count ? sections[symbols].link : 0;
  Elf_Data *data = elf_getdata(elf_getscn(elf, number), NULL);
  Elf_Data *symbol_data = symbols ? elf_getdata(elf_getscn(elf, symbols), NULL) : NULL;
  GElf_Rela entry;

  for (int i = 0; data && read_relocation(data, i, &entry); i++) {
    if (!lies_in(got, entry.r_offset) && !lies_in(plt_got, entry.r_offset))
      continue;
    RelocationKind kind = classify(opf_binary_machine(binary), GELF_R_TYPE(entry.r_info));
    OpfSlot slot = {0};
    GElf_Sym symbol;
    if (kind == RELOCATION_BY_ADDRESS)
      slot.target = (guint64)entry.r_addend ?: stored_word(binary, entry.r_offset);
    else if (kind == RELOCATION_BY_NAME &&
             gelf_getsym(symbol_data, (int)GELF_R_SYM(entry.r_info), &symbol))
      slot.name = opf_section_string(&sections[names], symbol.st_name);
    else
      continue;
    opf_id_map_set(&slots->by_address, entry.r_offset, (guint32)slots->slots.length);
    OPF_COLUMN_PUSH(&slots->slots, OpfSlot, slot);
  }
}

void opf_slots_read(OpfSlots *slots, const OpfBinary *binary)
{
  guint count;
  const OpfSection *sections = opf_binary_sections(binary, &count);
  Elf *elf = opf_binary_begin_elf(binary);

  for (guint i = 0; i < count; i++)
    if ((sections[i].type == SHT_RELA || sections[i].type == SHT_REL) && sections[i].data &&
        (sections[i].flags & SHF_ALLOC))
      read_section(slots, binary, elf, i);
  elf_end(elf);
}

const OpfSlot *opf_slots_find(const OpfSlots *slots, guint64 address)
{
  guint32 index = opf_id_map_get(&slots->by_address, address);
  return index == OPF_NONE ? NULL : (const OpfSlot *)slots->slots.data + index;
}

void opf_slots_clear(OpfSlots *slots)
{
  opf_id_map_clear(&slots->by_address);
  opf_column_clear(&slots->slots);
}

/* Stubs that are never bound lazily may be just a jump and a two-byte nop. */
static guint64 x86_stub_size(const OpfSection *section)
{
  const guint8 *code = section->data;
  return section->size >= 8 && code[0] == 0xff && code[1] != 0x35 && code[6] == 0x66 ? 8 : 16;
}

/* Linkers lay stubs out differently, but each has one indirect jump through its slot. */
static const OpfSlot *find_x86_stub(const OpfBinary *binary, const OpfSlots *slots,
                                    const OpfSection *section, guint64 offset)
{
  const OpfSection *base =
      opf_binary_section(binary, ".got.plt") ?: opf_binary_section(binary, ".got");
  guint64 size = x86_stub_size(section), start = offset - offset % size;

  for (guint64 at = start; at + 6 <= MIN(start + size, section->size); at++) {
    OpfCursor code = opf_binary_cursor(binary, section->data + at, 6);
    guint16 opcode = opf_cursor_u16(&code);
    guint64 slot = (guint64)(gint64)(gint32)opf_cursor_u32(&code);

    if (opcode == 0x25ff && opf_binary_machine(binary) == EM_X86_64)
      slot += section->address + at + 6;
    else if (opcode == 0xa3ff && base) /* relative to ebx */
      slot = (guint32)(slot + base->address);
    else if (opcode == 0x25ff)
      slot = (guint32)slot;
    else
      continue;
    return opf_slots_find(slots, slot);
  }
  return NULL;
}

/* A stub is "adrp x16, page; ldr x17, [x16, offset]; add; br", and perhaps a "bti" before. */
static const OpfSlot *find_aarch64_stub(const OpfBinary *binary, const OpfSlots *slots,
                                        const OpfSection *section, guint64 offset)
{
  static const int distances[] = {0, -4, -8, -12, 4, -16};

  for (gsize i = 0; i < G_N_ELEMENTS(distances); i++) {
    guint64 at = offset - offset % 4 + (guint64)distances[i];
    OpfCursor code = opf_binary_cursor(binary, section->data, section->size);
    opf_cursor_take(&code, at);
    guint32 adrp = opf_cursor_u32(&code), load = opf_cursor_u32(&code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
      continue;
    guint64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    pages -= (pages & 1 << 20) << 1;
    return opf_slots_find(slots, ((section->address + at) & ~(guint64)0xfff) + (pages << 12) +
                                     (guint64)(load >> 10 & 0xfff) * 8);
  }
  return NULL;
}

const OpfSlot *opf_plt_find_stub(const OpfBinary *binary, const OpfSlots *slots, guint64 address)
{
  const OpfSection *section = opf_binary_section_at(binary, address);
  if (!section || !section->data || !opf_section_is_plt(section))
    return NULL;
  if (opf_binary_machine(binary) == EM_AARCH64)
    return find_aarch64_stub(binary, slots, section, address - section->address);
  return find_x86_stub(binary, slots, section, address - section->address);
}

void opf_plt_add_stub(const OpfBinary *binary, guint64 address, OpfRangeIndex *ranges)
{
  const OpfSection *section = opf_binary_section_at(binary, address);
  guint64 size = section->data ? x86_stub_size(section) : 16;
  guint64 start = address - (address - section->address) % size;
  opf_range_index_add(ranges, start, start + size, 0);
}
