#include "config.h"

#include "cli/table.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "cli/command.h"
#include "query/annotate/choice.h"

struct OpfCliTable {
  char *output, *order, *threshold, *included, *excluded;
  int limit, by_total;
  double least_share;
  GStrv included_names, excluded_names;
};

OpfCliTable *opf_cli_table_new(GOptionContext *context)
{
  OpfCliTable *table = g_new0(OpfCliTable, 1);
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &table->output, N_("Write to this file"),
       N_("FILE")},
      {"output-file", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &table->output},
      {"sort", 0, 0, G_OPTION_ARG_STRING, &table->order, N_("Go by self (default) or total cost"),
       N_("COST")},
      {"threshold", 't', 0, G_OPTION_ARG_FILENAME, &table->threshold,
       N_("Leave out what has less than this share"), N_("PERCENT")},
      {"limit", 'n', 0, G_OPTION_ARG_INT, &table->limit, N_("Show at most ROWS rows"), N_("ROWS")},
      {"include-symbols", 0, 0, G_OPTION_ARG_FILENAME, &table->included,
       N_("Show only these names, which may hold * and ?"), N_("NAME,…")},
      {"exclude-symbols", 0, 0, G_OPTION_ARG_FILENAME, &table->excluded,
       N_("Leave out these names"), N_("NAME,…")},
      {NULL},
  };

  table->limit = G_MAXINT;
  opf_cli_add_options(context, entries);
  return table;
}

void opf_cli_table_free(OpfCliTable *table)
{
  g_free(table->output);
  g_free(table->order);
  g_free(table->threshold);
  g_free(table->included);
  g_free(table->excluded);
  g_strfreev(table->included_names);
  g_strfreev(table->excluded_names);
  g_free(table);
}

/* In "operator<<" and "operator<=", nothing will close the sign at `at`. */
static gboolean is_operator_sign(const char *name, const char *at)
{
  const char *sign = at > name && at[-1] == '<' ? at - 1 : at;
  gsize length = strlen("operator");
  return (gsize)(sign - name) >= length && g_str_has_prefix(sign - length, "operator");
}

GStrv opf_cli_split_names(const char *list)
{
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  const char *start = list;
  guint depth = 0;

  for (const char *at = list; start; at++) {
    if (*at == '(' || (*at == '<' && !is_operator_sign(start, at))) {
      depth++;
    } else if ((*at == ')' || *at == '>') && depth > 0) {
      depth--;
    } else if (!*at || (*at == ',' && depth == 0)) {
      g_autofree char *name = g_strndup(start, (gsize)(at - start));
      g_strv_builder_add(names, g_strstrip(name));
      start = *at ? at + 1 : NULL;
    }
  }
  return g_strv_builder_end(names);
}

gboolean opf_cli_parse_threshold(const char *text, double *share, GError **error)
{
  char *end;

  if (!text)
    return TRUE;
  g_autofree char *plain = g_strdelimit(g_strdup(text), ",", '.');
  double percent = g_ascii_strtod(plain, &end);
  if (end == plain || (*end && !g_str_equal(end, "%")) || !(percent >= 0 && percent <= 100))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("--threshold takes a percentage from 0 to 100, and not “%s”"), text);
  *share = percent / 100;
  return TRUE;
}

gboolean opf_cli_table_check(OpfCliTable *table, GError **error)
{
  static const char *const orders[] = {"self", "total", NULL};

  table->by_total = opf_cli_choice("--sort", table->order, orders, error);
  if (table->by_total < 0)
    return FALSE;
  if (table->limit < 0)
    return opf_fail(error, OPF_ERROR_USAGE, _("--limit cannot be negative"));
  if (!opf_cli_parse_threshold(table->threshold, &table->least_share, error))
    return FALSE;
  table->included_names = table->included ? opf_cli_split_names(table->included) : NULL;
  table->excluded_names = table->excluded ? opf_cli_split_names(table->excluded) : NULL;
  return TRUE;
}

gboolean opf_cli_table_is_by_total(const OpfCliTable *table)
{
  return table->by_total;
}

static gboolean keeps(const OpfCliTable *table, const char *name, double weight, double whole)
{
  return fabs(weight) >= table->least_share * fabs(whole) &&
         (!table->included_names ||
          opf_name_is_listed((const char *const *)table->included_names, name)) &&
         !opf_name_is_listed((const char *const *)table->excluded_names, name);
}

static GArray *choose_rows(const OpfCliTable *table, const OpfSheet *sheet, guint column)
{
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint32));

  for (guint32 row = 0; row < sheet->n_rows; row++)
    if (keeps(table, opf_sheet_get(sheet, row, 0).text, opf_sheet_get(sheet, row, column).number,
              opf_sheet_column(sheet, column)->whole))
      g_array_append_val(rows, row);
  return rows;
}

GArray *opf_cli_table_rows(const OpfCliTable *table, const OpfSheet *sheet, guint column)
{
  GArray *rows = choose_rows(table, sheet, column);

  opf_sheet_sort(sheet, rows, column, TRUE);
  return g_array_set_size(rows, MIN(rows->len, (guint)table->limit));
}

GArray *opf_cli_table_rows_in_order(const OpfCliTable *table, const OpfSheet *sheet, guint column)
{
  GArray *rows = choose_rows(table, sheet, column);
  return g_array_set_size(rows, MIN(rows->len, (guint)table->limit));
}

const char *opf_cli_table_output(const OpfCliTable *table)
{
  return table->output;
}
