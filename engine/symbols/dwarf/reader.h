/* Reads a module's DWARF into a builder whose module 0 is that module. It opens only the units and
 * functions that it is asked about. One thread at a time uses a reader. */
#pragma once

#include "model/builder.h"
#include "symbols/dwarf/line-table.h"
#include "symbols/module-files.h"

typedef struct {
  Dwarf_Die die;       /* of a split unit, if there is one */
  OpfLineTable *lines; /* or NULL */
  OpfIdMap files;      /* from the line table's numbers to OpfFileId */
  guint64 split_base;  /* see opf_die_add_ranges() */
  Dwarf *split;
  OpfDwarfFile *split_file;

  guint depth_searched;
  GPtrArray *bodies;     /* the functions that have code here */
  OpfRangeIndex by_code; /* to `bodies` */
  OpfIdMap by_origin;    /* from opf_die_key() of a first declaration to `bodies` */
  OpfIdMap functions;    /* from the same to OpfFunctionId */
} OpfUnit;

/* A function's code, or a copy of another function inlined into it. */
typedef struct {
  Dwarf_Die die;
  guint32 parent;         /* OPF_NONE in the first scope, which is the function itself */
  OpfFunctionId function; /* OPF_NONE until it is needed, like `call` */
  OpfLocationId call;
} OpfScope;

typedef struct {
  Dwarf_Die die;
  guint64 entry;
  OpfColumn scopes;      /* empty until the body is needed */
  OpfRangeIndex by_code; /* to `scopes` */
} OpfBody;

typedef struct {
  const OpfModuleFiles *files;
  OpfBuilder *builder;
  Dwarf *dwarf, *shared;
  guint64 code_start;
  GHashTable *units;    /* from Dwarf_CU, and the owner of each OpfUnit */
  GHashTable *children; /* from an entry's address to a GArray of Dwarf_Die */
  OpfIdMap by_index;    /* from the module's units to `code_units` */
  GPtrArray *code_units;
  OpfDwarfFile *package; /* a .dwp file */
  gboolean looked_for_package;
  char *missing_part; /* the path of a .dwo file that was not found */
  gboolean damaged;
} OpfDwarfReader;

/* `files` hold DWARF. They and `builder` must outlive the reader. */
OpfDwarfReader *opf_dwarf_reader_new(const OpfModuleFiles *files, OpfBuilder *builder);
void opf_dwarf_reader_free(OpfDwarfReader *reader);

/* Fills in what is known of `address`, and leaves the other members as they are. */
void opf_dwarf_locate(OpfDwarfReader *reader, guint64 address, gboolean with_inlines,
                      OpfLocation *location);

/* Adds all parts of the function at `address`, cold ones too. */
void opf_dwarf_add_parts(OpfDwarfReader *reader, guint64 address, OpfRangeIndex *parts);

/* The name of the function that the call at `address` was written to call, or NULL. Compilers say
 * so for optimised code. The caller frees. */
char *opf_dwarf_called_name(OpfDwarfReader *reader, guint64 address);

/* What the reader's own files share: */

/* The unit whose code holds `address`, or NULL. */
OpfUnit *opf_dwarf_unit_at(OpfDwarfReader *reader, guint64 address);

/* A file of the line table of the unit that holds `die`, or OPF_NONE. */
OpfFileId opf_dwarf_file_of(OpfDwarfReader *reader, Dwarf_Die *die, guint64 number);

/* Makes `unit`, a skeleton, stand for its .dwo file if that can be found. */
void opf_dwarf_open_split(OpfDwarfReader *reader, OpfUnit *unit, guint64 id);

/* Follows abstract origins and specifications to where a function was first declared. */
Dwarf_Die opf_die_first_declaration(Dwarf_Die die);

/* A new string, or NULL. */
char *opf_dwarf_function_name(OpfDwarfReader *reader, OpfUnit *unit, Dwarf_Die *die);

/* The function that `die`, in `unit`, is a copy of; OPF_NONE if it has no name. */
OpfFunctionId opf_dwarf_function(OpfDwarfReader *reader, OpfUnit *unit, Dwarf_Die *die);

/* The same for the code of `body` itself, which is named for every function that the linker folded
 * into it. */
OpfFunctionId opf_dwarf_body_function(OpfDwarfReader *reader, OpfUnit *unit, OpfBody *body);

static inline guint64 opf_die_key(const Dwarf_Die *die)
{
  return (guintptr)die->addr;
}
