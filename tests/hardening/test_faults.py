"""Faults at any moment of a recording, or of saving one."""

import contextlib
import mmap
import os
import random
import shutil
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import pytest

from recorder.test_endings import FOREVER, cpu_seconds, descendants
from support import captures
from support.crowded import crowded
from support.desktop import wait_for
from support.faults import (FAMILY, assert_kept, await_work, carriers_of, end_family,
                            leaving_no_process, named)
from support.polkit import status_of
from support.programs import (CLI, SOURCE, cli, cli_json, compile_program, folded, record, share,
                              warning_codes)

FIXTURE = SOURCE / "tests/capture/fixtures/format-1.opflame"
N_FORKS = 3000


@pytest.mark.parametrize("victim", ["opflame-cli", "opflame-recorder"])
@pytest.mark.parametrize("seed", range(6))
def test_a_kill_at_a_random_moment(workload, tmp_path, victim, seed):
    """The first seeds hit the start, and the last ones a recording that is under way."""
    program, choose = workload("split.c"), random.Random(f"{victim} {seed}")
    output = ["-o", "earlier"] if seed % 2 else []
    (tmp_path / "earlier").write_bytes(FIXTURE.read_bytes())
    with leaving_no_process(tmp_path):
        process = subprocess.Popen([CLI, "record", *output, "sh", "-c", FAMILY, program],
                                   cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)},
                                   stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while not (pid := named([process.pid, *descendants(process.pid)], victim)):
            assert process.poll() is None
        worker = seed >= 3 and await_work(tmp_path, 1.2 if seed >= 4 else 0.03)
        time.sleep(choose.uniform(0, [0.005, 0.02, 0.1, 0.01, 0.4, 0.4][seed]))
        ran = worker and cpu_seconds(worker)
        os.kill(pid, signal.SIGKILL)
        end_family(tmp_path, worker)
        process.wait(120)

    assert any(path.read_bytes() == FIXTURE.read_bytes() for path in tmp_path.glob("earlier*"))
    new = [path for path in tmp_path.iterdir() if path.read_bytes() != FIXTURE.read_bytes()]
    assert len(new) <= 1 and (new or ran < 1)
    for capture in new:
        assert capture.name == "earlier" if output else capture.suffix == ".opflame"
        assert_kept(capture, ran)


def test_a_kill_of_the_keeper_ends_only_the_recording(workload, tmp_path):
    with leaving_no_process(tmp_path):
        process = subprocess.Popen(
            [CLI, "record", "-qo", "c", "sh", "-c", FAMILY, workload("split.c")], cwd=tmp_path,
            env={**os.environ, "TMPDIR": str(tmp_path)}, stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE, text=True)
        worker = await_work(tmp_path, 1.2)
        ran = cpu_seconds(worker)
        os.kill(named(descendants(process.pid), "opflame-keeper"), signal.SIGKILL)
        end_family(tmp_path, worker)
        assert process.wait(120) == 125
    assert "opflame-keeper" in process.communicate()[1]
    assert_kept(tmp_path / "c", ran)
    assert not {"program-failed", "children-left"} & warning_codes(tmp_path / "c")


def test_repeats_end_at_a_run_that_broke_off(tmp_path):
    script = "echo run >>runs; kill -KILL $PPID"
    said = cli("stat", "-r", 3, "sh", "-c", script, cwd=tmp_path, status=125).stderr
    assert "opflame-keeper" in said and (tmp_path / "runs").read_text() == "run\n"


def test_a_stop_ends_the_whole_family_but_its_daemon_and_keeps_every_sample(workload, tmp_path):
    def names():
        return [status_of(pid, "Name") for pid in carriers_of(tmp_path)]

    with leaving_no_process(tmp_path):
        process = subprocess.Popen(
            [CLI, "record", "-o", "c", "sh", "-c", FAMILY, workload("split.c")], cwd=tmp_path,
            env={**os.environ, "TMPDIR": str(tmp_path)}, stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL)
        await_work(tmp_path, 0.2)
        process.terminate()
        assert process.wait(120) == 128 + signal.SIGTERM
        wait_for(lambda: names() == [["sleep"]], lambda: f"the daemon alone, and not {names()}")
        end_family(tmp_path)
    assert os.listdir(tmp_path) == ["c"]
    assert not {"ended-early", "program-failed"} & warning_codes(tmp_path / "c")
    assert share(folded(tmp_path / "c"), lambda frames: "spin" in frames) > 0.2


def record_with_mishap(workload, folder, mishap, *options, status=0):
    """Records into out/c a script that works, does `mishap` to the capture, and works again."""
    for name in ("before", "after"):
        shutil.copy(workload("split.c"), folder / name)
    (folder / "out").mkdir(exist_ok=True)
    script = f"./before 30; until [ -s out/c ]; do sleep 0.05; done; {mishap}; ./after 30"
    return cli("record", *options, "-o", "out/c", "sh", "-c", script, cwd=folder, status=status,
               env={**os.environ, "TMPDIR": str(folder)}).stderr


def assert_whole(capture):
    assert {"before", "after"} <= {frames[0] for frames, _ in folded(capture) if "spin" in frames}
    assert not {"ended-early", "damaged"} & warning_codes(capture)
    assert capture.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("mishap", ["rm out/c", "rm -r out", "mv out/c moved", "mv out moved"])
def test_a_capture_that_the_command_clears_away_is_saved_again(workload, tmp_path, mishap):
    record_with_mishap(workload, tmp_path, mishap)
    assert os.listdir(tmp_path / "out") == ["c"]
    assert_whole(tmp_path / "out/c")


def test_the_earlier_runs_of_such_a_capture_are_saved_too(workload, tmp_path):
    record_with_mishap(workload, tmp_path, "true")
    record_with_mishap(workload, tmp_path, "rm out/c", "--append")
    assert cli("info", tmp_path / "out/c").stdout.count("Recorded") == 2


@pytest.mark.parametrize("mishap, theirs, ours", [
    ("echo new >new; mv new out/c", "out/c", "out/c-2"), ("rm -r out; echo new >out", "out", "c")])
def test_a_file_that_takes_its_place_stays(workload, tmp_path, mishap, theirs, ours):
    said = record_with_mishap(workload, tmp_path, mishap, status=125)
    assert "removed or replaced" in said and f"is in {tmp_path / ours}\n" in said
    assert (tmp_path / theirs).read_text() == "new\n"
    assert_whole(tmp_path / ours)


def test_a_capture_that_is_written_over_is_not_called_recorded(workload, tmp_path):
    said = record_with_mishap(workload, tmp_path, "echo mine >out/c", status=125)
    assert "wrote over" in said and "Recorded" not in said and " is in " not in said
    assert (tmp_path / "out/c").read_bytes().startswith(b"mine\n")


@pytest.fixture
def small_disk(tmp_path):
    """small_disk(script, *words) runs a shell in a private folder of 32 KiB. $0 is opflame-cli,
    and what is left in the folder is copied to `tmp_path`."""
    private = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
    if subprocess.run([*private, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot have a mount namespace")
    (tmp_path / "disk").mkdir()

    def run(script, *words, status):
        whole = (f"mount -t tmpfs -o size=32k none disk && cd disk && {script}\n"
                 "status=$?; cp -a . ../left; exit $status")
        return cli(*words, program=[*private, "sh", "-c", whole, CLI], cwd=tmp_path,
                   status=status).stderr

    return run


def test_a_disk_that_fills_up_ends_the_run_and_the_capture_opens(small_disk, workload, tmp_path):
    # The script ends its work when it sees that the disk is full.
    script = '"$0" "$1" & while [ "$(stat -fc %a .)" != 0 ]; do sleep 0.1; done; sleep 1; kill $!'
    said = small_disk('"$0" record -o c -F 4000 "$@"', "sh", "-c", script, workload("split.c"),
                      FOREVER, status=125)
    assert "No space left" in said
    assert os.listdir(tmp_path / "left") == ["c"]
    assert "ended-early" in warning_codes(tmp_path / "left/c")
    assert share(folded(tmp_path / "left/c"), lambda frames: "spin" in frames) > 0.3


@pytest.mark.parametrize("command, status", [
    ("record -o c true", 125), ("record --append -o c true", 125), ("stat -o c true", 125),
    ("merge -o c c c", 1), ("export c --format opflame -o c", 1), ("report ../old -o c", 1),
    ("export ../old --format svg -o c", 1), ("annotate ../old -o c", 1),
    ("diff ../old ../old -o c", 1),
])
def test_a_full_disk_leaves_the_old_file_alone(small_disk, tmp_path, command, status):
    # It ends at a page, so that not one more byte fits.
    old = FIXTURE.read_bytes()
    gap = -len(old) % mmap.PAGESIZE - 20
    old += captures.sealed(struct.pack("<HHIII", 0x7000, 0, gap, 0, zlib.crc32(bytes(gap))))
    old += bytes(gap)
    (tmp_path / "old").write_bytes(old)
    said = small_disk(f'cp ../old c; cat /dev/zero >filler 2>&-; "$0" {command}', status=status)
    assert "No space left" in said
    assert sorted(os.listdir(tmp_path / "left")) == ["c", "filler"]
    assert (tmp_path / "left/c").read_bytes() == old


@pytest.mark.parametrize("command", ["export --format opflame", "export --format folded",
                                     "export --format svg", "merge"])
def test_a_kill_while_saving_leaves_the_old_file_or_the_new_and_nothing_else(tmp_path, command):
    def is_writing():
        with contextlib.suppress(OSError):
            return any(os.readlink(fd).startswith(f"{tmp_path}/out/")
                       for fd in Path(f"/proc/{process.pid}/fd").iterdir())

    (tmp_path / "in").write_bytes(crowded("functions", 20000))
    target = tmp_path / "out" / "file"
    target.parent.mkdir()
    words = [*command.split(), tmp_path / "in", "-o", target]
    cli(*words)
    new = target.read_bytes()
    assert not target.stat().st_mode & 0o077 or not new.startswith(b"\x89OPFLAM")
    old = FIXTURE.read_bytes()
    target.write_bytes(old)
    with subprocess.Popen([CLI, *words], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not is_writing():
            pass
        process.kill()
    left = {path.name: path.read_bytes() for path in target.parent.iterdir()}
    # A kill between the calls that put a file in place leaves it under its interim name.
    assert left.get("file") in (old, new) or left["file.old"] == old
    assert set(left.values()) <= {old, new}


def count_processes(capture):
    """Each is written when it starts and again when it ends, so it is the indexes that count."""
    return 1 + max(index for kind, content in captures.chunks(capture.read_bytes())
                   if kind == captures.PROCESSES for index in captures.row_indexes(content))


def test_thousands_of_children_are_all_there(tmp_path):
    script = f"i=0; while [ $i -lt {N_FORKS} ]; do (:); i=$((i + 1)); done"
    # The others end before their first sample is due. This one shows that children get events.
    # The parent works too, as forking is the kernel's time, which an ordinary user cannot sample.
    work = "while [ $i -lt 50000 ]; do i=$((i + 1)); done"
    script += f"; ({work}); {work}"
    capture = record(tmp_path / "c", "sh", "-c", script)
    info = cli_json("info", capture)
    assert not {"ended-early", "children-left"} & warning_codes(capture)
    assert count_processes(capture) == N_FORKS + 2 or "lost-mappings" in warning_codes(capture)
    assert info["events"][0]["threads"] > 1


def test_a_program_that_crashes_keeps_its_names(tmp_path):
    (tmp_path / "a.c").write_text("""
        #include <time.h>
        __attribute__((noinline)) void doomed(void) {
          while (clock() < CLOCKS_PER_SEC / 5) {}
          *(volatile int *)0 = 0;
        }
        int main(void) { doomed(); return 1; }""")
    program = compile_program(tmp_path / "a.c", tmp_path / "a")
    capture = record(tmp_path / "c", program, status=128 + signal.SIGSEGV, cwd=tmp_path)
    assert "program-failed" in warning_codes(capture)
    assert share(folded(capture), lambda frames: "doomed" in frames) > 0.5


def test_a_kernel_that_knows_only_what_linux_5_4_did(workload, tmp_path):
    shim = compile_program(SOURCE / "tests/hardening/old-kernel.c", tmp_path / "old.so", "-shared",
                           "-fPIC")
    old = {**os.environ, "LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    split = workload("split.c")
    worker = subprocess.Popen([split, str(FOREVER)])
    try:
        for target in ([split, 60], ["--off-cpu", split, 60], ["--duration=0.5", "-p", worker.pid]):
            capture = record(tmp_path / "c", *target, env=old)
            assert share(folded(capture), lambda frames: {"main", "spin"} <= set(frames)) > 0.5
    finally:
        worker.kill()
        worker.wait()
    assert "task-clock" in cli("stat", "--per-thread", split, 1, env=old).stderr
    assert "cpu-clock" in cli("events", "clock", env=old).stdout
