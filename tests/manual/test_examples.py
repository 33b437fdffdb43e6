"""Tries the commands and the program that the pages show."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from support.pages import DOCS, ORIGINALS, SOURCE, Page, short_name
from support.programs import (BUILD, WINDOW, cli, cli_json, code_finding, compile_program, need,
                              record)

# What an example needs that a test cannot give it: another process, the whole machine, a password,
# a terminal, a runtime, a boot, another machine or a file from elsewhere. Other tests cover each.
NOT_RUNNABLE = re.compile(
    r"(?<!\S)(-p|--pid|-a|--system-wide|--kernel|--host|top|java|node|-|sched\S+)(?!\S)"
    r"|\b[A-Z]{3,}\b(?![_:])|\.data|gmon\.\d|report gmon|orders|\bboot\b|[*%…]")
# A sentence may name a subcommand that needs more arguments, or one of its options.
FRAGMENT = re.compile(r"(record|stat|diff|export|merge)( -\S+)?")
PROGRAM = """
__attribute__((noinline)) void spin(void) { for (volatile long i = 0; i < 50000000; i++); }
int main(void) { spin(); return 0; }
"""


def commands_in(path):
    """The arguments of each opflame-cli command, up to a comment, a pipe or an explanation."""
    page = Page(path)
    lines = "\n".join(page.listings + page.inline_code)
    found = re.findall(r"(?:^|[$|] |mpirun .*)opflame-cli ([a-z].*?)(?:  .*| [#|>].*)?$", lines,
                       re.MULTILINE)
    return list(dict.fromkeys(found))


@functools.cache
def takes(subcommand, option):
    # The option may take the first --help for its value. Either way nothing is run.
    return "Unknown option" not in cli(subcommand, option, "--help", "--help", status=None).stderr


def test_a_made_up_option_is_noticed():
    assert takes("record", "--duration") and not takes("record", "--made-up")


@pytest.mark.parametrize("path", filter(commands_in, ORIGINALS), ids=short_name)
def test_commands_have_real_options(path):
    for command in commands_in(path):
        subcommand, *words = shlex.split(command)
        cli(subcommand, "--help")
        for word in words:
            if word in ("--", "java", "node") or word.startswith("./"):
                break
            assert not re.match(r"--?[a-zA-Z]", word) or takes(subcommand, word), command


@pytest.mark.parametrize("page, subcommand", [
    ("recording.md", "record"),
    ("counting.md", "stat"),
    ("command-line.md", "report"),
    ("annotation.md", "annotate"),
])
def test_tables_of_options_have_real_options(page, subcommand):
    rows = re.findall(r"^\| (`-.*?) \|", (DOCS / page).read_text(), re.MULTILINE)
    options = re.findall(r"`(--?[\w-]+)", " ".join(rows))
    assert options
    assert not [name for name in options if not takes(subcommand, name)]


@pytest.fixture(scope="module")
def examples_folder(tmp_path_factory):
    """Has the program and the profiles that the examples speak of."""
    folder = tmp_path_factory.mktemp("examples")
    (folder / "myprog.c").write_text(PROGRAM)
    compile_program(folder / "myprog.c", folder / "myprog")
    (folder / "slow.py").write_text("sum(range(1000000))\n")
    run = record(folder / "run.opflame", "--off-cpu", "./myprog", cwd=folder)
    record(folder / "heap.opflame", "--allocations", "sort", "myprog.c", cwd=folder)
    (folder / "oprofile_data").mkdir()
    for name in ("before.opflame", "after.opflame", "oprofile_data/current.opflame"):
        shutil.copy(run, folder / name)
    return folder


@pytest.mark.parametrize("command", sorted({
    command for path in ORIGINALS if path.parent == DOCS or path.name == "README.md"
    for command in commands_in(path)
    if not NOT_RUNNABLE.search(command) and not FRAGMENT.fullmatch(command)}))
def test_an_example_runs(command, examples_folder, tmp_path):
    shutil.copytree(examples_folder, tmp_path, dirs_exist_ok=True)
    result = cli(*shlex.split(command), cwd=tmp_path, status=None)
    if result.returncode and "CPU_CLK_UNHALTED" in command and "hardware" in result.stderr:
        pytest.skip("this machine has no hardware counters")
    assert result.returncode == 0, result.stderr


def test_the_first_profile_goes_as_told(tmp_path):
    need("gcc")
    page = Page(DOCS / "first-profile.md")
    source, commands = page.listings
    slow, quick = (code for code in page.inline_code if code.startswith("d "))
    for name, text in (("before", source), ("after", source.replace(slow, quick))):
        (tmp_path / "primes.c").write_text(text)
        subprocess.run(shlex.split(commands.splitlines()[0]), cwd=tmp_path, check=True)
        answer = cli("record", "-o", name, "./primes", cwd=tmp_path).stdout.strip()
        assert f"the answer is still {answer}." in (DOCS / "first-profile.md").read_text()

    finding = code_finding(tmp_path / "before")
    assert (finding["function"], os.path.basename(finding["file"])) == ("is_prime", "primes.c")
    change = cli_json("diff", tmp_path / "before", tmp_path / "after")
    assert change["weight_after"] < change["weight_before"] / 10


def test_the_examples_for_contributors_compile(tmp_path):
    if not WINDOW.exists():
        pytest.skip("the window was not built")
    names = ["formats/tally/tally.h", "read.c", "write.c", "views/hottest/hottest-view.h", "view.c"]
    listings = [text for text in Page(SOURCE / "CONTRIBUTING.md").listings if "#include" in text]
    for name, text in zip(names, listings, strict=True):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    model = next(entry for entry in json.loads((BUILD / "compile_commands.json").read_text())
                 if entry["file"].endswith("gui/app/workspace.c"))
    flags = [word for word in shlex.split(model["command"]) if word.startswith(("-I", "-D", "-W"))]
    subprocess.run(["cc", "-fsyntax-only", "-Werror", *flags, f"-I{tmp_path}",
                    *tmp_path.glob("*.c")], cwd=BUILD, check=True)
