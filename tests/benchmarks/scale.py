"""Ten million samples, 1,000 threads and a million distinct stacks."""

import json
import statistics
import subprocess

from benchmarks.measuring import report, run, side_by_side
from support.programs import BUILD, CLI

TOOL = BUILD / "tests" / "benchmarks" / "large-profile"
MILLION = 10**6


def make(folder, n_samples, n_threads=1000):
    path = folder / f"{n_samples}-{n_threads}.opflame"
    if not path.exists():
        run(TOOL, "write", path, n_samples, MILLION, n_threads)
    return path


def measure(path):
    return json.loads(subprocess.check_output([TOOL, "measure", path]))


def main(folder):
    large, small = make(folder, 10 * MILLION), make(folder, MILLION)
    full, tables_alone = measure(large), measure(make(folder, 1))
    report("memory for a sample", (full["resident"] - tables_alone["resident"]) / (10 * MILLION),
           "beyond the tables", at_most=40, unit="bytes")
    plain, change = map(statistics.median, zip(*full["rounds"]))
    report("a filter change with its tree, against one plain pass", change / plain,
           f"{change * 1000:.0f} ms against {plain * 1000:.0f} ms; "
           f"the first tree took {full['first tree'] * 1000:.0f} ms", at_most=4)
    more, fewer = side_by_side([CLI, "report", large], [CLI, "report", small])
    report("time for ten times the samples", more.seconds / fewer.seconds,
           f"{more.seconds:.2f} s against {fewer.seconds:.2f} s", at_most=12)
