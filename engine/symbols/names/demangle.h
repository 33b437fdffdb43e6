/* Turns symbols into the names of functions. */
#pragma once

#include <glib.h>

/* Demangles C++ and Rust, and drops symbol versions and the suffixes of clones and cold parts, such
 * as ".constprop.0". Any other text comes back as it is. The caller frees. */
char *opf_demangle(const char *symbol);

gboolean opf_symbol_is_mangled(const char *symbol);
