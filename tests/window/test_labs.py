"""Labs in the window: opening one, doing it, handing it in, and what can go wrong."""

import re
import shutil

import pytest

from support.labs import ANSWERS, LABS
from support.programs import need
from support.reports import Report

SEARCH = ANSWERS["search"]


def run_lab(window):
    before = len(window.runs())
    window.press("Run")
    window.wait(lambda: len(window.runs()) > before, "a new capture")
    window.find("Record", "push button")


def open_from_menu(window, title):
    window.press("Main Menu")
    window.press("Labs")
    # The card of that name has a description.
    window.wait(lambda: [item for item in window.find_all(title, "push button")
                         if not item.description], f"the menu item {title}")[0].click()


def set_editor(home):
    """Makes the editor a script that notes its arguments in the file that is returned."""
    script, settings = home / "editor", home / ".config" / "glib-2.0" / "settings" / "keyfile"
    script.write_text(f'#!/bin/sh\necho "$@" >{home}/edited\n')
    script.chmod(0o755)
    settings.parent.mkdir(parents=True)
    settings.write_text(f"[org/opflame/Opflame]\neditor-command='{script} %l %f'\n")
    (home / "edited").touch()
    return home / "edited"


@pytest.mark.slow
def test_a_lab_from_the_empty_window_to_the_report_and_on_the_next_day(launch, tmp_path):
    need("make", "cc")
    edited = set_editor(tmp_path)
    folder = tmp_path / "opflame-labs" / "search"
    source = folder / SEARCH.source
    window = launch(size=(1024, 600))
    window.press("A Linear Search")
    window.find("1. Measure")
    assert window.find("Command", "text").text == "./visitors"
    assert {"Makefile", "guide.md", "set.h", "visitors.c"} == {
        path.name for path in folder.iterdir()} - {"visitors"}

    run_lab(window)
    window.find(re.compile(rf"% of .* is_new, visitors\.c:{SEARCH.lines[0]}$"), "push button")
    assert window.frame.box == (0, 0, 1024, 600)
    window.press("Edit")
    window.wait(lambda: edited.read_text() == f"{SEARCH.lines[0]} {source}\n", "the editor")

    SEARCH.fix(folder)
    fixed = source.read_text()
    source.write_text(fixed.replace("&seen", "&sen"))
    window.key("F5")
    window.find("The program did not build", "label")
    window.find(re.compile(r"visitors\.c:16:\d+: error"), "label")
    window.press("Edit")
    window.wait(lambda: edited.read_text() == f"16 {source}\n", "the editor at the error")
    assert len(window.runs()) == 1

    source.write_text(fixed)
    for _ in range(2):  # the baseline stays the program as it was given
        run_lab(window)
        window.find(re.compile("times faster"), "label")
    assert not window.find_all("The program did not build")
    window.quit()

    (folder / "set.h").unlink()
    window = launch()
    open_from_menu(window, "A Linear Search")
    window.find(re.compile("% of .* read_visit"), "push button")
    assert source.read_text() == fixed and (folder / "set.h").exists()
    window.page("Compare")
    window.find(re.compile("times faster"), "label")
    window.press("Save a Report")
    window.find(role="dialog").find("Your Name", "text").fill("Sam <3")
    window.press("Save")
    window.choose_file(tmp_path / "report.html")
    window.wait((tmp_path / "report.html").exists, "the report")
    report = Report((tmp_path / "report.html").read_text())
    assert report.texts("header/*")[1:3] == ["A Linear Search", "Sam <3"]
    assert "times faster" in report.texts("p[@class='lead']")[0]
    assert "strcmp" in report.rows("hot-lines", "hottest")[0][2]
    assert "set_add" in report.rows("comparison", "added")[-1][2]


def test_a_lab_chooses_its_events_and_gives_the_old_ones_back(launch):
    window = launch(size=(1024, 600))
    window.press("A Contended Lock")
    preset = window.find("What to measure", "toggle button")
    window.wait(lambda: preset.description.endswith("Waiting"), "the lab's events")
    window.wait_gone("Runs", "list box")
    window.press("Close the Lab")
    window.wait(lambda: preset.description.endswith("Time"), "the earlier events")
    window.find("A Contended Lock", "push button")
    window.find("Runs", "list box")
    assert window.find("Command", "text").text == ""


def test_missing_tools_are_named(launch, tmp_path):
    (tmp_path / "bin").mkdir()
    window = launch(env={"PATH": str(tmp_path / "bin"), "CC": ""})
    window.press("An Unpredictable Branch")
    window.find(re.compile("“make” is not installed"), "alert")
    need("make")
    (tmp_path / "bin" / "make").symlink_to(shutil.which("make"))
    window.press("Run")
    window.find(re.compile("“gcc” is not installed"), "alert")
    assert not window.runs()


def test_the_guide_is_shown_and_copied_in_the_students_language(launch, tmp_path):
    lab = shutil.copytree(LABS / "cache", tmp_path / ".local/share/opflame/labs/cache")
    (lab / "guide.eo.md").write_text("# Tabelo\n\nUnue.\n\nDue.\n")
    window = launch(env={"LANGUAGE": "eo"})
    window.press("Tabelo")
    window.find("Due.")
    guides = (tmp_path / "opflame-labs" / "cache").glob("guide*")
    assert {path.name: path.read_text().split()[-1] for path in guides} == {"guide.md": "Due."}
