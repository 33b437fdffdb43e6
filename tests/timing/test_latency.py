"""Periods and wake-ups, against a program's own clock, cyclictest and perf sched."""

import csv
import os
import re
import statistics
import subprocess
import sys

import pytest

from support.accounts import account, machine, need_refusing_kernel  # noqa: F401
from support.programs import CLI, cli, cli_json, need, perf_command, warning_codes

pytestmark = pytest.mark.real_time

US, MS = 1e3, 1e6
CAPTURE = "run.opflame"
RECORD = ("record", "-o", CAPTURE)


def threads_of(capture):
    return {thread["name"]: thread for thread in cli_json("latency", capture)["threads"]}


def need_root():
    if os.geteuid() != 0:
        pytest.skip("wake-ups take privilege")


@pytest.fixture(scope="module")
def beats(workload, tmp_path_factory):
    capture = tmp_path_factory.mktemp("beats") / CAPTURE
    output = cli("record", "-o", capture, workload("beats.c"), 500).stdout
    return capture, list(map(int, output.split()[1:]))


def test_periods_match_the_program_s_own_clock(beats):
    capture, (count, median, longest, its_start) = beats
    threads = threads_of(capture)
    assert set(threads) == {"timed", "called"}
    period = threads["timed"]["period"]
    assert 0.9 * count < period["count"] <= count
    assert period["median"] == pytest.approx(median, abs=20 * US)
    assert threads["called"]["period"]["median"] == pytest.approx(4 * MS, rel=0.05)
    assert period["min"] <= period["median"] <= period["p99"] <= period["max"]
    assert sum(each["count"] for each in period["histogram"]) == period["count"]

    worst = period["outliers"][0]
    origin = cli_json("info", capture)["runs"][0]["clock_origin"]
    # A busy machine may take the CPU away between the switch and the program's reading.
    assert worst["duration"] == period["max"] == pytest.approx(longest, abs=5 * MS)
    assert worst["start"] == pytest.approx(its_start - origin, abs=5 * MS)
    assert (worst["state"], worst["function"]) == ("sleeping", "read_settings")


def test_every_form_has_them(beats):
    text = cli("latency", beats[0]).stdout
    assert re.search(r"^timed \(\d+\), every [\d.]+\s[mµ]s$", text, re.MULTILINE)
    assert re.search(r"Waits for the lock settings, in read_settings, beats\.c:\d+", text)
    rows = list(csv.DictReader(cli("latency", beats[0], "--format", "csv").stdout.splitlines()))
    assert [row["name"] for row in rows] == ["timed", "called"]
    assert len(cli_json("latency", beats[0], "--tid", rows[1]["tid"])["threads"]) == 1
    assert 'id="latency"' in cli("export", beats[0], "--format", "html").stdout


@pytest.mark.slow
def test_periodic_threads_past_the_limit_are_told_of(tmp_path):
    script = """if True:
        import threading, time
        def beat(start):
            for number in range(100):
                time.sleep(max(start + number * 0.05 - time.monotonic(), 0))
        for number in range(300):
            threading.Thread(target=beat, args=[time.monotonic() + number / 6000]).start()"""
    cli("record", "-o", tmp_path / CAPTURE, sys.executable, "-c", script)
    assert "periods-missed" in warning_codes(tmp_path / CAPTURE)


def test_a_program_that_only_computes_has_none(workload, tmp_path):
    cli(*RECORD, workload("loops.c"), "-", "no-loop", cwd=tmp_path)
    assert cli_json("latency", tmp_path / CAPTURE) == {"threads": []}
    assert 'id="latency"' not in cli("export", tmp_path / CAPTURE, "--format", "html").stdout


def test_wake_ups_take_the_permission_for_the_system(account, workload):  # noqa: F811
    need_refusing_kernel()
    student, trusted, command = account("student"), account("trusted"), (workload("beats.c"), 600)
    student.cli(*RECORD, "--latency", *command, status=125)
    student.cli(*RECORD, "--kernel", command[0], 100)
    assert "wakeup" not in threads_of(student.home / CAPTURE)["timed"]

    trusted.cli(*RECORD, "--latency", *command)
    threads = threads_of(trusted.home / CAPTURE)
    for name, waker in ("timed", "[interrupt]"), ("called", "timed"):
        wakeup = threads[name]["wakeup"]
        assert threads[name]["wakers"][0]["name"] == waker
        assert wakeup["count"] > 0.3 * threads[name]["period"]["count"]
        assert 0 < wakeup["median"] <= wakeup["p99"] <= wakeup["max"] < 1000 * MS


@pytest.mark.slow
@pytest.mark.alone
def test_the_thread_that_ran_instead_is_named(workload, tmp_path):
    need_root()
    need("chrt", "taskset")
    if subprocess.run(["chrt", "-f", "1", "true"], capture_output=True).returncode:
        pytest.skip("real-time priorities are not allowed here")
    # The hog takes the CPU for 160 ms at a time, and the periodic threads may use no other.
    script = '"$0" 600 & sleep 0.3; chrt -f 1 "$1" - no-loop; wait'
    cli(*RECORD, "--latency", "taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", script,
        workload("beats.c"), workload("loops.c"), cwd=tmp_path)
    worst = threads_of(tmp_path / CAPTURE)["timed"]["wakeup"]["outliers"][0]
    assert worst["instead"] == "loops" and worst["duration"] > 20 * MS


@pytest.mark.slow
def test_periods_and_wake_ups_agree_with_cyclictest(tmp_path):
    need_root()
    need("cyclictest")
    # With these options it changes nothing in the machine.
    command = ("cyclictest", "--default-system", "-t1", "-p0", "-i2000", "-l1000", "-N", "-v")
    result = cli(*RECORD, "--latency", *command, cwd=tmp_path, status=None)
    delays = [int(delay) for delay in re.findall(r"^ *0: *\d+: *(\d+)$", result.stdout, re.M)]
    if result.returncode:
        pytest.skip(f"cyclictest does not run here: {result.stderr}")
    thread = cli_json("latency", tmp_path / CAPTURE)["threads"][0]
    assert thread["period"]["median"] == pytest.approx(2 * MS, abs=20 * US)
    assert 0.95 * len(delays) < thread["period"]["count"] <= 1000
    # cyclictest counts from the time that was asked for, so it includes the timer's own delay.
    assert 0 < thread["wakeup"]["median"] <= statistics.median(delays)
    assert thread["wakeup"]["max"] <= max(delays) + 5 * MS
    assert thread["period"]["max"] <= 2 * (2 * MS + max(delays))


@pytest.mark.slow
def test_wake_ups_agree_with_perf_sched(workload, tmp_path):
    need_root()
    perf = perf_command()
    recorded = subprocess.run([*perf, "sched", "record", "-k", "monotonic", "-o", "perf.data", "--",
                               CLI, *RECORD, "--latency", workload("beats.c"), "1000"],
                              cwd=tmp_path, capture_output=True, text=True)
    if recorded.returncode:
        pytest.skip(f"perf cannot trace the scheduler here: {recorded.stderr}")
    thread = threads_of(tmp_path / CAPTURE)["timed"]
    table = subprocess.run([*perf, "sched", "timehist", "-i", "perf.data"], cwd=tmp_path,
                           capture_output=True, text=True, check=True).stdout
    theirs = sorted(float(delay) * MS for delay in re.findall(
        rf"timed\[{thread['tid']}[/\]]\S* +[\d.]+ +([\d.]+) ", table))
    if not theirs:
        pytest.skip("perf knows the thread by its id in another pid namespace")
    ours = thread["wakeup"]
    assert ours["count"] == pytest.approx(len(theirs), rel=0.1)
    # perf's time ends earlier in the switch, before its own tracing of that.
    assert ours["median"] == pytest.approx(statistics.median(theirs), rel=0.1, abs=25 * US)
    assert theirs[len(theirs) * 97 // 100] * 0.9 < ours["p99"] < theirs[-1] * 1.1 + 100 * US
