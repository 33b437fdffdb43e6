/* Shortens the names of C++, Rust and Java functions. Other names stay as they are. */
#pragma once

#include <glib.h>

/* Between the names of functions that the linker folded into one. */
#define OPF_FOLDED_SEPARATOR " ≡ "

/* Each stage also drops what those before it drop. All but the first write std::string for its
 * template. */
typedef enum {
  OPF_NAME_WHOLE,        /* int ns::Box<int>::get<long>(long) const */
  OPF_NAME_NO_RETURN,    /* ns::Box<int>::get<long>(long) const */
  OPF_NAME_NO_ARGUMENTS, /* ns::Box<int>::get<long> */
  OPF_NAME_NO_TEMPLATES, /* ns::Box::get */
  OPF_NAME_NO_SCOPE,     /* get; a lambda or a closure keeps the function that it is in */
  OPF_N_NAME_STAGES,
} OpfNameStage;

/* Never empty unless `name` is. Takes time in proportion to the length. The caller frees. */
char *opf_short_name(const char *name, OpfNameStage stage);
