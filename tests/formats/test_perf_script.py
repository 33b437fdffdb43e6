import os

import pytest

from formats.views import events, rows, stacks, warnings, write
from support.programs import cli_json, folded, share

CHAIN = ("\tffffffff81000010 do_syscall_64+0x5b ([kernel.kallsyms])\n"
         "\t    7f0000001000 _Z4leafi+0x4 (/opt/my app/lib (deleted))\n"
         "\t            1234 std::function<int (int)>::operator() (/opt/my app/app)\n\n")
STACK = "std::function<int (int)>::operator();leaf(int);do_syscall_64"


@pytest.mark.parametrize("header, name, event, weight", [
    ("app 12 [003] 100.000001:       2500 cycles:u: ", "app", "cycles:u", 2500),
    ("app 11/12 100.000001:       2500 cpu-clock: ", "app", "cpu-clock", 2500),
    ("app 12 100.000001: cycles: ", "app", "cycles", 1),
    ("app 12 cycles: ", "app", "cycles", 1),
    ("app    12       2500 cycles: ", "app", "cycles", 2500),
    ("app    12 [003]       2500 cycles: ", "app", "cycles", 2500),
    ("Web Worker 7    12 cycles: ", "Web Worker 7", "cycles", 1),
    ("a: b [1] 2    12 [000] 1.500000000:          7 cycles: ", "a: b [1] 2", "cycles", 7),
    ("dd    12 U     100.000001:          7 cycles: ", "dd", "cycles", 7),
    ("app    12 ", "app", "samples", 1),
    ("app 12 [001] 9.000001: sched:sched_switch: prev_comm=a 3 b: prev_pid=12 ==> next_pid=0",
     "app", "sched:sched_switch", 1),
])
def test_each_field_of_a_header_may_be_absent(tmp_path, header, name, event, weight):
    path = write(tmp_path, f"{header}\n{CHAIN}" * 2)
    assert stacks(path) == {f"{name};{STACK}": 2 * weight}
    assert list(events(path)) == [event]
    assert rows(path, "--by", "thread")[name]["tid"] == 12


DWARF = ["--user-callchains", "--call-graph", "dwarf"]
SAMPLE = "app 12 [003] 100.000001:       2500 cycles: \n" + CHAIN


@pytest.mark.parametrize("text", [
    SAMPLE.replace("\n", "\r\n"), ("\ufeff" + SAMPLE).encode("utf-16-le"), "\ufeff" + SAMPLE,
    SAMPLE.rstrip(), SAMPLE.replace("\t", "        "),
    "\n".join(line.strip() for line in SAMPLE.splitlines()),
    "# ========\n# hostname : board\n#\n" + SAMPLE,
    "app 12 [003] 99.000001: PERF_RECORD_COMM exec: app:12/12\n" + SAMPLE,
], ids=["crlf", "utf-16", "bom", "no end", "spaces", "unindented", "header", "side band"])
def test_the_text_reads_the_same_however_it_was_saved(tmp_path, text):
    path = write(tmp_path, text)
    assert stacks(path) == {f"app;{STACK}": 2500}
    assert "damaged" not in warnings(path)


def test_samples_without_call_graphs_have_their_own_frame(tmp_path):
    path = write(tmp_path,
                 "    my app 12 1.000001:          5 cycles:      7fa68b1f2d84 hot+0x4 (/app)\n"
                 "        dd 13 1.000002:          6 cycles:            401000 [unknown] (/dd)\n"
                 "        dd 13 1.000003:          1 irq:tick: cpu=1 ffffffff81000010 tick "
                 "([kernel.kallsyms])\n")
    assert stacks(path) == {"my app;hot": 5, "dd;[dd]": 6}
    assert stacks(path, "--event", "irq:tick") == {"dd;tick": 1}


def test_a_bad_line_is_named_and_the_samples_are_kept(tmp_path):
    path = write(tmp_path, SAMPLE + "Warning, something happened\n" + SAMPLE)
    assert stacks(path) == {f"app;{STACK}": 5000}
    assert "line 6" in warnings(path)["damaged"]


@pytest.mark.parametrize("graph, fields", [
    (DWARF, []),
    (DWARF, ["-F", "comm,pid,tid,period,event,ip,sym,dso,srcline"]),
    ([], []),
    ([], ["--header", "--ns", "--show-mmap-events", "--show-task-events"]),
])
def test_what_perf_prints_agrees_with_its_file(tmp_path, perf, split, graph, fields):
    perf("record", "-e", "cpu-clock:u", "-F", 400, *graph, split, 40)
    path = write(tmp_path, perf("script", *fields))
    mine, theirs = events(tmp_path / "perf.data")["cpu-clock:u"], events(path)["cpu-clock:u"]
    for key in ("unit", "samples", "weight", "threads"):
        assert mine[key] == theirs[key]
    assert "damaged" not in warnings(path)
    assert share(folded(path, "--no-inline"), lambda frames: frames[-1] == "spin") > 0.8
    if graph:
        assert share(folded(path), lambda frames: frames[-2:] == ["spin", "mix"]) > 0.6
    if "-F" in fields:
        assert cli_json("report", path, "--by", "line")["rows"][0]["name"].endswith("split.c:15")


def test_a_real_tracepoint_with_arguments(tmp_path, perf):
    if os.geteuid() != 0 or b"sched_process_exec" not in perf("list", "tracepoint", check=False):
        pytest.skip("tracepoints need root and tracefs")
    perf("record", "-e", "sched:sched_process_exec", "-g", "sh", "-c", "/bin/true; /bin/true")
    for path in (write(tmp_path, perf("script")), tmp_path / "perf.data"):
        assert events(path)["sched:sched_process_exec"]["samples"] == 3


def test_half_demangled_names_of_rust_are_finished(tmp_path):
    symbol = "_$LT$app..Tree$LT$T$GT$$GT$::grow::h71611b2e3bd0c4a9"
    path = write(tmp_path, f"app 1 1.000000: cycles:\n\t10 {symbol} (/app)\n")
    assert stacks(path) == {"app;<app::Tree<T>>::grow": 1}
