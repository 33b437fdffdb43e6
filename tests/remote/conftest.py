import contextlib
import os
import shutil
import signal
import subprocess
import types

import pytest

from support.accounts import Terminal
from support.programs import CLI, cli
from support.saver import Saver
from support.sshd import Sshd


@pytest.fixture
def board(tmp_path):
    """An sshd with a recorder. When the test is over, nothing may be left running on it."""
    with Sshd(tmp_path / "board") as sshd:
        yield sshd
        sshd.await_quiet()


@pytest.fixture
def here(tmp_path):
    """The folder that the command line runs in."""
    (tmp_path / "here").mkdir()
    return tmp_path / "here"


@pytest.fixture
def remotely(board, here):
    """remotely("record", *arguments) runs it with --host."""
    return lambda subcommand, *arguments, host="board", **options: cli(
        subcommand, "--host", host, *arguments, cwd=here, env=board.env, start_new_session=True,
        **options)


@pytest.fixture
def saver(workload, board):
    shutil.copy(workload("saver.c"), board.home)
    yield Saver(board.home)
    Saver(board.home).kill()


@pytest.fixture
def start(board, here):
    """start(*command, **options) runs it in a session of its own, with the board's ssh."""
    processes = []

    def run(*command, env=None, **options):
        processes.append(subprocess.Popen(
            ["env", "--default-signal", *map(str, command)], start_new_session=True, cwd=here,
            env=env or board.env, **options))
        return processes[-1]

    yield run
    for process in processes:
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def script(start, here):
    """script(*arguments) starts `record --host board -o c`, which speaks into the file "said"."""
    def run(*arguments, host="board"):
        with (here / "said").open("w") as said:
            return start(CLI, "record", "--host", host, "-o", "c", *arguments,
                         stdin=subprocess.DEVNULL, stdout=said, stderr=said)

    return run


@pytest.fixture
def terminal(start):
    """terminal(*arguments) runs opflame-cli as the leader of a new terminal."""
    terminals = []

    def run(*arguments, program=CLI, **options):
        account = types.SimpleNamespace(uid=os.getuid(), start=start)
        terminals.append(Terminal(account, program, *arguments, **options))
        return terminals[-1]

    yield run
    for one in terminals:
        one.close()
