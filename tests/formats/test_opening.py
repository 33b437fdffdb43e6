"""What all formats share: recognition, pipes, compression and refusal."""

import gzip
import os
import random
import threading

import pytest

from formats.views import refusal, stacks, warnings, write
from support.programs import cli

FOLDED = "main;parse 3\nmain;print 4\n"
EXPECTED = {"main;parse": 3, "main;print": 4}


@pytest.mark.parametrize("contents", [
    "", "Dear reader,\nthis is no profile.\n", "int main(void)\n{\n  return 0;\n}\n", "1\n2\n3\n",
    '{"traceEvents": []}', "name,value\na,1\n", "\n\n\n", bytes(4096),
    random.Random(1).randbytes(4096), gzip.compress(b"words\n", mtime=0),
], ids=lambda contents: repr(contents[:12]))
def test_an_unknown_file_is_refused_with_the_list_of_formats(tmp_path, contents):
    message = refusal(write(tmp_path, contents, "mystery.folded"))
    for word in ("mystery.folded", "perf.data", "perf script", "folded stacks", "pprof",
                 "speedscope", "gmon.out", "OProfile"):
        assert word in message


def test_other_things_than_profiles_are_refused_with_the_cause(tmp_path, split):
    assert "No such file" in refusal(tmp_path / "absent")
    assert "folder without" in refusal(tmp_path)
    assert "not a profile" in refusal(split)
    assert "not a profile" in refusal("/dev/zero")


@pytest.mark.parametrize("option", ["--sysroot", "--executable", "--kallsyms", "--vmlinux"])
def test_a_mistyped_path_in_an_option_is_not_ignored(tmp_path, option):
    assert "absent" in refusal(write(tmp_path, FOLDED), option, tmp_path / "absent")


def test_the_name_of_a_file_does_not_matter(tmp_path):
    assert stacks(write(tmp_path, FOLDED, "perf.data")) == EXPECTED


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_is_read(pack):
    result = cli("export", "-", "--format", "folded", input=pack(FOLDED.encode()), encoding=None)
    assert result.stdout.decode() == FOLDED


def test_a_named_pipe_is_read(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=[FOLDED], daemon=True).start()
    assert stacks(pipe) == EXPECTED


def test_gzip_files_that_were_joined_are_read_whole(tmp_path):
    parts = [gzip.compress(line.encode()) for line in FOLDED.splitlines(keepends=True)]
    assert stacks(write(tmp_path, b"".join(parts))) == EXPECTED


def test_a_cut_gzip_file_keeps_its_start(tmp_path):
    packed = gzip.compress("".join(f"main;f{i} 1\n" for i in range(5000)).encode())
    path = write(tmp_path, packed[:len(packed) // 2])
    assert 1000 < len(stacks(path)) < 5000
    assert "damaged" in warnings(path)
