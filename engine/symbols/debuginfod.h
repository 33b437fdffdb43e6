/* Fetches debug files from the servers in DEBUGINFOD_URLS. Nothing else in Opflame uses the
 * network, so call opf_debuginfod_fetch() only once the user has agreed. */
#pragma once

#include "base/progress.h"

/* The servers that would be asked, for the user to agree to; may be empty. The caller frees. */
GStrv opf_debuginfod_servers(void);

/* Downloads the debug file of a build, and the dwz file that it needs, into the user's cache, where
 * the locator finds them from then on. Returns the path, for opf_resolve_again(). Blocks. */
char *opf_debuginfod_fetch(const char *build_id, const OpfProgress *progress, GError **error);
