#include "config.h"

#include "recorder/option-table.h"

#include <glib/gi18n.h>
#include <stddef.h>

#include "recorder/options.h"

OPF_OPTION_SHORT_USES;

#define ROW(key, member, kind, uses, ...)                                                          \
  {key, offsetof(OpfRecordOptions, member), OPF_OPTION_##kind, (uses), {__VA_ARGS__}},
#define SETS(value) .choice = (value)
#define OPTION(type, member, ...) ROW(#member, member, __VA_ARGS__)
#define SPELLING(...) ROW(NULL, __VA_ARGS__)

const OpfOption opf_options[] = {
#include "recorder/option-list.h"
};

const gsize opf_n_options = G_N_ELEMENTS(opf_options);
