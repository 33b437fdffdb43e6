"""What all formats share: recognition, pipes, compression and refusal."""

import gzip
import os
import random
import subprocess
import threading

import pytest

from formats.views import refusal, stacks, warnings, write
from support.programs import cli, need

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
                 "speedscope", ".syscap", ".cpuprofile", "gmon.out", "OProfile"):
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


OTHER_TEXTS = {
    "log": "2024-01-31 12:00:01 started worker {n}\n",
    "log with semicolons": "Jan 31 12:00:01 host app: slow; retrying in {n}\n",
    "log without dates": "Processed batch {n}\n",
    "web server": '10.0.0.{n} - - [31/Jan/2024:12:00:01 +0000] "GET /a;b HTTP/1.1" 200 512\n',
    "garbage collector": "{n}.125: [GC (Allocation Failure) 512K->128K(1024K), 0.001 secs]\n",
    "ftrace": "    bash-1234  [001] ....   100.00000{n}: sched_switch: prev_comm=bash\n",
    "bpftrace": "@[\n\tffffffff81000010 tick+1 ([kernel.kallsyms])\n]: {n}\n",
    "columns": "1.5 2.5 {n}\n",
    "aligned": "config      075{n}\n",
    "CSV": "apples, pears, {n}\n",
    "tabs": "apples\tpears\t{n}\n",
    "settings": "width = {n}\n",
    "Prometheus": 'requests_total{{code="200"}} {n}\n',
    "memory": "MemTotal:        400000{n} kB\n",
    "symbols": "ffffffff8100000{n} T start_kernel\n",
    "code": "x = {n}; y = 2\n",
}


@pytest.mark.parametrize("kind", OTHER_TEXTS)
def test_text_that_only_resembles_a_profile_is_refused(tmp_path, kind):
    text = "".join(OTHER_TEXTS[kind].format(n=n) for n in range(9))
    assert "not a profile" in refusal(write(tmp_path, text))


def test_a_table_with_semicolons_is_refused(tmp_path):
    assert "not a profile" in refusal(write(tmp_path, "fruit; shop; kilos\na; b; 1\nc; d; 2\n"))


def test_the_files_of_massif_are_refused(tmp_path):
    need("valgrind")
    subprocess.run(["valgrind", "-q", "--tool=massif", "--massif-out-file=out", "true"],
                   cwd=tmp_path, check=True, capture_output=True)
    assert "not a profile" in refusal(tmp_path / "out")


def test_the_reports_of_perf_are_refused(tmp_path, perf, split):
    perf("record", "-e", "cpu-clock:u", "-g", split, 20)
    for options in ([], ["--header"], ["-g", "folded,0,caller,count"], ["-t", ";", "-g", "none"]):
        assert "not a profile" in refusal(write(tmp_path, perf("report", "--stdio", *options)))


@pytest.mark.parametrize("text", [
    "main 3\n", "operator new 3\nf(int, char) 1\nrun (app.py:3) 2\n0x401136 1\n",
    "Web Content 3\nWeb Content;main 1\n", "12;main 3\n13;main 1\n", "a;b; 3\na;c; 1\n"])
def test_folded_stacks_may_be_flat_or_oddly_named(tmp_path, text):
    assert len(stacks(write(tmp_path, text))) == text.count("\n")
