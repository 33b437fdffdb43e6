"""Host keys, passphrases and host names, and the offer to copy the recorder."""

import functools
import os
import platform

import pytest

from support.desktop import wait_for
from support.programs import cli
from support.sshd import PASSWORD, make_board_file, make_key

slow = pytest.mark.slow
RECORD = ["record", "-o", "c", "--host"]


@pytest.mark.parametrize("host", ["-oProxyCommand=touch x", "a b", "a;b", "$(a)", "`a`", "u@-F",
                                  "-l@a", "ssh://-a", "ssh://a:b", "a\n", "a|b", "'a'", "@", ""])
def test_a_host_is_only_a_name(tmp_path, host):
    result = cli("record", f"--host={host}", "true", status=125, cwd=tmp_path,
                 env={**os.environ, "PATH": str(tmp_path)})
    assert "USER@HOST" in result.stderr


@pytest.mark.parametrize("host", ["pi", "first.last@pi-4.local", "root@fe80::1%eth0",
                                  "ssh://u@[::1]:2222", "a@b@c"])
def test_without_ssh_it_says_what_to_install(tmp_path, host):
    result = cli("record", "--host", host, "true", status=125, cwd=tmp_path,
                 env={**os.environ, "PATH": str(tmp_path)})
    assert "openssh-client" in result.stderr and not list(tmp_path.iterdir())


@slow
@pytest.mark.parametrize("answer, status", [("yes", 0), ("no", 125)])
def test_a_new_key_is_asked_about(board, terminal, answer, status):
    tty = terminal(*RECORD, "stranger", "true")
    tty.expect("(yes/no")
    assert "SHA256:" in tty.seen
    tty.type(answer + "\n")
    assert tty.finish() == status
    assert ("stranger" in (board.folder / "known_hosts").read_text()) == (answer == "yes")


@slow
def test_a_changed_key_is_refused(board, remotely):
    (board.folder / "known_hosts").write_text("board " + make_key(board.folder / "other"))
    assert "has changed" in remotely("record", "true", status=125).stderr
    assert board.logins() == 0


@slow
def test_a_passphrase_is_hidden_and_asked_for_once(board, terminal):
    tty = terminal(*RECORD, "locked", "-r", 2, "true")
    for number, typed in enumerate(["wrong", PASSWORD], 1):
        wait_for(lambda: tty.read().count("Enter passphrase") == number, "the prompt")
        tty.type(typed + "\n")
    assert tty.finish() == 0 and tty.echoes()
    assert PASSWORD not in tty.seen and tty.seen.count("Enter passphrase") == 2


@slow
def test_ctrl_c_at_a_prompt_gives_the_terminal_back(here, terminal):
    tty = terminal(*RECORD, "locked", "true")
    tty.expect("Enter passphrase")
    tty.type("\3")
    assert tty.finish() == 125 and tty.echoes() and not list(here.iterdir())


@slow
def test_without_a_terminal_only_the_users_own_program_is_asked(board, remotely, tmp_path):
    assert "no terminal" in remotely("record", "true", host="locked", status=125).stderr
    (tmp_path / "ask").write_text(f"#!/bin/sh\necho {PASSWORD}\n")
    (tmp_path / "ask").chmod(0o755)
    board.env.update(SSH_ASKPASS=str(tmp_path / "ask"), SSH_ASKPASS_REQUIRE="force")
    remotely("record", "true", host="locked")


@pytest.fixture
def board_file(board, tmp_path):
    board.remove_recorder()
    board.env["XDG_DATA_HOME"] = str(tmp_path / "data")
    return functools.partial(make_board_file, tmp_path / "data")


@slow
def test_the_recorder_is_copied_only_with_leave(board, board_file, remotely, terminal):
    file, copy = board_file("-static"), board.home / ".cache/opflame/opflame-board"
    assert "--copy-recorder" in remotely("record", "true", status=125).stderr
    for answer, status in [("", 125), ("y", 0)]:
        assert not list(board.home.iterdir())
        tty = terminal(*RECORD, "board", "true")
        tty.expect("[y/N]")
        tty.type(answer + "\n")
        assert tty.finish() == status
    assert copy.read_bytes() == file.read_bytes() and board.logins() == 3
    remotely("record", "true")

    copy.write_text("#!/bin/sh\nexit 1\n")  # as another version does
    remotely("record", "--copy-recorder", "true")
    assert list(copy.parent.iterdir()) == [copy] and copy.read_bytes() == file.read_bytes()


@slow
def test_a_file_that_will_not_do_is_not_copied(board, board_file, remotely):
    def refusal():
        return remotely("record", "--copy-recorder", "true", status=125).stderr

    assert f"build-aux/build-board {platform.machine()}" in refusal()
    board_file()
    assert "not linked statically" in refusal()
    file = board_file("-static", version="0.0.1-1")
    assert "another version" in refusal()
    with file.open("r+b") as elf:
        elf.seek(18)
        elf.write(b"\x08\0")
    assert "another architecture" in refusal()
    assert not list(board.home.iterdir())
