#include "formats/folded/folded.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "query/filter/groups.h"

/* Functions of different modules may have one name, and so may processes. A line stands for all
 * that read alike, so the writer has its own tree, of names. Node 0 is the empty stack. */
typedef struct {
  guint32 parent;
  const char *name;
} Node;

typedef struct {
  const char *process; /* or NULL */
  guint32 node, rank;
  double weight;
} Line;

typedef struct {
  const OpfFilter *filter;
  GStringChunk *names;
  GArray *nodes;
  guint32 *stack_nodes;
} Writer;

static const char *intern_name(Writer *writer, const char *name)
{
  g_autofree char *plain = opf_text_plain(name);
  g_strdelimit(g_strstrip(plain), ";", ':');
  return g_string_chunk_insert_const(writer->names, *plain ? plain : "[unknown]");
}

/* For each function, the first that reads the same. */
static OpfFunctionId *name_functions(Writer *writer, const char **names)
{
  const OpfProfile *profile = writer->filter->profile;
  g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
  OpfFunctionId *alike = g_new(OpfFunctionId, profile->n_functions);

  for (OpfFunctionId id = 0; id < profile->n_functions; id++) {
    names[id] = intern_name(writer, profile->functions[id].name);
    if (!g_hash_table_contains(firsts, names[id]))
      g_hash_table_insert(firsts, (gpointer)names[id], GUINT_TO_POINTER(id));
    alike[id] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, names[id]));
  }
  return alike;
}

static void build_nodes(Writer *writer)
{
  const OpfExpandedStacks *stacks = writer->filter->stacks;
  g_autofree const char **names = g_new(const char *, writer->filter->profile->n_functions);
  g_autofree OpfFunctionId *alike = name_functions(writer, names);
  g_auto(OpfIdMap) children = {0};

  g_array_append_vals(writer->nodes, &(Node){OPF_NONE, ""}, 1);
  for (guint32 expanded = OPF_ROOT + 1; expanded < stacks->n_rows; expanded++) {
    OpfFunctionId function = alike[opf_expanded_function(stacks, expanded)];
    Node node = {writer->stack_nodes[stacks->rows[expanded].parent], names[function]};
    guint32 index = opf_id_map_get(&children, opf_id_pair(node.parent, function));
    if (index == OPF_NONE) {
      index = writer->nodes->len;
      opf_id_map_set(&children, opf_id_pair(node.parent, function), index);
      g_array_append_val(writer->nodes, node);
    }
    writer->stack_nodes[expanded] = index;
  }
}

static int compare_siblings(const void *a, const void *b, void *data)
{
  const Node *nodes = data;
  const Node *left = &nodes[*(const guint32 *)a], *right = &nodes[*(const guint32 *)b];

  if (left->parent != right->parent)
    return left->parent < right->parent ? -1 : 1;
  return strcmp(left->name, right->name);
}

/* Each node's place in alphabetical order, found without spelling out its stack. */
static guint32 *rank_nodes(const Writer *writer)
{
  Node *nodes = (Node *)writer->nodes->data;
  guint32 n_nodes = writer->nodes->len;
  g_autofree guint32 *n_below = g_new0(guint32, n_nodes);
  g_autofree guint32 *order = g_new(guint32, n_nodes);
  guint32 *ranks = g_new0(guint32, n_nodes);

  for (guint32 node = n_nodes - 1; node > 0; node--) {
    n_below[nodes[node].parent] += n_below[node] + 1;
    order[node - 1] = node;
  }
  qsort_r(order, n_nodes - 1, sizeof *order, compare_siblings, nodes);
  for (guint32 i = 0; i + 1 < n_nodes; i++) {
    guint32 parent = nodes[order[i]].parent;
    gboolean follows_sibling = i > 0 && nodes[order[i - 1]].parent == parent;
    ranks[order[i]] =
        1 + (follows_sibling ? ranks[order[i - 1]] + n_below[order[i - 1]] : ranks[parent]);
  }
  return ranks;
}

static const char *name_group(Writer *writer, const OpfGroups *groups, const OpfGroup *group)
{
  const OpfProfile *profile = writer->filter->profile;

  if (groups->separation != OPF_SEPARATE_PROCESS)
    return intern_name(writer, group->label);
  if (group->id != OPF_NONE)
    return intern_name(writer, profile->processes[group->id].name);
  /* Some formats name a program but no threads. Folded stacks have theirs as the first frame. */
  return profile->n_processes > 0 && profile->n_threads == 0
             ? intern_name(writer, profile->processes[0].name)
             : NULL;
}

static int compare_lines(const void *a, const void *b)
{
  const Line *left = a, *right = b;

  if (left->process != right->process)
    return g_strcmp0(left->process, right->process);
  return left->rank < right->rank ? -1 : left->rank > right->rank;
}

static GArray *sorted_lines(Writer *writer, const OpfGroups *groups)
{
  g_autofree guint32 *ranks = rank_nodes(writer);
  GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));

  for (const OpfGroup *group = groups->groups; group < groups->groups + groups->n_groups; group++) {
    const char *process = name_group(writer, groups, group);
    for (const OpfCell *cell = group->cells; cell < group->cells + group->n_cells; cell++) {
      guint32 node =
          writer->stack_nodes[opf_expanded_of_stack(writer->filter->stacks, cell->stack)];
      g_array_append_vals(lines, &(Line){process, node, ranks[node], cell->cost.weight}, 1);
    }
  }
  g_array_sort(lines, compare_lines);
  return lines;
}

static void spell_line(const Writer *writer, const Line *line, GPtrArray *path, GString *text)
{
  const Node *nodes = (const Node *)writer->nodes->data;

  g_ptr_array_set_size(path, 0);
  for (guint32 node = line->node; node != 0; node = nodes[node].parent)
    g_ptr_array_add(path, (gpointer)nodes[node].name);
  g_string_assign(text, line->process ? line->process : "");
  for (guint i = path->len; i-- > 0;) {
    if (text->len > 0)
      g_string_append_c(text, ';');
    g_string_append(text, path->pdata[i]);
  }
  g_string_append_c(text, ' ');
  opf_text_append_number(text, line->weight);
  g_string_append_c(text, '\n');
}

gboolean opf_folded_write(const OpfExport *request, FILE *stream, GError **error)
{
  const OpfFilter *filter = request->filter;
  OpfSeparation asked = filter->query->separation;
  g_autoptr(OpfGroups) groups =
      opf_groups_new(filter, asked == OPF_SEPARATE_NONE ? OPF_SEPARATE_PROCESS : asked,
                     request->cancellable, error);
  if (!groups)
    return FALSE;

  g_autoptr(GStringChunk) names = g_string_chunk_new(OPF_KIB);
  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(Node));
  g_autofree guint32 *stack_nodes = g_new0(guint32, filter->stacks->n_rows);
  Writer writer = {filter, names, nodes, stack_nodes};
  build_nodes(&writer);

  g_autoptr(GArray) sorted = sorted_lines(&writer, groups);
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  g_autoptr(GString) text = g_string_new(NULL);
  Line *lines = (Line *)sorted->data;
  for (guint i = 0; i < sorted->len && !g_cancellable_is_cancelled(request->cancellable); i++) {
    if (i + 1 < sorted->len && compare_lines(&lines[i], &lines[i + 1]) == 0) {
      lines[i + 1].weight += lines[i].weight;
      continue;
    }
    spell_line(&writer, &lines[i], path, text);
    fwrite(text->str, 1, text->len, stream);
  }
  return TRUE;
}
