#include "config.h"

#include "query/annotate/listing.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "query/names.h"
#include "symbols/revisit.h"

typedef struct {
  guint32 top, bottom, from;
} Jump;

static int compare_parts(gconstpointer first, gconstpointer second)
{
  guint64 a = (*(const OpfCode *const *)first)->address;
  guint64 b = (*(const OpfCode *const *)second)->address;
  return (a > b) - (a < b);
}

/* The function's OpfCode rows by address; all rows for OPF_NONE. */
static GPtrArray *find_parts(const OpfProfile *profile, OpfFunctionId function)
{
  GPtrArray *parts = g_ptr_array_new();

  for (guint32 i = 0; i < profile->n_code; i++)
    if (profile->code[i].bytes && (function == OPF_NONE || profile->code[i].function == function))
      g_ptr_array_add(parts, (gpointer)&profile->code[i]);
  g_ptr_array_sort(parts, compare_parts);
  return parts;
}

static gboolean disassemble(OpfListing *listing, const GPtrArray *parts, guint machine,
                            OpfSyntax syntax, GError **error)
{
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(OpfListingRow));
  guint64 end = 0;

  for (guint i = 0; i < parts->len; i++) {
    const OpfCode *code = parts->pdata[i];
    gsize size = g_bytes_get_size(code->bytes);
    /* Appended runs store the same code again. */
    if (code->address < end || code->address > G_MAXUINT64 - size)
      continue;
    GArray *instructions = opf_disassemble(code->bytes, code->address, machine, syntax, error);
    if (!instructions)
      return FALSE;
    g_ptr_array_add(listing->parts, instructions);
    for (guint k = 0; k < instructions->len; k++) {
      OpfListingRow row = {&g_array_index(instructions, OpfInstruction, k), .target_row = OPF_NONE,
                           .lane = OPF_ARROW_LANES};
      g_array_append_val(rows, row);
    }
    end = code->address + size;
  }
  listing->n_rows = rows->len;
  listing->rows = g_array_steal(rows, NULL);
  return TRUE;
}

/* The first row whose instruction ends after `address`. */
static guint32 row_at_or_after(const OpfListing *listing, guint64 address)
{
  guint32 low = 0, high = listing->n_rows;

  while (low < high) {
    guint32 middle = low + (high - low) / 2;
    const OpfInstruction *instruction = listing->rows[middle].instruction;
    if (instruction->address + instruction->size <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

guint32 opf_listing_find_row(const OpfListing *listing, guint64 address)
{
  guint32 row = row_at_or_after(listing, address);
  return row < listing->n_rows && listing->rows[row].instruction->address <= address ? row
                                                                                     : OPF_NONE;
}

static const OpfLocation *outer_of(const OpfProfile *code, const OpfLocation *location)
{
  return location->inlined_into == OPF_NONE ? NULL : &code->locations[location->inlined_into];
}

static const char *outermost_name(const OpfProfile *code, OpfLocationId id)
{
  const OpfLocation *location = &code->locations[id];
  while (outer_of(code, location))
    location = outer_of(code, location);
  return code->functions[location->function].name;
}

static void resolve_target(OpfListing *listing, OpfListingRow *row, const OpfIdMap *locations)
{
  const OpfInstruction *instruction = row->instruction;

  if (instruction->target == OPF_NO_ADDRESS)
    return;
  if (instruction->kind != OPF_INSTRUCTION_CALL && !instruction->through_slot)
    row->target_row = opf_listing_find_row(listing, instruction->target);
  OpfLocationId location = opf_id_map_get(locations, instruction->target);
  if (row->target_row == OPF_NONE && location != OPF_NONE)
    row->target_name = outermost_name(listing->code, location);
}

static void resolve_rows(OpfListing *listing, OpfModuleId module)
{
  const OpfProfile *code = listing->code;
  g_auto(OpfIdMap) locations = {0};
  const OpfLocation *location = NULL;
  guint64 end = 0;

  for (guint32 i = 0; i < code->n_code_lines; i++)
    if (code->code_lines[i].module == module && code->code_lines[i].location != OPF_NONE)
      opf_id_map_set(&locations, code->code_lines[i].address, code->code_lines[i].location);
  for (guint32 i = 0; i < listing->n_rows; i++) {
    OpfListingRow *row = &listing->rows[i];
    OpfLocationId id = opf_id_map_get(&locations, row->instruction->address);
    if (id != OPF_NONE || row->instruction->address != end)
      location = id != OPF_NONE ? &code->locations[id] : NULL;
    row->location = location;
    end = row->instruction->address + row->instruction->size;
    resolve_target(listing, row, &locations);
  }
}

/* Inner loops end first, and so get the lanes nearest to the code. */
static int compare_jumps(gconstpointer first, gconstpointer second)
{
  const Jump *a = first, *b = second;
  if (a->bottom != b->bottom)
    return a->bottom < b->bottom ? -1 : 1;
  return (a->top < b->top) - (a->top > b->top);
}

static void draw_arrow(OpfListing *listing, const Jump *jump, guint lane)
{
  OpfListingRow *rows = listing->rows;

  rows[jump->from].lane = (guint8)lane;
  rows[rows[jump->from].target_row].lanes_in |= 1U << lane;
  for (guint32 i = jump->top; i < jump->bottom; i++) {
    rows[i].lanes_down |= 1U << lane;
    rows[i + 1].lanes_up |= 1U << lane;
  }
  listing->n_lanes = MAX(listing->n_lanes, lane + 1);
}

static void lay_out_arrows(OpfListing *listing)
{
  g_autoptr(GArray) jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
  guint32 free_from[OPF_ARROW_LANES] = {0};

  for (guint32 i = 0; i < listing->n_rows; i++) {
    guint32 target = listing->rows[i].target_row;
    Jump jump = {MIN(i, target), MAX(i, target), i};
    if (target != OPF_NONE)
      g_array_append_val(jumps, jump);
  }
  g_array_sort(jumps, compare_jumps);
  for (guint i = 0; i < jumps->len; i++) {
    const Jump *jump = &g_array_index(jumps, Jump, i);
    guint lane = 0;
    while (lane < OPF_ARROW_LANES && free_from[lane] > jump->top)
      lane++;
    if (lane < OPF_ARROW_LANES) {
      free_from[lane] = jump->bottom + 1;
      draw_arrow(listing, jump, lane);
    }
  }
}

OpfListing *opf_listing_new(const OpfProfile *profile, OpfFunctionId function, OpfLocator *locator,
                            OpfSyntax syntax, GError **error)
{
  g_autoptr(OpfListing) listing = g_new0(OpfListing, 1);
  g_autoptr(GPtrArray) parts = find_parts(profile, function);

  listing->function = function;
  listing->module = profile->functions[function].module;
  listing->parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  if (parts->len > 0) {
    listing->code = opf_profile_ref(profile);
  } else {
    if (!(listing->code = opf_load_code(profile, function, locator, error)))
      return NULL;
    g_ptr_array_unref(parts);
    parts = find_parts(listing->code, OPF_NONE);
  }
  OpfModuleId module = listing->code == profile ? listing->module : 0;
  if (!disassemble(listing, parts, listing->code->modules[module].machine, syntax, error))
    return NULL;
  if (listing->n_rows == 0) {
    opf_fail(error, OPF_ERROR_NOT_FOUND, _("The function has no machine code"));
    return NULL;
  }
  resolve_rows(listing, module);
  lay_out_arrows(listing);
  return g_steal_pointer(&listing);
}

void opf_listing_free(OpfListing *listing)
{
  g_clear_pointer(&listing->code, opf_profile_unref);
  g_ptr_array_unref(listing->parts);
  g_free(listing->rows);
  g_free(listing);
}

/* `line` is 0 for any. */
static const OpfLocation *find_place(const OpfListing *listing, guint32 row, const char *path,
                                     guint32 line)
{
  const OpfProfile *code = listing->code;

  for (const OpfLocation *at = listing->rows[row].location; at; at = outer_of(code, at))
    if (at->file != OPF_NONE && (line ? at->line == line : at->line != 0) &&
        g_str_equal(code->files[at->file].path, path))
      return at;
  return NULL;
}

gboolean opf_listing_row_is_from(const OpfListing *listing, guint32 row, const char *path,
                                 guint32 line)
{
  return line != 0 && find_place(listing, row, path, line);
}

guint32 opf_listing_row_line(const OpfListing *listing, guint32 row, const char *path)
{
  const OpfLocation *place = find_place(listing, row, path, 0);
  return place ? place->line : 0;
}

char *opf_listing_row_text(const OpfListing *listing, guint32 row)
{
  const OpfListingRow *item = &listing->rows[row];
  GString *text = g_string_new(item->instruction->mnemonic);

  if (*item->instruction->operands)
    g_string_printf(text, "%-7s %s", item->instruction->mnemonic, item->instruction->operands);
  if (item->target_name) {
    g_autofree char *name = opf_display_name(item->target_name);
    g_string_append_printf(text, " <%s>", name);
  }
  return g_string_free(text, FALSE);
}

/* A stub in the PLT has the name of the function that it leads to, and no code worth reading. */
OpfFunctionId opf_listing_row_callee(const OpfListing *listing, guint32 row,
                                     const OpfProfile *profile)
{
  const char *name = listing->rows[row].target_name;
  OpfFunctionId found = OPF_NONE;

  if (!name)
    return OPF_NONE;
  gboolean is_stub = g_str_has_suffix(name, "@plt") || g_str_has_suffix(name, "@got");
  g_autofree char *wanted = g_strndup(name, strlen(name) - (is_stub ? strlen("@plt") : 0));
  for (OpfFunctionId id = 0; id < profile->n_functions; id++) {
    const OpfFunction *function = &profile->functions[id];
    if (g_str_equal(function->name, wanted) &&
        (found == OPF_NONE || is_stub != (function->module == listing->module)))
      found = id;
  }
  return found;
}
