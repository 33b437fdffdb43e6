/* Takes the repeats out of recursive stacks. A program that recurses at random has a new stack in
 * every sample, but only a few different calls. Once a stack has shown a call, a later loop through
 * the same calls adds nothing to any function, line or pair of caller and callee.
 *
 * A shortened profile has the same samples and tables as the whole one, but for its stacks. Each
 * stack keeps:
 *   - its last frame, and its innermost frames of own code;
 *   - every call that it made, with the nearest own line above that call.
 * So tables of costs, callers and annotations are the same in both. Whatever depends on the order
 * of frames, as a tree or an export does, must ask opf_profile_whole(). */
#pragma once

#include "model/profile.h"

/* A profile with fewer stacks is quick enough as it is. */
#define OPF_MANY_STACKS 500000

typedef struct OpfShortener OpfShortener;

/* Reference counted, and usable from any thread. */
OpfShortener *opf_shortener_new(guint32 least_stacks);
OpfShortener *opf_shortener_ref(OpfShortener *shortener);
void opf_shortener_unref(OpfShortener *shortener);

/* Returns a reference to `profile` itself where shortening would gain little. For a later snapshot
 * of the previous profile, it follows only the stacks that were added. */
OpfProfile *opf_shortener_apply(OpfShortener *shortener, const OpfProfile *profile);

/* The same, for a profile that will not grow. */
OpfProfile *opf_profile_shorten(const OpfProfile *profile);

/* The profile that this one was shortened from, or else itself. */
const OpfProfile *opf_profile_whole(const OpfProfile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfShortener, opf_shortener_unref)
