/* The part of a top-down tree that is wide enough to be drawn, for a profile that was shortened. It
 * grows from the root, level by level, and never expands a stack further than that. */
#include "query/tree/buds.h"

#include "model/shortener.h"
#include "query/tree/joints.h"

/* A way through the stacks, which is at one location of one stack's last frame. */
typedef struct {
  guint32 place;          /* see joints.h */
  OpfLocationId location; /* OPF_NONE at the root */
  guint32 joint, end;     /* those of its run that are still to come */
} Walker;

/* Each bud has some of the walkers. */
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
  return (Level){g_array_new(FALSE, FALSE, sizeof(OpfBud)),
                 g_array_new(FALSE, FALSE, sizeof(Walker))};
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
static void deal_walkers(Grower *grower, const OpfBud *parent)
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
      g_array_append_vals(buds, &(OpfBud){*node, .least = parent->least}, 1);
    }
    OpfNode *child = node_at(grower, *node);
    child->total += grower->sums->totals[moved[i].joint].weight;
    child->samples += grower->sums->totals[moved[i].joint].samples;
    if (location->inlined_into == OPF_NONE)
      child->flags = 0;
    g_array_index(buds, OpfBud, first_bud + *node - first_node).length++;
  }
  for (guint32 i = first_bud, first = walkers->len; i < buds->len; i++) {
    OpfBud *bud = &g_array_index(buds, OpfBud, i);
    bud->first = first;
    first += bud->length;
    bud->length = 0;
  }
  g_array_set_size(walkers, walkers->len + grower->moved->len);
  for (guint i = 0; i < grower->moved->len; i++) {
    guint32 node = grower->latest_node[locations[moved[i].location].function];
    OpfBud *bud = &g_array_index(buds, OpfBud, first_bud + node - first_node);
    g_array_index(walkers, Walker, bud->first + bud->length++) = moved[i];
  }
}

static void open_bud(Grower *grower, const OpfBud *bud)
{
  GArray *buds = grower->next.buds;
  guint first_child = buds->len;
  OpfCost selves[OPF_N_THREAD_STATES] = {0};

  if (opf_bud_prune(bud, grower->nodes))
    return;
  g_array_set_size(grower->moved, 0);
  for (guint32 i = 0; i < bud->length; i++)
    move(grower, g_array_index(grower->level.walkers, Walker, bud->first + i), selves);
  opf_write_selves(grower->nodes, grower->profile, bud->node, selves);
  deal_walkers(grower, bud);
  if (buds->len > first_child)
    opf_buds_follow_path(&g_array_index(buds, OpfBud, first_child), buds->len - first_child, bud,
                         grower->nodes, grower->profile, grower->least_share);
}

static gboolean grow(Grower *grower, GCancellable *cancellable, GError **error)
{
  while (grower->level.buds->len > 0) {
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
      return FALSE;
    for (guint i = 0; i < grower->level.buds->len; i++)
      open_bud(grower, &g_array_index(grower->level.buds, OpfBud, i));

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
  OpfBud root = {OPF_ROOT, 0, 1, zoom, least_share * filter->cost.weight};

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
