"""The Memory preset and page."""

import re

import pytest


@pytest.mark.real_time
def test_the_preset_leads_to_the_peak_a_moment_and_a_range(launch, workload):
    window = launch()
    window.press(re.compile("^Time$|What to measure"))
    window.find("Memory", "list item").click()
    window.wait_gone("Memory", "list item")
    window.record(f"{workload('heap.c')} leak")
    window.find(re.compile(r"of the 214\.4.kB peak is from load_once, heap\.c:\d+$"), "push button")
    window.find(re.compile(r"^14\.4.kB leaked from drip"), "push button")
    window.wait(lambda: window.find("Memory", "page tab").has("selected"), "the page")
    window.find(re.compile(r"^214\.4.kB is live at the peak"), "label")

    chart, owners = window.find("The heap over time"), window.find("Owners of the heap")
    chart.drag((0.5, 0.5), (0.8, 0.5))
    window.find(re.compile("^The heap grew by"), "label")
    window.wait(lambda: [row[0].split()[0] for row in owners.rows()] == ["drip"], "only the leak")

    window.key("Left")
    window.find(re.compile(r"kB is live after"), "label")
    window.wait(lambda: len(owners.rows()) == 2, "both owners")
    window.key("Escape")
    window.find(re.compile("live at the peak"), "label")
