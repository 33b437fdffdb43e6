"""What pytest's workers share: the machine, which a test marked `alone` gets to itself, and
files that take long to make."""

import contextlib
import fcntl
import os
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol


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


def run_once(item, nextitem, alone):
    if not hasattr(item.config, "workerinput"):
        return runtestprotocol(item, log=False, nextitem=nextitem)
    with turn(Path(item.config.option.basetemp).parent, alone):
        return runtestprotocol(item, log=False, nextitem=nextitem)


def pytest_runtest_protocol(item, nextitem):
    """A virtual machine can stand still for longer than a wait that a test measures. So a test
    marked `real_time` that fails is tried once more, alone, and its first failure is printed."""
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = run_once(item, nextitem, item.get_closest_marker("alone"))
    failures = [report for report in reports if report.failed and report.when == "call"]
    if failures and item.get_closest_marker("real_time"):
        item.warn(pytest.PytestWarning(f"tried again, after:\n{failures[0].longreprtext[-1000:]}"))
        # The spoilt recording may be one that a fixture keeps for the whole file.
        item.session._setupstate.teardown_exact(item.session)
        reports = run_once(item, nextitem, alone=True)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True
