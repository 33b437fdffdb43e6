/* Writes the counters of `stat`. docs/counting.md describes the formats. */
#pragma once

#include <stdio.h>

#include "events/counters.h"

void opf_cli_counters_write_text(const OpfCounterSummary *summary, FILE *stream);
void opf_cli_counters_write_csv(const OpfCounterSummary *summary, FILE *stream);
void opf_cli_counters_write_json(const OpfCounterSummary *summary, FILE *stream);
