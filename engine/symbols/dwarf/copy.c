#include "symbols/dwarf/copy.h"

#include <gelf.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "base/limits.h"
#include "base/memory.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* Returns the section's header, or NULL. `contents` must stay until the file is written. */
static Elf64_Shdr *add_section(Elf *elf, gsize name, guint32 type, const void *contents, gsize size)
{
  Elf_Scn *section = elf_newscn(elf);
  Elf_Data *data = elf_newdata(section);
  Elf64_Shdr *header = elf64_getshdr(section);

  if (!data || !header)
    return NULL;
  *data = (Elf_Data){(void *)contents, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1};
  header->sh_name = (Elf64_Word)name;
  header->sh_type = type;
  return header;
}

/* Fills `headers`, which live as long as `elf`. */
static gboolean write_sections(Elf *elf, const OpfCopiedSection *sections, guint n_sections,
                               Elf64_Shdr **headers)
{
  g_autoptr(GString) names = g_string_new_len("", 1);

  for (guint i = 0; i < n_sections; i++) {
    GBytes *bytes = *sections[i].bytes;
    if (!bytes)
      continue;
    headers[i] = add_section(elf, names->len, SHT_PROGBITS, g_bytes_get_data(bytes, NULL),
                             g_bytes_get_size(bytes));
    if (!headers[i])
      return FALSE;
    g_string_append_c(g_string_append(names, sections[i].name), '\0');
    elf64_getehdr(elf)->e_shstrndx++;
  }
  elf64_getehdr(elf)->e_shstrndx++;
  return add_section(elf, 0, SHT_STRTAB, names->str, names->len) &&
         elf_update(elf, ELF_C_WRITE) > 0;
}

/* The limit on the size of files holds in memory too, and passing it raises a signal. */
static gboolean has_room(const OpfCopiedSection *sections, guint n_sections)
{
  guint64 size = 4 * OPF_KIB; /* for the headers */
  struct rlimit limit;

  for (guint i = 0; i < n_sections; i++)
    size += *sections[i].bytes ? g_bytes_get_size(*sections[i].bytes) : 0;
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur &&
         opf_memory_check(size, NULL);
}

GBytes *opf_copy_sections(const OpfBinary *original, const OpfCopiedSection *sections,
                          guint n_sections)
{
  g_autofree Elf64_Shdr **headers = g_new0(Elf64_Shdr *, n_sections);
  g_auto(OpfFd) fd = memfd_create("debug-sections", MFD_CLOEXEC);
  g_autoptr(Elf) elf = fd >= 0 ? elf_begin(fd, ELF_C_WRITE, NULL) : NULL;
  Elf64_Ehdr *header = elf64_newehdr(elf);

  if (!header || !has_room(sections, n_sections))
    return NULL;
  header->e_ident[EI_DATA] = opf_binary_is_big_endian(original) ? ELFDATA2MSB : ELFDATA2LSB;
  header->e_type = ET_DYN;
  header->e_version = EV_CURRENT;
  if (!write_sections(elf, sections, n_sections, headers))
    return NULL;

  g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, FALSE, NULL);
  GBytes *copy = mapping ? g_mapped_file_get_bytes(mapping) : NULL;
  for (guint i = 0; copy && i < n_sections; i++) {
    if (headers[i]) {
      g_bytes_unref(*sections[i].bytes);
      *sections[i].bytes = g_bytes_new_from_bytes(copy, headers[i]->sh_offset, headers[i]->sh_size);
    }
  }
  return copy;
}
