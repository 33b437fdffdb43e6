"""Reads the measures of a heap, from Opflame and from heaptrack."""

import subprocess
from collections import Counter

from support.programs import folded, need

EVENTS = ("allocated", "allocations", "peak", "leaked", "temporary")


def totals(stacks):
    """The weight under each function, by its name without arguments."""
    sums = Counter()
    for frames, weight in stacks:
        for name in {frame.split("(")[0].strip() for frame in frames}:
            sums[name] += weight
    return sums


def measures(capture):
    return {event: totals(folded(capture, "--event", event)) for event in EVENTS}


def heaptrack_measures(folder, *command):
    """The same, but for the bytes allocated, which heaptrack does not export."""
    need("heaptrack", "heaptrack_print")
    subprocess.run(["heaptrack", "-o", folder / "track", *map(str, command)], check=True,
                   capture_output=True)
    found = {}
    for event in EVENTS[1:]:
        subprocess.run(["heaptrack_print", next(folder.glob("track.*")), "--flamegraph-cost-type",
                        event, "-F", folder / "stacks"], check=True, capture_output=True)
        lines = (line.rsplit(" ", 1) for line in (folder / "stacks").read_text().splitlines())
        found[event] = totals((stack.split(";"), float(weight)) for stack, weight in lines)
    return found
