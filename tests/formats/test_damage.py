"""Cuts and scrambles a file of each format, from fixed seeds."""

import gzip
import random

import pytest

from formats import perf_files
from formats.views import events, warnings, write
from support.programs import cli

N_TRIALS = 25


def perf_data(mode, compression=None):
    file = perf_files.PerfFile(fields=perf_files.CALLCHAIN).event("cycles")
    file.comm("app")
    file.mmap("/app", 0x1000, 0x1000, 0)
    file.build_id("/app", "ab" * 20)
    for time in range(1, 9):
        file.sample(0x1010, time, file.pack("3Q", 2, 0x1010, 0x1020))
        file.add(perf_files.ROUND)
    if compression:
        file.compress(compression, chunk=50)
    return getattr(file, mode)()


MADE_UP = {
    "perf.data": lambda: perf_data("as_file"),
    "perf pipe": lambda: perf_data("as_pipe", perf_files.COMPRESSED2),
    "perf script": lambda: b"a b 1/2 [0] 1.5: 7 cycles: x\n\t10 f+0x1 (inlined)\n  a.c:3\n"
                           b"\t10 _Z1gv (/a)\n\n" * 3,
    "gperftools": lambda: perf_files.PerfFile().pack("12Q", 0, 3, 0, 9, 0, 1, 2, 16, 32, 0, 1, 0)
    + b"0-1000 r-xp 0 00:00 1 /app\n",
}


def scramble(data, choose):
    data = bytearray(data)
    for _ in range(choose.randint(1, 4)):
        at = choose.randrange(len(data))
        data[at:at + 1] = choose.choice([b"", b"\0", b"\xff", b"\xff" * 8, choose.randbytes(1)])
    return bytes(data[:choose.choice([len(data), choose.randrange(len(data))])])


@pytest.mark.parametrize("kind", [*MADE_UP, "folded", "pprof", "speedscope", "gmon"])
def test_a_damaged_file_opens_or_is_refused_with_a_cause(tmp_path, split, split_capture, kind):
    if kind in MADE_UP:
        data = MADE_UP[kind]()
    else:
        data = cli("export", split_capture, "--format", kind, encoding=None).stdout
    data = gzip.decompress(data) if kind == "pprof" else data
    choose, n_opened = random.Random(kind), 0
    for _ in range(N_TRIALS):
        path = write(tmp_path, scramble(data, choose))
        result = cli("export", path, "--executable", split, "--format", "folded", status=None)
        assert result.returncode == 0 or (result.returncode == 1 and "Cannot open" in result.stderr)
        n_opened += result.returncode == 0
    assert n_opened > 0


@pytest.mark.parametrize("mode", ["as_file", "as_pipe"])
@pytest.mark.parametrize("size", [0, 4, 16, 48, 0xfff8])
def test_a_bad_size_in_perf_data_costs_only_the_records_next_to_it(tmp_path, mode, size):
    file = perf_files.PerfFile().event("cycles")
    for time in range(1, 21):
        file.sample(0x7f0012345678, time)
    file.records[3] = file.records[3][:6] + file.pack("H", size) + file.records[3][8:]
    path = write(tmp_path, getattr(file, mode)())
    assert events(path)["cycles"]["samples"] in (18, 19)
    assert "offset" in warnings(path)["damaged"]


def test_a_count_of_zero_does_not_end_a_profile_of_gperftools(tmp_path):
    words = [0, 3, 0, 9, 0, 2, 1, 16, 0, 1, 32, 5, 1, 48, 0, 1, 0]
    path = write(tmp_path, perf_files.PerfFile().pack(f"{len(words)}Q", *words))
    assert events(path)["samples"]["weight"] == 7
    assert "offset 64" in warnings(path)["damaged"]
