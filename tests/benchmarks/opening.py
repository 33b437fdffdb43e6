"""Opening perf.data, beside hotspot-perfparser and samply."""

import glob
import shutil

from benchmarks.measuring import report, run, side_by_side, skip
from support.programs import CLI, WORKLOADS, perf_command

PERF_RECORD = [*perf_command(), "record", "-N", "-e", "cpu-clock", "--call-graph", "dwarf,32768"]
JOBS = {"python": ["/usr/bin/python3", WORKLOADS / "interpreter.py", 50],
        "g++": ["g++", "-O2", "-g", "-c", WORKLOADS / "templates.cpp"]}


def compare(what, peer, ours, theirs):
    mine, other = side_by_side(ours, theirs)
    detail = (f"{mine.seconds:.2f} s and {mine.megabytes:.0f} MB against "
              f"{other.seconds:.2f} s and {other.megabytes:.0f} MB")
    report(f"{what}, speed against {peer}", other.seconds / mine.seconds, detail,
           at_least=3 if peer == "samply" else 15)
    if peer != "samply":
        report(f"{what}, memory against {peer}", mine.megabytes / other.megabytes, "peak",
               at_most=1)


def main(folder):
    perfparser = next(iter(glob.glob("/usr/lib/*/libexec/hotspot-perfparser")), None)
    data = folder / "perf.data"
    for name, job in JOBS.items():
        run(*PERF_RECORD, "-F", 4000, "-o", data, *job, cwd=folder)
        if perfparser:
            compare(name, "hotspot-perfparser", [CLI, "report", data],
                    [perfparser, "--input", data, "--max-frames", 1024, "--output", "/dev/null"])
        else:
            skip(name, "hotspot-perfparser is not installed")
        if shutil.which("samply"):
            compare(f"{name} without inlines", "samply", [CLI, "report", "--no-inline", data],
                    ["samply", "import", "-s", "-o", folder / "samply.json", data])
        else:
            skip(f"{name} without inlines", "samply is not on PATH")
        data.unlink()
