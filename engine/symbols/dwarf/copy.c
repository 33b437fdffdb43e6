#include "symbols/dwarf/copy.h"

#include <libelf.h>

#include "base/memory.h"

#define ALIGNED(size) (((size) + 7) / 8 * 8)

/* libelf could write the whole file, but only by copying sections that are unpacked already. */
static void store(Elf_Type type, const void *items, gsize size, guint8 byte_order, void *place)
{
  Elf_Data from = {(void *)items, type, EV_CURRENT, size}, to = {place, type, EV_CURRENT, size};
  elf64_xlatetof(&to, &from, byte_order);
}

/* The file holds its header, the sections, their names, and the sections' headers. */
GBytes *opf_copy_new(const OpfBinary *original, OpfCopiedSection *sections, guint n_sections)
{
  g_autofree Elf64_Shdr *headers = g_new0(Elf64_Shdr, n_sections + 2);
  g_autoptr(GString) names = g_string_new_len("", 1);
  guint8 byte_order = opf_binary_is_big_endian(original) ? ELFDATA2MSB : ELFDATA2LSB;
  guint64 size = sizeof(Elf64_Ehdr);
  Elf64_Half count = 1;

  for (const OpfCopiedSection *each = sections; each < sections + n_sections; each++) {
    if (each->size == 0)
      continue;
    headers[count++] = (Elf64_Shdr){(Elf64_Word)names->len, SHT_PROGBITS, .sh_offset = size,
                                    .sh_size = each->size};
    g_string_append_c(g_string_append(names, each->name), '\0');
    size += ALIGNED(each->size);
  }
  headers[count++] = (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = size, .sh_size = names->len};
  Elf64_Ehdr header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, byte_order, EV_CURRENT},
                       .e_type = ET_DYN,
                       .e_version = EV_CURRENT,
                       .e_shoff = size + ALIGNED(names->len),
                       .e_ehsize = sizeof header,
                       .e_shentsize = sizeof *headers,
                       .e_shnum = count,
                       .e_shstrndx = count - 1};

  size = header.e_shoff + count * sizeof *headers;
  guint8 *file = size <= G_MAXSSIZE && opf_memory_check(size, NULL) ? g_try_malloc0(size) : NULL;
  if (!file)
    return NULL;
  opf_use_huge_pages(file, size);
  store(ELF_T_EHDR, &header, sizeof header, byte_order, file);
  store(ELF_T_SHDR, headers, count * sizeof *headers, byte_order, file + header.e_shoff);
  memcpy(file + headers[count - 1].sh_offset, names->str, names->len);

  GBytes *bytes = g_bytes_new_take(file, size);
  for (guint i = 0, next = 1; i < n_sections; i++)
    if (sections[i].size > 0)
      sections[i].place =
          g_bytes_new_from_bytes(bytes, headers[next++].sh_offset, sections[i].size);
  return bytes;
}
