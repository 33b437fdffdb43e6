/* The static recorders that this machine has for boards, one for each architecture. */
#pragma once

#include <glib.h>

/* The file for a board whose `uname -m` says `machine`, which may be any text. Its architecture and
 * its version are checked. */
GBytes *opf_board_file_find(const char *machine, GError **error);
