import os
import re
import shutil
import subprocess

import pytest

from formats.views import events, refusal, rows, warnings, write
from support.programs import cli, cli_json, compile_program, folded, need, share

PROGRAM = """
#define KEEP __attribute__((noinline, noipa, aligned(32)))
volatile unsigned long sink;
KEEP void work(void) { for (int i = 0; i < 300000; i++) sink += i; }
KEEP void often(void) { for (int i = 0; i < 3; i++) work(); }
KEEP void seldom(void) { work(); }
KEEP int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
KEEP int odd(int n);
KEEP int even(int n) { return n ? odd(n - 1) + 1 : 0; }
KEEP int odd(int n) { return n ? even(n - 1) + 1 : 0; }
int main(void) { for (int i = 0; i < 100; i++) often(), seldom(); sink = fib(12) + even(9); }
"""


def gprof(program, *files):
    """(seconds, calls) by function in gprof's flat profile."""
    need("gprof")
    text = subprocess.run(["gprof", "-b", "-p", program, *files], capture_output=True, text=True,
                          check=True).stdout
    table = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) +(?:(\d+) +\S+ +\S+ +)?(\S+)$", text, re.M)
    return {name: (float(seconds), int(calls or 0)) for seconds, calls, name in table}


def run(folder, *flags):
    program = compile_program(write(folder, PROGRAM, "app.c"), folder / "app", "-pg", "-O1", *flags)
    subprocess.run([program], cwd=folder, check=True)
    return program, folder / "gmon.out"


def assert_agrees(table, reference):
    assert {name: row["calls"] for name, row in table.items() if row.get("calls")} == \
        {name: calls for name, (_, calls) in reference.items() if calls}
    assert table["work"]["self"] / 1e9 == pytest.approx(reference["work"][0], abs=0.011)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return run(tmp_path_factory.mktemp("gmon"))


@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie"], ["-m32"], ["-O0"]], ids=" ".join)
def test_calls_and_time_are_gprofs(tmp_path, flags):
    program, path = run(tmp_path, *flags)
    table = rows(path, "--executable", program)
    assert_agrees(table, gprof(program, path))
    assert (table["work"]["calls"], table["fib"]["calls"], table["odd"]["calls"]) == (400, 1, 5)
    assert "wrong-executable" not in warnings(path)


def test_the_tree_is_an_estimate_from_the_calls_and_says_so(recorded):
    _, path = recorded
    table = rows(path)
    assert table["often"]["total"] - table["often"]["self"] == 0.75 * table["work"]["self"]
    assert share(folded(path), lambda frames: frames[:2] == ["app", "main"]) > 0.9
    assert "estimate" in warnings(path)


def test_several_files_are_summed(tmp_path, recorded):
    program, first = recorded
    subprocess.run([program], cwd=tmp_path, check=True)
    table = rows(program, first, tmp_path / "gmon.out")
    assert_agrees(table, gprof(program, first, tmp_path / "gmon.out"))
    assert table["work"]["calls"] == 800


def test_a_missing_or_wrong_program_is_pointed_out(tmp_path, recorded, split):
    program, original = recorded
    path = shutil.copy(original, tmp_path)
    assert "--executable" in refusal(path, status=2)
    assert "wrong-executable" in warnings(path, "--executable", split)
    for name in ("one", "two"):
        shutil.copy(program, tmp_path / name)
    assert "Several programs" in refusal(path, status=2)


def test_a_cut_file_keeps_its_histogram(tmp_path, recorded):
    program, original = recorded
    path = write(tmp_path, original.read_bytes()[:-5])
    assert f"offset {os.path.getsize(original) - 21}" in warnings(path, "--executable",
                                                                  program)["damaged"]
    assert events(path, "--executable", program) == events(original)


def test_an_export_keeps_exact_calls(tmp_path, recorded):
    program, path = recorded
    cli("export", path, "--format", "gmon", "-o", tmp_path / "copy")
    assert_agrees(rows(path), gprof(program, tmp_path / "copy"))


def test_gprof_reads_an_export_with_the_same_total(tmp_path, split, split_capture):
    path = tmp_path / "gmon.out"
    cli("export", split_capture, "-o", path, "--focus", "main")
    reference = gprof(split, path)
    total = cli_json("report", split_capture, "--focus", "main")["weight"]
    assert sum(seconds for seconds, _ in reference.values()) == pytest.approx(total / 1e9,
                                                                              abs=0.011)
    assert reference["half"][1] / reference["spin"][1] == pytest.approx(0.5, abs=0.1)
    again = cli_json("report", path, "--executable", split)["weight"]
    assert again == pytest.approx(total, abs=1e6)


def test_a_profile_without_addresses_is_refused_and_nothing_is_written(tmp_path):
    result = cli("export", write(tmp_path, "a;b 1\n"), "-o", tmp_path / "gmon.out", status=1)
    assert "addresses" in result.stderr and not (tmp_path / "gmon.out").exists()


def test_a_bad_histogram_leaves_the_calls(tmp_path, recorded):
    program, original = recorded
    data, rate_at = original.read_bytes(), 20 + 1 + 8 + 8 + 4
    path = write(tmp_path, data[:rate_at] + bytes(4) + data[rate_at + 4:])
    assert "offset 20" in warnings(path, "--executable", program)["damaged"]
    assert rows(path, "--executable", program)["work"]["calls"] == 400
