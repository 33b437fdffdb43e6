/* Finds the binaries that a foreign profile refers to, and names its addresses from them. */
#pragma once

#include "formats/import.h"
#include "symbols/namer.h"

/* A new locator for the options' folders, and the flags that they ask for. */
OpfLocator *opf_naming_locator(const OpfReadOptions *options);
OpfNamerFlags opf_naming_flags(const OpfReadOptions *options);

/* The binary that was at `path`. Without a build id (""), nothing proves that a file is the right
 * one: it is then taken only from where the options point, or from `path` itself if `is_local`. */
OpfBinary *opf_naming_find(const OpfReadOptions *options, const OpfLocator *locator,
                           const char *path, const char *build_id, gboolean is_local,
                           GError **error);

/* The kernel that the options name, or NULL. It takes over `kallsyms`, a descriptor to use if they
 * name no such file, or -1. The anchor is as for opf_kernel_new(). */
OpfKernel *opf_naming_kernel(const OpfReadOptions *options, int kallsyms, const char *anchor,
                             guint64 anchor_address);

/* Whether this machine has a file of that path and inode, which shows that it was recorded here. */
gboolean opf_naming_has_inode(const char *path, guint64 inode);

/* For formats that have no perf session to do this. Start with opf_naming(). */
typedef struct {
  OpfImport *import;
  OpfLocator *locator;
  OpfNamer *namer;
} OpfNaming;

OpfNaming opf_naming(OpfImport *import);
void opf_naming_clear(OpfNaming *naming);

/* Adds a module that `binary` names, or that is missing for the reason in `error`. */
OpfModuleId opf_naming_add_module(OpfNaming *naming, const char *path, const char *build_id,
                                  OpfBinary *binary, const GError *error);

/* The frame at one of a module's own addresses. It is named by opf_naming_run(). */
OpfFrameId opf_naming_frame(OpfNaming *naming, OpfModuleId module, guint64 address);
gboolean opf_naming_run(const OpfImport *import, OpfNamer *namer, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfNaming, opf_naming_clear)
