/* An ELF file in memory: immutable, reference counted and usable from any thread. Opening reads
 * only the headers, and keeps no descriptor. */
#pragma once

#include <glib.h>

typedef struct OpfBinary OpfBinary;

/* Maps the regular file behind `fd`, which stays the caller's and must not shrink afterwards.
 * `path` is the file's name as its program saw it. `root` (may be NULL) is the folder in which
 * that path, debug files and sources are looked for first: a sysroot, or /proc/PID/root.
 * `modified` is in seconds since 1970, or 0 for the time of `fd`. */
OpfBinary *opf_binary_new_from_fd(int fd, const char *path, const char *root, guint64 modified,
                                  GError **error);

/* Opens `path` inside `root` (may be NULL). Refuses all but regular files, and never blocks. */
OpfBinary *opf_binary_open(const char *path, const char *root, GError **error);

OpfBinary *opf_binary_new_from_bytes(GBytes *bytes, const char *path, GError **error);

/* This kernel's vdso for programs of ELF's `machine` (0 for this program's own), or NULL. */
OpfBinary *opf_binary_new_vdso(guint machine);

OpfBinary *opf_binary_ref(OpfBinary *binary);
void opf_binary_unref(OpfBinary *binary);

const char *opf_binary_path(const OpfBinary *binary);
const char *opf_binary_root(const OpfBinary *binary);     /* or NULL */
const char *opf_binary_build_id(const OpfBinary *binary); /* lower-case hexadecimal, or "" */
guint opf_binary_machine(const OpfBinary *binary);        /* ELF's e_machine */
guint opf_binary_address_size(const OpfBinary *binary);   /* 4 or 8 */
gboolean opf_binary_is_big_endian(const OpfBinary *binary);
guint64 opf_binary_modified(const OpfBinary *binary); /* seconds since 1970, or 0 */

/* Whether the file has this build id, which may be cut or padded to 20 bytes as perf does. */
gboolean opf_binary_has_build_id(const OpfBinary *binary, const char *build_id);

/* The virtual address of the byte at `offset` in the file. FALSE if no segment loads it. */
gboolean opf_binary_offset_to_address(const OpfBinary *binary, guint64 offset, guint64 *address);

/* What to subtract from run-time addresses in an executable mapping of the file, which begins at
 * `start` and shows `size` bytes from `offset`, to get the file's own. FALSE if it holds no code.
 * Prefer this for mappings: lld's segments share their first page with the one before. */
gboolean opf_binary_mapping_bias(const OpfBinary *binary, guint64 start, guint64 size,
                                 guint64 offset, guint64 *bias);

/* The loaded bytes from `address` to the end of their segment, or NULL. */
const guint8 *opf_binary_bytes_at(const OpfBinary *binary, guint64 address, gsize *size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBinary, opf_binary_unref)
