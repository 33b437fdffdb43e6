#include "config.h"

#include "cli/simulation.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "cli/command.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"

/* The program shares the terminal, so progress comes in whole lines, and those must be few. */
#define FIRST_PROGRESS (2 * OPF_NS_PER_SECOND)
#define LONGEST_SILENCE (60 * OPF_NS_PER_SECOND)

gboolean opf_cli_check_caches(const OpfRecordOptions *options, GError **error)
{
  return !options->caches || options->simulate ||
         opf_fail(error, OPF_ERROR_USAGE, _("--caches goes only with --simulate"));
}

static void on_started(OpfRecorder *recorder, const char *path, guint64 *due)
{
  *due = FIRST_PROGRESS;
}

static void on_status(OpfRecorder *recorder, const OpfRecordStatus *status, guint64 *due)
{
  if (status->elapsed < *due || status->samples == 0 || status->finishing)
    return;
  g_autofree char *count = opf_format_count((double)status->samples);
  g_autofree char *time = opf_format_duration((double)status->elapsed);
  *due = status->elapsed + MIN(status->elapsed, LONGEST_SILENCE);
  /* Translators: a count such as "812 M", and a duration. */
  opf_cli_say(_("Simulated %s instructions in %s. Ctrl+C stops, and keeps the counts so far."),
              count, time);
}

void opf_cli_show_simulation(OpfRecorder *recorder)
{
  guint64 *due = g_new0(guint64, 1);

  g_object_set_data_full(G_OBJECT(recorder), "progress-due", due, g_free);
  g_object_connect(recorder, "signal::started", on_started, due, "signal::status", on_status, due,
                   NULL);
}

void opf_cli_say_simulated_total(const OpfProfile *profile, OpfEventId event)
{
  const char *name = profile->events[event].name;
  double rate = opf_simulated_miss_rate(profile, name);
  g_autofree char *count = opf_format_count(profile->samples[event].total_weight);
  g_autofree char *share = opf_format_share(rate, 1);

  if (rate < 0)
    opf_cli_say(_("%s: %s"), opf_event_title(name), count);
  else
    /* Translators: "Simulated cache misses", a count, and a percentage. */
    opf_cli_say(_("%s: %s, a miss rate of %s"), opf_event_title(name), count, share);
}

void opf_cli_offer_simulation(const OpfRecordOptions *options, const GError *error)
{
  gboolean is_about_event = g_error_matches(error, OPF_ERROR, OPF_ERROR_UNSUPPORTED) ||
                            g_error_matches(error, OPF_ERROR, OPF_ERROR_NOT_FOUND);

  if (is_about_event && !options->simulate && opf_record_options_simulated_event(options)->base &&
      opf_record_options_target(options) == OPF_TARGET_COMMAND)
    opf_cli_say(_("Add --simulate to have Valgrind simulate the misses, without any counters."));
}
