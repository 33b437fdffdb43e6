"""Names stay text in everything that is written, whatever they hold and whatever the locale."""

import csv
import gzip
import json
import os
import re
import shutil
from xml.etree import ElementTree

import pytest

from support.hostile import NAMES, comma_locale, write_capture
from support.programs import WORKLOADS, cli, compile_program, record

CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e]")
REPORTS = [f"report --by {key}" for key in "function module line process thread cpu".split()] + [
    "report --callers", "report --split thread", "report --split module --all-events", "diff"]
OTHERS = ["info", "annotate --source --assembly"]
FOR_PROGRAMS = [
    *(f"{command} --format {kind}" for command in REPORTS for kind in ("csv", "json")),
    *(f"{command} --format json" for command in OTHERS), "diff --format svg",
    *(f"export --format {kind}"
      for kind in ("folded", "svg", "speedscope", "firefox", "callgrind")),
]


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return write_capture(tmp_path_factory.mktemp("hostile"))


def run(command, capture, **options):
    """The output, once it and the warnings have proved to be UTF-8 without control characters."""
    files = [capture] * (1 + command.startswith("diff"))
    result = cli(*command.split(), *files, encoding=None, **options)
    text = result.stdout.decode()
    tabs_are_layout = command.startswith("annotate")
    lines = text.replace("\r\n", "\n") if "csv" in command else text
    assert not CONTROLS.search(lines.replace("\t", "") if tabs_are_layout else lines)
    assert not CONTROLS.search(result.stderr.decode())
    assert not re.search("^injected", text + result.stderr.decode(), re.M)
    return text


@pytest.mark.parametrize("command", [*REPORTS, *OTHERS, "export --format callgrind"])
def test_text_has_no_control_character_and_no_forged_line(capture, command):
    assert run(command, capture)


@pytest.mark.parametrize("command", REPORTS)
def test_csv_keeps_its_columns_and_has_no_formula(capture, command):
    rows = list(csv.reader(run(f"{command} --format csv", capture).splitlines(), strict=True))
    assert len(rows) > 1 and len({len(row) for row in rows}) == 1
    assert not [cell for row in rows for cell in row if re.match(r" *([=+@]|-\D)", cell)]


@pytest.mark.parametrize("command", [*REPORTS, *OTHERS])
def test_json_parses(capture, command):
    assert json.loads(run(f"{command} --format json", capture))


def test_json_and_pprof_keep_the_names(capture):
    wanted = {name.decode(errors="replace") for name in NAMES}
    for key in ("function", "thread"):
        rows = json.loads(run(f"report --by {key} --format json", capture))["rows"]
        assert wanted <= {row["name"] for row in rows}
    frames = json.loads(run("export --format speedscope", capture))["shared"]["frames"]
    assert wanted <= {frame["name"] for frame in frames}
    # Protocol buffers allow only UTF-8 in a string.
    pprof = gzip.decompress(cli("export", capture, "--format", "pprof", encoding=None).stdout)
    assert b"caf\xef\xbf\xbd" in pprof and b"caf\xe9" not in pprof


@pytest.mark.parametrize("command", ["export", "export --inverted --split thread", "diff"])
def test_svg_gains_no_element_or_attribute(capture, command):
    elements = list(ElementTree.fromstring(run(f"{command} --format svg", capture)).iter())
    assert sum(element.tag.endswith("script") for element in elements) == 1
    assert not [e for e in elements if e.tag.endswith("}b") or "onload" in e.attrib]
    assert any("<script>" in "".join([*e.attrib.values(), e.text or ""]) for e in elements)


def test_folded_stacks_keep_their_frames_and_read_back(capture):
    text = run("export --format folded", capture)
    assert [line.count(";") for line in text.splitlines()] == [2] * len(NAMES)
    assert cli("export", "-", "--format", "folded", input=text).stdout == text


@pytest.mark.parametrize("option", ["--include-file", "--exclude-file", "--function"])
@pytest.mark.parametrize("pattern", [b"*a*\xf0", b"*c*.c"])
def test_patterns_take_any_bytes(tmp_path, option, pattern):
    (tmp_path / "file").write_bytes(b"a 1 1.5: 1 e:\n\t1 f (/\xf0)\n  /\xf0:1\n\n")
    result = cli("annotate", tmp_path / "file", option, os.fsdecode(pattern), status=None)
    assert result.returncode in (0, 1)


def test_errors_quote_a_hostile_path_harmlessly(tmp_path):
    for name in NAMES:
        said = cli("info", os.fsdecode(bytes(tmp_path) + b"/" + name), status=1).stderr
        assert not CONTROLS.search(said) and said.count("\n") == 1


def test_a_recorded_program_with_a_hostile_name(tmp_path):
    name = os.fsdecode(b"=\x1b[2J<b>\xe9;\ninjected")
    source = shutil.copy(WORKLOADS / "split.c", tmp_path / f"{name}.c")
    program = compile_program(source, tmp_path / name)
    said = cli("record", "-o", tmp_path / "c", program, 30).stderr
    said += cli("stat", "--per-thread", program, 1).stderr
    assert not CONTROLS.search(said) and "\ninjected" not in said
    for command in ("info", "report --by line", "report --by thread", "annotate"):
        assert "\\x1b[2J" in run(command, tmp_path / "c")


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    return {**os.environ, **comma_locale(tmp_path_factory.mktemp("locale"))}


def test_people_get_the_decimal_comma(capture, german):
    assert re.search(r"\d,\d ?%", run("report", capture, env=german))


@pytest.mark.parametrize("command", FOR_PROGRAMS)
def test_programs_get_the_same_numbers_under_a_decimal_comma(capture, german, command):
    def numbers(text):
        """Sentences and labels are for people."""
        if "svg" in command:
            return [{key: value for key, value in element.attrib.items() if "-" not in key}
                    for element in ElementTree.fromstring(text).iter()]
        return re.sub(r'"(message|remedy)": "([^"\\]|\\.)*"', "", text)

    assert numbers(run(command, capture, env=german)) == numbers(run(command, capture))


def test_fractions_are_read_and_counted_under_a_decimal_comma(tmp_path, german):
    assert cli("export", "-", "--format", "folded", input="a;b 1.5\n", env=german).stdout == (
        "a;b 1.5\n")
    capture = record(tmp_path / "c", "--duration", "0.25", "sleep", 100, env=german)
    assert re.search(r"Elapsed +(\d{3} ms|\d,\d\d s)", run("info", capture, env=german))
    cli("stat", "-r", 3, "--format", "csv", "-o", tmp_path / "stat", "true", env=german)
    assert len({len(row) for row in csv.reader((tmp_path / "stat").open())}) == 1
    cli("stat", "-r", 3, "--format", "json", "-o", tmp_path / "stat", "true", env=german)
    assert json.loads((tmp_path / "stat").read_text())["runs"] == 3
