"""How many busy CPUs the recorder's unwinding can serve, from rings that are played again."""

import json
import statistics
import subprocess

from benchmarks.measuring import report, run
from benchmarks.opening import JOBS, PERF_RECORD
from support.programs import BUILD

RATE = 999  # the recorder's default
WORKSTATION_CPUS = 64
# Four runs, two at a time. The later ones find the programs' code known, as most of a build does.
FOUR_TIMES = ["sh", "-c", '("$@"; "$@") & "$@"; "$@"; wait', "sh"]


def replay(data, threads):
    """The draining thread's microseconds for a sample in the first half and in the second, and the
    part of the samples that other threads unwound; medians of three."""
    results = [json.loads(subprocess.check_output(
        [BUILD / "tests" / "perf" / "replay", data, str(threads)])) for _ in range(3)]
    figures = [[*each["microseconds"], each["scouted"] / each["samples"]] for each in results]
    return map(statistics.median, zip(*figures))


def served(microseconds):
    return 1e6 / RATE / microseconds


def main(folder):
    data = folder / "perf.data"
    for name, job in JOBS.items():
        run(*PERF_RECORD, "-F", RATE, "-o", data, *FOUR_TIMES, *job, cwd=folder)
        first, alone, _ = replay(data, 1)
        report(f"{name}, served by one unwinding thread", served(alone),
               f"{alone:.1f} µs a sample; {served(first):.0f} CPUs while the code is new",
               at_least=WORKSTATION_CPUS / 2, unit="CPUs")
        first, serial, scouted = replay(data, 2)
        report(f"{name}, served with enough threads", served(serial),
               f"{serial:.1f} µs or {serial / alone:.0%} stay serial; {served(first):.0f} CPUs "
               f"while the code is new; others unwound {scouted:.0%} of the samples",
               at_least=WORKSTATION_CPUS, unit="CPUs")
        data.unlink()
