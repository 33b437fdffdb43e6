/* Moments in a run, as rulers and tooltips show them. */
#pragma once

#include <glib.h>

/* A time after the profile's start, exact to `step` nanoseconds. The caller frees. */
char *opf_format_instant(guint64 nanoseconds, double step);

/* The distance between a ruler's ticks: the first of 1, 2, 5, 10 and so on from `least`. */
guint64 opf_tick_step(double least);
