"""Recording in the window: from the typed command to the hot line, and what can go wrong."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from support.desktop import wait_for
from support.programs import WORKLOADS, cli_json, warning_codes

SPINS_UNTIL_STOPPED = "./split 1000000"


def frame(window, name):
    return window.find("Flame graph", "list").find(re.compile(f"^{name}, "), "list item")


def samples(capture):
    return cli_json("info", capture)["events"][0]["samples"]


def expect_output(window, pattern):
    window.key("alt+6")
    terminal = window.find("Program output", "terminal")
    window.wait(lambda: re.search(pattern, terminal.text), f"the output {pattern!r}")


def children_of(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
            for child in path.read_text().split()]


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def test_two_steps_lead_to_the_hot_line(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    lines = (WORKLOADS / "split.c").read_text().splitlines()
    hot = max(number for number, line in enumerate(lines, 1) if "HOT" in line)
    window = launch()
    window.type("./split")
    window.key("Return")

    window.find(re.compile(rf"% of .* split\.c:{hot}$"), "push button")
    window.find("Record", "push button")
    window.find(re.compile(rf"^split\.c:{hot}"), "label")
    frame(window, "third").click()
    window.wait(lambda: frame(window, "third").has("selected"), "the clicked frame")
    window.find("third", "label")
    assert [run.stat().st_mode & 0o777 for run in window.runs()] == [0o600]


def test_the_demo_finds_its_search(launch):
    window = launch()
    window.press("Try the Demo")
    window.find(re.compile(r"under find_word, words\.c:\d+"), "push button")
    window.find("Record", "push button")
    expect_output(window, "different words")


def test_commands_read_as_in_a_shell(launch, tmp_path):
    script = tmp_path / "my tools" / "show"
    script.parent.mkdir()
    script.write_text('#!/bin/sh\nprintf "<%s>" "$GREETING" "$PLACE" "$@" "${PWD##*/}"\n')
    script.chmod(0o755)
    window = launch()
    window.press("Folder, Environment and History")
    window.find("Environment", "text").fill("PLACE='far away'")
    window.key("Escape")

    window.record("GREETING=hi ~/'my tools'/show 'a  b'")
    expect_output(window, "<hi><far away><a  b>")

    window.press("Folder, Environment and History")
    window.press("Choose a Program…")
    window.choose_file(script)
    entry = window.find("Command", "text")
    window.wait(lambda: entry.text == "./show", "the chosen program")
    window.record("show x")
    expect_output(window, "<x><my tools>")

    window.key("ctrl+l", "Up")
    window.wait(lambda: entry.text.startswith("GREETING=hi"), "the previous command")
    window.key("Down")
    window.wait(lambda: entry.text == "show x", "the typed command")


def test_tab_completes_and_then_leaves_the_entry(launch, tmp_path):
    for name in ("notes one", "notes two"):
        (tmp_path / name).touch()
    window = launch()
    entry = window.find("Command", "text")
    for typed, completed in [("printen", "printenv "), ("no", "printenv notes\\ ")]:
        window.type(typed + "\t")
        window.wait(lambda: entry.text == completed, f"{completed!r}")
    window.key("Tab")
    window.find(re.compile("notes one +notes two"), "label")
    assert entry.has("focused")
    window.key("Tab")
    window.wait(lambda: not entry.has("focused"), "the focus to move on")


def test_the_terminal_takes_input_and_a_failure_is_flagged(launch):
    window = launch("--", "sh", "-c", 'printf "name? "; read name; echo "hello $name"; exit 3')
    terminal = window.find("Program output", "terminal")
    window.wait(lambda: "name?" in terminal.text and terminal.has("focused"), "the question")
    window.type("world\n")
    window.wait(lambda: "hello world" in terminal.text, "the answer")
    window.find("Show Output", "push button")
    window.find(re.compile("failed$"), "label")
    window.press("Recorder Log")
    log = window.find("Recorder log", "terminal")
    window.wait(lambda: re.search(r"\d\d:\d\d:\d\d  \w", log.text), "the recorder's log")


def test_bad_commands_leave_the_earlier_run_alone(launch, tmp_path):
    (tmp_path / "notes.txt").write_text("not a program\n")
    window = launch()
    window.record("echo still here")
    for command, cause in [("./missing", "missing"), ("./notes.txt", "notes.txt"),
                           ("echo 'open", "quotation")]:
        window.find("Command", "text").fill(command)
        window.key("Return")
        window.find(re.compile(cause), "alert")
    assert len(window.runs()) == 1
    expect_output(window, "still here")


def expect_growth(window, read, what):
    first = window.wait(read, what)
    window.wait(lambda: read() not in (None, first), f"an update of {what}")


def test_every_view_follows_the_recording(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    window = launch("--", *SPINS_UNTIL_STOPPED.split())
    graph = window.find("Flame graph", "list")

    def name_of(pattern):
        return next((item.name for item in graph.find_all(re.compile(pattern))), None)

    window.wait(lambda: frame(window, "third").accessible.call("Component.GrabFocus"), "third")
    window.wait(lambda: frame(window, "third").has("selected"), "the selection")
    window.key("Menu")
    window.press(re.compile("^Focus on"))
    window.wait(lambda: not name_of("^main, "), "the focus")
    expect_growth(window, lambda: name_of("^third, .*level 1$"), "the focused graph")

    window.toggle("Filter and Split")
    window.press("Thread")
    window.key("Escape")
    window.toggle("Flame Graph Options")
    window.press("Invert: Start from the Callees")
    window.key("Escape")
    expect_growth(window, lambda: name_of("^mix, .*level 2$"), "the split and inverted graph")

    window.page("Functions")
    window.find(re.compile(r"^split \(\d+\)$"), "table column header")
    table = window.find("Functions", "table")
    expect_growth(window, lambda: table.rows(1), "the table")
    names = {row[0] for row in table.rows()}
    assert {"third", "spin"} <= names and "main" not in names

    window.page("Call Tree")
    tree = window.find("Call tree", "tree table")
    expect_growth(window, lambda: tree.rows(1), "the call tree")
    window.press("Stop")
    window.find("Record", "push button")


@pytest.mark.alone  # a busy machine may lose samples
def test_a_live_view_keeps_its_zoom_and_can_pause_and_discard(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    window = launch("--", *SPINS_UNTIL_STOPPED.split())
    window.find(re.compile(r"samples/s .* 0 lost"), "label")
    window.wait(lambda: frame(window, "main").accessible.call("Component.GrabFocus"), "main")
    window.wait(lambda: frame(window, "main").has("selected"), "the selection")
    window.key("Return")
    zoom = window.find(re.compile("^Zoomed to main"), "label")
    before = zoom.name
    window.wait(lambda: zoom.name != before and zoom.has("showing"), "a live update")
    assert zoom.name.startswith("Zoomed to main")
    window.wait(lambda: frame(window, "main").has("selected"), "the selection to stay")

    window.press("Pause")
    window.find("Paused", "label")
    timeline = window.find("Timeline", "list")
    timeline.click(0.5, 0.1)
    window.wait(lambda: window.key(*["Right"] * 10) or
                timeline.find_all(re.compile("Recording paused for")), "the pause in the timeline")
    window.press("Resume")
    window.find("Recording", "label")
    window.find("Pause", "toggle button")
    window.press("Stop")
    window.find("Record", "push button")
    kept, = window.runs()

    window.key("ctrl+r")
    window.wait(lambda: len(window.runs()) == 2, "the second capture")
    window.press("Discard")
    window.find("Record", "push button")
    assert window.runs() == [kept]
    frame(window, "main")


def test_runs_compare_grow_get_names_and_go_to_the_trash(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    window = launch()
    window.record("./split 100")
    window.key("F5")
    window.wait(lambda: window.find("Compare", "page tab").has("selected"), "the comparison")
    window.find("Runs", "list box").find("baseline", "label")
    rows = window.find("Runs", "list box").find_all(role="list item")
    assert [row.description for row in rows] == ["split 100"] * 2
    first, second = window.runs()

    before = samples(second)
    window.press("Record More into This Run")
    window.find(re.compile("2 runs"), "label")
    window.find("Record", "push button")
    assert window.runs() == [first, second] and samples(second) > before

    window.key("F2")
    window.find("Name", "text").fill("with <b>a set</b>")
    window.find("Notes", "text").fill("second try")
    window.press("Save")
    window.find("with <b>a set</b>", "list item")
    window.quit()

    window = launch()
    window.find("second try", "label")
    window.find("split", "list item").click(button=3)
    window.press("Move to Trash")
    window.wait_gone("split", "list item")
    assert window.runs() == [second]
    assert (tmp_path / ".local/share/Trash/files" / first.name).exists()


def test_a_killed_recorder_and_a_killed_window_lose_nothing(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    window = launch("--", *SPINS_UNTIL_STOPPED.split())
    frame(window, "main")
    recorder, = children_of(window.process.pid)
    os.kill(recorder, signal.SIGKILL)
    window.find("The recording broke off", "label")
    window.find("Interrupted", "label")
    frame(window, "main")

    window.record("true")
    window.find("Command", "text").fill(SPINS_UNTIL_STOPPED)
    window.key("Return")
    frame(window, "half")
    recorder, = children_of(window.process.pid)
    started = [recorder, *children_of(recorder)]
    window.kill()
    wait_for(lambda: all(map(has_ended, started)), "the recorder and the program to end")
    assert "ended-early" in warning_codes(window.runs()[-1])

    window = launch()
    window.press("Open It")
    frame(window, "main")


def test_a_remedy_records_again_and_the_jit_option_reaches_the_program(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    window = launch()
    window.record("./split 10")
    window.press("Sample Faster")
    window.wait(lambda: len(window.runs()) == 2, "the second capture")
    window.find("Record", "push button")
    slow, fast = map(samples, window.runs())
    assert fast > 3 * slow

    window.press("Folder, Environment and History")
    window.press("Name the code of Java and Node")
    window.key("Escape")
    window.record("printenv NODE_OPTIONS")
    expect_output(window, "--perf-")
