#include "access/system-bus.h"

GDBusConnection *opf_system_bus_connect(GCancellable *cancellable, GError **error)
{
  g_autofree char *address = g_dbus_address_get_for_bus_sync(G_BUS_TYPE_SYSTEM, cancellable, error);
  GDBusConnectionFlags flags = G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                               G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION;

  return address ? g_dbus_connection_new_for_address_sync(address, flags, NULL, cancellable, error)
                 : NULL;
}
