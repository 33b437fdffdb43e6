/* Goes back to the binaries of a finished profile. These are slow: call them off the main thread.
 */
#pragma once

#include "base/progress.h"
#include "model/profile.h"
#include "symbols/elf/locator.h"

/* A profile like `profile`, in which `module` is named again with the help of the file at `path`:
 * its binary, its debug file, a vmlinux or a copy of kallsyms. A file of another build is refused.
 * With a NULL `path`, the locator is asked again. Indexes may differ from the old profile's. */
OpfProfile *opf_resolve_again(const OpfProfile *profile, OpfModuleId module, const char *path,
                              OpfLocator *locator, const OpfProgress *progress, GError **error);

/* For a function whose machine code `profile` does not hold, reads it from the binary on disk.
 * Returns a small profile without samples, with one module. All its OpfCode rows are parts of that
 * function or of its clones, and its OpfCodeLine rows are as a capture would hold them. Its
 * addresses are those of `profile`'s frames, but its indexes are its own. */
OpfProfile *opf_load_code(const OpfProfile *profile, OpfFunctionId function, OpfLocator *locator,
                          GError **error);
