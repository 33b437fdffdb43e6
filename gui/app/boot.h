/* "Record Next Boot", and the offer of its capture after the restart. */
#pragma once

#include "app/parts.h"

/* The offer appears at the top of `content`. */
void opf_boot_install(OpfParts *parts, GtkBox *content);
