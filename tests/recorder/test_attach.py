"""Attaching, and recording without privilege."""

import contextlib
import os
import resource
import subprocess

import pytest

from support.accounts import account, machine, need_refusing_kernel  # noqa: F401
from support.desktop import wait_for
from support.polkit import status_of
from support.programs import cli, cli_json, folded, record, share, warning_codes


@contextlib.contextmanager
def running(*command, threads=1):
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            wait_for(lambda: len(os.listdir(f"/proc/{process.pid}/task")) >= threads, "the threads")
            yield process
        finally:
            process.kill()


def test_threads_from_before_and_after_are_covered_once(workload, tmp_path):
    with running(workload("swarm.c"), 12, 50000, 10**6, threads=3) as swarm:
        capture = record(tmp_path / "c", "-e", "cpu-clock", "-C", 0, "-p", swarm.pid, "sh", "-c",
                         f"until [ $(ls /proc/{swarm.pid}/task | wc -l) = 13 ]; do sleep 0.1; done;"
                         f" taskset -apc 0 {swarm.pid}; sleep 1")
        assert swarm.poll() is None
    rows = cli_json("report", capture, "--by", "thread")["rows"]
    assert len([row for row in rows if row["tid"] != swarm.pid]) == 12
    assert share(folded(capture), lambda frames: frames[2:4] == ["start_thread", "buzz"]) > 0.9


@pytest.mark.real_time
def test_the_recording_ends_with_the_attached_process(workload, tmp_path):
    with running("sh", "-c", f"until [ -e {tmp_path}/c ]; do sleep 0.05; done;"
                             f" exec {workload('split.c')} 60") as process:
        capture = record(tmp_path / "c", "-p", process.pid)
    assert share(folded(capture), lambda frames: frames[0] == "split" and "spin" in frames) > 0.7


def test_a_timing_command_is_ended_whole_and_not_blamed(tmp_path):
    with running("sh", "-c", f"until [ -e {tmp_path}/timing ]; do sleep 0.05; done") as process:
        # A sleep that was left behind would hold the pipes open, and the test would time out.
        record(tmp_path / "c", "-p", process.pid, "sh", "-c",
               f"sleep 1000 & touch {tmp_path}/timing; wait", timeout=60)
    assert "program-failed" not in warning_codes(tmp_path / "c")


def test_a_set_id_program_is_not_reported_as_idle(account):  # noqa: F811
    user = account("trusted")
    for subcommand in ("record", "stat"):
        assert "other privileges" in user.cli(subcommand, "pkexec", "--version").stderr


def test_a_process_that_never_wakes_shows_its_wait(tmp_path):
    with running("sleep", 1000) as process:
        wait_for(lambda: status_of(process.pid, "State")[0] == "S", "it to sleep")
        capture = record(tmp_path / "c", "--off-cpu", "--duration", 0.3, "-p", process.pid)
    assert cli_json("report", capture, "--event", "off-cpu")["weight"] > 0.25e9


def test_too_few_descriptors_are_named(workload, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    with running(workload("swarm.c"), 30, 0, 10**6, threads=31) as swarm:
        said = cli("record", "-o", tmp_path / "c", "-p", swarm.pid, status=125, preexec_fn=limit)
    assert "ulimit -n" in said.stderr
    assert not os.listdir(tmp_path)


def test_an_ordinary_user_needs_no_privilege(account, workload):  # noqa: F811
    need_refusing_kernel()
    user = account("barred")
    assert "user space only" in user.cli("record", "-o", "c", workload("split.c"), 100).stderr
    stacks = folded(user.home / "c")
    assert share(stacks, lambda frames: frames[1] == "_start" and "spin" in frames) > 0.95


@pytest.mark.parametrize("options, code", [([], "small-stack-copies"),
                                           (["--ring-size", "4096"], "small-rings")])
@pytest.mark.alone  # a user's processes share one allowance of locked memory
def test_short_locked_memory_shrinks_with_a_notice(account, workload, options, code):  # noqa: F811
    need_refusing_kernel()
    user = account("barred")
    user.run("prlimit", "--memlock=0", user.machine.cli, "record", "-o", "c", *options,
             workload("split.c"), 100)
    assert code in warning_codes(user.home / "c")
    assert share(folded(user.home / "c"), lambda frames: "main" in frames) > 0.95
