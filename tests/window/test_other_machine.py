"""Another Machine, against a real sshd."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from recorder.test_endings import descendants
from support.faults import named
from support.programs import WORKLOADS, cli_json, compile_program, folded
from support.saver import Saver
from support.sshd import PASSWORD, Sshd, make_board_file

pytestmark = pytest.mark.slow


@pytest.fixture
def board(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("board")) as sshd:
        yield sshd
        Saver(sshd.home).kill()
        sshd.await_quiet()


def choose_machine(window, host):
    window.press("What to record")
    window.press("Another Machine")
    assert not window.find("Start Recording", "push button").has("sensitive")
    window.find("Machine", "text").fill(host)
    window.key("Escape")
    window.wait_gone("Start Recording", "push button")


def type_command(window, line):
    window.find("Command", "text").fill(line)
    window.key("Return")


def test_recording_running_again_and_comparing(board, launch, tmp_path):
    program = compile_program(shutil.copy(WORKLOADS / "split.c", tmp_path), tmp_path / "split")
    subprocess.run(["strip", "-o", board.home / "app", program], check=True)
    window = launch(env=board.variables)
    choose_machine(window, "locked")
    type_command(window, "./app 60")
    window.wait(lambda: window.find("Password").has("focused"), "the focus in the dialog")
    window.type(PASSWORD)
    window.key("Return")
    window.find(re.compile("mix, split.c:15"))
    window.find("Record", "push button")

    window.key("F5")
    window.wait(lambda: window.find("Compare", "page tab").has("selected"), "the comparison")
    assert board.logins() == 1
    assert [cli_json("info", run)["runs"][0]["remote"] for run in window.runs()] == ["locked"] * 2

    # Another window knows from the run alone where to repeat it.
    window.quit()
    window = launch(window.runs()[0], env=board.variables)
    window.find(re.compile("mix, split.c:15"))
    window.key("F5")
    window.find("Password")
    window.press("Cancel")
    window.find("Record", "push button")
    assert "locked" in window.find("What to record").description and len(window.runs()) == 2


def test_a_new_key_the_terminal_the_live_graph_and_stop(board, launch, workload):
    shutil.copy(workload("saver.c"), board.home)
    saver = Saver(board.home)
    window = launch(env=board.variables)
    choose_machine(window, "stranger")
    type_command(window, "echo on board: $ON_BOARD; read a; echo got $a; exec ./saver")
    window.find(re.compile("SHA256:"), "label")
    window.press("Trust and Connect")
    terminal = window.find(role="terminal")
    window.wait(lambda: "on board: yes" in terminal.text, "the output")
    terminal.click()
    window.type("it\n")
    window.wait(lambda: "got it" in terminal.text, "the input")
    window.page("Flame Graph")
    window.find(re.compile("spin"))

    window.press("Stop")
    window.find("Waiting for “sh” to end…", "label")
    assert saver.signals() == ["TERM"]
    window.press("Force Quit")
    window.wait_gone("Waiting for “sh” to end…", "label")
    assert not saver.has_saved() and any("spin" in frames for frames, _ in folded(window.runs()[0]))


def test_a_dropped_connection_keeps_the_graph_and_the_program(board, launch, workload):
    shutil.copy(workload("saver.c"), board.home)
    saver = Saver(board.home)
    window = launch(env=board.variables)
    choose_machine(window, "board")
    type_command(window, "./saver")
    window.find(re.compile("spin"))
    os.kill(named(descendants(window.process.pid), "ssh"), signal.SIGKILL)
    window.find(re.compile(f"was lost.* process {saver.pid}"), "label")
    window.wait(lambda: "opflame-recorde" not in board.processes().values(), "the recorder's end")
    window.find(re.compile("spin"))
    assert saver.signals() == []
    saver.let_save()

    window.record("true")
    assert board.logins() == 2


def test_copying_the_recorder_and_attaching(board, launch, workload, tmp_path):
    board.remove_recorder()
    make_board_file(tmp_path / ".local/share", "-static")
    program = workload("split.c")
    subprocess.run(["strip", "-o", board.home / "app", program], check=True)
    window = launch(env=board.variables)
    window.press("What to record")
    window.press("Another Machine")
    window.find("Machine", "text").fill("-oProxyCommand=x")
    window.find(re.compile("does not name a machine"), "label")
    window.find("Machine", "text").fill("board")
    window.find("Build folder on this machine", "text").fill(str(program.parent))
    window.find("What to record there").click()
    window.press("Running processes")
    with subprocess.Popen([board.home / "app", "1000000"]) as process:
        try:
            window.find("Process ids", "text").fill(str(process.pid))
            window.find("Duration in seconds", "spin button").fill("0.5")
            window.press("Start Recording")
            window.press("Copy and Record")
            window.find(re.compile("mix, split.c:15"))
            window.find("Record", "push button")
            assert process.poll() is None
        finally:
            process.kill()
