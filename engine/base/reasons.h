/* The wordings of those errors that a profile may also store, as the reason why a module has no
 * names or a counter no value. An error is worded as soon as it is made, so these rows cannot be
 * with the others in present/messages/wordings.c. */
#pragma once

#include "base/message.h"

extern const OpfWording opf_reasons[];

/* A message of that table in the calling thread's language. The caller frees. */
char *opf_reason_text(const char *message);
