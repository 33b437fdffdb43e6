/* The inside of a binary, for those who read its tables. Pointers live as long as the binary. */
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "symbols/elf/binary.h"

typedef struct {
  const char *name;
  guint32 type, link;
  guint64 flags, address, size;
  const guint8 *data; /* NULL if the file does not hold it */
} OpfSection;

/* By their numbers in the file. */
const OpfSection *opf_binary_sections(const OpfBinary *binary, guint *n_sections);

const GElf_Phdr *opf_binary_segments(const OpfBinary *binary, guint *n_segments);

/* The string at `offset` of a string table, or "". */
const char *opf_section_string(const OpfSection *section, guint64 offset);

/* A build id as text. The first returns NULL if the notes hold none. The caller frees. */
char *opf_build_id_from_notes(OpfCursor notes);
char *opf_build_id_from_bytes(const guint8 *bytes, gsize size);

/* The first section of this name whose bytes are in the file, or NULL. */
const OpfSection *opf_binary_section(const OpfBinary *binary, const char *name);

/* The loaded section that holds `address`, or NULL. */
const OpfSection *opf_binary_section_at(const OpfBinary *binary, guint64 address);

gboolean opf_section_is_plt(const OpfSection *section);

/* The first segment of a type such as PT_INTERP, or NULL. */
const GElf_Phdr *opf_binary_segment(const OpfBinary *binary, guint32 type);

/* FALSE for a separate debug file. */
gboolean opf_binary_holds_code(const OpfBinary *binary);

/* The lowest address of code. Linkers move what they discard below it. */
guint64 opf_binary_code_start(const OpfBinary *binary);

guint64 opf_binary_entry(const OpfBinary *binary);
GBytes *opf_binary_contents(const OpfBinary *binary);

/* Whether its headers promise more than the file holds. */
gboolean opf_binary_is_damaged(const OpfBinary *binary);

/* A libelf handle for one thread, to be ended with elf_end(). */
Elf *opf_binary_begin_elf(const OpfBinary *binary);

/* A cursor in the binary's byte order. */
OpfCursor opf_binary_cursor(const OpfBinary *binary, const void *data, gsize size);

/* Whether a section such as ".debug_info" is there, compressed or not. */
gboolean opf_binary_has_debug_section(const OpfBinary *binary, const char *name);

typedef enum {
  OPF_UNPACK_FINE,
  OPF_UNPACK_DAMAGED,
  OPF_UNPACK_NO_ROOM, /* in the memory that is free */
} OpfUnpackFault;

/* That section's contents, decompressed. NULL, with `fault` set if it is there but unreadable. */
GBytes *opf_binary_unpack(const OpfBinary *binary, const char *name, OpfUnpackFault *fault);

/* The same in two steps, for memory of the caller's. The size is 0 for a section that is missing or
 * plainly damaged, which must then not be unpacked. */
gsize opf_binary_unpacked_size(const OpfBinary *binary, const char *name);
gboolean opf_binary_unpack_to(const OpfBinary *binary, const char *name, void *data);

/* The small ELF file of symbols that Fedora and others pack into stripped binaries, or NULL. */
OpfBinary *opf_binary_mini_debug_info(const OpfBinary *binary);

/* An unsigned number of 1, 2, 4 or 8 bytes. */
static inline guint64 opf_cursor_sized(OpfCursor *cursor, guint size)
{
  return size == 8   ? opf_cursor_u64(cursor)
         : size == 4 ? opf_cursor_u32(cursor)
         : size == 2 ? opf_cursor_u16(cursor)
                     : opf_cursor_u8(cursor);
}

/* A signed LEB128 number, in two's complement so that sums wrap. */
static inline guint64 opf_cursor_signed_varint(OpfCursor *cursor)
{
  const guint8 *start = cursor->at;
  guint64 value = opf_cursor_varint(cursor);
  gsize bits = (gsize)(cursor->at - start) * 7;
  return bits && bits < 64 && (cursor->at[-1] & 0x40) ? value | G_MAXUINT64 << bits : value;
}

/* Steps over a DWARF record that begins with its length. Returns its body, and the size of the
 * offsets in it. */
static inline OpfCursor opf_cursor_dwarf_record(OpfCursor *cursor, guint *offset_size)
{
  guint64 length = opf_cursor_u32(cursor);
  *offset_size = length == G_MAXUINT32 ? 8 : 4;
  return opf_cursor_slice(cursor, *offset_size == 8 ? opf_cursor_u64(cursor) : length);
}
