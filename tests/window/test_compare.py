"""Baselines, badges and Measure Again."""

import re
import shutil

import pytest

from support.programs import cli, cli_json

BADGE = re.compile(r"^[−+]\d+%$")


def n_runs(capture):
    return cli_json("diff", capture, capture)["runs_after"]


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def run_again(window):
    count = len(window.runs())
    window.key("F5")
    window.wait(lambda: len(window.runs()) > count, "a new capture")
    window.find("Record", "push button")


def test_measure_again_leaves_a_baseline_of_the_same_command_and_the_cpus_alone(launch, tmp_path):
    write_script(tmp_path / "nap", "sleep 0.3")
    window = launch()
    window.press("What to record")
    window.find("CPUs", "text").fill("0")
    window.key("Escape")
    window.record("./nap")
    run_again(window)
    window.press("Measure Again")
    window.find(re.compile("from 1 run before and 5 after"), "label")
    window.find("Record", "push button")
    assert [n_runs(run) for run in window.runs()] == [1, 5]
    # Waits are recorded only on all CPUs.
    assert not any("off-cpu" in cli("info", run).stdout for run in window.runs())


@pytest.mark.slow
def test_measure_again_repeats_both_commands_but_no_changed_program(launch, tmp_path):
    for name in ("old", "new"):
        write_script(tmp_path / name, "sleep 0.3")
    window = launch()
    window.record("./old")
    window.key("ctrl+b")
    window.record("./new")
    window.page("Compare")
    window.press("Measure Again")
    window.find(re.compile("from 5 runs before and 5 after"), "label")
    window.find("Record", "push button")
    assert sorted(run.name[:3] for run in window.runs() if n_runs(run) == 5) == ["new", "old"]

    window.record("./new")
    window.page("Compare")
    window.find(re.compile("from 5 runs before and 1 after"), "label")
    write_script(tmp_path / "new", "exit 0")
    window.press("Measure Again")
    window.find("This run cannot be repeated", "label")


@pytest.mark.slow
def test_a_failed_run_and_another_command_are_no_gain(launch, workload, tmp_path):
    shutil.copy(workload("split.c"), tmp_path / "app")
    window = launch()
    window.record("./app 100")
    (tmp_path / "app").unlink()
    write_script(tmp_path / "app", "exit 1")
    run_again(window)
    window.page("Compare")
    window.find(re.compile("but a run failed"), "label")
    assert not window.find_all(BADGE, "label") and not window.find_all(re.compile("faster"))

    window.record("true")
    window.wait_gone("Compare", "page tab")
    window.key("alt+5")
    window.find("No baseline yet", "label")


@pytest.mark.slow
def test_the_table_of_changes_has_a_column_for_each_thread_s_name(launch, workload):
    window = launch()
    window.record(f"{workload('crew.c')} 30")
    run_again(window)
    window.find("Changed functions", "table")
    window.press("Filter and Split")
    window.press("Thread")
    window.find("Change: heavy worker", "table column header")
    window.find("Change: light", "table column header")


def test_your_code_is_charged_with_the_libraries_that_it_calls(launch, search_runs):
    window = launch(search_runs.before)
    window.find("Flame graph", "list")
    window.key("ctrl+b", "ctrl+o")
    window.choose_file(search_runs.after)
    window.page("Compare")
    table = window.find("Changed functions", "table")
    rows = window.wait(table.rows, "the changes")
    assert rows[0][0] == "main" and rows[0][3].startswith("−")
    assert not [row for row in rows if re.search(r"std::|memcmp|operator new|\.so", " ".join(row))]
