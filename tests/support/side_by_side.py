"""Lets a test that is marked `alone` wait until pytest's other workers are between tests."""

import contextlib
import fcntl
from pathlib import Path

import pytest


@contextlib.contextmanager
def turn(folder, alone):
    """Holds the machine, alone or with others. Whoever waits for it keeps newcomers at the door."""
    with open(folder / "door.lock", "w") as door, open(folder / "machine.lock", "w") as machine:
        fcntl.flock(door, fcntl.LOCK_EX)
        fcntl.flock(machine, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(door, fcntl.LOCK_UN)
        try:
            yield
        finally:
            fcntl.flock(machine, fcntl.LOCK_UN)  # a forked child may still hold the file


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    if not hasattr(item.config, "workerinput"):
        yield
        return
    with turn(Path(item.config.option.basetemp).parent, item.get_closest_marker("alone")):
        yield
