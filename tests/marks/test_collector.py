"""Records programs that send marks through Sysprof's real library."""

import contextlib
import csv
import os
import resource
import shlex
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter

import pytest

from support.desktop import Desktop, wait_for
from support.faults import carriers_of, leaving_no_process, named
from support.marks import slow
from support.pages import DOCS, Page
from support.polkit import status_of
from support.programs import (CLI, cli, cli_json, folded, need, record, share, shifted_clock,
                              warning_codes)
from support.reports import Report
from support.sysprof import library_flags

pytestmark = pytest.mark.real_time

SECRET = "hunter2"


def counts(capture):
    rows = csv.DictReader(cli("marks", capture, "--list", "summary", "--format", "csv")
                          .stdout.splitlines())
    return {row["name"]: int(row["count"]) for row in rows}


@pytest.fixture(scope="module")
def worked(marker, tmp_path_factory):
    """The capture, and the marks as the program itself printed them."""
    capture = tmp_path_factory.mktemp("marks") / "run.opflame"
    lines = cli("record", "-o", capture, marker, "work").stdout.splitlines()[:-1]
    return capture, [(name, int(start), int(length))
                     for name, start, length in map(str.split, lines)]


def test_marks_arrive_to_the_nanosecond(worked):
    capture, sent = worked
    origin = cli_json("info", capture)["runs"][0]["clock_origin"]
    found = cli_json("marks", capture)
    assert [(mark["name"], mark["start"] + origin, mark["duration"])
            for mark in found["marks"]] == sent
    assert {(mark["group"], mark["message"]) for mark in found["marks"]} == {
        ("demo", f"token={SECRET}")}
    for row in found["summary"]:
        lengths = [length for name, _, length in sent if name == row["name"]]
        assert (row["count"], row["median"], row["worst"], row["total"]) == (
            9, statistics.median(lengths), max(lengths), sum(lengths))
    assert "lost-marks" not in warning_codes(capture)


def test_marks_arrive_in_a_container_with_a_clock_of_its_own(marker, tmp_path):
    sent = cli("record", "-o", tmp_path / "c", marker, "work", program=[*shifted_clock(), CLI])
    origin = cli_json("info", tmp_path / "c")["runs"][0]["clock_origin"]
    assert [mark["start"] + origin for mark in cli_json("marks", tmp_path / "c")["marks"]] == [
        int(line.split()[1]) for line in sent.stdout.splitlines()[:-1]]


def test_counters_and_log_lines_arrive(worked):
    found = cli_json("marks", worked[0])
    assert [(row["name"], row["min"], row["max"], row["last"]) for row in found["counters"]] == [
        ("balance", -5, 3, -5), ("ratio", 0, 2, 2)]
    assert [(line["level"], line["group"], line["message"]) for line in found["log"]] == [
        ("warning", "demo", f"password {SECRET} <b>refused</b>")]


def test_frames_are_held_against_their_budget(worked):
    capture, sent = worked
    lengths = [length for name, _, length in sent if name == "frame"]
    for options, budget in (([], 10**9 // 60), (["--budget", "1ms"], 10**6)):
        late = sum(length > budget for length in lengths)
        assert cli_json("marks", capture, *options)["frames"] == {
            "count": 9, "late": late, "budget": budget, "median": statistics.median(lengths),
            "worst": max(lengths)}
        assert f"{late} of 9 frames took longer" in cli("marks", capture, *options).stdout
    assert "--budget takes" in cli("marks", capture, "--budget", "soon", status=2).stderr


def test_a_time_range_and_a_process_choose_marks_and_a_copy_has_the_same(worked, tmp_path):
    third, fourth = cli_json("marks", worked[0])["marks"][2:4]
    options = ["--time", f"{third['start']}ns-{fourth['start'] + 1}ns", "--pid", third["pid"]]
    chosen = cli_json("marks", worked[0], *options)
    assert chosen["marks"] == [third, fourth]
    assert chosen["counters"][0]["max"] == chosen["counters"][0]["min"] == 3
    assert not cli_json("marks", worked[0], "--pid", 1)["marks"]

    cli("export", worked[0], *options, "-o", tmp_path / "part.opflame")
    copied = cli_json("marks", tmp_path / "part.opflame")
    assert (copied["summary"], copied["counters"]) == (chosen["summary"], chosen["counters"])


def test_a_mark_filters_the_samples(worked):
    capture, sent = worked
    longest = max(length for name, _, length in sent if name == "frame")
    for options, functions in ((["--inside", "parse"], {"parse"}),
                               (["--inside", "frame"], {"draw", "stutter"}),
                               (["--inside-longer-than", f"{longest - 1}ns"], {"draw", "stutter"})):
        assert share(folded(capture, *options), lambda frames: functions & set(frames)) > 0.95
    assert "No samples match" in cli("report", capture, "--inside", "absent").stderr


@pytest.mark.parametrize("kind", ["opflame", "firefox", "html"])
def test_messages_stay_out_of_what_is_shared(worked, tmp_path, kind):
    def contents(*options):
        cli("export", worked[0], "--format", kind, "--no-source", "-o", tmp_path / "out", *options)
        if kind == "opflame":
            return str([cli_json(command, tmp_path / "out") for command in ("marks", "info")])
        return (tmp_path / "out").read_text()

    shared = contents()
    assert "parse" in shared and "balance" in shared and SECRET not in shared
    assert kind == "html" or SECRET in contents("--with-arguments")


def test_the_report_has_marks_only_if_there_are_some(worked, marker, tmp_path):
    report = Report(cli("export", worked[0], "--format", "html").stdout)
    assert ["parse", "9"] in [row[:2] for row in report.rows("marks")]
    assert report.find_all("i[@class='late']", "marks")

    plain = record(tmp_path / "c", "--no-marks", marker, "flood=5")
    assert "marks" not in Report(cli("export", plain, "--format", "html").stdout).sections
    assert "has no marks" in cli("marks", plain).stdout


def test_each_thread_and_child_gets_a_ring(marker, tmp_path):
    capture = record(tmp_path / "c", "sh", "-c", '"$0" threads=40 & "$0" threads=30; wait', marker)
    by_pid = Counter(mark["pid"] for mark in cli_json("marks", capture)["marks"])
    assert sorted(by_pid.values()) == [30, 40]


@pytest.mark.slow
def test_the_rings_of_threads_that_have_ended_are_given_up(marker, tmp_path):
    steps = ["threads=200", "stream=1"] * 8
    assert counts(record(tmp_path / "c", marker, *steps)) == {"thread": 1600, "stream": 8}


def test_odd_marks_cost_only_themselves(marker, tmp_path):
    capture = record(tmp_path / "c", marker, "long", "microseconds", "flood=3")
    assert counts(capture) == {"long": 2, "flood": 3}
    assert max(len(mark.get("message", "")) for mark in cli_json("marks", capture)["marks"]) == 1025
    assert "CLOCK_MONOTONIC" in cli("marks", capture).stderr


def test_marks_before_the_delay_are_left_out(marker, tmp_path):
    capture = record(tmp_path / "c", "--delay", 100, marker, "flood=3")
    assert not counts(capture) and "lost-marks" not in warning_codes(capture)


def test_a_flood_is_kept_whole_or_its_loss_is_told(marker, tmp_path):
    capture = record(tmp_path / "c", marker, "flood=1000000")
    assert counts(capture).get("flood", 0) <= 100000 and "lost-marks" in warning_codes(capture)
    assert capture.stat().st_size < 2**21


def test_a_child_that_shares_its_parents_ring_does_no_harm(marker, tmp_path):
    assert 0 < sum(counts(record(tmp_path / "c", marker, "fork")).values()) <= 4001


@pytest.mark.slow
def test_a_steady_stream_goes_round_the_ring_and_leaves_room_for_others(marker, tmp_path):
    capture = record(tmp_path / "c", marker, "stream=250000", "work")
    assert counts(capture) == {"stream": 100000, "parse": 9, "frame": 9}
    assert [warning["message"] for warning in cli_json("info", capture)["warnings"]
            if warning["code"] == "lost-marks"] == [
        "Later marks were left out. A recording keeps 100000 of one name, and 500000 in all."]


def test_a_program_that_closes_the_socket_does_not_get_its_number_again(marker, tmp_path):
    def lower_limit():
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))

    result = cli("record", "-o", tmp_path / "c", marker, "close", "sockets=1000", "flood=3",
                 preexec_fn=lower_limit, timeout=60)
    assert result.stdout.startswith("done") and not counts(tmp_path / "c")


def test_a_program_that_gets_the_sockets_number_again_asks_nothing_there(marker, tmp_path):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512))

    result = cli("record", "-o", tmp_path / "c", marker, "flood=1", "close", "sockets=201",
                 "forgotten", "sockets=1000", "threads=2", preexec_fn=lower_limit, timeout=60)
    assert result.stdout.startswith("done") and counts(tmp_path / "c") == {"flood": 1}


def test_a_program_that_outlives_the_recording_without_the_socket_forgets_it(marker, tmp_path):
    script = """timeout 100 "$0" close await=out forgotten >out 2>&1 &
        until grep -q waiting out; do sleep 0.05; done"""
    record("c", "sh", "-c", script, marker, cwd=tmp_path)
    wait_for(lambda: "done" in (tmp_path / "out").read_text(), "the program's end")


@pytest.mark.slow
def test_a_program_with_many_files_and_the_socket_keeps_sending(marker, tmp_path):
    capture = record(tmp_path / "c", marker, "sockets=1100", *["stream=1"] * 8, "threads=2")
    assert counts(capture) == {"stream": 8, "thread": 2}


@pytest.mark.slow
def test_counters_have_no_stray_values_once_the_ring_has_gone_round(marker, tmp_path):
    capture = record(tmp_path / "c", marker, "counters=600")
    assert [(row["name"], row["last"]) for row in cli_json("marks", capture)["counters"]] == [
        ("often", 599), ("seldom", 149)]


def test_marks_from_containers_belong_to_their_processes(marker, tmp_path):
    contained = "unshare --user --pid --fork"
    if subprocess.run([*contained.split(), "true"], capture_output=True).returncode:
        pytest.skip("pid namespaces are not allowed here")
    script = (f'{contained} "$0" flood=2 await="$1" & {contained} "$0" flood=3 await="$1"; wait')
    with running(tmp_path, "sh", "-c", script, marker, tmp_path / "go") as process:
        wait_for(lambda: cli("marks", tmp_path / "c", "--format", "csv", status=None)
                 .stdout.count("flood") == 5, "the marks")
        pids = [pid for pid in carriers_of(tmp_path) if named([pid], "marker")]
        (tmp_path / "go").touch()
        assert process.wait() == 0
    assert sorted(len(cli_json("marks", tmp_path / "c", "--pid", pid)["marks"])
                  for pid in pids) == [2, 3]


def test_nonsense_on_the_socket_does_no_harm(marker, tmp_path):
    script = ("import os, sys; os.write(int(os.environ['SYSPROF_CONTROL_FD']), bytes(20000));"
              "os.execv(sys.argv[1], sys.argv[1:])")
    result = cli("record", "-o", tmp_path / "c", sys.executable, "-Sc", script, marker, "flood=3")
    assert result.stdout.startswith("done") and counts(tmp_path / "c") == {"flood": 3}


@contextlib.contextmanager
def running(folder, *arguments, **variables):
    with leaving_no_process(folder), subprocess.Popen(
            [CLI, "record", "-o", folder / "c", *arguments], stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, text=True, start_new_session=True,
            env={**os.environ, **variables, "TMPDIR": str(folder)}) as process:
        try:
            yield process
        except BaseException:
            for pid in carriers_of(folder):
                os.kill(pid, signal.SIGKILL)
            raise


def send(folder, name, number):
    pid = wait_for(lambda: named(carriers_of(folder), name), name)
    os.kill(pid, number)
    return pid


@pytest.mark.parametrize("victims, number, n_threads", [
    (["opflame-recorder"], signal.SIGKILL, 700), (["opflame-recorder"], signal.SIGSTOP, 700),
    (["opflame-recorder", "opflame-marks"], signal.SIGSTOP, 700),
    *slow((["opflame-marks"], signal.SIGKILL, 700), (["opflame-cli"], signal.SIGKILL, 700))])
def test_the_program_never_waits_for_us(marker, tmp_path, victims, number, n_threads):
    """The flood is more than a ring holds, and the threads are more than a socket's queue."""
    with running(tmp_path, marker, "flood=1", f"await={tmp_path}/go", "flood=200000",
                 f"threads={n_threads}") as process:
        assert process.stdout.readline() == "waiting\n"
        pids = [send(tmp_path, name, number) for name in victims]
        (tmp_path / "go").touch()
        wait_for(lambda: not named(carriers_of(tmp_path), "marker"), "the program to finish")
        word, n_waits = process.stdout.readline().split()
        # A library that waits for a full ring sleeps a thousand times.
        assert word == "done" and int(n_waits) < 100
        if number == signal.SIGSTOP:
            for pid in reversed(pids):
                os.kill(pid, signal.SIGCONT)
            assert process.wait() == 0 and "lost-marks" in warning_codes(tmp_path / "c")


@pytest.mark.slow
def test_a_stop_in_the_middle_of_many_requests_holds_up_none(marker, tmp_path):
    with running(tmp_path, marker, f"await={tmp_path}/go", "threads=3000") as process:
        assert process.stdout.readline() == "waiting\n"
        server = named(carriers_of(tmp_path), "opflame-marks")
        recorder = send(tmp_path, "opflame-recorder", signal.SIGSTOP)
        (tmp_path / "go").touch()
        for _ in range(200):
            os.kill(server, signal.SIGSTOP)
            time.sleep(0.0005)
        wait_for(lambda: not named(carriers_of(tmp_path), "marker"), "the program to finish")
        os.kill(recorder, signal.SIGCONT)
        assert process.wait() == 0


def test_a_program_that_outlives_the_recording_goes_on(marker, tmp_path):
    script = f'"$0" await={tmp_path}/go flood=200000 threads=700 &'
    with running(tmp_path, "sh", "-c", script, marker) as process:
        assert process.wait() == 0 and process.stdout.readline() == "waiting\n"
        assert not named(carriers_of(tmp_path), "opflame-marks")
        (tmp_path / "go").touch()
        wait_for(lambda: not named(carriers_of(tmp_path), "marker"), "the program to finish")
        word, n_waits = process.stdout.readline().split()
        assert word == "done" and int(n_waits) < 100


def test_the_example_in_the_manual(tmp_path):
    library_flags()
    listings = Page(DOCS / "marks.md").listings
    (tmp_path / "orders.c").write_text(next(text for text in listings if "#include" in text))
    build, *commands = next(text for text in listings if text.startswith("gcc")).splitlines()
    subprocess.run(build, shell=True, cwd=tmp_path, check=True)
    outputs = [cli(*shlex.split(line)[1:], cwd=tmp_path).stdout for line in commands]
    assert counts(tmp_path / "orders.opflame") == {"sort orders": 20}
    assert "sort orders" in outputs[1] and "compare_orders" in outputs[2]
    subprocess.run(["./orders"], cwd=tmp_path, check=True)


@pytest.fixture(scope="module")
def gtk4(tmp_path_factory):
    """The variables with which a GTK 4 program runs on a private desktop."""
    need("gtk4-demo")
    with Desktop(tmp_path_factory.mktemp("desktop")) as desktop:
        yield {**desktop.environment(), "GSK_RENDERER": "cairo", "GTK_A11Y": "none", "G_DEBUG": ""}


def await_frames(capture, count):
    def has_enough():
        found = cli("marks", capture, "--list", "frames", "--format", "csv", status=None).stdout
        return found.count("\n") > count

    wait_for(has_enough, "frames")


def await_drawing(pid):
    """A program that draws sleeps after each frame, and one that hangs sleeps once."""
    def n_sleeps():
        return int(status_of(pid, "voluntary_ctxt_switches")[0])

    before = n_sleeps()
    wait_for(lambda: n_sleeps() > before + 400, "more frames")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_gtk_4_sends_its_frames_and_goes_on_drawing_without_us(gtk4, tmp_path, number):
    with running(tmp_path, "gtk4-demo", "--run=spinner", **gtk4):
        await_frames(tmp_path / "c", 20)
        found = cli_json("marks", tmp_path / "c")
        program = named(carriers_of(tmp_path), "gtk4-demo")
        assert {mark["pid"] for mark in found["marks"]} == {program}
        assert "frameclock paint" in {row["name"].lower() for row in found["summary"]}

        recorder = send(tmp_path, "opflame-recorder", number)
        await_drawing(program)
        if number == signal.SIGSTOP:
            os.kill(recorder, signal.SIGCONT)
            await_frames(tmp_path / "c", found["frames"]["count"] + 20)
        os.kill(program, signal.SIGKILL)


@pytest.mark.slow
@pytest.mark.parametrize("launcher", [
    ["sh", "-c", '"$@" &', "sh"],
    [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"],
], ids=["after the recording", "with the socket closed"])
def test_gtk_4_starts_where_nobody_answers(gtk4, tmp_path, launcher):
    with running(tmp_path, *launcher, "gtk4-demo", "--run=spinner", **gtk4):
        program = wait_for(lambda: named(carriers_of(tmp_path), "gtk4-demo"), "the program")
        await_drawing(program)
        os.kill(program, signal.SIGKILL)
