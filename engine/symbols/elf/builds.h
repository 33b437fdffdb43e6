/* Finds, on this machine, the unstripped builds of programs that ran on another. Only the build id
 * decides. The other machine's paths are not trusted, and are followed only inside the sysroot. */
#pragma once

#include "model/rows.h"
#include "symbols/elf/locator.h"

typedef struct OpfBuilds OpfBuilds;

typedef struct {
  OpfBinary *binary; /* holds the code, or is NULL */
  OpfBinary *debug;  /* holds the names, and may be `binary` itself */
  gboolean is_own;   /* a program that was found among the user's files */
} OpfBuild;

/* Both may be NULL. `folders` and the working folder are searched, with all that is below them. */
OpfBuilds *opf_builds_new(const char *sysroot, const char *const *folders);
void opf_builds_free(OpfBuilds *builds);

/* For the files that a build itself refers to. */
OpfLocator *opf_builds_locator(const OpfBuilds *builds);

/* Returns whether there is a file with more than the exported names. */
gboolean opf_builds_find(OpfBuilds *builds, const OpfModule *module, OpfBuild *build);

void opf_build_clear(OpfBuild *build);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfBuild, opf_build_clear)
