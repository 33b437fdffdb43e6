/* Finds binaries and their debug files on this machine. It uses no network, never blocks on a
 * FIFO or a device, and never returns a file of another build. Immutable and reference counted. */
#pragma once

#include "symbols/elf/binary.h"

typedef struct OpfLocator OpfLocator;

/* Both may be NULL. `folders` are searched by build id, by whole path and by file name. */
OpfLocator *opf_locator_new(const char *sysroot, const char *const *folders);
OpfLocator *opf_locator_ref(OpfLocator *locator);
void opf_locator_unref(OpfLocator *locator);

/* The binary that a program knew as `path`: from the sysroot (or, without one, that path), the
 * folders, perf's build-id cache or what debuginfod fetched earlier. "[vdso]" works too, given a
 * build id. Without a build id (NULL or "") any ELF file at the path is taken, so pass such a
 * module only if it was recorded on this machine or there is a sysroot. */
OpfBinary *opf_locator_find(const OpfLocator *locator, const char *path, const char *build_id,
                            GError **error);

/* The separate debug file of a build, or NULL. `binary` (may be NULL) adds its debuglink. */
OpfBinary *opf_locator_find_debug(const OpfLocator *locator, const char *build_id,
                                  const OpfBinary *binary);

/* A file that `owner`'s debug information refers to as `path`, such as a .dwo or dwz file, for
 * which `accept` returns TRUE; or NULL. `build_id` may be NULL. */
OpfBinary *opf_locator_find_part(const OpfLocator *locator, const OpfBinary *owner,
                                 const char *path, const char *build_id,
                                 gboolean (*accept)(OpfBinary *candidate, gpointer data),
                                 gpointer data);

/* Where debuginfod's library keeps what it has fetched. The caller frees. */
char *opf_debuginfod_cache_folder(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfLocator, opf_locator_unref)
