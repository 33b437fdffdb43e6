/* The report's periodic threads. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/latency-text.h"
#include "present/sheets/latency-sheets.h"

#define BARS 80
#define MOST_THREADS 8

static void write_histogram(const OpfDistribution *times, OpfTimingKind kind, FILE *stream)
{
  if (times->count == 0)
    return;

  g_auto(OpfBars) bars = opf_bars_of(times, BARS);
  g_autofree char *title = opf_distribution_text(times, kind);
  g_autofree char *first = opf_bar_edge_text(&bars, 0);
  g_autofree char *last = opf_bar_edge_text(&bars, bars.n_bars);

  fputs("<div class=\"card\">", stream);
  opf_html_element(stream, "p", NULL, title);
  fputs("<div class=\"histogram\">", stream);
  for (guint i = 0; i < bars.n_bars; i++)
    fprintf(stream, "<i style=\"height:%ld%%\"></i>",
            lround(100 * opf_bars_height(&bars, bars.counts[i])));
  fputs("</div><div class=\"edges\">", stream);
  opf_html_element(stream, "span", NULL, first);
  opf_html_element(stream, "span", NULL, last);
  fputs("</div></div>\n", stream);
}

static void write_thread(const OpfProfile *profile, const OpfPeriodicThread *thread, FILE *stream)
{
  g_autofree char *title = opf_periodic_thread_title(profile, thread);
  g_autofree char *wakers = opf_wakers_text(thread);
  g_autoptr(OpfSheet) outliers = opf_outlier_sheet_new(profile, thread);

  opf_html_element(stream, "h3", NULL, title);
  if (wakers)
    opf_html_element(stream, "p", "help", wakers);
  fputs("<div class=\"cards\">\n", stream);
  write_histogram(&thread->period, OPF_TIMING_PERIOD, stream);
  write_histogram(&thread->wakeup, OPF_TIMING_WAKEUP, stream);
  fputs("</div>\n", stream);
  opf_html_sheet(stream, outliers);
}

void opf_html_latency(const OpfReport *report, FILE *stream)
{
  g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func((GDestroyNotify)opf_latency_unref);
  gboolean is_notable = FALSE;

  for (guint i = 0; i < report->n_sides; i++) {
    OpfLatency *latency = opf_latency_new(report->sides[i].filter, NULL, NULL);
    g_ptr_array_add(sides, latency);
    is_notable |=
        latency->n_threads > 0 && opf_profile_has_notable_latency(latency->filter->profile);
  }
  if (!is_notable)
    return;
  opf_html_begin_section(stream, "latency", _("Latency"),
                         _("How regularly periodic threads ran. The heights of the bars are "
                           "logarithmic, so that a single outlier shows."));
  for (guint i = 0; i < report->n_sides; i++) {
    const OpfLatency *latency = sides->pdata[i];

    if (latency->n_threads > 0)
      opf_html_side_heading(stream, &report->sides[i]);
    for (guint32 k = 0; k < MIN(latency->n_threads, MOST_THREADS); k++)
      write_thread(latency->filter->profile, &latency->threads[k], stream);
    if (latency->n_threads > MOST_THREADS)
      opf_html_element(stream, "p", "help", _("Threads with fewer periods are left out."));
  }
  fputs("</section>\n", stream);
}
