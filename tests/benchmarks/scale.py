"""Ten million samples, 1,000 threads and a million distinct stacks."""

import json
import statistics
import subprocess

from benchmarks.measuring import report, run, side_by_side
from support.programs import BUILD, CLI

TOOL = BUILD / "tests" / "benchmarks" / "large-profile"
MILLION = 10**6


def make(folder, n_samples, n_threads=1000, kind="write"):
    path = folder / f"{n_samples}-{n_threads}-{kind}.opflame"
    if not path.exists():
        run(TOOL, kind, path, n_samples, MILLION, n_threads)
    return path


def measure(what, path):
    return json.loads(subprocess.check_output([TOOL, what, path]))


def main(folder):
    large, small = make(folder, 10 * MILLION), make(folder, MILLION)
    full, tables_alone = measure("threads", large), measure("threads", make(folder, 1))
    varied = measure("ranges", make(folder, 10 * MILLION, kind="write-with-waits"))
    for what, figures in {"a sample": full, "a sample, with waits": varied}.items():
        report(f"memory for {what}",
               (figures["resident"] - tables_alone["resident"]) / (10 * MILLION),
               "beyond the tables", at_most=20, unit="bytes")
    plain, change = map(statistics.median, zip(*full["rounds"]))
    report("a filter change with its tree, against one plain pass", change / plain,
           f"{change * 1000:.0f} ms against {plain * 1000:.0f} ms; "
           f"the first tree took {full['first tree'] * 1000:.0f} ms", at_most=1.5)
    report_ranges("with waits", varied)
    more, fewer = side_by_side([CLI, "report", large], [CLI, "report", small])
    report("time for ten times the samples", more.seconds / fewer.seconds,
           f"{more.seconds:.2f} s against {fewer.seconds:.2f} s", at_most=12)


def report_ranges(what, figures):
    trees, findings = ([1000 * seconds for seconds in times] for times in zip(*figures["rounds"]))
    report(f"a range of time with its tree, {what}", statistics.median(trees),
           f"at worst {max(trees):.0f} ms; its findings take {statistics.median(findings):.0f} ms "
           "more", at_most=100, unit="ms")
