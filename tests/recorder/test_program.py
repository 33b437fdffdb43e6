"""The profiled program belongs to the user: it gets the signals that were meant for it, once, and
only the user's own act kills it."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import types

import pytest

from recorder.test_endings import descendants
from support.accounts import Terminal
from support.desktop import PATIENCE, wait_for
from support.events import count, stat
from support.faults import named
from support.programs import CLI, cli, folded, need, record, share, warning_codes
from support.saver import SAVED_STATUS, Saver, state_of

RECORD = ["record", "-o", "c"]
# The shell ends at the first signal, and its child goes on saving.
THROUGH_SHELL = ["sh", "-c", "./saver; :"]


@pytest.fixture
def saver(workload, tmp_path):
    (tmp_path / "saver").symlink_to(workload("saver.c"))
    yield Saver(tmp_path)
    Saver(tmp_path).kill()


@pytest.fixture
def start(tmp_path):
    """start(*command, **options) runs it in `tmp_path`, in a session of its own."""
    processes = []

    def run(*command, **options):
        processes.append(subprocess.Popen(
            ["env", "--default-signal", *map(str, command)], start_new_session=True, cwd=tmp_path,
            **options))
        return processes[-1]

    yield run
    for process in processes:
        for pid in descendants(process.pid) if process.poll() is None else ():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.kill()
        process.wait()


@pytest.fixture
def script(start, tmp_path):
    """script(*arguments) starts opflame-cli without a terminal. It speaks into the file "said"."""
    def run(*arguments, first=(), **options):
        with (tmp_path / "said").open("w") as said:
            return start(*first, CLI, *arguments, stdin=subprocess.DEVNULL, stdout=said,
                         stderr=said, **options)

    return run


@pytest.fixture
def terminal(start):
    """terminal(*command) runs it as the leader of a new terminal."""
    terminals = []

    def run(*command):
        terminals.append(Terminal(types.SimpleNamespace(uid=os.getuid(), start=start), *command))
        return terminals[-1]

    yield run
    for one in terminals:
        one.close()


@pytest.fixture
def shell(terminal):
    """shell(*words) types a command into an interactive bash."""
    def run(*words):
        bash = terminal("env", "HISTFILE=", "PS1=$ ", "bash", "--norc", "--noediting", "-i")
        bash.type(shlex.join(map(str, words)) + "\n")
        return bash

    need("bash")
    return run


def await_said(folder, text):
    said = folder / "said"
    wait_for(lambda: text in said.read_text(), lambda: f"{text!r} in {said.read_text()!r}")


def await_samples(folder):
    wait_for(lambda: "spin" in cli("report", folder / "c", status=None).stdout, "named samples")


def is_whole(capture):
    return "ended-early" not in warning_codes(capture)


def assert_nothing_follows(saver, command_line, *names):
    """opflame-cli passes on signals in their order, so any second copy would come before this."""
    saver.await_signals(*names)
    os.kill(command_line, signal.SIGUSR1)
    saver.await_signals(*names, "USR1")


@pytest.mark.parametrize("subcommand, key, name", [
    (RECORD, "\x03", "INT"), (["stat"], "\x03", "INT"), (["top", "-o", "c"], "\x03", "INT"),
    ([*RECORD, "-r", 3], "\x1c", "QUIT")])
def test_a_key_reaches_the_program_once_and_the_recording_goes_on(terminal, saver, tmp_path,
                                                                  subcommand, key, name):
    run = terminal(CLI, *subcommand, "./saver")
    saver.await_signals()
    run.type(key)
    saver.await_signals(name)
    run.type(key)
    assert_nothing_follows(saver, run.process.pid, name, name)
    assert subcommand == ["stat"] or "ended-early" in wait_for(
        lambda: (tmp_path / "c").exists() and warning_codes(tmp_path / "c"), "the capture")
    saver.let_save()
    assert run.finish() == (0 if subcommand[0] == "top" else SAVED_STATUS)
    assert subcommand == ["stat"] or is_whole(tmp_path / "c")
    assert "Run 2" not in run.seen


def test_a_python_prompt_survives_ctrl_c(terminal):
    python = terminal("env", "TERM=dumb", CLI, *RECORD, sys.executable, "-q")
    python.type("import time; print(6 * 7, flush=True); time.sleep(1000)\n")
    python.expect("42")
    python.type("\x03")
    python.expect("KeyboardInterrupt")
    python.type("raise SystemExit(5)\n")
    assert python.finish() == 5


def test_ctrl_c_reaches_a_command_that_makes_its_own_process_group(terminal, saver):
    run = terminal(CLI, *RECORD, sys.executable, "-c",
                   "import os; os.setpgid(0, 0); os.execv('saver', ['saver'])")
    saver.await_signals()
    run.type("\x03")
    assert_nothing_follows(saver, run.process.pid, "INT")


def test_ctrl_c_ends_a_loop_of_the_shell_and_blames_nobody(terminal, tmp_path):
    need("bash")
    loop = 'for i in 1 2; do "$0" record -o c sh -c "echo run $i; exec sleep 1000"; done'
    run = terminal("bash", "-c", loop, CLI)
    run.expect("run 1")
    run.type("\x03")
    assert run.finish() == -signal.SIGINT and "run 2" not in run.seen
    assert not {"ended-early", "program-failed"} & warning_codes(tmp_path / "c")


@pytest.mark.parametrize("stop", ["Ctrl+Z", "its own signal"])
def test_the_job_stops_and_continues_with_the_program(shell, saver, tmp_path, stop):
    bash = shell(CLI, *RECORD, "./saver")
    await_samples(tmp_path)
    if stop == "Ctrl+Z":
        bash.type("\x1a")
    else:
        os.kill(saver.pid, signal.SIGSTOP)
    bash.expect("Stopped")
    assert state_of(saver.pid) == "T"
    bash.type('fg; echo "status $?"\n')
    saver.let_save()
    bash.expect(f"status {SAVED_STATUS}")
    assert is_whole(tmp_path / "c") and not saver.signals()


def test_a_program_that_ignores_ctrl_z_keeps_the_terminal(shell, saver, tmp_path):
    bash = shell(CLI, *RECORD, "./saver", "ignore")
    await_samples(tmp_path)
    bash.type("\x1a")
    bash.expect("^Z")
    bash.type("\x03")
    saver.await_signals("INT")
    saver.let_save()
    bash.expect("Recorded")
    assert "Stopped" not in bash.seen


@pytest.mark.parametrize("under_shell", [False, True])
def test_a_hang_up_reaches_the_program_and_the_capture_is_whole(terminal, shell, saver, tmp_path,
                                                                under_shell):
    run = (shell if under_shell else terminal)(CLI, *RECORD, "./saver")
    await_samples(tmp_path)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), run.master)
    # A shell passes it on, and the kernel sends another when that shell has ended.
    wait_for(saver.signals, "a signal")
    saver.let_save()
    wait_for(lambda: is_whole(tmp_path / "c"), "a whole capture")
    assert saver.signals() == ["HUP"] or (under_shell and saver.signals() == ["HUP", "HUP"])


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
@pytest.mark.parametrize("command", [["./saver"], THROUGH_SHELL])
def test_a_signal_to_the_command_line_alone_is_a_stop(script, saver, tmp_path, command, name):
    process = script(*RECORD, *command)
    await_samples(tmp_path)
    process.send_signal(signal.Signals["SIG" + name])
    await_said(tmp_path, f"Sent SIG{name} to")
    assert "Recorded" in (tmp_path / "said").read_text() and is_whole(tmp_path / "c")
    assert process.poll() is None
    saver.let_save()
    assert saver.signals() == [name]
    assert process.wait(PATIENCE) == (SAVED_STATUS if len(command) == 1
                                      else 128 + signal.Signals["SIG" + name])


def test_a_background_job_that_ignores_sigint_is_stopped_with_sigterm(script, saver):
    process = script(*RECORD, "./saver", first=["env", "--ignore-signal=INT"])
    saver.await_signals()
    process.send_signal(signal.SIGINT)
    saver.await_signals("TERM")
    process.send_signal(signal.SIGINT)
    saver.await_signals("TERM", "TERM")


def test_a_signal_to_the_whole_job_is_not_sent_again(script, saver, tmp_path):
    process = script(*RECORD, "./saver")
    await_samples(tmp_path)
    os.killpg(process.pid, signal.SIGTERM)
    assert_nothing_follows(saver, process.pid, "TERM")
    saver.let_save()
    assert process.wait(PATIENCE) == SAVED_STATUS and is_whole(tmp_path / "c")


@pytest.mark.parametrize("subcommand, result", [(RECORD, "Recorded"), (["stat"], "task-clock"),
                                                (["top"], "elapsed")])
def test_a_duration_shows_the_result_sends_sigterm_once_and_waits(script, saver, tmp_path,
                                                                  subcommand, result):
    process = script(*subcommand, "--duration", 1, *THROUGH_SHELL)
    await_said(tmp_path, f"Sent SIGTERM to “saver” (pid {saver.pid})")
    assert result in (tmp_path / "said").read_text() and process.poll() is None
    saver.let_save()
    assert process.wait(PATIENCE) == 0 and saver.signals() == ["TERM"]


def test_a_stop_works_where_proc_is_of_another_namespace(script, saver, tmp_path):
    private = ["unshare", "--pid", "--fork", *["--map-root-user"] * (os.geteuid() != 0)]
    if subprocess.run([*private, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot have a pid namespace")
    process = script(*RECORD, "--duration", 1, "./saver",
                     first=["env", "LSAN_OPTIONS=detect_leaks=0", *private])  # it needs /proc
    await_said(tmp_path, "Sent SIGTERM")
    (tmp_path / "ready").unlink()  # its pid means nothing here
    (tmp_path / "may-end").touch()
    assert process.wait(PATIENCE) == 0 and saver.has_saved() and saver.signals() == ["TERM"]


def test_what_a_program_starts_in_order_to_save_is_not_signalled(script, saver, tmp_path):
    process = script(*RECORD, "sh", "-c", "trap './saver; exit 3' TERM; >armed; sleep 1000 & wait")
    wait_for((tmp_path / "armed").exists, "the trap")
    process.terminate()
    saver.let_save()
    assert process.wait(PATIENCE) == 3 and not saver.signals()


def test_kill_after_kills_and_says_so(script, saver, tmp_path):
    process = script(*RECORD, "--kill-after", 0.3, *THROUGH_SHELL)
    await_samples(tmp_path)
    process.terminate()
    assert process.wait(PATIENCE) == 128 + signal.SIGKILL
    assert "Killed “saver”" in (tmp_path / "said").read_text()
    assert state_of(saver.pid) == "Z" and is_whole(tmp_path / "c")


def test_kill_after_does_nothing_to_a_program_that_ends_in_time(tmp_path):
    cli(*RECORD, "--duration", 0.1, "--kill-after", 1000, "sleep", 1000, cwd=tmp_path)


@pytest.mark.parametrize("stop", [[], ["--kill-after", 0.01]])
def test_a_daemon_is_neither_signalled_nor_waited_for(script, saver, stop):
    process = script(*RECORD, *stop, "sh", "-c",
                     f"setsid ./saver & {'trap : TERM;' * bool(stop)} while :; do sleep 1; done")
    saver.await_signals()
    process.terminate()
    assert process.wait(PATIENCE) == 128 + (signal.SIGKILL if stop else signal.SIGTERM)
    saver.let_save()
    assert not saver.signals()


@pytest.mark.parametrize("victim, number", [
    ("opflame-recorder", signal.SIGKILL), ("opflame-recorder", signal.SIGTERM),
    ("opflame-keeper", signal.SIGKILL), ("opflame-cli", signal.SIGKILL)])
def test_the_death_of_a_helper_ends_the_recording_and_not_the_program(script, saver, tmp_path,
                                                                      victim, number):
    process = script(*RECORD, "./saver")
    await_samples(tmp_path)
    family = [process.pid, *descendants(process.pid)]
    recorder = named(family, "opflame-recorder")
    os.kill(named(family, victim), number)
    if victim == "opflame-cli":
        wait_for(lambda: state_of(recorder) == "Z", "the recorder to end")
    else:
        await_said(tmp_path, "goes on without being recorded")
        assert process.poll() is None
    saver.let_save()
    assert process.wait(PATIENCE) == (-number if victim == "opflame-cli" else 125)
    assert not saver.signals() and not is_whole(tmp_path / "c")
    assert share(folded(tmp_path / "c"), lambda frames: "spin" in frames) > 0.5
    wait_for(lambda: all(state_of(pid) == "Z" for pid in family), "every process to end")


def test_a_failed_write_leaves_the_program_its_terminal(terminal, saver, tmp_path):
    need("prlimit")
    run = terminal("prlimit", "--fsize=5000", CLI, *RECORD, "-F", 4000, "./saver")
    run.expect("File too large")
    run.expect("goes on without being recorded")
    run.type("\x03")
    assert_nothing_follows(saver, run.process.pid, "INT")
    saver.let_save()
    assert run.finish() == 125


def test_the_recorder_has_a_session_of_its_own_and_each_command_the_users(script, tmp_path):
    report = ("import os; parent = lambda pid: int(open(f'/proc/{pid}/stat').read().split()[3]);"
              "recorder = parent(os.getppid());"
              "print('seen', os.getsid(0), os.getpgrp(), os.getsid(recorder) == recorder)")
    process = script(*RECORD, "-r", 2, sys.executable, "-c", report)
    assert process.wait(PATIENCE) == 0
    assert (tmp_path / "said").read_text().count(f"seen {process.pid} {process.pid} True") == 2


def test_a_run_that_ctrl_c_cut_short_is_left_out_of_a_series(terminal, saver, tmp_path):
    run = terminal(CLI, "stat", "-r", 5, "--format", "json", "-o", "out", "sh", "-c",
                   "test -e first || exec touch first; exec ./saver")
    saver.await_signals()
    run.type("\x03")
    saver.await_signals("INT")
    saver.let_save()
    assert run.finish() == SAVED_STATUS
    assert json.loads((tmp_path / "out").read_text())["runs"] == 1


def test_discarding_ends_the_program_gently_and_brings_back_the_old_capture(terminal, saver,
                                                                            tmp_path):
    earlier = record(tmp_path / "c", "true").read_bytes()
    top = terminal("env", "TERM=xterm", CLI, "top", "-o", "c", "./saver")
    top.expect("Discard")
    saver.await_signals()
    top.type("D")
    top.expect("Sent SIGTERM")
    saver.let_save()
    assert top.finish() == 0 and saver.signals() == ["TERM"]
    assert (tmp_path / "c").read_bytes() == earlier and not (tmp_path / "c.old").exists()


@pytest.mark.real_time
def test_a_stopped_count_has_its_times_and_no_false_zero(workload):
    result = stat("--no-kernel", "--duration", 0.5, "sh", "-c", '"$0" 1000000000; :',
                  workload("split.c"))
    switches = result["counters"]["context-switches"]
    assert switches["value"] is None and "ends by itself" in switches["reason"]
    assert 0 < result["user"]["value"] == pytest.approx(count(result, "task-clock"), abs=5e7)
