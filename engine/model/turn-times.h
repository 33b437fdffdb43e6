/* How long a turn of an event loop has to be for each kind of span. */
#pragma once

#include "base/units.h"

#define OPF_SLOW_TURN_TIME (16 * (guint64)OPF_NS_PER_MS)
#define OPF_STALL_TIME (50 * (guint64)OPF_NS_PER_MS)
