"""The parts of a recorded boot that need no boot. tests/emulated/test_boot.py has the rest.

Nothing here may arm this machine, so every bus that these tests name is one that does not exist.
"""

import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from support.programs import BUILD, CLI, cli, cli_json, folded, need

BOOT = BUILD / "engine/recorder/boot/opflame-boot"
DELIVER = BUILD / "engine/recorder/boot/opflame-boot-deliver"
USER = 4321 if os.geteuid() == 0 else os.geteuid()


@pytest.fixture
def without_bus(tmp_path):
    return {**os.environ, "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={tmp_path}/no-bus",
            "XDG_STATE_HOME": str(tmp_path)}


@pytest.mark.parametrize("arguments, reason", [
    ("", "arm, cancel and status"),
    ("start", "arm, cancel and status"),
    ("arm status", "arm, cancel and status"),
    ("arm --duration 0", "from 1 to 600"),
    ("arm --duration 601", "from 1 to 600"),
    ("arm --duration 1.5", "whole number"),
    ("status --duration 5", "only with arm"),
    ("arm --format json", "only with status"),
])
def test_wrong_usage_is_named(arguments, reason, without_bus):
    assert reason in cli("boot", *arguments.split(), status=2, env=without_bus).stderr


def test_without_systemd_it_says_so(without_bus):
    if os.path.isdir("/run/systemd/system"):
        pytest.skip("this machine was started by systemd")
    assert "needs systemd" in cli("boot", "arm", status=1, env=without_bus).stderr
    assert "needs systemd" in cli("boot", "status", env=without_bus).stderr


def test_only_a_boot_has_units(tmp_path):
    (tmp_path / "stacks.folded").write_text("main 1\n")
    assert "boot" in cli("report", tmp_path / "stacks.folded", "--by", "unit", status=1).stderr


def test_systemd_accepts_the_units(tmp_path):
    need("systemd-analyze")
    for unit in (BUILD / "data/systemd").glob("*.service"):
        # The programs are not installed.
        (tmp_path / unit.name).write_text(re.sub(r"(?m)^(Exec\w+=[-+]?)/\S+", r"\1/bin/true",
                                                 unit.read_text()))
    result = subprocess.run(["systemd-analyze", "verify", "--man=no", "opflame-boot@7-60.service"],
                            env={**os.environ, "SYSTEMD_UNIT_PATH": f"{tmp_path}:"},
                            capture_output=True, text=True)
    assert result.returncode == 0 and "opflame" not in result.stderr + result.stdout


def test_a_recorder_that_fails_lets_the_boot_go_on_and_says_why(tmp_path, without_bus):
    (tmp_path / "samples.opflame").mkdir()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd:
        systemd.bind("")
        address = "@" + systemd.getsockname()[1:].decode()
        cli("record", tmp_path, "0-1", program=[BOOT],
            env={**without_bus, "NOTIFY_SOCKET": address})
        assert systemd.recv(100) == b"READY=1"
    cli("finish", tmp_path, "0-1", program=[BOOT], env=without_bus)
    assert re.search("The recorder failed.*samples.opflame",
                     cli("report", tmp_path / "boot.opflame").stderr)


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root")
def test_a_process_that_becomes_a_person_just_before_its_end_has_no_stacks(tmp_path, without_bus,
                                                                           workload):
    if "/user-" in Path("/proc/self/cgroup").read_text() or any(
            login.read_text() != str(2**32 - 1) for login in Path("/proc/self").glob("loginuid")):
        pytest.skip("the tests run in a login, whose processes are all private")
    program = workload("boot-delay.c")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        address = "@" + systemd.getsockname()[1:].decode()
        with subprocess.Popen([BOOT, "record", tmp_path, "0"],
                              env={**without_bus, "NOTIFY_SOCKET": address}) as recorder:
            assert systemd.recv(100) == b"READY=1"
            worked = subprocess.run([program, "hurry", str(USER)], start_new_session=True)
            recorder.terminate()
    assert (worked.returncode, recorder.returncode) == (0, 0)
    cli("finish", tmp_path, "0-1", program=[BOOT], env=without_bus)

    functions = {function for event in ("cpu-clock", "off-cpu")
                 for frames, _ in folded(tmp_path / "boot.opflame", "-e", event)
                 if frames[0] == program.name for function in frames}
    assert "sweep_floor" in functions and "sort_letters" not in functions


class Folders:
    def __init__(self, top):
        self.work, self.all, self.secret = top / "work", top / "all", top / "secret"
        self.own, self.capture = self.all / str(USER), self.work / "boot.opflame"
        self.work.mkdir()
        self.secret.write_text("secret")

    def deliver(self, status=0, instance=f"{USER}-60"):
        cli(self.work, self.all, instance, program=[DELIVER], status=status)
        assert self.secret.read_text() == "secret" and self.secret.stat().st_uid == os.geteuid()
        return {path.name: path.read_text() for path in self.all.rglob("*") if path.is_file()}


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path)


def test_each_boot_gets_the_next_number_and_is_the_users_alone(folders):
    assert folders.deliver() == {}
    folders.capture.write_text("first")
    assert folders.deliver() == {"boot-1.opflame": "first"}
    (folders.own / "boot-1.opflame").rename(folders.own / "boot-9.opflame")
    folders.capture.write_text("second")
    assert folders.deliver() == {"boot-9.opflame": "first", "boot-10.opflame": "second"}
    for path, mode in ((folders.own, 0o700), (folders.own / "boot-10.opflame", 0o600)):
        assert (path.stat().st_uid, path.stat().st_mode & 0o7777) == (USER, mode)


def make_huge(path, _):
    path.touch()
    os.truncate(path, 1 << 30)


@pytest.mark.parametrize("plant", [
    lambda path, secret: path.symlink_to(secret),
    lambda path, secret: os.link(secret, path),
    lambda path, _: os.mkfifo(path),
    lambda path, _: path.mkdir(),
    make_huge,
], ids=["symbolic link", "hard link", "fifo", "folder", "huge"])
def test_only_a_file_of_the_recorders_is_delivered(folders, plant):
    plant(folders.capture, folders.secret)
    assert folders.deliver(status=1) == {}


def test_links_among_the_captures_lead_nowhere(folders):
    folders.capture.write_text("boot")
    folders.own.mkdir(parents=True)
    (folders.own / "boot-1.opflame").symlink_to(folders.secret)
    (folders.all / f".draft-{USER}").symlink_to(folders.secret)
    assert folders.deliver()["boot-2.opflame"] == "boot"

    folders.own.rename(folders.all / "moved")
    folders.own.symlink_to(folders.work)
    folders.deliver(status=1)
    assert os.listdir(folders.work) == ["boot.opflame"]


@pytest.mark.parametrize("instance", ["", "root", "-1", "4294967295", "../0", "1/.."])
def test_an_instance_must_name_a_user(folders, instance):
    folders.capture.write_text("boot")
    assert folders.deliver(status=1, instance=instance) == {}


@pytest.mark.parametrize("note, captures, is_lost", [
    ("another boot\n\nchanged 0\n", [], True),
    ("another boot\n\nchanged 0\n", ["boot-1.opflame"], False),
    ("another boot\n\nchanged 0\n\nlast 1\n", [], True),
    ("another boot\n\nchanged 0\n\nlast 1\n", ["boot-1.opflame"], True),
    ("another boot\n\nchanged 0\n\nlast 1\n", ["boot-1.opflame", "boot-2.opflame"], False),
    ("{this_boot}\nchanged 0\n", [], False),
])
def test_a_request_that_left_no_capture_is_noticed(tmp_path, without_bus, note, captures, is_lost):
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("no namespaces can be made here")
    for folder in ("opflame", "lib", "empty"):
        (tmp_path / folder).mkdir()
    for name in captures:
        (tmp_path / "lib/opflame-boot/0").mkdir(parents=True, exist_ok=True)
        (tmp_path / "lib/opflame-boot/0" / name).write_text("main 1\n")
    (tmp_path / "opflame" / f"boot-armed-on-{socket.gethostname()}").write_text(
        note.format(this_boot=Path("/proc/sys/kernel/random/boot_id").read_text()))
    script = 'mount -n --bind lib /var/lib; mount -n --bind empty /run; exec "$@"'
    told = cli_json("boot", "status", program=[*private, "sh", "-ec", script, "sh", CLI],
                    cwd=tmp_path, env=without_bus)
    assert told["lost"] == is_lost
    assert told["capture"] == (f"/var/lib/opflame-boot/0/{captures[-1]}" if captures else None)
