/* Which machine the window records on. With the option `host`, `directory` is a folder there. */
#pragma once

#include <gio/gio.h>

#include "recorder/options.h"

/* Makes the target a launched command. CPUs that were chosen for another target are forgotten. */
void opf_options_aim_at_command(OpfRecordOptions *options);

/* `host` is NULL for this machine, and `directory` for its usual folder. */
void opf_options_set_machine(OpfRecordOptions *options, const char *host, const char *directory);

/* Adds, from the settings, where names are looked for, and the variables that a terminal needs. */
void opf_options_complete(OpfRecordOptions *options, GSettings *settings);
