/* From an address to its function, and to the functions that were inlined there. */
#include <dwarf.h>

#include "base/limits.h"
#include "symbols/dwarf/reader.h"

#define LONGEST_JUMP 6

/* Most functions are declared in namespaces alone, which is far quicker to search than types and
 * function bodies are. */
enum {
  SEARCHED_NAMESPACES = 1,
  SEARCHED_EVERYTHING,
};

/* Told of an entry and of what its parent passed down. Returns what to pass to its children, or
 * OPF_NONE to skip them. */
typedef guint32 (*Visitor)(Dwarf_Die *die, int tag, guint32 inherited, gpointer data);

typedef struct {
  OpfDwarfReader *reader;
  OpfUnit *unit;
  OpfBody *body;
  guint64 call;     /* an address in a call that is searched for */
  Dwarf_Die called; /* what it calls, once that is found */
} Search;

typedef struct {
  Dwarf_Die die;
  guint32 inherited;
} Level;

static void walk_below(Search *search, Dwarf_Die *top, Visitor visit)
{
  g_autofree Level *levels = g_new(Level, OPF_MAX_INLINE_DEPTH);
  int depth = dwarf_child(top, &levels[0].die) == 0 ? 0 : -1;

  levels[0].inherited = 0;
  while (depth >= 0) {
    Dwarf_Die *die = &levels[depth].die;
    guint32 passed = visit(die, dwarf_tag(die), levels[depth].inherited, search);
    if (passed != OPF_NONE && depth + 1 < (int)OPF_MAX_INLINE_DEPTH &&
        dwarf_child(die, &levels[depth + 1].die) == 0) {
      levels[++depth].inherited = passed;
      continue;
    }
    for (int status;
         depth >= 0 && (status = dwarf_siblingof(&levels[depth].die, &levels[depth].die)); depth--)
      search->reader->damaged |= status < 0;
  }
}

static void add_ranges(Search *search, Dwarf_Die *die, OpfRangeIndex *index, guint32 value)
{
  search->reader->damaged |=
      !opf_die_add_ranges(die, search->unit->split_base, search->reader->code_start, index, value);
}

static void add_body(Search *search, Dwarf_Die *die)
{
  OpfUnit *unit = search->unit;
  gsize first_range = unit->by_code.ranges.length;

  if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
    add_ranges(search, die, &unit->by_code, unit->bodies->len);
  if (unit->by_code.ranges.length == first_range)
    return;

  OpfBody *body = g_new0(OpfBody, 1);
  Dwarf_Die first = opf_die_first_declaration(*die);
  body->die = *die;
  body->entry = ((const OpfRange *)unit->by_code.ranges.data)[first_range].start;
  opf_id_map_set(&unit->by_origin, opf_die_key(&first), unit->bodies->len);
  g_ptr_array_add(unit->bodies, body);
}

/* Passes down whether an entry lies deeper than namespaces. */
static guint32 visit_for_bodies(Dwarf_Die *die, int tag, guint32 is_deep, gpointer data)
{
  Search *search = data;
  gboolean wants_deep = search->unit->depth_searched == SEARCHED_EVERYTHING;

  switch (tag) {
  case DW_TAG_namespace:
  case DW_TAG_module:
    return is_deep;
  case DW_TAG_subprogram:
    if ((gboolean)is_deep == wants_deep)
      add_body(search, die);
    G_GNUC_FALLTHROUGH;
  case DW_TAG_class_type:
  case DW_TAG_structure_type:
  case DW_TAG_union_type:
  case DW_TAG_enumeration_type:
  case DW_TAG_lexical_block:
    return wants_deep ? TRUE : OPF_NONE;
  default:
    return OPF_NONE;
  }
}

static OpfBody *find_body(Search *search, guint64 address)
{
  OpfUnit *unit = search->unit;
  guint32 index;

  while ((index = opf_range_index_get(&unit->by_code, address)) == OPF_NONE &&
         unit->depth_searched < SEARCHED_EVERYTHING) {
    unit->depth_searched++;
    walk_below(search, &unit->die, visit_for_bodies);
    opf_range_index_seal(&unit->by_code);
  }
  return index == OPF_NONE ? NULL : unit->bodies->pdata[index];
}

static guint32 add_scope(OpfBody *body, const Dwarf_Die *die, guint32 parent)
{
  OPF_COLUMN_PUSH(&body->scopes, OpfScope, ((OpfScope){*die, parent, OPF_NONE, OPF_NONE}));
  return (guint32)body->scopes.length - 1;
}

static guint32 visit_for_scopes(Dwarf_Die *die, int tag, guint32 scope, gpointer data)
{
  Search *search = data;

  if (tag == DW_TAG_inlined_subroutine) {
    scope = add_scope(search->body, die, scope);
    add_ranges(search, die, &search->body->by_code, scope);
    return scope;
  }
  return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block
             ? scope
             : OPF_NONE;
}

static OpfScope *scope_at(const Search *search, guint32 index)
{
  return (OpfScope *)search->body->scopes.data + index;
}

/* An inlined function whose name lies in a missing file is counted as the one it is inlined in. */
static guint32 find_named_scope(Search *search, guint32 index)
{
  for (; index != OPF_NONE; index = scope_at(search, index)->parent) {
    OpfScope *scope = scope_at(search, index);
    if (scope->function == OPF_NONE)
      scope->function = index == 0
                            ? opf_dwarf_body_function(search->reader, search->unit, search->body)
                            : opf_dwarf_function(search->reader, search->unit, &scope->die);
    if (scope->function != OPF_NONE)
      break;
  }
  return index;
}

/* Where the scope was inlined, or OPF_NONE. */
static OpfLocationId find_call(Search *search, guint32 index)
{
  guint32 waiting[OPF_MAX_INLINE_DEPTH + 1];
  guint n_waiting = 0;

  for (; index != 0 && scope_at(search, index)->call == OPF_NONE;
       index = find_named_scope(search, scope_at(search, index)->parent))
    waiting[n_waiting++] = index;
  while (n_waiting > 0) {
    const OpfScope *outer = scope_at(search, index);
    OpfScope *scope = scope_at(search, index = waiting[--n_waiting]);
    guint64 file = opf_die_number(&scope->die, DW_AT_call_file, G_MAXUINT64);
    OpfLocation call = {outer->function, opf_dwarf_file_of(search->reader, &scope->die, file),
                        (guint32)opf_die_number(&scope->die, DW_AT_call_line, 0), outer->call};
    scope->call = opf_builder_add(search->reader->builder, OPF_TABLE_LOCATIONS, &call);
  }
  return scope_at(search, index)->call;
}

static void locate_in_body(Search *search, guint64 address, gboolean with_inlines,
                           OpfLocation *location)
{
  OpfBody *body = search->body;

  if (body->scopes.length == 0) {
    add_scope(body, &body->die, OPF_NONE);
    walk_below(search, &body->die, visit_for_scopes);
    opf_range_index_seal(&body->by_code);
  }
  if (find_named_scope(search, 0) == OPF_NONE)
    return;

  guint32 index = opf_range_index_get(&body->by_code, address);
  if (index == OPF_NONE)
    index = 0;
  while (!with_inlines && index != 0 && scope_at(search, index)->parent != 0)
    index = scope_at(search, index)->parent;
  index = find_named_scope(search, index);
  location->function = scope_at(search, index)->function;
  location->inlined_into = find_call(search, index);
  if (!with_inlines && location->inlined_into != OPF_NONE)
    *location = *(const OpfLocation *)opf_builder_row(search->reader->builder, OPF_TABLE_LOCATIONS,
                                                      location->inlined_into);
}

void opf_dwarf_locate(OpfDwarfReader *reader, guint64 address, gboolean with_inlines,
                      OpfLocation *location)
{
  Search search = {reader, opf_dwarf_unit_at(reader, address), NULL};
  guint32 file;
  if (!search.unit)
    return;

  OpfLineTable *lines = search.unit->lines;
  if (lines && opf_line_table_find(lines, address, &file, &location->line))
    location->file = opf_dwarf_file_of(reader, &search.unit->die, file);
  reader->damaged |= lines && opf_line_table_is_damaged(lines);
  search.body = find_body(&search, address);
  if (search.body)
    locate_in_body(&search, address, with_inlines, location);
}

void opf_dwarf_add_parts(OpfDwarfReader *reader, guint64 address, OpfRangeIndex *parts)
{
  Search search = {reader, opf_dwarf_unit_at(reader, address), NULL};
  OpfBody *body = search.unit ? find_body(&search, address) : NULL;
  if (body)
    add_ranges(&search, &body->die, parts, 0);
}

/* A call is known by the address after it, or by its own if it is a jump. */
static gboolean is_call_at(Dwarf_Die *die, guint64 address)
{
  gboolean is_jump =
      dwarf_hasattr(die, DW_AT_call_tail_call) || dwarf_hasattr(die, DW_AT_GNU_tail_call);
  Dwarf_Attribute attribute;
  Dwarf_Addr value;

  if (dwarf_formaddr(dwarf_attr(die, DW_AT_call_pc, &attribute), &value) == 0 && value == address)
    return TRUE;
  return dwarf_formaddr(dwarf_attr(die, DW_AT_call_return_pc, &attribute)
                            ?: dwarf_attr(die, DW_AT_low_pc, &attribute),
                        &value) == 0 &&
         value - address - 1 < (is_jump ? LONGEST_JUMP : 1);
}

static guint32 visit_for_call(Dwarf_Die *die, int tag, guint32 unused, gpointer data)
{
  Search *search = data;
  Dwarf_Attribute origin;

  if ((tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) && !search->called.addr &&
      is_call_at(die, search->call) &&
      (dwarf_attr(die, DW_AT_call_origin, &origin) ||
       dwarf_attr(die, DW_AT_abstract_origin, &origin)) &&
      !dwarf_formref_die(&origin, &search->called))
    search->called.addr = NULL;
  return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ? 0 : OPF_NONE;
}

char *opf_dwarf_called_name(OpfDwarfReader *reader, guint64 address)
{
  Search search = {reader, opf_dwarf_unit_at(reader, address), .call = address};
  OpfBody *body = search.unit ? find_body(&search, address) : NULL;

  if (body)
    walk_below(&search, &body->die, visit_for_call);
  return search.called.addr ? opf_dwarf_function_name(reader, search.unit, &search.called) : NULL;
}
