"""Watches tests/workloads/saver.c, which logs its signals and ends only when it is allowed to."""

import contextlib
import os
import signal
from pathlib import Path

from support.desktop import wait_for
from support.polkit import status_of

SAVED_STATUS = 7


def state_of(pid):
    return (status_of(pid, "State") or ["Z"])[0]


class Saver:
    """The one that runs in `folder`."""

    def __init__(self, folder):
        self.folder = Path(folder)

    @property
    def pid(self):
        wait_for((self.folder / "ready").exists, "the program to start")
        return int((self.folder / "ready").read_text())

    def signals(self):
        return (self.folder / "signals").read_text().split()

    def await_signals(self, *names):
        wait_for(lambda: state_of(self.pid) != "Z" and self.signals() == list(names),
                 lambda: f"the signals {names}, and not {self.signals()}")

    def has_saved(self):
        return (self.folder / "saved").exists()

    def let_save(self):
        """Checks that it is still able to finish its work."""
        assert state_of(self.pid) != "Z" and not self.has_saved()
        (self.folder / "may-end").touch()
        wait_for(self.has_saved, "the program to save")

    def kill(self):
        if (self.folder / "ready").exists() and status_of(self.pid, "Name") == ["saver"]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
