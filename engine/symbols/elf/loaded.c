#include "symbols/elf/loaded.h"

#include <elf.h>
#include <string.h>

#define OWN_BYTE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

static const char section_names[] = "\0.shstrtab\0.text\0.dynstr\0.dynsym";

enum {
  SECTION_NAMES = 1,
  SECTION_CODE,
  SECTION_STRINGS,
  SECTION_SYMBOLS,
  N_SECTIONS
};

typedef struct {
  const GByteArray *image;
  Elf64_Ehdr header;
  guint64 bias;
} Loaded;

static gboolean copy_out(const GByteArray *image, guint64 offset, void *value, gsize size)
{
  if (offset > image->len || size > image->len - offset)
    return FALSE;
  memcpy(value, image->data + offset, size);
  return TRUE;
}

/* The first segment of a type that has all of `flags`, and holds `address` unless that is 0. */
static gboolean find_segment(const Loaded *loaded, guint32 type, guint32 flags, guint64 address,
                             Elf64_Phdr *segment)
{
  for (guint i = 0; i < loaded->header.e_phnum; i++)
    if (copy_out(loaded->image, loaded->header.e_phoff + i * sizeof *segment, segment,
                 sizeof *segment) &&
        segment->p_type == type && (segment->p_flags & flags) == flags &&
        (address == 0 || address - segment->p_vaddr < segment->p_filesz))
      return TRUE;
  return FALSE;
}

static gboolean points_to_table(gint64 tag)
{
  static const gint64 tags[] = {DT_HASH,   DT_GNU_HASH, DT_STRTAB, DT_SYMTAB, DT_VERSYM,
                                DT_VERDEF, DT_VERNEED,  DT_RELA,   DT_REL,    DT_JMPREL};
  for (gsize i = 0; i < G_N_ELEMENTS(tags); i++)
    if (tags[i] == tag)
      return TRUE;
  return FALSE;
}

/* Steps through the dynamic section. glibc has made some of its addresses run-time ones. */
static gboolean read_entry(const Loaded *loaded, const Elf64_Phdr *dynamic, guint index,
                           Elf64_Dyn *entry)
{
  if (!copy_out(loaded->image, dynamic->p_offset + index * sizeof *entry, entry, sizeof *entry))
    return FALSE;
  if (points_to_table(entry->d_tag) && entry->d_un.d_ptr >= loaded->bias)
    entry->d_un.d_ptr -= loaded->bias;
  return entry->d_tag != DT_NULL;
}

/* No entry gives the size of the symbol table, but each table ends where another begins. */
static Elf64_Shdr find_table(const Loaded *loaded, gint64 tag, guint32 type)
{
  Elf64_Phdr dynamic, segment;
  Elf64_Dyn entry;
  guint64 start = 0, size = G_MAXUINT64;

  if (!find_segment(loaded, PT_DYNAMIC, 0, 0, &dynamic))
    return (Elf64_Shdr){0};
  for (guint i = 0; read_entry(loaded, &dynamic, i, &entry); i++)
    if (entry.d_tag == tag)
      start = entry.d_un.d_ptr;
  for (guint i = 0; read_entry(loaded, &dynamic, i, &entry); i++)
    if (points_to_table(entry.d_tag) && entry.d_un.d_ptr > start)
      size = MIN(size, entry.d_un.d_ptr - start);
    else if (entry.d_tag == DT_STRSZ && tag == DT_STRTAB)
      size = MIN(size, entry.d_un.d_val);
  if (start == 0 || size == G_MAXUINT64 || !find_segment(loaded, PT_LOAD, 0, start, &segment))
    return (Elf64_Shdr){0};
  return (Elf64_Shdr){.sh_type = type,
                      .sh_flags = SHF_ALLOC,
                      .sh_addr = start,
                      .sh_offset = segment.p_offset + (start - segment.p_vaddr),
                      .sh_size = size};
}

static void describe_sections(const Loaded *loaded, const Elf64_Phdr *code, Elf64_Shdr *sections)
{
  Elf64_Shdr *symbols = &sections[SECTION_SYMBOLS];

  sections[SECTION_NAMES] = (Elf64_Shdr){
      .sh_type = SHT_STRTAB, .sh_offset = loaded->image->len, .sh_size = sizeof section_names};
  sections[SECTION_CODE] = (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                        .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                        .sh_addr = code->p_vaddr,
                                        .sh_offset = code->p_offset,
                                        .sh_size = code->p_filesz};
  sections[SECTION_STRINGS] = find_table(loaded, DT_STRTAB, SHT_STRTAB);
  *symbols = find_table(loaded, DT_SYMTAB, SHT_DYNSYM);
  symbols->sh_size -= symbols->sh_size % sizeof(Elf64_Sym);
  symbols->sh_entsize = sizeof(Elf64_Sym);
  symbols->sh_link = SECTION_STRINGS;
  for (guint32 i = 0, name = 0; i < N_SECTIONS; i++) {
    sections[i].sh_name = name;
    name += (guint32)strlen(section_names + name) + 1;
  }
}

gboolean opf_elf_complete_loaded(GByteArray *image, guint64 base)
{
  static const guint8 padding[sizeof(Elf64_Xword)];
  Loaded loaded = {image};
  Elf64_Ehdr *header = &loaded.header;
  Elf64_Shdr sections[N_SECTIONS] = {0};
  Elf64_Phdr first, code;

  if (!copy_out(image, 0, header, sizeof *header) ||
      memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
      header->e_ident[EI_DATA] != OWN_BYTE_ORDER || !find_segment(&loaded, PT_LOAD, 0, 0, &first) ||
      !find_segment(&loaded, PT_LOAD, PF_X, 0, &code))
    return FALSE;
  loaded.bias = base - (first.p_vaddr - first.p_offset);
  describe_sections(&loaded, &code, sections);

  g_byte_array_append(image, (const guint8 *)section_names, sizeof section_names);
  g_byte_array_append(image, padding, -image->len % sizeof padding);
  header->e_shoff = image->len;
  header->e_shentsize = sizeof *sections;
  header->e_shnum = N_SECTIONS;
  header->e_shstrndx = SECTION_NAMES;
  g_byte_array_append(image, (const guint8 *)sections, sizeof sections);
  memcpy(image->data, header, sizeof *header);
  return TRUE;
}
