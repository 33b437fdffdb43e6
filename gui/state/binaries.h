/* What the user has said about binaries: where to look for them, and which are their own. */
#pragma once

#include <gio/gio.h>

#include "model/profile.h"
#include "symbols/elf/locator.h"

OpfLocator *opf_binaries_new_locator(GSettings *settings);

/* Remembers for every profile whether the module at `path` is own code. */
void opf_binaries_set_own(GSettings *settings, const char *path, gboolean own);

/* A new reference to `profile`, or to a version of it that follows what was remembered. */
OpfProfile *opf_binaries_apply_own(GSettings *settings, const OpfProfile *profile);
