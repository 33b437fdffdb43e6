/* The syntax of Callgrind's format, which Valgrind's manual describes in cl-format.html. */
#pragma once

#include "formats/callgrind/dump.h"
#include "formats/import.h"

/* The name of the function that gets what a summary counts and no line has. */
#define OPF_CALLGRIND_REST "[unknown]"

/* Adds the import's text to `dump`, up to any damage, which it notes there. With `adds_rest` the
 * totals become those of the file's summary. Fails past a limit, or when cancelled. */
gboolean opf_callgrind_parse(OpfImport *import, OpfCallgrindDump *dump, gboolean adds_rest,
                             GError **error);
