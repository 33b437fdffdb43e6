/* Keeps the sampling timer out of step with work that has the same period. From time to time the
 * timer is held for a part of a period, which moves all of its later ticks. Unlike a change of the
 * period, that reaches every thread. */
#pragma once

#include "recorder/process/meters.h"

typedef struct {
  OpfMeters *meters;
  guint meter;
  guint64 period;
  guint64 due;        /* of the next step */
  guint64 held_since; /* 0 while the timer runs */
  guint64 cost;       /* of holding it */
  guint64 owed;       /* the shift that is wanted next */
  gboolean is_unconfirmed;
} OpfDither;

OpfDither opf_dither_new(OpfMeters *meters, guint meter, guint64 now);

/* Holds the timer, or lets it run again. Call it once `due` has come. */
void opf_dither_step(OpfDither *dither);

/* Puts off the next step. On a crowded machine the timer might stay held for long, and threads
 * that crowd each other keep no step anyway. */
void opf_dither_postpone(OpfDither *dither, guint64 now);

/* Call this some time after each step. */
void opf_dither_confirm(OpfDither *dither);
