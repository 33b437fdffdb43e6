"""A polkit agent whose user closes every dialog. It takes the options of pkttyagent."""

import argparse
import os
from pathlib import Path

from gi.repository import Gio, GLib

INTERFACE = """<node><interface name="org.freedesktop.PolicyKit1.AuthenticationAgent">
  <method name="BeginAuthentication">
    <arg type="s"/><arg type="s"/><arg type="s"/><arg type="a{ss}"/><arg type="s"/>
    <arg type="a(sa{sv})"/>
  </method>
</interface></node>"""


def dismiss(connection, sender, path, interface, method, parameters, invocation):
    invocation.return_dbus_error("org.freedesktop.PolicyKit1.Error.Cancelled", "Dismissed")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--process", type=int)
    parser.add_argument("--notify-fd", type=int)
    options = parser.parse_args()
    started = int(Path(f"/proc/{options.process}/stat").read_text().rsplit(")")[-1].split()[19])
    subject = ("unix-process", {"pid": GLib.Variant("u", options.process),
                                "start-time": GLib.Variant("t", started)})
    bus = Gio.bus_get_sync(Gio.BusType.SYSTEM)
    bus.register_object("/agent", Gio.DBusNodeInfo.new_for_xml(INTERFACE).interfaces[0], dismiss)
    bus.call_sync("org.freedesktop.PolicyKit1", "/org/freedesktop/PolicyKit1/Authority",
                  "org.freedesktop.PolicyKit1.Authority", "RegisterAuthenticationAgent",
                  GLib.Variant("((sa{sv})ss)", (subject, "C", "/agent")), None, 0, -1)
    os.close(options.notify_fd)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
