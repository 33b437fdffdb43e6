#include "config.h"

#include "formats/export.h"

#include <glib/gi18n.h>

#include "base/output.h"
#include "capture/replace.h"
#include "capture/writer.h"
#include "formats/callgrind/callgrind.h"
#include "formats/firefox/firefox.h"
#include "formats/folded/folded.h"
#include "formats/gmon/gmon.h"
#include "formats/pprof/pprof.h"
#include "formats/speedscope/speedscope.h"
#include "model/redaction.h"
#include "model/shortener.h"
#include "present/html/html.h"
#include "present/svg/svg.h"
#include "present/svg/time-chart-svg.h"
#include "query/filter/excerpt.h"

static gboolean write_capture(const OpfExport *request, FILE *stream, GError **error)
{
  OpfExcerptFlags flags = (request->without_source ? OPF_EXCERPT_WITHOUT_SOURCE : 0) |
                          (request->one_event ? OPF_EXCERPT_ONE_EVENT : 0);
  g_autoptr(OpfProfile) profile =
      opf_excerpt_new(request->filter, flags, request->cancellable, error);

  return profile && opf_capture_write(profile, fileno(stream), error);
}

const OpfExportFormat opf_export_formats[] = {
    {"opflame", N_("Opflame capture"), ".opflame", OPF_MODE_PRIVATE, TRUE, write_capture},
    {"folded", N_("Folded stacks"), ".folded", OPF_MODE_SHARED, FALSE, opf_folded_write},
    {"svg", N_("Interactive flame graph"), ".svg", OPF_MODE_SHARED, FALSE, opf_svg_write},
    {"time-chart", N_("Time chart"), ".time-chart.svg", OPF_MODE_SHARED, FALSE,
     opf_time_chart_svg_write},
    {"pprof", N_("pprof, for Go, Parca and Pyroscope"), ".pb.gz", OPF_MODE_SHARED, TRUE,
     opf_pprof_write},
    {"speedscope", N_("speedscope"), ".speedscope.json", OPF_MODE_SHARED, FALSE,
     opf_speedscope_write},
    {"firefox", N_("Firefox Profiler"), ".firefox.json", OPF_MODE_SHARED, FALSE, opf_firefox_write},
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

/* Where no whole extension fits, the last part of one is enough: ".json" for ".speedscope.json". */
static const OpfExportFormat *find_by_extension(const char *name)
{
  const OpfExportFormat *longest = NULL;

  for (const OpfExportFormat *format = opf_export_formats; format->name; format++)
    if (g_str_has_suffix(name, format->extension) &&
        (!longest || strlen(format->extension) > strlen(longest->extension)))
      longest = format;
  if (longest)
    return longest;
  for (const OpfExportFormat *format = opf_export_formats; format->name; format++)
    if (g_str_has_suffix(name, strrchr(format->extension, '.')))
      return format;
  return NULL;
}

const OpfExportFormat *opf_export_format_for_path(const char *path)
{
  g_autofree char *base = g_path_get_basename(path);
  g_autofree char *name = g_ascii_strdown(base, -1);
  const OpfExportFormat *format = find_by_extension(name);

  /* Valgrind calls its files so, and KCachegrind looks for that name. */
  if (g_str_equal(name, "callgrind.out") || (!format && g_str_has_prefix(name, "callgrind.out.")))
    return opf_export_format_named("callgrind");
  if (!g_str_has_suffix(name, ".gz"))
    return format;
  /* Only pprof is written packed, and "run.folded.gz" does not ask for that. Go's "cpu.out" does.
   */
  *strrchr(name, '.') = 0;
  const OpfExportFormat *packed = find_by_extension(name);
  return packed && !g_str_has_suffix(name, ".out") ? NULL : format;
}

gboolean opf_export_to_stream(const OpfExport *request, const OpfExportFormat *format, FILE *stream,
                              GError **error)
{
  const OpfProfile *whole = opf_profile_whole(request->filter->profile);

  if (request->with_arguments) {
    g_autoptr(OpfFilter) filter =
        opf_filter_new_whole(request->filter, request->cancellable, error);
    OpfExport as_it_is = *request;

    as_it_is.filter = filter;
    return filter && format->write(&as_it_is, stream, error);
  }

  g_autoptr(OpfProfile) profile = opf_profile_redact(whole);
  g_autoptr(OpfProfile) baseline = request->baseline ? opf_profile_redact(request->baseline) : NULL;
  g_autoptr(OpfFilter) filter =
      opf_filter_new(profile, request->filter->query, request->cancellable, error);
  OpfExport redacted = *request;

  redacted.filter = filter;
  redacted.baseline = baseline;
  return filter && format->write(&redacted, stream, error);
}

gboolean opf_export(const OpfExport *request, const OpfExportFormat *format, const char *path,
                    GError **error)
{
  gboolean is_capture = g_str_equal(format->name, "opflame");
  g_autoptr(OpfOutput) output = is_capture && !request->is_confirmed
                                    ? opf_capture_output_open(path, error)
                                    : opf_output_open(path, format->mode, error);

  return output && opf_export_to_stream(request, format, opf_output_stream(output), error) &&
         !g_cancellable_set_error_if_cancelled(request->cancellable, error) &&
         opf_output_commit(output, error) &&
         (!is_capture || opf_sync_file(fileno(opf_output_stream(output)), path, error));
}
