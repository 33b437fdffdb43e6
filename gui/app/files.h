/* Opening, saving and exporting. `parts` lasts as long as the window. */
#pragma once

#include "app/parts.h"

/* Adds "open", "open-folder", "open-path" and "open-with-program", takes dropped files, and keeps
 * the menu of recent ones. */
void opf_files_add_opening(OpfParts *parts, GMenu *recent);

/* Opens files as one profile. */
void opf_files_open(const OpfParts *parts, const char *const *paths);

/* Adds "save", "export" and "export-picture", and fills the menu of formats. */
void opf_files_add_exporting(OpfParts *parts, GMenu *formats);
