/* The part of a top-down tree that is wide enough to be drawn. It grows from the root, level by
 * level, and never expands a stack further than that. */
#include "query/tree/builder.h"

#include "model/shortener.h"
#include "query/tree/joints.h"

/* A way through the stacks, which is at one location of one stack's last frame. */
typedef struct {
  guint32 place;          /* see joints.h */
  OpfLocationId location; /* OPF_NONE at the root */
  guint32 joint, end;     /* those of its run that are still to come */
} Walker;

/* A node whose children are still to be made, from these walkers. */
typedef struct {
  guint32 node;
  guint32 first, length;
  const char *const *path; /* the rest of the way to the zoom; NULL if that lies elsewhere */
  double least;            /* lighter nodes get no children */
} Bud;

typedef struct {
  GArray *buds, *walkers;
} Level;

typedef struct {
  const OpfProfile *profile;
  const OpfJointSums *sums;
  double least_share;
  GArray *nodes;
  Level level, next;
  GArray *moved;        /* of Walker: those of one bud, one step further on */
  guint32 *latest_node; /* by function */
} Grower;

static Level level_new(void)
{
  return (Level){g_array_new(FALSE, FALSE, sizeof(Bud)), g_array_new(FALSE, FALSE, sizeof(Walker))};
}

static void level_clear(Level *level)
{
  g_array_unref(level->buds);
  g_array_unref(level->walkers);
}

static OpfNode *node_at(const Grower *grower, guint32 node)
{
  return &g_array_index(grower->nodes, OpfNode, node);
}

/* The location in a place's last frame that is inlined into `outer`. With OPF_NONE, that is the
 * outermost one. Returns OPF_NONE if `outer` is the innermost. */
static OpfLocationId inner_location(const OpfProfile *profile, guint32 place, OpfLocationId outer)
{
  OpfLocationId id = profile->frames[profile->stacks[place - 1].frame].location;

  while (id != OPF_NONE && profile->locations[id].inlined_into != outer)
    id = profile->locations[id].inlined_into;
  return id;
}

static void enter(Grower *grower, guint32 place, guint32 joint, guint32 end)
{
  if (joint == end ||
      (grower->sums->totals[joint].samples == 0 && grower->sums->totals[joint].weight == 0))
    return;
  Walker walker = {place, inner_location(grower->profile, place, OPF_NONE), joint, end};
  g_array_append_val(grower->moved, walker);
}

/* Adds the samples that end where the walker is to `selves`, which is by state. */
static void move(Grower *grower, Walker walker, OpfCost *selves)
{
  const OpfJointSums *sums = grower->sums;

  if (walker.location != OPF_NONE)
    walker.location = inner_location(grower->profile, walker.place, walker.location);
  if (walker.location != OPF_NONE) {
    g_array_append_val(grower->moved, walker);
    return;
  }
  for (; walker.joint < walker.end && sums->joints[walker.joint].place == walker.place;
       walker.joint++) {
    const OpfJoint *joint = &sums->joints[walker.joint];
    if (joint->what < OPF_N_THREAD_STATES) {
      opf_cost_add(&selves[joint->what], joint->cost);
    } else {
      const OpfStackRun *run = &sums->runs[joint->what - OPF_N_THREAD_STATES];
      enter(grower, run->start, run->first_joint, run[1].first_joint);
    }
  }
  enter(grower, walker.place + 1, walker.joint, walker.end);
}

/* Makes a child and its bud for each function that the walkers have moved to. */
static void deal_walkers(Grower *grower, const Bud *parent)
{
  const Walker *moved = (const Walker *)grower->moved->data;
  const OpfLocation *locations = grower->profile->locations;
  GArray *buds = grower->next.buds, *walkers = grower->next.walkers;
  guint32 first_node = grower->nodes->len, first_bud = buds->len;

  for (guint i = 0; i < grower->moved->len; i++) {
    const OpfLocation *location = &locations[moved[i].location];
    guint32 *node = &grower->latest_node[location->function];
    if (*node < first_node) {
      *node = opf_append_node(grower->nodes, parent->node, OPF_NODE_FUNCTION, location->function,
                              (OpfCost){0});
      node_at(grower, *node)->flags = OPF_NODE_INLINED;
      g_array_append_vals(buds, &(Bud){*node, .least = parent->least}, 1);
    }
    OpfNode *child = node_at(grower, *node);
    child->total += grower->sums->totals[moved[i].joint].weight;
    child->samples += grower->sums->totals[moved[i].joint].samples;
    if (location->inlined_into == OPF_NONE)
      child->flags = 0;
    g_array_index(buds, Bud, first_bud + *node - first_node).length++;
  }
  for (guint32 i = first_bud, first = walkers->len; i < buds->len; i++) {
    Bud *bud = &g_array_index(buds, Bud, i);
    bud->first = first;
    first += bud->length;
    bud->length = 0;
  }
  g_array_set_size(walkers, walkers->len + grower->moved->len);
  for (guint i = 0; i < grower->moved->len; i++) {
    guint32 node = grower->latest_node[locations[moved[i].location].function];
    Bud *bud = &g_array_index(buds, Bud, first_bud + node - first_node);
    g_array_index(walkers, Walker, bud->first + bud->length++) = moved[i];
  }
}

/* The zoom is at the end of its path, or at the last node of it that is there. */
static void follow_path(Grower *grower, const Bud *parent, Bud *children, guint n_children)
{
  const char *const *path = parent->path;
  gboolean goes_on = FALSE;

  for (guint i = 0; i < n_children; i++) {
    if (opf_path_starts_with(path, grower->profile, node_at(grower, children[i].node)->id)) {
      children[i].path = path + 2;
      goes_on = TRUE;
    }
  }
  for (guint i = 0; !goes_on && i < n_children; i++)
    children[i].least = grower->least_share * node_at(grower, parent->node)->total;
}

/* Gives a node its own weight, or children for its waits. `selves` is by state. */
static void write_selves(GArray *nodes, const OpfProfile *profile, guint32 node,
                         const OpfCost *selves)
{
  gboolean is_wait =
      node != OPF_ROOT &&
      (profile->functions[g_array_index(nodes, OpfNode, node).id].flags & OPF_FUNCTION_WAIT);

  for (OpfThreadState state = 0; state < OPF_N_THREAD_STATES; state++) {
    if (state == OPF_THREAD_RUNNING || is_wait) {
      g_array_index(nodes, OpfNode, node).self += selves[state].weight;
    } else if (selves[state].weight > 0) {
      guint32 wait = opf_append_node(nodes, node, OPF_NODE_WAIT, state, selves[state]);
      g_array_index(nodes, OpfNode, wait).self = selves[state].weight;
    }
  }
}

static void open_bud(Grower *grower, const Bud *bud)
{
  GArray *buds = grower->next.buds;
  guint first_child = buds->len;
  OpfCost selves[OPF_N_THREAD_STATES] = {0};

  if (!bud->path && node_at(grower, bud->node)->total < bud->least) {
    node_at(grower, bud->node)->flags |= OPF_NODE_PRUNED;
    return;
  }
  g_array_set_size(grower->moved, 0);
  for (guint32 i = 0; i < bud->length; i++)
    move(grower, g_array_index(grower->level.walkers, Walker, bud->first + i), selves);
  write_selves(grower->nodes, grower->profile, bud->node, selves);
  deal_walkers(grower, bud);
  if (bud->path && buds->len > first_child)
    follow_path(grower, bud, &g_array_index(buds, Bud, first_child), buds->len - first_child);
}

static gboolean grow(Grower *grower, GCancellable *cancellable, GError **error)
{
  while (grower->level.buds->len > 0) {
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
      return FALSE;
    for (guint i = 0; i < grower->level.buds->len; i++)
      open_bud(grower, &g_array_index(grower->level.buds, Bud, i));

    Level done = grower->level;
    grower->level = grower->next;
    grower->next = (Level){g_array_set_size(done.buds, 0), g_array_set_size(done.walkers, 0)};
  }
  return TRUE;
}

GArray *opf_wide_nodes(const OpfFilter *filter, const char *const *zoom, double least_share,
                       GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = opf_profile_whole(filter->profile);
  g_auto(OpfJointSums) sums = opf_joint_sums(filter);
  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(OpfNode));
  g_autoptr(GArray) moved = g_array_new(FALSE, FALSE, sizeof(Walker));
  g_autofree guint32 *latest_node = g_new0(guint32, profile->n_functions);
  Grower grower = {profile,     &sums,       least_share, nodes,
                   level_new(), level_new(), moved,       latest_node};
  Bud root = {OPF_ROOT, 0, 1, zoom, least_share * filter->cost.weight};

  opf_append_node(nodes, OPF_NONE, OPF_NODE_ROOT, OPF_NONE, filter->cost);
  g_array_append_val(grower.level.buds, root);
  g_array_append_vals(grower.level.walkers, &(Walker){0, OPF_NONE, 0, sums.runs[1].first_joint}, 1);
  gboolean is_done = grow(&grower, cancellable, error);
  level_clear(&grower.level);
  level_clear(&grower.next);
  if (!is_done)
    return NULL;

  g_autofree guint32 *ranks = opf_rank_functions(profile);
  return opf_sort_nodes(nodes, ranks, NULL);
}
