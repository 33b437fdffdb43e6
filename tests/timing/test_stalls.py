"""Stalls of real event loops, against the programs' own clocks."""

import csv
import ctypes.util
import os
import re
import subprocess
import sys

import pytest

from access.conftest import strict_kernel  # noqa: F401
from support.accounts import account, machine, need_refusing_kernel  # noqa: F401
from support.desktop import Desktop
from support.names import build
from support.polkit import inner_pid
from support.programs import WORKLOADS, cli, cli_json, need, warning_codes

pytestmark = pytest.mark.real_time

MS = 1e6
FOUR = ["computes", "sleeps", "awaits_reply", "chatters"]
GLIB = "-l:libglib-2.0.so.0"
LIBRARIES = {"plain": (), "glib": ("-DGLIB", GLIB), "gtk-3": ("-DGTK3", GLIB, "-l:libgtk-3.so.0"),
             "gtk-4": ("-DGTK4", GLIB, "-l:libgtk-4.so.1"),
             "SDL2-2.0": ("-DSDL", "-l:libSDL2-2.0.so.0")}
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def loops(workload):
    def build(library="plain"):
        if library not in ("plain", "glib") and not ctypes.util.find_library(library):
            pytest.skip(f"lib{library} is not installed")
        return workload("loops.c", *LIBRARIES[library])

    return build


@pytest.fixture(scope="module")
def display(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("desktop")) as desktop:
        yield {**desktop.environment(), "GSK_RENDERER": "cairo", "NO_AT_BRIDGE": "1"}


def stalls_of(capture, moments=()):
    """Without those that a busy machine made of short turns, unless they hold one of `moments`."""
    if "stalls-missed" in warning_codes(capture):
        pytest.skip("this machine has no hardware breakpoints")
    return [stall for stall in cli_json("stalls", capture)["stalls"]
            if stall["duration"] - stall["preempted"] > 20 * MS
            or any(0 < moment - stall["start"] < stall["duration"] for moment in moments)]


def assert_true_to_life(capture, output, names=None):
    """Each stall that the program reports is found, and no other after the first of them."""
    origin = cli_json("info", capture)["runs"][0]["clock_origin"]
    truths = [(name, *(int(time) - origin for time in times)) for _, name, *times in
              (line.split() for line in output.splitlines() if line.startswith("TRUTH"))]
    found = [stall for stall in stalls_of(capture, [end - MS for *_, end in truths])
             if stall["start"] + stall["duration"] > truths[0][2]]
    assert len(found) == len(truths), (found, truths)
    for stall, (name, earlier, start, end) in zip(found, truths):
        # A turn may lack a CPU just before the program reads its clock, or just after.
        slack = 5 * MS + stall["preempted"]
        assert earlier - 5 * MS < stall["start"] < start + slack, (stall, name)
        assert abs(stall["duration"] - (end - start)) < slack, (stall, name)
        assert (stall["state"] == "sleeping") == (name in ("sleeps", "awaits_reply")), stall
    if names:
        assert [stall["function"] for stall in found] == names
        assert all(stall["file"].endswith("loops.c") and stall["line"] for stall in found)


@pytest.fixture(scope="module")
def stutter(loops, tmp_path_factory):
    capture = tmp_path_factory.mktemp("stutter") / "run.opflame"
    return capture, cli("record", "-o", capture, loops("glib"), "-", "stutter", 200).stdout


def test_a_glib_loop_has_its_stalls_and_neither_its_start_nor_its_end_is_one(stutter):
    assert_true_to_life(*stutter, FOUR)
    assert len(stalls_of(stutter[0])) <= len(FOUR)


@pytest.mark.parametrize("library, way, scene", [
    ("plain", "epoll", "stutter-busily"),
    pytest.param("plain", "poll", "stutter-in-thread", marks=slow),
    *(pytest.param("plain", way, scene, marks=slow) for way in ("poll", "ppoll", "select")
      for scene in ("stutter", "stutter-busily")),
    pytest.param("plain", "epoll", "stutter", marks=slow),
    pytest.param("glib", "-", "stutter-busily", marks=slow)])
def test_loops_without_a_window(loops, tmp_path, library, way, scene):
    capture = tmp_path / "run.opflame"
    assert_true_to_life(capture, cli("record", "-o", capture, loops(library), way, scene,
                                     200).stdout, FOUR)


@slow
@pytest.mark.alone
def test_a_real_time_loop_that_never_sleeps_on_a_full_machine(loops, tmp_path):
    need("chrt")
    n_cpus = len(os.sched_getaffinity(0))
    if n_cpus < 2 or subprocess.run(["chrt", "-f", "10", "true"], capture_output=True).returncode:
        pytest.skip("it takes two CPUs, and the right to a real-time priority")
    capture, program = tmp_path / "run.opflame", loops()
    rivals = [subprocess.Popen([program, "poll", "spin", "60000"]) for _ in range(n_cpus)]
    try:
        for way in ("poll", "epoll", "select"):
            output = cli("record", "-o", capture, "chrt", "-f", 10, program, way, "stutter-busily",
                         200).stdout
            assert_true_to_life(capture, output, FOUR)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@pytest.mark.parametrize("library, way", [
    ("gtk-3", "-"), *(pytest.param(*each, marks=slow) for each in (
        ("gtk-4", "-"), ("SDL2-2.0", "poll"), ("SDL2-2.0", "wait")))])
def test_toolkits(loops, display, tmp_path, library, way):
    capture = tmp_path / "run.opflame"
    output = cli("record", "-o", capture, loops(library), way, "stutter", env=display).stdout
    assert_true_to_life(capture, output, FOUR)


@slow
@pytest.mark.parametrize("loop, variables", [
    ("qt", {}), ("qt", {"QT_NO_GLIB": "1"}), ("asyncio", {})], ids=["Qt", "Qt alone", "asyncio"])
def test_loops_in_python(display, tmp_path, loop, variables):
    if loop == "qt":
        pytest.importorskip("PyQt5.QtCore")
    capture = tmp_path / "run.opflame"
    output = cli("record", "-o", capture, sys.executable, WORKLOADS / "loops.py", loop,
                 env={**display, **variables}).stdout
    assert_true_to_life(capture, output)


@pytest.mark.parametrize("library, way, scene", [
    ("plain", "poll", "spin"), ("glib", "-", "chatter"), ("plain", "poll", "no-loop"),
    *(pytest.param(*each, marks=slow) for each in (
        ("plain", "epoll", "idle"), ("plain", "poll", "work"), ("plain", "poll", "chatter"),
        ("glib", "-", "dialog"), ("glib", "-", "work"), ("SDL2-2.0", "wait", "idle"),
        ("SDL2-2.0", "poll", "work")))])
def test_no_stalls(loops, display, tmp_path, library, way, scene):
    capture = tmp_path / "run.opflame"
    cli("record", "-o", capture, loops(library), way, scene, 250, env=display)
    assert stalls_of(capture) == []
    assert cli("stalls", capture, "--longer-than", "5s").stdout == "No stalls\n"


@pytest.mark.parametrize("flag", ["-m32", "-DRAW_POLL"])
def test_a_loop_that_cannot_be_followed_is_not_called_free_of_stalls(stutter, tmp_path, flag):
    program, capture = build(tmp_path, WORKLOADS / "loops.c", flag), tmp_path / "run.opflame"
    assert "TRUTH" in cli("record", "-o", capture, program, "poll", "stutter", 60).stdout
    said = cli("stalls", capture)
    assert "cannot tell whether it stalls" in said.stderr and not said.stdout
    assert "stalls" not in cli_json("diff", stutter[0], capture)


@pytest.mark.parametrize("library, way, scene", [
    ("glib", "-", "stall-and-quit"),
    *(pytest.param(library, way, "work-and-stall-at-last", marks=slow)
      for library, way in (("plain", "poll"), ("plain", "epoll"), ("SDL2-2.0", "poll")))])
def test_the_turn_that_ends_a_loop_counts(loops, display, tmp_path, library, way, scene):
    capture = tmp_path / "run.opflame"
    cli("record", "-o", capture, loops(library), way, scene, 500, env=display)
    (stall,) = stalls_of(capture)
    assert stall["function"] == "computes"
    assert abs(stall["duration"] - 80 * MS) < 5 * MS + max(stall["preempted"], 20 * MS)


def test_stalls_lead_the_findings_and_filter_the_samples(stutter):
    capture, stalls = stutter[0], cli_json("stalls", stutter[0])["stalls"]
    finding = cli_json("report", capture)["finding"]
    assert finding["kind"] == "stalls" and finding["function"] in FOUR
    assert re.match(r"\d stalls of (about|up to) [\d.]+\sms, in \w+, ", finding["message"])
    total = sum(stall["duration"] for stall in stalls)
    assert finding["weight"] == total

    inside = cli_json("report", capture, "--inside-stalls", "-e", "wall-clock")
    assert inside["weight"] == pytest.approx(total, rel=0.05)
    assert inside["finding"]["kind"] != "stalls"


def test_a_recording_of_some_cpus_does_not_claim_that_there_were_no_stalls(loops, tmp_path):
    cpus = ",".join(map(str, os.sched_getaffinity(0)))
    cli("record", "-o", tmp_path / "c", "-C", cpus, "--off-cpu", loops(), "poll", "stutter", 60)
    said = cli("stalls", tmp_path / "c")
    assert "not looked for" in said.stderr and not said.stdout


def test_listing_and_comparing(stutter, loops, tmp_path):
    capture, count = stutter[0], len(cli_json("stalls", stutter[0])["stalls"])
    assert re.search(r"Sleeps +sleeps, loops\.c:\d+", cli("stalls", capture).stdout)
    rows = list(csv.DictReader(cli("stalls", capture, "--format", "csv").stdout.splitlines()))
    assert len(rows) == count and rows[1]["tid"].isdigit() and all(rows[1])
    assert cli("stalls", capture, "--longer-than", "5s").stdout == "No stalls\n"
    assert "not “soon”" in cli("stalls", capture, "--longer-than", "soon", status=2).stderr
    assert 'id="stalls"' in cli("export", capture, "--format", "html").stdout

    calm = tmp_path / "calm.opflame"
    cli("record", "-o", calm, loops("glib"), "-", "no-loop")
    assert 'id="stalls"' not in cli("export", calm, "--format", "html").stdout
    difference = cli_json("diff", capture, calm)
    assert [difference["stalls"][side]["count"] for side in ("before", "after")] == [count, 0]
    assert re.match(rf"Before: {count} stalls? \(.*\)\. After: no stalls",
                    difference["finding"]["message"])


def test_a_recording_without_waits_says_that_it_did_not_look(loops, tmp_path):
    cli("record", "-o", tmp_path / "run.opflame", "-e", "cpu-clock", loops(), "poll", "no-loop")
    assert "not looked for" in cli("stalls", tmp_path / "run.opflame").stderr


@pytest.mark.parametrize("attaches", [False, True], ids=["launching", "attaching"])
@pytest.mark.parametrize("is_strict", [pytest.param(False, marks=slow), True],
                         ids=["directly", "through the broker"])
def test_an_ordinary_user_gets_them(account, strict_kernel, loops,  # noqa: F811
                                    is_strict, attaches):
    need_refusing_kernel()
    student, first = account("student"), strict_kernel if is_strict else ()
    record, command = ("record", "-o", "run.opflame"), (loops("glib"), "-", "stutter")
    if attaches:
        program = student.start(*command, 2400, stdout=subprocess.PIPE, text=True)
        student.cli(*record, "-p", inner_pid(program.pid), first=first)
        # On a busy machine the first stalls may be over by the time that the recording begins.
        output = "\n".join(program.stdout.read().splitlines()[2:])
    else:
        output = student.cli(*record, *command, 200, first=first).stdout
    assert_true_to_life(student.home / "run.opflame", output, FOUR[2:] if attaches else FOUR)
