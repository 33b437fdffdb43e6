"""Separation, callers and comparison, on real recordings."""

import os
import re

import pytest

from support.programs import cli, cli_json, code_finding, record

pytestmark = pytest.mark.real_time


@pytest.fixture(scope="module")
def crew(workload, tmp_path_factory):
    return record(tmp_path_factory.mktemp("crew") / "crew.opflame", "-e", "cpu-clock,page-faults",
                  "--off-cpu", workload("crew.c"))


def shares(profile, *options):
    report = cli_json("report", profile, *options)
    return {row["name"]: 100 * row["total"] / report["weight"] for row in report["rows"]}


def test_threads_split_three_to_one(crew):
    threads = shares(crew, "--by", "thread")
    assert threads["heavy worker"] == pytest.approx(75, abs=5)
    assert threads["light"] == pytest.approx(25, abs=5)


def test_cpus_split_three_to_one(crew):
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        pytest.skip("only one CPU may be used")
    cpus = shares(crew, "--by", "cpu")
    assert cpus[str(allowed[0])] == pytest.approx(75, abs=5)
    assert cpus[str(allowed[-1])] == pytest.approx(25, abs=5)
    on_last = shares(crew, "--cpu", allowed[-1], "--focus", "burn", "--by", "thread")
    assert list(on_last) == ["light"]


def test_a_column_per_thread_agrees_with_the_filter(crew):
    report = cli_json("report", crew, "--split", "thread")
    burn = report["rows"][0]
    assert burn["name"] == "burn"
    for thread in cli_json("report", crew, "--by", "thread")["rows"][:2]:
        column = [c["name"] for c in report["columns"]].index(f"{thread['name']} ({thread['tid']})")
        alone = cli_json("report", crew, "--tid", thread["tid"], "--pid", thread["pid"])
        assert burn["columns"][column]["self"] == alone["rows"][0]["self"]


@pytest.mark.parametrize("event", ["cpu-clock", "off-cpu", "wall-clock"])
def test_time_ranges_add_up_to_the_whole(crew, event):
    first, second, whole = (cli_json("report", crew, "-e", event, "--time", span)["weight"]
                            for span in ("-150ms", "0.15-", "0-"))
    assert first > 0 and second > 0 and first + second == whole


def test_wall_clock_is_cpu_time_and_waiting(crew):
    events = {event["name"]: event for event in cli_json("info", crew)["events"]}
    report = cli_json("report", crew, "--event", "wall-clock", "--by", "thread")
    assert report["weight"] == events["cpu-clock"]["weight"] + events["off-cpu"]["weight"]
    assert events["off-cpu"]["threads"] >= 2
    sleeper = next(row for row in report["rows"] if row["name"] == "sleeper")
    states = dict(zip((column["name"] for column in report["columns"]), sleeper["columns"]))
    assert states["sleeping"]["total"] > 0.9e9


def test_events_stand_side_by_side(crew):
    report = cli_json("report", crew, "--all-events", "--by", "module")
    assert [column["name"] for column in report["columns"]] == ["page-faults", "off-cpu"]
    faults = cli_json("report", crew, "--event", "page-faults")["weight"]
    assert sum(row["columns"][0]["self"] for row in report["rows"]) == faults > 0
    assert re.search("^ *Self .*page-faults", cli("report", crew).stdout, re.M)


def test_the_finding_is_the_hot_line(crew):
    finding = code_finding(crew)
    assert finding["function"] == "burn"
    assert "x * x" in open(finding["file"]).readlines()[finding["line"] - 1]
    hottest = cli_json("report", crew, "--by", "line")["rows"][0]
    assert hottest["name"] == f"crew.c:{finding['line']}"


def test_a_failed_program_is_flagged(tmp_path):
    cli("record", "-o", tmp_path / "failed", "sh", "-c", "exit 3", status=3)
    info = cli_json("info", tmp_path / "failed")
    assert info["runs"][0]["exit_status"] == 3
    assert [warning["code"] for warning in info["warnings"]][0] == "program-failed"
    assert "exit status 3" in cli("report", tmp_path / "failed").stderr


def test_memcmp_leads_to_the_own_line(search_runs):
    rows = cli_json("report", search_runs.before, "--callers", "--include-symbols", "*cmp*")["rows"]
    line = rows[0]["own_lines"][0]
    assert (line["name"], line["site"]) == ("main", f"templates.cpp:{search_runs.line}")


def test_the_search_is_named_as_the_gain(search_runs):
    diff = cli_json("diff", search_runs.before, search_runs.after)
    assert re.match(r"(.* )?std::find<", diff["finding"]["function"])
    assert f"gain is in std::find, called from main at templates.cpp:{search_runs.line}" in (
        diff["finding"]["message"])
    figures = {figure["name"]: figure for figure in diff["figures"]}
    assert {"elapsed", "page-faults"} <= set(figures)
    assert "times faster" in figures["cpu-clock"]["message"]
    # By how much the elapsed time falls depends on what else the machine was doing.
    lead = diff["figures"][0]
    assert [lead["name"], lead["before"], lead["after"]] == ["elapsed"] + [
        cli_json("info", capture)["runs"][0]["elapsed"]
        for capture in (search_runs.before, search_runs.after)]
    main = next(row for row in diff["rows"] if row["name"] == "main")
    assert main["total_before"] > 2 * main["total_after"] > 0
