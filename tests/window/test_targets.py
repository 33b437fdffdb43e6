"""The target chooser, the diagnostics, and the window as an ordinary user of a real polkit."""

import os
import re
import shutil
import subprocess

import pytest

from support.accounts import paranoid_level
from support.desktop import wait_for
from support.polkit import status_of
from support.programs import cli_json, folded, share


@pytest.fixture
def crew(workload, tmp_path):
    """A running crew.c with a name that is markup, and unlike any other process's."""
    program = shutil.copy(workload("crew.c"), tmp_path / f"<b>&{os.getpid()}")
    with subprocess.Popen([program, "1000000"]) as process:
        yield process
        process.kill()


def choose(window, target):
    window.press("What to record")
    window.press(target)


def choose_system(window, seconds):
    choose(window, "Whole System")
    window.find("Duration in seconds", "spin button").fill(str(seconds))
    window.key("Escape")
    window.wait_gone("Start Recording", "push button")


def test_attaching_from_the_list(launch, crew):
    window = launch()
    name = os.path.basename(crew.args[0])
    choose(window, "Attach")
    assert not window.find("Start Recording", "push button").has("sensitive")
    search = window.find("Search processes", "text")
    search.fill("no such process anywhere")
    window.find("No process matches the search", "label")
    search.fill(name.upper())
    table = window.find("Running processes", "table")
    (row,) = window.wait(lambda: [row for row in table.rows() if float(row[3].strip("<%")) > 1],
                         "CPU use")
    assert row[:2] == [name, str(crew.pid)]
    window.key("Return")
    window.find("Duration in seconds", "spin button").fill("0.7")
    window.press("Start Recording")
    window.wait(window.runs, "a capture")
    window.find("Record", "push button")

    assert name in window.find("What to record").description
    threads = cli_json("report", window.runs()[0], "--by", "thread")["rows"]
    assert {"heavy worker", "light"} <= {row["name"] for row in threads}
    assert crew.poll() is None

    crew.kill()
    window.press("What to record")
    window.find("No process matches the search", "label")
    assert not window.find("Start Recording", "push button").has("sensitive")


def test_a_bad_list_of_cpus_is_flagged_in_place(launch):
    window = launch(size=(1024, 600))
    choose(window, "Attach")
    cpus = window.find("CPUs", "text")
    cpus.fill("8000")
    window.find(re.compile("There is no CPU 8000"), "label")
    button = window.find("Start Recording", "push button")
    assert not button.has("sensitive")
    assert button.point(1, 1)[1] < 600
    cpus.fill("0")
    window.wait_gone(re.compile("There is no CPU"), "label")


def test_diagnostics(launch):
    window = launch(size=(1024, 600))
    window.press("What to record")
    window.press("What Is Allowed Here?")
    dialog = window.find("Diagnostics", "dialog")
    assert dialog.find(f"Paranoid level: {paranoid_level()}").description
    assert dialog.box[3] <= 600
    window.key("Escape")
    window.wait_gone("Diagnostics", "dialog")


def test_refusals_then_one_password_for_two_runs(window_of):
    user, window = window_of("admin")
    choose_system(window, 0.5)
    window.key("ctrl+r")
    window.find(re.compile("no authentication agent"))

    (recorder,) = user.machine.processes("opflame-recorder")
    agent = user.agent(recorder, dismissing=True).process
    window.key("ctrl+r")
    window.find(re.compile("prompt was dismissed"))
    agent.kill()
    agent.wait()
    assert not window.runs()

    terminal = user.agent(recorder)
    window.key("ctrl+r")
    terminal.give_password()
    window.wait(window.runs, "a capture")
    window.find("Record", "push button")
    brokers = user.machine.processes("opflame-broker")
    window.record()
    assert user.machine.processes("opflame-broker") == brokers
    assert terminal.read().count("Password:") == 1
    assert status_of(window.process.pid, "Uid") == [str(user.uid)] * 4

    window.kill()
    wait_for(lambda: not user.machine.processes("opflame-broker")
             and not user.machine.processes("opflame-recorder"), "the helpers to end")


def test_one_button_asks_for_permission_and_finds_the_kernels_callers(window_of, workload):
    user, window = window_of("admin")
    window.record(f"{workload('elusive.c')} kernel")
    window.find(re.compile("is in the kernel"), "push button")
    window.await_rest()
    terminal = user.agent(*user.machine.processes("opflame-recorder"))
    window.press_remedy("Record with Permission")
    terminal.give_password()
    window.wait(lambda: len(window.runs()) == 2, "a second run")
    window.find("Record", "push button")
    window.wait_gone("Record with Permission", "push button")
    without, permitted = map(folded, sorted(window.runs(), key=os.path.getmtime))
    assert sum(weight for frames, weight in permitted if "main" in frames) > 1.5 * sum(
        weight for frames, weight in without if "main" in frames)


def test_after_a_refusal_the_users_own_processes_still_work(window_of, workload):
    user, window = window_of("admin")
    user.daemon(workload("crew.c"), "1000000")
    choose_system(window, 0.5)
    window.key("ctrl+r")
    window.press("Record Only My Processes")
    window.wait(window.runs, "a capture")
    window.find("Record", "push button")
    assert any("burn" in frames for frames, _ in folded(window.runs()[0]))


def test_after_a_denial_user_space_still_works(window_of, workload):
    user, window = window_of("admin")
    window.press("What to record")
    window.find(role="combo box").click()
    window.press("Always")
    window.key("Escape")
    window.wait_gone("Start Recording", "push button")
    window.find("Command", "text").fill(f"{workload('crew.c')} 5")
    window.key("Return")
    window.find(re.compile("no authentication agent"))
    terminal = user.agent(*user.machine.processes("opflame-recorder"))
    window.key("ctrl+r")
    terminal.give_password("wrong")
    window.find(re.compile("was denied"))
    window.press("Record User Space Only")
    window.wait(window.runs, "a capture")
    window.find("Record", "push button")
    stacks = folded(window.runs()[0])
    assert share(stacks, lambda frames: "burn" in frames) > 0.5
    assert any(frames[-1] in ("[kernel]", "[not sampled]") for frames, _ in stacks)
