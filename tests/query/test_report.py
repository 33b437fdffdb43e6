"""info, report and diff, on small profiles whose answers can be read off."""

import csv
import io
import json
import xml.etree.ElementTree as ElementTree

import pytest

from support.programs import cli, cli_json

STACKS = """\
main;parse;read 300
main;parse;parse;read 100
main;parse;parse 50
main;int ns::Box<int, long>::get(int, char) 40
main 10
"""


@pytest.fixture
def profile(tmp_path):
    path = tmp_path / "before.folded"
    path.write_text(STACKS)
    return path


def costs(profile, *options):
    rows = cli_json("report", profile, *options)["rows"]
    return [(row["name"].split("<")[0], row["self"], row["total"]) for row in rows]


def test_rows_go_by_self_and_count_recursion_once(profile):
    assert costs(profile) == [("read", 400, 400), ("parse", 50, 450), ("int ns::Box", 40, 40),
                              ("main", 10, 500)]


@pytest.mark.parametrize("options, expected", [
    (["--focus", "parse"], [("read", 400, 400), ("parse", 50, 450)]),
    (["--focus", "ns::Box::get"], [("int ns::Box", 40, 40)]),
    (["--drop", "parse", "--drop", "get"], [("main", 10, 10)]),
    (["--merge", "read", "-n", "1"], [("parse", 450, 450)]),
    (["--sort", "total", "--limit", "2"], [("main", 10, 500), ("parse", 50, 450)]),
    (["-n1"], [("read", 400, 400)]),
    (["-t10"], [("read", 400, 400), ("parse", 50, 450)]),
    (["--symbols", "--threshold", "10%"], [("read", 400, 400), ("parse", 50, 450)]),
    (["--include-symbols", "ma*,ns::Box<int, long>::get"],
     [("int ns::Box", 40, 40), ("main", 10, 500)]),
    (["--exclude-symbols=read,parse,get"], [("main", 10, 500)]),
])
def test_options_choose_rows(profile, options, expected):
    assert costs(profile, *options) == expected


@pytest.mark.parametrize("name", [
    "operator<", "Set::operator<=", "operator<<(Out&, int)", "Key::operator<=>", "operator>>",
    "Ptr<A, B>::operator->()", "operator< <A, B>(A, B)"])
def test_a_list_of_names_may_hold_operators(tmp_path, name):
    path = tmp_path / "profile"
    path.write_text(f"main;{name} 3\nmain;other 2\nmain 1\n")
    rows = cli_json("report", path, "--include-symbols", f"{name},main")["rows"]
    assert [row["name"] for row in rows] == [name, "main"]


@pytest.mark.parametrize("pattern, kept", [
    ("*_[k]", ["read_[k]"]), ("[unknown]", ["[unknown]"]), ("?", ["k"]), ("a\\*", ["a\\b"])])
def test_only_stars_and_question_marks_are_wild(tmp_path, pattern, kept):
    path = tmp_path / "profile"
    path.write_text("main;read_[k] 5\nmain;[unknown] 4\nmain;k 3\nmain;do_k 2\nmain;a\\b 1\n")
    rows = cli_json("report", path, "--include-symbols", pattern)["rows"]
    assert [row["name"] for row in rows] == kept


@pytest.mark.parametrize("option", ["--callers", "--callgraph"])
def test_callers_and_callees(profile, option):
    parse = cli_json("report", profile, option)["rows"][1]
    assert [(row["name"], row["weight"]) for row in parse["callers"]] == [("main", 450),
                                                                          ("parse", 150)]
    assert [(row["name"], row["weight"]) for row in parse["callees"]] == [("read", 400),
                                                                          ("parse", 150)]
    assert "parse,callers,main,,450," in cli("report", profile, option, "--format", "csv").stdout
    assert "Called by" in cli("report", profile, option).stdout


def test_text_csv_and_json_agree(profile, tmp_path):
    result = cli("report", "-", "--format", "csv", "--output-file", tmp_path / "out", input=STACKS)
    assert result.stdout == ""
    rows = list(csv.DictReader((tmp_path / "out").open()))
    assert [(row["name"], int(row["self"])) for row in rows] == [
        (row["name"], row["self"]) for row in cli_json("report", profile)["rows"]]
    line = cli("report", profile).stdout.splitlines()[3]
    assert line.endswith("  read") and line.count("80.0%") == 2


@pytest.mark.parametrize("command", [["report"], ["report", "--callers"], ["diff"]])
def test_names_stay_text(tmp_path, command):
    path = tmp_path / "odd.folded"
    path.write_text('=cmd("a,b");\x1b[2Jwipe 5\n')
    arguments = [*command, path] + [path] * (command == ["diff"])
    assert "\x1b" not in cli(*arguments).stdout
    assert "\x1b[2Jwipe" in {row["name"] for row in cli_json(*arguments)["rows"]}
    cells = sum(csv.reader(io.StringIO(cli(*arguments, "--format", "csv").stdout)), [])
    assert '\'=cmd("a,b")' in cells and not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize("options, complaint", [
    (["--by", "colour"], "function, module, line"),
    (["--split", "colour"], "thread-name"),
    (["--format", "svg"], "text, csv, json"),
    (["--pid", "12x"], "--pid"),
    (["--cpu", "3-1"], "--cpu"),
    (["--tid", ""], "--tid"),
    (["--time", "3"], "--time"),
    (["--time", "nan-"], "--time"),
    (["--time", "2-1"], "ends before"),
    (["--threshold", "101"], "--threshold"),
    (["--limit", "-1"], "--limit"),
    (["--by", "cpu", "--callers"], "--by function"),
])
def test_wrong_usage_is_named(profile, options, complaint):
    assert complaint in cli("report", profile, *options, status=2).stderr


def test_an_unknown_event_lists_the_real_ones(profile):
    event = cli_json("info", profile)["events"][0]["name"]
    assert cli("report", profile, "--event", "cycles", status=1).stderr.endswith(f"{event}\n")


def test_a_filter_that_matches_nothing_says_so(profile):
    result = cli("report", profile, "--pid", 1, "--focus", "absent", "--format", "json")
    assert json.loads(result.stdout)["rows"] == []
    assert "no function “absent”" in result.stderr
    assert "No samples match the filter (Process 1; Focus on absent)" in result.stderr


def test_diff_lists_new_and_vanished_functions(profile, tmp_path):
    after = tmp_path / "after.folded"
    after.write_text("main;parse;map 100\nmain;parse 55\nmain 10\n")
    rows = cli_json("diff", profile, after)["rows"]
    assert [(row["name"][:5], row["status"], row["self_before"], row["self_after"],
             row["total_before"], row["total_after"]) for row in rows] == [
        ("read", "gone", 400, 0, 400, 0), ("map", "new", 0, 100, 0, 100),
        ("int n", "gone", 40, 0, 40, 0), ("parse", "kept", 50, 55, 450, 155),
        ("main", "kept", 10, 10, 500, 165)]
    assert not rows[0]["self_noise"]
    assert "The largest gain is in read" in cli("diff", profile, after).stdout
    picture = ElementTree.fromstring(cli("diff", profile, after, "--format", "svg").stdout)
    assert {"read", "map"} <= set(picture.itertext())
    assert "two profiles" in cli("diff", profile, status=2).stderr


def test_diff_refuses_profiles_with_no_event_in_common(tmp_path):
    for event in ("cycles", "page-faults", "cycles:u"):
        (tmp_path / event).write_text(f"app 7 1.5: 100 {event}:\n\t1234 main (/opt/app)\n\n")
    message = cli("diff", tmp_path / "cycles", tmp_path / "page-faults", status=1).stderr
    assert "no event in common" in message and "cycles (" in message and "page-faults (" in message
    assert cli_json("diff", tmp_path / "cycles", tmp_path / "cycles:u")["weight_before"] == 100


@pytest.mark.parametrize("option", ["--focus", "--drop", "--merge"])
def test_diff_warns_of_a_name_only_if_both_profiles_lack_it(profile, tmp_path, option):
    after = tmp_path / "after.folded"
    after.write_text("main;scan 5\n")
    for name in ("parse", "scan"):
        assert cli("diff", profile, after, option, name).stderr == ""
    assert "no function “prase”" in cli("diff", profile, after, option, "prase").stderr


@pytest.mark.parametrize("stack, collapsed", [
    ("main;a;a;a;c", "main;a;c"),
    ("main;a;b;a;b;c", "main;a;b;c"),
    ("main;a;b;c;a", "main;a"),
    ("main;a;b;a;c;b", "main;a;c;b"),
    ("main;[unknown];a;[unknown];[unknown]", "main;[unknown];a;[unknown]"),
])
def test_collapsing_takes_out_every_loop_of_calls(tmp_path, stack, collapsed):
    (path := tmp_path / "stacks.folded").write_text(f"{stack} 3\n")
    exported = cli("export", path, "--format", "folded", "--collapse-recursion")
    assert exported.stdout == f"{collapsed} 3\n"
