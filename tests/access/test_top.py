"""opflame-cli top, on a terminal and in a pipe."""

import os
import re
import shutil
import signal
import subprocess
import types

import pytest

from support.accounts import Terminal, need_refusing_kernel
from support.desktop import wait_for
from support.programs import CLI, cli, cli_json

LEAVE_SCREEN = "\033[?1049l"


def page(terminal):
    """The lines of the last page that was drawn whole."""
    pages = re.findall(r"\033\[1;1H.*?Quit[^\033]*\033\[m", terminal.read(), re.DOTALL)
    lines = re.split(r"\033\[\d+;1H\033\[K", pages[-1])[1:] if pages else []
    return [line.replace("\033[7m", "").replace("\033[m", "") for line in lines]


def await_line(terminal, number, pattern):
    return wait_for(lambda: (lines := page(terminal)) and re.search(pattern, lines[number]),
                    lambda: f"{pattern!r} on line {number} of:\n" + "\n".join(page(terminal)))


@pytest.fixture
def top(tmp_path):
    """top(*arguments) runs it on a terminal, with `tmp_path` for its folder and temporary files."""
    terminals = []

    def start(*command, **options):
        return subprocess.Popen(list(map(str, command)), start_new_session=True, cwd=tmp_path,
                                env={**os.environ, "TMPDIR": str(tmp_path)}, **options)

    def run(*arguments, **options):
        myself = types.SimpleNamespace(uid=os.getuid(), start=start)
        terminals.append(Terminal(myself, CLI, "top", *arguments, **options))
        return terminals[-1]

    yield run
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        terminal.close()


@pytest.fixture
def busy(workload, tmp_path_factory):
    """A process that stays in burn(), and whose name is an escape sequence."""
    program = shutil.copy(workload("crew.c"), tmp_path_factory.mktemp("busy") / "\033]0;x\a")
    with subprocess.Popen([program, "1000000"]) as process:
        yield process
        process.kill()


def test_keys_change_the_view_and_quitting_leaves_nothing(top, busy, tmp_path):
    terminal = top("-p", busy.pid, "-e", "cpu-clock,task-clock", size=(12, 72))
    await_line(terminal, 3, r"%.* burn$")
    await_line(terminal, 0, r"elapsed, .* samples/s, .* lost, [\d.]+\s(k|M)?(B|bytes)")
    assert len(page(terminal)) == 12 and max(map(len, page(terminal))) == 72
    assert not list(tmp_path.iterdir())

    for key, line, pattern in [("e", 1, "^task-clock"), ("e", 1, "^cpu-clock"),
                               ("v", 2, r"Total +Module *$"), ("v", 3, r"crew\.c:\d+"),
                               ("v", 3, f" {busy.pid} "), ("v", 2, "Function"),
                               ("z", 1, "counted from"), ("p", 0, "paused"), ("p", 0, r"[^]]$")]:
        terminal.type(key)
        await_line(terminal, line, pattern)
    terminal.type("q")
    assert terminal.finish() == 0
    assert "\033]0" not in terminal.seen and terminal.echoes()
    assert "elapsed" in terminal.seen.split(LEAVE_SCREEN)[1]
    assert busy.poll() is None and not list(tmp_path.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_restores_the_terminal_and_keeps_the_capture(top, busy, tmp_path, number):
    terminal = top("-p", busy.pid, "-o", "kept.opflame")
    await_line(terminal, 3, "burn")
    terminal.process.send_signal(number)
    assert terminal.finish() == 0
    assert LEAVE_SCREEN in terminal.seen and terminal.echoes()
    assert cli_json("report", tmp_path / "kept.opflame")["rows"][0]["name"] == "burn"


def test_discarding_an_appended_run_keeps_the_earlier_one(top, busy, tmp_path):
    capture = tmp_path / "kept.opflame"
    cli("top", "-p", busy.pid, "--duration", 0.2, "-o", capture)
    before = cli_json("info", capture)
    terminal = top("-p", busy.pid, "-o", capture, "--append")
    await_line(terminal, 3, "burn")
    terminal.type("D")
    assert terminal.finish() == 0
    assert cli_json("info", capture) == before


def test_a_pipe_gets_plain_pages(workload):
    output = cli("top", "--", workload("crew.c"), 20).stdout
    assert "\033" not in output and "heavy on CPU" not in output
    assert re.search(r"crew +burn\n", output.rsplit("elapsed", 1)[1])


@pytest.mark.parametrize("arguments, status, message", [
    (["--append"], 2, "-o"), (["-a", "-p", 1], 2, "not both"), (["-p", 4194303], 1, "4194303")])
def test_bad_input(arguments, status, message):
    assert message in cli("top", *arguments, status=status).stderr


def test_the_whole_system_after_a_password(machine, account):
    need_refusing_kernel()
    account("guest").daemon("dd", "if=/dev/zero", "of=/dev/null", "bs=1M")
    terminal = account("admin").terminal(machine.cli, "top")
    terminal.give_password()
    await_line(terminal, 3, "%")
    terminal.type("vvv")
    wait_for(lambda: any(line.endswith(" dd") for line in page(terminal)), lambda: page(terminal))
    terminal.type("q")
    assert terminal.finish() == 0 and terminal.echoes()
