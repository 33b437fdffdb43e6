#include "symbols/dwarf/file.h"

#include <dwarf.h>

#include "base/limits.h"
#include "base/parallel.h"
#include "symbols/dwarf/copy.h"
#include "symbols/elf/sections.h"

/* Less than this is unpacked sooner than a thread starts. */
#define WORTH_A_THREAD OPF_MIB

#define SECTION_NAMES(suffix)                                                                      \
  {                                                                                                \
    ".debug_info" suffix, ".debug_line" suffix, ".debug_abbrev" suffix, ".debug_str" suffix,       \
        ".debug_line_str" suffix, ".debug_str_offsets" suffix, ".debug_addr" suffix,               \
        ".debug_ranges" suffix, ".debug_rnglists" suffix                                           \
  }

static const char *name_of(const OpfDwarfFile *file, guint section)
{
  static const char *const plain_names[OPF_N_DWARF_SECTIONS] = SECTION_NAMES("");
  static const char *const split_names[OPF_N_DWARF_SECTIONS] = SECTION_NAMES(".dwo");
  return (file->is_split ? split_names : plain_names)[section];
}

static void *writable(GBytes *place)
{
  return (void *)g_bytes_get_data(place, NULL);
}

/* Fills the section's place, if it has been given one. */
static void unpack_section(guint section, gpointer data)
{
  OpfDwarfFile *file = data;
  OpfUnpackFault fault = OPF_UNPACK_FINE;
  GBytes *bytes = file->sections[section];
  gsize size = 0;

  if (!bytes) {
    bytes = opf_binary_unpack(file->binary, name_of(file, section), &fault);
  } else if (!opf_binary_unpack_to(file->binary, name_of(file, section), writable(bytes))) {
    g_clear_pointer(&bytes, g_bytes_unref);
    fault = OPF_UNPACK_DAMAGED;
  }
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

/* libdw would unpack every debug section again for each handle, needed or not, and would look for
 * a dwz file by itself, outside the folders that the user named. */
static gboolean misleads_libdw(const OpfBinary *binary)
{
  guint n_sections;
  const OpfSection *sections = opf_binary_sections(binary, &n_sections);

  for (const OpfSection *each = sections; each < sections + n_sections; each++)
    if ((each->flags & SHF_COMPRESSED) || g_str_has_prefix(each->name, ".zdebug") ||
        g_str_equal(each->name, ".gnu_debugaltlink"))
      return TRUE;
  return FALSE;
}

static gboolean suits_libdw(const OpfDwarfFile *file)
{
  return !misleads_libdw(file->binary) && !file->is_split && !file->damaged &&
         !opf_binary_is_damaged(file->binary) && file->sections[OPF_DWARF_INFO];
}

/* Sets `elf` to a new file, and moves the sections of these sizes to their places in it. */
static void move_to_copy(OpfDwarfFile *file, const gsize *sizes)
{
  OpfCopiedSection copies[OPF_N_DWARF_SECTIONS];

  for (guint i = 0; i < OPF_N_DWARF_SECTIONS; i++)
    copies[i] = (OpfCopiedSection){name_of(file, i), sizes[i]};
  /* libdw refuses a file without lines or entries, and a dwz file may hold nothing but strings. */
  copies[OPF_DWARF_LINE].size = MAX(sizes[OPF_DWARF_LINE], 1);
  file->elf = opf_copy_new(file->binary, copies, OPF_N_DWARF_SECTIONS);

  for (guint i = 0; file->elf && i < OPF_N_DWARF_SECTIONS; i++) {
    g_autoptr(GBytes) place = copies[i].place;
    if (sizes[i] == 0)
      continue;
    g_autoptr(GBytes) old = file->sections[i];
    if (old)
      memcpy(writable(place), g_bytes_get_data(old, NULL), sizes[i]);
    file->sections[i] = g_steal_pointer(&place);
  }
}

void opf_dwarf_file_seal(OpfDwarfFile *file)
{
  gsize sizes[OPF_N_DWARF_SECTIONS];

  for (guint i = 0; i < OPF_N_DWARF_SECTIONS; i++)
    sizes[i] = file->sections[i] ? g_bytes_get_size(file->sections[i]) : 0;
  g_clear_pointer(&file->elf, g_bytes_unref);
  if (!file->too_large && suits_libdw(file))
    file->elf = g_bytes_ref(opf_binary_contents(file->binary));
  else if (!file->too_large)
    move_to_copy(file, sizes);
  file->too_large = !file->elf;
}

/* The sections can then be unpacked straight into the copy. */
static void make_places(OpfDwarfFile *file)
{
  gsize sizes[OPF_N_DWARF_SECTIONS];

  for (guint i = 0; i < OPF_N_DWARF_SECTIONS; i++)
    sizes[i] = opf_binary_unpacked_size(file->binary, name_of(file, i));
  move_to_copy(file, sizes);
}

OpfDwarfFile *opf_dwarf_file_new(OpfBinary *binary, gboolean is_split)
{
  OpfDwarfFile *file = g_new0(OpfDwarfFile, 1);
  file->binary = opf_binary_ref(binary);
  file->is_split = is_split;
  if (!is_split && misleads_libdw(binary))
    make_places(file);
  opf_run_tasks(OPF_N_DWARF_SECTIONS,
                g_bytes_get_size(opf_binary_contents(binary)) > WORTH_A_THREAD, unpack_section,
                file);
  if (!is_split && (!file->elf || file->damaged))
    opf_dwarf_file_seal(file);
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
  g_clear_pointer(&file->elf, g_bytes_unref);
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

Dwarf *opf_dwarf_begin(const OpfDwarfFile *file)
{
  if (!file->elf)
    return NULL;

  Elf *elf = elf_memory((char *)g_bytes_get_data(file->elf, NULL), g_bytes_get_size(file->elf));
  Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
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

static int pass_attribute(Dwarf_Attribute *attribute, void *unused)
{
  return DWARF_CB_OK;
}

/* dwarf_formstring() does not check that a string in an entry ends, and lets an index name the end
 * of the table of strings. Walking the entry finds the first, and dwarf_getstring() the second. */
static gboolean is_whole_string(Dwarf_Die *die, Dwarf_Attribute *attribute, const char *string)
{
  guint form = dwarf_whatform(attribute);

  if (form == DW_FORM_string)
    return dwarf_getattrs(die, pass_attribute, NULL, 0) == 1;
  if (form != DW_FORM_strx && form != DW_FORM_GNU_str_index &&
      (form < DW_FORM_strx1 || form > DW_FORM_strx4))
    return TRUE;

  Dwarf *dwarf = dwarf_cu_getdwarf(die->cu);
  const char *table = dwarf_getstring(dwarf, 0, NULL);
  return table && dwarf_getstring(dwarf, (Dwarf_Off)(string - table), NULL);
}

const char *opf_die_string(Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  const char *string = dwarf_formstring(dwarf_attr(die, name, &attribute));
  return string && is_whole_string(die, &attribute, string) ? string : NULL;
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
