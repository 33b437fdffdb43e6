/* The edits between the source files that two profiles hold. */
#pragma once

#include "model/profile.h"

typedef enum {
  OPF_LINE_KEPT,
  OPF_LINE_REMOVED,
  OPF_LINE_ADDED,
  OPF_LINE_GAP, /* stands for kept lines that are far from any edit */
} OpfLineFate;

typedef struct {
  OpfLineFate fate;
  guint32 number;   /* in the later text, unless it was removed */
  const char *text; /* from opf_source_text_lines() */
} OpfEditedLine;

typedef struct {
  char *name;
  GArray *lines; /* of OpfEditedLine; empty if the edits span too many lines */
  GStrv old_text, new_text;
} OpfFileEdits;

/* Returns an array that owns an OpfFileEdits for each file whose text differs. */
GPtrArray *opf_find_source_edits(const OpfProfile *before, const OpfProfile *after);
