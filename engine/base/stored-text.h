/* A capture stores its warnings as sentences, in the language of whoever recorded it. This finds
 * such a sentence among the messages of every installed language, and says it again in the
 * reader's. */
#pragma once

#include <glib.h>

/* `text` in the calling thread's language, or a copy of it if it is none of Opflame's messages.
 * Names and numbers in it stay as they are. Any thread may call it. The caller frees. */
char *opf_stored_text_translate(const char *text);
