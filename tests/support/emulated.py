"""An emulated AArch64 machine with a PMU: Debian's kernel, polkit and sshd, the users of polkit.py,
and an installed Opflame. build-aux/emulated-machine makes its parts.

Commands reach it over ssh, on a port of the loopback interface. It can reach nothing outside.
"""

import contextlib
import ctypes
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from support import polkit
from support.programs import BUILD, SOURCE, cli, need

CROSS_BUILD = BUILD / "aarch64"
CACHE = (CROSS_BUILD / "machine").resolve()
ROOT = CACHE / "root"
HERE = Path(__file__).parent
# Not those of polkit.py, whose admin has the id of this machine's "nobody".
USERS = {name: 1000 + number for number, name in enumerate(polkit.USERS)}
READY = "The machine is ready."
PATIENCE = 600
PR_SET_PDEATHSIG = 1
# With a PMU the CPUs take long turns and share one clock, so each busy one makes another's times
# and counts too large. A measurement is exact if this comes before its command.
ON_ONE_CPU = ["taskset", "-c", "1"]
# Those turns also make interrupts seem slow, for which the kernel would lower its rate for good.
KERNEL_OPTIONS = ("console=ttyAMA0 quiet net.ifnames=0 cryptomgr.notests "
                  "sysctl.kernel.perf_cpu_time_max_percent=0")


def need_machine():
    need("qemu-system-aarch64", "ssh", "cpio")
    if not (CROSS_BUILD / "installed").exists():
        pytest.skip("the emulated machine has not been made: run build-aux/test --arm as root")


def compile_program(source, output, *flags):
    """Builds a C file for the machine, with -O2 -g unless `flags` say otherwise."""
    need_machine()
    subprocess.run([CACHE / "toolchain/usr/bin/aarch64-linux-gnu-gcc", f"--sysroot={ROOT}", "-O2",
                    "-g", "-pthread", source, "-o", output, *flags], check=True)
    return Path(output)


def end_with_parent():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def write_accounts(folder):
    users = {"root": 0, **USERS}
    hashed = polkit.hashed_password()
    folder.mkdir()
    (folder / "passwd").write_text("".join(
        f"{name}:x:{uid}:{uid}::{f'/home/{name}' if uid else '/root'}:/bin/sh\n"
        for name, uid in users.items()))
    (folder / "group").write_text("".join(f"{name}:x:{uid}:\n" for name, uid in users.items())
                                  + f"students:x:{polkit.STUDENTS}:student\n")
    (folder / "shadow").write_text("".join(
        f"{name}:{hashed if name == 'admin' else '*'}:19000::::::\n" for name in users))


class Machine(contextlib.AbstractContextManager):
    """Its disk keeps files over a restart, and is thrown away at the end.

    With `pmu`, its clock follows the instructions that it has run, at 4 ns each for all its CPUs
    together, and so is independent of this machine's load. Without, it is quicker and keeps real
    time, but cannot count instructions. `files` maps further paths in it to their text.
    """

    def __init__(self, folder, systemd=False, cpus=2, pmu=True, files=None):
        need_machine()
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.console = self.folder / "console.log"
        self.ssh_config = self.folder / "ssh_config"
        self.port = free_port()
        self.connections = {}
        self.started = []
        self.starts = 0
        self._write_initramfs(files or {})
        self._write_ssh_config()
        init = ("next=/sbin/init systemd.wants=ssh.service "
                "systemd.mask=serial-getty@ttyAMA0.service" if systemd
                else "next=/usr/sbin/plain-init")
        with open(self.console, "wb") as console:
            self.qemu = subprocess.Popen(
                ["qemu-system-aarch64", "-nodefaults", "-display", "none", "-serial", "stdio",
                 "-machine", "virt,gic-version=3", "-cpu", "max,pauth-impdef=on,sve=off,sme=off",
                 "-smp", str(cpus), "-m", "2G", *(["-icount", "shift=2"] if pmu else []),
                 "-kernel", CACHE / "kernel", "-initrd", self.folder / "initramfs.cpio",
                 "-append", f"{KERNEL_OPTIONS} {init}",
                 "-drive", f"if=none,id=disk,format=raw,snapshot=on,file={CACHE}/disk.img",
                 "-device", "virtio-blk-device,drive=disk",
                 "-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22",
                 "-device", "virtio-net-device,netdev=net",
                 "-monitor", "unix:monitor,server,nowait"],
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=console, stderr=console,
                preexec_fn=end_with_parent)
        try:
            self._await_start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *exception):
        self.close()

    def _write_initramfs(self, files):
        top = self.folder / "initramfs"
        added = top / "added"
        shutil.copytree(HERE / "emulated-files", added)
        shutil.copytree(CROSS_BUILD / "installed", added, symlinks=True, dirs_exist_ok=True)
        shutil.copy(HERE / "emulated-init", top / "init")
        write_accounts(top / "accounts")
        rules = "/etc/polkit-1/rules.d"
        for path, text in {
                f"{rules}/10-test.rules": polkit.RULES,
                f"{rules}/50-lab.rules": (SOURCE / "data/polkit/50-opflame-lab.rules").read_text(),
                **files}.items():
            file = added / Path(path).relative_to("/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        subprocess.run(["chmod", "-R", "u=rwX,go=rX", top], check=True)
        for key in (added / "etc/ssh/host_key", self.folder / "user_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key],
                           check=True)
        shutil.copy(self.folder / "user_key.pub", added / "etc/ssh")
        (self.folder / "known_hosts").write_text(
            "board " + (added / "etc/ssh/host_key.pub").read_text())
        archive = subprocess.check_output(
            "find . | cpio --quiet --create --format=newc --owner=0:0", shell=True, cwd=top)
        (self.folder / "initramfs.cpio").write_bytes(
            (CACHE / "initramfs.cpio").read_bytes() + archive)
        shutil.rmtree(top)

    def _write_ssh_config(self):
        self.ssh_config.write_text(f"""Host board
    HostName 127.0.0.1
    Port {self.port}
    HostKeyAlias board
    UserKnownHostsFile "{self.folder}/known_hosts"
    IdentityFile "{self.folder}/user_key"
    IdentitiesOnly yes
    IdentityAgent none
    BatchMode yes
    LogLevel ERROR
""")

    def _await(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            log = self.console.read_text(errors="replace")
            assert self.qemu.poll() is None and "Kernel panic" not in log, log
            assert time.monotonic() < deadline, f"Waited in vain for {what}:\n{log}"
            time.sleep(0.05)

    def _await_start(self):
        self.starts += 1
        self._await(lambda: self.console.read_bytes().count(READY.encode()) >= self.starts,
                    "the machine to start")

    def ssh(self, user="root", terminal=False):
        """The start of a command that gives its next argument to the user's shell. A user logs in
        only once, as that takes long."""
        control = self.folder / f"{user}.ssh"
        ssh = ["ssh", "-F", str(self.ssh_config), "-S", str(control), "-l", user]
        if user not in self.connections:
            control.unlink(missing_ok=True)
            master = self.connections[user] = subprocess.Popen(
                [*ssh, "-MN", "board"], stdin=subprocess.DEVNULL, preexec_fn=end_with_parent)
            self._await(lambda: control.exists() or master.poll() is not None, f"{user}'s login")
            assert control.exists(), f"{user} could not log in"
        return [*ssh, "-tt" if terminal else "-T", "board"]

    def start(self, *command, user="root", terminal=False, **options):
        """Starts a program in the user's home. The process that is returned is that of ssh."""
        self.started.append(subprocess.Popen(
            [*self.ssh(user, terminal), "exec " + shlex.join(map(str, command))],
            **{"stdin": subprocess.DEVNULL, **options}))
        return self.started[-1]

    def run(self, *command, user="root", status=0, **options):
        """Runs a program, checks its exit status unless that is None, and returns the result."""
        return cli("exec " + shlex.join(map(str, command)), program=self.ssh(user), status=status,
                   **{"timeout": PATIENCE, **options})

    def shell(self, script, **options):
        """Runs a script that must succeed, and returns its output."""
        return self.run("sh", "-ec", script, **options).stdout

    def cli(self, *arguments, **options):
        return self.run("opflame-cli", *arguments, **options)

    def cli_json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--format", "json", **options).stdout)

    def put(self, local, remote, user="root"):
        """Copies a file into the machine, and returns its path there."""
        mode = "755" if os.access(local, os.X_OK) else "644"
        self.run("install", "-D", "-m", mode, "/dev/stdin", remote, user=user, encoding=None,
                 input=Path(local).read_bytes())
        return remote

    def get(self, remote, local, user="root"):
        """Copies a file out of the machine, and returns its path here."""
        Path(local).write_bytes(self.run("cat", remote, user=user, encoding=None).stdout)
        return Path(local)

    def _disconnect(self):
        for process in [*self.started, *self.connections.values()]:
            with process:
                process.kill()
        self.started, self.connections = [], {}

    def reboot(self):
        """Has systemd restart the machine, and waits until sshd is back."""
        result = self.run("systemctl", "--no-block", "reboot", status=None)
        assert result.returncode in (0, 255), result.stderr  # 255: the connection ended first
        self._disconnect()
        self._await_start()

    def reset(self):
        """Restarts the machine as a power cut does, and waits until sshd is back."""
        self._disconnect()
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self.folder / "monitor"))
            monitor.sendall(b"system_reset\n")
            self._await_start()

    def close(self):
        self._disconnect()
        self.qemu.kill()
        self.qemu.wait()
        (self.folder / "initramfs.cpio").unlink()
