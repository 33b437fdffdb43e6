/* Work off the main thread, where the newest request wins. Use it on the main thread.
 *
 * Signals:
 *   "changed" ()                                    what opf_jobs_get_activity() tells has changed
 *   "failed" (const GError *)                       a job without a `failed` of its own has failed
 */
#pragma once

#include "base/progress.h"

/* Keep one of these, static and const, for each kind of work. */
typedef struct {
  const char *activity; /* such as N_("Comparing…"), shown after 200 ms; NULL to show nothing */
  /* On another thread. Returns the result, or NULL with `error` set. `progress` is never NULL. */
  gpointer (*work)(gpointer input, const OpfProgress *progress, GError **error);
  /* On the main thread, unless the job was superseded or its owner destroyed. Takes `result`. */
  void (*done)(gpointer owner, gpointer result, gpointer input);
  GDestroyNotify free_input, free_result; /* on the main thread; either may be NULL */
  /* Optional, in place of the window's error banner. It also gets G_IO_ERROR_CANCELLED when the
   * user has pressed Cancel. */
  void (*failed)(gpointer owner, const GError *error, gpointer input);
  gboolean runs_beside_others; /* a new job does not cancel the earlier ones, as when saving */
} OpfJobKind;

#define OPF_TYPE_JOBS (opf_jobs_get_type())
G_DECLARE_FINAL_TYPE(OpfJobs, opf_jobs, OPF, JOBS, GObject)

OpfJobs *opf_jobs_new(void);

/* Takes `input`, and cancels the job of this kind that `owner`, a GObject, still has. */
void opf_jobs_start(OpfJobs *self, gpointer owner, const OpfJobKind *kind, gpointer input);

/* Drops the owner's job of this kind, if there is one. None of its callbacks is called. */
void opf_jobs_cancel(OpfJobs *self, gpointer owner, const OpfJobKind *kind);

/* Whether any thread is still at work, on a cancelled job too. */
gboolean opf_jobs_are_running(OpfJobs *self);

/* The translated activity of the oldest job that has taken over 200 ms, or NULL. `fraction` is
 * from 0 to 1, or negative if the job does not tell. */
const char *opf_jobs_get_activity(OpfJobs *self, double *fraction);

/* Cancels that job, for the user. */
void opf_jobs_cancel_activity(OpfJobs *self);

/* Drops every job but those that run beside others, before the program ends. */
void opf_jobs_wind_down(OpfJobs *self);
