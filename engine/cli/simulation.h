/* What `record` says about a simulation. */
#pragma once

#include "recorder/client.h"

/* Refuses --caches without --simulate. */
gboolean opf_cli_check_caches(const OpfRecordOptions *options, GError **error);

/* Tells how far the simulation has come, less and less often. */
void opf_cli_show_simulation(OpfRecorder *recorder);

/* Prints an event's total, with its rate if it counts misses. */
void opf_cli_say_simulated_total(const OpfProfile *profile, OpfEventId event);

/* Mentions --simulate after a recording has failed for an event that can be simulated. */
void opf_cli_offer_simulation(const OpfRecordOptions *options, const GError *error);
