"""Pauses are among the facts of a run, wherever those are shown."""

import re

import pytest

from support import captures as c
from support.programs import cli, cli_json
from support.reports import Report

SPANS = c.LABELS + 1
MS = 10**6


@pytest.fixture
def paused(tmp_path, monkeypatch):
    """A run of 900 ms from the time 100 ms, with pauses of 50 and 200 ms."""
    monkeypatch.setitem(c.COLUMNS, c.RUNS, "ttttttuuuudddddddd")
    monkeypatch.setitem(c.COLUMNS, SPANS, "ddiiiutt")
    (path := tmp_path / "c.opflame").write_bytes(c.capture(
        c.rows(c.RUNS, ("./prog", *[""] * 5, 2, 1, 1, 0, 0, 100 * MS, 1000 * MS, 0, 0, 0, 0, 777)),
        c.rows(c.COUNTERS, ("task-clock", "nanoseconds", "", 0, None, 65535, 650 * MS, 1, 1)),
        c.rows(SPANS, (150 * MS, 200 * MS, 0), (300 * MS, 500 * MS, 0))))
    return path


def test_info_and_the_report_give_the_paused_time(paused):
    assert re.search(r"^Elapsed +900 ms\nPaused +250 ms$", cli("info", paused).stdout, re.M)
    assert re.search(r"Paused</th><td><span>250 ms<",
                     cli("export", paused, "--format", "html").stdout)


def test_counters_say_which_times_include_the_pauses(paused):
    figures = dict(Report(cli("export", paused, "--format", "html").stdout).rows("counters"))
    assert (figures["Elapsed time, with pauses"], figures["CPUs used"]) == ("900 ms", "1.00")


def test_spans_count_from_the_start_of_their_run(paused):
    info = cli_json("info", paused, paused)
    assert [(run["paused"], run["clock_origin"]) for run in info["runs"]] == [(250 * MS, 777)] * 2
    assert info["spans"] == [{"kind": "pause", "run": run, "start": start * MS, "end": end * MS}
                             for run in (0, 1) for start, end in ((50, 100), (200, 400))]
