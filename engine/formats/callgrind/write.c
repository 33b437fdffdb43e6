#include "config.h"

#include "formats/callgrind/callgrind.h"

#include "base/text.h"
#include "formats/writing.h"
#include "query/filter/rollup.h"

/* What a line of a function costs itself, or in calls to another. */
typedef struct {
  OpfFunctionId function; /* OPF_NONE for samples without a frame */
  OpfFileId file;
  guint32 line;
  OpfFunctionId callee; /* or OPF_NONE */
  OpfCost cost;
} Entry;

typedef struct {
  const OpfProfile *profile;
  FILE *stream;
  GArray *entries;
  OpfIdMap entry_indexes; /* by location and callee */
  OpfIdMap named;         /* by table and index: a name is spelt out once */
} Writer;

static void add_cost(Writer *writer, OpfLocationId id, OpfFunctionId callee, OpfCost cost)
{
  guint32 index = opf_id_map_get(&writer->entry_indexes, opf_id_pair(id, callee));

  if (index == OPF_NONE) {
    OpfLocation location =
        id == OPF_NONE ? (OpfLocation){OPF_NONE, OPF_NONE} : writer->profile->locations[id];
    Entry entry = {location.function, location.file, location.line, callee};
    index = writer->entries->len;
    opf_id_map_set(&writer->entry_indexes, opf_id_pair(id, callee), index);
    g_array_append_val(writer->entries, entry);
  }
  opf_cost_add(&g_array_index(writer->entries, Entry, index).cost, cost);
}

static int compare_entries(const void *a, const void *b)
{
  const Entry *left = a, *right = b;

  if (left->function != right->function)
    return left->function < right->function ? -1 : 1;
  if (left->file != right->file)
    return left->file < right->file ? -1 : 1;
  return left->line < right->line ? -1 : left->line > right->line;
}

static void collect_entries(Writer *writer, const OpfFilter *filter)
{
  const OpfExpandedStacks *stacks = filter->stacks;
  g_autoptr(OpfRollup) rollup = opf_rollup_new(filter);
  g_autofree guint32 *until = g_new0(guint32, writer->profile->n_functions);

  for (guint32 expanded = OPF_ROOT; expanded != OPF_NONE;
       expanded = opf_rollup_next(rollup, expanded)) {
    if (rollup->self[expanded].weight > 0)
      add_cost(writer, stacks->rows[expanded].location, OPF_NONE, rollup->self[expanded]);
    if (expanded == OPF_ROOT)
      continue;
    /* Readers add up the calls to a function for its total, so recursive ones must be free. */
    OpfFunctionId function = opf_expanded_function(stacks, expanded);
    OpfCost cost = rollup->total[expanded];
    if (!opf_expanded_is_outermost(stacks, expanded, &until[function]))
      cost.weight = 0;
    if (stacks->rows[expanded].parent != OPF_ROOT)
      add_cost(writer, stacks->rows[stacks->rows[expanded].parent].location, function, cost);
  }
  g_array_sort(writer->entries, compare_entries);
}

static void write_name(Writer *writer, const char *key, char table, guint32 id, const char *name)
{
  fprintf(writer->stream, "%s=(%u)", key, id + 2);
  if (opf_id_map_get(&writer->named, opf_id_pair(table, id)) == OPF_NONE) {
    g_autofree char *plain = opf_text_plain(*name ? name : "???");
    opf_id_map_set(&writer->named, opf_id_pair(table, id), 0);
    fprintf(writer->stream, " %s", plain);
  }
  fputc('\n', writer->stream);
}

static void write_file(Writer *writer, const char *key, OpfFileId id)
{
  write_name(writer, key, 'f', id, id == OPF_NONE ? "" : writer->profile->files[id].path);
}

/* Returns the function's file. */
static OpfFileId write_function(Writer *writer, gboolean is_callee, OpfFunctionId id)
{
  const OpfProfile *profile = writer->profile;
  OpfFunction function =
      id == OPF_NONE ? (OpfFunction){"[unknown]", OPF_NONE, OPF_NONE} : profile->functions[id];

  write_name(writer, is_callee ? "cob" : "ob", 'm', function.module,
             id == OPF_NONE ? "" : profile->modules[function.module].path);
  write_file(writer, is_callee ? "cfi" : "fl", function.file);
  write_name(writer, is_callee ? "cfn" : "fn", 'n', id, function.name);
  return function.file;
}

/* Returns the sum of the functions' own costs. */
static guint64 write_entries(Writer *writer, const char *unit)
{
  const Entry *entries = (const Entry *)writer->entries->data;
  OpfRounder own_costs = opf_rounder(unit);
  OpfFileId file = OPF_NONE;
  guint64 total = 0;

  for (guint i = 0; i < writer->entries->len; i++) {
    const Entry *entry = &entries[i];
    OpfRounder call_costs = opf_rounder(unit);
    if (i == 0 || entry->function != entries[i - 1].function) {
      fputc('\n', writer->stream);
      file = write_function(writer, FALSE, entry->function);
    }
    if (entry->file != file && entry->file != OPF_NONE)
      write_file(writer, "fi", file = entry->file);
    gint64 cost =
        opf_rounder_next(entry->callee == OPF_NONE ? &own_costs : &call_costs, entry->cost.weight);
    if (entry->callee == OPF_NONE) {
      total += (guint64)cost;
    } else {
      write_function(writer, TRUE, entry->callee);
      fprintf(writer->stream, "calls=%.0f %u\n", MAX(entry->cost.samples, 1),
              writer->profile->functions[entry->callee].line);
    }
    fprintf(writer->stream, "%u %" G_GINT64_FORMAT "\n", entry->line, cost);
  }
  return total;
}

gboolean opf_callgrind_write(const OpfExport *request, FILE *stream, GError **error)
{
  const OpfFilter *filter = request->filter;
  g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  Writer writer = {filter->profile, stream, entries};
  g_autofree char *title = opf_text_plain(opf_export_title(request));
  g_autofree char *event = opf_text_plain(*filter->event ? filter->event : "samples");
  g_autofree char *unit = opf_text_plain(opf_rounder(filter->unit).unit);
  g_autofree char *word = g_strcanon(g_strdup(event), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');

  collect_entries(&writer, filter);
  fprintf(stream,
          "# callgrind format\nversion: 1\ncreator: opflame " OPF_VERSION "\ncmd: %s\n"
          "positions: line\nevent: %s : %s (%s)\nevents: %s\n",
          title, word, event, unit, word);
  guint64 total = write_entries(&writer, filter->unit);
  fprintf(stream, "\ntotals: %" G_GUINT64_FORMAT "\n", total);
  opf_id_map_clear(&writer.entry_indexes);
  opf_id_map_clear(&writer.named);
  return TRUE;
}
