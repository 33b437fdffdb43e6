"""Runs the programs under test and builds the ones that they profile."""

import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPFLAME_BUILD", SOURCE / "build")).resolve()
VERSION = re.search(r" version: '(.*)'", (SOURCE / "meson.build").read_text())[1]
WORKLOADS = SOURCE / "tests" / "workloads"
CLI = BUILD / "engine" / "cli" / "opflame-cli"
WINDOW = BUILD / "gui" / "opflame"
# The tests look for the report of a leak themselves.
LEAK_OPTIONS = f"suppressions={SOURCE}/tests/support/leaks.supp:print_suppressions=0:exitcode=0"


def need(*programs):
    """Skips the test, saying why, unless these programs are installed."""
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


@functools.cache
def perf_command():
    """perf, in a namespace of its own where that is allowed: as root it mounts tracefs."""
    need("perf")
    private = ["unshare", "--mount"]
    allowed = subprocess.run([*private, "true"], capture_output=True).returncode == 0
    return (*private, "perf") if allowed else ("perf",)


def shifted_clock():
    """The start of a command that runs the rest with a monotonic clock of its own."""
    shifted = ["unshare", "--time", "--fork", "--monotonic", "1000"]
    if subprocess.run([*shifted, "true"], capture_output=True).returncode != 0:
        pytest.skip("a time namespace cannot be made here")
    return shifted


def cli(*arguments, status=0, **options):
    """Runs opflame-cli, checks its exit status unless that is None, and returns the result."""
    options = {"timeout": 300, "encoding": "utf-8", **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    program = options.pop("program", [CLI])
    result = subprocess.run([*program, *map(str, arguments)], capture_output=True, **options)
    for sign in ("Sanitizer", "runtime error:", "CRITICAL **"):
        assert sign not in str(result.stderr), result.stderr
    assert status is None or result.returncode == status, result.stderr
    return result


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--format", "json", **options).stdout)


def record(capture, *arguments, **options):
    """Records into `capture`, and returns it. The arguments are options and then the command."""
    cli("record", "-o", capture, *arguments, **options)
    return capture


def folded(profile, *arguments):
    """The profile's stacks as a list of (frames, weight). The first frame is the process."""
    lines = cli("export", profile, "--format", "folded", *arguments).stdout.splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines)
    return [(stack.split(";"), float(weight)) for stack, weight in pairs]


def sampled(stacks):
    """Leaves out the time without a stack, as that grows with the machine's load."""
    return [(frames, weight) for frames, weight in stacks
            if len(frames) > 2 or frames[-1:] not in (["[kernel]"], ["[not sampled]"])]


def share(stacks, wanted):
    """The part of the sampled weight, from 0 to 1, whose frames satisfy `wanted`."""
    return share_of_all(sampled(stacks), wanted)


def share_of_all(stacks, wanted):
    return sum(w for frames, w in stacks if wanted(frames)) / sum(w for _, w in stacks)


def code_finding(profile):
    """The first finding that names code. On a busy machine the lack of a CPU comes before it."""
    return next(finding for finding in cli_json("report", profile)["findings"]
                if "function" in finding and finding["kind"] != "preempted")


def warning_codes(profile):
    return {warning["code"] for warning in cli_json("info", profile)["warnings"]}


def compile_program(source, output, *flags, compiler=None):
    """Builds a C or C++ file with -O2 -g and no frame pointers, unless `flags` say otherwise."""
    compiler = compiler or ("g++" if Path(source).suffix == ".cpp" else "gcc")
    need(compiler)
    subprocess.run([compiler, "-O2", "-g", "-pthread", source, "-o", output, *flags], check=True)
    return Path(output)
