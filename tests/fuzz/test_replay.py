"""Runs each fuzz target on its seeds, and on every input that once broke it."""

import subprocess
import warnings

import pytest

from fuzz import seeds
from support.programs import BUILD, SOURCE, WINDOW, need


def test_seeds_and_findings(tmp_path):
    need("clang", "ld.lld", "llvm-dwp")
    targets = seeds.write(tmp_path)
    findings = SOURCE / "tests/fuzz/findings"
    assert {folder.name for folder in findings.glob("*")} <= set(targets)
    for target in targets:
        inputs = [*tmp_path.glob(f"seeds/{target}/*"), *findings.glob(f"{target}/*")]
        result = subprocess.run([BUILD / "tests/fuzz/fuzz-replay", target, *inputs], cwd=tmp_path,
                                stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                errors="replace", timeout=300)
        if target == "markdown" and "no such fuzz target" in result.stderr and not WINDOW.exists():
            warnings.warn("markdown is skipped: it needs md4c and Pango")
        elif result.returncode != 0 or "runtime error:" in result.stderr:
            pytest.fail(result.stderr.split("Replaying")[-1][-8000:])
