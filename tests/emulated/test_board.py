"""Records on the emulated machine from this one: on its Debian, and in a root that has only
BusyBox, with the static file."""

import json
import os
import shutil
import subprocess
import types

import pytest

from support import polkit
from support.accounts import Terminal
from support.emulated import CACHE, CROSS_BUILD, ROOT, Machine, compile_program
from support.programs import CLI, SOURCE, WORKLOADS, cli, cli_json, folded, share
from support.sshd import wrap_ssh

JAIL = """mkdir -p /jail/bin /jail/dev /jail/proc /jail/sys /jail/tmp /jail/root
cp /bin/busybox /jail/bin; chroot /jail /bin/busybox --install -s /bin; chmod 1777 /jail/tmp
mount --rbind /dev /jail/dev; mount -t proc proc /jail/proc; mount -t sysfs sys /jail/sys
echo 'ChrootDirectory /jail' >>/etc/ssh/sshd_config
kill $(pgrep -o -x sshd); while busybox netstat -ltn | grep -q :22; do sleep 0.1; done
/usr/sbin/sshd
"""


@pytest.fixture(scope="module")
def data_home(tmp_path_factory):
    """Has the static file, built as the manual says."""
    home = tmp_path_factory.mktemp("data")
    subprocess.run([SOURCE / "build-aux/build-board", "aarch64"], check=True, env={
        **os.environ, "XDG_DATA_HOME": str(home), "OPFLAME_CROSS_FILE": str(CACHE / "cross.ini"),
        "OPFLAME_BOARD_BUILD": str(CROSS_BUILD.with_name("board-aarch64")),
        "OPFLAME_OPTIMIZATION": "1"})
    return home


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with split.c, its program, and a stripped copy of that one folder up."""
    folder = tmp_path_factory.mktemp("project") / "source"
    folder.mkdir()
    program = compile_program(shutil.copy(WORKLOADS / "split.c", folder), folder / "split",
                              "-static")
    subprocess.run(["aarch64-linux-gnu-strip", "-o", folder / "../stripped", program], check=True)
    return folder


def environment(machine, folder, settings=""):
    """Each run logs in by itself, and may ask questions."""
    config = folder / "ssh_config"
    config.write_text(f"BatchMode no\n{settings}\n" + machine.ssh_config.read_text())
    return {**os.environ, **wrap_ssh(folder / "bin", config)}


def is_named(capture):
    """Emulation makes a program's start, and the kernel, take a share that varies."""
    return share(folded(capture), lambda frames: "main" in frames and "spin" in frames) > 0.3


def test_an_ordinary_user_answers_ssh_and_then_the_boards_polkit(machine, project, tmp_path):
    machine.put(project / "../stripped", "split", user="admin")

    def start(*command, **options):
        return subprocess.Popen(command, start_new_session=True, cwd=project,
                                env=environment(machine, tmp_path, "PubkeyAuthentication no"),
                                **options)

    tty = Terminal(types.SimpleNamespace(uid=os.getuid(), start=start), CLI, "record", "--host",
                   "admin@board", "-r", "2", "-e", "instructions", "-o", tmp_path / "c",
                   "./split", "10")
    try:
        tty.expect("'s password:")
        tty.type(polkit.PASSWORD + "\n")
        tty.give_password()
        assert tty.finish() == 0, tty.seen
    finally:
        tty.process.kill()
        tty.close()
    assert tty.seen.count("admin@board asks:") == 1 and polkit.PASSWORD not in tty.seen
    assert is_named(tmp_path / "c")


def test_counters_and_a_sysroot(machine, project, tmp_path):
    options = {"cwd": project, "env": environment(machine, tmp_path)}
    machine.put(project / "../stripped", "/usr/local/bin/split-app")
    cli("stat", "--host", "trusted@board", "-e", "instructions:u", "--format", "json", "-o",
        tmp_path / "counts", "split-app", 5, **options)
    remote = json.loads((tmp_path / "counts").read_text())["counters"][0]["value"]
    there = json.loads(machine.cli("stat", "-e", "instructions:u", "--format", "json", "split-app",
                                   5).stderr)["counters"][0]["value"]
    assert remote == pytest.approx(there, rel=0.02)

    cli("record", "--host", "root@board", "--sysroot", ROOT, "-o", tmp_path / "c", "split-app", 10,
        **options)
    # Its folder on the board is the system's, and yet it is the user's program.
    assert "/* HOT */" in cli("annotate", tmp_path / "c", "--source").stdout
    assert "msub" in cli("annotate", tmp_path / "c", "--function", "spin", "--assembly").stdout


@pytest.fixture(scope="module")
def busybox(tmp_path_factory):
    """A machine on which each new login leads into a root that holds nothing but BusyBox."""
    with Machine(tmp_path_factory.mktemp("busybox"), pmu=False) as machine:
        machine.shell(JAIL)
        yield machine


@pytest.fixture
def in_jail(busybox, data_home, project, tmp_path):
    """in_jail(user, *arguments) runs `record --host`."""
    busybox.put(project / "../stripped", "/jail/bin/split-app")
    env = {**environment(busybox, tmp_path), "XDG_DATA_HOME": str(data_home)}
    return lambda user, *arguments, **options: cli(
        "record", "--host", f"{user}@board", "-o", tmp_path / "c", *arguments, cwd=project, env=env,
        start_new_session=True, **options)


def test_a_busybox_board_needs_one_file(busybox, in_jail, tmp_path):
    assert "--copy-recorder" in in_jail("root", "split-app", 10, status=125).stderr
    result = in_jail("root", "--copy-recorder", "sh", "-c", "ls /lib /usr; split-app 100; exit 3",
                     status=3)
    assert result.stderr.count("No such file") == 2 and result.stdout.strip().isdigit()
    assert any(frames[-3:] == ["half", "spin", "mix"] and "main" in frames
               for frames, _ in folded(tmp_path / "c"))
    assert "/* HOT */" in cli("annotate", tmp_path / "c", "--function", "mix", "--source").stdout
    assert busybox.shell("pgrep opflame || true") == ""


def test_a_user_without_a_home_or_a_permission(busybox, in_jail, tmp_path):
    refusal = in_jail("guest", "--copy-recorder", "split-app", 10, status=125).stderr
    assert "perf_event_paranoid" in refusal and "as root" in refusal
    assert busybox.shell("stat -c '%U %a' /jail/tmp/opflame-*").split() == ["guest", "700"]
    busybox.shell("echo 2 >/proc/sys/kernel/perf_event_paranoid")
    in_jail("guest", "split-app", 100)
    assert is_named(tmp_path / "c")


def test_the_static_file_records_allocations(busybox, in_jail, project, tmp_path):
    busybox.shell("mkdir -p /jail/lib; cp -L /lib/ld-linux-aarch64.so.1 "
                  "/lib/aarch64-linux-gnu/libc.so.6 /jail/lib; cp /usr/bin/sort /jail/sort")
    try:
        in_jail("root", "--copy-recorder", "--allocations=all", "/sort", "/proc/version")
    finally:
        busybox.shell("rm -r /jail/lib")
    assert cli_json("report", tmp_path / "c", "-e", "allocations")["rows"]
