/* Where a kernel's names come from. Making one reads nothing: the namer does that in its jobs. */
#pragma once

#include "symbols/elf/binary.h"

typedef struct OpfKernel OpfKernel;

/* Takes over `kallsyms`, a descriptor of /proc/kallsyms or of a copy, or -1. `vmlinux` (may be
 * NULL) adds lines and inlined functions. `anchor` (may be NULL) names a symbol, such as "_text",
 * that was at `anchor_address` in the recorded kernel; without it `kallsyms` is taken to be of the
 * recorded boot, and tells where the vmlinux was loaded. */
OpfKernel *opf_kernel_new(int kallsyms, OpfBinary *vmlinux, const char *anchor,
                          guint64 anchor_address);
OpfKernel *opf_kernel_ref(OpfKernel *kernel);
void opf_kernel_unref(OpfKernel *kernel);

/* The running kernel's build id, or "". The caller frees. */
char *opf_kernel_running_build_id(void);

/* The rest may be called from any thread. The first call reads the files. */

/* The symbol at a run-time address, or NULL. `module` becomes the kernel module's name in
 * brackets, or NULL in the kernel proper. Both live as long as `kernel`. */
const char *opf_kernel_find(OpfKernel *kernel, guint64 address, const char **module);

/* The vmlinux, or NULL. `bias` is what to subtract from run-time addresses to get its own. */
OpfBinary *opf_kernel_vmlinux(OpfKernel *kernel, guint64 *bias);

/* Where the kallsyms symbols were read, or NULL if there are none. */
const char *opf_kernel_symbols_path(OpfKernel *kernel);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfKernel, opf_kernel_unref)
