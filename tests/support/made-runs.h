/* Profiles of a command's runs, made by hand. Times are milliseconds. */
#pragma once

#include "model/builder.h"

typedef struct {
  OpfBuilder *builder;
  const char *build; /* the program's name and build id */
  OpfRunId run;      /* the latest */
  OpfThreadId thread;
  guint64 now;
} MadeRuns;

/* They sample cpu-clock 1,000 times a second, with these OpfEventFlags. */
MadeRuns made_runs_new(const char *build, guint32 flags);

/* Begins a run. Unless `row` says otherwise, it is a command that exited with 0. */
void made_run(MadeRuns *runs, double elapsed, double user, double system, OpfRun row);

/* Adds samples to the latest run. A stack is frames between semicolons: NAME:LINE in own code,
 * NAME_[k] in the kernel, and NAME in a library, with a leading "?" if it is unnamed. */
void made_work(MadeRuns *runs, const char *stack, guint32 milliseconds);
void made_wait(MadeRuns *runs, const char *stack, double milliseconds, OpfSampleFlags flags);

/* Frees the builder. */
OpfProfile *made_runs_end(MadeRuns *runs);
