"""A made-up hybrid processor whose small cores lack bus-cycles."""

import os

import pytest

from support.events import count, listed, made_up_units, skylake, stat  # noqa: F401
from support.programs import cli, cli_json, record, warning_codes

CPUS = sorted(os.sched_getaffinity(0))
BIG, SMALL = CPUS[0], CPUS[-1]


@pytest.fixture
def hybrid(skylake, tmp_path_factory):  # noqa: F811
    if BIG == SMALL:
        pytest.skip("two types of core need two CPUs")
    return os.environ | skylake | made_up_units(tmp_path_factory.mktemp("units"), {
        "cpu_core/type": 4, "cpu_core/cpus": BIG, "cpu_atom/type": 4000, "cpu_atom/cpus": SMALL})


@pytest.fixture
def on_both(workload):
    """A command that does the same on each type of core."""
    return ["sh", "-c", "; ".join(f'taskset -c {cpu} {workload("pages.c")}'
                                  for cpu in (BIG, SMALL))]


def test_the_catalogue_says_which_cores_lack_an_event(hybrid):
    events = listed("*cycles", env=hybrid)
    assert (events["cycles"]["available"], events["cycles"]["missing_cpus"]) == (True, "")
    assert events["bus-cycles"]["available"] and not events["bus-cycles"]["count_only"]
    assert events["bus-cycles"]["missing_cpus"] == str(SMALL)
    assert f"CPUs {SMALL} do not have it" in cli("events", "bus-cycles", env=hybrid).stdout


def test_it_is_counted_on_the_others_and_not_scaled_up(hybrid, on_both):
    result = stat("--per-cpu", "-e", "bus-cycles,task-clock", *on_both, env=hybrid)
    cpus = {cpu["cpu"]: cpu for cpu in result["cpus"]}
    assert count(result, "bus-cycles") == pytest.approx(count(cpus[BIG], "task-clock"), 0.1)
    assert result["counters"]["bus-cycles"]["counted"] == 1
    assert cpus[SMALL]["counters"]["bus-cycles"]["status"] == "not supported"
    assert "some-cores-only" in [warning["code"] for warning in result["warnings"]]


def test_it_is_sampled_on_the_others_with_a_notice(hybrid, on_both, tmp_path):
    capture = record(tmp_path / "a", "-e", "bus-cycles,cycles", *on_both, env=hybrid)
    assert "some-cores-only" in warning_codes(capture)
    for event, n_cpus in ("bus-cycles", 1), ("cycles", 2):
        assert len(cli_json("report", capture, "--event", event, "--by", "cpu")["rows"]) == n_cpus


@pytest.mark.parametrize("arguments", [["-e", "cpu_atom/bus-cycles/"],
                                       ["-e", "bus-cycles", "-C", SMALL],
                                       ["-e", "cpu_core/cycles/", "-C", SMALL]])
def test_where_no_chosen_core_has_it_nothing_reads_zero(hybrid, arguments, tmp_path):
    counter, = stat(*arguments, "true", env=hybrid)["counters"].values()
    assert counter["status"] == "not supported"
    result = cli("record", *arguments, "true", env=hybrid, status=125, cwd=tmp_path)
    assert counter["reason"] in result.stderr


@pytest.mark.parametrize("big, small, kind", [
    ("armv8_cortex_a76", "armv8_cortex_a55", {}),
    ("apple_firestorm_pmu", "apple_icestorm_pmu", {"COUNTERS_APPLE": "1"})])
def test_arm_cores_are_all_measured_before_linux_6_6(hybrid, workload, tmp_path, big, small, kind):
    machine = hybrid | kind | made_up_units(tmp_path / "units", {
        f"{big}/type": 8, f"{big}/cpus": BIG, f"{small}/type": 9, f"{small}/cpus": SMALL},
        COUNTERS_ARM=str(BIG))
    command = ["taskset", "-c", SMALL, workload("pages.c")]
    result = stat("-e", "{task-clock,cycles},instructions", *command, env=machine)
    for name in "cycles", "instructions":
        assert count(result, name) == pytest.approx(count(result, "task-clock"), 0.1)
        assert result["counters"][name]["counted"] > 0.9
    capture = record(tmp_path / "a", "-e", "cycles", *command, env=machine)
    assert cli_json("info", capture)["events"][0]["samples"] > 0
    assert not {"some-cores-only", "took-turns"} & set(warning_codes(capture))
