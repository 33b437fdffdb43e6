"""The pages that treat a recording in progress in their own way."""

import re
import shutil

import pytest

from window.test_record import SPINS_UNTIL_STOPPED, expect_growth, frame


def label_of(window, pattern):
    return next((label.name for label in window.find_all(re.compile(pattern), "label")), None)


def test_a_search_adds_up_and_steps_while_it_records(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    window = launch("--", *SPINS_UNTIL_STOPPED.split())
    frame(window, "third")
    window.key("ctrl+f")
    window.find("Find functions", "text").fill("third")
    expect_growth(window, lambda: label_of(window, r"\) so far$"), "the search")
    window.key("F3")
    window.wait(lambda: frame(window, "third").has("selected"), "the match")
    expect_growth(window, lambda: label_of(window, r"\) so far$"), "the search after a step")
    window.press("Stop")
    window.find(re.compile(r"\) in 1 frame$"), "label")


def test_a_part_of_a_run_is_not_compared(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    window = launch()
    window.record("./split 100")
    window.press("Pin as Baseline")
    window.find("Runs", "list box").find("baseline", "label")
    window.find("Command", "text").fill(SPINS_UNTIL_STOPPED)
    window.key("Return")
    window.find(re.compile("samples/s"), "label")
    frame(window, "third")
    window.page("Compare")
    window.find("Still recording", "label")
    window.press("Stop")
    window.find(re.compile("^Baseline: "), "label")


@pytest.mark.slow
def test_the_time_chart_follows_a_long_recording_or_holds_still(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path)
    window = launch("--", *SPINS_UNTIL_STOPPED.split())
    frame(window, "main")
    window.page("Time Chart")
    chart = window.find("Time chart", "list")

    def main_box():
        return next((box.name for box in chart.find_all(re.compile("^main; "))), None)

    expect_growth(window, main_box, "the whole chart")
    follow = window.find("Follow", "toggle button")
    window.find(re.compile(r"^The last 30\b.* · Drawn from"), "label")
    chart.find(re.compile("^main; At least "))
    expect_growth(window, main_box, "the latest part")

    def expect_held():
        held = window.find(re.compile("^Held at "), "label").name
        for _ in range(2):
            expect_growth(window, lambda: label_of(window, " elapsed "), "the run's length")
        assert label_of(window, "^Held at ") == held and not follow.has("checked")
        return held

    def has_caught_up(held):
        return label_of(window, "^Held at ") not in (None, held)

    def follow_again():
        window.toggle("Follow")
        window.find(re.compile("^The last 30"), "label")

    window.press("Zoom in on the chart")
    held = expect_held()
    chart.find(re.compile("^start-up"), "list item").click()
    chart.find(re.compile("^__libc_start"), "list item")
    assert expect_held() == held

    window.press("Show the whole chart")
    window.wait(lambda: has_caught_up(held), "later times")
    chart.find(re.compile("^main; (About|Several calls)"))
    held = expect_held()

    # The range ends later than anything that the chart has.
    expect_held()
    window.find("Timeline", "list").drag((0.99, 0.5), (0.8, 0.5))
    window.wait(lambda: has_caught_up(held), "the range")

    # Each update of a chart that follows replaces its items, so the place is taken beforehand.
    expect_held()
    place_of_main = chart.find(re.compile("^main; "), "list item").point()
    follow_again()
    window.move_pointer(*place_of_main)
    window.xdotool("click", 1)
    expect_held()

    follow_again()
    window.toggle("Follow", checked=False)
    expect_held()
    window.press("Stop")
    window.find(re.compile("^Drawn from"), "label")
    window.wait_gone("Follow", "toggle button")
    assert not chart.find_all(re.compile("At least"))
