"""record --allocations, on programs whose answers are known."""

import os
import re
import signal
import subprocess

import pytest

from support.captures import chunks
from support.desktop import PATIENCE
from support.heaps import EVENTS, measures, totals
from support.marks import slow
from support.polkit import status_of
from support.programs import CLI, WORKLOADS, cli, cli_json, folded, record, warning_codes

MIB = 1 << 20
# In the order of EVENTS. The comments in heap.c say why.
KNOWN = {
    "churn": (100000, 1000, 0, 0, 1000),
    "hoard": (3000000, 301, 3000000, 0, 0),
    "forget": (77, 7, 0, 77, 0),
    "grow": (55000, 10, 0, 10000, 9),
    "align": (20480, 5, 0, 0, 1),
    "produce": (20000, 4, 0, 0, 0),
    "in_coroutine": (333, 1, 0, 333, 0),
    "in_child": (777, 1, 0, 777, 0),
    "after_exec": (888, 1, 0, 888, 0),
    "run_children": (999 + 777, 2, 0, 999 + 777, 0),
    "map": (3 * MIB, 2, 0, 1.5 * MIB, 0),
}
ROUNDS = 100000


def line_of(source, text):
    lines = (WORKLOADS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.fixture(scope="module")
def shares(workload, tmp_path_factory):
    """2 million allocations of a gigabyte in all, which are sampled."""
    return record(tmp_path_factory.mktemp("shares") / "c", "--allocations", workload("heap.c"),
                  "shares", ROUNDS)


def test_a_small_program_is_counted_exactly(workload, tmp_path, either_cli):
    capture = record(tmp_path / "c", "--allocations", workload("heap.c"), program=either_cli)
    found = measures(capture)
    assert {name: tuple(found[event][name] for event in EVENTS) for name in KNOWN} == KNOWN

    findings = cli_json("report", capture)["findings"]
    assert findings[0]["message"] == ("100% of the 3.0\xa0MB peak is from hoard, heap.c:"
                                      f"{line_of('heap.c', 'calloc(10')}")
    assert not any(finding.get("leak") for finding in findings)


@pytest.mark.real_time
def test_a_small_program_gives_no_cause_for_a_warning(workload, tmp_path, either_cli):
    capture = record(tmp_path / "c", "--allocations", workload("heap.c"), program=either_cli)
    assert warning_codes(capture) - {"truncated-stacks"} == (set() if either_cli == [CLI]
                                                             else {"heap-only"})


def test_samples_are_near_the_truth(shares):
    found = measures(shares)
    for name, n_blocks in ("share_5", 1), ("share_15", 3), ("share_80", 16):
        # Five standard errors, so that chance does not fail it. The slow tests ask for 10%.
        assert found["allocated"][name] == pytest.approx(500 * n_blocks * ROUNDS, rel=0.16)
        assert found["temporary"][name] == pytest.approx(n_blocks * ROUNDS, rel=0.16)
        assert found["leaked"][name] == 0 and found["peak"][name] <= 500
    assert found["peak"]["load_once"] == 200000


@pytest.mark.real_time
def test_only_what_keeps_growing_is_a_leak(workload, tmp_path):
    capture = record(tmp_path / "c", "--allocations", workload("heap.c"), "leak")
    findings = cli_json("report", capture, "--event", "leaked")["findings"]
    assert [(finding["function"], finding["weight"], finding["leak"]) for finding in findings] == [
        ("drip", 48 * 300, True), ("load_once", 200000, False)]
    assert "14.4\xa0kB leaked from drip" in cli("report", capture).stdout

    page = cli("export", capture, "--format", "html").stdout
    section = re.search(r'<section id="memory".*?</section>', page, re.S)[0]
    assert 'class="layer"' in section and "214.4\xa0kB is live at the peak" in section


def test_all_counts_everything_and_the_capture_does_not_grow(workload, tmp_path):
    sizes = []
    for n_rounds in 500, 5000:
        capture = record(tmp_path / "c", "--allocations=all", workload("heap.c"), "shares",
                         n_rounds)
        assert totals(folded(capture, "--event", "allocations"))["share_80"] == 16 * n_rounds
        sizes.append(capture.stat().st_size)
    # It grows a little with time, but by far less than a byte for each allocation.
    assert sizes[1] - sizes[0] < 20 * 4500 / 2


def test_a_comparison_tells_a_small_change_from_none(workload, tmp_path):
    before, same, after = (record(tmp_path / name, "--allocations", workload("heap.c"), "shares", n)
                           for name, n in (("before", 100), ("same", 100), ("after", 80)))
    assert cli_json("diff", before, after, "-e", "allocated")["finding"]["function"] == "wrapper"
    assert "No function changed" in cli("diff", before, same, "--event", "allocated").stdout
    assert re.search(r"Allocations +2\.00.k to 1\.60.k, 20", cli("diff", before, after).stdout)


def test_the_code_that_starts_a_stripped_program_owns_nothing(tmp_path):
    capture = record(tmp_path / "c", "--allocations", "sort", "-o", os.devnull, __file__)
    assert "start" not in cli_json("report", capture, "-e", "peak")["finding"]["function"]


def test_a_chosen_mean_is_kept(workload, tmp_path):
    capture = record(tmp_path / "c", "--allocations=100000", workload("heap.c"), "shares", 20000)
    event = next(e for e in cli_json("info", capture)["events"] if e["name"] == "allocated")
    assert event["samples"] == pytest.approx(2000, rel=0.02)
    assert event["weight"] == pytest.approx(200e6, rel=0.02)


@pytest.mark.parametrize("arguments, message", [
    (["--allocations=0", "true"], "“all” or a number of bytes"),
    (["--allocations=some", "true"], "“all” or a number of bytes"),
    (["--allocations", "--pid", os.getpid()], "a command that Opflame launches"),
])
def test_mistakes_are_named(tmp_path, arguments, message):
    result = cli("record", "-o", tmp_path / "c", *arguments, status=None)
    assert result.returncode != 0 and message in result.stderr


def test_cxx_in_a_plugin_keeps_its_handler_and_exceptions(workload, tmp_path, either_cli):
    plugin = workload("operators.cpp", "-std=c++17", "-shared", "-fPIC")
    result = cli("record", "-o", tmp_path / "c", "--allocations", workload("plugin-host.c"), plugin,
                 program=either_cli)
    assert result.stdout == "handler\ncaught\naligned\n"
    assert totals(folded(tmp_path / "c", "--event", "allocated"))["each_form"] == 5096
    assert totals(folded(tmp_path / "c", "--event", "leaked"))["each_form"] == 0
    finding = cli_json("report", tmp_path / "c")["finding"]
    assert (finding["function"], finding["line"]) == ("fill_vector()",
                                                      line_of("operators.cpp", ".resize("))


def test_a_plugin_keeps_its_own_operators(workload, tmp_path):
    plugin = workload("own-operators.cpp", "-shared", "-fPIC")
    result = cli("record", "-o", tmp_path / "c", "--allocations", workload("plugin-host.c"), plugin)
    assert result.stdout == "own\n"
    assert totals(folded(tmp_path / "c", "--event", "allocated"))["run"] >= 100


@pytest.mark.parametrize("flags, compiler, reason", [
    (["-static"], None, "linked statically"),
    *slow((["-fsanitize=address"], None, "a sanitizer"),
          (["-fsanitize=address"], "clang", "a sanitizer"),
          (["-fsanitize=thread"], None, "a sanitizer")),
])
def test_a_program_that_cannot_be_seen_runs_and_gets_a_reason(workload, tmp_path, flags, compiler,
                                                              reason):
    program = workload("heap.c", *flags, compiler=compiler)
    for command in [program, "shares", 10], ["sh", "-c", f"{program} shares 10 && true"]:
        result = cli("record", "-o", tmp_path / "c", "--allocations", *command,
                     env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
        assert "“heap” cannot be seen" in result.stderr and reason in result.stderr


def test_a_cleared_environment_gets_a_reason(workload, tmp_path):
    result = cli("record", "-o", tmp_path / "c", "--allocations", "env", "-i", workload("heap.c"),
                 "child")
    assert "“heap” cannot be seen" in result.stderr and "LD_PRELOAD" in result.stderr
    # The few microseconds in which env sets up its locale are no steady growth.
    assert "leaked" not in result.stderr


def test_the_program_gets_no_descriptor_and_keeps_its_own_preloads(tmp_path):
    script = ["sh", "-c", "ls /proc/$$/fd; echo $LD_PRELOAD"]
    environment = {**os.environ, "LD_PRELOAD": "libm.so.6",
                   "ASAN_OPTIONS": "verify_asan_link_order=0"}
    plain, measured = (cli("record", "-o", tmp_path / "c", *option, *script,
                           env=environment).stdout.split()
                       for option in ([], ["--allocations"]))
    assert measured[:-1] == plain[:-1] and measured[-1].endswith("-heap.so:libm.so.6")


def test_the_library_links_libc_alone():
    library = CLI.parents[1] / "preload" / "libopflame-heap.so"
    table = subprocess.check_output(["readelf", "-d", library], text=True)
    assert re.findall(r"NEEDED.*\[(.*)\]", table) == ["libc.so.6"]


@pytest.mark.parametrize("fate", ["ends", *slow(signal.SIGKILL, signal.SIGSTOP)])
def test_the_program_outlives_the_recorder(workload, tmp_path, fate):
    """Every allocation is reported, so the lanes are full at once."""
    serve = f"{workload('heap.c')} serve"
    script = f"exec 7<&0; {serve} <&7 & read line <{tmp_path}/gate" if fate == "ends" else serve
    os.mkfifo(tmp_path / "gate")
    with subprocess.Popen([CLI, "record", "-o", tmp_path / "c", "--allocations=all", "sh", "-c",
                           f"echo $PPID; {script}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as client:
        recorder = int(status_of(client.stdout.readline().strip(), "PPid")[0])
        assert client.stdout.readline().startswith("served")
        if fate == "ends":
            (tmp_path / "gate").write_text("\n")
            client.wait(PATIENCE)
        else:
            os.kill(recorder, fate)
        client.stdin.write("\n")
        client.stdin.close()
        try:
            assert client.stdout.readline().startswith("served")
            assert client.stdout.readline() == "ended\n"
        finally:
            if fate == signal.SIGSTOP:
                os.kill(recorder, signal.SIGCONT)
        errors = client.stderr.read()
    assert "wrong:" not in errors
    assert ("missed some allocations" in errors) == (fate == signal.SIGSTOP)


def test_no_stack_bytes_reach_the_capture(workload, tmp_path):
    capture = record(tmp_path / "c", "--allocations", workload("heap.c"), "secret",
                     input="this-is-the-secret")
    assert totals(folded(capture, "--event", "allocated"))["keep_secret"] >= 48
    assert not any(b"the-secret" in content for _, content in chunks(capture.read_bytes()))


def test_python_allocations_have_python_stacks(tmp_path, either_cli):
    (tmp_path / "tables.py").write_text(
        "def small():\n    return bytearray(9999)\n"
        "def large():\n    return bytearray(49999)\n"
        "kept = [make() for _ in range(200) for make in (small, large)]\n")
    record(tmp_path / "c", "--allocations", "/usr/bin/python3", "-S", tmp_path / "tables.py",
           program=either_cli)
    found = totals(folded(tmp_path / "c", "--event", "allocated"))
    # Either may be the one for which Python maps another piece for its small objects.
    assert found["small"] in (2e6, 2e6 + MIB) and found["large"] in (10e6, 10e6 + MIB)
    finding = cli_json("report", tmp_path / "c")["finding"]
    assert (finding["function"], finding["line"]) == ("large", 4)


@pytest.mark.real_time
def test_every_recording_has_the_resident_size(workload, tmp_path):
    capture = record(tmp_path / "c", "sh", "-c", f"{workload('heap.c')} written; true")
    most = {process["name"]: process["most"] for process in cli_json("info", capture)["resident"]}
    assert 64 * MIB < most["heap"] < 72 * MIB and 0 < most["sh"] < 8 * MIB
