#pragma once

#include <gio/gio.h>

/* A connection of the caller's own, as the loss of the shared one would end the process. */
GDBusConnection *opf_system_bus_connect(GCancellable *cancellable, GError **error);
