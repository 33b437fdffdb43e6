/* Splits text into lines, whether they end in LF, CRLF or CR. */
#pragma once

#include <glib.h>

typedef struct {
  const guint8 *at, *end;
  const guint8 *next_newline;
  guint64 number;   /* of the current line, from 1 */
  GString *line;    /* the current one, without trailing space; the reader may change it */
  gboolean is_text; /* FALSE, and `line` empty, if it held a NUL or passed OPF_MAX_LINE_BYTES */
  gboolean has_end; /* FALSE if the text stops in this line */
} OpfLines;

/* Starts before the first line of a text that base/encoding.h has decoded. */
OpfLines opf_lines(const guint8 *data, gsize size);

/* Moves to the next line. Returns FALSE at the end. */
gboolean opf_lines_next(OpfLines *lines);

void opf_lines_clear(OpfLines *lines);

/* The start of a line, as valid UTF-8, or NULL. The caller frees. */
char *opf_lines_find(GBytes *text, guint32 number);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfLines, opf_lines_clear)
