"""The profiled program belongs to the user on a board too, whatever becomes of the connection."""

import contextlib
import os
import signal
import subprocess
import termios
import time

import pytest

from recorder.test_endings import descendants
from support.desktop import PATIENCE, wait_for
from support.faults import named
from support.programs import CLI, cli, cli_json, folded, warning_codes
from support.saver import SAVED_STATUS, state_of

slow = pytest.mark.slow


def await_samples(capture):
    wait_for(lambda: "spin" in cli("export", capture, "--format", "folded", status=None).stdout,
             "samples of the program")


def await_no_recorder(board):
    wait_for(lambda: not any(name.startswith("opflame") for name in board.processes().values()),
             lambda: f"the end of the recorder among {board.processes()}")


@pytest.mark.parametrize("victim", ["sshd", pytest.param("ssh", marks=slow),
                                    pytest.param("opflame-remote", marks=slow),
                                    pytest.param("opflame-cli", marks=slow)])
def test_a_cut_keeps_samples_and_program_and_no_recorder(board, here, saver, script, victim):
    process = script("sh", "-c", "./saver; echo saved; echo saved >&2; touch after")
    await_samples(here / "c")
    for pid in {"sshd": board.sessions(), "opflame-cli": [process.pid]}.get(
            victim, [named(descendants(process.pid), victim)]):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)

    assert process.wait(PATIENCE) == (-signal.SIGKILL if victim == "opflame-cli" else 125)
    await_no_recorder(board)
    if victim.startswith("ssh"):
        said = (here / "said").read_text()
        assert "connection to board was lost" in said and "may still be running" in said
    wait_for(lambda: "ended-early" in warning_codes(here / "c"), "the warning")
    assert any("spin" in frames for frames, _ in folded(here / "c"))
    assert saver.signals() == []
    saver.let_save()
    wait_for((board.home / "after").exists, "the shell to survive its output")


@slow
def test_both_ends_give_up_on_a_silent_connection(board, here, saver, script):
    process = script("./saver")
    await_samples(here / "c")
    os.kill(saver.pid, signal.SIGUSR1)  # it rests from here on
    ssh = named(descendants(process.pid), "ssh")
    sessions = board.sessions()
    for pid in sessions:
        os.kill(pid, signal.SIGSTOP)
    try:
        assert process.wait(2 * PATIENCE) == 125
        await_no_recorder(board)
    finally:
        for pid in sessions:
            os.kill(pid, signal.SIGCONT)
    assert "has not answered" in (here / "said").read_text() and state_of(ssh) == "Z"
    saver.let_save()


@slow
def test_the_duration_applies_after_a_cut(board, here, saver, script):
    process = script("--duration", 3, "./saver")
    saver.pid
    process.kill()
    saver.await_signals("TERM")
    await_no_recorder(board)
    saver.let_save()


def test_ctrl_c_reaches_the_command_once_and_the_recording_goes_on(here, saver, terminal):
    tty = terminal("record", "--host", "board", "-o", "c", "./saver")
    await_samples(here / "c")
    wait_for(lambda: not tty.echoes(), "the keys to be passed on")
    tty.type("\3")
    saver.await_signals("INT")
    saver.let_save()
    assert tty.finish() == SAVED_STATUS and saver.signals() == ["INT"] and tty.echoes()
    assert cli_json("info", here / "c")["runs"][0]["exit_status"] == SAVED_STATUS


@slow
@pytest.mark.parametrize("name", ["TERM", "INT"])
def test_a_signal_to_the_command_line_stops_and_waits(here, saver, script, name):
    process = script("./saver")
    await_samples(here / "c")
    process.send_signal(signal.SIGUSR1)
    saver.await_signals("USR1")
    process.send_signal(getattr(signal, f"SIG{name}"))
    saver.await_signals("USR1", name)
    wait_for(lambda: f"Sent SIG{name} to “saver” (pid {saver.pid})" in (here / "said").read_text(),
             "the line about waiting")
    assert "Recorded" in (here / "said").read_text() and process.poll() is None
    saver.let_save()
    assert process.wait(PATIENCE) == SAVED_STATUS and saver.signals() == ["USR1", name]


@slow
def test_a_signal_to_the_whole_job_is_passed_on_once(here, saver, script):
    process = script("./saver")
    await_samples(here / "c")
    os.killpg(process.pid, signal.SIGTERM)
    saver.await_signals("TERM")
    saver.let_save()
    assert process.wait(PATIENCE) == SAVED_STATUS and saver.signals() == ["TERM"]
    assert cli_json("info", here / "c")["runs"][0]["exit_status"] == SAVED_STATUS


@slow
def test_only_kill_after_kills(saver, remotely):
    remotely("record", "--duration", 0.5, "--kill-after", 0.2, "./saver", status=137)
    assert state_of(saver.pid) == "Z" and not saver.has_saved()


@slow
def test_a_cut_while_waiting_is_not_taken_for_the_end(here, saver, script):
    process = script("--duration", 1, "./saver")
    wait_for(lambda: "Waiting for it" in (here / "said").read_text(), "the line about waiting")
    os.kill(named(descendants(process.pid), "ssh"), signal.SIGKILL)
    assert process.wait(PATIENCE) == 125 and "was lost" in (here / "said").read_text()
    assert "ended-early" not in warning_codes(here / "c")
    saver.let_save()


@slow
def test_what_the_command_leaves_goes_on(board, saver, remotely):
    result = remotely("record", "sh", "-c", "(./saver; echo late; touch after) & sleep 0.1")
    assert "still running" in result.stderr
    await_no_recorder(board)
    saver.pid
    saver.let_save()
    wait_for((board.home / "after").exists, "the child to survive its output")


@slow
def test_a_terminal_stays_a_terminal(terminal):
    tty = terminal("record", "-q", "--host", "board", "sh", "-c",
                   'test -t 0 -a -t 1 -a -t 2 && stty size; read a; echo "<$a>"; '
                   'while [ "$(stty size)" = "24 100" ]; do sleep 0.05; done; stty size')
    tty.expect("24 100\r\n")
    wait_for(lambda: not tty.echoes(), "the keys to be passed on")
    tty.type("hex\x7fllo\r")
    tty.expect("<hello>\r\n")
    termios.tcsetwinsize(tty.slave, (30, 90))
    assert tty.finish() == 0 and tty.seen.endswith("30 90\r\n") and tty.echoes()
    assert tty.seen.count("hex") == 1


@slow
def test_a_suspended_job_keeps_its_connection(here, saver, terminal):
    bash = terminal("HISTFILE=", "PS1=$ ", "bash", "--norc", "--noediting", "-i", program="env")
    bash.type(f"{CLI} record --host board -o c ./saver\n")
    await_samples(here / "c")
    bash.type("\x1a")
    bash.expect("Stopped")
    bash.type("echo $((6 * 7))\n")
    bash.expect("42")
    saver.let_save()
    bash.type("fg; echo status $?\n")
    bash.expect(f"status {SAVED_STATUS}")
    assert "ended-early" not in warning_codes(here / "c")


@slow
def test_a_chatty_child_waits_for_a_slow_reader(here, start):
    process = start(CLI, "record", "-q", "--host", "board", "--duration", 0.3, "sh", "-c",
                    "(trap '' TERM; head -c 20000000 /dev/zero) & wait",
                    stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    size = 0
    with process.stdout:
        for _ in range(40):
            size += len(process.stdout.read(4096))
            time.sleep(0.05)
        size += len(process.stdout.read())
    assert (process.wait(PATIENCE), size) == (0, 20000000)
