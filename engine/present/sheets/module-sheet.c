#include "config.h"

#include "present/sheets/module-sheet.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/messages/amounts.h"
#include "present/messages/wordings.h"
#include "present/sheets/grid.h"
#include "query/names.h"

static void append_line(GString *text, const char *format, const char *value)
{
  g_autofree char *plain = opf_text_brief(value);

  if (!*value)
    return;
  if (text->len > 0)
    g_string_append_c(text, '\n');
  g_string_append_printf(text, format, plain);
}

char *opf_module_details(const OpfModule *module)
{
  GString *text = g_string_new(NULL);

  if (g_str_equal(module->symbols_path, module->lines_path)) {
    append_line(text, _("Symbols and lines are from %s"), module->symbols_path);
  } else {
    append_line(text, _("Symbols are from %s"), module->symbols_path);
    append_line(text, _("Lines are from %s"), module->lines_path);
  }
  g_autofree char *problem = opf_message_text(module->problem);
  append_line(text, "%s", problem);
  return g_string_free(text, FALSE);
}

static const char *presence_of(const OpfModule *module, OpfModuleFlags flag)
{
  if (module->flags & flag)
    return C_("symbols, lines or unwind tables", "Found");
  /* The kernel and generated code are unwound by other means. */
  if (!(module->flags & OPF_MODULE_EXAMINED) ||
      (flag == OPF_MODULE_HAS_UNWIND && module->kind != OPF_MODULE_BINARY))
    return "—";
  return C_("symbols, lines or unwind tables", "Missing");
}

static void add_row(OpfSheet *sheet, const OpfFilter *filter, OpfModuleId id, double weight)
{
  const OpfModule *module = &filter->profile->modules[id];

  opf_grid_add_text(sheet, opf_module_name(filter->profile, id));
  opf_grid_take_figure(sheet, opf_format_share(weight, filter->cost.weight), weight);
  opf_grid_add_number(sheet, (module->flags & OPF_MODULE_OWN) != 0);
  opf_grid_add_text(sheet, presence_of(module, OPF_MODULE_HAS_SYMBOLS));
  opf_grid_add_text(sheet, presence_of(module, OPF_MODULE_HAS_LINES));
  opf_grid_add_text(sheet, presence_of(module, OPF_MODULE_HAS_UNWIND));
  opf_grid_add_text(sheet, module->build_id);
  opf_grid_add_text(sheet, module->path);
  opf_grid_add_number(sheet, id);
}

OpfSheet *opf_module_sheet_new(const OpfCosts *costs)
{
  const OpfFilter *filter = costs->filter;
  g_autofree double *weights = g_new0(double, filter->profile->n_modules);
  OpfSheet *sheet = opf_grid_new();

  opf_grid_add_column(sheet, "name", _("Module"), OPF_SHEET_TEXT);
  opf_sheet_add_column(sheet, (OpfSheetColumn){"self", _("Self"), OPF_SHEET_FIGURE, OPF_FOR_ALL,
                                               .whole = filter->cost.weight});
  opf_grid_add_column(sheet, "own", _("Own Code"), OPF_SHEET_BOOLEAN);
  opf_grid_add_column(sheet, "symbols", _("Symbols"), OPF_SHEET_TEXT);
  opf_grid_add_column(sheet, "lines", _("Lines"), OPF_SHEET_TEXT);
  opf_grid_add_column(sheet, "unwind", _("Unwind Tables"), OPF_SHEET_TEXT);
  opf_grid_add_column(sheet, "build_id", _("Build ID"), OPF_SHEET_NOTE);
  opf_grid_add_column(sheet, "path", NULL, OPF_SHEET_TEXT);
  opf_sheet_add_column(sheet, (OpfSheetColumn){"id", .kind = OPF_SHEET_INTEGER});

  for (guint32 row = 0; row < costs->n_rows; row++)
    if (opf_costs_module(costs, row) != OPF_NONE)
      weights[opf_costs_module(costs, row)] = costs->rows[row].self.weight;
  for (OpfModuleId id = 0; id < filter->profile->n_modules; id++)
    if (*filter->profile->modules[id].path)
      add_row(sheet, filter, id, weights[id]);
  return sheet;
}

OpfModuleId opf_module_sheet_module(const OpfSheet *sheet, guint32 row)
{
  return (OpfModuleId)opf_sheet_get(sheet, row, opf_sheet_find_column(sheet, "id")).number;
}

double opf_module_sheet_weight(const OpfSheet *sheet, guint32 row)
{
  return opf_sheet_get(sheet, row, opf_sheet_find_column(sheet, "self")).number;
}
