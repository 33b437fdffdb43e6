"""perf.data from the real perf."""

import collections
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from formats.views import events, rows, stacks, warnings, write
from support.programs import (CLI, WORKLOADS, cli, cli_json, compile_program, folded, need,
                              perf_command, share)

CLOCK = ["-e", "cpu-clock:u", "-F", 1000]
# Some kernels refuse an ordinary user a call chain that may hold their own frames.
DWARF = ["--user-callchains", "--call-graph", "dwarf"]


def is_whole(frames):
    return "main" in frames and "run" in frames and "spin" in frames and "[truncated]" not in frames


@pytest.mark.parametrize("options", [[], ["-z"], ["-o", "-"], ["-z", "-o", "-"]], ids=" ".join)
def test_dwarf_call_graphs_in_each_container(tmp_path, perf, split, options):
    # A round of the program takes about 3 ms, and 1,000 Hz can fall in step with that.
    output = perf("record", "-e", "cpu-clock:u", "-F", 4000, *DWARF, *options, "sh", "-c",
                  f"exec {split} 50 >/dev/null")
    path = write(tmp_path, output) if "-o" in options else tmp_path / "perf.data"
    found = folded(path)
    assert share(found, is_whole) > 0.9
    assert share(found, lambda frames: "half" in frames) == pytest.approx(0.5, abs=0.15)
    if options != ["-z", "-o", "-"]:
        periods = perf("script", "-i", path, "-G", "-F", "period").split()
        assert sum(weight for _, weight in found) == sum(map(int, periods))


def test_frame_pointers_and_several_events(tmp_path, perf, workload):
    program = workload("split.c", "-O0", "-fno-omit-frame-pointer")
    perf("record", "-e", "{cpu-clock:u,page-faults:u}:S", "-c", 1000000, "-g",
         "--user-callchains", program, 20)
    expected = collections.Counter()
    for period, name in re.findall(r"(\d+) +(\S+):", perf("script", "-F", "period,event").decode()):
        expected[name] += int(period)
    path = tmp_path / "perf.data"
    assert {name: event["weight"] for name, event in events(path).items()} == expected
    assert share(folded(path), is_whole) > 0.9


def test_a_32_bit_program(tmp_path, perf, workload):
    perf("record", *CLOCK, *DWARF, workload("split.c", "-m32"), 10)
    assert share(folded(tmp_path / "perf.data"), is_whole) > 0.9


def test_the_build_id_cache_names_a_program_that_was_rebuilt(tmp_path, perf, split):
    program = shutil.copy(split, tmp_path / "app")
    perf("record", *CLOCK, *DWARF, program, 30)
    os.unlink(program)
    compile_program(WORKLOADS / "deep.c", program)
    assert share(folded(tmp_path / "perf.data"), is_whole) > 0.9
    shutil.rmtree(tmp_path / ".debug")
    assert "spin" not in rows(tmp_path / "perf.data")


def test_without_build_ids_a_newer_program_lends_no_names(tmp_path, perf, split):
    program = shutil.copy(split, tmp_path / "app")
    perf("record", *CLOCK, "--no-buildid", program, 30)
    assert "spin" in rows(tmp_path / "perf.data")
    os.utime(program, (time.time() + 60,) * 2)
    assert "spin" not in rows(tmp_path / "perf.data")


def test_a_file_whose_perf_was_killed_opens_as_far_as_it_goes(tmp_path, perf, split):
    perf("record", *CLOCK, *DWARF, "-o", "trial.data", "true")
    path = tmp_path / "perf.data"
    command = [*perf_command(), "record", *map(str, CLOCK), *DWARF, "-o", path, split, "100000"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as recorder:
        while recorder.poll() is None and (not path.exists() or path.stat().st_size < 1_500_000):
            time.sleep(0.02)
        os.killpg(recorder.pid, signal.SIGKILL)
    assert "ended-early" in warnings(path)
    assert share(folded(path), is_whole) > 0.8


def test_a_capture_made_from_it_stands_alone(tmp_path, perf, split):
    source = shutil.copy(WORKLOADS / "split.c", tmp_path)
    program = compile_program(source, tmp_path / "app")
    perf("record", *CLOCK, *DWARF, "-N", program, 30)
    before = stacks(tmp_path / "perf.data")
    cli("export", tmp_path / "perf.data", "-o", tmp_path / "app.opflame")
    os.unlink(source)
    os.unlink(program)
    assert stacks(tmp_path / "app.opflame") == before
    assert "/* HOT */" in cli("annotate", tmp_path / "app.opflame").stdout


def test_a_large_file_is_not_held_in_memory(tmp_path, perf, split):
    perf("record", "-e", "cpu-clock:u", "-F", 10000, "--call-graph", "dwarf,65528", "-m", 128,
         "--user-callchains", split, 200)
    path = tmp_path / "perf.data"
    if any(sign in CLI.read_bytes() for sign in (b"__asan_init", b"__tsan_init")):
        pytest.skip("a sanitizer's own memory hides the program's")
    need("time")
    peak = cli("info", path, program=["time", "-f", "%M", CLI]).stderr.split()[-1]
    assert int(peak) * 1024 < max(path.stat().st_size / 3, 50e6)
    path.unlink()


def test_results_do_not_depend_on_the_threads_that_read_them(tmp_path, perf):
    perf("record", "-e", "cpu-clock:u", "-F", 4000, "--call-graph", "dwarf,32768",
         "--user-callchains", "/usr/bin/python3", WORKLOADS / "interpreter.py", 10)
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0))), CLI]
    for command in (["report"], ["report", "--by", "line"], ["export", "--format", "folded"]):
        alone = cli(*command, tmp_path / "perf.data", program=one_core).stdout.splitlines()
        assert len(alone) > 100
        assert cli(*command, tmp_path / "perf.data").stdout.splitlines() == alone


def aliases(binaries):
    """Maps each name that shares its address with others to one of them, as the tools' choices
    differ."""
    first = {}
    for binary in filter(os.path.isfile, binaries):
        notes = subprocess.run(["readelf", "-n", binary], capture_output=True, text=True).stdout
        build_id = re.search(r"Build ID: (\w\w)(\w+)", notes)
        debug = ["/usr/lib/debug/.build-id/%s/%s.debug" % build_id.groups()] if build_id else []
        symbols = subprocess.run(["nm", binary, *debug], capture_output=True, text=True).stdout
        names = collections.defaultdict(set)
        for address, name in re.findall(r"^(\w+) [TtWw] (\w+)(?:@.*)?$", symbols, re.M):
            names[address].add(name)
        first.update({name: min(group) for group in names.values() if group - {min(group)}
                      for name in group})
    return first


def test_stacks_of_cpython_agree_with_perf(tmp_path, perf):
    perf("record", *CLOCK, "--call-graph", "dwarf,32768", "--user-callchains", "/usr/bin/python3",
         WORKLOADS / "interpreter.py", 8)
    text = perf("script", "--no-inline", "--max-stack", 1000, "-F", "comm,period,ip,sym,dso")
    known = aliases(set(re.findall(r"\((/.*)\)$", text.decode(), re.M)))

    def comparable(name):
        if name.startswith("[") or "+0x" in name:
            return "unnamed"
        name = re.sub(r"[.@].*", "", name)
        return known.get(name, name)

    theirs, ours = collections.Counter(), collections.Counter()
    for sample in text.decode().strip().split("\n\n"):
        header, *lines = sample.splitlines()
        frames = [re.match(r"\s*\w+ (.*) \(.*\)", line)[1] for line in reversed(lines)]
        if frames[:1] == ["_start"]:
            theirs[tuple(map(comparable, frames))] += int(header.split()[-1])
    for frames, weight in folded(tmp_path / "perf.data", "--no-inline"):
        ours[tuple(map(comparable, frames[1:]))] += weight
    agreed = (theirs & ours).total() / theirs.total()
    print(f"{agreed:.2%} of the samples that perf unwinds to the root agree")
    assert theirs.total() > 0.5 * ours.total()
    assert agreed >= 0.99, (theirs - ours).most_common(3)


@pytest.mark.parametrize("clock", [["-k", "mono"], []])
def test_only_the_monotonic_clock_gives_a_run_its_origin(tmp_path, perf, split, clock):
    before = time.monotonic_ns()
    perf("record", *CLOCK, *clock, split, 10)
    origin = cli_json("info", tmp_path / "perf.data")["runs"][0].get("clock_origin", 0)
    assert before < origin < time.monotonic_ns() if clock else origin == 0
