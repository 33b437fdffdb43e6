"""Default recordings, made without privilege, account for all of each thread's time."""

import os
import re
import subprocess

import pytest

from support.accounts import need_refusing_kernel
from support.programs import CLI, cli, cli_json, folded, need, shifted_clock, warning_codes
from support.programs import share_of_all as share

pytestmark = pytest.mark.real_time

# The kernel goes by capabilities, so root without any is refused like anyone else.
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


@pytest.fixture
def record(tmp_path):
    """record(*arguments) is the capture, and the numbers that the program printed."""
    need_refusing_kernel()
    need(*POWERLESS[:1])

    def run(*arguments):
        capture = tmp_path / "c.opflame"
        done = cli("record", "-o", capture, *arguments, program=[*POWERLESS, CLI], cwd=tmp_path)
        return capture, *map(float, done.stdout.split())

    return run


def cpu_time(capture):
    return sum(weight for _, weight in folded(capture))


def sleeps(capture):
    return folded(capture, "-e", "off-cpu", "--state", "sleeping")


def test_time_in_the_kernel_is_charged_to_no_function(record, workload):
    capture, truth, charged = record(workload("elusive.c"), "kernel")
    stacks = folded(capture)
    assert share(stacks, lambda frames: frames[1:] == ["[kernel]"]) == pytest.approx(truth, abs=.05)
    assert share(stacks, lambda frames: "think" in frames) == pytest.approx(1 - truth, abs=.06)
    assert cpu_time(capture) == pytest.approx(charged, rel=.03)


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.parametrize("n_cpus", [1, 2])
def test_short_threads_are_sampled(record, workload, n_cpus):
    """On one CPU the kernel hands each thread the timers of the one before."""
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:n_cpus]))
    capture, truth, charged = record("taskset", "-c", cpus, workload("elusive.c"), "short", 500)
    assert share(folded(capture), lambda frames: "work" in frames) == pytest.approx(truth, abs=.08)
    assert cpu_time(capture) == pytest.approx(charged, rel=.03)


def test_what_no_sample_reaches_makes_no_function_grow(record, workload):
    capture, truth, charged = record("-F", 500, workload("elusive.c"), "short", 500)
    stacks = folded(capture)
    assert share(stacks, lambda frames: frames[1:] == ["[not sampled]"]) > .4
    assert share(stacks, lambda frames: "think" in frames) < 1 - truth
    assert cpu_time(capture) == pytest.approx(charged, rel=.03)


def test_short_processes_count(record):
    script = "for i in $(seq 300); do /bin/true; done; times >times"
    capture, = record("bash", "-c", script)
    times = re.findall(r"m([\d.]+)s", (capture.parent / "times").read_text())
    assert cpu_time(capture) == pytest.approx(sum(map(float, times)) * 1e9, rel=.03, abs=6e6)
    assert share(folded(capture), lambda frames: frames[0] == "true") > .4


@pytest.mark.slow
@pytest.mark.alone
def test_a_crowd_of_threads_skews_nothing(record, workload):
    capture, truth, _ = record(workload("elusive.c"), "crowd", 1000)
    assert share(folded(capture), lambda frames: "work" in frames) == pytest.approx(truth, abs=.03)


@pytest.mark.slow
@pytest.mark.alone
def test_work_in_step_with_the_timer(record, workload):
    capture, _, _ = record(workload("elusive.c"), "periodic", 10**9 // 999)
    for root in ("main", "start_thread"):
        stacks = [stack for stack in folded(capture) if root in stack[0] and "cycle" in stack[0]]
        assert share(stacks, lambda frames: "early_phase" in frames) == pytest.approx(.3, abs=.05)


def test_very_many_switches_make_a_small_capture(record, workload):
    capture, _, charged = record(workload("elusive.c"), "pingpong", 50000)
    report = cli_json("report", capture, "-e", "wall-clock", "--by", "thread")
    elapsed = cli_json("info", capture)["runs"][0]["elapsed"]
    assert cpu_time(capture) == pytest.approx(charged, rel=.03)
    assert max(row["total"] for row in report["rows"]) == pytest.approx(elapsed, rel=.03)
    assert capture.stat().st_size < 20000 + elapsed / 10000


def test_a_container_may_have_a_clock_of_its_own(tmp_path):
    cli("record", "-o", tmp_path / "c", "sleep", .2, program=[*shifted_clock(), CLI])
    frames, weight = max(sleeps(tmp_path / "c"), key=lambda stack: stack[1])
    assert frames[-1] == "[sleeping]" and .15e9 < weight < .25e9


CAUSES = {
    "for_global_mutex": r"\[waiting for table_mutex\]",
    "for_member_mutex": r"\[waiting for index_mutex\]",
    "for_rwlock": r"\[waiting for settings_lock\]",
    "for_condition": r"\[waiting for ready\]",
    "for_pipe": r"\[waiting for a pipe\]",
    "for_socket": r"\[waiting for 127\.0\.0\.1:\d+\]",
    "for_server": r"\[waiting for 127\.0\.0\.1:\d+\]",
    "for_thread": r"\[waiting for a thread\]",
    "for_file_lock": r"\[waiting for /.*/locked\]",
    "for_file": r"\[waiting for fifo\]",
    "for_child": r"\[waiting for a child\]",
    "for_events": r"\[waiting for events\]",
    "for_nothing": r"\[sleeping\]",
}


@pytest.mark.parametrize("flags", ["-O2", "-O0", "-O2 -fno-omit-frame-pointer"])
def test_each_wait_has_its_stack_and_its_cause(record, workload, flags):
    capture, = record(workload("blocked.c", *flags.split()))
    stacks = sleeps(capture)
    for function, cause in CAUSES.items():
        frames, weight = max((stack for stack in stacks if function in stack[0]),
                             key=lambda stack: stack[1])
        assert re.fullmatch(cause, frames[-1]) and weight > 30e6, frames
        assert frames[1] == "_start" and "main" in frames, frames
    assert not warning_codes(capture) & {"off-cpu-without-stacks", "lost-switches"}


def test_a_lock_does_not_inherit_the_name_of_its_address(record, workload):
    capture, = record(workload("blocked.c"), "reuse")
    leaves = {frames[-1] for frames, weight in sleeps(capture) if weight > 30e6}
    assert {"[waiting for first]", "[waiting for second]"} <= leaves


def test_looking_keeps_no_socket_open(record, workload):
    capture, = record(workload("blocked.c"), "close")
    assert share(sleeps(capture), lambda frames: frames[-1] == "[waiting for a socket]") > .1


def test_short_waits_keep_the_name_of_their_fifo(record, workload):
    capture, = record(workload("blocked.c"), "trickle")
    leaves = {frames[-1] for frames, _ in sleeps(capture)}
    assert any(leaf.endswith("/trickle]") for leaf in leaves), leaves
    assert "[waiting for a pipe]" not in leaves


def test_being_stopped_changes_no_cause(record, workload):
    capture, = record(workload("blocked.c"), "stop")
    leaves = {frames[-1] for frames, weight in sleeps(capture) if weight > 30e6}
    assert leaves == {"[waiting for events]", "[sleeping]"}


def test_a_process_that_forbids_looks_keeps_its_total_and_says_why(record, workload):
    capture, = record(workload("blocked.c"), "private")
    frames, weight = max(sleeps(capture), key=lambda stack: stack[1])
    assert frames[1:] == ["[waiting]"] and weight > .2e9
    assert "off-cpu-without-stacks" in warning_codes(capture)


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root")
def test_with_permission_it_has_its_stack(tmp_path, workload):
    without_looks = ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-all", CLI]
    capture = tmp_path / "c"
    cli("record", "--off-cpu", "--kernel", "-o", capture, workload("blocked.c"), "private",
        program=without_looks)
    frames, weight = max(sleeps(capture), key=lambda stack: stack[1])
    assert frames[1] == "_start" and "nap" in frames and weight > .2e9
    assert "off-cpu-without-stacks" not in warning_codes(capture)


def test_a_deep_wait_has_its_whole_stack(record, workload):
    capture, = record(workload("blocked.c"), "deep")
    frames, _ = max(sleeps(capture), key=lambda stack: stack[1])
    assert frames[1] == "_start" and frames.count("descend") == 501


@pytest.mark.alone
def test_short_waits_have_stacks_in_proportion(record, workload):
    capture, = record(workload("blocked.c"), "often")
    stacks = sleeps(capture)
    assert share(stacks, lambda frames: "nap_briefly" in frames) == pytest.approx(.5, abs=.1)
    assert share(stacks, lambda frames: "nap_briefly" in frames or "nap_longer" in frames) > .95


def test_an_attached_sleeper_has_its_stack_or_the_reason_why_not(record):
    with subprocess.Popen([*POWERLESS, "sh", "-c", "echo; read line"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as sleeper:
        sleeper.stdout.readline()
        capture, = record("--duration", .2, "-p", sleeper.pid)
    frames, weight = max(sleeps(capture), key=lambda stack: stack[1])
    assert weight > .15e9
    is_refused = "off-cpu-without-stacks" in warning_codes(capture)
    assert frames[-1] == ("[waiting]" if is_refused else "[waiting for a pipe]")
