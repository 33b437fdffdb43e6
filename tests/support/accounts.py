"""Fixtures and helpers for acting as a user of the private machine of polkit.py."""

import fcntl
import os
import select
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from support import polkit
from support.desktop import PATIENCE, wait_for
from support.programs import BUILD, SOURCE

DISMISSING_AGENT = Path(__file__).with_name("dismissing_agent.py")


def paranoid_level():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def need_refusing_kernel():
    if paranoid_level() < 2:
        pytest.skip("at this paranoid level the kernel does not refuse, so polkit is not asked")


def pretend(files):
    """A wrapper, for root, under which these files of /proc and /sys have other contents."""
    script = 'mount -t tmpfs none /run/private'
    for number, (path, text) in enumerate(files.items()):
        copy = f"/run/private/{number}"
        script += f" && echo '{text}' >{copy} && mount --bind {copy} {path}"
    return ["unshare", "--mount", "sh", "-c", script + ' && exec "$@"', "sh"]


class Terminal:
    """A pseudo-terminal that is the controlling one of a program."""

    def __init__(self, account, *command, size=(24, 100), **options):
        self.master, self.slave = os.openpty()
        self.seen = ""
        termios.tcsetwinsize(self.slave, size)
        os.fchown(self.slave, account.uid, account.uid)
        self.process = account.start(
            *command, stdin=self.slave, stdout=self.slave, stderr=self.slave,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0), **options)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.seen += os.read(self.master, 65536).decode(errors="replace")
        return self.seen

    def expect(self, text):
        wait_for(lambda: text in self.read(), lambda: f"{text!r} in {self.seen!r}")

    def type(self, text):
        os.write(self.master, text.encode())

    def echoes(self):
        return bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)

    def await_prompt(self):
        self.expect("Password:")
        wait_for(lambda: not self.echoes(), "the echo to go off")

    def give_password(self, password=polkit.PASSWORD):
        self.await_prompt()
        self.type(password + "\n")

    def finish(self):
        wait_for(lambda: [self.read()] and self.process.poll() is not None,
                 lambda: f"the end after {self.seen!r}")
        self.read()
        return self.process.returncode

    def close(self):
        os.close(self.master)
        os.close(self.slave)


class Account:
    """A user with a new home folder."""

    def __init__(self, machine, name):
        self.machine, self.name = machine, name
        self.uid = machine.users.get(name, 0)
        self.home = machine.home(name)
        self.terminals = []

    def start(self, *command, **options):
        return self.machine.start(self.name, self.home, *command, **options)

    def run(self, *command, status=0, **options):
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                             encoding="utf-8", **options)
        output, errors = process.communicate(timeout=PATIENCE)
        assert not any(sign in errors for sign in ("Sanitizer", "runtime error:")), errors
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(command, status, output, errors)

    def cli(self, *arguments, **options):
        """Runs the installed opflame-cli, without a terminal."""
        return self.run(self.machine.cli, *arguments, **options)

    def daemon(self, *command):
        """Starts a program, and returns its pid inside the machine once it runs."""
        process = self.start(*command, stdout=subprocess.DEVNULL)
        name = [Path(command[0]).name[:15]]
        wait_for(lambda: polkit.status_of(process.pid, "Name") == name, f"{name} to start")
        return polkit.inner_pid(process.pid)

    def terminal(self, *command, **options):
        self.terminals.append(Terminal(self, *command, **options))
        return self.terminals[-1]

    def agent(self, pid, dismissing=False):
        """Registers pkttyagent, or else an agent whose user closes every dialog, for `pid`."""
        program = [sys.executable, DISMISSING_AGENT] if dismissing else ["pkttyagent"]
        reading, writing = os.pipe()
        terminal = self.terminal(*program, "--process", polkit.inner_pid(pid),
                                 "--notify-fd", writing, pass_fds=[writing])
        os.close(writing)
        with open(reading) as registered:
            registered.read()
        return terminal


@pytest.fixture(scope="module")
def machine():
    if reason := polkit.why_not():
        pytest.skip(reason)
    running = polkit.Machine(SOURCE, BUILD)
    yield running
    running.close()


@pytest.fixture
def account(machine):
    """account(name) is one of polkit.USERS, or root. What they start ends with the test."""
    accounts = []

    def log_in(name):
        accounts.append(Account(machine, name))
        return accounts[-1]

    yield log_in
    machine.clean_up()
    for terminal in (terminal for user in accounts for terminal in user.terminals):
        terminal.close()
