/* The user's saved settings. */
#pragma once

#include <gio/gio.h>

#include "recorder/options.h"

/* Finds the schema in the build tree, under any prefix, or where the system keeps them. */
GSettings *opf_settings_new(GError **error);

/* The options of a recording that are worth keeping: how to record, and not what. */
OpfRecordOptions *opf_settings_load_options(GSettings *settings);
void opf_settings_save_options(GSettings *settings, const OpfRecordOptions *options);
