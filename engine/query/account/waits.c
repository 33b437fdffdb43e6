#include "query/account/waits.h"

#include <stdlib.h>
#include <string.h>

#include "model/own-code.h"
#include "query/account/ballot.h"
#include "query/account/holders.h"
#include "query/work.h"

/* Of the run's length. */
#define NOTABLE_SHARE 0.02

typedef struct {
  const OpfRunAccount *account;
  GArray *rows;        /* of OpfWait */
  GHashTable *indexes; /* of the rows, plus one, by key_of() */
  OpfBallot *sites, *threads, *holders, *takers;
  OpfIdMap rows_by_stack;
} Grouping;

static void grouping_clear(Grouping *grouping)
{
  g_array_unref(grouping->rows);
  g_hash_table_unref(grouping->indexes);
  opf_ballot_free(grouping->sites);
  opf_ballot_free(grouping->threads);
  opf_ballot_free(grouping->holders);
  opf_ballot_free(grouping->takers);
  opf_id_map_clear(&grouping->rows_by_stack);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grouping, grouping_clear)

/* What tells a cell's row from the others. */
static char *key_of(const OpfProfile *profile, const OpfWaitCell *cell, const OpfCause *cause,
                    OpfLocationId site)
{
  OpfProcessId process =
      cell->thread == OPF_NONE ? OPF_NONE : profile->threads[cell->thread].process;
  guint kind = cell->cause_kind * OPF_N_ACCOUNT_PARTS + cell->part;

  if (cell->cause_kind == OPF_CAUSE_PREEMPTED)
    return g_strdup_printf("%u", kind);
  if (cause && *cause->name)
    return g_strdup_printf("%u name %s", kind, cause->name);
  if (cause && cause->address && cell->cause_kind == OPF_CAUSE_LOCK)
    return g_strdup_printf("%u address %u %" G_GUINT64_FORMAT, kind, process, cause->address);
  if (site != OPF_NONE || process == OPF_NONE)
    return g_strdup_printf("%u site %u", kind, site);
  return g_strdup_printf("%u program %s", kind, profile->processes[process].name);
}

static OpfLocationId own_site(const OpfProfile *profile, OpfLocationId site)
{
  return site != OPF_NONE && opf_function_is_own(profile, profile->locations[site].function)
             ? site
             : OPF_NONE;
}

static void add_cell(Grouping *grouping, const OpfWaitCell *cell)
{
  const OpfFilter *filter = grouping->account->filter;
  const OpfCause *cause = cell->cause_kind == OPF_CAUSE_PREEMPTED
                              ? NULL
                              : opf_stack_cause(grouping->account->parts, cell->stack);
  OpfLocationId site = own_site(filter->profile, cell->kind.site);
  g_autofree char *key = key_of(filter->profile, cell, cause, site);
  guint32 row = GPOINTER_TO_UINT(g_hash_table_lookup(grouping->indexes, key)) - 1;

  if (row == OPF_NONE) {
    OpfWait wait = {cell->cause_kind, cell->part, cause ? cause->name : ""};
    row = grouping->rows->len;
    g_array_append_val(grouping->rows, wait);
    g_hash_table_insert(grouping->indexes, g_steal_pointer(&key), GUINT_TO_POINTER(row + 1));
  }
  OpfWait *wait = &g_array_index(grouping->rows, OpfWait, row);
  opf_cost_add(&wait->cost, cell->cost);
  wait->explained += cell->explained;
  opf_ballot_add(grouping->sites, row, site, cell->cost.weight);
  opf_ballot_add(grouping->threads, row, cell->thread, cell->cost.weight);
  if (site != OPF_NONE)
    opf_ballot_add(grouping->takers, row, filter->profile->locations[site].function, 1);
  if (cause && cause->thread != OPF_NONE) {
    opf_ballot_add(grouping->holders, row, cause->thread, cell->cost.weight);
    opf_id_map_set(&grouping->rows_by_stack, cell->stack, row);
  }
}

static int compare_waits(const void *a, const void *b)
{
  const OpfWait *first = a, *second = b;
  int order = (first->part == OPF_ACCOUNT_IDLE) - (second->part == OPF_ACCOUNT_IDLE);

  if (order == 0)
    order = (first->explained < second->explained) - (first->explained > second->explained);
  if (order == 0)
    order = (first->cost.weight < second->cost.weight) - (first->cost.weight > second->cost.weight);
  return order != 0 ? order : strcmp(first->name, second->name);
}

OpfWaits *opf_waits_new(const OpfRunAccount *account, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfWaits) waits = g_atomic_rc_box_new0(OpfWaits);

  waits->account = opf_run_account_ref(account);
  if (account->waits->len == 0)
    return g_steal_pointer(&waits);

  g_auto(Grouping) grouping = {
      .account = account,
      .rows = g_array_new(FALSE, FALSE, sizeof(OpfWait)),
      .indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
      .sites = opf_ballot_new(),
      .threads = opf_ballot_new(),
      .holders = opf_ballot_new(),
      .takers = opf_ballot_new(),
  };
  for (guint i = 0; i < account->waits->len; i++) {
    if (opf_should_stop(i, cancellable, error))
      return NULL;
    add_cell(&grouping, &g_array_index(account->waits, OpfWaitCell, i));
  }
  waits->n_rows = grouping.rows->len;
  waits->rows = g_array_steal(grouping.rows, NULL);
  for (guint32 row = 0; row < waits->n_rows; row++) {
    OpfWait *wait = &waits->rows[row];
    wait->site = opf_ballot_winner(grouping.sites, row).candidate;
    wait->site_weight = opf_ballot_winner(grouping.sites, row).weight;
    wait->thread = opf_ballot_winner(grouping.threads, row).candidate;
    wait->holder = opf_ballot_winner(grouping.holders, row).candidate;
    wait->holder_site = OPF_NONE;
  }
  if (!opf_find_holder_sites(waits, &grouping.rows_by_stack,
                             &(OpfWaiters){grouping.takers, grouping.threads}, cancellable, error))
    return NULL;
  qsort(waits->rows, waits->n_rows, sizeof(OpfWait), compare_waits);
  return g_steal_pointer(&waits);
}

OpfWaits *opf_waits_ref(const OpfWaits *waits)
{
  return g_atomic_rc_box_acquire((OpfWaits *)waits);
}

static void clear_waits(gpointer data)
{
  OpfWaits *waits = data;

  g_free(waits->rows);
  opf_run_account_unref(waits->account);
}

void opf_waits_unref(OpfWaits *waits)
{
  g_atomic_rc_box_release_full(waits, clear_waits);
}

gboolean opf_wait_is_handed_on(const OpfWait *wait)
{
  return (wait->cause_kind == OPF_CAUSE_THREAD || wait->cause_kind == OPF_CAUSE_CHILD) &&
         wait->explained < wait->cost.weight / 2;
}

gboolean opf_waits_are_notable(const OpfWaits *waits)
{
  const OpfRunAccount *account = waits->account;
  double waited = 0;

  for (guint32 row = 0; row < waits->n_rows; row++) {
    const OpfWait *wait = &waits->rows[row];
    if (wait->part != OPF_ACCOUNT_WAITING || opf_wait_is_handed_on(wait))
      continue;
    waited += wait->cause_kind == OPF_CAUSE_LOCK || !account->is_wall_clock ? wait->cost.weight
                                                                            : wait->explained;
  }
  return waited > NOTABLE_SHARE * account->run.total;
}

const char *opf_wait_kind_name(const OpfWait *wait)
{
  static const char *const names[OPF_N_CAUSE_KINDS] = {
      [OPF_CAUSE_PREEMPTED] = "preempted", [OPF_CAUSE_LOCK] = "lock",
      [OPF_CAUSE_CONDITION] = "lock",      [OPF_CAUSE_THREAD] = "child",
      [OPF_CAUSE_CHILD] = "child",         [OPF_CAUSE_FILE] = "file",
      [OPF_CAUSE_PIPE] = "pipe",           [OPF_CAUSE_SOCKET] = "socket",
      [OPF_CAUSE_SLEEP] = "sleep",
  };
  if (wait->part == OPF_ACCOUNT_IDLE)
    return "idle";
  return names[wait->cause_kind] ? names[wait->cause_kind] : "other";
}
