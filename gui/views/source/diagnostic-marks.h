/* The compiler's errors and warnings, at their lines of a text that is being edited. They move with
 * their lines. */
#pragma once

#include <gtksourceview/gtksource.h>

#include "state/lab-build.h"

/* Gives `view` the icons, colours and tooltips of such marks. */
void opf_diagnostic_marks_install(GtkSourceView *view);

/* Replaces the marks by those of `diagnostics`, which may be NULL, that are about `path`. */
void opf_diagnostic_marks_set(GtkSourceView *view, const GArray *diagnostics, const char *path);

/* The message at the cursor's line, else the first error's, else NULL. It stays the mark's. */
const char *opf_diagnostic_marks_describe(GtkSourceView *view, gboolean *is_error);
