/* Where a binary's sections and segments lie. */
#include "symbols/elf/sections.h"

const OpfSection *opf_binary_section(const OpfBinary *binary, const char *name)
{
  guint count;
  const OpfSection *sections = opf_binary_sections(binary, &count);
  for (guint i = 0; i < count; i++)
    if (sections[i].data && sections[i].size > 0 && strcmp(sections[i].name, name) == 0)
      return &sections[i];
  return NULL;
}

const OpfSection *opf_binary_section_at(const OpfBinary *binary, guint64 address)
{
  guint count;
  const OpfSection *sections = opf_binary_sections(binary, &count);
  for (guint i = 0; i < count; i++)
    if ((sections[i].flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
        address - sections[i].address < sections[i].size)
      return &sections[i];
  return NULL;
}

const GElf_Phdr *opf_binary_segment(const OpfBinary *binary, guint32 type)
{
  guint count;
  const GElf_Phdr *segments = opf_binary_segments(binary, &count);
  for (guint i = 0; i < count; i++)
    if (segments[i].p_type == type)
      return &segments[i];
  return NULL;
}

gboolean opf_binary_offset_to_address(const OpfBinary *binary, guint64 offset, guint64 *address)
{
  guint count;
  const GElf_Phdr *segments = opf_binary_segments(binary, &count);
  for (guint i = 0; i < count; i++) {
    if (segments[i].p_type == PT_LOAD && offset - segments[i].p_offset < segments[i].p_filesz) {
      *address = segments[i].p_vaddr + (offset - segments[i].p_offset);
      return TRUE;
    }
  }
  return FALSE;
}

gboolean opf_binary_mapping_bias(const OpfBinary *binary, guint64 start, guint64 size,
                                 guint64 offset, guint64 *bias)
{
  guint count;
  const GElf_Phdr *segments = opf_binary_segments(binary, &count);
  guint64 most = 0;

  for (guint i = 0; i < count; i++) {
    const GElf_Phdr *segment = &segments[i];
    guint64 from = MAX(offset, segment->p_offset);
    guint64 to = MIN(offset + size, segment->p_offset + segment->p_filesz);
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && to > from && to - from > most) {
      most = to - from;
      *bias = start - offset + segment->p_offset - segment->p_vaddr;
    }
  }
  return most > 0;
}

const guint8 *opf_binary_bytes_at(const OpfBinary *binary, guint64 address, gsize *size)
{
  guint count;
  const GElf_Phdr *segments = opf_binary_segments(binary, &count);
  gsize file_size;
  const guint8 *data = g_bytes_get_data(opf_binary_contents(binary), &file_size);

  for (guint i = 0; i < count; i++) {
    const GElf_Phdr *segment = &segments[i];
    if (segment->p_type != PT_LOAD || segment->p_offset >= file_size)
      continue;
    guint64 inside = address - segment->p_vaddr;
    guint64 held = MIN(segment->p_filesz, file_size - segment->p_offset);
    if (inside < held) {
      *size = held - inside;
      return data + segment->p_offset + inside;
    }
  }
  return NULL;
}

gboolean opf_binary_holds_code(const OpfBinary *binary)
{
  guint count;
  const OpfSection *sections = opf_binary_sections(binary, &count);
  for (guint i = 0; i < count; i++)
    if (sections[i].flags & SHF_EXECINSTR)
      return sections[i].type != SHT_NOBITS;
  return opf_binary_segment(binary, PT_LOAD) != NULL;
}

guint64 opf_binary_code_start(const OpfBinary *binary)
{
  guint count;
  const OpfSection *sections = opf_binary_sections(binary, &count);
  guint64 start = G_MAXUINT64;
  for (guint i = 0; i < count; i++)
    if (sections[i].flags & SHF_EXECINSTR)
      start = MIN(start, sections[i].address);
  return start == G_MAXUINT64 ? 0 : start;
}

gboolean opf_section_is_plt(const OpfSection *section)
{
  return (section->flags & SHF_EXECINSTR) &&
         (g_str_has_prefix(section->name, ".plt") || strcmp(section->name, ".iplt") == 0);
}
