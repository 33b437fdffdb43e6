/* Two bars for a figure, before and after. The second has a colour if the change is real. */
#pragma once

#include <gtk/gtk.h>

#include "query/compare/figures.h"

GtkWidget *opf_change_bars_new(const OpfFigureChange *figure);
