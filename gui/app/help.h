/* Opens the manual at the page for what is in view. */
#pragma once

#include "app/parts.h"

/* Adds "help", and "manual", which takes a link such as "events.md#syntax". F1 then works in the
 * window's dialogs too. */
void opf_help_install(OpfParts *parts);
