"""A private machine: real dbus-daemon, polkitd and pkexec, with users and an installed Opflame.

It lives in mount and pid namespaces of its own, so nothing outside changes and nothing outlives it.
Run as a program, this file is that machine's first process.
"""

import contextlib
import ctypes
import json
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

PASSWORD = "correct horse"
# admin: an administrator, with PASSWORD. student: in the group of the shipped lab rule.
# trusted: allowed everything. barred: denied everything. guest: no rule at all.
# The admin has the id of "nobody", as the bus of a desktop outside admits only ids that it knows.
USERS = {"admin": 65534, "student": 61002, "trusted": 61003, "barred": 61004, "guest": 61005}
STUDENTS = 61100
CLONE_NEWPID = 0x20000000
POLKITD = ("/usr/lib/polkit-1/polkitd", "/usr/libexec/polkitd")

RULES = """
polkit.addAdminRule(function (action, subject) { return ["unix-user:admin"]; });
polkit.addRule(function (action, subject) {
    if (subject.user == "trusted") return polkit.Result.YES;
    if (subject.user == "barred") return polkit.Result.NO;
});
"""

BUS_CONFIGURATION = """<busconfig>
  <type>system</type>
  <listen>unix:path=/run/dbus/system_bus_socket</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>"""


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def replace_file(path, text, mode=0o644):
    private = Path("/run/private", Path(path).name)
    private.write_text(text)
    private.chmod(mode)
    run("mount", "--bind", private, path)


def replace_folder(path, files):
    texts = {Path(file).name: Path(file).read_bytes() for file in files}
    run("mount", "-t", "tmpfs", "-o", "mode=755", "none", path)
    for name, text in texts.items():
        Path(path, name).write_bytes(text)


def hashed_password():
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return crypt(PASSWORD.encode(), b"$6$opflame$").decode()


def add_users():
    hashed = hashed_password()
    system = [pwd.getpwnam(name) for name in ("root", "polkitd")]
    users = [(user.pw_name, user.pw_uid, user.pw_gid) for user in system]
    users += [(name, uid, uid) for name, uid in USERS.items()]
    replace_file("/etc/passwd", "".join(f"{name}:x:{uid}:{gid}::/:/bin/sh\n"
                                        for name, uid, gid in users))
    replace_file("/etc/group", "".join(f"{name}:x:{gid}:\n" for name, _, gid in users)
                 + f"students:x:{STUDENTS}:student\n")
    replace_file("/etc/shadow", "".join(f"{name}:{hashed if name == 'admin' else '*'}:19000::::::\n"
                                        for name, _, _ in users), 0o600)


def open_to_all(folder):
    """Lets every user reach `folder`, though it lies below a closed one such as /root."""
    closed = next((p for p in reversed(folder.parents) if not p.stat().st_mode & 0o001), None)
    if closed:
        parked = tempfile.mkdtemp(dir="/run/private")
        run("mount", "--rbind", folder, parked)
        replace_folder(closed, [])
        folder.mkdir(parents=True)
        run("mount", "--rbind", parked, folder)


def installed_files(build):
    """Where Meson would install each file, by its present path."""
    return json.loads(Path(build, "meson-info", "intro-installed.json").read_text())


def installed_programs(build):
    return {source: Path(target) for source, target in installed_files(build).items()
            if Path(source).is_relative_to(Path(build, "engine"))}


def install(build):
    """Lays the helpers and the command line over the prefix, and gives polkit the policy."""
    files, programs = installed_files(build), installed_programs(build)
    base = Path(os.path.commonpath(programs.values()))
    base = next(folder for folder in (base, *base.parents) if folder.exists())
    for source, target in programs.items():
        staged = "/run/private/prefix" / target.relative_to(base)
        staged.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, staged)
    run("mount", "-t", "overlay", "-o", f"lowerdir=/run/private/prefix:{base}", "none", base)

    Path("/run/private/10-test.rules").write_text(RULES)
    replace_folder("/usr/share/polkit-1/actions",
                   ["/usr/share/polkit-1/actions/org.freedesktop.policykit.policy",
                    *(source for source in files if source.endswith(".policy"))])
    replace_folder("/usr/share/polkit-1/rules.d", [])
    replace_folder("/etc/polkit-1/rules.d", ["/run/private/10-test.rules",
                                             *(name for name in files if name.endswith(".rules"))])


def boot(source, build):
    os.umask(0o022)
    os.environ.pop("G_DEBUG", None)  # polkitd 126 logs a critical as it starts, and would die of it
    replace_folder("/run", [])
    for name in ("private", "dbus", "systemd/seats", "systemd/sessions", "systemd/users",
                 "systemd/machines"):
        Path("/run", name).mkdir(parents=True)
    add_users()
    install(build)
    open_to_all(Path(source if Path(build).is_relative_to(source) else build))
    Path("/run/private/bus.conf").write_text(BUS_CONFIGURATION)
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    run("dbus-daemon", "--fork", "--config-file=/run/private/bus.conf", **quiet)
    subprocess.Popen([next(filter(os.path.exists, POLKITD)), "--no-debug"], **quiet)
    run("gdbus", "wait", "--system", "--timeout=90", "org.freedesktop.PolicyKit1", **quiet)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # reaps the orphans
    print("ready", flush=True)
    sys.stdin.read()


def why_not():
    """The reason why no private machine can be made here, or None."""
    for program in ("unshare", "nsenter", "setpriv", "dbus-daemon", "gdbus", "pkexec"):
        if not shutil.which(program):
            return f"{program} is not installed"
    if not any(map(os.path.exists, POLKITD)):
        return "polkitd is not installed"
    if os.geteuid() != 0:
        return "a private polkit with its own users takes root"
    if subprocess.run(["unshare", "--mount", "--pid", "--fork", "--mount-proc", "true"]).returncode:
        return "this container allows no namespaces"
    return None


def status_of(pid, key):
    """The words of a line of /proc/PID/status, or None if the process is gone."""
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines():
            if line.startswith(key + ":"):
                return line.split()[1:]
    return None


def inner_pid(pid):
    """What the private machine calls the process that has this pid outside."""
    return int(status_of(pid, "NSpid")[-1])


class Namespaces:
    """Mount and pid namespaces in which `users`, names with their ids, run programs."""

    def __init__(self, users):
        self.users = users
        self.homes = Path(tempfile.mkdtemp(prefix="opflame-polkit-"))
        self.homes.chmod(0o755)
        self.started = []

    def power_on(self, *first_process):
        """The first process prints "ready", and ends with its standard input."""
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
             *first_process],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.holder.stdout.readline() == "ready\n", "the private machine did not start"
        self.init = next(pid for pid in self._all_pids()
                         if status_of(pid, "PPid") == [str(self.holder.pid)])
        self.services = set(self.processes())

    @staticmethod
    def _all_pids():
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]

    def processes(self, name=None):
        """The outside pids of this machine's living processes, or of those with that name."""
        def is_ours(pid):
            with contextlib.suppress(OSError):
                return os.path.samefile(f"/proc/{pid}/ns/pid", f"/proc/{self.init}/ns/pid")
            return False

        return [pid for pid in self._all_pids()
                if is_ours(pid) and (status_of(pid, "State") or ["Z"])[0] != "Z"
                and (name is None or status_of(pid, "Name") == name[:15].split())]

    def home(self, user):
        """A new, empty folder of the user's."""
        folder = Path(tempfile.mkdtemp(prefix=user, dir=self.homes))
        os.chown(folder, self.users.get(user, 0), self.users.get(user, 0))
        return folder

    @contextlib.contextmanager
    def inside(self):
        """Programs that are started meanwhile are born in the machine's pid namespace."""
        def enter(pid):
            with open(f"/proc/{pid}/ns/pid") as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWPID) == 0

        enter(self.init)
        try:
            yield
        finally:
            enter("self")

    def wrapper(self, user, folder, first=()):
        """What runs a command as `user` in `folder`, after the wrapper `first` has run as root."""
        return ["nsenter", "--target", str(self.init), "--mount", "--", *map(str, first),
                "setpriv", "--reuid", user, "--regid", user, "--init-groups", "--",
                "env", "--chdir", str(folder), f"HOME={folder}"]

    def start(self, user, folder, *command, first=(), **options):
        """Starts a program in a session of its own. It is ended by clean_up() at the latest."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
        options = {"stdin": subprocess.DEVNULL, "start_new_session": True, "env": environment,
                   **options}
        with self.inside():
            self.started.append(
                subprocess.Popen([*self.wrapper(user, folder, first), *map(str, command)],
                                 **options))
        return self.started[-1]

    def clean_up(self):
        """Ends all that was started in the machine since it booted."""
        for pid in set(self.processes()) - self.services:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        while self.started:
            with self.started.pop() as process:
                process.kill()

    def close(self):
        self.clean_up()
        self.holder.communicate()
        shutil.rmtree(self.homes)


class Machine(Namespaces):
    def __init__(self, source, build):
        super().__init__(USERS)
        paths = {target.name: target for target in installed_programs(build).values()}
        self.cli, self.broker = paths["opflame-cli"], paths["opflame-broker"]
        self.power_on(sys.executable, "-I", __file__, source, build)


if __name__ == "__main__":
    boot(*sys.argv[1:])
