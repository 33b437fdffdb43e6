/* The clock of a recording. */
#pragma once

#include <glib.h>

/* The kernel's own CLOCK_MONOTONIC, which records carry too, in nanoseconds. */
guint64 opf_now(void);

/* What a container adds to that clock for the programs in it, modulo 2^64. */
guint64 opf_clock_offset(void);

/* A moment of that clock, in nanoseconds since 1970. */
guint64 opf_wall_time(guint64 monotonic);
