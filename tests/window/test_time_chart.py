"""The Time Chart, and the spans and curves in the timeline."""

import re

import pytest

from support.profiles import write_stacks
from support.stories import write_story


def box(chart, pattern):
    return chart.find(re.compile("^" + pattern), "list item")


def expect_cursor(chart, pattern):
    chart.window.wait(lambda: any(item.has("selected") and re.match(pattern, item.name)
                                  for item in chart.children()), f"the cursor on {pattern}")


def expect_calls(chart, *names):
    def shown():
        return {item.name.split(";")[0] for item in chart.children() if "; level" in item.name}
    chart.window.wait(lambda: shown() == set(names), f"just {names}")


def open_chart(launch, tmp_path):
    window = launch(write_story(tmp_path))
    window.find("Time Chart", "page tab")
    window.key("alt+0")
    chart = window.find("Time chart", "list")
    box(chart, "paint")
    return window, chart


def test_keys_walk_zoom_and_filter(launch, tmp_path):
    window, chart = open_chart(launch, tmp_path)
    window.find("Drawn from 900 samples", "label")
    window.key("Down", "Down", "Right")
    expect_cursor(chart, "Stall")
    window.key("Down", "Down", "Down", "Down", "Down")
    expect_cursor(chart, "load; About 500 ms, from 300 samples; From 0 ms to 500 ms; level 2")
    window.key("Down", "Right")
    expect_cursor(chart, "read; 200 ms; From 300 ms to 500 ms")
    window.key("Left", *["plus"] * 12)
    expect_calls(chart, "main", "load", "parse")
    window.key("Escape", "Up", "Right", "space")
    window.find(re.compile("0.50–1.00 s"), "push button")
    window.key("Escape", "Escape")
    expect_calls(chart, "main", "load", "parse", "read", "[sleeping]", "paint", "work", "<b>&odd")


def test_it_shares_the_selection_the_search_and_the_filter(launch, tmp_path):
    window, chart = open_chart(launch, tmp_path)
    timeline = window.find("Timeline", "list")
    box(chart, "parse").click()
    timeline.find(re.compile("Under parse: 300 ms"))
    window.key("ctrl+f")
    window.type("paint")
    box(chart, "paint.*Matches the search")
    assert "Matches" not in box(chart, "parse").name
    window.key("F3")
    expect_cursor(chart, "paint")
    window.key("Escape")
    timeline.find(re.compile("^helper")).click()
    expect_calls(chart, "work", "<b>&odd")


def test_stalls_frames_and_curves_in_the_timeline(launch, tmp_path):
    window, chart = open_chart(launch, tmp_path)
    timeline = window.find("Timeline", "list")
    frames, process, editor, _, counter = timeline.children()
    assert frames.name == "Frame times; 2 frames, the worst 50.0 ms; " \
                          "1 frame is over the budget of 16.7 ms"
    assert re.search(r"Resident size: up to 48.0.MB", process.name)
    assert "2 stalls, the worst 200 ms" in editor.name
    assert counter.name == "gtk: fps; Frames a second; Between 22.5 and 60"

    x, y, names, height = editor.box
    window.move_pointer(int(x + names + 0.15 * (timeline.box[2] - names)), y + height // 2)
    window.xdotool("click", 1)
    expect_calls(chart, "main", "load", "parse")
    # The next stall has no sample of CPU time, and must show all the same.
    window.key("n")
    timeline.find(re.compile("Stall in read, for 200 ms"))
    box(chart, "read")
    window.page("Flame Graph")
    flame = window.find("Flame graph", "list")
    flame.find(re.compile("^read, Total: 200 ms"))


@pytest.mark.slow
def test_the_pointer_zooms_and_the_view_is_exported(launch, tmp_path):
    window, chart = open_chart(launch, tmp_path)
    box(chart, "parse").hover()
    window.xdotool("keydown", "ctrl", "click", "--repeat", 6, 4, "keyup", "ctrl")
    expect_calls(chart, "main", "load", "parse")
    window.press("Export the times in view as SVG")
    window.choose_file(tmp_path / "part.svg")
    window.wait((tmp_path / "part.svg").exists, "the picture")
    picture = (tmp_path / "part.svg").read_text()
    assert "<title>parse" in picture and "<title>paint" not in picture
    window.press("Show the whole chart")
    box(chart, "read").click(count=2)
    window.wait(lambda: box(chart, "read").box[2] > 0.8 * chart.box[2], "the zoom")
    chart.drag((0.8, 0.9), (0.2, 0.9))
    expect_calls(chart, "main", "load", "read", "[sleeping]", "paint")
    chart.drag((0.7, 0.01), (0.9, 0.01))
    expect_calls(chart, "main", "paint")


@pytest.mark.slow
def test_a_wheel_with_notches_scrolls_the_timeline(launch, tmp_path):
    timeline = launch(write_story(tmp_path)).find("Timeline", "list")
    timeline.find(re.compile("^helper"))
    timeline.click(0.3, 0.9, button=5, count=3)
    timeline.find(re.compile("^gtk: fps"))


@pytest.mark.slow
def test_it_grows_during_a_recording_and_needs_times(launch, tmp_path):
    window = launch(write_stacks(tmp_path))
    window.find("Flame graph", "list")
    assert not window.find_all("Time Chart", "page tab")
    window.find("Command", "text").fill("sh -c 'while [ ! -e stop ]; do :; done'")
    window.key("Return")
    try:
        window.page("Time Chart")
        origin = window.find(re.compile("^Drawn from"), "label")
        earlier = origin.name
        window.wait(lambda: origin.name != earlier, "more samples")
        box(window.find("Time chart", "list"), r"sh \(")
        window.find("Stop", "push button")
    finally:
        (tmp_path / "stop").touch()
    window.find("Record", "push button")
