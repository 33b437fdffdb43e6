"""Recording chosen events, and where a program waits."""

import json
import os
import re
from pathlib import Path

import pytest

from support.accounts import account, machine, need_refusing_kernel  # noqa: F401
from support.events import need_event, need_no_counters, skylake  # noqa: F401
from support.programs import cli, cli_json, folded, record, share, warning_codes

pytestmark = pytest.mark.real_time

SECOND = 1e9


def weight_under(stacks, *functions):
    return sum(weight for frames, weight in stacks
               if all(any(name in frame for frame in frames) for name in functions))


def events_of(capture):
    return {event["name"]: event for event in cli_json("info", capture)["events"]}


def test_several_events_share_a_capture(workload, tmp_path):
    capture = record(tmp_path / "a", "-e", "CPU-CLOCK", "-e", "page-faults:100:0:0:1",
                     workload("pages.c"))
    events = events_of(capture)
    assert list(events) == ["cpu-clock", "page-faults:u"]
    assert events["page-faults:u"]["weight"] == 100 * events["page-faults:u"]["samples"]
    faults = folded(capture, "--event", "page-faults:u")
    assert weight_under(faults, "first_touch") == pytest.approx(32000, 0.05)
    assert weight_under(faults, "second_touch") == pytest.approx(8000, 0.05)


def test_a_group_is_sampled(workload, tmp_path):
    capture = record(tmp_path / "a", "-e", "{cpu-clock,faults/period=200/}", workload("pages.c"))
    events = events_of(capture)
    assert events["cpu-clock"]["samples"] > 0
    assert events["faults"]["weight"] == pytest.approx(40000, 0.05)


def test_a_sampled_group_must_fit(skylake, tmp_path):  # noqa: F811
    result = cli("record", "-e", "{cycles,instructions,branches}", "touch", "ran", status=125,
                 env=os.environ | skylake, cwd=tmp_path)
    assert "“branches” cannot be measured together" in result.stderr
    assert not (tmp_path / "ran").exists()


def test_taking_turns_is_made_up_for_and_warned_of(skylake, workload, tmp_path):  # noqa: F811
    arguments = ["-e", "cycles,cpu-clock", "-c", 200000, workload("pages.c")]
    alone = record(tmp_path / "a", *arguments, env=os.environ | skylake)
    assert "took-turns" not in warning_codes(alone)
    shared = record(tmp_path / "b", *arguments, env=os.environ | skylake | {"COUNTERS_SHARED": "1"})
    warning, = (warning for warning in cli_json("info", shared)["warnings"]
                if warning["code"] == "took-turns")
    assert re.search("only (49|50|51)% of the time was sampled for “cycles”", warning["message"])
    # The stand-in says that it ran for half of the time, and takes all its samples all the same.
    for capture, scale in (alone, 1), (shared, 2):
        cycles = cli_json("info", capture)["events"][0]
        assert cycles["weight"] / cycles["samples"] == pytest.approx(scale * 200000, 0.1)


def test_a_tracepoint_is_sampled_each_time(workload, tmp_path):
    need_event("syscalls:sys_enter_clock_nanosleep")
    capture = record(tmp_path / "a", "-e", "syscalls:sys_enter_clock_nanosleep",
                     workload("contention.c"))
    stacks = folded(capture)
    assert weight_under(stacks, "hold_ledger") == weight_under(stacks) == 1


@pytest.mark.parametrize("events, cause", [
    ("cpu-clok", "nearest names are: cpu-clock"),
    ("page-faults:0", "above zero"),
    ("page-faults:1000:0x4", "no unit mask 0x4"),
    ("page-faults:U", "letter case"),
    ("context-switches:u", "only in the kernel"),
    ("off-cpu", "--off-cpu"),
])
def test_a_bad_event_is_refused_before_the_command_starts(tmp_path, events, cause):
    result = cli("record", "-e", events, "touch", "ran", status=125, cwd=tmp_path)
    assert cause in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("events", ["cycles", "CPU_CLK_UNHALTED:500000:0:1:1", "cpu-clock,r3f24",
                                    "cpu/event=0x24,umask=0x3f/"])
def test_an_unavailable_event_is_never_swapped(tmp_path, events):
    need_no_counters()
    result = cli("record", "-e", events, "touch", "ran", status=125, cwd=tmp_path)
    assert "hardware counters" in result.stderr and not list(tmp_path.iterdir())


def test_a_rate_above_the_limit_is_lowered_with_a_notice(tmp_path):
    rate = 2 * int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    for arguments in ["-F", rate], ["-e", f"cpu-clock/freq={rate}/"]:
        result = cli("record", "-o", tmp_path / "a", "--call-graph", "none", *arguments, "true")
        assert "limit" in result.stderr and "rate-clamped" in warning_codes(tmp_path / "a")


@pytest.mark.alone  # on a busy machine, a thread wakes late
def test_a_nap_of_a_second_shows_as_one(workload, tmp_path):
    need_event("context-switches")
    capture = record(tmp_path / "a", "--off-cpu", workload("crew.c"), 2)
    asleep = folded(capture, "--event", "off-cpu", "--state", "sleeping")
    assert weight_under(asleep, "sleeper", "nap") == pytest.approx(SECOND, 0.1)
    assert share(folded(capture), lambda frames: "burn" in frames) > 0.5


def test_a_contended_lock_shows_its_mutex(workload, tmp_path):
    need_event("context-switches")
    waits = folded(record(tmp_path / "a", "--off-cpu", workload("contention.c")),
                   "--event", "off-cpu")
    on_mutex = weight_under(waits, "wait_for_ledger", "pthread_mutex_lock")
    assert on_mutex == pytest.approx(weight_under(waits, "hold_ledger"), 0.25)
    assert on_mutex > 0.45 * SECOND


def test_preemption_is_told_from_sleep(workload, tmp_path):
    need_event("context-switches")
    script = 'for i in 1 2; do "$0" 10 & done; wait'
    capture = record(tmp_path / "a", "--off-cpu", "sh", "-c", script, workload("crew.c"))
    asleep, preempted = (folded(capture, "--event", "off-cpu", "--state", state)
                         for state in ("sleeping", "preempted"))
    assert weight_under(preempted, "burn") > 0.02 * SECOND
    assert weight_under(preempted, "burn") > 10 * weight_under(asleep, "burn")
    assert weight_under(asleep, "nap") > 10 * weight_under(preempted, "nap")


@pytest.mark.alone
def test_without_privilege_waits_have_durations_and_stacks(account, workload):  # noqa: F811
    need_refusing_kernel()
    user = account("guest")
    result = user.cli("record", "-o", "a", "--off-cpu", workload("crew.c"), 1)
    assert "sleeps in nap, crew.c" in result.stderr
    report = user.cli("report", "a", "--event", "off-cpu", "--by", "thread", "--state", "sleeping",
                      "--format", "json")
    waits = {row["name"]: row["self"] for row in json.loads(report.stdout)["rows"]}
    assert waits["sleeper"] == pytest.approx(SECOND, 0.15)


def test_real_cycles_are_sampled_at_their_period(workload, tmp_path):
    need_event("cycles")
    capture = record(tmp_path / "a", "-e", "CPU_CLK_UNHALTED:1000000:0:0:1", workload("crew.c"), 10)
    event = events_of(capture)["CPU_CLK_UNHALTED:u"]
    assert event["weight"] == 1000000 * event["samples"] > 0
    assert share(folded(capture), lambda frames: "burn" in frames) > 0.9
