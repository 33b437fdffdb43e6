/* The rows of option-list.h, for code that treats all options alike. */
#pragma once

#include <glib.h>

#include "recorder/option-words.h"

typedef struct {
  const char *key; /* the member's name; NULL in a further spelling of a member */
  gsize offset;    /* in OpfRecordOptions */
  OpfOptionKind kind;
  guint uses; /* OpfOptionUses */
  OpfOptionWords words;
} OpfOption;

extern const OpfOption opf_options[];
extern const gsize opf_n_options;
