"""A token is planted in command lines, and looked for in the bytes of everything that is saved."""

import gzip
import random
import shlex
import subprocess
import sys

import pytest

from formats.perf_files import KERNEL, PerfFile
from formats.test_pprof import varint
from formats.views import write
from support import captures
from support.desktop import wait_for
from support.programs import SOURCE, cli, cli_json, record

TOKEN = "hunter2Zq"
OLD_CAPTURE = SOURCE / "tests/capture/fixtures/format-1.opflame"
FORMATS = ["opflame", "folded", "svg", "time-chart", "pprof", "speedscope", "firefox",
           "callgrind", "gmon", "html"]


def holds_token(path):
    data = path.read_bytes()
    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    if path.read_bytes()[:8] == OLD_CAPTURE.read_bytes()[:8]:
        data += b"".join(content for _, content in captures.chunks(data))
    return TOKEN.encode() in data


def commands(profile):
    return cli_json("info", profile)["commands"]


def shared(tmp_path, line):
    """What is left of another tool's command line in a copy."""
    path = write(tmp_path, f"# cmdline : {line}\napp 1 1.000000: cycles:\n\t10 f (/opt/app)\n")
    cli("export", path, "-o", tmp_path / "copy.opflame")
    return commands(tmp_path / "copy.opflame")[0]


@pytest.mark.parametrize("line, left", [
    ("app --password=X --verbose", "app --password=… --verbose"),
    ("app -pX -u X -v", "app -p… -u … -v"),
    ("sh -c 'app /etc X'", "sh -c …"),
    ("curl https://me:X@example.org/ /etc/passwd", "curl … /etc/passwd"),
    ("env TOKEN=X OTHER=X ./app", "env … ./app"),
    ("TOKEN=X app", "…"),
    ("app --pin -1234 --offset -0.5", "app --pin … --offset …"),
    ("app --password --swordfish -p -x --name --Xy9", "app --password … -p … --name …"),
    ("app - -- --swordfish /etc", "app - -- … /etc"),
    ("app --config=/etc/passwd", "app --config=…"),
    ("'postgres: alice X' --flag", "postgres …"),
    ("app 'X is not closed", "app …"),
])
def test_only_the_harmless_part_is_shared(tmp_path, line, left):
    assert shared(tmp_path, line) == left


def test_no_way_of_passing_a_token_lets_it_through(tmp_path):
    forms = ["{}", "-{}", "--{}", "-p{}", "--a={}", "A={}", "/etc/{}", "{}/opt/app", "a://b:{}@c",
             "-D{}=1", "--a {}", "{}'", "#{}", "{}\t-x", "--", "-p", "--verbose", "/etc", ""]
    dice = random.Random(1)
    for _ in range(25):
        words = [form.format(TOKEN) for form in dice.choices(forms, k=12)]
        assert TOKEN[1:] not in shared(tmp_path, shlex.join(["app", *words])), words


@pytest.fixture(scope="module")
def typed(split, tmp_path_factory):
    """The token is in the typed command, and in that of a child."""
    return record(tmp_path_factory.mktemp("typed") / "typed.opflame", "--with-arguments",
                  "sh", "-c", f'{split} 20 --password={TOKEN}; true')


@pytest.mark.parametrize("kind", FORMATS)
def test_no_export_has_the_token_unless_asked(tmp_path, typed, kind):
    cli("export", typed, "--format", kind, "-o", tmp_path / "out")
    assert not holds_token(tmp_path / "out")
    cli("export", typed, "--format", kind, "--with-arguments", "-o", tmp_path / "out")
    assert holds_token(tmp_path / "out") == (kind not in ("folded", "pprof", "gmon"))


def test_nor_has_anything_else_that_is_made_to_be_shared(tmp_path, typed, split_capture):
    for command in (["merge", split_capture, typed], ["diff", typed, typed, "--format", "html"],
                    ["diff", typed, typed, "--format", "svg"],
                    ["export", split_capture, "--baseline", typed, "--format", "html"],
                    ["export", typed, "--no-source", "--time", "0-1", "--format", "opflame"]):
        cli(*command, "-o", tmp_path / "out")
        assert not holds_token(tmp_path / "out"), command
        (tmp_path / "out").unlink()


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind not in ("gmon", "time-chart")])
def test_no_export_says_where_the_kernel_is_unless_asked(tmp_path, kind):
    text, address = 0xffffffff9a600000, 0xffffffff9a612345
    file = PerfFile().event("cycles")
    file.mmap("[kernel.kallsyms]_text", text, 0x1000000, text, KERNEL)
    file.sample(address, 1, misc=KERNEL)
    path = write(tmp_path, file.as_file())
    names = write(tmp_path, f"{text:x} T _text\n{text + 0x800:x} T vfs_read\n"
                            f"{text + 0x40000:x} T _etext\n", "kallsyms")

    def holds_address(*options):
        out = tmp_path / "out"
        cli("export", path, "--kallsyms", names, "--format", kind, *options, "-o", out)
        if kind == "opflame":
            out = tmp_path / "again"
            cli("export", tmp_path / "out", "--format", "pprof", "--with-arguments", "-o", out)
        data = out.read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        assert b"vfs_read" in data
        return any(form in data for form in (b"%x" % address, b"%d" % address, varint(address)))

    assert not holds_address()
    assert holds_address("--with-arguments") == (kind in ("opflame", "pprof"))


@pytest.mark.parametrize("action", ["info", "stat"])
def test_a_file_with_whole_commands_is_private(tmp_path, typed, action):
    cli(action, "-o", tmp_path / "out", *([typed] if action == "info" else ["true", TOKEN]))
    assert holds_token(tmp_path / "out") and (tmp_path / "out").stat().st_mode & 0o077 == 0


def test_a_capture_of_the_first_format_is_treated_alike(tmp_path):
    cli("export", OLD_CAPTURE, "-o", tmp_path / "copy.opflame")
    before, after = commands(OLD_CAPTURE), commands(tmp_path / "copy.opflame")
    assert not any("…" in line for line in before) and any("…" in line for line in after)


def test_the_command_in_a_file_of_perf_is_treated_alike(tmp_path, perf, split):
    perf("record", "-e", "cpu-clock:u", split, 10, f"--password={TOKEN}")
    assert TOKEN in commands(tmp_path / "perf.data")[0]
    cli("export", tmp_path / "perf.data", "-o", tmp_path / "copy.opflame")
    assert not holds_token(tmp_path / "copy.opflame")
    assert commands(tmp_path / "copy.opflame")[0].endswith(f"{split} … --password=…")


@pytest.mark.parametrize("script", ['{} 100 "$TOKEN"; true', 'exec {} 100 "$TOKEN"',
                                    '(exec -a "$TOKEN" {} 100); true'])
def test_a_capture_has_the_typed_command_but_not_what_it_expands_to(tmp_path, split, monkeypatch,
                                                                    script):
    monkeypatch.setenv("TOKEN", TOKEN)
    command = ["bash", "-c", script.format(split)]
    capture = record(tmp_path / "c", *command)
    assert not holds_token(capture)
    assert commands(capture)[0] == shlex.join(command)
    assert any(line.endswith(f"{split.name} …") for line in commands(capture))

    capture = record(tmp_path / "whole", "--with-arguments", *command)
    assert holds_token(capture) and TOKEN in cli("info", "--commands", capture).stdout


def test_files_are_looked_for_from_the_folder_of_each_process(tmp_path, split):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/parser.cpp").touch()
    (tmp_path / "elsewhere.cpp").touch()
    capture = record(tmp_path / "c", "--directory", tmp_path, "sh", "-c",
                     f"cd src; {split} 100 parser.cpp elsewhere.cpp; rm parser.cpp")
    cli("export", capture, "-o", tmp_path / "copy.opflame")
    for path in (capture, tmp_path / "copy.opflame"):
        assert f"{split} … parser.cpp …" in commands(path)


def test_an_attached_process_keeps_its_secret(tmp_path):
    command = [sys.executable, "-c", "open('ready', 'w'); input()", f"--token={TOKEN}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path) as process:
        wait_for((tmp_path / "ready").exists, "Python to start")
        capture = record(tmp_path / "c", "-p", process.pid, "--duration", 0.1)
        process.communicate(b"\n")
    assert not holds_token(capture)
    assert f"{sys.executable} -c … --token=…" in commands(capture)
