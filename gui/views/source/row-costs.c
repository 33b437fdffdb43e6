#include "config.h"

#include "views/source/row-costs.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "events/simulated.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"

/* A hot row has at least this part of the heaviest row's total. */
#define HOT_PART 0.01

static int compare_rows(gconstpointer first, gconstpointer second)
{
  const OpfRowCost *a = first, *b = second;
  return (a->row > b->row) - (a->row < b->row);
}

static int compare_heat(gconstpointer first, gconstpointer second)
{
  const OpfRowCost *a = first, *b = second;
  return opf_site_cost_compare(a->costs[0], b->costs[0]);
}

/* Takes `rows`. */
static OpfRowCosts *row_costs_new(GPtrArray *events, GArray *rows)
{
  OpfRowCosts *costs = g_new(OpfRowCosts, 1);
  double heaviest = 0;

  *costs = (OpfRowCosts){g_ptr_array_ref(events), rows};
  costs->hot = g_array_new(FALSE, FALSE, sizeof(OpfRowCost));
  g_array_sort(rows, compare_rows);
  for (guint i = 0; i < rows->len; i++)
    heaviest = MAX(heaviest, g_array_index(rows, OpfRowCost, i).costs[0].total);
  for (guint i = 0; i < rows->len; i++) {
    const OpfRowCost *row = &g_array_index(rows, OpfRowCost, i);
    if (row->costs[0].total > 0 && row->costs[0].total >= heaviest * HOT_PART)
      g_array_append_vals(costs->hot, row, 1);
  }
  g_array_sort(costs->hot, compare_heat);
  return costs;
}

OpfRowCosts *opf_row_costs_for_file(GPtrArray *events, OpfFileId file)
{
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(OpfRowCost));
  g_auto(OpfIdMap) indexes = {0};

  for (guint event = 0; event < events->len; event++) {
    guint n_lines;
    const OpfLineCost *lines = opf_site_costs_of_file(events->pdata[event], file, &n_lines);
    for (guint i = 0; i < n_lines; i++) {
      if (opf_id_map_get(&indexes, lines[i].line) == OPF_NONE) {
        opf_id_map_set(&indexes, lines[i].line, rows->len);
        g_array_append_vals(rows, &(OpfRowCost){lines[i].line - 1}, 1);
      }
      g_array_index(rows, OpfRowCost, opf_id_map_get(&indexes, lines[i].line)).costs[event] =
          lines[i].cost;
    }
  }
  return row_costs_new(events, rows);
}

OpfRowCosts *opf_row_costs_for_listing(GPtrArray *events, const OpfListing *listing)
{
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(OpfRowCost));

  for (guint32 i = 0; i < listing->n_rows; i++) {
    const OpfInstruction *instruction = listing->rows[i].instruction;
    OpfRowCost row = {i};
    gboolean has_cost = FALSE;
    for (guint event = 0; event < events->len; event++) {
      row.costs[event] = opf_site_costs_of_code(events->pdata[event], listing->module,
                                                instruction->address, instruction->size);
      has_cost |= row.costs[event].total > 0;
    }
    if (has_cost)
      g_array_append_val(rows, row);
  }
  return row_costs_new(events, rows);
}

void opf_row_costs_free(OpfRowCosts *costs)
{
  g_ptr_array_unref(costs->events);
  g_array_unref(costs->rows);
  g_array_unref(costs->hot);
  g_free(costs);
}

const OpfRowCost *opf_row_costs_find(const OpfRowCosts *costs, guint32 row)
{
  guint index;

  if (!costs || !g_array_binary_search(costs->rows, &(OpfRowCost){row}, compare_rows, &index))
    return NULL;
  return &g_array_index(costs->rows, OpfRowCost, index);
}

guint32 opf_row_costs_step(const OpfRowCosts *costs, guint32 row, gboolean backward)
{
  guint n_hot = costs ? costs->hot->len : 0, next = 0;

  for (guint i = 0; i < n_hot; i++)
    if (g_array_index(costs->hot, OpfRowCost, i).row == row)
      next = (i + (backward ? n_hot - 1 : 1)) % n_hot;
  return n_hot > 0 ? g_array_index(costs->hot, OpfRowCost, next).row : OPF_NONE;
}

double opf_row_costs_whole(const OpfRowCosts *costs, guint event)
{
  return ((const OpfSiteCosts *)costs->events->pdata[event])->filter->cost.weight;
}

/* The events start with the misses and their base, if those are what is shown. */
static void append_miss_rate(GString *text, const OpfRowCosts *costs, const OpfRowCost *row)
{
  const OpfSiteCosts *const *events = (const OpfSiteCosts *const *)costs->events->pdata;
  const OpfSimulatedEvent *misses = opf_simulated_event(events[0]->filter->event);

  if (!misses || costs->events->len < 2 || g_strcmp0(misses->base, events[1]->filter->event) != 0 ||
      row->costs[1].total <= 0)
    return;
  g_autofree char *rate = opf_format_share(row->costs[0].total, row->costs[1].total);
  /* Translators: the costs of a line follow this sentence. %s is a percentage. */
  g_string_append_printf(text, _("Miss rate %s."), rate);
  g_string_append_c(text, ' ');
}

char *opf_row_costs_describe(const OpfRowCosts *costs, const OpfRowCost *row, guint n_events)
{
  GString *text = g_string_new(NULL);

  append_miss_rate(text, costs, row);
  for (guint event = 0; event < MIN(n_events, costs->events->len); event++) {
    const OpfFilter *filter = ((const OpfSiteCosts *)costs->events->pdata[event])->filter;
    OpfSiteCost cost = row->costs[event];
    g_autofree char *name = opf_text_plain(opf_event_title(filter->event));
    g_autofree char *total = opf_format_cost(filter, cost.total);
    g_autofree char *total_share = opf_format_share(cost.total, filter->cost.weight);
    g_autofree char *self = opf_format_cost(filter, cost.self);
    g_autofree char *self_share = opf_format_share(cost.self, filter->cost.weight);

    if (event > 0)
      g_string_append_c(text, '\n');
    g_string_append_printf(text, _("%s: total %s (%s), self %s (%s)"), name, total, total_share,
                           self, self_share);
  }
  return g_string_free(text, FALSE);
}

double opf_row_costs_glow(const OpfRowCosts *costs, const OpfRowCost *row)
{
  double whole = opf_row_costs_whole(costs, 0);
  return whole > 0 ? sqrt(CLAMP(row->costs[0].heat / whole, 0, 1)) : 0;
}
