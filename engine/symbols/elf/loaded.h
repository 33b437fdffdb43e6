/* Makes a usable ELF file of the parts that a loader has mapped, when the file itself is gone. */
#pragma once

#include <glib.h>

/* `image` holds the mapped parts at their offsets in the file, and `base` is the address of the
 * first. This appends section headers for the code and the exported names. The result has no other
 * symbols and no debug information, but its build id and unwind tables. Returns FALSE unless it is
 * a 64-bit ELF file in this machine's byte order. The image is untrusted. */
gboolean opf_elf_complete_loaded(GByteArray *image, guint64 base);
