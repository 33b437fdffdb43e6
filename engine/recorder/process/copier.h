/* Moves mapped files into memory of our own, so that a rebuild cannot change them. Copying a large
 * file takes longer than a small ring lasts, so a thread of its own does that. */
#pragma once

#include <glib.h>

typedef struct OpfCopier OpfCopier;

OpfCopier *opf_copier_new(void);

/* Waits for the copies that are under way. */
void opf_copier_free(OpfCopier *copier);

/* `mapping` is all of the file behind `fd`, which stays the caller's. A copy takes its place at the
 * same address, now or soon, and any thread may read it meanwhile. */
void opf_copier_add(OpfCopier *copier, int fd, GBytes *mapping);
