"""Counting, end to end."""

import csv
import json
import os
import shutil
import signal
import subprocess

import pytest

from support.desktop import PATIENCE, wait_for
from support.events import (by_name, count, made_up_units, need_event,  # noqa: F401
                            need_no_counters, skylake, stat)
from support.programs import CLI, cli, perf_command

CPUS = sorted(os.sched_getaffinity(0))
FAULTS = 40000  # of pages.c, beside those of any program's start


def test_page_faults_agree_with_perf(workload):
    program = workload("pages.c")
    reference = subprocess.run([*perf_command(), "stat", "-x,", "-e", "page-faults", program],
                               capture_output=True, text=True)
    if reference.returncode:
        pytest.skip(f"perf cannot count here: {reference.stderr}")
    expected = int(reference.stderr.splitlines()[-1].split(",")[0])
    assert expected > FAULTS
    assert count(stat("-e", "page-faults", program), "page-faults") == pytest.approx(expected, 0.02)


def test_repeats_give_the_mean_and_the_spread(workload, tmp_path):
    script = f'echo >>runs; exec {workload("pages.c")} $(($(wc -l <runs) * 4000))'
    result = stat("-r", 3, "-e", "faults", "sh", "-c", script, cwd=tmp_path)
    assert result["runs"] == 3
    assert count(result, "faults") == pytest.approx(10000, abs=600)
    assert result["counters"]["faults"]["stddev"] == pytest.approx(5000, 0.02)


@pytest.mark.real_time
def test_times_add_up(workload):
    result = stat("sh", "-c", f'{workload("pages.c")}; sleep 0.2')
    cpu_time = result["user"]["value"] + result["system"]["value"]
    assert result["elapsed"]["value"] > 0.2e9
    assert count(result, "task-clock") == pytest.approx(cpu_time, rel=0.3, abs=2e7)
    assert result["metrics"]["cpus-used"] == pytest.approx(
        count(result, "task-clock") / result["elapsed"]["value"])


def test_a_missing_counter_is_not_supported_and_never_zero():
    need_no_counters()
    for events in ([], ["-e", "cycles,page-faults"], ["-e", "{cycles,page-faults}"]):
        result = stat(*events, "true")
        cycles = result["counters"]["cycles"]
        assert (cycles["value"], cycles["status"]) == (None, "not supported")
        assert "hardware counters" in cycles["reason"]
        assert count(result, "page-faults") > 0 and "ipc" not in result["metrics"]
    assert "not supported  cycles" in cli("stat", "true").stderr


# Forced to one of AMD's models, libpfm4 forgets Intel's, which it lists after them.
@pytest.mark.parametrize("model", [None, "hsw", "skl", "icx", "spr"])
@pytest.mark.parametrize("units, reason", [({}, "hardware counters"), ({"cpu/type": 4}, "no such")])
def test_the_events_of_other_machines_are_not_supported(tmp_path, units, reason, model):
    if os.uname().machine != "x86_64":
        pytest.skip("libpfm4 has the tables of x86 processors only on x86")
    # Of the Core 2 and the Pentium 4, which no machine that runs these tests is.
    names = ["L1D_CACHE_LD:MESI", "uops_type.tagloads:u", "CPU_CLK_UNHALTED:NO_OTHER",
             "power/energy-pkg/", "cpu_atom/cycles/"]
    names += [] if units else ["cpu/event=0x24,umask=0x3f/"]
    environment = os.environ | made_up_units(tmp_path, units)
    environment |= {"LIBPFM_FORCE_PMU": model} if model else {}
    result = stat("-e", "{%s,faults}" % ",".join(names), "true", env=environment)
    assert list(result["counters"]) == [*names, "faults"] and count(result, "faults") > 0
    for counter in map(result["counters"].get, names):
        assert (counter["value"], counter["status"]) == (None, "not supported")
        assert reason in counter["reason"]
    for typed, cause in ("L1D_CACHE_LF", "names are: L1D_CACHE_LD"), ("L1D_CACHE_LD:ZZ", "MESI"):
        assert cause in cli("stat", "-e", typed, "true", env=environment, status=125).stderr


def test_threads_keep_their_own_counts_while_they_share_a_cpu(workload):
    result = stat("--per-thread", "-r", 2, "taskset", "-c", CPUS[0], workload("pages.c"))
    threads = {thread["name"]: thread for thread in result["threads"]}
    assert count(threads["helper"], "page-faults") == pytest.approx(8000, 0.02)
    assert count(threads["pages"], "page-faults") == pytest.approx(32000, 0.02)
    assert count(result, "page-faults") == pytest.approx(FAULTS, 0.02)
    assert all(count(thread, "task-clock") > 1e6 for thread in threads.values())


def test_a_pinned_program_counts_on_its_cpu(workload):
    result = stat("--per-cpu", "-e", "faults", "taskset", "-c", CPUS[-1], workload("pages.c"))
    counts = {cpu["cpu"]: count(cpu, "faults") for cpu in result["cpus"]}
    assert counts[CPUS[-1]] == pytest.approx(FAULTS, 0.02)
    assert sum(counts.values()) == count(result, "faults")


def test_a_hybrid_event_covers_every_type_of_core(workload, tmp_path):
    """The made-up cores are of the software type, whose event 2 is the page fault."""
    if len(CPUS) < 2:
        pytest.skip("two types of core need two CPUs")
    files = {}
    for unit, cpu in ("cpu_core", CPUS[0]), ("cpu_atom", CPUS[1]):
        files |= {f"{unit}/type": 1, f"{unit}/cpus": cpu, f"{unit}/format/event": "config:0-7"}
    script = "; ".join(f'taskset -c {cpu} {workload("pages.c")} 8000' for cpu in CPUS[:2])
    result = stat("--per-cpu", "-e", "cpu/event=2/,cpu_atom/event=2/", "sh", "-c", script,
                  env=os.environ | made_up_units(tmp_path, files))
    counts = [count(cpu, "cpu/event=2/") for cpu in result["cpus"]]
    assert counts == pytest.approx([10000, 10000], 0.05)
    assert count(result, "cpu_atom/event=2/") == pytest.approx(10000, 0.05)


def test_a_running_process_is_counted_and_goes_on(workload, tmp_path):
    os.mkfifo(tmp_path / "go")
    os.mkfifo(tmp_path / "done")
    script = f'read x <go; {workload("pages.c")}; echo >done; read x'
    with subprocess.Popen(["sh", "-c", script], cwd=tmp_path, stdin=subprocess.PIPE) as target:
        try:
            result = stat("-e", "faults", "-p", target.pid, "sh", "-c", "echo >go; cat done",
                          cwd=tmp_path)
            assert target.poll() is None
        finally:
            target.kill()
    assert count(result, "faults") == pytest.approx(FAULTS, 0.02)


def test_the_whole_system_is_counted(workload):
    if os.geteuid() != 0:
        pytest.skip("counting the whole system needs root")
    result = stat("-a", "--per-cpu", "-e", "faults,cpu-clock", workload("pages.c"))
    assert count(result, "faults") > FAULTS
    assert len(result["cpus"]) == os.cpu_count() and "cpus-used" not in result["metrics"]


def test_the_whole_system_is_counted_by_thread(workload, tmp_path):
    """One program is running before the count starts, and one starts during it."""
    if os.geteuid() != 0:
        pytest.skip("counting the whole system needs root")
    early, late = (shutil.copy(workload("pages.c"), tmp_path / f"{name}{os.getpid()}")
                   for name in ("early", "late"))
    os.mkfifo(tmp_path / "go")
    os.mkfifo(tmp_path / "done")
    script = f"read x <go; exec 3>done; exec {early}"
    with subprocess.Popen(["sh", "-c", script], cwd=tmp_path) as target:
        try:
            result = stat("-a", "--per-thread", "-e", "faults", "sh", "-c",
                          f"echo >go; cat done; {late} 8000", cwd=tmp_path)
        finally:
            target.kill()
    counts = {thread["name"]: count(thread, "faults") for thread in result["threads"]}
    assert counts[early.name] == pytest.approx(32000, 0.02)
    assert counts[late.name] == pytest.approx(8000, 0.05)
    assert all(counts.values())


def test_tracepoints_are_counted_exactly():
    need_event("sched:sched_process_fork")
    result = stat("-e", "SCHED:Sched_Process_Fork,sched:sched_process_ex*",
                  "sh", "-c", "/bin/true; /bin/true; /bin/true; exit")
    assert count(result, "sched:sched_process_fork") == 3
    assert count(result, "sched:sched_process_exit") == 4


def test_the_command_keeps_its_streams_and_its_status(tmp_path):
    result = cli("stat", "--format", "json", "-r", 2, "sh", "-c", "echo out; exit 7", status=7,
                 cwd=tmp_path)
    assert result.stdout == "out\nout\n"
    assert by_name(json.loads(result.stderr))["runs"] == 2
    assert not list(tmp_path.iterdir())


def test_an_interrupt_ends_the_repeats_and_shows_the_whole_runs(tmp_path):
    command = [CLI, "stat", "-r", "50", "-o", "out", "--format", "json",
               "sh", "-c", "test -e first || exec touch first; touch started; exec sleep 100"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL) as process:
        wait_for((tmp_path / "started").exists, "the command to start")
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
    assert json.loads((tmp_path / "out").read_text())["runs"] == 1


def test_a_command_that_ends_within_the_delay_is_not_counted():
    result = cli("stat", "--delay", 30, "-e", "faults", "--format", "csv", "true")
    assert next(csv.DictReader(result.stderr.splitlines()))["value"] == "not counted"


def test_names_stay_text(tmp_path):
    name = '=a,"b"\x1b[1m'
    script = f"printf '{name}' >/proc/self/comm"
    text, table = (cli("stat", "--per-thread", "-e", "faults", "--format", kind, "sh", "-c", script)
                   for kind in ("text", "csv"))
    assert "\x1b" not in text.stderr + table.stderr
    rows = [row for row in csv.DictReader(table.stderr.splitlines()) if row["tid"]]
    assert len(rows) == 1 and float(rows[0]["value"]) > 0
    assert 'a,"b"' in rows[0]["thread"] and not rows[0]["thread"].startswith("=")


@pytest.mark.parametrize("arguments, cause", [
    (["-r", 0], "number of runs"),
    (["--format", "xml"], "text, csv, json"),
    (["--per-thread", "--per-cpu"], "not both"),
    (["-e", "NO_SUCH_EVENT_AT_ALL"], "no event called"),
    (["-e", "cpu/event=x/"], "needs a number"),
    (["-e", "cpuu/event=1/"], "no monitoring unit"),
    (["-e", "page-fualts"], "nearest names are: page-faults"),
    (["-e", "CPU_CLK_UNHALTED:100000"], "mask"),
    (["-o", "missing/out"], "missing/out"),
])
def test_bad_requests_are_refused_before_the_command_starts(tmp_path, arguments, cause):
    (tmp_path / "out").write_text("earlier")
    result = cli("stat", "-o", "out", *arguments, "touch", "ran", status=125, cwd=tmp_path)
    assert cause in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_ratios_are_shown_and_a_group_must_fit(skylake, workload):  # noqa: F811
    environment = os.environ | skylake
    result = cli("stat", "-e", "{cycles,instructions}", workload("pages.c"), env=environment)
    assert "Instructions per cycle: 1.00" in result.stderr
    result = cli("stat", "-e", "{cycles,instructions,l2_rqsts.miss}", "true", env=environment,
                 status=125)
    assert "“L2_RQSTS:MISS” cannot be measured together" in result.stderr


def test_a_group_waits_for_its_leader():
    result = stat("--delay", 30, "-e", "{task-clock,faults}", "true")
    assert {counter["status"] for counter in result["counters"].values()} == {"not counted"}


@pytest.mark.parametrize("options", [[], ["--no-kernel"]])
def test_cycles_without_the_kernel_give_no_clock_rate(skylake, options):  # noqa: F811
    result = stat(*options, "-e", "task-clock,cycles,instructions", "true",
                  env=os.environ | skylake)
    without_kernel = "user-space-only" in [warning["code"] for warning in result["warnings"]]
    assert without_kernel or not options
    assert "ipc" in result["metrics"] and ("ghz" in result["metrics"]) != without_kernel


def test_real_counters_give_ratios(workload):
    need_event("cycles")
    result = stat("-e", "{cycles,instructions},branches,branch-misses", workload("crew.c"), 5)
    assert count(result, "instructions") > 2e7
    assert 0.05 < result["metrics"]["ipc"] < 10
    assert result["metrics"]["branch-miss-rate"] < 0.1


def test_real_counters_that_take_turns_are_scaled(workload):
    need_event("branches")
    result = stat("-e", ",".join(["branches:u"] * 24), workload("crew.c"), 20)
    counters = result["counters"].values()
    assert all(0 < counter["counted"] < 1 for counter in counters)
    assert all(counter["value"] == pytest.approx(8e7, 0.5) for counter in counters)
