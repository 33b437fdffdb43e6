"""Input past a limit is refused, with its cause, under a cap on memory and processor time."""

import gzip
import json
import re
import resource
import struct
import subprocess
import zlib

import pytest

from formats import perf_files
from formats.test_pprof import message, varint
from support import captures
from support.hostile import extreme_capture
from support.programs import CLI, SOURCE, cli, cli_json, warning_codes

MIB = 2**20
TOO_DEEP = 10**6 + 2
MOST_ROWS = 2 * 10**9
IS_SANITIZED = bool(re.search(rb"__[at]san_init", CLI.read_bytes()))
ONE_FRAME = [captures.rows(captures.EVENTS, ("e",)), captures.rows(captures.MODULES, ("/m",)),
             captures.rows(captures.FUNCTIONS, ("f", 0)), captures.rows(captures.LOCATIONS, (0,)),
             captures.rows(captures.FRAMES, (1, 0, 0))]


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def capped(*arguments, **options):
    """A sanitizer needs far more address space, so there the cap is left off."""
    return cli(*arguments, preexec_fn=None if IS_SANITIZED else cap, **options)


def like_samples(n, padded=False, step=0):
    columns = [bytes([byte]) * n for byte in (2 * step, 2, 0, 0, 1, 0, 0)]
    return captures.chunk(captures.SAMPLES, b"\0" + captures.join_columns(n, columns),
                          padded=padded)


def chain(table, n, before, after):
    """Rows that each refer to the one before, between columns of constant bytes."""
    columns = [b"\0" + b"\2" * (n - 1), *(bytes([b]) * n for b in before), b"\0" + b"\1" * (n - 1),
               *(bytes([b]) * n for b in after)]
    return captures.chunk(table, captures.join_columns(n, columns))


def gzip_bomb(start, repeated):
    return gzip.compress(start) + gzip.compress(repeated * (8 * MIB // len(repeated))) * 200


def perf_bomb(n_frames):
    file = perf_files.PerfFile(fields=perf_files.CALLCHAIN).event("cycles")
    file.sample(0x10, 1, file.pack("Q", n_frames) + file.pack("Q", 0x10) * n_frames)
    packed = captures.zstd(file.records[0] * (32 * MIB // len(file.records[0])))
    file.records = [file.record(perf_files.COMPRESSED, packed)] * 30
    return file.as_pipe()


def perf_events(n):
    file = perf_files.PerfFile()
    for _ in range(n):
        file.event()
    return file.as_pipe()


def speedscope(*profiles):
    return json.dumps({"shared": {"frames": [{"name": "f"}]}, "profiles": profiles}).encode()


def sampled(stack, unit="none"):
    return {"type": "sampled", "unit": unit, "samples": [stack], "weights": [1]}


def pprof(*fields):
    return message((1, message((1, 1), (2, 1))), (6, b""), (6, b"e"), (4, message((1, 1))), *fields)


PAST_A_LIMIT = {
    "capture: samples that pack to nothing":
        lambda: captures.capture(*ONE_FRAME, like_samples(9 * MIB) * 100),
    "capture: many small bombs": lambda: captures.capture(*ONE_FRAME, like_samples(2000) * 10**5),
    "capture: a huge chunk": lambda: captures.capture(*ONE_FRAME, like_samples(10 * MIB, True)),
    "capture: padding under gzip":
        lambda: gzip.compress(captures.capture(*ONE_FRAME, like_samples(MIB, True) * 100)),
    "capture: stack depth":
        lambda: captures.capture(*ONE_FRAME, chain(captures.STACKS, TOO_DEEP, [], [1])),
    "capture: inline depth":
        lambda: captures.capture(*ONE_FRAME[:3], chain(captures.LOCATIONS, 1026, [1, 0, 0], [])),
    "capture: events":
        lambda: captures.capture(captures.rows(captures.EVENTS, *((str(i),) for i in range(1025)))),
    "capture: rows": lambda: captures.capture(
        *ONE_FRAME, captures.chunk(captures.STACKS, captures.join_columns(MOST_ROWS + 1, []))),
    "capture: the rows of two chunks": lambda: captures.capture(
        *ONE_FRAME, captures.chunk(captures.FRAMES, captures.join_columns(MOST_ROWS, []))),
    "capture: samples": lambda: captures.capture(
        *ONE_FRAME, like_samples(1),
        captures.chunk(captures.SAMPLES, b"\0" + captures.join_columns(MOST_ROWS, []))),
    "gzip: folded": lambda: gzip_bomb(b"a 1\n", b"a 1\n"),
    "gzip: one line": lambda: gzip_bomb(b"a 1\n", b"a"),
    "gzip: pprof": lambda: gzip_bomb(pprof(), message((2, message((1, 1), (2, 1))))),
    "perf.data: small records": lambda: perf_bomb(1),
    "perf.data: large records": lambda: perf_bomb(8000),
    "perf.data: large records under gzip": lambda: gzip.compress(perf_bomb(8000)),
    "perf.data: events": lambda: perf_events(1025),
    "perf script: stack depth": lambda: b"a 1 1.5: 1 e:\n" + b"\t1 f (m)\n" * TOO_DEEP,
    "perf script: events": lambda: b"".join(b"a 1 1.5: 1 e%d: 1 f (m)\n" % i for i in range(1025)),
    "folded: stack depth": lambda: b"f;" * TOO_DEEP + b"g 1\n",
    "folded: weights": lambda: b"a 1e308\nb 1e308\n",
    "capture: weights": lambda: captures.capture(
        *ONE_FRAME, captures.samples(0, *[(0, 1e308, None, None, 1, None, 0)] * 2)),
    "pprof: stack depth": lambda: pprof((2, message((1, b"\1" * TOO_DEEP), (2, 1)))),
    "pprof: rows": lambda: pprof() + message((6, b"")) * (10**7 + 1),
    "pprof: a huge sample":
        lambda: pprof((2, b"\x0a" + varint(17 * MIB) + b"\1" * (17 * MIB))),
    "gperftools: stack depth":
        lambda: struct.pack("<7I", 0, 3, 0, 9, 0, 1, TOO_DEEP) + b"\1\0\0\0" * TOO_DEEP,
    "speedscope: stack depth": lambda: speedscope(sampled([0] * TOO_DEEP)),
    "speedscope: events": lambda: speedscope(*(sampled([0], f"u{i}") for i in range(1025))),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(tmp_path, name):
    (tmp_path / "file").write_bytes(PAST_A_LIMIT[name]())
    assert "limit" in capped("report", "file", status=1, cwd=tmp_path).stderr


def test_a_bomb_in_a_pipe_is_refused():
    bomb = PAST_A_LIMIT["gzip: folded"]()
    assert b"limit" in capped("report", "-", input=bomb, encoding=None, status=1).stderr


def test_an_endless_stream_of_no_format_is_given_up():
    assert "known format" in capped("report", "/dev/zero", status=1).stderr


def test_a_bomb_in_a_debug_section_leaves_the_symbols(workload, tmp_path):
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(bytes(MIB)) for _ in range(64)) + packer.flush()
    (tmp_path / "bomb").write_bytes(b"ZLIB" + struct.pack(">Q", 1500 * MIB) + bomb)
    subprocess.run(["objcopy", "-R.debug_info", "--add-section=.zdebug_info=bomb",
                    workload("split.c"), "program"], cwd=tmp_path, check=True)
    symbols = subprocess.run(["nm", "program"], cwd=tmp_path, capture_output=True, text=True).stdout
    spin = int(re.search(r"(\w+) T spin", symbols)[1], 16)
    (tmp_path / "file").write_bytes(b"gmon" + struct.pack(
        "<I12xBQQII15scH", 1, 0, spin, spin + 4, 1, 100, b"seconds", b"s", 1))
    assert "spin" in capped("report", "file", "--executable", "program", cwd=tmp_path).stdout


@pytest.mark.parametrize("text", [b"f;" * (TOO_DEEP - 3) + b"g 1\n", b"x" * MIB + b" 1\n"],
                         ids=["the deepest stack", "a long name"])
def test_what_packs_to_nothing_opens_again_once_it_is_saved(tmp_path, text):
    (tmp_path / "file").write_bytes(text)
    capped("export", "file", "-o", "saved.opflame", cwd=tmp_path)
    rows = json.loads(capped("report", tmp_path / "saved.opflame", "--format=json").stdout)["rows"]
    assert rows == cli_json("report", tmp_path / "file")["rows"]
    assert max(len(row["name"].encode()) for row in rows) in (1, 64 * 1024)


@pytest.mark.parametrize("seed", range(14))
def test_numbers_at_the_ends_of_their_ranges_give_finite_figures(tmp_path, seed):
    (tmp_path / "file").write_bytes(extreme_capture(seed))
    for command in ("info", "report --callers", "report --split cpu", "annotate",
                    "diff file", "export --format svg"):
        result = cli(*command.split(), "file", cwd=tmp_path, status=None)
        assert result.returncode == 0 or command == "annotate"
        assert not re.findall(r".{0,40}\b(?:nan|inf)\b", result.stdout + result.stderr), command


def test_a_negative_weight_is_damage(tmp_path):
    (tmp_path / "file").write_bytes(captures.capture(
        *ONE_FRAME, captures.samples(0, (0, -1, None, None, 1, None, 0))))
    assert "damaged" in warning_codes(tmp_path / "file")


def test_the_manual_names_every_limit():
    header = (SOURCE / "engine/base/limits.h").read_text()
    manual = (SOURCE / "docs/limits.md").read_text()
    listed = re.findall(r"`([A-Z_]+)` \|$", manual, re.M)
    assert set(listed) == set(re.findall(r"define OPF_MAX_(\w+)", header))
