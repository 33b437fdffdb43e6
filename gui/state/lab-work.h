/* The lab that the student is working on: their copy of it, its builds and its runs. Use it on the
 * main thread; it copies and builds on others.
 *
 * Signals:
 *   "changed" ()   anything that the getters tell
 *   "opened" ()    a lab's folder and events are in the state's options
 *   "leaving" ()   the open lab is about to give way
 *   "saving" ()    what is being typed must go to its file; a handler returns TRUE if it cannot
 *   "built" ()     opf_lab_work_build() has succeeded
 *   "failed" ()    or the compiler has refused the program */
#pragma once

#include "state/lab-build.h"
#include "state/labs.h"
#include "state/runs.h"

#define OPF_TYPE_LAB_WORK (opf_lab_work_get_type())
G_DECLARE_FINAL_TYPE(OpfLabWork, opf_lab_work, OPF, LAB_WORK, GObject)

/* Both arguments outlive it. */
OpfLabWork *opf_lab_work_new(OpfState *state, OpfRuns *runs);

/* Copies the lab unless that was done before, builds it, and shows its latest run if it has any.
 * Its first run that succeeds, now or later, is pinned as the baseline, and so is its first
 * simulated run while one of those is shown. */
void opf_lab_work_open(OpfLabWork *self, const OpfLab *lab);

/* Gives back the folder and the events that were chosen before. */
void opf_lab_work_close(OpfLabWork *self);

/* The lab and the student's folder; both NULL if none is open. */
const OpfLab *opf_lab_work_get_lab(OpfLabWork *self);
const char *opf_lab_work_get_folder(OpfLabWork *self);

/* The latest build, or NULL. */
const OpfLabBuild *opf_lab_work_get_build(OpfLabWork *self);

/* Whether any of its runs has succeeded. */
gboolean opf_lab_work_has_baseline(OpfLabWork *self);

/* How the last of its runs that was shown stands to the goal, or NULL. */
const OpfLabResult *opf_lab_work_get_result(OpfLabWork *self);

/* Whether these options launch a command in the open lab's folder, and whether this run did. */
gboolean opf_lab_work_has_options(OpfLabWork *self, const OpfRecordOptions *options);
gboolean opf_lab_work_has_run(OpfLabWork *self, const OpfDocument *document);

/* Makes the state's options launch a command in the open lab's folder. */
void opf_lab_work_aim(OpfLabWork *self);

/* Makes the state's options simulate the open lab, or measure it again. */
void opf_lab_work_set_simulating(OpfLabWork *self, gboolean simulates);

/* Emits "saving", and returns whether all is saved. */
gboolean opf_lab_work_save(OpfLabWork *self);

/* Saves and builds the open lab, for a recording that waits for "built". */
void opf_lab_work_build(OpfLabWork *self);
