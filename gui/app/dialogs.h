/* The actions that open dialogs. */
#pragma once

#include "app/parts.h"

/* Adds "events", "diagnostics", "preferences" and "about". */
void opf_dialogs_add_actions(OpfParts *parts);
