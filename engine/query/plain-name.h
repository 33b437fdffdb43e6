/* A function's name as a programmer would say it, for people and never for other programs. */
#pragma once

#include "symbols/names/short-name.h"

/* Like opf_short_name(), but frames such as "[waiting for a lock]" are in the reader's language.
 * After OPF_NAME_WHOLE, a lambda is called "lambda in main (line 43)", and a name has neither the
 * C++ library's hidden namespaces nor a library's version. The caller frees. */
char *opf_plain_name(const char *name, OpfNameStage stage);

/* A quick test. If it is FALSE, the plain name is just the short one. */
gboolean opf_name_may_be_reworded(const char *name);

/* Whether it names the body of a C++ lambda. */
gboolean opf_name_is_lambda(const char *name);
