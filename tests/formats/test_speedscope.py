import json

import pytest

from formats.views import events, refusal, rows, stacks, warnings, write
from support.programs import cli, record

FRAMES = [{"name": "main", "file": "/home/me/app.py", "line": 3, "col": None},
          {"name": 'é "😀"\\', "file": None, "line": None},
          {"name": "main", "file": "/home/me/app.py", "line": 9}]
SAMPLED = {"type": "sampled", "name": "one", "unit": "seconds", "startValue": 0, "endValue": 4,
           "samples": [[0, 1], [2], [0, 1]], "weights": [1, 0.5, 2.5]}
EVENTED = {"type": "evented", "name": "two", "unit": "seconds", "startValue": 0, "endValue": 9,
           "events": [{"type": kind, "at": at, "frame": frame} for kind, at, frame in
                      [("O", 0, 0), ("O", 1, 1), ("C", 3, 1), ("C", 4, 0), ("O", 7, 1),
                       ("C", 9, 1)]]}
EXPECTED = {'one;main;é "😀"\\': 3.5, "one;main": 0.5,
            "two;main": 2, 'two;main;é "😀"\\': 2, 'two;é "😀"\\': 2}


def document(*profiles):
    return {"$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": FRAMES}, "profiles": profiles, "other": [{"a": [1e3, True, "]"]}]}


@pytest.mark.parametrize("encoding, options", [
    ("utf-8", {}), ("utf-8", {"sort_keys": True, "indent": 2}),
    ("utf-8-sig", {"ensure_ascii": False}), ("utf-16", {"separators": ",:"})])
def test_sampled_and_evented_profiles_become_threads(tmp_path, encoding, options):
    path = write(tmp_path, json.dumps(document(SAMPLED, EVENTED), **options).encode(encoding))
    assert stacks(path) == EXPECTED
    assert (events(path)["time"]["unit"], events(path)["time"]["threads"]) == ("seconds", 2)
    assert rows(path, "--by", "line")["app.py:9"]["self"] == 0.5


def test_each_unit_is_an_event(tmp_path):
    path = write(tmp_path, json.dumps(document(
        SAMPLED, {**SAMPLED, "unit": "bytes"}, {**SAMPLED, "unit": "milliseconds"})))
    assert [event["unit"] for event in events(path).values()] == ["seconds", "bytes",
                                                                  "milliseconds"]


BAD_VALUES = [-1, None, "x", [1], {"name": 1}, True, float("nan"), float("inf")]


def read_damaged(tmp_path, *profiles, frames=FRAMES):
    path = write(tmp_path, json.dumps({**document(*profiles), "shared": {"frames": frames}}))
    assert "offset" in warnings(path)["damaged"]
    return stacks(path)


@pytest.mark.parametrize("bad", BAD_VALUES, ids=str)
def test_a_bad_value_costs_no_other_sample(tmp_path, bad):
    rest = {stack: weight for stack, weight in EXPECTED.items() if stack != "one;main"}
    assert read_damaged(tmp_path, {**SAMPLED, "weights": [1, bad, 2.5]}, EVENTED) == rest
    for stack in ([bad], [7]) if bad == [1] else ([bad], bad):
        assert read_damaged(tmp_path, {**SAMPLED, "samples": [[0, 1], stack, [0, 1]]},
                            EVENTED) == {**rest, "one;[unknown]": 0.5}
    assert read_damaged(tmp_path, bad, SAMPLED, EVENTED) == EXPECTED
    assert read_damaged(tmp_path, SAMPLED, EVENTED, frames=[*FRAMES[:2], bad]) == {
        **rest, "one;[unknown]": 0.5}


@pytest.mark.parametrize("key, bad", [
    ("at", -5), ("at", 1000), ("at", None), ("frame", 7), ("frame", 2), ("frame", "x"),
    ("type", "?")])
@pytest.mark.parametrize("index", [1, 2])
def test_a_bad_event_leaves_the_later_ones_right(tmp_path, index, key, bad):
    changed = [{**event, key: bad} if i == index else event
               for i, event in enumerate(EVENTED["events"])]
    found = read_damaged(tmp_path, {**EVENTED, "events": changed})
    assert found['two;é "😀"\\'] == 2 and sum(found.values()) == 6


def test_a_first_time_that_is_too_late_leaves_the_later_ones_right(tmp_path):
    first, *rest = EVENTED["events"]
    found = read_damaged(tmp_path, {**EVENTED, "events": [{**first, "at": 1000}, *rest]})
    assert sum(found.values()) == 6 - 1


def test_samples_without_weights_are_named(tmp_path):
    assert sum(read_damaged(tmp_path, {**SAMPLED, "weights": [1]}, EVENTED).values()) == 1 + 6


def test_a_cut_file_keeps_what_came_before(tmp_path):
    text = json.dumps(document(SAMPLED, EVENTED))
    path = write(tmp_path, text[:text.index('"at": 7')])
    assert sum(stacks(path).values()) == 4 + 4
    assert f"offset {path.stat().st_size}" in warnings(path)["damaged"]


def test_deep_nesting_is_only_damage(tmp_path):
    assert "offset" in refusal(write(tmp_path, '{"shared": {}, "profiles": ' + "[" * 5_000_000))


def test_an_export_has_each_thread_and_follows_the_schema(tmp_path, workload):
    capture = record(tmp_path / "crew.opflame", "--duration", 0.5, workload("crew.c"))
    exported = json.loads(cli("export", capture, "--format", "speedscope").stdout)
    threads = rows(capture, "--by", "thread")
    assert len(exported["profiles"]) >= 2
    for profile in exported["profiles"]:
        assert (profile["type"], profile["unit"]) == ("sampled", "nanoseconds")
        assert len(profile["samples"]) == len(profile["weights"])
        assert profile["endValue"] == sum(profile["weights"])
        assert max(map(max, filter(None, profile["samples"]))) < len(exported["shared"]["frames"])
    heavy, = (p for p in exported["profiles"] if p["name"].startswith("heavy worker ("))
    assert heavy["endValue"] == threads["heavy worker"]["self"]
