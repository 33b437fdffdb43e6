#include "symbols/dwarf/file.h"

#include <dwarf.h>

#include "base/limits.h"
#include "base/parallel.h"
#include "symbols/elf/sections.h"

/* Less than this is unpacked sooner than a thread starts. */
#define WORTH_A_THREAD OPF_MIB

#define FIRST_DWARF_SECTION 2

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
  OpfUnpackFault fault = OPF_UNPACK_FINE;
  GBytes *bytes =
      opf_binary_unpack(file->binary, names_of(file) + name_offset(file, section), &fault);
  gsize size = 0;
  const char *start = bytes ? g_bytes_get_data(bytes, &size) : NULL;

  /* libdw would read past the end of the last string. */
  if ((section == OPF_DWARF_STR || section == OPF_DWARF_LINE_STR) && size > 0 && start[size - 1]) {
    g_clear_pointer(&bytes, g_bytes_unref);
    fault = OPF_UNPACK_DAMAGED;
  }
  file->sections[section] = bytes;
  if (fault != OPF_UNPACK_FINE)
    g_atomic_int_set(fault == OPF_UNPACK_NO_ROOM ? &file->too_large : &file->damaged, TRUE);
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

/* An ELF file of headers alone. Section 1 has the names, and the DWARF sections follow. */
typedef struct {
  Elf64_Ehdr header;
  Elf64_Shdr sections[FIRST_DWARF_SECTION + OPF_N_DWARF_SECTIONS];
  char names[sizeof split_names];
} Shell;

static void convert(void *items, gsize size, Elf_Type type, guint byte_order)
{
  Elf_Data data = {.d_buf = items, .d_type = type, .d_version = EV_CURRENT, .d_size = size};
  elf64_xlatetof(&data, &data, byte_order);
}

/* libdw wants to see lines at least, and a dwz file may hold nothing but strings. */
static gsize shown_size(const OpfDwarfFile *file, guint section)
{
  OpfCursor bytes = opf_dwarf_file_cursor(file, section, 0);
  return MAX(opf_cursor_left(&bytes), section == OPF_DWARF_LINE);
}

static Shell *make_shell(const OpfDwarfFile *file)
{
  guint8 byte_order = opf_binary_is_big_endian(file->binary) ? ELFDATA2MSB : ELFDATA2LSB;
  Shell *shell = g_new0(Shell, 1);

  shell->header = (Elf64_Ehdr){
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, byte_order, EV_CURRENT},
      .e_type = ET_DYN,
      .e_version = EV_CURRENT,
      .e_shoff = offsetof(Shell, sections),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = G_N_ELEMENTS(shell->sections),
      .e_shstrndx = 1};
  shell->sections[1] = (Elf64_Shdr){
      .sh_type = SHT_STRTAB, .sh_offset = offsetof(Shell, names), .sh_size = sizeof shell->names};
  memcpy(shell->names, names_of(file), name_offset(file, OPF_N_DWARF_SECTIONS));
  for (guint i = 0; i < OPF_N_DWARF_SECTIONS; i++)
    if (shown_size(file, i) > 0)
      shell->sections[FIRST_DWARF_SECTION + i] = (Elf64_Shdr){
          .sh_name = (Elf64_Word)name_offset(file, i), .sh_type = SHT_PROGBITS, .sh_size = 1};
  convert(&shell->header, sizeof shell->header, ELF_T_EHDR, byte_order);
  convert(shell->sections, sizeof shell->sections, ELF_T_SHDR, byte_order);
  return shell;
}

/* Points a section of the shell at its contents. Older libdw asks for the first descriptor, and
 * newer for the raw one. */
static void fill_section(Elf *elf, const OpfDwarfFile *file, guint section)
{
  Elf_Scn *handle = elf_getscn(elf, FIRST_DWARF_SECTION + section);
  Elf_Data *descriptors[] = {elf_getdata(handle, NULL), elf_rawdata(handle, NULL)};

  for (gsize i = 0; i < G_N_ELEMENTS(descriptors); i++) {
    if (descriptors[i]) {
      descriptors[i]->d_buf = (void *)opf_dwarf_file_cursor(file, section, 0).at;
      descriptors[i]->d_size = shown_size(file, section);
    }
  }
}

static void end_shell(Elf *elf)
{
  char *shell = elf_rawfile(elf, NULL);
  elf_end(elf);
  g_free(shell);
}

Dwarf *opf_dwarf_begin(const OpfDwarfFile *file)
{
  Elf *elf = elf_memory((char *)make_shell(file), sizeof(Shell));

  for (guint i = 0; i < OPF_N_DWARF_SECTIONS; i++)
    if (shown_size(file, i) > 0)
      fill_section(elf, file, i);
  Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  if (!dwarf)
    end_shell(elf);
  return dwarf;
}

void opf_dwarf_end(Dwarf *dwarf)
{
  Elf *elf = dwarf_getelf(dwarf);
  dwarf_end(dwarf);
  end_shell(elf);
}

/* libdw does not check that a string in an entry ends, and lets an index name the end of the
 * table of strings. */
static gboolean is_whole_string(const Dwarf_Attribute *attribute, const char *string)
{
  gboolean is_inline = attribute->form == DW_FORM_string;
  Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(attribute->cu));
  const Elf_Data *section = elf_rawdata(
      elf_getscn(elf, FIRST_DWARF_SECTION + (is_inline ? OPF_DWARF_INFO : OPF_DWARF_STR)), NULL);
  const char *end = section ? (const char *)section->d_buf + section->d_size : NULL;

  if (is_inline)
    return string < end && memchr(string, 0, (gsize)(end - string));
  return string != end || attribute->form == DW_FORM_line_strp ||
         attribute->form == DW_FORM_GNU_strp_alt;
}

const char *opf_die_string(Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  const char *string = dwarf_formstring(dwarf_attr(die, name, &attribute));
  return string && is_whole_string(&attribute, string) ? string : NULL;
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
