/* Guesses what a mistyped name was meant to be. */
#pragma once

#include <glib.h>

/* Up to a few of `names` that are like `typed`, the nearest first and joined by commas, or NULL if
 * none is. The caller frees. */
char *opf_nearest_names(const char *typed, const GPtrArray *names);

/* Whether `typed` is one or two slips of the fingers away from one of `names`. */
gboolean opf_is_slip_of(const char *typed, const GPtrArray *names);
