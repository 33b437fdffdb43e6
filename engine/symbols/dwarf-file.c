#include "symbols/dwarf-file.h"

#include <dwarf.h>

#include "base/limits.h"
#include "symbols/parallel.h"
#include "symbols/sections.h"

/* Less than this is unpacked sooner than a thread starts. */
#define WORTH_A_THREAD OPF_MIB

#define SECTION_NAMES(suffix)                                                                      \
  "\0.debug_info" suffix "\0.debug_line" suffix "\0.debug_abbrev" suffix "\0.debug_str" suffix     \
  "\0.debug_line_str" suffix "\0.debug_str_offsets" suffix "\0.debug_addr" suffix                  \
  "\0.debug_ranges" suffix "\0.debug_rnglists" suffix

/* ELF string tables, in the order of OpfDwarfSection. */
static const char plain_names[] = SECTION_NAMES("");
static const char split_names[] = SECTION_NAMES(".dwo");

static const char *names_of(const OpfDwarfFile *file)
{
  return file->is_split ? split_names : plain_names;
}

static gsize name_offset(const OpfDwarfFile *file, guint section)
{
  gsize offset = 1;
  for (; section > 0; section--)
    offset += strlen(names_of(file) + offset) + 1;
  return offset;
}

static void unpack_section(guint section, gpointer data)
{
  OpfDwarfFile *file = data;
  gboolean damaged = FALSE;
  GBytes *bytes =
      opf_binary_unpack(file->binary, names_of(file) + name_offset(file, section), &damaged);
  gsize size = 0;
  const char *start = bytes ? g_bytes_get_data(bytes, &size) : NULL;

  /* libdw would read past the end of the last string. */
  if ((section == OPF_DWARF_STR || section == OPF_DWARF_LINE_STR) && size > 0 && start[size - 1]) {
    g_clear_pointer(&bytes, g_bytes_unref);
    damaged = TRUE;
  }
  file->sections[section] = bytes;
  if (damaged)
    g_atomic_int_set(&file->damaged, TRUE);
}

OpfDwarfFile *opf_dwarf_file_new(OpfBinary *binary, gboolean is_split)
{
  OpfDwarfFile *file = g_new0(OpfDwarfFile, 1);
  file->binary = opf_binary_ref(binary);
  file->is_split = is_split;
  opf_run_tasks(OPF_N_DWARF_SECTIONS,
                g_bytes_get_size(opf_binary_contents(binary)) > WORTH_A_THREAD, unpack_section,
                file);
  return file;
}

OpfDwarfFile *opf_dwarf_file_copy(const OpfDwarfFile *file)
{
  OpfDwarfFile *copy = g_memdup2(file, sizeof *file);
  opf_binary_ref(copy->binary);
  for (guint i = 0; i < OPF_N_DWARF_SECTIONS; i++)
    if (copy->sections[i])
      g_bytes_ref(copy->sections[i]);
  return copy;
}

void opf_dwarf_file_free(OpfDwarfFile *file)
{
  for (guint i = 0; i < OPF_N_DWARF_SECTIONS; i++)
    g_clear_pointer(&file->sections[i], g_bytes_unref);
  opf_binary_unref(file->binary);
  g_free(file);
}

OpfCursor opf_dwarf_file_cursor(const OpfDwarfFile *file, OpfDwarfSection section, guint64 offset)
{
  gsize size = 0;
  const void *data = file->sections[section] ? g_bytes_get_data(file->sections[section], &size) : 0;
  OpfCursor cursor = opf_binary_cursor(file->binary, data, size);
  opf_cursor_take(&cursor, offset);
  return cursor;
}

static gboolean add_section(Elf *elf, GElf_Word type, gsize name, const void *bytes, gsize size)
{
  Elf_Scn *section = elf_newscn(elf);
  Elf_Data *data = elf_newdata(section);
  GElf_Shdr header = {.sh_name = (GElf_Word)name, .sh_type = type, .sh_size = size};

  if (!data)
    return FALSE;
  data->d_buf = (void *)bytes;
  data->d_size = size;
  return gelf_update_shdr(section, &header);
}

static gboolean fill_elf(Elf *elf, Elf *model, const OpfDwarfFile *file)
{
  GElf_Ehdr header;
  if (!gelf_getehdr(model, &header) || !gelf_newehdr(elf, gelf_getclass(model)))
    return FALSE;
  header.e_shstrndx = 1;
  header.e_phnum = header.e_shnum = 0;

  gboolean whole = gelf_update_ehdr(elf, &header) &&
                   add_section(elf, SHT_STRTAB, 0, names_of(file),
                               file->is_split ? sizeof split_names : sizeof plain_names);
  for (guint i = 0; whole && i < OPF_N_DWARF_SECTIONS; i++) {
    OpfCursor bytes = opf_dwarf_file_cursor(file, i, 0);
    /* libdw wants to see lines at least, and a dwz file may hold nothing but strings. */
    gsize size = MAX(opf_cursor_left(&bytes), i == OPF_DWARF_LINE);
    if (size > 0)
      whole = add_section(elf, SHT_PROGBITS, name_offset(file, i), bytes.at, size);
  }
  return whole;
}

Dwarf *opf_dwarf_begin(const OpfDwarfFile *file)
{
  Elf *model = opf_binary_begin_elf(file->binary);
  /* libelf cannot add sections to the clone of a file that has none. */
  Elf *elf = elf_nextscn(model, NULL) ? elf_clone(model, ELF_C_EMPTY) : NULL;
  Dwarf *dwarf =
      elf && fill_elf(elf, model, file) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

  elf_end(model);
  if (!dwarf)
    elf_end(elf);
  return dwarf;
}

void opf_dwarf_end(Dwarf *dwarf)
{
  Elf *elf = dwarf_getelf(dwarf);
  dwarf_end(dwarf);
  elf_end(elf);
}

const char *opf_die_string(Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

guint64 opf_die_number(Dwarf_Die *die, guint name, guint64 otherwise)
{
  Dwarf_Attribute attribute;
  Dwarf_Word value;
  return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : otherwise;
}

gboolean opf_die_add_ranges(Dwarf_Die *die, guint64 base, guint64 code_start, OpfRangeIndex *index,
                            guint32 value)
{
  Dwarf_Addr list_base = 0, start, end;
  ptrdiff_t next = 0;

  if (base != 0 && !dwarf_hasattr(die, DW_AT_ranges))
    base = 0;
  while ((next = dwarf_ranges(die, next, &list_base, &start, &end)) > 0) {
    guint64 shift = list_base == 0 ? base : 0;
    if (start + shift >= code_start)
      opf_range_index_add(index, start + shift, end + shift, value);
  }
  return next == 0;
}
