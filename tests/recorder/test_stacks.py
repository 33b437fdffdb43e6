"""Recordings of programs whose profiles are known in advance."""

import os
import subprocess
import sys
import time

import pytest

from support.desktop import wait_for
from support.events import listed, skylake  # noqa: F401
from support.programs import (WORKLOADS, cli, cli_json, folded, need, perf_command, record, share,
                              warning_codes)

pytestmark = pytest.mark.real_time


def is_whole(frames):
    return frames[1:2] != ["[truncated]"]


def test_split_has_its_shares_and_its_inlined_function(workload, tmp_path):
    # So many samples that the tolerance is four standard errors.
    capture = record(tmp_path / "c", workload("split.c"), 1500)
    stacks = folded(capture)
    for name, expected in {"half": 0.5, "third": 0.3, "fifth": 0.2}.items():
        assert share(stacks, lambda frames: name in frames) == pytest.approx(expected, abs=0.03)
    assert share(stacks, lambda frames: ";main;run;half;spin;mix" in ";".join(frames)) > 0.4
    assert share(stacks, lambda frames: frames[:2] == ["split", "_start"]) > 0.98
    assert not warning_codes(capture) & {"truncated-stacks", "few-samples", "program-failed"}


@pytest.mark.parametrize("has_counters", [False, True])
def test_the_default_is_time_at_about_1_khz_on_any_machine(workload, tmp_path, request,
                                                           has_counters):
    machine = os.environ | (request.getfixturevalue("skylake") if has_counters else {})
    assert not has_counters or listed("cycles", env=machine)["cycles"]["available"]
    said = cli("record", "-o", tmp_path / "c", workload("split.c"), 100, env=machine).stderr
    events = {event["name"]: event for event in cli_json("info", tmp_path / "c")["events"]}
    assert "cycles" not in events and "samples of cpu-clock" in said
    assert events["cpu-clock"]["unit"] == "nanoseconds"
    # The whole also has the time that was not sampled. Holding the timer drops 1 tick in 60.
    hottest = cli_json("report", tmp_path / "c")["rows"][0]
    assert hottest["self"] / hottest["samples"] == pytest.approx(1.015e6, rel=0.025)


@pytest.mark.slow
def test_the_stacks_of_a_compiler_reach_their_root(tmp_path):
    need("g++")
    capture = record(tmp_path / "c", "g++", "-O2", "-g", "-c", WORKLOADS / "templates.cpp",
                     cwd=tmp_path)
    stacks = folded(capture)
    assert share(stacks, is_whole) >= 0.99
    assert share(stacks, lambda frames: frames[0] == "cc1plus" and "main" in frames[:6]) > 0.8


def depths_in_bottom(capture):
    return {(is_whole(frames), frames.count("descend"))
            for frames, _ in folded(capture) if "bottom" in frames}


def test_three_hundred_frames_are_whole(workload, tmp_path):
    capture = record(tmp_path / "c", workload("deep.c"), 300, 16, 200)
    assert depths_in_bottom(capture) == {(True, 300)}


@pytest.mark.parametrize("options, arguments", [
    ([], [2000, 256]),
    (["--call-graph", "dwarf,1024"], [300, 16]),
])
def test_a_stack_that_outgrows_its_copy_goes_on_in_the_program(workload, tmp_path, options,
                                                               arguments):
    capture = record(tmp_path / "c", *options, workload("deep.c"), *arguments, 200)
    assert {depth for whole, depth in depths_in_bottom(capture) if whole} == {arguments[0]}


@pytest.mark.parametrize("options, arguments", [
    (["--call-graph", "fp"], [2000, 16]),
    (["--max-depth", "50"], [300, 16]),
])
def test_a_stack_that_is_cut_says_so(workload, tmp_path, options, arguments):
    capture = record(tmp_path / "c", *options, workload("deep.c", "-fno-omit-frame-pointer"),
                     *arguments, 200)
    assert {whole for whole, _ in depths_in_bottom(capture)} == {False}
    assert "truncated-stacks" in warning_codes(capture)
    assert cli_json("info", capture)["truncated_stacks"] > 0


def test_frame_pointers_and_no_stacks_at_all(workload, tmp_path):
    program = workload("split.c", "-O0")
    stacks = folded(record(tmp_path / "fp", "--call-graph", "fp", program, 40))
    assert share(stacks, lambda frames: ";main;run;half;spin" in ";".join(frames)) > 0.35
    stacks = folded(record(tmp_path / "none", "--call-graph=none", "--no-kernel", program, 40))
    assert share(stacks, lambda frames: frames[1] == "spin") > 0.9


def test_threads_forks_short_children_and_a_late_exec_are_followed(workload, tmp_path):
    stacks = folded(record(tmp_path / "c", workload("family.c")))
    for place in ("in_thread", "in_fork", "in_short_child", "after_exec"):
        found = share(stacks, lambda frames: place in frames and is_whole(frames))
        assert found == pytest.approx(0.25, abs=0.08), place


def test_a_late_recorder_does_not_take_the_next_program_for_the_first(workload, tmp_path):
    programs = [workload("relay.c", "-no-pie", f"-DWORK={name}") for name in ("first", "second")]
    # Files that have only just changed are distrusted anyway.
    wait_for(lambda: time.time() > programs[1].stat().st_ctime + 1.1, "the files to age")
    stop_recorder = 'read -r _ _ _ STOPPED _ </proc/$PPID/stat; export STOPPED; kill -STOP $STOPPED'
    capture = record(tmp_path / "c", "-F", 200, "sh", "-c", stop_recorder + '; exec "$@"', "sh",
                     *programs)
    assert {"first", "second"} <= {name for frames, _ in folded(capture) for name in frames}


def test_a_fixed_period_is_kept_by_a_software_event(tmp_path):
    capture = record(tmp_path / "c", "-e", "page-faults", "-c", 100, sys.executable, "-c",
                     "blocks = [bytearray(4096) for _ in range(20000)]")
    [event] = cli_json("info", capture)["events"]
    assert event["weight"] == 100 * event["samples"] > 15000


@pytest.mark.slow
def test_a_capture_is_a_tenth_of_perfs(tmp_path):
    command = [sys.executable, WORKLOADS / "interpreter.py", "15"]
    peer = subprocess.run([*perf_command(), "record", "-q", "-N", "-z", "-F", "999", "--call-graph",
                           "dwarf,32768", "-o", tmp_path / "perf.data", *command],
                          capture_output=True, text=True)
    if peer.returncode != 0:
        pytest.skip(f"perf cannot record here: {peer.stderr}")
    capture = record(tmp_path / "c", *command)
    assert os.path.getsize(capture) * 10 <= os.path.getsize(tmp_path / "perf.data")


def test_a_capture_needs_neither_the_program_nor_its_source(tmp_path):
    source = tmp_path / "split.c"
    source.write_text((WORKLOADS / "split.c").read_text())
    subprocess.run(["gcc", "-O2", "-g", "split.c", "-o", "split"], cwd=tmp_path, check=True)
    capture = record(tmp_path / "c", "sh", "-c", "./split 60; : >split",
                     cwd=tmp_path)
    source.unlink()
    assert "/* HOT */" in cli("annotate", capture).stdout
    assert share(folded(capture), lambda frames: "spin" in frames) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("padding", [0, 20 << 20], ids=["small", "large"])
def test_names_survive_writing_into_the_program(workload, tmp_path, padding):
    """A large file is copied by another thread, for which the writer must wait."""
    program = tmp_path / "split"
    program.write_bytes(workload("split.c").read_bytes() + bytes(padding))
    program.chmod(0o755)
    capture = record(tmp_path / "c", "sh", "-c", "./split 30; : >split", cwd=tmp_path)
    stacks = [stack for stack in folded(capture) if stack[0][0] == "split"]
    assert program.stat().st_size == 0
    assert share(stacks, lambda frames: "main" in frames and "spin" in frames) > 0.8
