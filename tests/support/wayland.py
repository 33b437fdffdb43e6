"""The desktop of desktop.py with Weston for its display, and the window on it."""

import tempfile
from pathlib import Path

from support.desktop import Desktop, wait_for
from support.programs import compile_program, need
from support.window import Window

SEAT = Path(__file__).with_name("weston-seat.c")
CONFIGURATION = "[core]\nidle-time=0\n[shell]\npanel-position=none\nstartup-animation=none\n"
SETTINGS = "[org/opflame/Opflame]\nwindow-maximized=true\n"


class Weston(Desktop):
    def __init__(self, folder, headless):
        """A headless Weston takes no keys and no clicks. The other kind fills an X server's
        screen, and passes on what xdotool does there."""
        super().__init__(folder)
        self.headless = headless

    def _start_display(self):
        need("weston")
        if not self.headless:
            super()._start_display()
        # The path of a socket must be short.
        runtime = self.enter_context(tempfile.TemporaryDirectory(prefix="opflame-weston-"))
        Path(runtime, "weston.ini").write_text(CONFIGURATION)
        self.variables["XDG_RUNTIME_DIR"] = runtime
        if self.headless:
            seat = compile_program(SEAT, Path(runtime, "seat.so"), "-shared", "-fPIC")
            backend = ["headless-backend.so", f"--modules={seat}"]
        else:
            backend = ["x11-backend.so", "--fullscreen"]
        self.start("weston", "--backend", *backend, "--use-pixman", "--socket=display", "--debug",
                   f"--config={runtime}/weston.ini", "--width=%d" % self.screen[0],
                   "--height=%d" % self.screen[1])
        wait_for(Path(runtime, "display").exists, "Weston")
        self.variables["WAYLAND_DISPLAY"] = f"{runtime}/display"


class WaylandWindow(Window):
    """It is maximized, as only then are its own coordinates those of the screen."""

    def _environment(self, *looks):
        settings = self.home / ".config" / "glib-2.0" / "settings" / "keyfile"
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text(SETTINGS)
        environment = {**super()._environment(*looks), "GDK_BACKEND": "wayland"}
        environment.pop("DISPLAY", None)
        return environment

    def _take_place(self, size):
        self.wait(lambda: self.frame.box == (0, 0, *self.desktop.screen), "the window to grow")

    def screenshot(self, path):
        with tempfile.TemporaryDirectory() as folder:
            self.desktop.run("env", "--chdir", folder, f"XDG_PICTURES_DIR={folder}",
                             "weston-screenshooter")
            Path(path).write_bytes(next(Path(folder).glob("*.png")).read_bytes())
