import os
import subprocess

import pytest

from support.programs import need, perf_command, record


@pytest.fixture(scope="session")
def split(workload):
    return workload("split.c")


@pytest.fixture(scope="session")
def split_capture(split, tmp_path_factory):
    return record(tmp_path_factory.mktemp("split") / "split.opflame", "-F", 2000, split, 100)


@pytest.fixture
def perf(tmp_path, monkeypatch):
    """perf(*arguments) runs the real one with a build-id cache of its own, and returns stdout."""
    need("perf")
    monkeypatch.setenv("HOME", str(tmp_path))

    def run(action, *arguments, check=True):
        output = ["-o", "perf.data"] if action == "record" and "-o" not in arguments else []
        result = subprocess.run([*perf_command(), action, *output, *map(str, arguments)],
                                capture_output=True, cwd=tmp_path, stdin=subprocess.DEVNULL,
                                timeout=300)
        if result.returncode != 0 and b"paranoid" in result.stderr and os.geteuid() != 0:
            pytest.skip("this kernel does not let perf record for this user")
        assert not check or result.returncode == 0, result.stderr
        return result.stdout

    return run
