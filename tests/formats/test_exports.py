import json
import re
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from formats.views import events, rows, stacks, write
from support.programs import cli, cli_json, need, record

FORMATS = ["opflame", "folded", "svg", "time-chart", "pprof", "speedscope", "firefox",
           "callgrind", "gmon", "html"]


def callgrind_annotate(path, *options):
    """The total, and the cost of each function."""
    need("callgrind_annotate")
    result = subprocess.run(["callgrind_annotate", "--threshold=100", "--auto=no", *options, path],
                            capture_output=True, text=True, check=True, cwd="/")
    assert not result.stderr
    costs = {}
    for cost, name in re.findall(r"^ *([\d,]+) \(.*?%\) +(?:\S*?:)?(.*?)(?: \[.*\])?$",
                                 result.stdout, re.M):
        costs[name] = costs.get(name, 0) + int(cost.replace(",", ""))
    return costs.pop("PROGRAM TOTALS"), costs


def test_callgrind_annotate_reads_an_export_with_the_same_figures(tmp_path, split_capture):
    cli("export", split_capture, "--format", "callgrind", "-o", tmp_path / "out")
    table = rows(split_capture)
    total, own = callgrind_annotate(tmp_path / "out")
    assert total == sum(own.values()) == cli_json("report", split_capture)["weight"]
    # A function without a sample of its own is not listed.
    for name in ("mix", "spin", "half"):
        assert own.get(name, 0) == table[name]["self"]
    inclusive = callgrind_annotate(tmp_path / "out", "--inclusive=yes")[1]
    for name in ("main", "half", "third", "spin"):
        assert inclusive[name] == table[name]["total"]


def test_callgrind_counts_recursion_once_and_keeps_the_total_of_fractions(tmp_path):
    path = write(tmp_path, "main;a;b;a;c 10\nmain;a 4.5\nmain;d 0.4\nmain;e 0.4\nmain;f 0.7\n")
    cli("export", path, "--format", "callgrind", "-o", tmp_path / "out")
    assert callgrind_annotate(tmp_path / "out")[0] == 16
    inclusive = callgrind_annotate(tmp_path / "out", "--inclusive=yes")[1]
    assert (inclusive["a"], inclusive["b"]) == (15, 10)


@pytest.mark.parametrize("options", [
    [], ["--time", "0.03-0.25"], ["--focus", "half"], ["--drop", "half"], ["--no-inline"],
    ["--merge", "spin"], ["--own-code", "--collapse-recursion"], ["--no-source"]], ids=" ".join)
def test_a_capture_holds_what_the_filter_lets_pass(tmp_path, split_capture, options):
    path = tmp_path / "part.opflame"
    cli("export", split_capture, "-o", path, *options)
    options = [option for option in options if option != "--no-source"]
    assert stacks(path) == stacks(split_capture, *options) != {}
    assert rows(path, "--by", "line") == rows(split_capture, "--by", "line", *options)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_capture_can_leave_out_source_and_other_processes(tmp_path, workload):
    program = workload("split.c", "-DFOR_A_CAPTURE_WITHOUT_SOURCE")
    capture = record(tmp_path / "both.opflame", "-e", "cpu-clock,page-faults/period=1/", "sh", "-c",
                     f"{program} 20; ls secret-name; true")
    program.with_suffix(".c").unlink()
    pid = rows(capture, "--by", "process")["split"]["pid"]
    cli("export", capture, "--pid", pid, "-o", tmp_path / "with.opflame")
    cli("export", capture, "--no-source", "-e", "cpu-clock", "-o", tmp_path / "without.opflame")
    assert "HOT" in cli("annotate", tmp_path / "with.opflame").stdout
    assert "HOT" not in cli("annotate", tmp_path / "without.opflame", status=None).stdout
    assert list(rows(tmp_path / "with.opflame", "--by", "process", "-e",
                     "page-faults")) == ["split"]
    assert not events(tmp_path / "without.opflame").get("page-faults", {}).get("samples")


def test_names_stay_text(tmp_path):
    names = ["</text><script>alert(1)</script>", "a;b\nc 5", "]]>&amp;\x1b[2J", "(1) \"'", "\uffff"]
    path = write(tmp_path, json.dumps({
        "shared": {"frames": [{"name": name, "file": name} for name in names]},
        "profiles": [{"name": "x;y\n", "samples": [list(range(5))], "weights": [3]}]}))
    text = {name: cli("export", path, "--format", name, "--title", names[0]).stdout
            for name in ("folded", "svg", "speedscope", "callgrind")}
    assert not any("\x1b" in output for output in text.values())
    assert text["folded"].count("\n") == 1 and text["folded"].count(";") == len(names)
    picture = ElementTree.fromstring(text["svg"])
    assert len(picture.findall(".//{*}script")) == 1
    assert picture.find(".//*[@id='title']").text == names[0]
    assert [frame["name"]
            for frame in json.loads(text["speedscope"])["shared"]["frames"]] == names[::-1]
    assert callgrind_annotate(write(tmp_path, text["callgrind"], "out"))[0] == 3


@pytest.mark.parametrize("name", FORMATS)
def test_a_full_disk_is_reported(split_capture, name):
    result = cli("export", split_capture, "--format", name, "-o", "/dev/full", status=1)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "gmon"])
def test_a_filter_that_leaves_nothing_still_gives_a_file(tmp_path, split_capture, name):
    result = cli("export", split_capture, "--format", name, "--pid", 1, "-o", tmp_path / "out")
    assert "No samples match" in result.stderr and (tmp_path / "out").exists()


@pytest.mark.parametrize("options", [[], ["--format", "pdf"], ["-o", "out.pdf"]])
def test_an_unknown_format_gets_the_list(split_capture, options):
    assert "|".join(FORMATS) in cli("export", split_capture, *options, status=2).stderr


@pytest.mark.parametrize("name, start", [
    ("callgrind.out", b"# callgrind"), ("callgrind.out.41", b"# callgrind"),
    ("callgrind.out.svg", b"<?xml"), ("RUN.SVG", b"<?xml"), ("run.gz", b"\x1f\x8b"),
    ("cpu.out.gz", b"\x1f\x8b"), ("run.folded.gz", None), ("run.svg.gz", None), ("run.txt", None)])
def test_a_name_chooses_the_format_that_it_promises_or_none(tmp_path, name, start):
    output = tmp_path / name
    result = cli("export", write(tmp_path, "main;work 1\n"), "-o", output, status=0 if start else 2)
    if start:
        assert output.read_bytes().startswith(start)
    else:
        assert "--format" in result.stderr and not output.exists()
