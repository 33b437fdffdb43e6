/* A new pseudo-terminal. */
#pragma once

#include <glib.h>

/* Like pipe2(): the first descriptor is the master, which does not block, and the second is the
 * program's end. Keeps errno if it fails. */
gboolean opf_board_open_terminal(int *ends);
