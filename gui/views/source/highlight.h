/* The colours of source code. */
#pragma once

#include <gtksourceview/gtksource.h>

/* Chooses the language by the name of a file. */
void opf_highlight_as(GtkTextView *view, const char *path);

/* Chooses the colours that suit the view's theme. */
void opf_highlight_for_theme(GtkTextView *view);
