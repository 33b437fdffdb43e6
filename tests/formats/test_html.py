"""The HTML report: what it holds, that it agrees with the other reports, and that it is inert."""

import os
import random
import re
import subprocess

import pytest

from formats.browser import browse
from support import captures as c
from support.hostile import NAMES, extreme_capture, write_capture
from support.programs import cli, cli_json, need, record
from support.reports import Report

TAGS = set("html head meta title style body main header footer section h1 h2 h3 h4 p ul li div "
           "span small i table thead tr th td figure figcaption details summary svg g rect "
           "text".split())
ATTRIBUTES = set("lang charset http-equiv content name id class style viewbox x y dx width height "
                 "rx fill".split())


def export(profile, *options, **more):
    return Report(cli("export", profile, "--format", "html", *options, **more).stdout)


@pytest.fixture(scope="module")
def compared(search_runs):
    return export(search_runs.after, "--baseline", search_runs.before, "--title", "Hosts",
                  "--author", "Zoë", "--notes", "First.\r\nSecond.")


def test_a_report_of_one_run_agrees_with_the_text(search_runs):
    report = export(search_runs.before)
    table = cli_json("report", search_runs.before)
    assert [section for section in report.sections if section != "data-notes"][-5:] == [
        "hot-lines", "flame-graph", "functions", "counters", "runs"]
    assert report.texts("p[@class='lead']") == [table["finding"]["message"]]
    [(share, line, code)] = report.rows("hot-lines", "hottest")
    hottest = cli_json("report", search_runs.before, "--by", "line", "--own-code")["rows"][0]
    assert float(share.rstrip("%")) >= round(100 * hottest["self"] / table["weight"], 1) - 0.1
    assert int(line) == search_runs.line and "std::find(hosts" in code
    assert "main" in report.texts("g/text", "flame-graph")
    assert int(dict(report.rows("counters"))["page-faults"]) > 0
    assert int(dict(report.rows("runs"))["Samples"]) == table["samples"]


def test_a_report_with_a_baseline_agrees_with_the_comparison(search_runs, compared):
    change = cli_json("diff", search_runs.before, search_runs.after)
    assert compared.texts("header/*")[1:] == [
        "Hosts", "Zoë", f"Elapsed time: {change['figures'][0]['message']}",
        change["finding"]["message"]]
    assert compared.texts("p", "notes") == ["First.", "Second."]
    assert len(compared.find_all("svg[@class='flame']")) == 3
    assert len(compared.rows("hot-lines", "hottest")) == 2
    assert compared.rows("counters")[0] == ["", "Before", "After"]
    assert ["+", "#include <set>"] in [row[::2] for row in compared.rows("comparison", "added")]
    assert str(search_runs.line) in [row[1] for row in compared.rows("comparison", "removed")]

    from_diff = Report(cli("diff", search_runs.before, search_runs.after, "--format=html").stdout)
    assert from_diff.rows("comparison") == compared.rows("comparison")


def test_source_can_be_left_out_and_a_filter_is_stated(search_runs):
    report = export(search_runs.after, "--baseline", search_runs.before, "--no-source",
                    "--drop", "no_such_function")
    assert set(report.texts("td[@class='code']")) == {""}
    assert "no_such_function" in report.texts("p[@class='filter']")[0]


def test_warnings_are_stated_with_their_run(search_runs, tmp_path):
    failed = record(tmp_path / "failed.opflame", "sh", "-c", "exit 3", status=3)
    assert any("exit status 3" in warning for warning in export(failed).texts("li", "warnings"))
    report = export(search_runs.before, "--baseline", failed)
    assert report.texts("h3", "warnings")[0] == "Before"
    assert "exit status 3" in report.texts("li", "warnings")[0]


def test_lesser_warnings_are_calm_and_no_line_is_hot_without_cause(workload, tmp_path):
    stripped = tmp_path / "stripped"
    subprocess.run(["strip", "-o", stripped, workload("split.c")], check=True)
    report = export(record(tmp_path / "calm.opflame", "--", stripped, 400))
    assert any("that have no name" in note for note in report.texts("li", "data-notes"))
    assert not any("that have no name" in text for text in report.texts("li", "warnings"))
    assert "hot-lines" not in report.sections


@pytest.mark.parametrize("code, section", [
    ("lost-allocations", "warnings"), ("lost-switches", "warnings"), ("lost-marks", "data-notes")])
def test_a_loss_that_can_make_the_finding_wrong_is_a_warning(tmp_path, code, section):
    path = tmp_path / "lossy.opflame"
    path.write_bytes(c.capture(
        c.rows(c.RUNS, ("./prog",)), c.rows(c.EVENTS, ("cpu-clock", "nanoseconds")),
        c.rows(c.WARNINGS, (code, "Something went missing."))))
    report = export(path)
    assert [place for place in ("warnings", "data-notes")
            if any("went missing" in text for text in report.texts("li", place))] == [section]


def test_people_see_threads_by_their_entry_and_programs_by_their_name(tmp_path):
    (path := tmp_path / "script").write_text("".join(
        f"app 5/{tid} 1.5: 1 cycles:\n\t12 {entry} (/opt/app)\n\t34 {start} (/opt/libc.so.6)\n\n"
        for tid, entry, start in ((5, "main", "_start"), (6, "serve", "start_thread"))))
    assert "serve (6)" in export(path, "--split=thread").texts("g/text", "flame-graph")
    assert "serve (6)" in cli("report", path, "--split=thread").stdout
    assert [row["name"] for row in cli_json("report", path, "--by=thread")["rows"]] == ["app"] * 2


def test_what_cannot_be_reported_is_refused_and_leaves_no_file(search_runs, tmp_path):
    (tmp_path / "other").write_text("main;work 3\n")
    for output, status, cause in (("out.html", 1, "no event in common"), ("out.svg", 2, "html")):
        result = cli("export", search_runs.after, "--baseline", tmp_path / "other", "-o",
                     tmp_path / output, status=status)
        assert cause in result.stderr and not (tmp_path / output).exists()


def test_a_deep_stack_is_cut_with_a_note():
    report = export("-", input="f;g;" * 5000 + "h 1\n")
    assert len(report.find_all("g")) == 200 and report.texts("figcaption")


def capture_with_source(path, lines):
    path.write_bytes(c.capture(
        c.rows(c.EVENTS, ("cpu-clock", "nanoseconds")), c.rows(c.MODULES, ("/program",)),
        c.rows(c.FILES, ("/src/a.c", 0, 1, "".join(f"{line}\n" for line in lines).encode()))))
    return path


def edits(tmp_path, old, new):
    return export(capture_with_source(tmp_path / "new", new), "--baseline",
                  capture_with_source(tmp_path / "old", old))


@pytest.mark.parametrize("seed", range(12))
def test_the_edits_that_are_shown_turn_one_source_into_the_other(tmp_path, seed):
    chance = random.Random(seed)
    old = chance.choices("abcdefgh", k=chance.randrange(1, 60))
    new, n_edits = list(old), seed % 6
    for _ in range(n_edits):
        at = chance.randrange(len(new) + 1)
        new[at:at + chance.randrange(2)] = chance.choices("abxy", k=chance.randrange(2))
    report = edits(tmp_path, old, new)
    removed, added = (report.rows("comparison", kind) for kind in ("removed", "added"))
    assert len(removed) + len(added) <= 2 * n_edits
    for _, number, text in reversed(removed):
        assert old.pop(int(number) - 1) == text
    for _, number, text in added:
        old.insert(int(number) - 1, text)
    assert old == new


def test_edits_that_are_too_far_apart_are_only_named(tmp_path):
    report = edits(tmp_path, range(5000), ["first", *range(5000), "last"])
    assert "too many lines" in report.texts("div[@class='source']")[0]


@pytest.mark.parametrize("options", [[], ["--inverted", "--split", "thread", "--drop", "<b>"]])
def test_names_stay_text(tmp_path, options):
    capture = write_capture(tmp_path)
    words = os.fsdecode(b" ".join(NAMES))
    baseline = capture_with_source(tmp_path / "old", ["x"])
    for more in ([], ["--baseline", capture, "--title", words, "--author", words, "--notes", words],
                 ["--baseline", baseline, "-e", "cpu-clock"]):
        html = cli("export", capture, "--format", "html", *options, *more).stdout
        elements = list(Report(html).root.iter())
        assert {element.tag for element in elements} <= TAGS
        assert {name for element in elements for name in element.attrib} <= ATTRIBUTES
        assert "&lt;script&gt;alert(1)" in html
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e]", html)


@pytest.mark.parametrize("seed", range(7))
def test_extreme_numbers_give_a_whole_page(tmp_path, seed):
    capture = tmp_path / "extreme"
    capture.write_bytes(extreme_capture(seed))
    assert "runs" in export(capture).sections
    assert "comparison" in export(capture, "--baseline", capture).sections


def test_it_speaks_the_language_and_keeps_its_geometry(search_runs, compared, speaking):
    french = export(search_runs.after, "--baseline", search_runs.before,
                    env={**os.environ, **speaking("fr")})
    assert french.root.get("lang") == "fr" and french.texts("h2") != compared.texts("h2")
    for place in ("p[@class='lead']", "td[@class='number']"):
        numbers = re.findall(r"(\d+)\.(\d+)", " ".join(compared.texts(place)))
        assert re.findall(r"(\d+),(\d+)", " ".join(french.texts(place))) == numbers
    assert numbers
    for shape in ("g/rect", "i"):
        assert ([element.attrib for element in french.find_all(shape)] ==
                [element.attrib for element in compared.find_all(shape)])


def test_a_browser_loads_nothing_else_and_prints_it_light(search_runs, tmp_path):
    need("chromium")
    path = tmp_path / "report.html"
    cli("export", search_runs.after, "--baseline", search_runs.before, "-o", path)
    colours = ("[getComputedStyle(document.body).backgroundColor, "
               "getComputedStyle(document.querySelector('g rect')).fill]")
    seen = {}
    with browse(tmp_path / "browser") as page:
        page.open(path)
        assert [sent["request"]["url"]
                for sent in page.seen("Network.requestWillBeSent")] == [path.as_uri()]
        for medium, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
            page.call("Emulation.setEmulatedMedia", media=medium,
                      features=[{"name": "prefers-color-scheme", "value": scheme}])
            seen[medium, scheme] = page.value(colours)
        page.call("Emulation.setEmulatedMedia", media="screen")
        page.call("Emulation.setDeviceMetricsOverride", width=480, height=800, deviceScaleFactor=1,
                  mobile=False)
        assert page.value("document.documentElement.scrollWidth") <= 480
    assert seen["print", "dark"] == seen["screen", "light"]
    assert not set(seen["screen", "dark"]) & set(seen["screen", "light"])
