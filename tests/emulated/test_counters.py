"""Hardware counters on the emulated PMU. It counts an instruction in four cycles."""

import json
import re

import pytest

from support.emulated import ON_ONE_CPU
from support.events import by_name, count
from support.programs import cli_json, folded, share, warning_codes

N_COUNTERS = 6  # beside the one for cycles
# Stalls, which never happen here. Each takes a counter all the same.
IDLE_EVENTS = [f"r{code}{level}" for code in ("23", "24", "3c") for level in ("", ":u", ":k")]
ROUNDS = 20


def stat(machine, *arguments, user="root"):
    machine.run(*ON_ONE_CPU, "opflame-cli", "stat", "--format", "json", "-o", "stat.json",
                *arguments, user=user)
    return by_name(json.loads(machine.run("cat", "stat.json", user=user).stdout))


def weight_of(capture, event):
    return sum(weight for _, weight in folded(capture, "--event", event))


@pytest.fixture(scope="module")
def split(program):
    return [program("split.c"), ROUNDS]


@pytest.fixture(scope="module")
def truth(machine, split):
    """What perf counts."""
    said = machine.run("perf", "stat", "-x,", "-e", "cycles:u,instructions:u", *split).stderr
    return {fields[2]: int(fields[0]) for fields in (line.split(",") for line in said.splitlines())}


def test_the_kernel_refuses_an_ordinary_user_everything(machine, split):
    assert machine.shell("cat /proc/sys/kernel/perf_event_paranoid") == "3\n"
    assert "paranoid" in machine.cli("stat", *split, user="barred", status=125).stderr


def test_stat_agrees_with_perf(machine, user, split, truth):
    result = stat(machine, "-e", "{cycles:u,instructions:u},task-clock", *split, user=user)
    assert count(result, "instructions:u") == pytest.approx(truth["instructions:u"], rel=.02)
    assert count(result, "cycles:u") == pytest.approx(truth["cycles:u"], rel=.02)
    assert result["metrics"]["ipc"] == pytest.approx(.25, rel=.01)


def test_the_default_counters_say_which_are_missing(machine, user, split):
    result = stat(machine, *split, user=user)
    assert result["metrics"]["ghz"] == pytest.approx(1, rel=.03)
    assert result["counters"]["branch-misses"]["status"] == "not supported"


def test_cycles_without_the_kernel_give_no_clock_rate(machine, split):
    assert "ghz" not in stat(machine, "--no-kernel", *split)["metrics"]


def test_counts_that_took_turns_are_scaled(machine, split, truth):
    result = stat(machine, "-e", ",".join(["instructions:u", *IDLE_EVENTS]), *split)
    assert result["counters"]["instructions:u"]["counted"] < .8
    assert count(result, "instructions:u") == pytest.approx(truth["instructions:u"], rel=.05)


def test_sampling_by_cycles(record, user, split, truth):
    capture, _ = record("-e", "cycles:u", *split, user=user)
    stacks = folded(capture)
    assert weight_of(capture, "cycles:u") == pytest.approx(truth["cycles:u"], rel=.04)
    for name, part in ("half", .5), ("third", .3), ("fifth", .2):
        assert share(stacks, lambda frames: name in frames) == pytest.approx(part, abs=.05)
    assert share(stacks, lambda frames: frames[1] == "_start") > .98
    assert not warning_codes(capture)
    assert cli_json("info", capture)["runs"][0]["processor"].startswith("ARM ")


def test_a_group_is_sampled(record, user, split, truth):
    capture, _ = record("-e", "{cycles:u,instructions:u}", "-c", 1000003, *split, user=user)
    for event, total in truth.items():
        assert weight_of(capture, event) == pytest.approx(total, rel=.04)
    assert "took-turns" not in warning_codes(capture)


def percent_sampled(capture, event):
    warning = next(warning for warning in cli_json("info", capture)["warnings"]
                   if warning["code"] == "took-turns" and event in warning["message"])
    return int(re.search(r"(\d+)%", warning["message"])[1])


def test_samples_that_took_turns_keep_their_total(record, split):
    """The emulator interrupts late for instructions, so a count is no truth for their samples."""
    alone, _ = record("-e", "instructions:u", "-c", 200003, *split)
    shared, _ = record("-e", ",".join(["instructions:u", *IDLE_EVENTS]), "-c", 200003, *split)
    assert percent_sampled(shared, "instructions") < 70
    assert weight_of(shared, "instructions:u") == pytest.approx(weight_of(alone, "instructions:u"),
                                                                rel=.12)


def test_a_sample_by_rate_also_stands_for_the_missed_turns(record, split):
    """Only the emulator's own counter for cycles interrupts on time. Taking turns puts the event
    on others too, so samples are missing, for perf as well, and no total is true. But each one has
    nearly the million cycles of a millisecond. Unscaled, it would be half of what is asserted."""
    shared, _ = record("-e", ",".join(["cycles:u", *IDLE_EVENTS]), *split)
    percent = percent_sampled(shared, "cycles")
    late = cli_json("report", shared, "--event", "cycles:u", "--time", "0.2-100")
    assert percent < 70
    assert late["weight"] / late["samples"] == pytest.approx(1e6 * 100 / percent, rel=.2)


@pytest.mark.parametrize("command, target", [
    ("stat", []), ("stat", ["--delay", .001]), ("stat", ["-a"]), ("record", ["-a"])],
    ids=["command", "delayed", "system", "sampled"])
def test_a_group_fits_or_is_refused(machine, program, command, target):
    events = ["instructions", *IDLE_EVENTS][:N_COUNTERS + 1]
    work = [program("split.c"), 2]
    said = machine.cli(command, *target, "-e", "{%s}" % ",".join(events), *work, status=125).stderr
    assert f"“{events[-1]}” cannot be measured together" in said
    if command == "stat":
        result = stat(machine, *target, "-e", "{%s}" % ",".join(events[:-1]), *work)
        assert result["counters"]["instructions"]["counted"] > .99


def test_a_perf_data_of_cycles_opens(machine, split, truth):
    machine.run(*ON_ONE_CPU, "perf", "record", "-o", "perf.data", "-N", "-B", "--no-bpf-event",
                "-e", "cycles:u", "-F", 500, "--call-graph", "dwarf", *split)
    rows = machine.cli("export", "perf.data", "--format", "folded").stdout.splitlines()
    stacks = [(stack.split(";"), float(weight))
              for stack, weight in (row.rsplit(" ", 1) for row in rows)]
    assert share(stacks, lambda frames: frames[1] == "_start" and "spin" in frames) > .95
    assert sum(weight for _, weight in stacks) == pytest.approx(truth["cycles:u"], rel=.05)
