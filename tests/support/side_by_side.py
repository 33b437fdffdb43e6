"""What pytest's workers share: the machine, which a test marked `alone` gets to itself, and
files that take long to make."""

import contextlib
import fcntl
import os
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


@contextlib.contextmanager
def shared_folder(tmp_path_factory, name):
    """Yields a folder that is the same for all workers, to one of them at a time."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    folder.mkdir(exist_ok=True)
    with turn(folder, alone=True):
        yield folder


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    if not hasattr(item.config, "workerinput"):
        yield
        return
    with turn(Path(item.config.option.basetemp).parent, item.get_closest_marker("alone")):
        yield
