"""Stopping, leaving and closing never harm the program, unless the user forces it to quit."""

import os
import signal

import pytest

from recorder.test_endings import descendants
from recorder.test_program import saver  # noqa: F401
from support.desktop import PATIENCE, wait_for
from support.faults import named
from support.programs import warning_codes
from support.saver import state_of

WAITING = "Waiting for “saver” to end…"
RUNNING = "“saver” is still running"


@pytest.fixture
def window(launch, saver):  # noqa: F811
    """It records the saver under a shell, which ends at the first signal."""
    opened = launch("--", "sh", "-c", "./saver; :")
    saver.await_signals()
    opened.wait(opened.runs, "a capture")
    yield opened
    saver.kill()


def await_end(saver):  # noqa: F811
    wait_for(lambda: state_of(saver.pid) == "Z", "the program to end")


def test_stop_shows_the_run_and_waits_for_the_program(window, saver):  # noqa: F811
    window.press("Stop")
    window.find("Record", "push button")
    window.find(WAITING, "label")
    assert "ended-early" not in warning_codes(*window.runs())
    saver.let_save()
    window.wait_gone(WAITING, "label")
    assert saver.signals() == ["TERM"]


@pytest.mark.slow
def test_a_program_is_left_running_through_other_runs_and_then_forced(window, saver):  # noqa: F811
    window.press("Leave Running")
    window.find("“sh” is still running", "label")
    window.record("true")
    for _ in range(8):
        window.record()
    assert state_of(saver.pid) != "Z" and not saver.signals()
    window.press("End Program")
    saver.await_signals("TERM")
    window.press("Force Quit")
    await_end(saver)
    window.wait_gone(WAITING, "label")
    assert not saver.has_saved()


def test_closing_asks_and_then_waits(window, saver):  # noqa: F811
    window.press("Close")
    window.press("Cancel")
    window.find("Stop", "push button")
    assert not saver.signals()
    window.press("Close")
    window.press("End and Close")
    window.find(WAITING, "label")
    saver.let_save()
    assert window.process.wait(PATIENCE) == 0 and saver.signals() == ["TERM"]
    wait_for(lambda: "ended-early" not in warning_codes(*window.runs()), "a whole capture")


def test_a_window_that_is_told_to_quit_waits_and_can_force(window, saver):  # noqa: F811
    window.process.terminate()
    window.find(WAITING, "label")
    window.press("Close")
    window.press("Force Quit and Close")
    assert window.process.wait(PATIENCE) == 0
    await_end(saver)
    assert saver.signals() == ["TERM"] and not saver.has_saved()


@pytest.mark.parametrize("victim", ["opflame-recorder", "opflame-keeper"])
def test_the_program_outlives_a_helper(window, saver, victim):  # noqa: F811
    os.kill(named(descendants(window.process.pid), victim), signal.SIGKILL)
    window.find("“sh” is still running", "label")
    assert not saver.signals()
    window.press("End Program")
    window.find(WAITING, "label")
    saver.let_save()
    window.wait_gone(WAITING, "label")
    assert saver.signals() == ["TERM"]


def test_what_a_command_leaves_behind_keeps_its_terminal(launch, saver):  # noqa: F811
    window = launch("--", "sh", "-c", "./saver & until [ -e ready ]; do sleep 0.01; done")
    window.find(RUNNING, "label")
    saver.let_save()
    window.wait_gone(RUNNING, "label")
    assert not saver.signals()
