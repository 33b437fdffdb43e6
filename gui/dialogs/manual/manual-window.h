/* The window that shows the manual. */
#pragma once

#include <gtk/gtk.h>

/* Presents the manual of `owner` at a link such as "events.md#syntax". It closes with `owner`. */
void opf_manual_window_show(GtkWindow *owner, const char *link);
