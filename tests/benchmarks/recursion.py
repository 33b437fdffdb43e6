"""A minute at 10 kHz of a program whose stacks are always new."""

import re
import time

from benchmarks.measuring import report, run, side_by_side
from benchmarks.window import FINDING, settle
from support.desktop import Desktop
from support.polkit import status_of
from support.programs import CLI, WORKLOADS, compile_program
from support.window import Window


def open_in_window(folder, capture):
    with Desktop(folder) as desktop:
        began = time.monotonic()
        window = Window(desktop, folder, [capture])
        try:
            seconds = settle(window) - began
            megabytes = int(status_of(window.process.pid, "VmHWM")[0]) / 1024
            window.find(FINDING)
            window.find("Flame graph").find(re.compile("^left"))
        finally:
            window.kill()
    report("the window's peak of memory", megabytes, "on its first page", at_most=725, unit="MB")
    report("from its start to a window at rest", seconds, "with the flame graph and the source",
           at_most=3.75, unit="s")


def main(folder):
    capture = folder / "wander.opflame"
    wander = compile_program(WORKLOADS / "wander.c", folder / "wander")
    run(CLI, "record", "-F", 10000, "-o", capture, wander, 60)
    usage, = side_by_side([CLI, "report", capture], rounds=3)
    report("memory of report", usage.megabytes,
           f"in {usage.seconds:.2f} s, for a capture of {capture.stat().st_size / 1e6:.0f} MB",
           at_most=350, unit="MB")
    open_in_window(folder, capture)
