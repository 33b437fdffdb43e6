"""V8's .cpuprofile files."""

import json
import random
import subprocess
from collections import Counter

import pytest

from formats.views import events, refusal, rows, stacks, warnings, write
from support.programs import cli, need


def node(number, name, *children, url="file:///home/me/a%20b.js", line=4, **members):
    return {"id": number, "callFrame": {"functionName": name, "url": url, "lineNumber": line},
            "children": children, **members}


def profile(**changes):
    return {"nodes": [
        node(1, "(root)", 2, 9, url=""), node(2, "main", 3, 4, hitCount=1),
        node(3, "shared", hitCount=3, positionTicks=[{"line": 6, "ticks": 2},
                                                     {"line": 8, "ticks": 1}]),
        node(4, "", url="node:fs", hitCount=1), node(9, "(idle)", url="", hitCount=1)],
        "startTime": 5000, "endTime": 5700, "samples": [2, 3, 3, 3, 4, 9],
        "timeDeltas": [100, 100, 100, 200, -100, 200], "profiles": "speedscope's word", **changes}


# The fifth sample was taken before the fourth.
EXPECTED = {"JavaScript;main": 100000, "JavaScript;main;shared": 300000,
            "JavaScript;main;(anonymous:5)": 100000}


@pytest.mark.parametrize("style", [{}, {"indent": 2, "sort_keys": True}])
def test_samples_last_until_the_next_and_idle_time_is_a_wait(tmp_path, style):
    path = write(tmp_path, json.dumps(profile(), **style))
    assert stacks(path) == EXPECTED and events(path)["off-cpu"]["weight"] == 100000
    assert "damaged" not in warnings(path)
    assert stacks(path, "--time", "0-0.00025") == {"JavaScript;main": 100000}


def test_lines_and_own_code(tmp_path):
    path = write(tmp_path, json.dumps(profile()))
    lines = {(row["file"], row["line"]): row["samples"]
             for row in rows(path, "--by", "line").values()}
    assert (lines["/home/me/a b.js", 6], lines["/home/me/a b.js", 8]) == (2, 1)
    assert stacks(path, "--own-code")["JavaScript;main"] == 200000


def test_nodes_may_name_their_parents_and_come_in_any_order(tmp_path):
    nodes = profile()["nodes"]
    parents = {child: each["id"] for each in nodes for child in each.pop("children")}
    nodes = [each | ({"parent": parents[each["id"]]} if each["id"] > 1 else {}) for each in nodes]
    random.Random(1).shuffle(nodes)
    assert stacks(write(tmp_path, json.dumps(profile(nodes=nodes)))) == EXPECTED


def test_a_file_that_was_cut_before_its_times_has_counts(tmp_path):
    text = json.dumps(profile())
    path = write(tmp_path, text[:text.index('"timeDeltas"')])
    assert stacks(path) == {name: weight / 100000 for name, weight in EXPECTED.items()}
    assert "offset" in warnings(path)["damaged"]


@pytest.mark.parametrize("changes", [
    {"samples": [2, 3, 77, 3, 4, 9]}, {"timeDeltas": [100, 100]}, {"samples": [2, 3]},
    {"timeDeltas": [1, "x", 1e300, 1, 1, 1]},
    {"nodes": [node(2, "a", 3), node(3, "b", 2, 4, 9), node(4, "c"), node(9, "d")]}])
def test_a_bad_value_is_told_and_the_rest_is_read(tmp_path, changes):
    path = write(tmp_path, json.dumps(profile(**changes)))
    assert events(path)["time"]["samples"] >= 2 and "offset" in warnings(path)["damaged"]


@pytest.mark.parametrize("other", [
    {"snapshot": {}, "nodes": [1, 2, 3], "strings": ["callFrame"]},
    {"traceEvents": [{"args": {"data": {"cpuProfile": profile(profiles=None)}}}]},
    {"head": {"callFrame": {}, "selfSize": 1}}, {"nodes": [{"id": 1}], "edges": []}])
def test_other_json_of_v8_and_of_graphs_is_refused(tmp_path, other):
    assert "not a profile" in refusal(write(tmp_path, json.dumps(other)))


def test_speedscopes_json_may_have_the_same_words(tmp_path):
    source = write(tmp_path, "nodes;callFrame 3\n")
    cli("export", source, "-o", tmp_path / "out.json")
    assert list(stacks(tmp_path / "out.json").values()) == [3]


@pytest.mark.slow
def test_nodes_own_file(tmp_path):
    need("node")
    script = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }\nfib(36)"
    write(tmp_path, script, "a.js")
    subprocess.run(["node", "--cpu-prof", "--cpu-prof-name=out", "a.js"], cwd=tmp_path, check=True)
    written = json.loads((tmp_path / "out").read_text())
    names = {each["id"]: each["callFrame"]["functionName"] for each in written["nodes"]}
    fib = rows(tmp_path / "out")["fib"]
    assert fib["samples"] == Counter(map(names.get, written["samples"]))["fib"] > 0
    assert (fib["file"], fib["line"]) == (str(tmp_path / "a.js"), 1)
    assert sum(event["weight"] for event in events(tmp_path / "out").values()) == pytest.approx(
        1000 * (written["endTime"] - written["startTime"] - written["timeDeltas"][0]), rel=0.01)
    assert "damaged" not in warnings(tmp_path / "out")
