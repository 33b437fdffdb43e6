/* Words the messages that a profile stores: see base/message.h. Any thread may call it. */
#pragma once

#include "base/message.h"

/* A warning's `message` or a row's `problem`, in the calling thread's language. Names in it may
 * hold control characters. The caller frees. */
char *opf_message_text(const char *message);
