"""The export for the Firefox Profiler."""

import json
import os
import re
import subprocess
import urllib.parse
import urllib.request
from collections import Counter

import pytest

from formats.test_sysprof import whole_file
from formats.views import refusal, rows, write
from support.programs import cli, folded, need, perf_command
from support.pythons import from_conda


def export(path, *options):
    """Also checks what the profiler takes for granted."""
    profile = json.loads(cli("export", path, "--format", "firefox", *options).stdout)
    assert len({thread["tid"] for thread in profile["threads"]}) == len(profile["threads"]) > 0
    for thread in profile["threads"]:
        for table in (value for value in thread.values() if isinstance(value, dict)):
            assert {len(column) for column in table.values() if isinstance(column, list)} == {
                table["length"]}
        assert all(parent is None or parent < row
                   for row, parent in enumerate(thread["stackTable"]["prefix"]))
        assert thread["samples"]["time"] == sorted(thread["samples"]["time"])
    return profile


def weights_by_stack(profile):
    found = Counter()
    for thread in profile["threads"]:
        for stack, weight in zip(thread["samples"]["stack"], thread["samples"]["weight"]):
            names = []
            while stack is not None:
                function = thread["frameTable"]["func"][thread["stackTable"]["frame"][stack]]
                names.append(thread["stringArray"][thread["funcTable"]["name"][function]])
                stack = thread["stackTable"]["prefix"][stack]
            found[thread["processName"], *reversed(names)] += weight
    return found


@pytest.mark.parametrize("options", [[], ["-e", "wall-clock", "--own-code", "--time", "0.01-"]])
def test_stacks_and_weights_are_those_of_the_profile(split_capture, options):
    assert weights_by_stack(export(split_capture, *options)) == pytest.approx(
        {tuple(frames): weight / 10**6 for frames, weight in folded(split_capture, *options)})


def test_times_marks_and_counters(tmp_path):
    path = write(tmp_path, whole_file())
    thread, = export(path)["threads"]
    markers = thread["markers"]
    assert (thread["pid"], thread["tid"], thread["samples"]["time"]) == ("7", "7", [1, 1])
    assert {thread["stringArray"][name]: (start, end, data.get("value")) for name, start, end, data
            in zip(markers["name"], markers["startTime"], markers["endTime"], markers["data"])} == {
        "parse": (1, 3, None), "frame": (3, 23, None), "warning": (1, None, None),
        "depth": (1, None, -3)}
    assert export(path)["meta"]["profilingEndTime"] == 100
    assert export(path, "--time", "0.01-")["threads"][0]["markers"]["length"] == 1
    assert export(path, "--pid", 99)["threads"][0]["markers"]["length"] == 0


def test_runs_with_the_same_ids_stay_apart(tmp_path):
    path = write(tmp_path, whole_file())
    assert len({thread["pid"] for thread in export(path, path)["threads"]}) == 2


def test_a_profile_without_times_or_threads(tmp_path):
    assert weights_by_stack(export(write(tmp_path, "main;a 3\nmain;b 4\n"))) == {
        ("All", "main", "a"): 3, ("All", "main", "b"): 4}


def test_its_name_chooses_it_and_it_is_taken_for_no_other_format(split_capture, tmp_path):
    cli("export", split_capture, "-o", tmp_path / "run.firefox.json")
    assert "threads" in json.loads((tmp_path / "run.firefox.json").read_text())
    assert "not a profile" in refusal(tmp_path / "run.firefox.json")


@pytest.mark.slow
def test_samply_loads_it_and_finds_its_binaries(split_capture, tmp_path):
    path = tmp_path / "run.firefox.json"
    cli("export", split_capture, "-o", path)
    library = next(each for each in export(split_capture)["libs"] if each["name"] == "split")
    symbols = subprocess.run(["nm", library["path"]], capture_output=True, text=True).stdout
    address = int(re.search(r"^(\w+) T half$", symbols, re.M)[1], 16)
    question = {"memoryMap": [[library["debugName"], library["breakpadId"]]],
                "stacks": [[[0, address]]]}
    with subprocess.Popen([from_conda("samply", "samply"), "load", "--no-open", path],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          env={"HOME": str(tmp_path)}) as samply:
        try:
            link = next(line for line in samply.stdout if "symbolServer=" in line)
            server = urllib.parse.unquote(link.partition("symbolServer=")[2].strip())
            assert server.startswith("http://127.0.0.1:")
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            answer = json.load(opener.open(f"{server}/symbolicate/v5",
                                           json.dumps(question).encode()))
        finally:
            samply.kill()
    assert answer["results"][0]["stacks"][0][0].get("function") == "half", answer


@pytest.mark.slow
def test_it_has_the_tables_and_columns_that_samply_writes(split_capture, workload, tmp_path):
    def columns(profile):
        return {(name, column) for name, table in profile["threads"][0].items()
                if isinstance(table, dict) for column in table}

    perf = perf_command()
    subprocess.run([*perf, "record", "-g", "-e", "cpu-clock:u", "-o", "perf.data",
                    workload("loops.c"), "-", "no-loop"], cwd=tmp_path, check=True)
    subprocess.run([from_conda("samply", "samply"), "import", "--save-only", "-o", "theirs.json",
                    "perf.data"], cwd=tmp_path, env={"HOME": str(tmp_path)}, check=True)
    theirs, ours = json.loads((tmp_path / "theirs.json").read_text()), export(split_capture)
    assert set(theirs["libs"][0]) == set(ours["libs"][0])
    # samply writes an older version of the format, which had these too.
    assert columns(theirs) - columns(ours) <= {
        ("stackTable", "category"), ("stackTable", "subcategory"), ("frameTable", "implementation")}


@pytest.mark.slow
def test_the_profilers_own_reader_agrees(split_capture, tmp_path):
    """profiler-cli is in npm's @firefox-devtools/profiler-cli."""
    need("profiler-cli")

    def ask(*arguments):
        return subprocess.run(["profiler-cli", *arguments], check=True, capture_output=True,
                              text=True, env={**os.environ, "HOME": str(tmp_path)}).stdout

    marked = write(tmp_path, whole_file())
    for source, command in ((split_capture, "functions"), (marked, "markers")):
        cli("export", source, "-o", tmp_path / "run.firefox.json")
        ask("load", tmp_path / "run.firefox.json")
        try:
            answer = ask("thread", command)
        finally:
            ask("stop")
        if source is marked:
            assert re.search(r"frame +1 markers +\(interval: min=20ms", answer), answer
        else:
            total = float(re.search(r"split!half - .* total: ([\d.]+)ms", answer)[1])
            assert total == pytest.approx(rows(source)["half"]["total"] / 10**6, rel=0.01)
