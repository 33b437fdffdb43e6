#include "config.h"

#include "formats/export.h"

#include <glib/gi18n.h>

#include "base/output.h"
#include "formats/callgrind/callgrind.h"
#include "formats/folded/folded.h"
#include "formats/gmon/gmon.h"
#include "formats/html/html.h"
#include "formats/opflame/opflame.h"
#include "formats/pprof/pprof.h"
#include "formats/speedscope/speedscope.h"
#include "formats/svg/svg.h"

const OpfExportFormat opf_export_formats[] = {
    {"opflame", N_("Opflame capture"), ".opflame", OPF_MODE_PRIVATE, TRUE, opf_opflame_write},
    {"folded", N_("Folded stacks"), ".folded", OPF_MODE_SHARED, FALSE, opf_folded_write},
    {"svg", N_("Interactive flame graph"), ".svg", OPF_MODE_SHARED, FALSE, opf_svg_write},
    {"pprof", N_("pprof, for Go, Parca and Pyroscope"), ".pb.gz", OPF_MODE_SHARED, TRUE,
     opf_pprof_write},
    {"speedscope", N_("speedscope"), ".speedscope.json", OPF_MODE_SHARED, FALSE,
     opf_speedscope_write},
    {"callgrind", N_("Callgrind, for KCachegrind"), ".callgrind", OPF_MODE_SHARED, FALSE,
     opf_callgrind_write},
    {"gmon", N_("gmon.out, for gprof"), ".out", OPF_MODE_SHARED, TRUE, opf_gmon_write},
    {"html", N_("Report to read or hand in"), ".html", OPF_MODE_SHARED, FALSE, opf_html_write},
    {NULL},
};

const OpfExportFormat *opf_export_format_named(const char *name)
{
  for (const OpfExportFormat *format = opf_export_formats; format->name; format++)
    if (g_str_equal(name, format->name))
      return format;
  return NULL;
}

const OpfExportFormat *opf_export_format_for_path(const char *path)
{
  g_autofree char *lower = g_ascii_strdown(path, -1);

  /* The last part of an extension is enough: ".json" for ".speedscope.json". */
  for (const OpfExportFormat *format = opf_export_formats; format->name; format++)
    if (g_str_has_suffix(lower, strrchr(format->extension, '.')))
      return format;
  return NULL;
}

gboolean opf_export(const OpfExport *request, const OpfExportFormat *format, const char *path,
                    GError **error)
{
  g_autoptr(OpfOutput) output = opf_output_open(path, format->mode, error);

  return output && format->write(request, opf_output_stream(output), error) &&
         !g_cancellable_set_error_if_cancelled(request->cancellable, error) &&
         opf_output_commit(output, error);
}
