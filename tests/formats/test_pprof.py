import gzip
import re
import struct
import subprocess

import pytest

from formats.views import events, rows, stacks, warnings, write
from support.programs import cli, cli_json, folded, need, share

GO_PROGRAM = """package main
import ("os"; "runtime"; "runtime/pprof")
var kept [][]byte
//go:noinline
func hoard(n int) { for i := 0; i < n; i++ { kept = append(kept, make([]byte, 4096)) } }
func main() {
  runtime.MemProfileRate = 1
  hoard(100)
  runtime.GC()
  pprof.Lookup("allocs").WriteTo(os.Stdout, 0)
}
"""


def go_pprof(profile, *options):
    """The total, and (flat, cumulative) by function, as Go's own tool sees them."""
    need("go")
    text = subprocess.run(["go", "tool", "pprof", "-top", "-nodefraction=0", *options, profile],
                          capture_output=True, text=True, check=True).stdout
    table = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \(.*inline\))?$", text,
                       re.M)
    return (int(re.search(r"of (\d+)\w* total", text)[1]),
            {name: (int(flat), int(total)) for flat, total, name in table})


def own_table(*arguments):
    """pprof joins functions of one name, such as the _start of the program and of the loader."""
    table = {}
    for row in cli_json("report", *arguments)["rows"]:
        own, total = table.get(row["name"], (0, 0))
        table[row["name"]] = own + row["self"], total + row["total"]
    return table


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def message(*fields):
    return b"".join(varint(number << 3) + varint(value % 2**64) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


def small_profile(*samples):
    strings = [b"", b"space", b"bytes", b"outer", b"_Z5innerv", b"/src/a.cc"]
    return message(
        (1, message((1, 1), (2, 2))), *((6, text) for text in strings),
        (5, message((1, 10), (2, 3), (4, 5))), (5, message((1, 20), (3, 4), (4, 5))),
        (4, message((1, 7), (4, message((1, 20), (2, 12))), (4, message((1, 10), (2, 30))))),
        *((2, message((1, location), (2, value))) for location, value in samples))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_lines_and_inlined_functions_are_read(tmp_path, pack):
    path = write(tmp_path, pack(small_profile((7, 100), (7, 28))))
    assert stacks(path) == {"outer;inner()": 128}
    assert stacks(path, "--no-inline") == {"outer": 128}
    assert rows(path, "--by", "line")["a.cc:12"]["self"] == 128
    assert events(path)["space"]["unit"] == "bytes"


def test_damage_names_its_offset_and_keeps_what_came_before(tmp_path):
    whole = small_profile((7, 100))
    for data in (small_profile((7, 100), (7, 28))[:-1], small_profile((7, 100), (8, 0))):
        path = write(tmp_path, data)
        assert stacks(path) == {"outer;inner()": 100}
        assert f"offset {len(whole)}" in warnings(path)["damaged"]


def test_negative_values_are_not_dropped_silently(tmp_path):
    assert "negative-weights" in warnings(write(tmp_path, small_profile((7, 100), (7, -5))))


def test_a_profile_from_go_has_the_figures_of_its_own_tool(tmp_path):
    need("go")
    source = write(tmp_path, GO_PROGRAM, "hoard.go")
    path = write(tmp_path, subprocess.run(["go", "run", source], capture_output=True,
                                          check=True).stdout)
    total, table = go_pprof(path, "-unit=B")
    report = cli_json("report", path)
    assert (report["event"], report["weight"]) == ("alloc_space", total)
    assert own_table(path)["main.hoard"] == table["main.hoard"]
    assert set(events(path)) == {"alloc_objects", "alloc_space", "inuse_objects", "inuse_space"}


@pytest.mark.parametrize("options",
                         [[], ["--no-inline"], ["--focus", "third"], ["--merge", "spin"]])
def test_go_reads_an_export_with_the_same_figures(tmp_path, split_capture, options):
    path = tmp_path / "split.pb.gz"
    cli("export", split_capture, "-o", path, *options)
    total, table = go_pprof(path, "-unit=ns")
    assert total == cli_json("report", split_capture, *options)["weight"]
    assert table == own_table(split_capture, *options)
    assert stacks(path) == stacks(split_capture, *options)


def gperftools_profile(program, word, records):
    """Where the program would be if it were not position-independent."""
    symbols = subprocess.run(["nm", program], capture_output=True, text=True, check=True).stdout
    at = {name: int(address, 16) for address, name in re.findall(r"^(\w+) T (\w+)$", symbols, re.M)}
    words = [0, 3, 0, 10000, 0]
    for count, names in records:
        words += [count, len(names), *(0x10000000 + at[name] + 1 for name in names)]
    words += [0, 1, 0]
    maps = f"10001000-10002000 r-xp 00001000 00:00 {program.stat().st_ino}    {program}\n"
    return struct.pack(word[0] + word[1] * len(words), *words) + maps.encode()


@pytest.mark.parametrize("word", ["<Q", ">Q", "<I", ">I"])
def test_gperftools_profiles_are_named_from_their_program(tmp_path, split, word):
    records = [(3, ["spin", "half", "run"]), (1, ["spin", "spin", "fifth", "run"])]
    path = write(tmp_path, gperftools_profile(split, word, records))
    assert stacks(path, "--no-inline") == {"split;run;half;spin": 3e7, "split;run;fifth;spin": 1e7}
    assert events(path)["samples"]["weight"] == 4


def test_gperftools_profiles_from_elsewhere_need_to_be_told_their_program(tmp_path, split):
    data = gperftools_profile(split, "<Q", [(3, ["spin", "half"])])
    path = write(tmp_path, data.replace(b" %d " % split.stat().st_ino, b" 1 "))
    assert stacks(path) == {"split;[split];[split]": 3e7}
    assert share(folded(path, "--executable", split), lambda frames: "half" in frames) == 1


def test_the_real_gperftools(tmp_path, workload):
    libraries = subprocess.run(["gcc", "-print-file-name=libprofiler.so.0"], capture_output=True,
                               text=True).stdout.strip()
    if "/" not in libraries:
        pytest.skip("gperftools' libprofiler is not installed")
    program, path = workload("split.c"), tmp_path / "cpu.prof"
    subprocess.run([program, "60"], check=True, capture_output=True,
                   env={"LD_PRELOAD": libraries, "CPUPROFILE": str(path)})
    assert share(folded(path), lambda frames: "main" in frames and "spin" in frames) > 0.8
    assert events(path)["cpu"]["weight"] == go_pprof(path, "-unit=ns")[0]
