/* Runs a namer's jobs on a thread of their own, one after the other. */
#pragma once

#include "symbols/namer.h"

/* Start with {.namer = ...}. */
typedef struct {
  OpfNamer *namer;
  OpfNamingJob *job;
  GThread *thread;
  gint done;
} OpfNaming;

/* Applies a job that has ended, and starts the next. Never waits. */
void opf_naming_advance(OpfNaming *naming);

/* Waits for the running job, and applies it. */
void opf_naming_settle(OpfNaming *naming);
