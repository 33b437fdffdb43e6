"""A profile does not depend on the number of threads that unwind it."""

import json
import os
import resource
import subprocess

import pytest

from hardening.test_limits import IS_SANITIZED
from support.desktop import wait_for
from support.names import TOOLS, build, run
from support.programs import BUILD, CLI, WORKLOADS, cli, compile_program, folded, record, share

COUNTS = [2, 8]
RECORD = ["record", "-e", "cpu-clock:u", "-F", 4000, "--user-callchains", "--call-graph"]


def with_threads(count):
    return {**os.environ, "OPFLAME_UNWINDERS": str(count)}


@pytest.fixture(scope="module")
def command(workload, tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    libraries = [compile_program(WORKLOADS / "changeling.c", folder / f"{name}.so", "-shared",
                                 "-fPIC", f"-DLIBRARY={name}", f"-DFRAME={size}")
                 for name, size in [("narrow", 200), ("wide", 600)]]
    return [workload("changeling.c"), *libraries]


def check_callers(stacks):
    """The libraries take turns at one address, and each has its own rules."""
    for name in ("narrow", "wide"):
        assert share(stacks, lambda frames: name in frames) > 0.05
        assert share([stack for stack in stacks if name in stack[0]],
                     lambda frames: "in_library" in frames and "main" in frames) > 0.95


@pytest.mark.parametrize("options", [[], ["-z", "--switch-events"]], ids=["plain", "packed"])
def test_perf_data(tmp_path, perf, command, options):
    perf(*RECORD, "dwarf", *options, *command)
    path = tmp_path / "perf.data"
    check_callers(folded(path))

    def export(count):
        """Each thread's samples in their order."""
        found = json.loads(cli("export", path, "--format", "speedscope", "-o", "-",
                               env=with_threads(count)).stdout)
        return [(thread["name"], [[found["shared"]["frames"][frame] for frame in stack]
                                  for stack in thread["samples"]], thread["weights"])
                for thread in found["profiles"]]

    alone = export(1)
    for count in COUNTS:
        assert export(count) == alone


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer cannot work under a cap")
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one CPU gets no scouts")
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["as", "data"])
def test_no_scouts_start_under_a_cap_on_memory(tmp_path, perf, command, limit):
    if {resource.getrlimit(each)[0] for each in (resource.RLIMIT_AS, resource.RLIMIT_DATA)} != {
            resource.RLIM_INFINITY}:
        pytest.skip("there is a cap already")
    perf(*RECORD, "dwarf", *command)
    spy = compile_program(WORKLOADS / "thread-spy.c", tmp_path / "spy.so", "-shared", "-fPIC")

    def threads(cap):
        return subprocess.run([CLI, "info", tmp_path / "perf.data"], check=True, text=True,
                              env={**with_threads(0), "LD_PRELOAD": str(spy)}, capture_output=True,
                              preexec_fn=lambda: resource.setrlimit(limit, (cap, cap))
                              ).stderr.splitlines()

    assert "scout" in threads(resource.RLIM_INFINITY)
    assert "scout" not in threads(2**40)


def test_replayed_rings(tmp_path, perf, command):
    perf(*RECORD, "dwarf,32768", *command)

    def replay(*counts):
        result = subprocess.run([BUILD / "tests" / "perf" / "replay", tmp_path / "perf.data",
                                 *map(str, counts)], capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    def answers_are_taken(counts):
        helped = replay(*counts)
        assert helped["checksum"] == alone["checksum"]
        assert 1 not in counts or helped["scouted"] < helped["samples"] / 2
        return helped["scouted"] > helped["samples"] / len(counts) / 20

    alone = replay(1)
    assert alone["scouted"] == 0 and alone["stacks"] > 1000
    for counts in [[count] for count in COUNTS] + [[1, max(COUNTS), 1]]:
        wait_for(lambda: answers_are_taken(counts), "a replay in which the scouts get a CPU")


def test_recording(tmp_path, command):
    check_callers(folded(record(tmp_path / "run.opflame", "-F", 4000, *command,
                                env=with_threads(4))))


def test_all_threads_find_the_same_rules_while_a_debug_file_comes_and_goes(tmp_path):
    program = build(tmp_path, "dips.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    main = next(line for line in run("nm", program).splitlines() if line.endswith(" main"))
    debug, away = tmp_path / "dips.debug", tmp_path / "away"
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
    run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", program)

    search = [TOOLS / "twin-indexes", program, main.split()[0]]
    assert run(*search, debug, away).split() == ["1", "1"]
    assert run(*search, away, debug).split() == ["0", "0"]
