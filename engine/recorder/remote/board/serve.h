/* `opflame-recorder --serve`: what ssh starts on the board. It speaks recorder/remote/wire.h on its
 * standard streams, and is the client of a recorder there, so all of a client's rules hold. */
#pragma once

#include <glib.h>

/* Returns once the connection has ended. `has_broker` is FALSE in the file for boards. */
int opf_board_serve(gboolean has_broker);
