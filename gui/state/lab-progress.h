/* How far the student has come: which of a lab's runs is the baseline, and how the open one stands
 * to the goal. Only lab-work.c needs this.
 *
 * Signals:
 *   "changed" () */
#pragma once

#include "state/labs.h"
#include "state/runs.h"

#define OPF_TYPE_LAB_PROGRESS (opf_lab_progress_get_type())
G_DECLARE_FINAL_TYPE(OpfLabProgress, opf_lab_progress, OPF, LAB_PROGRESS, GObject)

/* Shows the latest run that was launched in `folder`, and from then on follows the state. The first
 * two arguments outlive it. */
OpfLabProgress *opf_lab_progress_new(OpfState *state, OpfRuns *runs, const OpfLab *lab,
                                     const char *folder);

/* As their namesakes in lab-work.h. */
gboolean opf_lab_progress_has_run(OpfLabProgress *self, const OpfDocument *document);
gboolean opf_lab_progress_has_baseline(OpfLabProgress *self);
const OpfLabResult *opf_lab_progress_get_result(OpfLabProgress *self);
