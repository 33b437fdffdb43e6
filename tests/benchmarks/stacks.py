"""The share of stacks that reach their root in real programs, beside perf's."""

import re
import shutil
import subprocess

from benchmarks.measuring import report, skip
from benchmarks.opening import PERF_RECORD
from support.names import build
from support.programs import WORKLOADS, folded, perf_command, record, share

ROOT = re.compile(r"\b(_start|_dl_start|__libc_start_|start_thread)")
UNSAMPLED = {"[kernel]", "[not sampled]"}


def programs(folder):
    """Each has a name, the tool that it needs, its command and the share that should be whole."""
    compiling = ["-O2", "-c", WORKLOADS / "templates.cpp", "-o", folder / "templates.o"]
    hidden = build(folder, "hidden.c")
    yield "g++", "g++", ["g++", *compiling], 99.9
    yield "clang++", "clang++", ["clang++", *compiling], 99.9
    yield "assembly without tables", "gcc", [hidden, "no_rules"], 95
    yield "generated code without frame pointers", "gcc", [hidden, "generated_code"], 95
    yield "a frame of 100 KB", "gcc", [hidden, "large_frame"], 99.9
    yield "a stack of 8 MB", "gcc", [build(folder, "turns.c"), 30000, 2000, 1], 99.9
    if shutil.which("musl-gcc"):
        musl = build(folder / "musl", "chain.c", compiler="musl-gcc")
        yield "a program with musl", "musl-gcc", [musl], 95


def share_of_perf(folder, command):
    """perf marks no stack as cut, so a whole one is known by the names at its root."""
    data = folder / "perf.data"
    subprocess.run(list(map(str, [*PERF_RECORD, "--all-user", "-F", 999, "-o", data, *command])),
                   check=True, capture_output=True)
    script = subprocess.run([*perf_command(), "script", "-i", data, "-F", "ip,sym", "--no-inline",
                             "--max-stack", "4096"], check=True, capture_output=True, text=True)
    roots = [" ".join(stack.splitlines()[-3:]) for stack in script.stdout.strip().split("\n\n")]
    return 100 * sum(bool(ROOT.search(root)) for root in roots) / len(roots)


def main(folder):
    for name, tool, command, target in programs(folder):
        if not shutil.which(tool):
            skip(name, f"{tool} is not installed")
            continue
        stacks = [(frames, weight)
                  for frames, weight in folded(record(folder / "c", "--no-kernel", *command))
                  if frames[-1] not in UNSAMPLED]
        whole = 100 * share(stacks, lambda frames: "[truncated]" not in frames)
        inferred = 100 * share(stacks, lambda frames: "[inferred]" in frames)
        report(f"whole stacks, {name}", whole,
               f"{inferred:.1f} % inferred; perf: {share_of_perf(folder, command):.1f} %",
               at_least=target, unit="%")
