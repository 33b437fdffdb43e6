"""Records the demo program in the real window, and saves a picture of it."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from support.desktop import Desktop
from support.programs import SOURCE, compile_program
from support.window import Window


def steady_picture(window, path):
    pictures = [None]

    def unchanged():
        window.screenshot(path)
        pictures.append(window.desktop.run("identify", "-format", "%#", path))
        return pictures[-3:] == pictures[-1:] * 3

    window.wait(unchanged, "the window to come to rest")


def main(path):
    with tempfile.TemporaryDirectory() as home, Desktop(home) as desktop:
        source = Path(shutil.copy(SOURCE / "data" / "demo" / "words.c", home))
        window = Window(desktop, home)
        try:
            for flags in (["-O0"], []):
                compile_program(source, Path(home, "words"), *flags)
                window.record("./words")
                window.find(re.compile(r"^words\.c:"), "label")
                if flags:
                    window.key("ctrl+b")
            window.find("Runs", "label").hover()
            steady_picture(window, path)
            # Without a compositor, GTK draws a border in place of the window's shadow.
            desktop.run("mogrify", "-shave", "4x4", "-strip", path)
            window.quit()
        finally:
            window.kill()


if __name__ == "__main__":
    main(sys.argv[1])
