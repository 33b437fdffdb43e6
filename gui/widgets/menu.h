/* Context menus. */
#pragma once

#include <gtk/gtk.h>

/* Shows a menu at the pointer, or if `area` is not NULL, under that part of `widget`. */
void opf_menu_popup(gpointer widget, GMenuModel *model, const GdkRectangle *area);
