"""A real sshd on the loopback interface, with keys, a home and a configuration of its own."""

import contextlib
import os
import platform
import pwd
import re
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from recorder.test_endings import descendants
from support.desktop import wait_for
from support.polkit import status_of
from support.programs import BUILD, compile_program, need

SSHD = "/usr/sbin/sshd"
RECORDER = BUILD / "engine/recorder/process/opflame-recorder"
PASSWORD = "open sesame"


def make_key(path, passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", path],
                   check=True)
    return Path(f"{path}.pub").read_text()


def make_board_file(data_home, *flags, version=None):
    """A small program that stands for the file for boards: it has the stamp, and runs the recorder.
    The emulated machine's tests copy the real one."""
    version = version or re.search(rb"opflame speaks (\d[^\0]*)", RECORDER.read_bytes())[1].decode()
    folder = data_home / "opflame"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "file.c").write_text(f"""#include <unistd.h>
        const char stamp[] = "opflame speaks {version}";
        int main(int argc, char **argv) {{ return execv("{RECORDER}", argv); }}""")
    file = folder / f"opflame-board-{platform.machine()}"
    return compile_program(folder / "file.c", file, *flags)


def wrap_ssh(folder, config):
    """The variables with which `ssh` reads this configuration, in place of the user's."""
    folder.mkdir(parents=True)
    (folder / "ssh").write_text(
        f'#!/bin/sh\nexec {shutil.which("ssh")} -F {shlex.quote(str(config))} "$@"\n')
    (folder / "ssh").chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


class Sshd(contextlib.AbstractContextManager):
    """Its hosts are `board`, `locked` whose key has PASSWORD as its passphrase, and `stranger`,
    whose own key is not known yet. It has the recorder in its PATH, as opflame-board."""

    READY = "listening"

    def __init__(self, folder):
        need(SSHD, "ssh", "ssh-keygen")
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.bin = self.folder / "bin"
        for made in (self.home, self.bin):
            made.mkdir(parents=True)
        (self.bin / "opflame-board").symlink_to(RECORDER)
        # While it is bound, the kernel hands the port to nobody, but the server may ask for it.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]
        self._write_server_files()
        self._write_client_files()
        self.variables = wrap_ssh(self.folder / "client-bin", self.folder / "ssh_config")
        self.env = {**os.environ, **self.variables}
        self.log = self.folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*self._private_mounts(), *self._command()],
                                            stdin=subprocess.DEVNULL, stderr=log)
        wait_for(lambda: self.process.poll() is not None or self.READY in self.log.read_text(),
                 "the server")
        assert self.process.poll() is None, self.log.read_text()

    def _command(self):
        return [SSHD, "-D", "-E", self.log, "-f", self.folder / "sshd_config"]

    def _write_server_files(self):
        self.host_key = make_key(self.folder / "host_key")
        (self.folder / "authorized_keys").write_text(
            make_key(self.folder / "key") + make_key(self.folder / "locked_key", PASSWORD))
        passed_on = " ".join(f'"{name}={value}"' for name, value in os.environ.items()
                             if name.endswith("SAN_OPTIONS") or name == "G_DEBUG")
        (self.folder / "sshd_config").write_text(f"""ListenAddress 127.0.0.1:{self.port}
HostKey "{self.folder}/host_key"
AuthorizedKeysFile "{self.folder}/authorized_keys"
PidFile none
StrictModes no
PermitUserRC no
AuthenticationMethods publickey
KexAlgorithms curve25519-sha256
ForceCommand cd "{self.home}" && exec sh -c "$SSH_ORIGINAL_COMMAND"
SetEnv "HOME={self.home}" "PATH={self.bin}:/usr/bin:/bin" ON_BOARD=yes {passed_on}
""")

    def _write_client_files(self):
        (self.folder / "known_hosts").write_text("board " + self.host_key)
        (self.folder / "ssh_config").write_text(f"""Host locked
    IdentityFile "{self.folder}/locked_key"
Host stranger
    HostKeyAlias stranger
Host board stranger
    IdentityFile "{self.folder}/key"
Host *
    HostName 127.0.0.1
    Port {self.port}
    User {pwd.getpwuid(os.geteuid()).pw_name}
    HostKeyAlias board
    UserKnownHostsFile "{self.folder}/known_hosts"
    GlobalKnownHostsFile none
    IdentitiesOnly yes
    IdentityAgent none
""")

    def _private_mounts(self):
        """As root, sshd needs a folder in /run, and refuses an account that is locked."""
        if os.geteuid() != 0:
            if Path(pwd.getpwuid(os.geteuid()).pw_shell).name in ("nologin", "false"):
                pytest.skip("this user has no shell to log in to")
            return []
        if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
            pytest.skip("sshd needs a mount namespace as root, and none can be made here")
        (self.folder / "passwd").write_text(f"root:x:0:0::{self.home}:/bin/sh\n"
                                            "sshd:x:65533:65533::/run/sshd:/bin/false\n")
        (self.folder / "shadow").write_text("root:*:19000::::::\n")
        return ["unshare", "--mount", "sh", "-ec",
                'mount -t tmpfs none /run; mkdir -m 755 /run/sshd; mount --bind "$0/passwd" '
                '/etc/passwd; mount --bind "$0/shadow" /etc/shadow; exec "$@"', self.folder]

    def remove_recorder(self):
        if any(Path(prefix, "libexec/opflame").exists() for prefix in ("/usr", "/usr/local")):
            pytest.skip("Opflame is installed here, so the board has a recorder")
        (self.bin / "opflame-board").unlink()

    def logins(self):
        return self.log.read_text().count("Accepted publickey")

    def processes(self):
        """The names of all that run on the board, by pid."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"HOME={self.home}".encode() in (process / "environ").read_bytes().split(b"\0"):
                    found[int(process.name)] = (process / "comm").read_text().strip()
        return found

    def await_quiet(self):
        wait_for(lambda: not self.processes(), lambda: f"the end of {self.processes()}")

    def sessions(self):
        """The pids of the processes that hold connections. Newer ones are called sshd-session."""
        return [pid for pid in descendants(self.process.pid)
                if (status_of(pid, "Name") or [""])[0].startswith("sshd")]

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.wait()
        self._reservation.close()


class Dropbear(Sshd):
    """The server of most small boards. It has the recorder in its cache."""

    READY = "Not backgrounding"

    def _command(self):
        need("dropbear", "dropbearconvert")
        if os.geteuid() != 0:
            pytest.skip("only root can give Dropbear another home to find its keys in")
        for folder in (".ssh", ".cache/opflame"):
            (self.home / folder).mkdir(parents=True)
        shutil.copy(self.folder / "authorized_keys", self.home / ".ssh")
        (self.bin / "opflame-board").rename(self.home / ".cache/opflame/opflame-board")
        key = self.folder / "dropbear_key"
        subprocess.run(["dropbearconvert", "openssh", "dropbear", self.folder / "host_key", key],
                       check=True, capture_output=True)
        return ["dropbear", "-FEs", "-P", "/run/dropbear.pid", "-r", key, "-p",
                f"127.0.0.1:{self.port}"]
