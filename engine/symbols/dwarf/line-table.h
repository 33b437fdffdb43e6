/* One compilation unit's files and lines. libdw's own reader keeps four times the memory, decodes
 * every row just to name a file, and mixes the rows of discarded functions in with the real ones.
 */
#pragma once

#include "symbols/dwarf/file.h"

typedef struct OpfLineTable OpfLineTable;

/* Reads the header at `offset` of .debug_line, or returns NULL. `directory` (may be NULL) is the
 * unit's. It and `file` must outlive the table. */
OpfLineTable *opf_line_table_new(const OpfDwarfFile *file, guint64 offset, const char *directory);
void opf_line_table_free(OpfLineTable *table);

/* A file's path, without "." and "..", or NULL. The caller frees. */
char *opf_line_table_path(const OpfLineTable *table, guint64 file);

/* The first call decodes the rows. `line` may become 0, for code that belongs to no line. */
gboolean opf_line_table_find(OpfLineTable *table, guint64 address, guint32 *file, guint32 *line);

/* Whether the rows ended in the middle of an instruction or a sequence. */
gboolean opf_line_table_is_damaged(const OpfLineTable *table);
