import os
import random
from collections import Counter

import pytest

from formats.views import events, rows, stacks, warnings, write
from support.programs import cli, cli_json, folded, share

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


FIELDS = ("comm tid pid time cpu event period misc tod flags addr data_src weight ins_lat dso "
          "symoff uregs insn insnlen phys_addr data_page_size code_page_size ipc srccode").split()
EVERY_DETAIL = ("-e cpu-clock:u -F 200 -d -W --phys-data --data-page-size --code-page-size "
                "--sample-cpu -k mono --user-regs").split()


@pytest.mark.parametrize("graph, name", [([], "dd"), (["-g"], "tmux: job 3")])
@pytest.mark.parametrize("n_sets", [12, pytest.param(150, marks=pytest.mark.slow)])
def test_any_set_of_fields_gives_the_same_samples(tmp_path, perf, split, graph, name, n_sets):
    (tmp_path / name).symlink_to(split)
    perf("record", *EVERY_DETAIL, *graph, tmp_path / name, 30)
    printed = perf("script", "-G", "-F", "ip,sym").decode().splitlines()
    expected = Counter(line.split()[1] for line in printed if "[unknown]" not in line)
    dice = random.Random(name)
    chosen = [[], FIELDS, ["srcline"], ["comm", "srcline", "insn"],
              *(dice.sample(FIELDS, dice.choice([1, 2, 3, 5, 10])) for _ in range(n_sets))]
    for fields in chosen:
        path = write(tmp_path, perf("script", "-F", ",".join(["ip", "sym", *fields])))
        info = cli_json("info", path)
        event, = info["events"]
        period = 5_000_000 if "period" in fields else 1
        assert {function: row["self"] / period for function, row
                in rows(path, "--no-inline").items()
                if row["self"] and not function.startswith("[")} == expected, fields
        assert event["name"] == ("cpu-clock:u" if "event" in fields else "samples"), fields
        assert event["weight"] == len(printed) * period, fields
        assert "damaged" not in [warning["code"] for warning in info["warnings"]], fields
        if "comm" in fields and {"tid", "pid"} & set(fields):
            assert list(rows(path, "--by", "thread")) == [name], fields


@pytest.mark.parametrize("sample", [
    SAMPLE, "\n\t            1135 hot_loop\n\t           2724a main\n\n",
    "             app 25935  1097.681707:   20000000 cpu-clock:u:      560ff8d36138 hot (/app)\n",
    "     560ff8d36138 hot_loop\n"], ids=["chains", "bare chains", "flat", "bare flat"])
def test_a_text_cut_inside_a_line_says_so_and_invents_nothing(tmp_path, sample):
    whole = stacks(write(tmp_path, sample * 2))
    inside = [at for at in range(1, len(sample)) if "\n" not in sample[at - 1:at + 1]]
    for at in random.Random(sample).sample(inside, 15):
        path = write(tmp_path, sample * 2 + sample[:at])
        result = cli("export", path, "--format", "folded")
        assert "stops inside that line" in result.stderr, sample[:at]
        assert stacks(path) == whole, sample[:at]
    path = write(tmp_path, (sample * 2).rstrip())
    assert stacks(path) == whole and "damaged" not in warnings(path)


def test_what_follows_a_frame_is_not_part_of_its_name(tmp_path):
    """Branch stacks need hardware, and "+0x" after a module needs a newer perf."""
    start = "             app    12   1.000001: cycles:      560ff8d36138 hot+0x4"
    ends = [" (/app) 0x401136/0x401140/P/-/-/0  0x401150/0x401136/M/-/-/3",
            " (/app) hot+0x4(/app)/hot+0x9(/app)/P/-/-/0", " (/app+0x1138)",
            " (/app) \t IPC: 0.50 (10/20)"]
    path = write(tmp_path, "".join(f"{start}{end}\n" for end in ends))
    assert stacks(path) == {"app;hot": 4}
    assert list(rows(path, "--by", "module")) == ["app"]
