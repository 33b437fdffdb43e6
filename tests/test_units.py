"""Runs the GLib test programs that Meson built."""

import json
import subprocess

import pytest

from support.programs import BUILD

TESTS = json.loads((BUILD / "meson-info" / "intro-tests.json").read_text())
PROGRAMS = [test for test in TESTS if test["name"] != "pytest"]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program["name"])
def test_unit(program):
    result = subprocess.run(program["cmd"], capture_output=True, errors="replace", timeout=600)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-8000:]
    skipped = [line for line in result.stdout.splitlines() if "# SKIP" in line]
    if skipped:
        pytest.skip("; ".join(skipped))
