"""What Python's frames cost beside py-spy, and how exact they are."""

import re
import statistics
import subprocess

import pytest

from benchmarks.measuring import ROUNDS, report, skip
from benchmarks.recording import TIMED
from support.programs import CLI, WORKLOADS
from support.pythons import (POWERLESS, RIVALS_PER_CPU, from_conda, measure_exactness,
                             measure_overload, python_of)


def cost(folder, python):
    """Each run is held against the plain one just before it, as the machine's speed drifts."""
    command = [python, WORKLOADS / "interpreter.py", 5]
    spy = [from_conda("py-spy", "py-spy"), "record", "--subprocesses", "--rate", 1000, "--format",
           "raw", "--output", folder / "spy"]

    def seconds(*wrapper):
        # py-spy has its own output, and fails if the command ends during a sample.
        done = subprocess.run(list(map(str, [*wrapper, *TIMED, *command])), capture_output=True,
                              text=True)
        began, ended = re.search(r"^([\d.]+) ([\d.]+)$", done.stdout, re.MULTILINE).groups()
        return float(ended) - float(began)

    def slowdown(turns, *wrapper):
        pairs = [(seconds(), seconds(*wrapper)) for _ in range(turns)]
        return statistics.median(100 * (recorded / plain - 1) for plain, recorded in pairs)

    report("slowdown at 1 kHz", slowdown(4 * ROUNDS, *POWERLESS, CLI, "record", "-o", folder / "c"),
           f"py-spy: {slowdown(ROUNDS, *spy, '--'):.0f} %, and with native frames "
           f"{slowdown(ROUNDS, *spy, '--native', '--'):.0f} %", at_most=5, unit="%")


def exactness(folder, version):
    found = measure_exactness(python_of(version), folder, 3)
    report(f"exact stacks of Python ({version})", 100 * found.exact,
           f"{found.n_samples} samples; {found.marked:.2%} marked, "
           f"{found.wrong_unmarked:.2%} wrong without a mark", at_least=99, unit="%")


def overload(folder, python):
    found = measure_overload(python, folder, 3)
    report(f"largest error of a share, beside {RIVALS_PER_CPU} busy processes for each CPU",
           100 * found.error, f"{found.marked:.0%} marked", at_most=5, unit="points")


def main(folder):
    steps = [(cost, python_of("system")), (overload, python_of("system")),
             *((exactness, version) for version in ("system", "3.12", "3.13", "3.14"))]
    for step, argument in steps:
        try:
            step(folder, argument)
        except pytest.skip.Exception as reason:
            skip(f"{step.__name__} of {argument}", reason.msg)
