"""Labs in the window: opening one, doing it, handing it in, and what can go wrong."""

import csv
import io
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support import captures
from support.labs import ANSWERS, LABS, RELEASED, RELEASED_HOME
from support.programs import cli, need
from support.reports import Report
from support.window import Window

SEARCH = ANSWERS["search"]


def run_lab(window, button="Run"):
    before = len(window.runs())
    window.press(button)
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


def answer(window, step, question, text):
    window.press(re.compile(f"^{step}.*: (done|to do)$"))
    field = window.find(re.compile(question), "text")
    field.accessible.call("Component.GrabFocus")
    window.wait(lambda: field.has("focused"), "the focus in the answer")
    window.type(text)
    window.wait(lambda: field.text == text, "the answer")


def open_editor(window):
    window.press("Edit")
    editor = window.find("Edited source", "text")
    window.wait(lambda: editor.has("focused"), "the focus in the editor")
    return editor


def save_report(window, path, name=None):
    window.press("Report")
    if name:
        window.find(role="dialog").find("Your Name", "text").fill(name)
    window.find(role="dialog").find("Save", "push button").click()
    window.choose_file(path)
    window.wait(path.exists, "the report")
    return Report(path.read_text())


@pytest.mark.slow
def test_a_lab_from_the_empty_window_to_the_teacher_and_on_the_next_day(launch, tmp_path):
    need("cc")
    folder = tmp_path / "opflame-labs" / "search"
    source = folder / SEARCH.source
    window = launch(size=(1024, 600))
    window.press("A Linear Search")
    window.find("1. Measure: to do")
    assert window.find("Command", "text").text == "./visitors"
    assert {"Makefile", "guide.md", "set.h", "visitors.c"} == {
        path.name for path in folder.iterdir()} - {"visitors"}

    run_lab(window)
    window.find(re.compile(rf"% of .* is_new, visitors\.c:{SEARCH.lines[0]}$"), "push button")
    window.find("1. Measure: done")
    answer(window, 2, "Which function", "is_new <b>")
    window.find("2. Find: to do")
    answer(window, 2, "With 400 visitors", "200")
    window.find("2. Find: done")

    editor = open_editor(window)
    assert window.frame.box == (0, 0, 1024, 600)
    # The cursor is on the hottest line, which is the fifth of the function's eight.
    window.key("Home", *["Up"] * 4, *["shift+Down"] * 8)
    window.type("static Set seen; return !set_add(&sen, name);\n")
    window.key("F5")
    window.find("The program did not build", "label")
    window.find(re.compile(r"^visitors\.c:15: error: .*sen"), "label")
    assert len(window.runs()) == 1 and "&sen" in source.read_text()
    window.key("End", *["Left"] * len("en, name);"))
    window.type("e")
    run_lab(window)
    window.find(re.compile("^The answer is wrong: the program ran"), "label")
    window.find("The answer is wrong", "label")
    window.find("3. Fix: to do")

    editor = open_editor(window)
    editor.accessible.call("EditableText.SetTextContents", "s", editor.text.replace("!set", "set"))
    fixed = editor.text
    for _ in range(2):  # the baseline stays the program as it was given
        run_lab(window)
        window.find("Goal reached", "label")
    window.find("3. Fix: done")
    window.find("4. Compare: to do")
    assert not window.find_all("The program did not build")
    window.quit()

    (folder / "set.h").unlink()
    window = launch()
    open_from_menu(window, "A Linear Search")
    window.find("Goal reached", "label")
    window.find("2. Find: done")
    assert source.read_text() == fixed and (folder / "set.h").exists()
    (tmp_path / "in").mkdir()
    report = save_report(window, tmp_path / "in" / "report.html", "=Sam <3")
    assert report.texts("header/*")[1:3] == ["A Linear Search", "=Sam <3"]
    assert report.texts("li/*", "lab")[:2] == ["Which function of yours calls it?", "is_new <b>"]
    assert "strcmp" in report.rows("hot-lines", "hottest")[0][2]
    assert "set_add" in report.rows("comparison", "added")[-1][2]
    row, = csv.DictReader(io.StringIO(cli("collect", tmp_path / "in", "--format", "csv").stdout))
    assert [row[key] for key in ("name", "lab", "outcome", "answer_2")] == [
        "'=Sam <3", "search", "goal-reached", "200"]
    assert float(row["gain"]) >= SEARCH.keys.getfloat("Gain")


@pytest.mark.slow
def test_no_edit_is_lost_to_undo_another_editor_or_a_crash(launch, desktop, tmp_path):
    source = tmp_path / "opflame-labs" / "search" / SEARCH.source
    window = Window(desktop, tmp_path)
    try:
        window.press("A Linear Search")
        editor = open_editor(window)
        given = editor.text
        window.type("one")
        for key, expected in (("ctrl+z", given), ("ctrl+y", "one" + given)):
            window.key(key)
            window.wait(lambda: editor.text == expected, key)
        window.key("ctrl+s")
        window.wait(lambda: source.read_text() == "one" + given, "the saved file")

        source.write_text("// theirs\n" + given)
        window.wait(lambda: editor.text == source.read_text(), "the editor to follow the file")
        window.key("ctrl+Home")
        window.type("// mine ")
        drafts = tmp_path / ".local/share/opflame/drafts"
        window.wait(lambda: any(b"// mine " in path.read_bytes() for path in drafts.glob("*")),
                    "the draft")
    finally:
        window.kill()

    source.write_text("// theirs again\n" + given)
    window = launch()
    window.press("A Linear Search")
    window.find(re.compile("Another program has changed “visitors.c”"), "label")
    window.press("Run")
    window.find("First choose which version to keep", "label")
    assert source.read_text().startswith("// theirs again") and not window.runs()
    window.press("Keep My Edits")
    window.wait(lambda: source.read_text() == "// mine // theirs\n" + given, "the student's edit")
    assert source.with_name("visitors.c.~1~").read_text() == "// theirs again\n" + given


@pytest.mark.slow
def test_a_student_with_an_editor_command_gets_that_editor(launch, tmp_path):
    edited = set_editor(tmp_path)
    window = launch()
    window.press("A Linear Search")
    window.press("Edit")
    source = tmp_path / "opflame-labs" / "search" / SEARCH.source
    window.wait(lambda: edited.read_text() == f"1 {source}\n", "the editor")


@pytest.fixture
def released_work(tmp_path):
    """The work of RELEASED. Its runs name their folder, so that gets a path of the same length."""
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="lab-work-") as parent:
        assert len(parent) == len(RELEASED_HOME)
        shutil.copytree(RELEASED / "lock", Path(parent, "opflame-labs", "lock"))
        (tmp_path / "opflame-labs").symlink_to(Path(parent, "opflame-labs"))
        runs = tmp_path / ".local/share/opflame/runs"
        runs.mkdir(parents=True)
        for path in RELEASED.glob("*.opflame"):
            stored = path.read_bytes()
            (runs / path.name).write_bytes(stored[:16] + b"".join(
                captures.chunk(kind, content.replace(RELEASED_HOME.encode(), parent.encode()))
                for kind, content in captures.chunks(stored)))
        yield Path(parent, "opflame-labs", "lock")


@pytest.mark.slow
def test_work_from_the_released_version_opens_whole(launch, released_work, tmp_path):
    need("make", "cc")
    window = launch()
    window.press("A Contended Lock")
    window.find(re.compile("throws dice on four threads"))
    window.find("Goal reached", "label")
    answer(window, 2, "What share of the time", "Most of it")
    report = save_report(window, tmp_path / "report.html")
    assert "Most of it" in report.texts("div[@class='answer']")
    assert any("mine[sum]++" in row[2] for row in report.rows("comparison", "added"))
    run_lab(window)
    window.find("baseline", "label")
    for name in ("dice.c", "Makefile", "guide.md"):
        assert (released_work / name).read_bytes() == (RELEASED / "lock" / name).read_bytes()

    (released_work / "dice.c").unlink()
    open_from_menu(window, "A Contended Lock")
    window.find(re.compile("an announcer sends it"))


@pytest.mark.slow
def test_a_simulation_has_a_baseline_of_its_own(launch, tmp_path):
    need("cc", "valgrind")
    window = launch()
    window.press("An Unpredictable Branch")
    run_lab(window)
    run_lab(window, "Simulate")
    window.find(re.compile(r"^Simulated branch misses: \d.* The goal is"), "label")
    ANSWERS["branch"].fix(tmp_path / "opflame-labs" / "branch")
    run_lab(window, "Simulate")
    window.find(re.compile(r"^Simulated branch misses: .* M to .* k\.$"), "label")
    run_lab(window)
    window.find(re.compile(r"^CPU time: .* to .*\.$"), "label")


def test_a_lab_chooses_its_events_and_gives_the_old_ones_back(launch):
    window = launch(size=(1200, 700))
    window.press("A Contended Lock")
    preset = window.find("What to measure", "toggle button")
    window.wait(lambda: preset.description.endswith("Waiting"), "the lab's events")
    window.wait_gone("Runs", "list box")
    window.press("Close the Lab")
    window.wait(lambda: preset.description.endswith("Time"), "the earlier events")
    window.find("A Contended Lock", "push button")
    window.find("Runs", "list box")
    assert window.find("Command", "text").text == ""

    window.press("A Contended Lock")
    window.wait_gone("Runs", "list box")
    window.resize(1366, 768)
    window.find("Runs", "list box")


def test_missing_tools_are_named(launch, tmp_path):
    (tmp_path / "bin").mkdir()
    window = launch(env={"PATH": str(tmp_path / "bin"), "CC": ""})
    window.press("An Unpredictable Branch")
    window.find(re.compile("“gcc” is not installed"), "alert")
    window.press("Close the Lab")
    window.press("A Slow Python Function")
    window.find(re.compile("needs “python3”, which is not installed"), "alert")
    assert not window.runs()


@pytest.mark.slow
def test_a_compiler_is_enough(launch, tmp_path):
    need("cc", "as", "ld")
    (tmp_path / "bin").mkdir()
    for tool in ("cc", "as", "ld"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    window = launch(env={"PATH": str(tmp_path / "bin"), "CC": ""})
    window.press("A Contended Lock")
    run_lab(window)
    window.find("1. Measure: done")


def test_the_guide_is_shown_and_copied_in_the_students_language(launch, tmp_path):
    lab = shutil.copytree(LABS / "cache", tmp_path / ".local/share/opflame/labs/cache")
    (lab / "guide.eo.md").write_text("# Tabelo\n\nUnue.\n\nDue.\n")
    window = launch(env={"LANGUAGE": "eo"})
    window.press("Tabelo")
    window.find("Due.")
    guides = (tmp_path / "opflame-labs" / "cache").glob("guide*")
    assert {path.name: path.read_text().split()[-1] for path in guides} == {"guide.md": "Due."}
