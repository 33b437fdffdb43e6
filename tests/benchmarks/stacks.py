"""The share of stacks that reach their root in real programs, beside perf's and samply's."""

import collections
import json
import re
import shutil
import subprocess

from benchmarks.measuring import report, skip
from benchmarks.opening import PERF_RECORD
from support.desktop import Desktop
from support.names import build
from support.programs import CLI, WORKLOADS, cli, folded, perf_command, share
from support.pythons import POWERLESS

ROOT = re.compile(r"\b(_start|_dl_start|__libc_start_|start_thread)")
ROOT_FRAMES = 3
UNSAMPLED = {"[kernel]", "[not sampled]"}


def programs(folder):
    """Each has a name, the tool that it needs, its command and the share that should be whole."""
    compiling = ["-O2", "-c", WORKLOADS / "templates.cpp", "-o", folder / "templates.o"]
    hidden, turns = build(folder, "hidden.c"), build(folder, "turns.c")
    yield "g++", "g++", ["g++", *compiling], 99.9
    yield "clang++", "clang++", ["clang++", *compiling], 99.9
    with Desktop(folder) as desktop:
        variables = [f"{name}={value}" for name, value in desktop.variables.items()]
        yield ("gtk3-widget-factory starting", "gtk3-widget-factory",
               ["env", *variables, "sh", "-c", "timeout 3 gtk3-widget-factory; true"], 99.9)
    yield "assembly without tables", "gcc", [hidden, "no_rules"], 95
    yield "generated code without frame pointers", "gcc", [hidden, "generated_code"], 95
    yield "a stack of 100 KB whose callers alternate", "gcc", [turns, 400, 1, 4000], 99.9
    yield "a stack of 8 MB", "gcc", [turns, 30000, 5000, 1], 99.9
    if shutil.which("musl-gcc"):
        musl = build(folder / "musl", "chain.c", compiler="musl-gcc")
        yield "a program with musl", "musl-gcc", [musl], 95


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True,
                          text=True).stdout


def share_of_perf(data):
    """Neither peer marks a stack as cut, so a whole one is known by the names at its root."""
    script = output_of(*perf_command(), "script", "-i", data, "-F", "ip,sym", "--no-inline",
                       "--max-stack", 4096)
    roots = [" ".join(stack.splitlines()[-ROOT_FRAMES:]) for stack in script.strip().split("\n\n")]
    return 100 * sum(bool(ROOT.search(root)) for root in roots) / len(roots)


def roots_of_samply(profile):
    """The outermost frames of each sample, as pairs of a file and an address in it."""
    for thread in profile["threads"]:
        frames, stacks, outermost = thread["frameTable"], thread["stackTable"], []
        for parent, frame in zip(stacks["prefix"], stacks["frame"]):
            resource = thread["funcTable"]["resource"][frames["func"][frame]]
            library = thread["resourceTable"]["lib"][resource] if resource >= 0 else None
            place = library is not None and (profile["libs"][library]["path"],
                                             frames["address"][frame])
            outermost.append((*(() if parent is None else outermost[parent]), place)[:ROOT_FRAMES])
        yield from (() if stack is None else outermost[stack]
                    for stack in thread["samples"]["stack"])


def share_of_samply(data):
    """It is given perf's copies: its own recording needs a lower perf_event_paranoid."""
    output_of("samply", "import", "-s", "-o", data.with_suffix(".json"), data)
    roots = list(roots_of_samply(json.loads(data.with_suffix(".json").read_text())))
    addresses, at_root = collections.defaultdict(list), set()
    for path, address in {place for root in roots for place in root if place}:
        addresses[path].append(address)
    for path in filter(lambda path: path.startswith("/"), addresses):
        names = output_of("addr2line", "-fe", path, *map(hex, addresses[path])).splitlines()[::2]
        at_root |= {(path, address) for address, name in zip(addresses[path], names)
                    if ROOT.search(name)}
    return 100 * sum(not at_root.isdisjoint(root) for root in roots) / len(roots)


def peers(folder, command):
    data = folder / "perf.data"
    output_of(*PERF_RECORD, "--all-user", "-F", 999, "-o", data, *command)
    samply = f"{share_of_samply(data):.1f} %" if shutil.which("samply") else "not on PATH"
    return f"perf: {share_of_perf(data):.1f} %; samply: {samply}"


def main(folder):
    for name, tool, command, target in programs(folder):
        if not shutil.which(tool):
            skip(name, f"{tool} is not installed")
            continue
        cli("record", "-o", folder / "c", "--no-kernel", *command, program=[*POWERLESS, CLI])
        stacks = [(frames, weight) for frames, weight in folded(folder / "c")
                  if frames[-1] not in UNSAMPLED]
        whole = 100 * share(stacks, lambda frames: "[truncated]" not in frames)
        inferred = 100 * share(stacks, lambda frames: "[inferred]" in frames)
        report(f"whole stacks, {name}", whole,
               f"{inferred:.1f} % inferred; {peers(folder, command)}", at_least=target, unit="%")
