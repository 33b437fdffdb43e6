/* Makes text from a profile harmless where it is written. Input may hold any bytes; output is
 * valid UTF-8. The caller frees returned strings. */
#pragma once

#include <glib.h>

/* Whether a character controls a terminal, reorders text, hides in it or is illegal in XML. */
gboolean opf_text_is_unsafe(gunichar c);

/* One line for a terminal or a plain label: control and direction characters become escapes. */
char *opf_text_plain(const char *text);

/* opf_text_plain(), escaped for Pango markup, SVG and HTML. */
char *opf_text_markup(const char *text);

/* Appends a CSV field, quoted as needed, that no spreadsheet takes for a formula. */
void opf_text_append_csv(GString *line, const char *text);

/* Appends a number for programs to read: no locale, and no fraction or exponent if it is whole. */
void opf_text_append_number(GString *line, double value);

/* The columns that valid UTF-8 takes in a terminal. */
gsize opf_text_width(const char *text);

/* Matches a pattern with * and ?. GLib's own function aborts on bytes that are not UTF-8. */
gboolean opf_text_matches(const char *pattern, const char *text);

/* A command line that a shell splits into `argv` again, with quotes only where needed. */
char *opf_text_join_command(const char *const *argv);
