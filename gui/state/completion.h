/* Completes the last word of a command line, as a shell does on Tab. */
#pragma once

#include <glib.h>

typedef struct {
  char *addition;   /* what to type next, quoted as the word needs; may be "" */
  GStrv candidates; /* sorted names, with a "/" after each folder's */
} OpfCompletion;

/* `line` is the text before the cursor, and `directory` the working folder, or NULL for the current
 * one. An empty word has no candidates. Reads folders, so call it off the main thread. */
OpfCompletion *opf_completion_new(const char *line, const char *directory);
void opf_completion_free(OpfCompletion *completion);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCompletion, opf_completion_free)
