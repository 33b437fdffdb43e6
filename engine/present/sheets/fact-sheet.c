#include "config.h"

#include "present/sheets/fact-sheet.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "events/simulated.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/sheets/grid.h"
#include "query/compare/noise.h"

#define NAME_WIDTH 11
#define MAX_EXACT_SAMPLES 100000

typedef struct {
  const OpfFilter *filter;
  OpfRun run; /* of several, the first */
  guint32 n_runs;
  guint64 elapsed, paused;
} Subject;

/* These return NULL for what is not known. */
typedef char *(*Describe)(const Subject *subject);

static char *count_text(guint32 count)
{
  return count > 0 ? g_strdup_printf("%'u", count) : NULL;
}

static char *time_text(const char *format, guint64 time)
{
  g_autofree char *duration = opf_format_duration((double)time);
  return time > 0 ? g_strdup_printf(format, duration) : NULL;
}

static char *command(const Subject *subject)
{
  return g_strdup(subject->run.command);
}

static char *target(const Subject *subject)
{
  return subject->run.target == OPF_TARGET_SYSTEM ? g_strdup(_("Whole system")) : command(subject);
}

static char *folder(const Subject *subject)
{
  return g_strdup(subject->run.directory);
}

static char *date(const Subject *subject)
{
  return opf_format_date(subject->run.date);
}

static char *runs(const Subject *subject)
{
  return subject->n_runs > 1 ? count_text(subject->n_runs) : NULL;
}

static char *runs_phrase(const Subject *subject)
{
  guint32 n = subject->n_runs;
  return n > 1 ? g_strdup_printf(ngettext("%u run", "%u runs", n), n) : NULL;
}

static char *elapsed(const Subject *subject)
{
  return time_text("%s", subject->elapsed);
}

static char *elapsed_phrase(const Subject *subject)
{
  return time_text(opf_profile_is_simulated(subject->filter->profile) ? _("simulated in %s")
                                                                      : _("%s elapsed"),
                   subject->elapsed);
}

static char *paused(const Subject *subject)
{
  return time_text("%s", subject->paused);
}

static char *paused_phrase(const Subject *subject)
{
  /* Translators: %s is a duration, for which the user paused the recording. */
  return time_text(_("%s paused"), subject->paused);
}

static char *event(const Subject *subject)
{
  return g_strdup(subject->filter->event);
}

static char *samples(const Subject *subject)
{
  const OpfFilter *filter = subject->filter;
  return filter->n_sources > 0 &&
                 opf_event_counts_samples(filter->profile, filter->sources[0].event)
             ? g_strdup_printf("%'.0f", filter->cost.samples)
             : NULL;
}

static char *host(const Subject *subject)
{
  return g_strdup(subject->run.host);
}

static char *rank(const Subject *subject)
{
  return g_strdup(subject->run.rank);
}

static char *processor(const Subject *subject)
{
  return g_strdup(subject->run.processor);
}

static char *cpus(const Subject *subject)
{
  return count_text(subject->run.n_cpus);
}

static char *kernel(const Subject *subject)
{
  return g_strdup(subject->run.kernel);
}

static char *caches(const Subject *subject)
{
  return g_strdup(subject->run.simulated_caches);
}

/* Of the whole profile, so a filter hides it. */
static char *miss_rate(const Subject *subject)
{
  const OpfFilter *filter = subject->filter;
  double rate = opf_simulated_miss_rate(filter->profile, filter->event);

  return rate >= 0 && opf_query_n_parts(filter->query) == 0 ? opf_format_share(rate, 1) : NULL;
}

static char *miss_rate_phrase(const Subject *subject)
{
  g_autofree char *rate = miss_rate(subject);
  return rate ? g_strdup_printf(_("miss rate %s"), rate) : NULL;
}

static char *samples_phrase(const Subject *subject)
{
  const OpfFilter *filter = subject->filter;

  /* A format without events of its own, such as folded stacks, names its one after the unit. Waits
   * are measured, and not sampled. */
  if (filter->n_sources == 0 || filter->has_waits ||
      (!filter->sources[0].samples->has_times && g_str_equal(filter->event, "samples")))
    return NULL;

  g_autofree char *event = opf_text_brief(opf_event_title(filter->event));
  if (!filter->sources[0].samples->has_times)
    return g_steal_pointer(&event);

  double samples = filter->cost.samples;
  gboolean is_exact = samples < MAX_EXACT_SAMPLES;
  g_autofree char *count = is_exact ? g_strdup_printf("%'.0f", samples) : opf_format_count(samples);
  gulong plural = is_exact ? (gulong)(samples + 0.5) : opf_count_plural(samples);
  /* Translators: a count such as "1,204" or "3.20 M", and an event's name. */
  return g_strdup_printf(ngettext("%1$s sample of %2$s", "%1$s samples of %2$s", plural), count,
                         event);
}

static const struct {
  const char *name;
  Describe in[OPF_N_MEDIA]; /* NULL where it is not shown */
} facts[] = {
    {N_("Command"), {command, target}},
    {N_("Folder"), {folder}},
    {N_("Recorded"), {date, date}},
    {N_("Runs"), {NULL, runs, runs_phrase}},
    {N_("Elapsed"), {elapsed, NULL, elapsed_phrase}},
    {N_("Paused"), {paused, paused, paused_phrase}},
    {N_("Event"), {NULL, event}},
    {N_("Samples"), {NULL, samples, samples_phrase}},
    {N_("Miss rate"), {NULL, miss_rate, miss_rate_phrase}},
    {N_("Simulated caches"), {caches, caches}},
    {N_("Host"), {host, host}},
    {N_("Rank"), {rank}},
    {N_("Kernel"), {kernel, kernel}},
    {N_("Processor"), {processor, processor}},
    {N_("CPUs"), {NULL, cpus}},
};

OpfSheet *opf_fact_sheet_new(void)
{
  OpfSheet *sheet = opf_grid_new();

  opf_sheet_add_column(
      sheet, (OpfSheetColumn){"name", "", OPF_SHEET_TEXT, OPF_FOR_ALL, .width = NAME_WIDTH});
  opf_grid_add_column(sheet, "value", "", OPF_SHEET_TEXT);
  return sheet;
}

void opf_fact_sheet_add(OpfSheet *sheet, const char *name, const char *value)
{
  opf_grid_add_text(sheet, name);
  opf_grid_add_text(sheet, value);
}

static Subject find_subject(const OpfFilter *filter, OpfRunId run)
{
  const OpfProfile *profile = filter->profile;
  Subject subject = {filter, .n_runs = run == OPF_NONE ? profile->n_runs : 1};

  if (subject.n_runs > 0)
    subject.run = profile->runs[run == OPF_NONE ? 0 : run];
  subject.elapsed = opf_profile_elapsed_time(profile, run);
  subject.paused = opf_profile_paused_time(profile, run);
  return subject;
}

void opf_fact_sheet_add_run(OpfSheet *sheet, const OpfFilter *filter, OpfRunId run,
                            OpfMedium medium)
{
  Subject subject = find_subject(filter, run);

  for (gsize i = 0; i < G_N_ELEMENTS(facts); i++) {
    if (!facts[i].in[medium])
      continue;
    g_autofree char *value = facts[i].in[medium](&subject);
    opf_fact_sheet_add(sheet, _(facts[i].name), value);
  }
}
