"""The window on Wayland, with no X server in its reach."""

import contextlib
import re
import shutil

import pytest

from support.programs import need, record
from support.wayland import WaylandWindow, Weston

APP_ID = "org.opflame.Opflame"
FINDING = re.compile(r"% of .* split\.c:\d+$")


@pytest.fixture
def launch(tmp_path, workload):
    shutil.copy(workload("split.c"), tmp_path)
    with contextlib.ExitStack() as stack:
        def start(*arguments, headless):
            weston = stack.enter_context(Weston(tmp_path, headless))
            window = WaylandWindow(weston, tmp_path, arguments, env={"WAYLAND_DEBUG": "client"})
            stack.callback(window.kill)
            return window

        yield start


def requests(window, name):
    """The arguments of each request of that name that the window has sent to Weston."""
    return re.findall(rf"\.{name}\((.*)\)", window.log.read_text())


def quit_without_a_word(window):
    window.quit()
    assert not re.findall(r".*(?:WARNING|Gdk-Message).*", window.log.read_text())


def test_headless_weston_records_and_draws_a_profile(launch, tmp_path):
    need("convert")
    window = launch("--", "./split", headless=True)
    window.find(FINDING, "push button")
    window.find("Record", "push button")
    x, y = window.find("Flame graph", "list").find(re.compile("^main, "), "list item").point(0.7)

    def frame_is_warm():
        window.screenshot(tmp_path / "screen.png")
        return float(window.desktop.run("convert", tmp_path / "screen.png", "-format",
                                        f"%[fx:p{{{x},{y}}}.r - p{{{x},{y}}}.b]", "info:")) > 0.2

    window.wait(frame_is_warm, "the frame of main on the screen")
    quit_without_a_word(window)
    assert set(requests(window, "set_app_id")) == {f'"{APP_ID}"'}


@pytest.mark.slow
def test_keys_menus_the_clipboard_and_dialogs_work(launch, tmp_path):
    # A finished capture, as the frames of a live one change places.
    window = launch(record(tmp_path / "split.opflame", tmp_path / "split", 150), headless=False)
    window.find(FINDING, "push button")
    frame = window.find("Flame graph", "list").find(re.compile("^third, "), "list item")

    # Weston follows the pointer by its steps, from 0, 0, and may miss the first.
    def has_followed():
        window.xdotool("mousemove", 1, 1, "mousemove", 0, 0)
        return re.search(r"wl_pointer[@#]\d+\.motion\(\d+, 0\.0+, 0\.0+\)", window.log.read_text())

    window.wait(has_followed, "the pointer in the corner")
    frame.click(button=3)
    window.find("Copy Name", "menu item")
    n_popups = len(requests(window, "get_popup"))
    window.key("c")
    window.wait_gone("Copy Name", "menu item")

    def has_tooltip():
        """A move counts only once Weston has ended the menu's grab."""
        for x in (0.4, 0.3):
            frame.hover(x)
        window.await_last_timer()
        return len(requests(window, "get_popup")) > n_popups

    window.wait(has_tooltip, "a tooltip")
    window.xdotool("keydown", "Menu")  # Weston grants a menu only while its key is down
    window.find("Copy Name", "menu item")
    window.xdotool("keyup", "Menu")
    window.key("Escape")
    window.wait_gone("Copy Name", "menu item")
    window.key("ctrl+l")
    command = window.find("Command", "text")
    window.wait(lambda: command.has("focused"), "the focus in the command")
    window.key("ctrl+a", "ctrl+v")
    window.wait(lambda: command.text == "third", "the name to be pasted")

    for button, content in [("What to record", "Whole System"), ("Main Menu", "Preferences")]:
        window.press(button)
        window.find(content)
        window.key("Escape")
        window.wait_gone(content)
    window.key("ctrl+comma")
    dialog = window.find("Preferences", "dialog")
    window.wait(lambda: dialog.has("active"), "the dialog to get the focus")
    window.key("Escape")
    window.wait_gone("Preferences", "dialog")
    quit_without_a_word(window)
