"""The captures in fixtures/ are never made again: each release must report the same of them."""

import csv

import pytest

from support.programs import SOURCE, cli, cli_json

FIXTURES = SOURCE / "tests/capture/fixtures"


@pytest.mark.parametrize("saved_again", [False, True])
def test_format_1_has_its_report(tmp_path, saved_again):
    capture = FIXTURES / "format-1.opflame"
    if saved_again:
        cli("export", capture, "-o", capture := tmp_path / "copy.opflame")
    expected = list(csv.DictReader((FIXTURES / "format-1.csv").open(encoding="utf-8")))
    found = csv.DictReader(cli("report", capture, "--format", "csv").stdout.splitlines())
    assert [{key: row[key] for key in expected[0]} for row in found] == expected

    assert [(event["name"], event["weight"]) for event in cli_json("info", capture)["events"]] == [
        ("cpu-clock", 750e6), ("off-cpu", 200e6), ("page-faults", 60.5)]
    annotated = cli("annotate", capture, "--function", "work", "--source", "--assembly").stdout
    assert "return square(n) + n;" in annotated and "imul" in annotated


@pytest.mark.parametrize("saved_again", [False, True])
def test_format_2_has_its_waits_pauses_and_messages(tmp_path, saved_again):
    capture = FIXTURES / "format-2.opflame"
    if saved_again:
        cli("export", capture, "-o", capture := tmp_path / "copy.opflame")
    rows = cli_json("report", capture, "--event", "off-cpu", "--by", "cause")["rows"]
    lock = next(row for row in rows if row["kind"] == "lock")
    assert (lock["name"], lock["self"], lock["function"]) == ("table_mutex", 190e6, "work")
    assert lock["holder"]["thread"] == "worker"

    assert cli_json("report", capture, "--event", "peak")["finding"]["weight"] == 3000

    info = cli_json("info", capture)
    assert info["resident"] == [{"name": "app", "pid": 100, "most": 8192000}]
    assert (info["runs"][0]["paused"], info["runs"][0]["clock_origin"]) == (50e6, 5e9)
    assert any(warning["code"] == "rate-clamped" and "999 samples" in warning["message"]
               for warning in info["warnings"])
