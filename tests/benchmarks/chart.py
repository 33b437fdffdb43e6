"""The Time Chart on ten million samples: the time for a frame, from the whole run to one sample."""

import re
import statistics
import time

from benchmarks import scale
from benchmarks.measuring import report
from benchmarks.window import settle
from support.desktop import Desktop
from support.programs import BUILD
from support.window import Window

FRAME_MS = 16
# Each halves the times in view, which at last are a third of one sample.
N_ZOOMS = 25
PAUSE = 0.12


def frames(window, log, keys):
    """For each key, the milliseconds of all turns of the main loop that follow from it."""
    moments = []
    for key in keys:
        moments.append(time.monotonic() * 1e6)
        window.key(key)
        time.sleep(PAUSE)
    moments.append(settle(window) * 1e6 + 1e6)
    turns = [tuple(map(int, line.split())) for line in log.read_text().splitlines()]
    return [sum(length for start, length in turns if began <= start < ended) / 1000
            for began, ended in zip(moments, moments[1:])]


def measure(desktop, folder, n_threads):
    log = folder / "loop.log"
    window = Window(desktop, folder, [scale.make(folder, 10 * scale.MILLION, n_threads)], env={
        "GTK_MODULES": str(BUILD / "tests" / "benchmarks" / "libloop-timer.so"),
        "OPFLAME_LOOP_LOG": str(log)})
    try:
        window.find("Time Chart", "page tab")
        window.key("F9")
        settle(window)
        began = time.monotonic()
        window.key("alt+0")
        building = settle(window) - began
        window.find(re.compile("^Drawn from 10"), "label")
        settle(window)
        times = frames(window, log, ["plus", "shift+Right"] * N_ZOOMS + ["minus"] * N_ZOOMS)
    finally:
        window.kill()
    report(f"the slowest frame of any zoom, with {n_threads} threads", max(times),
           f"the median is {statistics.median(times):.1f} ms; the chart took {building:.1f} s",
           at_most=FRAME_MS, unit="ms")


def main(folder):
    with Desktop(folder) as desktop:
        for n_threads in (1, 1000):
            measure(desktop, folder, n_threads)
