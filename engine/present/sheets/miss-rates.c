#include "present/sheets/miss-rates.h"

#include <math.h>

#include "events/simulated.h"
#include "present/messages/amounts.h"

struct OpfMissRates {
  const OpfCosts *costs;
  GArray *cells; /* of OpfSheetValue, one rate after another */
  guint n_rates;
  GStringChunk *texts;
};

OpfMissRates *opf_miss_rates_new(const OpfCosts *costs)
{
  OpfMissRates rates = {costs, g_array_new(FALSE, FALSE, sizeof(OpfSheetValue)), 0,
                        g_string_chunk_new(1024)};
  return g_memdup2(&rates, sizeof rates);
}

void opf_miss_rates_free(OpfMissRates *rates)
{
  g_array_unref(rates->cells);
  g_string_chunk_free(rates->texts);
  g_free(rates);
}

/* Sets `column` to NULL for the event of the rows themselves. */
static gboolean find_event(const OpfCosts *costs, const char *event, const OpfCostColumn **column)
{
  *column = NULL;
  for (guint32 i = 0; i < costs->n_columns; i++)
    if (g_str_equal(costs->columns[i].name, event))
      *column = &costs->columns[i];
  return *column || g_str_equal(costs->filter->event, event);
}

static double weight_of(const OpfCosts *costs, const OpfCostColumn *column, guint32 row,
                        gboolean is_total)
{
  OpfCostEntry entry =
      column ? opf_cost_column_get(column, row)
             : (OpfCostEntry){row, costs->rows[row].self.weight, costs->rows[row].total.weight};
  return is_total ? entry.total : entry.self;
}

guint opf_miss_rates_add(OpfMissRates *rates, const char *event, gboolean of_totals)
{
  const OpfCosts *costs = rates->costs;
  const OpfSimulatedEvent *simulated = opf_simulated_event(event);
  const OpfCostColumn *misses, *base;

  if (!simulated || !simulated->base || !find_event(costs, event, &misses) ||
      !find_event(costs, simulated->base, &base))
    return OPF_NONE;
  for (guint32 row = 0; row < costs->n_rows; row++) {
    double whole = weight_of(costs, base, row, of_totals);
    OpfSheetValue cell = {.number = NAN};
    if (whole > 0) {
      cell.number = fmin(weight_of(costs, misses, row, of_totals) / whole, 1);
      g_autofree char *text = opf_format_share(cell.number, 1);
      cell.text = g_string_chunk_insert_const(rates->texts, text);
    }
    g_array_append_val(rates->cells, cell);
  }
  return rates->n_rates++;
}

OpfSheetValue opf_miss_rates_get(const OpfMissRates *rates, guint rate, guint32 row)
{
  return g_array_index(rates->cells, OpfSheetValue, (gsize)rate * rates->costs->n_rows + row);
}
