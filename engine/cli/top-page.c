#include "config.h"

#include "cli/top-page.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/messages/amounts.h"
#include "present/sheets/cost-sheet.h"
#include "query/live/live-filter.h"

static void write_status(const OpfRecordStatus *status, FILE *stream)
{
  g_autofree char *elapsed = opf_format_duration((double)status->elapsed);
  g_autofree char *rate = opf_format_count(status->samples_per_second);
  g_autofree char *lost = opf_format_count((double)status->lost_samples);
  g_autofree char *size = g_format_size(status->size);

  /* Translators: the elapsed time, the rate, the number of lost samples and the capture's size. */
  fprintf(stream, _("%s elapsed, %s samples/s, %s lost, %s"), elapsed, rate, lost, size);
  if (status->paused || status->finishing)
    fprintf(stream, "  [%s]", status->finishing ? _("finishing") : _("paused"));
  fputc('\n', stream);
}

static void write_weight(const OpfFilter *filter, FILE *stream)
{
  g_autofree char *event = opf_text_plain(filter->event);
  g_autofree char *weight = opf_format_weight(filter->cost.weight, filter->unit);
  g_autofree char *from = opf_format_duration((double)filter->query->from);

  if (filter->query->from > 0)
    /* Translators: an event's name, its amount, and the time from which it is counted. */
    fprintf(stream, _("%s: %s, counted from %s"), event, weight, from);
  else
    fprintf(stream, _("%s: %s"), event, weight);
  fputc('\n', stream);
}

/* The names come last, and a terminal would cut them off behind these long columns. */
static void hide_other_names(OpfSheet *sheet)
{
  for (guint i = 1; i < sheet->columns->len; i++) {
    OpfSheetColumn *column = &g_array_index(sheet->columns, OpfSheetColumn, i);
    if (opf_sheet_column_is_text(column))
      column->audience = OPF_FOR_PROGRAMS;
  }
}

/* Takes `costs`. */
static void write_rows(OpfTopView *view, OpfCosts *costs, guint n_rows, FILE *stream)
{
  g_autoptr(OpfSheet) sheet = opf_cost_sheet_new(costs, view->by_total);
  g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);

  if (view->key == OPF_BY_LINE)
    hide_other_names(sheet);
  if (view->by_total)
    opf_sheet_sort(sheet, rows, opf_sheet_find_column(sheet, "total"), TRUE);
  view->first_row = MIN(view->first_row, rows->len - MIN(rows->len, n_rows));
  if (view->first_row > 0)
    g_array_remove_range(rows, 0, view->first_row);
  g_array_set_size(rows, MIN(rows->len, n_rows));
  opf_sheet_write_text(sheet, rows, stream);
}

static OpfCosts *add_up(const OpfTopView *view, const OpfProfile *profile)
{
  g_autoptr(OpfFilter) filter = opf_filter_new_live(view->memo, profile, view->query, NULL, NULL);

  if (!filter)
    return NULL;
  return view->key == OPF_BY_GROUP
             ? opf_costs_new_by_group(filter, OPF_SEPARATE_PROCESS, 0, NULL, NULL)
             : opf_costs_new(filter, view->key, 0, NULL, NULL);
}

void opf_top_write_page(OpfTopView *view, const OpfProfile *profile, const OpfRecordStatus *status,
                        guint n_rows, FILE *stream)
{
  g_autoptr(OpfCosts) costs = profile ? add_up(view, profile) : NULL;
  const OpfFilter *filter = costs ? costs->filter : NULL;

  write_status(status, stream);
  if (filter && *filter->event)
    write_weight(filter, stream);
  if (filter && filter->cost.samples > 0)
    write_rows(view, g_steal_pointer(&costs), n_rows, stream);
  else
    fprintf(stream, "%s\n", _("No samples so far"));
}
