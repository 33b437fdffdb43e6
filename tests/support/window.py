"""Drives the window as a person does: real keys and clicks in, accessible names out.

A widget is looked for by `name`, its whole accessible name or a compiled pattern to search it
for, and by `role`, as in "push button". Only what is showing counts, and every call waits.
"""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.accessible import Gone
from support.desktop import PATIENCE, wait_for
from support.polkit import status_of
from support.polling import poll_timeout
from support.programs import LEAK_OPTIONS, WINDOW

COMPLAINTS = ("CRITICAL **", "Gtk-WARNING", "GLib-GObject-WARNING", "Pango-WARNING",
              "opflame-WARNING", "Sanitizer", "runtime error:")
# LeakSanitizer's stacks end at g_malloc, so no suppression can single out the toolkit's own leaks:
# GLib's first table of quarks, and a few small blocks in GIO's MIME table and GTK's file chooser.
# To see whose a leak is, set ASAN_OPTIONS=fast_unwind_on_malloc=0.
TOOLKIT_LEAK_BYTES = 16384 + 2048
LEAK_REPORT = re.compile(r"==\d+==ERROR: LeakSanitizer: detected memory leaks\s+"
                         r"(?:(?:Direct|Indirect) leak of .*\n(?: +#.*\n)+\s*)+"
                         r"SUMMARY: AddressSanitizer: (\d+) byte\(s\) leaked")
# An ordinary user's threads cannot take back a priority that they gave up, so root's must not.
WITHOUT_PRIORITY = (shutil.which("setpriv"), "--bounding-set=-sys_nice", "--inh-caps=-sys_nice")
SHARED_TABS = {"List": "Functions", "Call Tree": "Functions", "Summary": "Details",
               "Output": "Details", "Counters": "Details", "Modules": "Details"}
SLEEPING = ["S", "(sleeping)"]
# GTK and AT-SPI drop their caches by timers that are much longer than this.
HOUSEKEEPING_SECONDS = 2


def matches(wanted, text):
    return wanted is None or (wanted.search(text) if hasattr(wanted, "search") else wanted == text)


class Widget:
    def __init__(self, window, accessible):
        self.window = window
        self.accessible = accessible

    @property
    def name(self):
        return self.accessible.get("Accessible", "Name")

    @property
    def role(self):
        role = self.accessible.call("Accessible.GetRoleName")
        return "push button" if role == "button" else role  # newer versions of AT-SPI renamed it

    @property
    def description(self):
        return self.accessible.get("Accessible", "Description")

    @property
    def text(self):
        """What an entry, a text view or the terminal holds."""
        return self.accessible.call("Text.GetText", "ii", 0, -1)

    @property
    def box(self):
        """(x, y, width, height) on the screen."""
        return self.accessible.call("Component.GetExtents", "u", 0)

    def has(self, state):
        """Whether it is "checked", "selected", "focused", "sensitive" and so on."""
        return state in self.accessible.get_states()

    def children(self, limit=400):
        return [Widget(self.window, child) for child in self.accessible.get_children(limit)]

    def walk(self, depth=0, items=True):
        """Yields (depth, widget) for all that is showing inside this one. Without `items`, it stays
        out of tables and drawn lists, which is much quicker."""
        for child in self.children():
            states = child.accessible.get_states()
            if "showing" in states:
                yield depth, child
                closed = {"selectable", "selected"} & states == {"selectable"}
                if not (closed and child.role == "page tab" or
                        not items and "manages_descendants" in states and child.role != "list box"):
                    yield from child.walk(depth + 1, items)

    def _search(self, name, role):
        items = role in (None, "list item", "table cell", "table column header")
        return (widget for _, widget in self.walk(items=items)
                if (role is None or widget.role == role) and matches(name, widget.name))

    def find_all(self, name=None, role=None):
        """All that match right now."""
        return self.window.wait(lambda: [list(self._search(name, role))], "an answer")[0]

    def find(self, name=None, role=None):
        return self.window.wait(lambda: next(self._search(name, role), None),
                                f"{role or 'a widget'} named {name!r}")

    def wait_gone(self, name=None, role=None):
        self.window.wait(lambda: not any(self._search(name, role)), f"{name!r} to go")

    def rows(self, limit=50):
        """A table's first rows, as lists of the cells' texts."""
        def cell_text(row, column):
            cell = Widget(self.window,
                          self.accessible.follow("Table.GetAccessibleAt", "ii", row, column))
            return " ".join(filter(None, (part.name for part in cell.children() or [cell])))

        columns = range(self.accessible.get("Table", "NColumns"))
        count = min(self.accessible.get("Table", "NRows"), limit)
        return [[cell_text(row, column) for column in columns] for row in range(count)]

    def point(self, x=0.5, y=0.5):
        """The place at these shares of its width and height, once it has stopped moving."""
        seen = [None]

        def settled():
            seen.append(self.box)
            return seen[-1] == seen[-2] and seen[-1][0] >= 0 and seen[-1][2] > 1

        self.window.wait(settled, f"{self.name!r} to be laid out")
        left, top, width, height = seen[-1]
        scale = self.window.scale
        return scale * int(left + x * (width - 1)), scale * int(top + y * (height - 1))

    def hover(self, x=0.5, y=0.5):
        self.window.move_pointer(*self.point(x, y))

    def click(self, x=0.5, y=0.5, button=1, count=1):
        self.hover(x, y)
        self.window.xdotool("click", "--repeat", count, "--delay", 30, button)

    def drag(self, start, end):
        """Drags between two (x, y) shares of its size."""
        middle = [(a + b) / 2 for a, b in zip(start, end)]
        self.hover(*start)
        self.window.xdotool("mousedown", 1, "mousemove", *self.point(*middle),
                            "mousemove", *self.point(*end), "mouseup", 1)

    def fill(self, text):
        """Replaces an entry's text by typing."""
        self.click()
        self.window.wait(lambda: self.has("focused"), f"the focus in {self.name!r}")
        self.window.key("ctrl+a", "BackSpace")
        self.window.type(text)
        self.window.wait(lambda: self.text == text, f"{text!r} to be typed")


class Window(Widget):
    """The running program, with its dialogs and menus."""

    def __init__(self, desktop, home, arguments=(), size=None, dark=False, env=None, wrapper=(),
                 program=WINDOW,
                 theme="Adwaita", text_scale=1, scale=1):
        """`wrapper` is a command that runs the program, such as setpriv with its options."""
        if program == WINDOW and not WINDOW.exists():
            pytest.skip("the window was not built")
        if not wrapper and os.geteuid() == 0:
            wrapper = WITHOUT_PRIORITY
        self.desktop = desktop
        self.home = Path(home)
        self.scale = scale
        self.log = self.home / f"window-{len(list(self.home.glob('window-*.log')))}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*map(str, wrapper), program, *map(str, arguments)], cwd=home,
                env={**self._environment(dark, theme, text_scale), **(env or {})},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        super().__init__(self, None)
        try:
            self.accessible = self.wait(lambda: desktop.find_program(self.process.pid),
                                        "the program to start")
            self.frame = self.find(role="frame")
            self._take_place(size or desktop.screen)
        except BaseException:
            self.kill()
            raise

    def _take_place(self, size):
        self.wait(lambda: self.frame.has("active"), "the window to get the focus")
        self.resize(*size)

    def _environment(self, dark, theme, text_scale):
        settings = self.home / ".config" / "gtk-3.0" / "settings.ini"
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text("[Settings]\ngtk-enable-animations=0\ngtk-cursor-blink=0\n"
                            "gtk-font-name=Cantarell 11\ngtk-decoration-layout=:close\n"
                            "gtk-xft-antialias=1\ngtk-xft-hinting=1\ngtk-xft-rgba=none\n"
                            "gtk-xft-hintstyle=hintslight\n"
                            f"gtk-theme-name={theme}\n"
                            f"gtk-application-prefer-dark-theme={int(dark)}\n")
        return {
            **self.desktop.environment(),
            "HOME": str(self.home),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_DATA_HOME": str(self.home / ".local" / "share"),
            "XDG_RUNTIME_DIR": str(self.desktop.folder),
            "GSETTINGS_BACKEND": "keyfile",
            "GIO_USE_VFS": "local",
            "GDK_BACKEND": "x11",
            "GDK_SCALE": str(self.scale),
            "GDK_DPI_SCALE": str(text_scale),
            "GDK_GL": "disable",
            "G_DEBUG": "fatal-criticals",
            "G_SLICE": "always-malloc",
            "LSAN_OPTIONS": LEAK_OPTIONS,
        }

    def wait(self, condition, what="a condition"):
        """Returns the first true result of `condition`, and fails at once if the program ends."""
        def attempt():
            assert self.process.poll() is None, f"the program ended:\n{self.log.read_text()}"
            try:
                return condition()
            except Gone:  # a widget went away while it was being read
                return None

        return wait_for(attempt, lambda: f"{what} in:\n{self.dump()}",
                        int(os.environ.get("OPFLAME_PATIENCE", PATIENCE)))

    def await_rest(self, *other_pids):
        """Waits until the program, and any others, have dealt with all input so far: no thread runs
        or wakes."""
        seen = [None]

        def rests():
            threads = [thread for pid in (self.process.pid, *other_pids)
                       for thread in os.listdir(f"/proc/{pid}/task")]
            seen.append([(status_of(thread, "State"), status_of(thread, "voluntary_ctxt_switches"))
                         for thread in threads])
            return seen[-1] == seen[-2] and all(state == SLEEPING for state, _ in seen[-1])

        self.wait(rests, "the program to come to rest")

    def await_last_timer(self):
        """Waits until nothing more is due without input, but for the toolkit's housekeeping. Use it
        before asserting that something did not happen."""
        def nothing_is_due():
            self.await_rest()
            return poll_timeout(self.process.pid) > HOUSEKEEPING_SECONDS

        self.wait(nothing_is_due, "the program's last timer")

    def dump(self):
        """The named widgets that are showing, one a line."""
        if not self.accessible:
            return self.log.read_text()
        return "\n".join(f"{' ' * depth}{widget.role}: {widget.name}"
                         for depth, widget in self.walk() if widget.name)

    def xdotool(self, *arguments):
        return self.desktop.run("xdotool", *arguments)

    def move_pointer(self, x, y):
        """Also waits until the tooltip of its last place is gone, which would swallow a click."""
        def is_clear():
            under = self.xdotool("mousemove", x, y, "getmouselocation").split("window:")[1].strip()
            try:
                return under == "0" or "TOOLTIP" not in self.desktop.run(
                    "xprop", "-id", under, "_NET_WM_WINDOW_TYPE")
            except subprocess.CalledProcessError:  # it closed meanwhile
                return False

        self.wait(is_clear, "a tooltip to go")

    def key(self, *keys):
        """Presses keys such as "ctrl+r" and "Return", one after another."""
        self.xdotool("key", *keys)

    def key_while_busy(self, *keys):
        """Presses keys that the program then gets all at once, with no idle moment between them."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            self.key(*keys)
        finally:
            self.process.send_signal(signal.SIGCONT)

    def type(self, text):
        self.xdotool("type", "--delay", 4, "--", text)

    def press(self, name):
        """Clicks the button, check box, menu item or tab of that name, once it is sensitive."""
        pressable = re.compile("button|check box|menu|page tab$")
        self.wait(lambda: next((w for _, w in self.walk(items=False) if matches(name, w.name) and
                                pressable.search(w.role) and w.has("sensitive")), None),
                  f"something to press named {name!r}").click()

    def toggle(self, name, checked=True):
        """Switches a toggle button or opens its menu, also while findings come and go above it and
        so make a click miss."""
        button = self.find(name, "toggle button")

        def has_switched():
            if button.has("checked") != checked:
                button.accessible.call("Action.DoAction", "i", 0)
            return button.has("checked") == checked

        self.wait(has_switched, f"{name!r} to switch")

    def press_remedy(self, name):
        """A warning is in the banner or among the notes, by how much of the run it concerns."""
        self.await_rest()
        if not self.find_all(name, "push button"):
            self.press(re.compile(r"\d Notes?"))
        self.press(name)

    def page(self, title):
        """Switches to a page and returns it."""
        if title in SHARED_TABS:
            self.page(SHARED_TABS[title])
        tab = self.find(title, "page tab")
        # A click misses if a chip or a warning moves the tabs just then, and a second does no harm.
        self.wait(lambda: tab.has("selected") or tab.click(), f"the page {title}")
        return tab

    def choose_file(self, path):
        """Answers the file dialog that is opening."""
        dialog = self.find(role="file chooser")
        self.wait(lambda: dialog.has("active"), "the file dialog to get the focus")
        n_windows = self.accessible.get_child_count()
        self.key("ctrl+l")
        entry = self.wait(lambda: next((w for w in dialog.find_all(role="text")
                                        if w.has("focused")), None), "the dialog's entry")
        entry.accessible.call("EditableText.SetTextContents", "s", str(path))

        def accepted():
            # The dialog ignores Enter until it has looked the path up. GTK can crash if the
            # dialog is read while it closes, so only the window manager is asked.
            active = self.desktop.run("xprop", "-root", "_NET_ACTIVE_WINDOW")
            if active == dialog_id:
                # A key press that came too late would reach the main window.
                entry.accessible.call("Action.DoAction", "i", 0)
            return active != dialog_id

        dialog_id = self.desktop.run("xprop", "-root", "_NET_ACTIVE_WINDOW")
        self.wait(accepted, "the file dialog to close")
        self.wait(lambda: self.accessible.get_child_count() < n_windows, "the file dialog to go")

    def runs(self):
        """The saved captures, oldest first."""
        folder = self.home / ".local" / "share" / "opflame" / "runs"
        return sorted(folder.glob("*.opflame"), key=lambda path: path.stat().st_mtime_ns)

    def record(self, command=None):
        """Types a command, or else presses Ctrl+R, and waits until the run is over."""
        before = len(self.runs())
        if command is None:
            self.key("ctrl+r")
        else:
            self.find("Command", "text").fill(str(command))
            self.key("Return")
        self.wait(lambda: len(self.runs()) > before, "a new capture")
        self.find("Record", "push button")

    def resize(self, width, height):
        window = self.xdotool("getactivewindow").strip()
        self.xdotool("windowsize", window, width * self.scale, height * self.scale,
                     "windowmove", window, 0, 0)
        self.wait(lambda: self.frame.box == (0, 0, width, height), f"a size of {width}x{height}")

    def screenshot(self, path):
        """Saves the part of the screen that the main window covers."""
        x, y, width, height = (self.scale * each for each in self.frame.box)
        self.desktop.run("import", "-window", "root", "-crop", f"{width}x{height}+{x}+{y}",
                         "+repage", path)

    def quit(self):
        """Quits as at the end of a session, and checks that nothing went wrong."""
        if self.process.returncode is None:
            self.process.terminate()
            status = self.process.wait(PATIENCE)
            assert status == 0, self.log.read_text()
        log = LEAK_REPORT.sub(lambda leak: leak[0] if int(leak[1]) > TOOLKIT_LEAK_BYTES else "",
                              self.log.read_text())
        assert not any(sign in log for sign in COMPLAINTS), log

    def kill(self):
        self.process.kill()
        self.process.wait()
