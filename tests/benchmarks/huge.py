"""A hundred million samples, in the queries and in the real window."""

import re
import statistics
import time

from benchmarks import scale
from benchmarks.measuring import report
from benchmarks.window import settle
from support.desktop import Desktop
from support.polkit import status_of
from support.window import Window

DRAGS = [(0.3, 0.9), (0.95, 0.4), (0.5, 0.55), (0.35, 0.7), (0.8, 0.98)]


def choose_range(window, graph, timeline, start, end):
    """Milliseconds from the button's release to the new flame graph, and to a window at rest."""
    def root():
        return graph.children(1)[0].name

    timeline.click(0.27, 0.6)
    timeline.hover(start, 0.6)
    window.xdotool("mousedown", 1, "mousemove", *timeline.point((start + end) / 2, 0.6),
                   "mousemove", *timeline.point(end, 0.6))
    settle(window)
    before = root()
    window.xdotool("mouseup", 1)
    began = time.monotonic()
    while window.wait(root) == before:
        assert time.monotonic() < began + 60, "the flame graph did not change"
        time.sleep(0.005)
    return 1000 * (time.monotonic() - began), 1000 * (settle(window) - began)


def show(desktop, folder, path):
    began = time.monotonic()
    window = Window(desktop, folder, [path])
    try:
        graph = window.find("Flame graph", "list")
        window.wait(lambda: graph.children(2)[1:], "the first frames")
        first_picture = time.monotonic() - began
        window.find(re.compile("^Only the start"))
        at_rest = settle(window) - began
        window.wait_gone(re.compile("^Only the start"))
        timeline = window.find("Timeline", "list")
        graphs, rests = zip(*(choose_range(window, graph, timeline, *ends) for ends in DRAGS))
        peak = int(status_of(window.process.pid, "VmHWM")[0]) * 1024
    finally:
        window.kill()
    report("from the start of the program to a first flame graph", first_picture,
           f"the whole is shown and at rest after {at_rest:.1f} s", at_most=2, unit="s")
    report("from choosing a range of time to its flame graph", statistics.median(graphs),
           f"at worst {max(graphs):.0f} ms; the window is at rest after "
           f"{statistics.median(rests):.0f} ms", at_most=100, unit="ms")
    report("the window's peak of memory", peak / 1e9, "all of the above", at_most=2, unit="GB")


def main(folder):
    path = scale.make(folder, 100 * scale.MILLION)
    figures = scale.measure("ranges", path)
    report("the profile's memory", figures["resident"] / 1e9,
           f"it was read in {figures['opening']:.1f} s", at_most=2, unit="GB")
    scale.report_ranges("of 100 million samples", figures)
    with Desktop(folder) as desktop:
        show(desktop, folder, path)
