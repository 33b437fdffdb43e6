/* The style sheets, and light or dark. */
#pragma once

#include <gio/gio.h>

/* Call it once GTK has started. It follows the settings for as long as they last. */
void opf_theme_apply(GSettings *settings);
