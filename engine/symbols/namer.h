/* Gives frames their functions, inline chains and lines. A namer serves one builder.
 *
 * Say what backs each module, and append its frames with opf_builder_unknown_location(). Naming
 * sets the frames' locations and the modules' findings, and adds source, code and warnings. Call
 * all of this on the builder's thread: the threads that read the files never touch the builder. */
#pragma once

#include "base/progress.h"
#include "model/builder.h"
#include "symbols/elf/locator.h"
#include "symbols/kernel/kernel.h"

typedef enum {
  OPF_NAMER_NO_INLINES = 1 << 0,   /* only the function that holds the code, with its own line */
  OPF_NAMER_KEEP_SOURCE = 1 << 1,  /* store the text of own code's sampled files */
  OPF_NAMER_KEEP_CODE = 1 << 2,    /* store own code's sampled functions, with OpfCodeLine rows */
  OPF_NAMER_SPARE_A_CORE = 1 << 3, /* in the background, for the program that is running */
} OpfNamerFlags;

typedef struct OpfNamer OpfNamer;

/* `builder` must outlive the namer. */
OpfNamer *opf_namer_new(OpfBuilder *builder, OpfLocator *locator, OpfNamerFlags flags);
void opf_namer_free(OpfNamer *namer);

/* Each module is given one of the next four, before its frames are named; later calls for it
 * are ignored. Frames of other modules, and those without an address, are left alone. */

/* `binary` may also be a separate debug file. */
void opf_namer_set_binary(OpfNamer *namer, OpfModuleId module, OpfBinary *binary);

/* With these two no other file is looked for by the module's path. `binary` may be NULL. */
void opf_namer_set_files(OpfNamer *namer, OpfModuleId module, OpfBinary *binary, OpfBinary *debug);

/* The file could not be opened, for the reason in `error`. A debug file of the module's build id
 * may still name it. OPF_ERROR_DAMAGED also gives a warning. */
void opf_namer_set_missing(OpfNamer *namer, OpfModuleId module, const GError *error);

/* Frames hold run-time addresses. Those of "[kernel]" that turn out to lie in a kernel module move
 * to a module of that name. A vmlinux with another build id than the module's is not used. */
void opf_namer_set_kernel(OpfNamer *namer, OpfModuleId module, OpfKernel *kernel);

/* Says that a frame which is not yet named is called from the address `caller` of its module. Of
 * functions that the linker folded, the one that is called there is then named first. */
void opf_namer_set_caller(OpfNamer *namer, OpfFrameId frame, guint64 caller);

/* Applies the names that the background thread has found. Returns FALSE if it is still at work. */
gboolean opf_namer_apply(OpfNamer *namer);

/* The same, and sets the thread to work on the frames that were added meanwhile. Never waits. */
void opf_namer_advance(OpfNamer *namer);

/* Names all frames so far. Fails only when cancelled. */
gboolean opf_namer_name_all(OpfNamer *namer, const OpfProgress *progress, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfNamer, opf_namer_free)
