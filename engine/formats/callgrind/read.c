#include "formats/callgrind/callgrind.h"

#include "base/lines.h"
#include "formats/callgrind/loader.h"
#include "formats/callgrind/parse.h"

/* A header has a dozen lines, and a few more if the command has line breaks. */
#define MOST_HEADER_LINES 200

static gboolean starts_header(const char *line)
{
  static const char *const keys[] = {
      "version:", "creator:", "pid:", "cmd:", "part:", "thread:", "desc:", "positions:", "event:"};

  for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
    if (g_str_has_prefix(line, keys[i]))
      return TRUE;
  return FALSE;
}

gboolean opf_callgrind_recognise(const guint8 *start, gsize size)
{
  g_auto(OpfLines) lines = opf_lines(start, size);
  gboolean has_command = FALSE, has_events = FALSE;

  while (opf_lines_next(&lines) && lines.is_text && lines.number < MOST_HEADER_LINES) {
    const char *line = g_strchug(lines.line->str);
    if (g_str_equal(line, "# callgrind format") || g_str_has_prefix(line, "desc: I1 cache:") ||
        (has_events && g_str_has_prefix(line, "fn=")))
      return TRUE;
    has_command |= g_str_has_prefix(line, "cmd:");
    has_events |= g_str_has_prefix(line, "events:");
    if (*line && *line != '#' && !starts_header(line) && !has_command && !has_events)
      return FALSE;
  }
  return FALSE;
}

static OpfRunId add_run(OpfBuilder *builder, const OpfCallgrindDump *dump)
{
  const OpfCallgrindTask *task = dump->tasks->len > 0 ? dump->tasks->pdata[0] : NULL;
  g_autofree char *caches =
      g_strstrip(g_strjoin(" ", dump->caches[0], dump->caches[1], dump->caches[2], NULL));

  return opf_builder_add(
      builder, OPF_TABLE_RUNS,
      &(OpfRun){.command = task ? task->command : NULL, .simulated_caches = caches});
}

static gboolean has_simulated_event(const OpfBuilder *builder)
{
  for (OpfEventId id = 0; id < opf_builder_length(builder, OPF_TABLE_EVENTS); id++)
    if (((const OpfEvent *)opf_builder_row(builder, OPF_TABLE_EVENTS, id))->flags &
        OPF_EVENT_SIMULATED)
      return TRUE;
  return FALSE;
}

OpfProfile *opf_callgrind_read(OpfImport *import, GError **error)
{
  g_autoptr(OpfCallgrindDump) dump = opf_callgrind_dump_new();

  if (!opf_callgrind_parse(import, dump, TRUE, error))
    return NULL;
  if (dump->columns->len == 0)
    opf_import_damaged_at(import, import->data + import->size, OPF_MESSAGE("breaks-off"));
  g_autoptr(OpfCallgrindLoader) loader =
      opf_callgrind_loader_new(import, (OpfCallgrindSource){add_run(import->builder, dump)});
  if (!opf_callgrind_loader_add(loader, dump, error))
    return NULL;
  opf_callgrind_loader_finish(loader);
  if (has_simulated_event(import->builder))
    opf_builder_warn(import->builder, NULL, "simulated/file");
  if (dump->has_negative_costs)
    opf_builder_warn(import->builder, NULL, "negative-weights");
  return opf_import_finish(import, error);
}
