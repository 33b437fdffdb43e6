"""diff on real recordings: the headline, repeats, failed runs and --fail-above."""

import pytest

from support.programs import cli, cli_json, record
from support.reports import Report


@pytest.fixture(scope="module")
def naps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("naps")
    return (record(folder / "short", "sleep", "0.05"), record(folder / "long", "sleep", "1"))


def test_a_removed_sleep_leads(naps):
    short, long = naps
    lead = cli_json("diff", long, short)["figures"][0]
    assert (lead["name"], lead["noise"]) == ("elapsed", False)
    assert "times faster" in cli("diff", long, short).stdout.splitlines()[0]


def test_the_function_that_waits_is_named(naps):
    finding = cli_json("diff", *naps)["finding"]
    assert "nanosleep" in finding["function"]
    assert finding["cost"] == "waiting"


def test_fail_above_stops_only_a_larger_regression(naps):
    short, long = naps
    result = cli("diff", short, long, "--fail-above", "10", status=3)
    assert "times slower" in result.stdout and "--fail-above" in result.stderr
    cli("diff", short, long, "--fail-above", "10000%")
    cli("diff", long, short, "--fail-above", "0")
    cli("diff", long, long, "--fail-above", "0")


@pytest.mark.parametrize("percent", ["", "much", "-1", "nan", "inf", "5 %x"])
def test_fail_above_takes_a_percentage(naps, percent):
    assert "percentage" in cli("diff", *naps, f"--fail-above={percent}", status=2).stderr


def test_a_failed_run_is_not_faster_and_passes_no_gate(naps, tmp_path):
    failed = record(tmp_path / "failed", "sh", "-c", "exit 2", status=2)
    for form in ("text", "json", "svg", "html"):
        output = cli("diff", naps[1], failed, "--format", form).stdout
        assert "a run failed" in output and "faster" not in output
    assert not cli_json("diff", naps[1], failed)["comparable"]
    assert "exit status 2" in cli("diff", naps[1], failed, "--fail-above=5", status=1).stderr


def test_repeats_are_compared_by_their_mean(workload, tmp_path):
    once = record(tmp_path / "once", workload("split.c"), "100")
    often = record(tmp_path / "often", "-r", "5", workload("split.c"), "100")
    change = cli_json("diff", once, often)
    assert (change["runs_before"], change["runs_after"]) == (1, 5)
    assert change["weight_after"] == pytest.approx(cli_json("report", often)["weight"] / 5)
    assert "5 after" in cli("diff", once, often, "--format=html").stdout


def test_the_differential_graph_is_separated_by_name(tmp_path):
    for name, threads in (("before", ("reader 1", "pool 2")), ("after", ("pool 7", "pool 8"))):
        (tmp_path / name).write_text("".join(
            f"{thread} 1.5: 100 cycles:\n\t1234 main (/opt/app)\n\n" for thread in threads))
    picture = cli("diff", tmp_path / "before", tmp_path / "after", "--format=svg",
                  "--split=thread").stdout
    assert (picture.count(">reader</text>"), picture.count(">pool</text>")) == (1, 1)


def test_tables_have_each_function_s_change_in_each_group(tmp_path):
    for name, counts in (("before", {"reader 1": 300, "pool 2": 100}),
                         ("after", {"reader 5": 100, "pool 7": 150, "pool 8": 150})):
        (tmp_path / name).write_text("".join(
            f"{thread} 1.5: 1 cycles:\n\t1234 work (/opt/app)\n\n" * count
            for thread, count in counts.items()))
    diff = ("diff", tmp_path / "before", tmp_path / "after", "--split=thread")
    report = Report(cli(*diff, "--format=html").stdout)
    cells = dict(zip(*report.rows("comparison")[:2]))
    assert cells["Change: reader"].startswith("−200") and cells["Change: pool"].startswith("+200")
    assert {"reader", "pool"} <= set(report.texts("g/text", "comparison"))
    assert "Change: reader" in cli(*diff).stdout
    assert "Change: reader" not in cli(*diff[:-1]).stdout
    assert cli_json(*diff)["rows"] == cli_json(*diff[:-1])["rows"]
