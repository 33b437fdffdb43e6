/* Tells what a futex is from the code that waits for it. Private to engine/account. */
#pragma once

#include "model/builder.h"

/* A lock, a condition or a thread, if a function in `place` is known to wait for one. */
OpfCauseKind opf_futex_kind_at(const OpfBuilder *builder, OpfStackId place, OpfCauseKind guess);

/* The variable that the user's innermost line in `place` names, or NULL. The caller frees. */
char *opf_futex_name_at(const OpfBuilder *builder, OpfStackId place, OpfCauseKind kind);

/* The same for a line of C, C++ or Rust. */
char *opf_futex_name_in_line(const char *line, OpfCauseKind kind);
