/* The context menu of a function. */
#pragma once

#include <gtk/gtk.h>

/* Shows what can be done with the selected function: focus on it, drop it, merge it, fold its
 * library, copy its name, edit it. Select it first. `more` is a last section, or NULL. */
void opf_function_menu_popup(gpointer widget, GMenuModel *more, const GdkRectangle *area);
