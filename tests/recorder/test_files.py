"""What is at the path of a capture is never lost, and repeated runs share one capture."""

import os
import re
import subprocess

import pytest

from support.programs import SOURCE, cli, cli_json, record, warning_codes

CAPTURE = (SOURCE / "tests/capture/fixtures/format-1.opflame").read_bytes()
WRITERS = [["record", "-o", "out", "touch", "ran"], ["top", "-o", "out", "touch", "ran"],
           ["merge", "-o", "out", "in"], ["export", "--format", "opflame", "-o", "out", "in"]]
each_writer = pytest.mark.parametrize("words", WRITERS, ids=lambda words: words[0])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").write_text("main;work 1\n")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def n_runs(capture):
    return len(cli_json("info", capture)["runs"])


@each_writer
@pytest.mark.parametrize("files", [{"out": b"int main;\n"}, {"out": b"\x89"},
                                   {"out": CAPTURE, "out.old": b"notes\n"}],
                         ids=["source", "one byte", "old"])
def test_another_kind_of_file_is_refused_before_anything_runs(folder, words, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    before = contents(folder)
    result = cli(*words, cwd=folder, status=125 if words[0] == "record" else 1)
    assert "not an Opflame capture" in result.stderr and contents(folder) == before


@each_writer
def test_a_replaced_capture_is_kept_and_an_empty_file_is_not(folder, words):
    (folder / "out").touch()
    cli(*words, cwd=folder)
    assert not (folder / "out.old").exists()
    for earlier in (CAPTURE, (folder / "out").read_bytes(), CAPTURE[:40]):
        (folder / "out").write_bytes(earlier)
        cli(*words, cwd=folder)
        assert (folder / "out.old").read_bytes() == earlier
        assert "ended-early" not in warning_codes(folder / "out")


def test_a_link_leads_to_the_new_capture_and_the_old_one_lies_beside_that(tmp_path):
    (tmp_path / "real").write_bytes(CAPTURE)
    (tmp_path / "link").symlink_to("real")
    record(tmp_path / "link", "sh", "-c", "exit 2", status=2)
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real.old").read_bytes() == CAPTURE


@each_writer
def test_a_capture_and_its_folder_are_synced_after_the_last_write(folder, workload, words):
    spy = {"LD_PRELOAD": str(workload("sync-spy.c", "-shared", "-fPIC")),
           "ASAN_OPTIONS": "verify_asan_link_order=0"}
    said = cli(*words, cwd=folder, env={**os.environ, **spy}).stderr
    file, parent = (os.stat(path) for path in (folder / "out", folder))
    synced = re.search(rf"synced {file.st_ino} {file.st_size}\nsynced {parent.st_ino} ", said)
    assert synced and str(folder / "out") not in said[:synced.start()]


@pytest.mark.parametrize("words", [words for words in WRITERS if words[0] != "top"],
                         ids=lambda words: words[0])
def test_dev_null_and_a_pipe_take_a_capture(folder, words):
    cli(*[os.devnull if word == "out" else word for word in words], cwd=folder)
    os.mkfifo(folder / "out")
    with subprocess.Popen(["sh", "-c", "cat out >copy"], cwd=folder):
        cli(*words, cwd=folder)
    assert "ended-early" not in warning_codes(folder / "copy")
    assert (folder / "out").is_fifo() and not (folder / "out.old").exists()


def test_repeats_make_one_capture_and_keep_what_it_replaced(tmp_path):
    (tmp_path / "c").write_bytes(CAPTURE)
    result = cli("record", "-r", 3, "-o", "c", "echo", "run", cwd=tmp_path)
    assert result.stdout == "run\n" * 3 and "Recorded 3 runs" in result.stderr
    assert n_runs(tmp_path / "c") == 3 and (tmp_path / "c.old").read_bytes() == CAPTURE
    cli("record", "--repeat", 2, "--append", "-o", "c", "--duration", 0.05, "sleep", 1000,
        cwd=tmp_path)
    assert n_runs(tmp_path / "c") == 5 and "program-failed" not in warning_codes(tmp_path / "c")


def test_repeats_without_a_name_share_one_and_can_go_nowhere(tmp_path):
    cli("record", "-r2", "true", cwd=tmp_path)
    assert cli("record", "-r2", "-o", os.devnull, "echo", cwd=tmp_path).stdout == "\n\n"
    [capture] = tmp_path.iterdir()
    assert n_runs(capture) == 2


@pytest.mark.parametrize("failure, status", [("exit 3", 3), ("kill -KILL $$", 137)])
def test_repeats_end_at_the_first_failure(tmp_path, failure, status):
    script = f"if [ -e first ]; then {failure}; fi; touch first"
    said = cli("record", "-r", 5, "-o", "c", "sh", "-c", script, cwd=tmp_path, status=status).stderr
    assert f"Run 2 failed with status {status}" in said
    assert n_runs(tmp_path / "c") == 2 and "program-failed" in warning_codes(tmp_path / "c")


@pytest.mark.parametrize("arguments, cause", [
    (["-r", 0, "true"], "from 1 to"), (["-r", 1001, "true"], "from 1 to"),
    (["-r", 2, "-p", 1], "command or a duration"), (["-r", 2, "-o", "pipe", "true"], "not a pipe"),
    (["--kill-after", 0, "true"], "such as 2.5"), (["--kill-after", 1e12, "true"], "at most")])
def test_bad_repeats_and_times(tmp_path, arguments, cause):
    os.mkfifo(tmp_path / "pipe")
    assert cause in cli("record", *arguments, cwd=tmp_path, status=125).stderr
