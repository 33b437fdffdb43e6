/* Names for the threads that the program gave none. */
#pragma once

#include "model/profile.h"

/* The same profile, in which each thread that only has its process's name is called after the
 * function that it was started with. A main thread gets all of its process's name, which the
 * kernel cuts short. */
OpfProfile *opf_profile_with_entry_names(const OpfProfile *profile);

/* The same for one snapshot after another. It reads the samples that are new, and keeps each
 * thread's first few. */
typedef struct OpfThreadNamer OpfThreadNamer;

OpfThreadNamer *opf_thread_namer_new(void);
OpfProfile *opf_thread_namer_apply(OpfThreadNamer *namer, const OpfProfile *snapshot);
void opf_thread_namer_free(OpfThreadNamer *namer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfThreadNamer, opf_thread_namer_free)
