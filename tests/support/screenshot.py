"""Uses the real window as the manual describes, and saves pictures of it in a folder."""

import re
import sys
import tempfile
from pathlib import Path

from support.desktop import Desktop
from support.programs import SOURCE, compile_program
from support.window import Window

# Without a compositor, GTK draws a border in place of a window's shadow.
BORDER = 4
# The manual's column is some 800 pixels wide, and text stays legible down to about 70%.
NARROW = (1100, 640)
SLOW_TEST = "if (strcmp(words[i].text, text) == 0)"
QUICKER_TEST = "if (words[i].text[0] == text[0] && strcmp(words[i].text, text) == 0)"


def save_picture(window, widget, path, border=BORDER):
    """Saves the part of the screen that `widget` covers, once that has stopped changing."""
    pictures = [None]

    def unchanged():
        x, y, width, height = widget.box
        window.desktop.run("import", "-window", "root", "-crop", f"{width}x{height}+{x}+{y}",
                           "+repage", path)
        pictures.append(window.desktop.run("identify", "-format", "%#", path))
        return pictures[-3:] == pictures[-1:] * 3

    window.xdotool("mousemove", 0, 0)
    window.wait(unchanged, "the window to come to rest")
    window.desktop.run("convert", path, "-shave", f"{border}x{border}", "+repage", "-strip",
                       "+dither", "-colors", 255, "-quality", 90, f"PNG8:{path}")


def build_demo(window, test):
    source = window.home / "words.c"
    text = (SOURCE / "data" / "demo" / "words.c").read_text()
    assert SLOW_TEST in text
    source.write_text(text.replace(SLOW_TEST, test))
    compile_program(source, window.home / "words")


def show_a_profile(window, folder):
    build_demo(window, SLOW_TEST)
    window.record("./words")
    window.find(re.compile(r"^words\.c:"), "label")
    save_picture(window, window.frame, folder / "screenshot.png")
    window.resize(NARROW[0], window.desktop.screen[1])
    save_picture(window, window.find("Flame graph"), folder / "flame-graph.png", border=0)


def show_a_comparison(window, folder):
    window.resize(*NARROW)
    build_demo(window, QUICKER_TEST)
    window.key("F5")
    window.find(re.compile("^The largest gain"), "label")
    save_picture(window, window.frame, folder / "compare.png")


def show_the_events(window, folder):
    window.press("Main Menu")
    window.press(re.compile("^Events and Settings"))
    dialog = window.find(role="dialog")
    dialog.find(re.compile("^cpu-clock"))
    window.wait(lambda: dialog.has("active"), "the dialog to get the focus")
    window.type("cpu-clock")
    window.key("Return")
    dialog.find("Remove cpu-clock")
    save_picture(window, dialog, folder / "events.png")
    dialog.find("Remove cpu-clock").click()
    dialog.find("Close", "push button").click()
    window.wait_gone(role="dialog")


def show_a_lab(window, folder):
    window.resize(*window.desktop.screen)
    window.press("Main Menu")
    window.press("Labs")
    window.press("A Linear Search")
    window.press("Run")
    window.find(re.compile(r"^visitors\.c:"), "label")
    window.find("Record", "push button")
    window.page("Flame Graph")
    save_picture(window, window.frame, folder / "lab.png")


def main(folder):
    with tempfile.TemporaryDirectory() as home, Desktop(home) as desktop:
        window = Window(desktop, home)
        try:
            for scene in (show_a_profile, show_a_comparison, show_the_events, show_a_lab):
                scene(window, folder)
            window.quit()
        finally:
            window.kill()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
