/* An instrument is one source of a run's data. To add one, write its file in this folder and name
 * it in instruments.c. One thread at a time calls these functions, in the order below, and
 * any of them may be NULL. Times are CLOCK_MONOTONIC. */
#pragma once

#include "recorder/process/run-state.h"

typedef struct {
  /* Takes the environment of the command that is about to be launched, and returns it changed. */
  GStrv (*prepare)(const OpfRunState *run, GStrv environment);

  /* The events are open, and the command has not run yet. Returns what the other functions get as
   * `self`, or NULL if this run has no use for the instrument. Without it `self` is the run. */
  gpointer (*start)(OpfRunState *run);

  /* The meters were turned on, or they were turned off and their records drained. */
  void (*set_enabled)(gpointer self, gboolean enabled, guint64 now);

  /* A drain hands out the kernel's records up to a moment, in the order of their times. */
  void (*begin_drain)(gpointer self, guint64 until);
  void (*take)(gpointer self, const OpfPerfRecord *record);
  void (*end_drain)(gpointer self, guint64 until);

  /* A few times a second. `writes` says that the capture is written next. */
  void (*tick)(gpointer self, guint64 now, gboolean writes);

  /* Adds the last rows. It is not called for a run that is discarded. */
  void (*stop)(gpointer self);

  void (*free)(gpointer self);
} OpfInstrument;

/* A short run gets its names sooner, and finer charts. */
#define OPF_EARLY_TIME (4 * OPF_NS_PER_SECOND)
