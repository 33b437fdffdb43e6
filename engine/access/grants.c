#include "config.h"

#include "access/grants.h"

#include "access/broker-link.h"
#include "access/system-bus.h"
#include "base/install.h"

#define ACTION_OWN OPF_APP_ID ".profile-own-processes"
#define ACTION_SYSTEM OPF_APP_ID ".profile-system"
#define ACTION_ANY_PROGRAM "org.freedesktop.policykit.exec"
#define TIMEOUT_MS 5000

/* An action that polkit does not know gives OPF_GRANT_NO_POLKIT too. */
static OpfGrant check_action(GDBusConnection *bus, const char *action)
{
  GVariant *question =
      g_variant_new_parsed("(('system-bus-name', {'name': <%s>}), %s, @a{ss} {}, uint32 0, '')",
                           g_dbus_connection_get_unique_name(bus), action);
  g_autoptr(GVariant) answer = g_dbus_connection_call_sync(
      bus, "org.freedesktop.PolicyKit1", "/org/freedesktop/PolicyKit1/Authority",
      "org.freedesktop.PolicyKit1.Authority", "CheckAuthorization", question,
      G_VARIANT_TYPE("((bba{ss}))"), G_DBUS_CALL_FLAGS_NONE, TIMEOUT_MS, NULL, NULL);
  gboolean allowed, asks;

  if (!answer)
    return OPF_GRANT_NO_POLKIT;
  g_variant_get(answer, "((bba{ss}))", &allowed, &asks, NULL);
  if (allowed)
    return OPF_GRANT_ALLOWED;
  return asks ? OPF_GRANT_PASSWORD : OPF_GRANT_DENIED;
}

OpfGrant opf_grant_check(OpfScope scope, gboolean *own_action)
{
  g_autofree char *pkexec = opf_broker_link_find_pkexec(NULL);
  g_autoptr(GDBusConnection) bus = pkexec ? opf_system_bus_connect(NULL, NULL) : NULL;
  OpfGrant grant = OPF_GRANT_NO_POLKIT;

  /* The policy names the installed broker, not one in a build folder. */
  if (bus && !opf_install_build_root())
    grant = check_action(bus, scope == OPF_SCOPE_SYSTEM ? ACTION_SYSTEM : ACTION_OWN);
  *own_action = grant != OPF_GRANT_NO_POLKIT;
  if (bus && !*own_action)
    grant = check_action(bus, ACTION_ANY_PROGRAM);
  if (bus)
    g_dbus_connection_close_sync(bus, NULL, NULL);
  return grant;
}
