"""Sysprof's .syscap files: made by hand, by its library's writer, and by sysprof-cli."""

import gzip
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from formats.views import events, refusal, stacks, warnings, write
from hardening.test_text import CONTROLS
from support import sysprof
from support.accounts import machine  # noqa: F401
from support.desktop import wait_for
from support.hostile import NAMES
from support.programs import cli, cli_json, compile_program, folded, need, share
from support.reports import Report
from support.sysprof import KERNEL, USER, embedded, mapping, record, sample, symbols, syscap

KERNEL_CODE = 0xffffffff81000000
KALLSYMS = b"ffffffff81000000 T do_read\nffffffff81001000 T _etext\n"


def whole_file(order="<", packed=False):
    def store(path, data):
        stored = gzip.compress(data, mtime=0) if packed else data
        return embedded(path + b".gz" * packed, stored, order)

    return syscap(
        record(sysprof.PROCESS, b"/opt/app --token=hunter2\0", order=order),
        sample(KERNEL, KERNEL_CODE + 8, USER, 0x2010, 0x1010, order=order),
        sample(USER, 0x1010, order=order), sysprof.program_records(order),
        mapping(b"/opt/app", 0x1000, 0x2000, order),
        mapping(b"/lib/libc.so", 0x2000, 0x3000, order),
        store(b"/proc/kallsyms", KALLSYMS),
        store(b"__symbols__", symbols((0x1000, 0x1100, 7, b"main"), (0x2010, 0x2010, 7, b"read"),
                                      (0x1000, 0x1100, 8, b"other"), order=order)), order=order)


@pytest.mark.parametrize("order, packed", [("<", False), ("<", True), (">", False)])
def test_samples_names_marks_and_counters_are_read(tmp_path, order, packed):
    path = write(tmp_path, whole_file(order, packed))
    assert stacks(path) == {"app;main": 1, "app;main;read;do_read": 1}
    found = cli_json("marks", path)
    assert [(mark["name"], mark["start"], mark["duration"], mark["pid"])
            for mark in found["marks"]] == [("parse", 10**6, 2 * 10**6, 7),
                                            ("frame", 3 * 10**6, 20 * 10**6, 7)]
    assert (found["frames"]["late"], found["counters"][0]["last"]) == (1, -3)
    assert found["log"][0]["message"] == "line"
    assert not {"damaged", "bad-symbols", "lost-marks"} & set(warnings(path))
    assert "hunter2" not in cli("export", path, "--format", "firefox").stdout


def test_a_symbol_has_its_last_address_unless_another_starts_there(tmp_path):
    table = symbols((0x1000, 0x1010, 7, b"first"), (0x1010, 0x1020, 7, b"second"))
    path = write(tmp_path, syscap(*(sample(USER, address) for address in (0x1000, 0x1010, 0x1020)),
                                  embedded(b"__symbols__", table)))
    assert {stack.split(";")[-1]: n for stack, n in stacks(path).items()} == {"first": 1,
                                                                              "second": 2}


def test_a_cut_file_keeps_what_came_before(tmp_path):
    data = whole_file()
    for length in random.Random(1).sample(range(500, len(data), 2), 6):
        path = write(tmp_path, data[:length | 1])
        assert events(path)["samples"]["samples"] == 2 and "offset" in warnings(path)["damaged"]
    assert "damaged" in refusal(write(tmp_path, data[:100]))


def test_damaged_symbols_cost_only_the_names(tmp_path):
    path = write(tmp_path, syscap(sample(USER, 0x1010), embedded(b"__symbols__.gz", b"not gzip")))
    assert events(path)["samples"]["samples"] == 1 and "bad-symbols" in warnings(path)


def test_the_names_and_messages_of_marks_stay_text(tmp_path):
    path = write(tmp_path, syscap(*(
        record(kind, struct.pack(head, 1, *[name] * head.count("s")) + name + b"\0")
        for name in NAMES
        for kind, head in ((sysprof.MARK, "<q24s40s"), (sysprof.LOG, "<H6x32s")))))
    for options in ([], ["--list", "marks"], ["--list", "log"], ["--format", "json"]):
        assert not CONTROLS.search(cli("marks", path, *options).stdout)
    report = Report(cli("export", path, "--format", "html").stdout)
    assert len(report.rows("marks")) > 2 and not report.find_all("script")


WRITER = r"""
#include <sysprof-capture.h>
int main(int argc, char **argv)
{
  sysprof_clock_init();
  SysprofCaptureWriter *out = sysprof_capture_writer_new(argv[1], 0);
  int64_t now = SYSPROF_CAPTURE_CURRENT_TIME;
  unsigned id = sysprof_capture_writer_request_counter(out, 1);
  SysprofCaptureAddress stack[] = {sysprof_capture_writer_add_jitmap(out, "inner"),
                                   sysprof_capture_writer_add_jitmap(out, "outer")};
  sysprof_capture_writer_add_process(out, now, -1, 5, "/usr/bin/gjs app.js");
  for (int i = 0; i < 3; i++)
    sysprof_capture_writer_add_sample(out, now + i, 1, 5, 5 + i % 2, stack, 2);
  sysprof_capture_writer_add_mark(out, now, -1, 5, 1000, "gjs", "collect", "");
  sysprof_capture_writer_define_counters(out, now, -1, -1, &(SysprofCaptureCounter){
      "CPU", "load", "", id, SYSPROF_CAPTURE_COUNTER_DOUBLE}, 1);
  sysprof_capture_writer_set_counters(out, now, -1, -1, &id,
                                      &(SysprofCaptureCounterValue){.vdbl = 0.5}, 1);
  sysprof_capture_writer_unref(out);
}
"""


def test_a_file_from_the_librarys_own_writer(tmp_path):
    writer = compile_program(write(tmp_path, WRITER, "writer.c"), tmp_path / "writer",
                             *sysprof.library_flags())
    path = tmp_path / "out"
    subprocess.run([writer, path], check=True)
    assert stacks(path) == {"gjs;outer;inner": 3} and events(path)["samples"]["threads"] == 2
    found = cli_json("marks", path)
    assert (found["marks"][0]["duration"], found["counters"][0]["last"]) == (1000, 0.5)


POLICY = Path("/usr/share/polkit-1/actions/org.gnome.sysprof3.policy")
DAEMON = Path("/usr/libexec/sysprofd")
# Sysprof's daemon would change perf_event_paranoid and the CPUs' governor.
READ_ONLY = ["unshare", "--mount", "sh", "-ec", """
    for folder in /proc/sys /sys; do mount --bind -o ro $folder $folder; done
    test ! -w /proc/sys/kernel/perf_event_paranoid
    exec "$@" """, "sh"]


@pytest.fixture
def run_sysprof(machine):  # noqa: F811
    """run_sysprof(*command) is the file that sysprof-cli wrote, and the command's output."""
    need("sysprof-cli", DAEMON)
    policy = Path(shutil.copy(POLICY, f"/proc/{machine.init}/root/{POLICY.parent}"))
    folder = machine.home("root")

    def start(*command):
        return machine.start("root", folder, *command, first=READ_ONLY, stdout=subprocess.PIPE,
                             text=True)

    def run(*command):
        # It logs a critical when it has no terminal to ask for a password in.
        process = start("env", "-u", "G_DEBUG", "sysprof-cli", "out", "--", *command)
        output = process.communicate(timeout=120)[0]
        assert process.returncode == 0
        return folder / "out", output

    start(DAEMON)
    assert start("gdbus", "wait", "--system", "--timeout=60", "org.gnome.Sysprof3").wait() == 0
    wait_for(lambda: "sysprof" in start("pkaction").communicate()[0], "polkit to read the policy")
    yield run
    machine.clean_up()
    policy.unlink()


@pytest.mark.slow
def test_a_recording_by_sysprof_itself(run_sysprof, workload):
    marker = workload("marker.c", "-fno-omit-frame-pointer", *sysprof.library_flags())
    # Sysprof starts to sample some time after it has launched the command.
    path, output = run_sysprof("sh", "-c", 'sleep 3; exec "$0" work', marker)
    sent = [words for words in map(str.split, output.splitlines())
            if words[:1] in (["parse"], ["frame"])]
    found = cli_json("marks", path)
    marks = [mark for mark in found["marks"] if mark["name"] in ("parse", "frame")]
    assert [mark["duration"] for mark in marks] == [int(words[2]) for words in sent] != []
    assert {row["name"]: row["last"] for row in found["counters"]}["balance"] == -5
    assert "damaged" not in warnings(path)
    own = folded(path, "--pid", marks[0]["pid"], "--inside", "parse")
    assert share(own, lambda frames: frames[0] == "marker" and "parse" in frames) > 0.7
