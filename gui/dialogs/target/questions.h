/* Asks what connecting to another machine needs: a password, trust in its key, or leave to copy. */
#pragma once

#include <gtk/gtk.h>

#include "recorder/client.h"

/* Shows a dialog over `window` for each of the recorder's questions. */
void opf_questions_follow(OpfRecorder *recorder, GtkWindow *window);
