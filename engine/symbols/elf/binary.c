#include "symbols/elf/binary.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"
#include "model/own-code.h"
#include "symbols/elf/sections.h"

/* perf keeps this many hexadecimal digits of a build id. */
#define PERF_BUILD_ID_DIGITS 40
/* Larger files are mapped even though a build may overwrite them. */
#define LARGEST_COPY (256 * OPF_MIB)

struct OpfBinary {
  GBytes *contents;
  const guint8 *data;
  gsize size;
  char *path, *root, *build_id;
  guint64 modified;
  GElf_Ehdr header;
  GElf_Phdr *segments;
  OpfSection *sections;
  guint n_segments, n_sections;
  gboolean damaged;
};

static const guint8 *file_range(const OpfBinary *binary, guint64 offset, guint64 size)
{
  return offset <= binary->size && size <= binary->size - offset ? binary->data + offset : NULL;
}

char *opf_build_id_from_notes(OpfCursor notes)
{
  while (opf_cursor_left(&notes) > 0) {
    guint64 name_size = opf_cursor_u32(&notes), size = opf_cursor_u32(&notes);
    guint32 type = opf_cursor_u32(&notes);
    const guint8 *name = opf_cursor_take(&notes, (name_size + 3) / 4 * 4);
    const guint8 *bytes = opf_cursor_take(&notes, size);
    if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0)
      return opf_build_id_from_bytes(bytes, size);
    opf_cursor_take(&notes, -size % 4);
  }
  return NULL;
}

char *opf_build_id_from_bytes(const guint8 *bytes, gsize size)
{
  GString *text = g_string_new(NULL);
  for (gsize i = 0; i < MIN(size, OPF_MAX_BUILD_ID_BYTES); i++)
    g_string_append_printf(text, "%02x", bytes[i]);
  return g_string_free(text, FALSE);
}

static char *read_build_id(const OpfBinary *binary)
{
  char *id = NULL;
  for (guint i = 0; i < binary->n_sections && !id; i++) {
    const OpfSection *section = &binary->sections[i];
    if (section->type == SHT_NOTE && section->data)
      id = opf_build_id_from_notes(opf_binary_cursor(binary, section->data, section->size));
  }
  for (guint i = 0; i < binary->n_segments && !id; i++) {
    const GElf_Phdr *segment = &binary->segments[i];
    const guint8 *notes = file_range(binary, segment->p_offset, segment->p_filesz);
    if (segment->p_type == PT_NOTE && notes)
      id = opf_build_id_from_notes(opf_binary_cursor(binary, notes, segment->p_filesz));
  }
  return id ? id : g_strdup("");
}

static void read_segments(OpfBinary *binary, Elf *elf)
{
  size_t count;
  if (elf_getphdrnum(elf, &count) != 0)
    count = 0;
  binary->segments = g_new(GElf_Phdr, count);
  while (binary->n_segments < count &&
         gelf_getphdr(elf, (int)binary->n_segments, &binary->segments[binary->n_segments]))
    binary->n_segments++;
  binary->damaged |= binary->n_segments < binary->header.e_phnum;
}

const char *opf_section_string(const OpfSection *section, guint64 offset)
{
  gboolean whole = section->data && offset < section->size && !section->data[section->size - 1];
  return whole ? (const char *)section->data + offset : "";
}

static void read_sections(OpfBinary *binary, Elf *elf)
{
  size_t count, names;
  if (elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names) != 0 || names >= count) {
    binary->damaged |= binary->header.e_shoff != 0;
    return;
  }

  g_autofree guint32 *name_offsets = g_new0(guint32, count);
  binary->sections = g_new0(OpfSection, count);
  binary->n_sections = (guint)count;
  for (size_t i = 1; i < count; i++) {
    GElf_Shdr h = {0};
    gelf_getshdr(elf_getscn(elf, i), &h);
    const guint8 *data = file_range(binary, h.sh_offset, h.sh_size);
    name_offsets[i] = h.sh_name;
    binary->damaged |= !data && h.sh_type != SHT_NOBITS;
    binary->sections[i] = (OpfSection){.type = h.sh_type,
                                       .link = h.sh_link,
                                       .flags = h.sh_flags,
                                       .address = h.sh_addr,
                                       .size = h.sh_size,
                                       .data = h.sh_type == SHT_NOBITS ? NULL : data};
  }
  for (size_t i = 0; i < count; i++)
    binary->sections[i].name = opf_section_string(&binary->sections[names], name_offsets[i]);
}

Elf *opf_binary_begin_elf(const OpfBinary *binary)
{
  static gsize ready;
  if (g_once_init_enter(&ready)) {
    elf_version(EV_CURRENT);
    g_once_init_leave(&ready, TRUE);
  }
  return elf_memory((char *)binary->data, binary->size);
}

OpfBinary *opf_binary_new_from_bytes(GBytes *bytes, const char *path, GError **error)
{
  g_autoptr(OpfBinary) binary = g_atomic_rc_box_new0(OpfBinary);
  binary->contents = g_bytes_ref(bytes);
  binary->data = g_bytes_get_data(bytes, &binary->size);
  binary->path = g_strdup(path);

  gboolean is_elf = binary->size >= SELFMAG && memcmp(binary->data, ELFMAG, SELFMAG) == 0;
  Elf *elf = is_elf ? opf_binary_begin_elf(binary) : NULL;
  if (!elf || !gelf_getehdr(elf, &binary->header)) {
    g_autofree char *shown = g_filename_display_name(path);
    elf_end(elf);
    if (is_elf)
      opf_fail_for(error, OPF_ERROR_DAMAGED, "elf-header-damaged %s", shown);
    else
      opf_fail_for(error, OPF_ERROR_UNKNOWN_FORMAT, "not-elf %s", shown);
    return NULL;
  }
  read_segments(binary, elf);
  read_sections(binary, elf);
  elf_end(elf);
  binary->build_id = read_build_id(binary);
  return g_steal_pointer(&binary);
}

static OpfBinary *adopt_file(GBytes *taken, const char *path, const char *root, guint64 modified,
                             GError **error)
{
  g_autoptr(GBytes) bytes = taken;
  OpfBinary *binary = opf_binary_new_from_bytes(bytes, path, error);
  if (binary) {
    binary->root = g_strdup(root);
    binary->modified = modified;
  }
  return binary;
}

OpfBinary *opf_binary_new_from_fd(int fd, const char *path, const char *root, guint64 modified,
                                  GError **error)
{
  g_autoptr(GError) cause = NULL;
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, &cause);
  struct stat status;

  if (!file) {
    g_autofree char *shown = g_filename_display_name(path);
    opf_fail_for(error, OPF_ERROR_FAILED, "cannot-map %s %s", shown, cause->message);
    return NULL;
  }
  if (modified == 0 && fstat(fd, &status) == 0)
    modified = (guint64)status.st_mtime;
  return adopt_file(g_mapped_file_get_bytes(file), path, root, modified, error);
}

OpfBinary *opf_binary_open(const char *path, const char *root, GError **error)
{
  struct stat status;
  int fd = opf_open_regular(root, path, &status, error);
  if (fd < 0)
    return NULL;

  /* Reading a mapping of a file that a build has cut short would end this process. */
  gboolean is_cached = strstr(path, "/.build-id/") || strstr(path, "debuginfod_client");
  gboolean copy =
      opf_binary_path_is_own(path) && !is_cached && (guint64)status.st_size <= LARGEST_COPY;
  OpfBinary *binary = copy ? adopt_file(opf_read_at(fd, 0, (gsize)status.st_size), path, root,
                                        (guint64)status.st_mtime, error)
                           : opf_binary_new_from_fd(fd, path, root, 0, error);
  close(fd);
  return binary;
}

OpfBinary *opf_binary_ref(OpfBinary *binary)
{
  return g_atomic_rc_box_acquire(binary);
}

static void clear_binary(gpointer data)
{
  OpfBinary *binary = data;
  g_bytes_unref(binary->contents);
  g_free(binary->path);
  g_free(binary->root);
  g_free(binary->build_id);
  g_free(binary->segments);
  g_free(binary->sections);
}

void opf_binary_unref(OpfBinary *binary)
{
  g_atomic_rc_box_release_full(binary, clear_binary);
}

const char *opf_binary_path(const OpfBinary *binary)
{
  return binary->path;
}

const char *opf_binary_root(const OpfBinary *binary)
{
  return binary->root;
}

const char *opf_binary_build_id(const OpfBinary *binary)
{
  return binary->build_id;
}

guint opf_binary_machine(const OpfBinary *binary)
{
  return binary->header.e_machine;
}

guint opf_binary_address_size(const OpfBinary *binary)
{
  return binary->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

gboolean opf_binary_is_big_endian(const OpfBinary *binary)
{
  return binary->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

guint64 opf_binary_modified(const OpfBinary *binary)
{
  return binary->modified;
}

guint64 opf_binary_entry(const OpfBinary *binary)
{
  return binary->header.e_entry;
}

GBytes *opf_binary_contents(const OpfBinary *binary)
{
  return binary->contents;
}

gboolean opf_binary_is_damaged(const OpfBinary *binary)
{
  return binary->damaged;
}

gboolean opf_binary_has_build_id(const OpfBinary *binary, const char *build_id)
{
  gsize own = strlen(binary->build_id), wanted = strlen(build_id);
  if (own == 0 || strncmp(binary->build_id, build_id, MIN(own, wanted)) != 0)
    return FALSE;
  return own == wanted || (wanted == PERF_BUILD_ID_DIGITS &&
                           (own > wanted || strspn(build_id + own, "0") == wanted - own));
}

OpfCursor opf_binary_cursor(const OpfBinary *binary, const void *data, gsize size)
{
  OpfCursor cursor = opf_cursor(data, data ? size : 0);
  cursor.swapped = opf_binary_is_big_endian(binary) != (G_BYTE_ORDER == G_BIG_ENDIAN);
  return cursor;
}

const GElf_Phdr *opf_binary_segments(const OpfBinary *binary, guint *n_segments)
{
  *n_segments = binary->n_segments;
  return binary->segments;
}

const OpfSection *opf_binary_sections(const OpfBinary *binary, guint *n_sections)
{
  *n_sections = binary->n_sections;
  return binary->sections;
}
