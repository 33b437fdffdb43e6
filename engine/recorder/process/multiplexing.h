/* With too few counters, sampled events take turns on them. Each sample then also stands for the
 * turns that its event missed. */
#pragma once

#include "recorder/process/meters.h"

typedef struct OpfMultiplexing OpfMultiplexing;

/* `meters` must outlive it. */
OpfMultiplexing *opf_multiplexing_new(const OpfMeters *meters);
void opf_multiplexing_free(OpfMultiplexing *multiplexing);

/* What to multiply a sample's period by: 1 if its event has had a counter all the time lately. */
double opf_multiplexing_scale(OpfMultiplexing *multiplexing, const OpfPerfRecord *sample);

/* Warns of each event whose weights are such estimates. */
void opf_multiplexing_warn(OpfMultiplexing *multiplexing, OpfBuilder *builder);
