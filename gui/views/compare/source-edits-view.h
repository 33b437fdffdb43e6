/* What was edited in the source between the baseline and the run. */
#pragma once

#include <gtk/gtk.h>

#include "query/compare/source-edits.h"

GtkWidget *opf_source_edits_view_new(void);

/* `files` holds OpfFileEdits items. The view hides itself if that is empty or NULL. */
void opf_source_edits_view_set(GtkWidget *view, const GPtrArray *files);
