/* Calls to systemd on the system bus. They block, and any thread may make them. */
#pragma once

#include <gio/gio.h>

#define OPF_SYSTEMD_PATH "/org/freedesktop/systemd1"
#define OPF_SYSTEMD_MANAGER "org.freedesktop.systemd1.Manager"
#define OPF_SYSTEMD_UNIT "org.freedesktop.systemd1.Unit"

/* Calls a method of the manager, and waits for as long as a password takes. */
GVariant *opf_systemd_call(GDBusConnection *bus, const char *method, GVariant *parameters,
                           const char *reply_type, GCancellable *cancellable, GError **error);

/* One property, or with a NULL `name` all of the interface's as a{sv}. NULL if systemd does not
 * answer. */
GVariant *opf_systemd_get(GDBusConnection *bus, const char *path, const char *interface,
                          const char *name);

/* A property such as "FinishTimestampMonotonic", in nanoseconds; 0 if it is not set or not known.
 */
guint64 opf_systemd_get_time(GDBusConnection *bus, const char *path, const char *interface,
                             const char *name);
