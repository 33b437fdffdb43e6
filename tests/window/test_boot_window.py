"""The Boot page, "Record Next Boot" and the offer of its capture.

The window runs in a mount namespace with folders of its own, and its system bus is the desktop's,
where a stand-in for systemd answers. tests/emulated/test_boot.py has the real one.
"""

import os
import re
import subprocess
import sys

import pytest

from support import captures, polkit
from support.captures import EVENTS, PROCESSES, RUNS, THREADS, rows

SECOND = 10**9
SPANS, STAGE, UNIT = 273, 8, 9
LINKS = "system/multi-user.target.wants"
OFFER = re.compile("The boot was recorded")

SYSTEMD = """
import pathlib, sys, dbus, dbus.service, dbus.mainloop.glib
from gi.repository import GLib

links = pathlib.Path(sys.argv[1])
MANAGER = "org.freedesktop.systemd1.Manager"

class Manager(dbus.service.Object):
    @dbus.service.method(MANAGER, "s", "s")
    def GetUnitFileState(self, unit):
        return "disabled"

    @dbus.service.method(MANAGER, "asbb", "ba(sss)")
    def EnableUnitFiles(self, units, runtime, force):
        if "-13." in units[0]:
            raise dbus.DBusException(name="org.freedesktop.DBus.Error.AccessDenied")
        (links / units[0]).touch()
        return True, []

    @dbus.service.method(MANAGER, "asb", "a(sss)")
    def DisableUnitFiles(self, units, runtime):
        (links / units[0]).unlink()
        return []

bus = dbus.SessionBus(mainloop=dbus.mainloop.glib.DBusGMainLoop())
name = dbus.service.BusName("org.freedesktop.systemd1", bus)
manager = Manager(bus, "/org/freedesktop/systemd1")
print("ready", flush=True)
GLib.MainLoop().run()
"""


def made_boot():
    spans = [(0, 1, STAGE, "kernel", ""), (1, 10, STAGE, "userspace", "graphical.target"),
             (1, 3, UNIT, "beside.service", ""), (1, 10, UNIT, "modem.service", ""),
             (10, 10, UNIT, "graphical.target", "modem.service")]
    process = (0, "dial", "dial …", 0, None, 7, 2 * SECOND, 9 * SECOND, 1, "modem.service")
    return captures.capture(
        rows(RUNS, ("", "", "", "", "", "", 1, 3, 3, 0, 0, 0, 10 * SECOND)),
        rows(EVENTS, ("cpu-clock", "nanoseconds")),
        captures.chunk(PROCESSES, captures.encode_rows("dttiouddut", [process], 0)),
        rows(THREADS, ("dial", 0, 7)),
        captures.chunk(SPANS, captures.encode_rows("dddiiiutttd", [
            (i, start * SECOND, end * SECOND, 0, None, None, kind, name, "", awaited, 0)
            for i, (start, end, kind, name, awaited) in enumerate(spans)], 0)),
        captures.samples(0, (8 * SECOND, 6 * SECOND, None, 0, 1, 0, 0)))


@pytest.fixture
def with_systemd(desktop, launch, tmp_path):
    """with_systemd() opens a window. The folders of the boot are those in `tmp_path`."""
    if reason := polkit.why_not():
        pytest.skip(reason)
    pytest.importorskip("dbus")
    pytest.importorskip("gi")
    for name in (LINKS, "lib/opflame-boot", "run/systemd/system"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "passwd").write_text("root:x:0:0::/:/bin/sh\nopflame-boot:x:999:999::/:/bin/sh\n")
    variables = desktop.environment()
    wrapper = ["unshare", "--mount", "sh", "-ec", """
        mount --bind system /etc/systemd/system; mount --bind passwd /etc/passwd
        mount --bind lib /var/lib; mount -n --bind run /run; exec "$@" """, "sh"]
    with subprocess.Popen([sys.executable, "-c", SYSTEMD, tmp_path / LINKS], env=variables,
                          stdout=subprocess.PIPE) as systemd:
        try:
            assert systemd.stdout.readline() == b"ready\n"
            yield lambda: launch(wrapper=wrapper, env={
                "DBUS_SYSTEM_BUS_ADDRESS": variables["DBUS_SESSION_BUS_ADDRESS"]})
        finally:
            systemd.kill()


def test_a_boot_opens_on_what_held_it_up(launch, tmp_path):
    (tmp_path / "boot.opflame").write_bytes(made_boot())
    window = launch(tmp_path / "boot.opflame")
    window.find(re.compile(r"^modem.service held up the boot for 9.00\ss of 10.0"), "push button")
    page = window.find("Boot", "page tab")
    page.find(re.compile(r"^modem\.service.*“dial” computes for 6", re.DOTALL))
    assert not page.find_all(re.compile(r"^beside\.service"))
    window.press("All units")
    page.find(re.compile(r"^beside\.service"))
    window.press("All units")
    page.wait_gone(re.compile(r"^beside\.service"))
    row = page.find(re.compile(r"^modem\.service"))
    window.move_pointer(window.frame.point(0.6)[0], row.point()[1])
    window.xdotool("click", 1)
    window.find(re.compile(r"dial \(7\)"), "push button")
    window.press("Clear")
    window.press(re.compile("^modem.service held up"))
    window.wait(lambda: window.find("Flame Graph", "page tab").has("selected"), "the flame graph")
    window.find(re.compile(r"dial \(7\)"), "push button")


@pytest.mark.slow
def test_the_dialog_arms_and_cancels(with_systemd, tmp_path):
    links = tmp_path / LINKS
    window = with_systemd()
    window.press("Main Menu")
    window.press("Record Next Boot…")
    dialog = window.find(role="dialog")
    dialog.find(re.compile("^For this many"), "radio button").click()
    dialog.find("Seconds", "spin button").fill("13")
    window.press("Record Next Boot")
    dialog.find(re.compile("was denied"), "label")

    dialog.find("Seconds", "spin button").fill("90")
    window.press("Record Next Boot")
    dialog.find("The next boot will be recorded for 90 seconds.", "label")
    assert os.listdir(links) == ["opflame-boot@0-90.service"]
    window.press("Do Not Record")
    dialog.find("The next boot will not be recorded.", "label")
    assert not os.listdir(links)


@pytest.mark.slow
def test_the_capture_is_offered_once_and_only_ones_own(with_systemd, tmp_path):
    for uid in ("0", "1001"):
        (tmp_path / "lib/opflame-boot" / uid).mkdir()
    (tmp_path / "lib/opflame-boot/1001/boot-7.opflame").write_bytes(made_boot())
    (tmp_path / "run/opflame-boot/0").mkdir(parents=True)
    window = with_systemd()
    window.find("This boot is still being recorded.", "label")
    assert not window.find_all("Open It", "push button")

    (tmp_path / "lib/opflame-boot/0/boot-1.opflame").write_bytes(made_boot())
    (tmp_path / "run/opflame-boot/0").rmdir()
    window.find(OFFER, "label")
    window.press("Open It")
    window.find(re.compile("^modem.service held up"), "push button")
    window.find("boot-1.opflame")
    window.quit()

    window = with_systemd()
    window.await_last_timer()
    assert not window.find_all(OFFER, "label")
