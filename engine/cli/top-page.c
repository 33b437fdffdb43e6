#include "config.h"

#include "cli/top-page.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "base/units.h"
#include "query/names.h"

#define SHARE_COLUMNS 8
#define MODULE_COLUMNS 20

typedef struct {
  guint32 index; /* among the costs' rows or the groups */
  double self, total;
} Row;

typedef struct {
  OpfTopView *view;
  GString *text;
  guint n_rows;
  double weight;
} Page;

static void append_status(GString *text, const OpfRecordStatus *status)
{
  g_autofree char *elapsed = opf_format_duration((double)status->elapsed);
  g_autofree char *rate = opf_format_count(status->samples_per_second);
  g_autofree char *lost = opf_format_count((double)status->lost_samples);
  g_autofree char *size = g_format_size(status->size);

  /* Translators: the elapsed time, the rate, the number of lost samples and the capture's size. */
  g_string_append_printf(text, _("%s elapsed, %s samples/s, %s lost, %s"), elapsed, rate, lost,
                         size);
  if (status->paused || status->finishing)
    g_string_append_printf(text, "  [%s]", status->finishing ? _("finishing") : _("paused"));
  g_string_append_c(text, '\n');
}

static void append_padding(GString *text, const char *cell, gsize columns)
{
  g_string_append_printf(text, "%*s", (int)(columns - MIN(columns, opf_text_width(cell))), "");
}

/* `total` and `module` are NULL in a table without them. */
static void append_line(GString *text, const char *self, const char *total, const char *module,
                        const char *name)
{
  const char *const shares[] = {self, total, NULL};

  for (guint i = 0; shares[i]; i++) {
    append_padding(text, shares[i], SHARE_COLUMNS);
    g_string_append(text, shares[i]);
  }
  if (module) {
    g_autofree char *plain = opf_text_plain(module);
    g_autofree char *cut =
        g_utf8_substring(plain, 0, MIN(g_utf8_strlen(plain, -1), MODULE_COLUMNS));
    g_string_append_printf(text, "  %s", cut);
    append_padding(text, cut, MODULE_COLUMNS);
  }
  g_autofree char *plain_name = opf_text_plain(name);
  g_string_append_printf(text, "  %s\n", plain_name);
}

static int compare_totals(const void *a, const void *b)
{
  double first = ((const Row *)a)->total, second = ((const Row *)b)->total;
  return (first < second) - (first > second);
}

/* Leaves the rows that the page has room for. */
static void scroll(Page *page, GArray *rows)
{
  guint *first = &page->view->first_row;

  *first = MIN(*first, rows->len - MIN(rows->len, page->n_rows));
  if (*first > 0)
    g_array_remove_range(rows, 0, *first);
  g_array_set_size(rows, MIN(rows->len, page->n_rows));
}

static void append_processes(Page *page, const OpfFilter *filter)
{
  g_autoptr(OpfGroups) groups = opf_groups_new(filter, OPF_SEPARATE_PROCESS, NULL, NULL);
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));

  for (guint32 i = 0; groups && i < groups->n_groups; i++)
    g_array_append_vals(rows, &(Row){i, .total = groups->groups[i].cost.weight}, 1);
  g_array_sort(rows, compare_totals);
  scroll(page, rows);

  append_line(page->text, _("Total"), NULL, NULL, _("Process"));
  for (guint i = 0; i < rows->len; i++) {
    const Row *row = &g_array_index(rows, Row, i);
    g_autofree char *share = opf_format_share(row->total, page->weight);
    append_line(page->text, share, NULL, NULL, groups->groups[row->index].title);
  }
}

static void append_cost(Page *page, const OpfCosts *costs, const Row *row)
{
  g_autofree char *self = opf_format_share(row->self, page->weight);
  g_autofree char *total = opf_format_share(row->total, page->weight);
  g_autofree char *name = opf_costs_name(costs, row->index);
  g_autofree char *short_name = costs->key == OPF_BY_FUNCTION ? opf_display_name(name) : NULL;
  OpfModuleId module = opf_costs_module(costs, row->index);
  const char *module_name =
      module == OPF_NONE ? "" : opf_module_name(costs->filter->profile, module);

  append_line(page->text, self, total, costs->key == OPF_BY_MODULE ? NULL : module_name,
              short_name ? short_name : name);
}

static void append_costs(Page *page, const OpfFilter *filter)
{
  OpfCostKey key = page->view->key;
  g_autoptr(OpfCosts) costs = opf_costs_new(filter, key, 0, NULL, NULL);
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));

  for (guint32 i = 0; costs && i < costs->n_rows; i++)
    g_array_append_vals(rows, &(Row){i, costs->rows[i].self.weight, costs->rows[i].total.weight},
                        1);
  if (page->view->by_total)
    g_array_sort(rows, compare_totals);
  scroll(page, rows);

  if (key == OPF_BY_MODULE)
    append_line(page->text, _("Self"), _("Total"), NULL, _("Module"));
  else
    append_line(page->text, _("Self"), _("Total"), _("Module"),
                key == OPF_BY_LINE ? _("Line") : _("Function"));
  for (guint i = 0; i < rows->len; i++)
    append_cost(page, costs, &g_array_index(rows, Row, i));
}

static void append_weight(GString *text, const OpfFilter *filter)
{
  g_autofree char *event = opf_text_plain(filter->event);
  g_autofree char *weight = opf_format_weight(filter->cost.weight, filter->unit);
  g_autofree char *from = opf_format_duration((double)filter->query->from);

  if (filter->query->from > 0)
    /* Translators: an event's name, its amount, and the time from which it is counted. */
    g_string_append_printf(text, _("%s: %s, counted from %s"), event, weight, from);
  else
    g_string_append_printf(text, "%s: %s", event, weight);
  g_string_append_c(text, '\n');
}

char *opf_top_page(OpfTopView *view, const OpfProfile *profile, const OpfRecordStatus *status,
                   guint n_rows)
{
  g_autoptr(OpfFilter) filter = profile ? opf_filter_new(profile, view->query, NULL, NULL) : NULL;
  Page page = {view, g_string_new(NULL), n_rows, filter ? filter->cost.weight : 0};

  append_status(page.text, status);
  if (page.weight == 0) {
    g_string_append_printf(page.text, "%s\n", _("No samples so far"));
    return g_string_free(page.text, FALSE);
  }
  append_weight(page.text, filter);
  if (view->query->separation == OPF_SEPARATE_PROCESS)
    append_processes(&page, filter);
  else
    append_costs(&page, filter);
  return g_string_free(page.text, FALSE);
}
