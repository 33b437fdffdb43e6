"""A private X server with a window manager, a session bus and the accessibility registry."""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.accessible import Accessible
from support.programs import need

SCREEN = (1366, 768)
PATIENCE = 90  # seconds; only a failing test waits this long

# No services, so that nothing of the user's own desktop is started. Only root and the owner of
# its folder can reach the socket.
BUS_CONFIGURATION = """<busconfig>
  <type>session</type>
  <listen>unix:path={folder}/bus</listen>
  <policy context="default">
    <allow user="*"/><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""


def wait_for(condition, what, patience=PATIENCE):
    """Returns the first true result of `condition`. `what` may be a function that describes it."""
    deadline = time.monotonic() + patience
    pause = 0.02
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return result


def find_registry():
    for folder in ("/usr/libexec", "/usr/lib", "/usr/lib/at-spi2-core"):
        if (path := Path(folder, "at-spi2-registryd")).exists():
            return path
    pytest.skip("at-spi2-registryd is not installed")


def end(process):
    process.terminate()
    try:
        process.wait(PATIENCE)
    except subprocess.TimeoutExpired:  # Weston blocks the signal while it starts
        process.kill()
        process.wait()


class Desktop(contextlib.ExitStack):
    def __init__(self, folder, screen=SCREEN):
        super().__init__()
        self.folder = Path(folder)
        self.screen = screen
        self.variables = {}

    def __enter__(self):
        need("Xvfb", "openbox", "dbus-daemon", "gdbus", "xdotool", "xprop")
        try:
            self._start_display()
            self._start_bus()
        except BaseException:
            self.close()
            raise
        return self

    def environment(self):
        unwanted = ("WAYLAND_DISPLAY", "NO_AT_BRIDGE", "GTK_THEME", "GTK_MODULES", "XAUTHORITY")
        return {**{k: v for k, v in os.environ.items() if k not in unwanted}, **self.variables}

    def run(self, *command):
        return subprocess.run(list(map(str, command)), env=self.environment(), check=True,
                              timeout=PATIENCE, stdout=subprocess.PIPE, text=True).stdout

    def start(self, *command):
        """Starts a program that lasts as long as the desktop."""
        process = subprocess.Popen(list(map(str, command)), env=self.environment(), text=True,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.DEVNULL)
        self.callback(process.stdout.close)
        self.callback(end, process)
        return process

    def _start_display(self):
        server = self.start("Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-noreset", "-dpi", 96,
                            "-screen", 0, "%dx%dx24" % self.screen)
        self.variables["DISPLAY"] = ":" + server.stdout.readline().strip()
        self.start("openbox", "--sm-disable")
        wait_for(self._is_managed, "the window manager")

    def _is_managed(self):
        """Openbox announces itself too early: a window that comes while it still starts stays
        unmapped until some other event. So it is asked for something until it does it."""
        desktops = self.run("xprop", "-root", "_NET_NUMBER_OF_DESKTOPS")
        if " = " in desktops:
            self.run("xdotool", "set_num_desktops", 1)
        return desktops.endswith(" = 1\n")

    def _start_bus(self):
        configuration = self.folder / "bus.conf"
        self.bus_folder = self.enter_context(tempfile.TemporaryDirectory(prefix="opflame-bus-"))
        configuration.write_text(BUS_CONFIGURATION.format(folder=self.bus_folder))
        bus = self.start("dbus-daemon", "--config-file", configuration, "--print-address")
        address = bus.stdout.readline().strip()
        self.variables.update(DBUS_SESSION_BUS_ADDRESS=address, AT_SPI_BUS_ADDRESS=address)
        self.start(find_registry())
        self.run("gdbus", "wait", "--session", "org.a11y.atspi.Registry")
        self.registry = Accessible.connect(address)
        self.callback(self.registry.disconnect)

    def find_program(self, pid):
        return next((each for each in self.registry.get_children() if each.pid == pid), None)
