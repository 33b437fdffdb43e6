/* Takes a recording from the press of Record to the page that shows it best. */
#pragma once

#include "app/parts.h"

typedef struct OpfRecording OpfRecording;

/* Adds "record", "record-with", "run-again", "repeat", "append", "demo", "pause", "leave-running"
 * and "discard" to the window's actions. */
OpfRecording *opf_recording_new(const OpfParts *parts);
void opf_recording_free(OpfRecording *self);

/* Runs the command of a saved run `count` times more, into its capture, without building it first.
 * It ends on the Compare page. Returns whether that has begun. */
gboolean opf_recording_add_runs(OpfRecording *self, const OpfDocument *document, int count);
