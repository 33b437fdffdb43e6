"""What a profile opens on: its root, folded start-up code, and only pages that have content."""

import re
import subprocess

import pytest

from support import captures as c
from support.desktop import Desktop
from support.programs import record
from window.test_events import choose_preset

DEEP = ";".join(f"step{i}" for i in range(80))


@pytest.fixture(scope="module")
def wide_desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("wide"), (1920, 1080)) as running:
        yield running


def tabs(window):
    return [tab.name for tab in window.find_all(role="page tab")]


def rows_in_view(window):
    return len({item.box[1] for item in window.find("Flame graph", "list").find_all()})


def test_a_deep_graph_opens_at_its_root_with_start_up_folded(launch, tmp_path):
    (tmp_path / "deep.folded").write_text(f"clone3;start_thread;serve;{DEEP} 500\n")
    window = launch("deep.folded", size=(1366, 768))
    graph = window.find("Flame graph", "list")
    graph.find(re.compile("^all, "), "list item")
    graph.find(re.compile("^serve, .*level 2$"), "list item")
    assert rows_in_view(window) >= 28
    assert tabs(window) == ["Flame Graph", "Functions", "Details"]
    assert not window.find_all("Callers", "table")

    graph.find(re.compile("^start-up · 2 frames, "), "list item").click()
    graph.find(re.compile("^start_thread, "), "list item")
    graph.find(re.compile("^serve, .*level 3$"), "list item").click()
    window.find("Callers", "table")
    assert not window.find_all("Source", "toggle button")
    window.key("ctrl+b")
    window.find("Compare", "page tab")


def test_source_leaves_the_graph_its_rows_and_moves_beside_it(launch, wide_desktop, workload,
                                                              tmp_path):
    capture = record(tmp_path / "split.opflame", "--", workload("split.c"), 100)
    window = launch(capture, on=wide_desktop, size=(1366, 768))
    source = window.find("Source code", "text")
    graph = window.find("Flame graph", "list")
    row_height = graph.find(re.compile("^all, "), "list item").box[3]
    window.wait(lambda: graph.box[3] >= 18 * row_height and source.box[1] > graph.box[1] +
                graph.box[3], "18 rows above the source")

    window.press("Assembly")
    assembly = window.find("Assembly code", "text")
    window.wait(lambda: min(source.box[2], assembly.box[2]) > 500, "room for both")
    window.resize(1920, 1080)
    window.wait(lambda: source.box[0] >= graph.box[0] + graph.box[2] and
                assembly.box[1] > source.box[1] + source.box[3], "the source beside the graph")


def test_source_has_its_lines_in_a_low_window_and_fits_half_a_screen(launch, workload, tmp_path):
    capture = record(tmp_path / "split.opflame", "--", workload("split.c"), 100)
    window = launch(capture, size=(1024, 600))
    source = window.find("Source code", "text")
    window.wait(lambda: source.box[3] >= 100, "five lines of source")
    facts = window.find(re.compile(" elapsed"), "label")
    window.wait(lambda: facts.box[0] > 200, "the facts beside the finding")
    window.find("Callers", "table")
    window.resize(683, 768)
    window.wait(lambda: facts.box[0] < 50, "the facts under the finding")
    window.wait_gone("Callers", "table")
    window.resize(1366, 768)
    window.find("Callers", "table")


def test_a_narrow_window_hides_the_runs_until_they_are_asked_for(launch, tmp_path):
    (tmp_path / "small.folded").write_text("main;work 5\n")
    window = launch("small.folded", size=(1366, 768))
    window.find("Runs", "list box")
    window.resize(683, 768)
    window.wait_gone("Runs", "list box")
    window.key("F9")
    window.find("Runs", "list box")
    window.key("F9")
    window.wait_gone("Runs", "list box")
    window.resize(1366, 768)
    window.find("Runs", "list box")


def test_a_library_s_missing_source_opens_no_pane(launch, tmp_path):
    (tmp_path / "libc.opflame").write_bytes(c.capture(
        c.rows(c.EVENTS, ("cpu-clock", "nanoseconds")),
        c.rows(c.MODULES, ("/usr/lib/libc.so.6", "libc.so.6", "", "", "", "", 1, 0, 62)),
        c.rows(c.FILES, ("malloc/malloc.c", 0, 1)),
        c.rows(c.FUNCTIONS, ("_int_malloc", 0, 0, 1)),
        c.rows(c.LOCATIONS, (0, 0, 3929)),
        c.rows(c.FRAMES, (16, 0, 0)),
        c.rows(c.STACKS, (None, 0)),
        c.samples(0, (1, 10**9, 0, None, 1000, 0, 0))))
    window = launch("libc.opflame")
    window.find(re.compile("^_int_malloc, "), "list item")
    window.await_last_timer()
    assert not window.find_all("Callers", "table")


def test_a_run_that_only_counts_has_no_pages_of_stacks(launch):
    window = launch()
    choose_preset(window, "Count only")
    window.find("Command", "text").fill("sleep 100")
    window.key("Return")
    window.find("Stop", "push button")
    window.wait(lambda: tabs(window) == ["Details", "Summary", "Output"], "only pages with content")
    window.press("Stop")
    window.find("Counters", "table")
    window.find("Record", "push button")
    assert not {"Flame Graph", "Functions"} & set(tabs(window))

    choose_preset(window, "Time")
    window.record("true")
    window.wait(lambda: {"Flame Graph", "Functions"} <= set(tabs(window)), "the pages of stacks")


def test_only_a_grave_warning_is_a_banner(launch, workload, tmp_path):
    stripped = tmp_path / "stripped"
    subprocess.run(["strip", "-o", stripped, workload("split.c")], check=True)
    window = launch(record(tmp_path / "calm.opflame", "--", stripped, 400))
    notes = window.find(re.compile(r"^\d+ Notes?$"), "toggle button")
    assert not window.find_all("Hide Warnings", "push button")
    notes.click()
    window.find(re.compile("that have no name"), "label")
    window.find_all("Show Modules", "push button")[-1].click()
    window.find("Modules", "table")
    window.wait(lambda: not notes.has("checked"), "the notes to close")

    window.record("false")
    window.find(re.compile("^The program failed"), "label")
    window.press("Show Output")
    window.find("Program output")
