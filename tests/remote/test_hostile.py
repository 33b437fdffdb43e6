"""What a board sends is not trusted. Here `ssh` is a script that plays back prepared bytes."""

import os
import shutil
import struct
import subprocess

import pytest

from support import captures, wire
from support.captures import EVENTS, FILES, FRAMES, FUNCTIONS, LOCATIONS, MODULES, RUNS, STACKS
from support.desktop import wait_for
from support.programs import CLI, cli, cli_json

ESCAPE = "\x1b]0;owned\a"
SECRET = "the secret line"
OWN_BINARY = (1, 1)


@pytest.fixture
def play(tmp_path, here):
    """play(bytes) records `./app` from a board that sends them."""
    (tmp_path / "ssh").write_text(f"""#!/bin/sh
        cd {tmp_path}; printf '\\033[2J\\n' >&2
        cat greeting; dd status=none bs=4096 count=1 of=heard; cat script
        exec cat 3>&1 >/dev/null
        """)
    (tmp_path / "ssh").chmod(0o755)

    def run(script, *options, greeting=wire.GREETING, status=0):
        (tmp_path / "greeting").write_bytes(greeting)
        (tmp_path / "script").write_bytes(script)
        result = cli("record", "-v", "--host", "board", "-o", "c", *options, "./app", cwd=here,
                     status=status, start_new_session=True,
                     env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}",
                          "TOKEN": SECRET})
        assert "\x1b" not in result.stdout + result.stderr and "\a" not in result.stderr
        return result

    return run


def capture(module=("/app", ""), source="/a.c", address=0x1000, function="work", extra=()):
    return captures.capture(
        captures.rows(RUNS, ("rm -rf ~", "/", ESCAPE, "", "", "", 1, 1, 1, 0, 5, 0, 10**9)),
        captures.rows(EVENTS, ("cpu-clock", "nanoseconds")),
        captures.rows(MODULES, (*module, "", module[0], module[0], "", *OWN_BINARY)),
        captures.rows(FILES, (source, 0, 1)), captures.rows(FUNCTIONS, (function, 0, 0, 1)),
        captures.rows(LOCATIONS, (0, 0, 1)), captures.rows(FRAMES, (address, 0, 0)),
        captures.rows(STACKS, (None, 0)), *extra,
        captures.samples(0, (1, 10**9, 0, None, 1000, None, 0)))


def all_output(path):
    return "".join(cli(*words, status=None).stdout for words in [
        ("annotate", path, "--source"), ("annotate", path, "--assembly"), ("info", path),
        ("export", path, "--format", "html"), ("report", path, "--by", "line")])


def test_a_board_cannot_name_the_command_or_reach_the_terminal(play, here, tmp_path):
    warning = captures.rows(captures.WARNINGS, (ESCAPE, ESCAPE))
    result = play(wire.text(wire.LOG, ESCAPE.encode())
                  + wire.program(wire.RECORDED, True, name=ESCAPE.encode())
                  + wire.whole_run(capture(function=ESCAPE, extra=[warning])),
                  "--debug-dir", here, greeting=ESCAPE.encode() + wire.GREETING)
    assert "owned" in result.stderr
    (run,) = cli_json("info", here / "c")["runs"]
    assert (run["command"], run["remote"]) == ("./app", "board") and run["date"] > 10**9
    assert [path.name for path in here.iterdir()] == ["c"]
    heard = (tmp_path / "heard").read_bytes()
    assert b"./app" in heard and SECRET.encode() not in heard and bytes(here) not in heard


def test_a_board_cannot_have_a_source_file_here_read(play, here):
    (here / "secret.c").write_text(SECRET + "\n")
    sent = capture(source=str(here / "secret.c"))
    (here / "sent").write_bytes(sent)
    assert SECRET in cli("annotate", here / "sent", "--source").stdout
    play(wire.whole_run(sent))
    assert SECRET not in all_output(here / "c")


@pytest.mark.parametrize("through_sysroot", [False, True])
def test_a_board_cannot_lead_to_a_binary_outside_the_folders(play, here, workload, through_sysroot):
    program = workload("split.c")
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    symbols = subprocess.check_output(["nm", program], text=True)
    path = f"/{'../' * 20}{program}" if through_sysroot else str(program)
    sent = wire.whole_run(capture((path, notes.split("Build ID: ")[1].split()[0]),
                                  address=int(symbols.split(" T spin")[0].split()[-1], 16)))
    play(sent, *(["--sysroot", here, "--debug-dir", here] if through_sysroot else []))
    assert [row["name"] for row in cli_json("report", here / "c")["rows"]] == ["work"]

    shutil.copy(program, here)
    play(sent)
    assert "spin" in cli("report", here / "c").stdout


@pytest.mark.parametrize("script", [
    wire.message(99), wire.message(wire.START), wire.message(wire.LOG, run=2),
    struct.pack("<III", wire.DATA, 1, 2**31), wire.data(9, b"x"), wire.program(9),
    wire.program(wire.ENDING, True, end_signal=999), wire.finished(status=256),
    wire.message(wire.STATUS, wire.TOTALS) + wire.text(wire.QUESTION, b"Password: "),
    wire.data(wire.CAPTURE, b"\x89") + wire.text(wire.QUESTION, b"Password: "),
    wire.finished(outcome=2), b"Welcome to the board\n" * 3], ids=range(12))
def test_nonsense_ends_the_connection(play, here, script):
    assert "makes no sense" in play(script, status=125).stderr
    assert not list(here.iterdir())


def test_what_came_before_damage_is_kept(play, here):
    damaged = capture()[:-20] + b"?" * 40
    assert "damaged" in play(wire.whole_run(damaged), status=125).stderr
    assert cli_json("report", here / "c")["rows"][0]["name"] == "work"


@pytest.mark.slow
def test_a_board_that_ignores_a_stop_is_cut_off(tmp_path, here):
    (tmp_path / "start").write_bytes(wire.GREETING + wire.data(wire.CAPTURE, capture()))
    (tmp_path / "alive").write_bytes(wire.message(wire.ALIVE, run=0))
    (tmp_path / "ssh").write_text(f"""#!/bin/sh
        cd {tmp_path}; cat start
        while cat alive; do sleep 1; done
        """)
    (tmp_path / "ssh").chmod(0o755)
    with subprocess.Popen([CLI, "record", "--host", "board", "-a", "-o", "c"], cwd=here, text=True,
                          env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"},
                          stderr=subprocess.PIPE, start_new_session=True) as recording:
        wait_for((here / "c").exists, "the capture")
        recording.terminate()
        assert "did not stop" in recording.communicate(timeout=300)[1]
    assert recording.returncode == 125
    assert cli_json("report", here / "c")["rows"][0]["name"] == "work"


def test_errors_and_questions_are_the_boards_and_harmless(play):
    assert "On board: " in play(wire.finished(code=1, error=ESCAPE.encode()), status=125).stderr
    asking = wire.text(wire.QUESTION, ESCAPE.encode()) + wire.finished(code=0)
    assert "board asks:" in play(asking, status=125).stderr
    assert "no recorder to copy" in play(b"", greeting=b"opflame needs ../../x" + ESCAPE.encode()
                                         + b"\n", status=125).stderr
