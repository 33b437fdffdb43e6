/* The top-down tree: the merged stacks that have samples, once for each group. */
#include "query/tree/builder.h"

#include <math.h>

#include "base/limits.h"
#include "base/parallel.h"
#include "query/work.h"

/* The share of all weight below which a tree that is too large first loses nodes. */
#define FIRST_CUT 1e-6
#define WORD_BITS 64
#define WORDS_PER_TASK ((gsize)1024)
#define NODES_WORTH_THREADS 100000
#define CELLS_AT_A_TIME 256

/* Every node that a group could have has a place: that of its stack, or for a wait one of the next
 * two. The places in use are in preorder, so counting them gives each node's index, and the sums
 * need no memory but the nodes'. */
typedef struct {
  const OpfGroups *groups;
  const OpfExpandedStacks *stacks;
  GArray *nodes;
  guint state_bits; /* the lowest of a place; none if the filter has no waits */
  gsize n_words;
  guint64 *used;        /* a bit for each place */
  guint32 *first_nodes; /* for each word of `used` */
  double cut;           /* nodes this light are left out; negative to keep all */
} Writer;

static gsize place_of_row(const Writer *writer, guint32 row)
{
  return (gsize)row << writer->state_bits;
}

static inline gsize place_of_cell(const Writer *writer, const OpfCell *cell)
{
  guint32 row = opf_expanded_of_stack(writer->stacks, cell->stack);
  gboolean needs_node =
      cell->state != OPF_THREAD_RUNNING && !opf_expanded_is_wait(writer->stacks, row);

  return place_of_row(writer, row) + (needs_node ? cell->state : 0);
}

static OpfThreadState state_at(const Writer *writer, gsize place)
{
  return place & ((1U << writer->state_bits) - 1);
}

/* Not for the group's own node, at place 0. */
static inline gsize parent_place(const Writer *writer, gsize place)
{
  guint32 row = (guint32)(place >> writer->state_bits);
  gboolean is_wait = state_at(writer, place) != OPF_THREAD_RUNNING;

  return place_of_row(writer, is_wait ? row : writer->stacks->rows[row].parent);
}

static guint64 bit_of(gsize place)
{
  return (guint64)1 << place % WORD_BITS;
}

static inline guint32 node_at(const Writer *writer, gsize place)
{
  gsize word = place / WORD_BITS;
  return writer->first_nodes[word] +
         (guint32)__builtin_popcountll(writer->used[word] & (bit_of(place) - 1));
}

/* Returns the index after the group's last node. */
static guint32 choose_places(const Writer *writer, const OpfGroup *group, guint32 top)
{
  guint64 *used = memset(writer->used, 0, writer->n_words * sizeof *used);
  guint32 end = top;

  for (gsize i = 0; i < group->n_cells; i++) {
    gsize place = place_of_cell(writer, &group->cells[i]);
    used[place / WORD_BITS] |= bit_of(place);
  }
  /* Goes backward: a place marks its parent, which comes earlier and so is still to be visited. */
  for (gsize word = writer->n_words; word-- > 0;) {
    for (guint64 bits = used[word]; bits;) {
      gsize place = word * WORD_BITS + WORD_BITS - 1 - (gsize)__builtin_clzll(bits);
      gsize parent = place > 0 ? parent_place(writer, place) : 0;

      if (!(used[parent / WORD_BITS] & bit_of(parent))) {
        used[parent / WORD_BITS] |= bit_of(parent);
        bits |= used[word];
      }
      bits &= bit_of(place) - 1;
    }
  }
  used[0] |= 1;
  for (gsize word = 0; word < writer->n_words; word++) {
    writer->first_nodes[word] = end;
    end += used[word] ? (guint32)__builtin_popcountll(used[word]) : 0;
  }
  return end;
}

/* Fills in some of the nodes after place 0, but for their sums. */
static void write_nodes(guint task, gpointer data)
{
  const Writer *writer = data;
  const OpfLocation *locations = writer->stacks->profile->locations;
  gsize first = task * WORDS_PER_TASK, end = MIN(first + WORDS_PER_TASK, writer->n_words);
  OpfNode *next = (OpfNode *)writer->nodes->data + writer->first_nodes[first] + (first == 0);

  for (gsize word = first; word < end; word++) {
    for (guint64 bits = writer->used[word] - (word == 0); bits; bits &= bits - 1) {
      gsize place = word * WORD_BITS + (gsize)__builtin_ctzll(bits);
      guint32 parent = node_at(writer, parent_place(writer, place));

      if (state_at(writer, place) != OPF_THREAD_RUNNING) {
        *next++ = (OpfNode){parent, .id = state_at(writer, place), .kind = OPF_NODE_WAIT};
        continue;
      }
      const OpfLocation *location =
          &locations[writer->stacks->rows[place >> writer->state_bits].location];
      *next++ = (OpfNode){parent, .id = location->function, .kind = OPF_NODE_FUNCTION,
                          .flags = location->inlined_into != OPF_NONE ? OPF_NODE_INLINED : 0};
    }
  }
}

static void add_cells(const Writer *writer, const OpfCell *cells, gsize n_cells)
{
  OpfNode *nodes = (OpfNode *)writer->nodes->data, *targets[CELLS_AT_A_TIME];

  for (gsize i = 0; i < n_cells; i++) {
    targets[i] = &nodes[node_at(writer, place_of_cell(writer, &cells[i]))];
    __builtin_prefetch(&targets[i]->self, 1);
    __builtin_prefetch(&targets[i]->samples, 1);
  }
  for (gsize i = 0; i < n_cells; i++) {
    targets[i]->self += cells[i].cost.weight;
    targets[i]->samples += cells[i].cost.samples;
  }
}

static void leave_out_light_nodes(const Writer *writer, guint32 top)
{
  OpfNode *nodes = (OpfNode *)writer->nodes->data;
  g_autofree guint32 *moved_to = g_new(guint32, writer->nodes->len - top);
  guint32 end = top + 1;

  moved_to[0] = top;
  for (guint32 i = top + 1; i < writer->nodes->len; i++) {
    guint32 parent = moved_to[nodes[i].parent - top];

    moved_to[i - top] = OPF_NONE;
    if (parent == OPF_NONE)
      continue;
    if (nodes[i].kind != OPF_NODE_WAIT && !(fabs(nodes[i].total) > writer->cut)) {
      nodes[parent].flags |= OPF_NODE_PRUNED;
      continue;
    }
    moved_to[i - top] = end;
    nodes[end] = nodes[i];
    nodes[end++].parent = parent;
  }
  g_array_set_size(writer->nodes, end);
}

/* `top` is the last node so far, and has its total. */
static void write_group(Writer *writer, const OpfGroup *group, guint32 top)
{
  guint32 end = choose_places(writer, group, top);
  OpfNode *nodes = (OpfNode *)g_array_set_size(writer->nodes, end)->data;
  const OpfNode given = nodes[top];

  opf_run_tasks((guint)((writer->n_words - 1) / WORDS_PER_TASK + 1),
                end - top > NODES_WORTH_THREADS, write_nodes, writer);
  for (gsize i = 0; i < group->n_cells; i += CELLS_AT_A_TIME)
    add_cells(writer, group->cells + i, MIN(group->n_cells - i, CELLS_AT_A_TIME));
  for (guint32 i = end; --i > top;) {
    nodes[i].total += nodes[i].self;
    nodes[nodes[i].parent].total += nodes[i].total;
    nodes[nodes[i].parent].samples += nodes[i].samples;
  }
  nodes[top].total = given.total;
  nodes[top].samples = given.samples;
  if (writer->cut >= 0)
    leave_out_light_nodes(writer, top);
}

/* Returns FALSE if the tree is too large, or the work was cancelled. */
static gboolean write_tree(Writer *writer, GCancellable *cancellable)
{
  const OpfGroups *groups = writer->groups;
  gsize n_copies = groups->filter->has_waits ? OPF_N_THREAD_STATES : 1;
  gsize room = ((gsize)writer->stacks->n_rows + groups->n_groups) * n_copies + OPF_MAX_ADDED_NODES;

  g_array_set_size(writer->nodes, 0);
  opf_append_node(writer->nodes, OPF_NONE, OPF_NODE_ROOT, OPF_NONE, groups->filter->cost);
  for (guint32 i = 0; i < groups->n_groups; i++) {
    const OpfGroup *group = &groups->groups[i];
    write_group(writer, group,
                groups->separation == OPF_SEPARATE_NONE
                    ? OPF_ROOT
                    : opf_append_node(writer->nodes, OPF_ROOT, OPF_NODE_GROUP, i, group->cost));
    if (writer->nodes->len > room || g_cancellable_is_cancelled(cancellable))
      return FALSE;
  }
  return TRUE;
}

GArray *opf_top_down_nodes(const OpfGroups *groups, const OpfMergedStacks *merged,
                           GCancellable *cancellable, GError **error)
{
  guint32 n_rows = merged->stacks.n_rows;
  guint state_bits = groups->filter->has_waits ? g_bit_storage(OPF_N_THREAD_STATES - 1) : 0;
  gsize n_words = ((gsize)n_rows << state_bits) / WORD_BITS + 1;
  g_autoptr(GArray) nodes = g_array_sized_new(FALSE, FALSE, sizeof(OpfNode), n_rows);
  g_autofree guint64 *used = g_new(guint64, n_words);
  g_autofree guint32 *first_nodes = g_new(guint32, n_words);
  Writer writer = {groups, &merged->stacks, nodes, state_bits, n_words, used, first_nodes, -1};

  opf_use_huge_pages(nodes->data, n_rows * sizeof(OpfNode));
  for (double share = FIRST_CUT; !write_tree(&writer, cancellable); share *= 4) {
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
      return NULL;
    writer.cut = share < 1 ? share * fabs(groups->filter->cost.weight) : INFINITY;
  }
  return g_steal_pointer(&nodes);
}
