"""The Stalls and Latency pages, and the finding that leads to the first."""

import re

import pytest

from support.programs import record, warning_codes

pytestmark = pytest.mark.real_time


def test_a_click_zooms_to_a_stall_and_a_check_keeps_them_all(launch, workload, tmp_path):
    capture = record(tmp_path / "run.opflame", workload("loops.c"), "poll", "stutter", 200)
    if "stalls-missed" in warning_codes(capture):
        pytest.skip("this machine has no hardware breakpoints")
    window = launch(capture)
    window.press(re.compile(r"^\d stalls of "))
    window.wait(lambda: window.find("Stalls", "page tab").has("selected"), "the Stalls page")

    window.find(re.compile(r"^sleeps, loops\.c:\d+"), "table cell").click()
    window.find(re.compile(r"ms sleeps in sleeps, loops\.c"), "push button")
    window.find(re.compile(r"^awaits_reply, loops\.c:\d+"), "table cell")

    window.find("Only Inside Stalls", "check box").click()
    window.find(re.compile("Inside stalls"), "push button")


def test_a_click_on_an_outlier_or_its_bar_goes_to_that_moment(launch, workload, tmp_path):
    window = launch(record(tmp_path / "run.opflame", workload("beats.c"), 400))
    assert not window.find_all("Stalls", "page tab")
    window.page("Latency")
    window.find(re.compile(r"^Period: median [\d.]+\s[mµ]s, 99% within"), "label")
    outliers = window.find("Outliers", "table")
    longest = window.wait(outliers.rows, "the outliers")[0]
    window.find("Histogram of periods", "chart").click(x=1)
    chip = window.find(re.compile(r"^Remove “[\d.]+–"), "push button")
    start, end = map(float, re.findall(r"[\d.]+", chip.name))
    # The chip has a digit for each tenth of its length, and the table one for each millisecond.
    assert start == pytest.approx(float(longest[1].split()[0]), abs=(end - start) / 10 + 0.001)

    window.find(re.compile("^Waits for the lock settings"), "table cell").click()
    window.find(re.compile(r"ms waits for the lock settings in read_settings"), "push button")
