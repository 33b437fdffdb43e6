/* The parts of a window, for the code that acts on several of them. The window owns them all. */
#pragma once

#include "app/workspace.h"
#include "recorder/client.h"
#include "state/lab-work.h"
#include "views/command/command-entry.h"

typedef struct {
  GtkWindow *window;
  OpfState *state;
  OpfRuns *runs;
  OpfRecorder *recorder;
  OpfCommandEntry *command;
  OpfWorkspace *workspace;
  GtkWidget *banner;
  OpfLabWork *lab;
} OpfParts;
