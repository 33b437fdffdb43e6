/* A line for a launched program that is no longer recorded but still runs, with the buttons that
 * end it. It shows and hides itself. */
#pragma once

#include <gtk/gtk.h>

#include "recorder/program.h"

GtkWidget *opf_program_bar_new(OpfProgram *program);
