/* The keyboard shortcuts, and the window that lists them. */
#pragma once

#include "app/parts.h"

void opf_keys_install(OpfParts *parts);
