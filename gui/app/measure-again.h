/* Repeats the runs of a comparison, so that it can tell a small change from their own spread. */
#pragma once

#include "app/recording.h"

typedef struct OpfMeasuring OpfMeasuring;

/* Adds "measure-again" to the window's actions. Both arguments outlive it. */
OpfMeasuring *opf_measuring_new(const OpfParts *parts, OpfRecording *recording);
void opf_measuring_free(OpfMeasuring *self);
