"""The real window on ten million samples: how long its main loop takes for a turn."""

import re
import statistics
import time

from benchmarks import scale
from benchmarks.measuring import report, run
from benchmarks.opening import JOBS, PERF_RECORD
from benchmarks.recording import cpu_seconds
from support.desktop import Desktop
from support.programs import BUILD, perf_command
from support.window import Window

FRAME_MS = 1000 / 60
TABLE_ROWS = 200000
FINDING = re.compile(r"% of .* is ")


def settle(window):
    """Waits until it uses no CPU, without asking it anything. Returns when that began."""
    used, since = cpu_seconds(window.process.pid), time.monotonic()
    deadline = since + 60
    while time.monotonic() - since < 0.6:
        assert since < deadline, "the window never came to rest"
        time.sleep(0.02)
        if (now := cpu_seconds(window.process.pid)) > used + 0.002:
            used, since = now, time.monotonic()
    return since


def turns_during(window, log, action):
    """The milliseconds of each turn, from the action until all that it started is over."""
    began = time.monotonic()
    action()
    settle(window)
    turns = [map(int, line.split()) for line in log.read_text().splitlines()]
    return [length / 1000 for start, length in turns if start >= began * 1e6]


def open_timed(desktop, folder, path):
    """A window, and the log of its turns."""
    log = folder / "loop.log"
    return Window(desktop, folder, [path], env={
        "GTK_MODULES": str(BUILD / "tests" / "benchmarks" / "libloop-timer.so"),
        "OPFLAME_LOOP_LOG": str(log)}), log


def interact(desktop, folder):
    window, log = open_timed(desktop, folder, scale.make(folder, 10 * scale.MILLION))
    try:
        stalls = turns_during(window, log, lambda: None)
        graph = window.find("Flame graph")
        spots = [graph.point(0.05 + 0.09 * i, 0.6) for i in range(10)]
        settle(window)

        def longest(*steps):
            turns = turns_during(window, log, lambda: window.xdotool(*steps))
            stalls.extend(turns)
            return max(turns, default=0)

        hovers = [longest("mousemove", *spot) for spot in spots]
        double_click = ("click", "--repeat", 2, "--delay", 30, 1)
        zooms = [longest(*steps) for spot in spots[::2]
                 for steps in (("mousemove", *spot, *double_click), ("key", "Escape"))]
        for keys in ("alt+2", "alt+3", "alt+1"):
            longest("key", keys)
    finally:
        window.kill()
    for what, times in {"hovering": hovers, "zooming, with its painting": zooms}.items():
        report(what, statistics.median(times),
               f"the longest turn of each; at worst {max(times):.1f} ms",
               at_most=round(FRAME_MS, 1), unit="ms")
    report("the longest stall", max(stalls), "loading, hovering, zooming and changing pages",
           at_most=3 * FRAME_MS, unit="ms")


def use_table(window, log, table):
    """The longest turn of each thing that a person does with a table."""
    def longest(*steps):
        return max(turns_during(window, log, lambda: window.xdotool(*steps)))

    def click(name, role):
        return longest("mousemove", *window.find(name, role).point(), "click", 1)

    turns = {"sorting": max(click(name, "table column header") for name in ("Function", "Total"))}
    longest("mousemove", *table.point(0.3, 0.5), "click", 1)
    turns["scrolling to its end"] = longest("key", "End")
    # Another query of the same profile renews the sheet, as a live update does.
    window.press("Filter and Split")
    turns["updating"] = click("Collapse Recursion", None)
    longest("key", "Escape", "ctrl+z")
    turns["searching"] = max(longest("key", "ctrl+f", "type", "step_1"), longest("key", "Escape"))
    return turns


def long_tables(desktop, folder):
    path = folder / "wide.folded"
    path.write_text("".join(f"main;app::Worker::step_{i} {1 + i * 7919 % 1000}\n"
                            for i in range(TABLE_ROWS)))
    window, log = open_timed(desktop, folder, path)
    try:
        for page, name, role in (("List", "Functions", "table"),
                                 ("Call Tree", "Call tree", "tree table")):
            settle(window)
            turns = {"showing": max(turns_during(window, log, lambda: window.page(page)))}
            table = window.find(name, role)
            assert table.accessible.get("Table", "NRows") > TABLE_ROWS
            turns |= use_table(window, log, table)
            report(f"the longest turn with {TABLE_ROWS:,} rows in the {page}", max(turns.values()),
                   ", ".join(f"{what} {ms:.0f}" for what, ms in turns.items()),
                   at_most=3 * FRAME_MS, unit="ms")
    finally:
        window.kill()


def time_to_graph(desktop, folder):
    job = [*JOBS["python"][:2], 20]
    window = Window(desktop, folder, ["--", "sh", "-c", '"$@"; touch ended', "sh", *job])
    try:
        # window.wait() asks ever more seldom, and its delay would count as the window's.
        while not (folder / "ended").exists():
            assert window.process.poll() is None, "the window ended before the program"
            time.sleep(0.005)
        ours = settle(window) - time.monotonic() + time.time() - (folder / "ended").stat().st_mtime
        window.find(FINDING)
    finally:
        window.kill()
    run(*PERF_RECORD, "-F", 999, "-o", folder / "p", *job)
    perfs = run(*perf_command(), "script", "--inline", "-i", folder / "p").seconds
    report("from exit to a window at rest, against perf script --inline", perfs / ours,
           f"{ours:.2f} s against {perfs:.1f} s", at_least=10)


def main(folder):
    with Desktop(folder) as desktop:
        interact(desktop, folder)
        long_tables(desktop, folder)
        time_to_graph(desktop, folder)
