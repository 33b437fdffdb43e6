"""opflame-cli annotate, on real recordings."""

import os
import platform
import re
import shutil
import subprocess

import pytest

from support.programs import (WORKLOADS, cli, cli_json, compile_program, folded, need, record,
                              sampled)
from support.sources import HOT_LINE, marked_line, record_split, record_split_without_source

CALL_LINE = marked_line("split.c", "x = mix(x)")
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it expects x86-64 code")


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return record_split(tmp_path_factory.mktemp("split"))


@pytest.fixture(scope="module")
def sourceless(tmp_path_factory):
    return record_split_without_source(tmp_path_factory.mktemp("gone") / "tree" / "src")


def split_file(*arguments):
    files = cli_json("annotate", *arguments)["files"]
    return next(file for file in files if file["path"].endswith("split.c"))


def lines_of(file):
    return {line["line"]: line for line in file["lines"]}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_hot_line_has_most_of_the_cost(workload, tmp_path, compiler):
    capture = record(tmp_path / "c", "--no-kernel", "-F", 4000,
                     workload("split.c", compiler=compiler), 200)
    lines = lines_of(cli_json("annotate", capture)["files"][0])
    whole = sum(weight for _, weight in sampled(folded(capture)))
    assert "HOT" in lines[HOT_LINE]["text"]
    assert lines[HOT_LINE]["self"] >= 0.85 * whole
    assert lines[CALL_LINE]["total"] >= lines[HOT_LINE]["total"]
    assert lines[CALL_LINE]["self"] < 0.15 * whole


@pytest.mark.real_time
def test_lines_agree_with_the_report_under_a_filter(capture):
    options = ["--time", "0.02-0.08"]
    rows = cli_json("report", capture, "--by", "line", *options)["rows"]
    reported = {int(row["name"].rsplit(":")[1]): (row["self"], row["total"])
                for row in rows if "split.c:" in row["name"]}
    lines = lines_of(split_file(capture, *options))
    assert {number: (line["self"], line["total"]) for number, line in lines.items()} == reported
    assert 0 < lines[HOT_LINE]["self"] < lines_of(split_file(capture))[HOT_LINE]["self"]


def test_text_has_excerpts_or_whole_files(capture):
    excerpts = cli("annotate", capture).stdout
    assert re.search(rf"^ +[\d.]+% +[\d.]+% +{HOT_LINE} .*HOT", excerpts, re.M)
    assert "#include <stdint.h>" not in excerpts
    whole = cli("annotate", capture, "--source").stdout
    assert all(line in whole for line in (WORKLOADS / "split.c").read_text().splitlines())


def test_choosing_functions_and_files(capture):
    spin = lines_of(split_file(capture, "--function", "spin"))
    assert {HOT_LINE, CALL_LINE} <= spin.keys() and max(spin) <= CALL_LINE + 2
    assert len(split_file(capture, "--include-symbols", "half, thi*")["lines"]) == 2
    assert HOT_LINE not in lines_of(split_file(capture, "--exclude-symbols", "spin"))
    assert cli_json("annotate", capture, "--include-file", "*.rs")["files"] == []
    others = cli_json("annotate", capture, "--exclude-file", "split.c")["files"]
    assert not any(file["path"].endswith("split.c") for file in others)
    assert len(cli_json("annotate", capture, "--threshold", "50%")["files"]) == 1
    assert "no function “spun”" in cli("annotate", capture, "-f", "spun", status=1).stderr


def test_each_event_has_its_costs(workload, tmp_path):
    capture = record(tmp_path / "c", "-e", "cpu-clock,task-clock", workload("split.c"), 40)
    events = lines_of(split_file(capture))[HOT_LINE]["events"]
    assert [event["name"] for event in events] == ["cpu-clock", "task-clock"]
    alone = lines_of(split_file(capture, "--event", "task-clock"))[HOT_LINE]
    assert alone["self"] == events[1]["self"] > 0


def test_assembly_agrees_with_objdump(capture):
    need("objdump")
    result = cli_json("annotate", capture, "--assembly", "--function", "mix")
    (spin,) = result["functions"]
    dump = subprocess.check_output(
        ["objdump", "--disassemble=spin", "--no-show-raw-insn", capture.with_suffix("")], text=True)
    addresses = [int(row["address"], 16) for row in spin["instructions"]]
    assert addresses == [int(found, 16) for found in re.findall(r"^ +(\w+):\t", dump, re.M)]
    assert sum(row["self"] for row in spin["instructions"]) == spin["self"] > result["weight"] / 2
    assert max(spin["instructions"], key=lambda row: row["self"])["line"] == HOT_LINE
    assert any(int(row.get("jumps_to", "0"), 16) in addresses for row in spin["instructions"])


def test_a_call_is_named_and_has_its_callee_s_total(capture):
    result = cli_json("annotate", capture, "--assembly", "--function", "half")
    (call,) = [row for row in result["functions"][0]["instructions"] if "calls" in row]
    assert call["calls"] == "spin" and call["total"] > 0.3 * result["weight"] > call["self"]


@on_x86
def test_syntax_arrows_and_source_among_the_assembly(capture):
    intel = cli("annotate", capture, "--assembly", "--source").stdout
    assert f"split.c:{HOT_LINE}  return" in intel and "+>" in intel and "%r" not in intel
    assert "%r" in cli("annotate", capture, "--assembly", "--syntax", "att").stdout


def test_source_and_code_outlive_their_files(tmp_path):
    capture = shutil.move(record_split(tmp_path / "build"), tmp_path)
    shutil.rmtree(tmp_path / "build")
    file = split_file(capture)
    assert "HOT" in lines_of(file)[HOT_LINE]["text"] and file["local_path"] is None
    assert cli_json("annotate", capture, "--assembly")["functions"][0]["instructions"]


def test_without_debug_information_there_is_assembly(tmp_path):
    capture = record_split(tmp_path, "-g0")
    assert "with -g" in cli("annotate", capture, "--function", "spin").stderr
    assert cli_json("annotate", capture, "--assembly")["functions"][0]["instructions"]


def test_a_library_s_code_is_read_from_the_disk(tmp_path):
    source = tmp_path / "roll.c"
    source.write_text("#include <stdlib.h>\nint main() { for (int i = 9e6; i--;) rand(); }\n")
    capture = record(tmp_path / "c", compile_program(source, tmp_path / "roll"))
    functions = cli_json("annotate", capture, "--assembly")["functions"]
    in_libc = next(function for function in functions if function["module"].startswith("libc"))
    assert sum(row["self"] for row in in_libc["instructions"]) == in_libc["self"] > 0


def test_finding_moved_source(sourceless, tmp_path):
    assert "was not found" in split_file(sourceless)["problem"]
    tree = sourceless.parents[1]
    (tmp_path / "src").mkdir()
    moved = shutil.copy(WORKLOADS / "split.c", tmp_path / "src")
    for options in (["--source-dir", tmp_path], ["--search-dirs", f"/nowhere,{tmp_path}/src"],
                    ["--search-dirs", tmp_path, "--base-dirs", tree],
                    ["--source-map", f"{tree}={tmp_path}"]):
        assert split_file(sourceless, *options)["local_path"] == moved


def test_source_that_changed_after_the_build_is_flagged(capture, tmp_path):
    def edit(source, program):
        os.utime(source, (0, program.stat().st_mtime + 60))

    changed = record_split(tmp_path, prepare=edit)
    assert split_file(changed)["changed"] and not split_file(capture)["changed"]
    assert "newer than the program" in cli("annotate", changed).stderr


@pytest.mark.parametrize("encoding, end", [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_any_usual_file_reads_as_a_clean_one(sourceless, tmp_path, encoding, end):
    def annotate(encoding, end):
        text = (WORKLOADS / "split.c").read_text().replace("HOT */", "é\t\033[2J" + "x" * 9000)
        (tmp_path / "split.c").write_text(text, encoding, newline=end)
        return cli("annotate", sourceless, "--source", "--source-dir", tmp_path).stdout

    clean = annotate("utf-8", "\n")
    assert annotate(encoding, end) == clean
    assert re.search(r"é +\\x1b\[2Jx{9000}\n", clean)


def test_a_fifo_in_place_of_source_is_not_opened(tmp_path):
    capture = record_split_without_source(tmp_path)
    os.mkfifo(tmp_path / "split.c")
    assert "regular file" in split_file(capture)["problem"]


def test_output_dir_holds_everything_that_is_written(tmp_path):
    build, out = tmp_path / "build", tmp_path / "deep" / "out"
    capture = record_split_without_source(build, f"-fdebug-prefix-map={build}=/../../away")
    shutil.copy(WORKLOADS / "split.c", build)
    options = [capture, "--source-dir", build, "--include-file", "split.c", "--output-dir", out]
    before = set(tmp_path.rglob("*"))
    cli("annotate", *options)
    written = out / "away" / "split.c.annotated"
    assert {path for path in set(tmp_path.rglob("*")) - before if path.is_file()} == {written}
    assert "HOT" in written.read_text()

    written.unlink()
    os.mkfifo(written)
    assert "in the way" in cli("annotate", *options, status=1).stderr
    shutil.rmtree(written.parent)
    written.parent.symlink_to(build)
    assert "in the way" in cli("annotate", *options, status=1).stderr
    assert not list(build.glob("*.annotated"))


@pytest.mark.parametrize("options", [
    ["--format", "csv"], ["--syntax", "arm"], ["--threshold", "much"], ["--source-map", "a"],
    ["--base-dirs", "/a"], ["--output-dir", "x", "--assembly"],
])
def test_wrong_usage_names_the_option(capture, options):
    assert options[0] in cli("annotate", capture, *options, status=2).stderr
