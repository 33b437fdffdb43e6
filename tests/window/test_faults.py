"""Kills at seeded moments of a recording in the window, and what its next start offers."""

import os
import random
import re
import signal
import time

import pytest

from recorder.test_endings import cpu_seconds
from support.desktop import wait_for
from support.faults import (FAMILY, assert_kept, await_work, carriers_of, end_family,
                            leaving_no_process, named)
from window.test_targets import choose_system


@pytest.mark.parametrize("victim, seed", [("opflame", 0), ("opflame", 1), ("opflame", 2),
                                          ("opflame-recorder", 2)])
@pytest.mark.slow
def test_a_kill_at_a_random_moment(launch, workload, tmp_path, victim, seed):
    """The first seed hits the start, the next the first samples, and the last a live view."""
    choose, scratch = random.Random(f"{victim} {seed}"), tmp_path / "tmp"
    scratch.mkdir()
    (tmp_path / "family").write_text(f"#!/bin/sh\n{FAMILY}".replace("$0", str(workload("split.c"))))
    (tmp_path / "family").chmod(0o755)
    with leaving_no_process(scratch):
        window = launch(env={"TMPDIR": str(scratch)})
        window.find("Command", "text").fill("./family")
        window.key("Return")
        recorder = wait_for(lambda: named(carriers_of(scratch), "opflame-recorder"), "the recorder")
        worker = seed and await_work(scratch, [0, 0.03, 1.2][seed])
        time.sleep(choose.uniform(0, [0.02, 0.1, 0.4][seed]))
        ran = worker and cpu_seconds(worker)
        if victim == "opflame":
            window.kill()
            end_family(scratch)
        else:
            os.kill(recorder, signal.SIGKILL)
            window.find("The recording broke off", "label")
            end_family(scratch, worker)
            window.quit()

    assert not list(scratch.iterdir())
    captures = list((tmp_path / ".local/share/opflame/runs").iterdir())
    assert captures == window.runs() and len(captures) in ((1,) if seed else (0, 1))
    for capture in captures:
        assert_kept(capture, ran)
        window = launch()
        window.press("Open It")
        window.find(re.compile("ended early"), "label")


@pytest.mark.slow
def test_after_the_brokers_death_the_next_run_gets_a_new_one(window_of):
    user, window = window_of("admin")
    choose_system(window, 1000)
    window.key("ctrl+r")
    window.find(re.compile("no authentication agent"))
    (recorder,) = user.machine.processes("opflame-recorder")

    for n_runs in (1, 2):
        agent = user.agent(recorder)
        window.key("ctrl+r")
        agent.give_password()
        window.wait(lambda: len(window.runs()) == n_runs, "a capture")
        os.kill(*user.machine.processes("opflame-broker"), signal.SIGKILL)
        window.wait(lambda: len(window.find_all("Interrupted", "label")) == n_runs, "the label")
        window.find("Record", "push button")
        assert_kept(window.runs()[-1], 0)
        agent.process.kill()
        agent.process.wait()
