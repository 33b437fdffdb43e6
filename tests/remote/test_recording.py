"""`--host`, against a real sshd."""

import json
import shutil
import subprocess

import pytest

from support.programs import (CLI, WORKLOADS, cli, cli_json, compile_program, folded, need, share,
                              warning_codes)
from support.sshd import Dropbear

slow = pytest.mark.slow
HOT_LINE = next(number for number, line in enumerate((WORKLOADS / "split.c").open(), 1)
                if "/* HOT */" in line)


def deploy(board, folder, *flags, name="split"):
    """Builds split.c in `folder`, and gives the board a stripped copy."""
    folder.mkdir(parents=True, exist_ok=True)
    program = compile_program(shutil.copy(WORKLOADS / "split.c", folder), folder / "split", *flags)
    subprocess.run(["strip", "-o", board.home / name, program], check=True)
    return program


def is_named(capture):
    return share(folded(capture), lambda frames: "main" in frames and "spin" in frames) > 0.5


def test_a_stripped_program_is_named_from_the_build_here(board, here, remotely):
    program = deploy(board, here / "build")
    result = remotely("record", "-o", "%h.opflame", "./split", 40)
    capture = here / "board.opflame"
    assert result.stdout.strip().isdigit() and "Recorded" in result.stderr
    assert sorted(path.name for path in board.home.iterdir()) == ["split"]

    shutil.rmtree(program.parent)
    assert is_named(capture)
    rows = cli_json("report", capture, "--by", "line")["rows"]
    assert next(row["line"] for row in rows if "line" in row) == HOT_LINE
    assert "/* HOT */" in cli("annotate", capture, "--source").stdout
    assert "imul" in cli("annotate", capture, "--function", "spin", "--assembly").stdout
    (run,) = cli_json("info", capture)["runs"]
    assert (run["remote"], run["command"], run["exit_status"]) == ("board", "./split 40", 0)
    assert "ended-early" not in warning_codes(capture)


def test_words_streams_and_the_status_pass_unchanged(board, here, remotely):
    words = ["$(touch expanded)", "a  b", "'\"\\;", "*", "-oProxyCommand=x", "", "é\n"]
    (board.home / "a $folder").mkdir()
    result = remotely("stat", "--format", "json", "-o", "counts", "--directory", "a $folder", "sh",
                      "-c", 'printf "[%s]" "$@" "${PWD##*/}" $ON_BOARD $XDG_DATA_HOME; cat; '
                      "echo bad >&2; exit 42", "sh", *words, input="typed", status=42)
    assert result.stdout == "".join(f"[{word}]" for word in [*words, "a $folder", "yes"]) + "typed"
    assert "bad" in result.stderr.splitlines()
    assert not list(board.home.rglob("expanded"))
    assert "task-clock" in json.dumps(json.loads((here / "counts").read_text()))


@slow
@pytest.mark.parametrize("place", ["debug-dir", "sysroot", "debug-file", "renamed"])
def test_each_place_of_a_build(board, here, remotely, tmp_path, place):
    elsewhere = tmp_path / "elsewhere"
    folder = {"sysroot": elsewhere / board.home.relative_to("/"), "renamed": here}.get(
        place, elsewhere / "deep" / "down")
    name = "app" if place == "renamed" else "split"
    program = deploy(board, folder, name=name)
    if place == "debug-file":
        subprocess.run(["objcopy", "--only-keep-debug", program, folder / "split.debug"],
                       check=True)
        program.unlink()
    options = {"sysroot": ["--sysroot", elsewhere], "renamed": []}.get(
        place, ["--debug-dir", elsewhere])
    remotely("record", "-o", "c", *options, f"./{name}", 40)
    assert is_named(here / "c")
    assert "/* HOT */" in cli("annotate", here / "c", "--source").stdout


@slow
@pytest.mark.parametrize("flag, remedy", [("-Wl,--build-id", "--sysroot"),
                                          ("-Wl,--build-id=none", "-Wl,--build-id")])
def test_another_build_lends_no_names(board, here, remotely, flag, remedy):
    program = deploy(board, here, flag)
    compile_program(here / "split.c", program, flag, "-O1")
    assert remedy in remotely("record", "-o", "c", "./split", 40).stderr
    assert not any("spin" in frames for frames, _ in folded(here / "c"))


@slow
@pytest.mark.parametrize("has_copy", [False, True])
def test_a_program_that_was_built_on_the_board_brings_its_source(board, here, remotely, has_copy):
    # Only the board's recorder looks for a relative path beside the program there.
    shutil.copy(WORKLOADS / "split.c", board.home)
    subprocess.run(["gcc", "-O2", "-g", f"-ffile-prefix-map={board.home}=.", "split.c", "-o",
                    "split"], cwd=board.home, check=True)
    if has_copy:
        shutil.copy(board.home / "split", here)
    remotely("record", "-o", "c", "./split", 40)
    (board.home / "split.c").unlink()
    assert is_named(here / "c")
    assert "/* HOT */" in cli("annotate", here / "c", "--source").stdout


@slow
def test_repeats_share_a_login_and_can_be_compared(board, here, remotely):
    deploy(board, here)
    remotely("record", "-r", 3, "-o", "before", "./split", 10)
    assert board.logins() == 1 and len(cli_json("info", here / "before")["runs"]) == 3
    remotely("record", "-r", 3, "-o", "after", "./split", 60)
    assert "mix" in cli("diff", "before", "after", "--fail-above", 50, cwd=here, status=3).stdout


@slow
def test_attaching_and_top(board, here, remotely):
    deploy(board, here)
    with subprocess.Popen([board.home / "split", "1000000"]) as process:
        try:
            remotely("record", "-o", "c", "-p", process.pid, "--duration", 0.3)
            assert "mix" in remotely("top", "-p", process.pid, "--duration", 0.3).stdout
            assert process.poll() is None
        finally:
            process.kill()
    assert is_named(here / "c")


@slow
def test_waits_python_and_allocations(board, here, remotely, workload):
    (board.home / "job.py").write_text(
        "import time\ndef work():\n    sum(range(10**7))\n    time.sleep(0.3)\nwork()\n")
    remotely("record", "-o", "python", "/usr/bin/python3", "job.py")
    (board.home / "job.py").unlink()
    assert "sum(range(10**7))" in cli("annotate", here / "python", "--function", "work",
                                      "--source").stdout
    causes = cli_json("report", here / "python", "-e", "off-cpu", "--by", "cause")["rows"]
    assert any(row["kind"] == "sleep" and row["self"] > 0.29e9 for row in causes)

    remotely("record", "-o", "heap", "--allocations=all", "sort", "/dev/null")
    assert cli_json("report", here / "heap", "-e", "allocations")["rows"]


@slow
def test_much_data_flows_both_ways(remotely):
    data = bytes(range(256)) * 20000
    assert remotely("record", "-q", "cat", input=data, encoding=None).stdout == data


@slow
def test_a_reader_that_leaves_ends_the_writer(board, here):
    result = subprocess.run(
        ["bash", "-c", '"$0" record -q --host board yes | head -1; echo ${PIPESTATUS[0]}', CLI],
        cwd=here, env=board.env, capture_output=True, text=True, stdin=subprocess.DEVNULL,
        timeout=60)
    assert result.stdout == "y\n141\n"


@slow
def test_failures_name_their_cause_and_leave_no_capture(board, here, remotely):
    assert "On board: Cannot run “nowhere”" in remotely("record", "nowhere", status=125).stderr
    assert "Cannot write" in remotely("record", "-o", "no/c", "true", status=125).stderr
    assert board.logins() == 1
    assert "Permission denied" in remotely("record", "true", host="nobody-here@board",
                                           status=125).stderr
    assert not list(here.iterdir())


@slow
def test_a_simulation(board, here, remotely):
    need("valgrind")
    deploy(board, here)
    remotely("record", "-o", "c", "--simulate", "./split", 1)
    assert is_named(here / "c")


@slow
def test_dropbear(here, tmp_path):
    with Dropbear(tmp_path / "board") as board:
        deploy(board, here)
        result = cli("record", "--host", "board", "-o", "c", "sh", "-c", "./split 40; cat; exit 3",
                     input="typed", cwd=here, env=board.env, status=3)
        board.await_quiet()
    assert result.stdout.endswith("typed") and is_named(here / "c")
