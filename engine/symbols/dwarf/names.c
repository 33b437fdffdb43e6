/* Which function an entry stands for. Every copy of a function leads to one declaration, and takes
 * its name and file from there, so that they all share one row. */
#include <dwarf.h>

#include "symbols/dwarf/reader.h"
#include "symbols/names/demangle.h"
#include "symbols/names/folded.h"
#include "symbols/names/short-name.h"

/* Real chains have three links; damaged ones can be circles. */
#define LONGEST_CHAIN 16
#define DEEPEST_SCOPE 64

typedef struct {
  const char *name, *linkage_name;
  Dwarf_Die file_owner; /* file numbers count in the unit of the entry that has them */
  guint64 file, line;
  Dwarf_Die first;
} Declaration;

static gboolean step_to_origin(Dwarf_Die *die)
{
  Dwarf_Attribute link;
  Dwarf_Die origin;
  if (!(dwarf_attr(die, DW_AT_abstract_origin, &link) ||
        dwarf_attr(die, DW_AT_specification, &link)) ||
      !dwarf_formref_die(&link, &origin))
    return FALSE;
  *die = origin;
  return TRUE;
}

Dwarf_Die opf_die_first_declaration(Dwarf_Die die)
{
  for (guint links = 0; links < LONGEST_CHAIN && step_to_origin(&die);)
    links++;
  return die;
}

static Declaration read_declaration(Dwarf_Die die)
{
  Declaration found = {.file = G_MAXUINT64};
  guint links = 0;

  do {
    found.name = found.name ?: opf_die_string(&die, DW_AT_name);
    found.linkage_name = found.linkage_name ?: opf_die_string(&die, DW_AT_linkage_name);
    found.linkage_name = found.linkage_name ?: opf_die_string(&die, DW_AT_MIPS_linkage_name);
    found.line = found.line ?: opf_die_number(&die, DW_AT_decl_line, 0);
    if (found.file == G_MAXUINT64) {
      found.file = opf_die_number(&die, DW_AT_decl_file, G_MAXUINT64);
      found.file_owner = die;
    }
  } while (links++ < LONGEST_CHAIN && step_to_origin(&die));
  found.first = die;
  return found;
}

/* The child of `parent` that is or holds `die`. Entries do not know their parents. */
static gboolean find_child(OpfDwarfReader *reader, Dwarf_Die *parent, const Dwarf_Die *die)
{
  GArray *children = g_hash_table_lookup(reader->children, parent->addr);
  Dwarf_Die child;

  if (!children) {
    children = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    g_hash_table_insert(reader->children, parent->addr, children);
    for (int status = dwarf_child(parent, &child); status == 0;
         status = dwarf_siblingof(&child, &child))
      g_array_append_val(children, child);
  }
  guint low = 0, high = children->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (opf_die_key(&g_array_index(children, Dwarf_Die, middle)) <= opf_die_key(die))
      low = middle + 1;
    else
      high = middle;
  }
  if (low > 0)
    *parent = g_array_index(children, Dwarf_Die, low - 1);
  return low > 0;
}

static gboolean find_parent(OpfDwarfReader *reader, Dwarf_Die *die)
{
  Dwarf_Die parent, child;
  if (!dwarf_diecu(die, &parent, NULL, NULL))
    return FALSE;

  child = parent;
  for (guint depth = 0; depth < DEEPEST_SCOPE && find_child(reader, &child, die); depth++) {
    if (child.addr == die->addr) {
      *die = parent;
      return depth > 0;
    }
    parent = child;
  }
  return FALSE;
}

static char *name_scope(const Declaration *scope, int tag)
{
  if (tag == DW_TAG_namespace)
    return g_strdup(scope->name ?: "(anonymous namespace)");
  if (scope->name && *scope->name != '<')
    return g_strdup(scope->name);
  return g_strdup_printf("{lambda:%" G_GUINT64_FORMAT "}", scope->line);
}

/* gcc gives no linkage name to what is private to one file, lambdas included. */
static char *qualify(OpfDwarfReader *reader, Declaration *function)
{
  GString *name = g_string_new(function->name);
  Dwarf_Die die = function->first;

  for (guint depth = 0; depth < DEEPEST_SCOPE && find_parent(reader, &die); depth++) {
    int tag = dwarf_tag(&die);
    if (tag == DW_TAG_lexical_block)
      continue;
    Declaration scope = read_declaration(die);
    gboolean is_whole = scope.linkage_name && opf_symbol_is_mangled(scope.linkage_name);
    g_autofree char *whole = is_whole ? opf_demangle(scope.linkage_name) : NULL;
    g_autofree char *part =
        is_whole ? opf_short_name(whole, OPF_NAME_NO_RETURN) : name_scope(&scope, tag);

    g_string_prepend(g_string_prepend(name, "::"), part);
    if (is_whole)
      break;
    die = scope.first;
  }
  return g_string_free(name, FALSE);
}

/* A symbol has the arguments of a C++ function, and the public name of one such as __libc_malloc.
 * But a linker may have folded the function with an identical one, so the names must be alike. */
static char *name_from_symbol(const OpfSymbol *symbol, const char *name, int language)
{
  g_autofree char *demangled = opf_demangle(symbol->name);
  g_autofree char *stem = name ? g_strndup(name, strcspn(name, "<")) : NULL;
  gboolean alike = !name || language == DW_LANG_Mips_Assembler ||
                   (opf_symbol_is_mangled(symbol->name) ? strstr(demangled, stem) != NULL
                                                        : strstr(name, demangled) != NULL);
  return alike && (language != DW_LANG_Go || !name) ? g_steal_pointer(&demangled) : NULL;
}

static gboolean has_scopes(int language)
{
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
         language == DW_LANG_Rust;
}

static char *choose_name(OpfDwarfReader *reader, OpfUnit *unit, Declaration *function)
{
  if (function->linkage_name && opf_symbol_is_mangled(function->linkage_name))
    return opf_demangle(function->linkage_name);

  int language = (int)opf_die_number(&unit->die, DW_AT_language, 0);
  guint32 index = opf_id_map_get(&unit->by_origin, opf_die_key(&function->first));
  const OpfBody *body = index == OPF_NONE ? NULL : unit->bodies->pdata[index];
  const OpfSymbol *symbol =
      body ? opf_symbol_table_find(reader->files->symbols, body->entry) : NULL;
  char *name = symbol ? name_from_symbol(symbol, function->name, language) : NULL;

  if (name || !function->name)
    return name;
  return has_scopes(language) ? qualify(reader, function) : opf_demangle(function->name);
}

char *opf_dwarf_function_name(OpfDwarfReader *reader, OpfUnit *unit, Dwarf_Die *die)
{
  Declaration declaration = read_declaration(*die);
  return choose_name(reader, unit, &declaration);
}

/* gcc says where a lambda is only in its class. */
static void borrow_place(OpfDwarfReader *reader, Declaration *function)
{
  Dwarf_Die parent = function->first;
  if (g_str_has_prefix(function->name, "operator()") && find_parent(reader, &parent)) {
    Declaration closure = read_declaration(parent);
    function->file_owner = closure.file_owner;
    function->file = closure.file;
    function->line = closure.line;
  }
}

OpfFunctionId opf_dwarf_function(OpfDwarfReader *reader, OpfUnit *unit, Dwarf_Die *die)
{
  Dwarf_Die first = opf_die_first_declaration(*die);
  OpfFunctionId id = opf_id_map_get(&unit->functions, opf_die_key(&first));
  if (id != OPF_NONE)
    return id;

  Declaration declaration = read_declaration(*die);
  g_autofree char *name = choose_name(reader, unit, &declaration);
  if (!name || !*name)
    return OPF_NONE;
  if (declaration.file == G_MAXUINT64 && declaration.name)
    borrow_place(reader, &declaration);
  OpfFunction function = {.name = name,
                          .file =
                              opf_dwarf_file_of(reader, &declaration.file_owner, declaration.file),
                          .line = (guint32)declaration.line};
  id = opf_builder_add(reader->builder, OPF_TABLE_FUNCTIONS, &function);
  opf_id_map_set(&unit->functions, opf_die_key(&first), id);
  return id;
}

/* A library's several names for one function are mostly aliases, of which one is enough. */
OpfFunctionId opf_dwarf_body_function(OpfDwarfReader *reader, OpfUnit *unit, OpfBody *body)
{
  OpfFunctionId id = opf_dwarf_function(reader, unit, &body->die);
  const OpfModule *module = opf_builder_row(reader->builder, OPF_TABLE_MODULES, 0);
  const OpfSymbol *symbol = opf_symbol_table_find(reader->files->symbols, body->entry);

  if (id == OPF_NONE || !symbol || !(module->flags & OPF_MODULE_OWN))
    return id;
  g_autoptr(GPtrArray) symbols = opf_symbol_table_names(reader->files->symbols, symbol);
  g_autoptr(GPtrArray) names = opf_folded_names(symbols);
  if (names->len == 0)
    return id;

  /* The lines are those of the function that the debug information kept, so it comes first. */
  OpfFunction function =
      *(const OpfFunction *)opf_builder_row(reader->builder, OPF_TABLE_FUNCTIONS, id);
  opf_folded_put_first(names, function.name);
  g_autofree char *joined = opf_folded_join(names);
  function.name = joined;
  return opf_builder_add(reader->builder, OPF_TABLE_FUNCTIONS, &function);
}
