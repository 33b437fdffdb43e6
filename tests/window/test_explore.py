"""The flame graph, search, filters, opening and exporting, on profiles with known weights."""

import os
import re
import struct
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

import pytest

from support.profiles import write_random_recursion, write_stacks
from support.programs import folded, record


@pytest.fixture
def profile(tmp_path):
    return write_stacks(tmp_path)


def frames(window):
    """The names of the frames, by row and then from the left."""
    graph = window.find("Flame graph", "list")
    return [item.name.split(", Total")[0] for item in graph.children()]


def expect_frames(window, names):
    window.wait(lambda: frames(window) == names.split(), f"the frames {names}")


def frame(window, name):
    return window.find("Flame graph", "list").find(re.compile(f"^{name}, "), "list item")


def expect_selected(window, name):
    window.wait(lambda: frame(window, name).has("selected"), f"{name} to be selected")


WHOLE = "all app main parse solve write read scan solve solve step"


def test_mouse_and_keyboard_walk_and_zoom(launch, profile):
    window = launch(profile)
    expect_frames(window, WHOLE)
    widths = {name: frame(window, name).box[2] for name in ("main", "parse", "write")}
    assert widths["parse"] / widths["main"] == pytest.approx(0.4, abs=0.01)
    assert widths["write"] / widths["main"] == pytest.approx(0.1, abs=0.01)

    def count_windows():
        return len(window.xdotool("search", "--onlyvisible", "--pid", window.process.pid).split())

    frame(window, "parse").hover(0.4)
    frame(window, "parse").hover()
    window.wait(lambda: count_windows() == 2, "a tooltip")
    frame(window, "parse").click()
    for key, name in [("Up", "read"), ("Right", "scan"), ("Down", "parse")]:
        window.key(key)
        expect_selected(window, name)
    window.key("Return")
    expect_frames(window, "all app main parse read scan")
    frame(window, "scan").click(count=2)
    expect_frames(window, "all app main parse scan")
    window.key("alt+Left")
    expect_frames(window, "all app main parse read scan")
    window.key("Escape")
    expect_frames(window, WHOLE)

    assert frame(window, "main").box[1] > frame(window, "parse").box[1]
    for option in ("Hang from the Top", "Collapse Recursion"):
        window.press("Flame Graph Options")
        window.press(option)
        window.key("Escape")
    expect_frames(window, "all app main parse solve write read scan step")
    assert frame(window, "main").box[1] < frame(window, "parse").box[1]
    window.press("Flame Graph Options")
    window.press("Invert: Start from the Callees")
    window.wait(lambda: frames(window)[:5] == "all read scan step write".split(), "the inversion")


def test_search_shows_the_share_and_steps(launch, profile):
    window = launch(profile)
    expect_frames(window, WHOLE)
    window.key("ctrl+f")
    entry = window.find("Find functions", "text")
    entry.fill("SOLVE")
    window.find(re.compile(r"^50\.0% .* in 3 frames"), "label")
    window.press("Regular Expression")
    entry.fill("^(read|write")
    window.find(re.compile("parenthesis|expression"), "label")
    window.type(")$")
    window.find(re.compile(r"^40\.0% .* in 2 frames"), "label")
    for key, name in [("F3", "read"), ("F3", "write"), ("F3", "read"), ("shift+F3", "write")]:
        window.key(key)
        expect_selected(window, name)
    window.key("Escape")
    window.wait_gone("Find functions", "text")


def test_a_zoom_brings_the_detail_of_very_many_stacks(launch, tmp_path):
    window = launch(write_random_recursion(tmp_path))
    expect_frames(window, "all main work")
    window.key("ctrl+f")
    window.type("solve")
    window.find(re.compile(r" in 1 frame$"), "label")
    window.key("F3")
    frame(window, "b")


def test_a_match_comes_into_view_once_a_zoom_has_brought_it(launch, tmp_path):
    """It is far above the top of the graph, and at first under a frame that has no callees."""
    path = write_random_recursion(tmp_path)
    with path.open("a") as file:
        print("main;rare", *(f"step{i}" for i in range(80)), "needle 1", sep=";", file=file)
    window = launch(path)
    expect_frames(window, "all main work")
    window.key("ctrl+f")
    window.type("needle")
    window.find(re.compile(r" in 1 frame$"), "label")
    window.key("F3")
    expect_selected(window, "needle")
    window.wait(lambda: frame(window, "needle").has("showing"), "the match to be in view")


def test_transforms_are_chips_with_undo_and_reach_exports(launch, profile, tmp_path):
    window = launch(profile)
    frame(window, "solve").click(button=3)
    window.press("Drop Its Samples")
    expect_frames(window, "all app main parse write read scan")

    window.press("Flame Graph Options")
    window.press("Export as SVG…")
    window.choose_file(tmp_path / "out.svg")
    window.wait((tmp_path / "out.svg").exists, "out.svg")
    drawn = " ".join(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
    assert "scan" in drawn and "solve (" not in drawn
    window.press("Flame Graph Options")
    window.press("Export as PNG…")
    window.choose_file(tmp_path / "out.png")
    window.wait((tmp_path / "out.png").exists, "out.png")
    assert struct.unpack(">I", (tmp_path / "out.png").read_bytes()[16:20])[0] > 2000
    window.key("ctrl+s")
    window.choose_file(tmp_path / "copy.opflame")
    window.wait((tmp_path / "copy.opflame").exists, "copy.opflame")
    assert sum(weight for _, weight in folded(tmp_path / "copy.opflame")) == 100

    frame(window, "main").click(button=3)
    window.press("Drop Its Samples")
    window.find("No Samples Match the Filter", "label")
    window.key("ctrl+z")
    expect_frames(window, "all app main parse write read scan")
    window.press(re.compile("^Remove “.*solve"))
    expect_frames(window, WHOLE)


def test_opening_several_bad_and_slow_files(launch, profile, tmp_path):
    (tmp_path / "more.folded").write_text("app;main;extra 100\n")
    (tmp_path / "picture.bin").write_bytes(bytes(range(256)))
    window = launch(profile, "more.folded")
    window.find(re.compile(r"^extra, .*50\.0%"), "list item")
    window.key("ctrl+o")
    window.choose_file(tmp_path / "picture.bin")
    window.find(re.compile("picture.bin.*perf", re.S), "alert")
    frame(window, "extra")
    window.key("ctrl+o")
    window.choose_file(profile)
    expect_frames(window, WHOLE)
    window.find("Merged profiles", "list item").click()
    frame(window, "extra")
    window.quit()

    os.mkfifo(tmp_path / "slow")
    writer = os.open(tmp_path / "slow", os.O_RDWR)
    try:
        window = launch("slow")
        window.find("Opening…", "label")
        window.press("Cancel")
        window.wait_gone("Opening…", "label")
    finally:
        os.close(writer)
    window.press("Main Menu")
    window.press("Open Recent")
    window.press("app.folded")
    expect_frames(window, WHOLE)


def test_hostile_names_and_deep_stacks_stay_harmless(launch, tmp_path):
    name = '<span foo="&">\x1b[31m'
    deep = ";".join(f"f{i}" for i in range(30000))
    (tmp_path / "<b>_&.folded").write_bytes(f"{name} 6\n{deep} 4\n".encode())
    window = launch("<b>_&.folded")
    graph = window.find("Flame graph", "list")
    window.wait(lambda: graph.accessible.get_child_count() == 30002, "every frame")
    hostile = graph.children(limit=2)[1]
    assert hostile.name.startswith('<span foo="&">') and "\x1b" not in hostile.name
    hostile.click(count=2)
    window.find(re.compile('^Zoomed to <span foo="&">'), "label")
    window.key("Escape", "ctrl+f")
    window.find("Find functions", "text").fill("f29999")
    window.key("Return")
    last = type(graph)(window, graph.accessible.follow("Accessible.GetChildAtIndex", "i", 30001))
    window.wait(lambda: last.has("selected") and 0 < last.box[1] - graph.box[1] + 1 < graph.box[3],
                "the deepest frame to scroll into view")


def test_events_switch_and_every_page_fits_a_small_screen(launch, workload, tmp_path):
    capture = record(tmp_path / "two.opflame", "-e", "cpu-clock,page-faults", "--",
                     workload("split.c"), 100)
    window = launch(capture, size=(1024, 600), dark=True)
    window.find(re.compile("of CPU time"), "label")
    window.find("Event", "combo box").click()
    window.press("page-faults")
    window.find(re.compile("of page-faults"), "label")
    window.press("Filter and Split")
    window.press("Thread")
    window.key("Escape")
    graph = window.find("Flame graph", "list")
    graph.find(re.compile(r"^split \(\d+\), .*level 1$"), "list item")
    window.key("ctrl+f")
    for number, title in enumerate(["Flame Graph", "Functions", "Call Tree", "Counters", "Compare",
                                    "Output", "Processes", "Modules"], 1):
        window.key(f"alt+{number}")
        window.wait(lambda: window.find(title, "page tab").has("selected"), title)
        assert window.frame.box[2:] == (1024, 600), title
        nameless = [w.box for _, w in window.walk(items=False) if "button" in w.role and not w.name]
        assert not nameless, title


def test_dialogs_open_and_the_layout_is_remembered(launch, profile):
    window = launch(profile, size=(1100, 700))
    window.key("ctrl+comma")
    window.find("Debug folders", "text").fill("/a '/b c'")
    window.key("Escape")
    for item, content in [("Keyboard Shortcuts", "Record or stop"), ("About Opflame", "Opflame")]:
        window.press("Main Menu")
        window.press(item)
        window.find(content, "label")
        window.key("Escape")
        window.wait_gone(content, "label")
    runs = window.find("Runs", "list box")
    width = runs.box[2]
    x, y = runs.point(1, 0.5)
    window.move_pointer(x + 1, y)
    window.xdotool("mousedown", 1, "mousemove", x + 30, y, "mousemove", x + 61, y, "mouseup", 1)
    window.wait(lambda: runs.box[2] == width + 60, "a wider list")
    window.quit()

    window = launch()
    window.wait(lambda: window.find("Runs", "list box").box[2] == width + 60, "the same width")
    window.key("F9")
    window.wait_gone("Runs", "list box")
    window.key("ctrl+comma")
    assert window.find("Debug folders", "text").text == "/a '/b c'"


DRAG_SOURCE = """
import sys, gi
gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, Gtk
button = Gtk.Button(label="file")
button.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
button.drag_source_add_uri_targets()
button.connect("drag-data-get", lambda button, context, data, *rest: data.set_uris(sys.argv[1:]))
button.connect("map", lambda *rest: print(flush=True))
window = Gtk.Window(type=Gtk.WindowType.POPUP, child=button, default_width=100, default_height=100)
window.move(20, 300)
window.show_all()
Gtk.main()
"""


def test_a_dropped_file_opens(launch, desktop, profile):
    window = launch()
    source = desktop.start(sys.executable, "-c", DRAG_SOURCE, profile.as_uri())
    source.stdout.readline()

    def dropped():
        window.xdotool("mousemove", 60, 350, "mousedown", 1)
        for x in (90, 200, 400, 500):
            window.xdotool("mousemove", x, 350)
            window.await_rest(source.pid)
        window.xdotool("mouseup", 1)
        window.await_rest(source.pid)
        return window.find_all("Flame graph", "list")

    try:
        window.wait(dropped, "the drop")
    finally:
        source.terminate()
    expect_frames(window, WHOLE)


def test_a_gmon_file_asks_for_its_program(launch, workload, tmp_path):
    program = workload("split.c", "-pg")
    subprocess.run([program, "100"], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    window = launch("gmon.out")
    window.press("Choose the Program…")
    window.choose_file(program)
    frame(window, "spin")


def test_quitting_with_a_menu_open_is_clean(launch, profile):
    window = launch(profile)
    frame(window, "parse").click()
    window.press("Filter and Split")
    window.press("Hide Kernel Frames")
    window.find(re.compile("Kernel hidden"), "push button")
    window.quit()
