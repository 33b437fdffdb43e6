"""Files within the limits that need more memory than there is, and files that shrink."""

import gzip
import os
import random
import resource
import subprocess

import pytest

from formats import perf_files
from formats.test_pprof import message
from formats.views import warnings
from hardening.test_limits import IS_SANITIZED, MIB, ONE_FRAME, capped, like_samples, pprof
from support import captures
from support.crowded import LONG, crowded
from support.names import CHAIN_OF_SYMBOLS, build, from_main, hottest, record_stacks, run
from support.programs import CLI, SOURCE, cli, cli_json, compile_program

needs_a_cap = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer cannot work under a cap")


def with_data_of(size):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def forks_of_many_mappings(n):
    """Each child changes the mappings that it inherited, and so gets a copy of them."""
    file = perf_files.PerfFile().event("cycles")
    for i in range(n):
        file.mmap("//anon", 0x2000 * i, 0x1000, 0)
    for pid in range(8, 8 + n):
        file.add(7, file.pack("4IQ", pid, 7, pid, 7, 1), tid=pid, time=1)
        file.add(perf_files.MMAP, file.pack("IIQQQ", pid, pid, 0, 16, 0) + b"//anon\0\0",
                 perf_files.USER, tid=pid, time=1)
    return file.as_pipe()


TOO_LARGE = {
    "samples out of order": lambda: captures.capture(*ONE_FRAME, like_samples(MIB, True, 1) * 40),
    "shared names": lambda: crowded("files", 20000, LONG),
    "inlined frames": lambda: crowded("inlined", 40 * 10**6),
    "perf.data mappings": lambda: gzip.compress(forks_of_many_mappings(8000), 1),
}


@needs_a_cap
@pytest.mark.parametrize("name", TOO_LARGE)
def test_it_is_refused_with_the_cause(tmp_path, name):
    (tmp_path / "file").write_bytes(TOO_LARGE[name]())
    assert "too large for the memory" in capped("report", "file", status=1, cwd=tmp_path).stderr


DEEP_RECURSION = {
    "folded stacks": lambda: b"".join(b"%d;%sg 1\n" % (i, b"f;" * 900000) for i in range(10)),
    "pprof stacks": lambda: pprof(
        *((4, message((1, i), (3, i))) for i in range(2, 12)),
        *((2, message((1, b"\1" * 900000 + bytes([i])), (2, 1))) for i in range(2, 12))),
}


@needs_a_cap
@pytest.mark.parametrize("name", DEEP_RECURSION)
def test_deep_recursion_is_refused_only_where_all_its_frames_are_needed(tmp_path, name):
    (tmp_path / "file").write_bytes(DEEP_RECURSION[name]())
    assert "Total" in capped("report", "file", cwd=tmp_path).stdout
    assert "too large for the memory" in capped("export", "file", "-o", "graph.svg", status=1,
                                                cwd=tmp_path).stderr


@pytest.mark.parametrize("script", [
    "printf 'MemTotal: 9 kB\\nMemAvailable: 90000 kB\\n' >few && mount --bind few /proc/meminfo",
    "mount -t tmpfs none /sys/fs/cgroup && echo 90000000 >/sys/fs/cgroup/memory.max && "
    "sed /SwapFree/d /proc/meminfo >few && mount --bind few /proc/meminfo",
], ids=["machine", "control group"])
def test_without_a_cap_it_is_the_free_memory_that_counts(tmp_path, script):
    private = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
    if subprocess.run([*private, "sh", "-c", script], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("this user cannot have a mount namespace")
    if "cgroup" in script and "0::/" not in open("/proc/self/cgroup").read():
        pytest.skip("this machine has control groups of the first version only")
    short = {"program": [*private, "sh", "-c", f'{script} && exec "$@"', "sh", CLI],
             "cwd": tmp_path}
    (tmp_path / "small").write_bytes(crowded("inlined", 1000))
    (tmp_path / "large").write_bytes(crowded("inlined", 10**6))
    cli("report", "small", **short)
    assert "too large for the memory" in cli("report", "large", status=1, **short).stderr
    cli("report", "large", cwd=tmp_path)


@needs_a_cap
def test_text_in_utf_16_needs_no_room_for_a_copy(tmp_path):
    line = "x" * 1000 + " 1\n"
    (tmp_path / "file").write_bytes((line * 100000).encode("utf-16"))
    report = cli_json("report", tmp_path / "file", preexec_fn=with_data_of(80 * MIB))
    assert [row["self"] for row in report["rows"]] == [100000]


@needs_a_cap
@pytest.mark.slow
def test_debug_information_that_does_not_fit_costs_only_the_lines(tmp_path):
    program = build(tmp_path, "chain.c")
    strings = tmp_path / "strings"
    run("objcopy", f"--dump-section=.debug_str={strings}", program)
    with strings.open("ab") as file:
        file.write(b"".join(random.Random(i).randbytes(100) + bytes(9900) for i in range(20000)))
    run("objcopy", f"--update-section=.debug_str={strings}", program)
    run("objcopy", "--compress-debug-sections", program)
    strings.unlink()

    assert "stir" in hottest(record_stacks(tmp_path, program))
    stacks = record_stacks(tmp_path, program, preexec_fn=with_data_of(160 * MIB))
    assert from_main(hottest(stacks)) == CHAIN_OF_SYMBOLS
    assert "too large for the memory" in warnings(tmp_path / "run.opflame")["bad-symbols"]
    assert "with -g" not in cli("info", tmp_path / "run.opflame").stdout


@needs_a_cap
def test_an_allocation_that_fails_all_the_same_ends_in_a_sentence(tmp_path):
    shim = compile_program(SOURCE / "tests/hardening/stingy-allocator.c", tmp_path / "stingy.so",
                           "-shared", "-fPIC")
    (tmp_path / "file").write_bytes(crowded("functions", 20000))
    said = cli("report", tmp_path / "file", status=1, env={**os.environ, "LD_PRELOAD": str(shim)})
    assert said.stderr.startswith("opflame-cli: There is not enough memory")


def test_a_file_that_is_cut_while_it_is_read_is_only_damaged(tmp_path):
    """Every file is mapped before the first is read, and a pipe makes the program wait there."""
    (tmp_path / "file").write_bytes(b"a;b 1\n" * 10000)
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen([CLI, "merge", "-o", "out", "file", "pipe"], cwd=tmp_path, text=True,
                          stderr=subprocess.PIPE) as process:
        with open(tmp_path / "pipe", "w") as pipe:
            os.truncate(tmp_path / "file", 6000)
            pipe.write("c 1\n")
        said = process.communicate()[1]
    assert process.returncode == 0, said
    assert "damaged" in cli("info", tmp_path / "out").stdout + said
