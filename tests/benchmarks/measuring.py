"""Timing and printing, for the benchmarks."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import namedtuple

ROUNDS = int(os.environ.get("OPFLAME_ROUNDS", "5"))
Usage = namedtuple("Usage", "seconds megabytes")


def run(*command, **options):
    """The wall time and peak memory of a command, whose output is thrown away."""
    with tempfile.NamedTemporaryFile("r") as memory, tempfile.TemporaryFile("w+") as errors:
        start = time.monotonic()
        status = subprocess.call(["time", "-f", "%M", "-o", memory.name, *map(str, command)],
                                 stdout=subprocess.DEVNULL, stderr=errors, **options)
        seconds = time.monotonic() - start
        if status != 0:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Usage(seconds, int(memory.read()) / 1024)


def side_by_side(*commands, rounds=ROUNDS):
    """The median Usage of each command. They take turns, after one run each to warm the caches."""
    turns = [[run(*command) for command in commands] for _ in range(rounds + 1)][1:]
    return [Usage(*map(statistics.median, zip(*usages))) for usages in zip(*turns)]


def report(what, figure, detail, at_least=None, at_most=None, unit="x"):
    met = figure >= at_least if at_most is None else figure <= at_most
    target = f">= {at_least:g}" if at_most is None else f"<= {at_most:g}"
    verdict = "met   " if met else "MISSED"
    print(f"{verdict} {what}: {figure:.2f} {unit} (target {target}; {detail})", flush=True)


def skip(what, reason):
    print(f"skipped {what}: {reason}", flush=True)
