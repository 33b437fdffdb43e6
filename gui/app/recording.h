/* Takes a recording from the press of Record to the page that shows it best. */
#pragma once

#include "app/parts.h"

typedef struct OpfRecording OpfRecording;

/* Adds "record", "record-with", "run-again", "repeat", "append", "demo", "pause", "leave-running"
 * and "discard" to the window's actions. */
OpfRecording *opf_recording_new(const OpfParts *parts);
void opf_recording_free(OpfRecording *self);
