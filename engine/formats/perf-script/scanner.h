/* Says what each line of `perf script` is. A line alone may be ambiguous, so the start of the text
 * is surveyed first for the fields that its samples have. */
#pragma once

#include "base/lines.h"
#include "formats/perf-script/syntax.h"

typedef enum {
  OPF_SCRIPT_LINE_IGNORED, /* source text, or a record that is no sample */
  OPF_SCRIPT_LINE_COMMENT,
  OPF_SCRIPT_LINE_HEADER,
  OPF_SCRIPT_LINE_FRAME,
  OPF_SCRIPT_LINE_SOURCE, /* the file and line of the frame before */
  OPF_SCRIPT_LINE_BAD,
} OpfScriptLineKind;

typedef struct {
  OpfScriptFields fields; /* of most headers */
  gboolean has_chains;
  gboolean lacks_ids;
  gboolean is_distinctive; /* see opf_script_fields_are_distinctive() */
} OpfScriptLayout;

typedef struct {
  OpfLines lines;
  OpfScriptLayout layout;

  /* The current line. The strings last until the next one. */
  OpfScriptLineKind kind;
  gboolean begins_sample; /* a header, or the first frame in a text without headers */
  OpfScriptHeader header; /* if it begins a sample */
  OpfScriptFrame frame;   /* of a frame, a source line, or a header that has one */
  gboolean is_padded;     /* a frame, whose address has just the columns that perf gives it */

  enum {
    OPF_SCRIPT_BETWEEN,
    OPF_SCRIPT_AFTER_HEADER,
    OPF_SCRIPT_IN_CHAIN
  } place;
  GString *header_text;
} OpfScriptScanner;

OpfScriptScanner opf_script_scanner(const guint8 *data, gsize size);

/* Moves to the next line. Returns FALSE at the end. */
gboolean opf_script_scanner_next(OpfScriptScanner *scanner);

/* Whether the scanner has passed the part of the text that is surveyed. */
gboolean opf_script_scanner_is_past_start(const OpfScriptScanner *scanner);

/* Whether these fields make a line a header whatever the others look like. */
gboolean opf_script_fields_are_distinctive(OpfScriptFields fields);

void opf_script_scanner_clear(OpfScriptScanner *scanner);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfScriptScanner, opf_script_scanner_clear)
