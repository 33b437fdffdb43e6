#include "recorder/boot/systemd.h"

#include "base/units.h"

#define SYSTEMD_NAME "org.freedesktop.systemd1"
#define DEFAULT_TIMEOUT (-1)

GVariant *opf_systemd_call(GDBusConnection *bus, const char *method, GVariant *parameters,
                           const char *reply_type, GCancellable *cancellable, GError **error)
{
  return g_dbus_connection_call_sync(bus, SYSTEMD_NAME, OPF_SYSTEMD_PATH, OPF_SYSTEMD_MANAGER,
                                     method, parameters, G_VARIANT_TYPE(reply_type),
                                     G_DBUS_CALL_FLAGS_ALLOW_INTERACTIVE_AUTHORIZATION, G_MAXINT,
                                     cancellable, error);
}

GVariant *opf_systemd_get(GDBusConnection *bus, const char *path, const char *interface,
                          const char *name)
{
  g_autoptr(GVariant) reply = g_dbus_connection_call_sync(
      bus, SYSTEMD_NAME, path, "org.freedesktop.DBus.Properties", name ? "Get" : "GetAll",
      name ? g_variant_new("(ss)", interface, name) : g_variant_new("(s)", interface),
      G_VARIANT_TYPE(name ? "(v)" : "(a{sv})"), G_DBUS_CALL_FLAGS_NONE, DEFAULT_TIMEOUT, NULL,
      NULL);
  GVariant *value = NULL;

  if (reply)
    g_variant_get(reply, name ? "(v)" : "(@a{sv})", &value);
  return value;
}

guint64 opf_systemd_get_time(GDBusConnection *bus, const char *path, const char *interface,
                             const char *name)
{
  g_autoptr(GVariant) value = opf_systemd_get(bus, path, interface, name);

  return value && g_variant_is_of_type(value, G_VARIANT_TYPE_UINT64)
             ? g_variant_get_uint64(value) * OPF_NS_PER_US
             : 0;
}
