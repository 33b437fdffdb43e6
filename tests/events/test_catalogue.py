"""`opflame-cli events`, and what an ordinary user is told."""

import json
import os

import pytest

from support.accounts import account, machine, need_refusing_kernel  # noqa: F401
from support.events import (by_name, count, listed, made_up_units, need_event,  # noqa: F401
                            need_no_counters, skylake, stat)
from support.programs import cli


def test_every_event_is_explained_and_says_why_it_is_unavailable():
    events = listed()
    assert {"cycles", "page-faults", "L1-dcache-load-misses"} <= events.keys()
    assert all(event["description"] for event in events.values())
    assert all(event["available"] != bool(event["reason"]) for event in events.values())


def test_what_is_listed_as_available_can_be_counted():
    events = [name for name, event in listed().items()
              if event["available"] and event["kind"] in ("software", "hardware", "cache")]
    result = stat("-e", ",".join(events), "true")
    assert "page-faults" in events and list(result["counters"]) == events
    assert all(counter["status"] != "not supported" for counter in result["counters"].values())


def test_without_counters_hardware_events_stay_listed():
    need_no_counters()
    assert "hardware counters" in listed("cycles")["cycles"]["reason"]
    assert "cycles" not in cli("events", "--format", "names").stdout.split()


def test_a_pattern_searches_names_aliases_and_explanations():
    assert listed("*-FAULTS").keys() >= {"page-faults", "major-faults"}
    assert "cycles" in listed("cpu_clk_unhalted")
    assert "major-faults" in listed("disk", "swap") and "cycles" not in listed("disk", "swap")
    assert "branch-misses" in cli("events", "brnach-misses", status=1).stderr
    assert listed("no such thing at all") == {}


def test_the_processors_events_come_with_their_masks(skylake):  # noqa: F811
    environment = os.environ | skylake
    event = listed("l2_rqsts", env=environment)["L2_RQSTS"]
    assert {mask["name"]: mask["code"] for mask in event["masks"]}["MISS"] == 0x3f
    assert listed("mem_load_retired", env=environment)["MEM_LOAD_RETIRED"]["available"]
    assert ":MISS (0x3f)" in cli("events", "l2_rqsts", env=environment).stdout


def test_sysfs_events_are_probed_by_opening_them(tmp_path):
    """The made-up unit is of the software type, whose event 2 is the page fault."""
    environment = os.environ | made_up_units(tmp_path, {
        "box/type": 1, "box/format/event": "config:0-7", "box/events/unreal": "event=99",
        "box/events/real": "event=2", "box/events/real.unit": "KiB", "box/events/real.scale": 4})
    events = listed("box/*", env=environment)
    assert {name: event["available"] for name, event in events.items()} == {
        "box/real/": True, "box/unreal/": False}
    result = stat("-e", "box/real/,faults", "true", env=environment)
    assert count(result, "box/real/") == 4 * count(result, "faults")
    assert result["counters"]["box/real/"]["unit"] == "KiB"


def test_tracepoints_are_listed_and_suggested():
    need_event("sched:sched_switch")
    assert listed("sched:*")["sched:sched_wakeup"]["kind"] == "tracepoint"
    for typed in "sched:sched_swich", "sched_switch":
        assert "sched:sched_switch" in cli("stat", "-e", typed, "true", status=125).stderr


def test_no_tracepoint_is_available_before_it_has_been_opened():
    need_event("sched:sched_switch")
    many = listed("tracepoint").values()
    assert len(many) > 100
    assert not any(event["tried"] or event["available"] for event in many)
    assert "--try-all" in cli("events", "tracepoint").stdout
    assert "sched:sched_switch" in cli("events", "--format", "names").stdout.split()
    assert all(event["tried"] for event in listed("sched:sched_process_*").values())


def test_every_tracepoint_is_tried_on_request(account):  # noqa: F811
    """A refusal takes no time, unlike the closing of a tracepoint that has opened."""
    need_refusing_kernel()
    need_event("sched:sched_switch")
    for option, tried in ([], False), (["--try-all"], True):
        result = account("student").cli("events", "--kernel", "--format", "json", *option, "i*:*")
        events = json.loads(result.stdout)["events"]
        if len(events) <= 48:
            pytest.skip("this kernel has too few such tracepoints")
        assert {(event["tried"], event["needs_privilege"]) for event in events} == {(tried, tried)}


def test_a_student_gets_honest_counts_without_a_password(account):  # noqa: F811
    need_refusing_kernel()
    user = account("guest")
    result = by_name(json.loads(user.cli("stat", "--format", "json", "sleep", "0.05").stderr))
    assert count(result, "page-faults") > 0 and count(result, "context-switches") > 0
    assert count(result, "cpu-migrations") is None
    table = user.cli("stat", "--format", "csv", "-e", "faults", "true").stderr
    assert result["warnings"][0]["message"] in table.splitlines()[1]

    events = json.loads(user.cli("events", "--format", "json", "switches").stdout)["events"]
    assert events[0]["needs_privilege"] and not events[0]["available"]
    assert "nearest names" in user.cli("stat", "-e", "cycels:U", "true", status=125).stderr


def test_a_grant_reaches_tracepoints(account):  # noqa: F811
    need_refusing_kernel()
    need_event("sched:sched_process_exec")
    user = account("student")
    assert "sched:sched_switch" in user.cli("events", "--kernel", "sched:*").stdout
    user = account("trusted")
    result = user.cli("stat", "--format", "json", "-e", "sched:sched_process_exit", "true")
    assert count(by_name(json.loads(result.stderr)), "sched:sched_process_exit") == 1
