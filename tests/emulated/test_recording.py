"""What a recording shows on x86-64, it shows on AArch64, to root and through the broker."""

import os
import re
import subprocess

import pytest

from ledger.test_ledger import CAUSES, cpu_time, sleeps
from memory.test_allocations import KNOWN
from support import polkit
from support.desktop import wait_for
from support.emulated import ON_ONE_CPU, Machine, compile_program
from support.heaps import EVENTS, measures
from support.names import PROGRAMS, hottest
from support.programs import (WORKLOADS, cli, cli_json, folded, share, share_of_all,
                              warning_codes)
from timing.test_stalls import FOUR, assert_true_to_life

SIGNED = "-mbranch-protection=standard"
WITHOUT_TABLES = "-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables"
SCRIPT = """import time
def dedupe(rows):
    seen = []
    for row in rows:
        if row not in seen:
            seen.append(row)
def rest():
    time.sleep(.2)
def hoard():
    return [bytes(100000) for _ in range(100)]
dedupe(list(range(1000)) * 2)
rest()
kept = hoard()
"""


@pytest.mark.parametrize("flags, options", [
    ("-O0", []), (SIGNED, []), (f"{SIGNED} -march=armv8.3-a {WITHOUT_TABLES}", []),
    (f"{SIGNED} -fomit-frame-pointer {WITHOUT_TABLES}", []), (SIGNED, ["--call-graph", "fp"])])
def test_stacks_are_whole_with_signed_return_addresses(record, program, flags, options):
    capture, _ = record(*options, program("split.c", *flags.split()), 8, user="student")
    stacks = [stack for stack in folded(capture) if "spin" in stack[0]]
    assert share(stacks, lambda frames: "main" in frames and "run" in frames) == 1
    if not options:
        assert share(stacks, lambda frames: frames[1] == "_start") == 1
        assert share(stacks, lambda frames: "half" in frames) == pytest.approx(.5, abs=.08)


def test_the_hot_line_and_its_instructions(record, program):
    capture, _ = record(program("split.c"), 8)
    assert re.search(r"%.* msub ", cli("annotate", "--assembly", "-f", "spin", capture).stdout)


def test_the_kernel_is_named_and_the_time_adds_up(record, program, user):
    capture, output = record(program("elusive.c"), "kernel", user=user)
    truth, charged = map(float, output.split())
    stacks = folded(capture)
    assert share_of_all(stacks, lambda frames: "urandom_read_iter" in frames and "main" in frames
                        ) == pytest.approx(truth, abs=.06)
    # A switch takes 70 µs here, which events and the scheduler charge to different threads.
    assert cpu_time(capture) == pytest.approx(charged, rel=.1)


@pytest.mark.parametrize("user, flags", [("root", "-O0"), ("student", "-O2"), ("student", SIGNED)])
def test_each_wait_has_its_stack_and_its_cause(record, program, user, flags):
    capture, _ = record(program("blocked.c", flags), user=user)
    stacks = sleeps(capture)
    for function, cause in CAUSES.items():
        frames, weight = max((stack for stack in stacks if function in stack[0]),
                             key=lambda stack: stack[1])
        assert re.fullmatch(cause, frames[-1]) and weight > 30e6, frames
        assert frames[1] == "_start" and "main" in frames, frames


def test_deep_stacks_are_whole(record, program, user):
    capture, _ = record(program("deep.c", SIGNED), 400, 500, 10, user=user)
    stacks = [stack for stack in folded(capture) if "bottom" in stack[0]]
    whole = [frames for frames, _ in stacks if frames[1] == "_start"]
    assert {frames.count("descend") for frames in whole} == {400}
    # So slow a machine reads too late for a proof, and must first see that the callers stay.
    assert share(stacks, lambda frames: frames in whole) > .7


@pytest.mark.parametrize("user, way, scene", [
    ("root", "poll", "stutter"), ("student", "epoll", "stutter"),
    ("student", "select", "stutter-busily")])
def test_stalls_are_true_to_life(record, program, user, way, scene):
    capture, output = record(program("loops.c"), way, scene, 200, user=user)
    assert "stalls-missed" not in warning_codes(capture)
    assert_true_to_life(capture, output, FOUR)


def test_python_has_its_own_frames(machine, record, user):
    machine.run("tee", "/home/slow.py", input=SCRIPT)
    capture, _ = record("python3", "/home/slow.py", user=user)
    assert share(folded(capture), lambda frames: "dedupe" in frames) > .5
    assert "rest" in max(sleeps(capture), key=lambda stack: stack[1])[0]


def test_python_has_its_allocations(machine, record):
    machine.run("tee", "/home/large.py", input=SCRIPT.replace("range(1000)", "range(10)"))
    capture, _ = record("--allocations", "python3", "/home/large.py", user="student")
    assert measures(capture)["peak"]["hoard"] == pytest.approx(1e7, rel=.2)


def test_node_needs_no_option(machine, record):
    machine.run("tee", "/home/words.js", input=(PROGRAMS / "words.js").read_text().replace(
        "25000", "3000").replace('require("wrapper")', "(task => task())"))
    capture, _ = record("-F", 200, "--no-kernel", "node", "/home/words.js")
    stacks = folded(capture)
    own = [stack for stack in stacks if "dedupe" in stack[0]]
    assert hottest(own)[-2:] == ["dedupe", "has"]
    assert share(stacks, lambda frames: "[truncated]" in frames) < .05
    # Of Node's own start, some frames stay without a name here.
    assert share(own, lambda frames: "[jit]" in frames) < .05


def test_the_lookup_of_a_library_function_has_its_callers(record):
    capture, _ = record("-F", 4000, "env", "LD_BIND_NOT=1", "sh", "-c",
                        "i=0; while [ $i -lt 300 ]; do i=$((i + 1)); done")
    stacks = [stack for stack in folded(capture) if "_dl_fixup" in stack[0]]
    assert share(stacks, lambda frames: frames[1] != "[truncated]") > .98


@pytest.mark.parametrize("user", ["root", "barred"])
def test_allocations_are_counted_exactly(record, program, user):
    capture, _ = record("--allocations", program("heap.c", SIGNED), user=user)
    found = measures(capture)
    assert {name: tuple(found[event][name] for event in EVENTS) for name in KNOWN} == KNOWN


def test_the_whole_system_through_polkit(record, program):
    capture, _ = record("-a", "-e", "cycles", program("split.c"), 8, user="trusted")
    stacks = [stack for stack in folded(capture) if stack[0][0] == "split"]
    assert share(stacks, lambda frames: frames[1] == "_start" and "spin" in frames) > .8


def test_late_wakeups_through_polkit(record, program):
    capture, _ = record("--latency", program("beats.c"), 300, user="trusted")
    assert "timed" in cli("latency", capture).stdout


def test_the_prompt_names_the_remedy_which_ends_it(machine):
    def ask(user):
        process = machine.start("opflame-cli", "record", "-o", "c", "true", user=user,
                                terminal=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        os.set_blocking(process.stdout.fileno(), False)
        seen = bytearray()

        def has_prompt_or_has_ended():
            has_ended = process.poll() is not None
            seen.extend(process.stdout.read() or b"")
            return has_ended or b"Password:" in seen

        wait_for(has_prompt_or_has_ended, lambda: f"the prompt after {seen}")
        if b"Password:" in seen:
            machine.run("true")  # the prompt comes just before the echo goes off
            process.stdin.write(polkit.PASSWORD.encode() + b"\n")
            process.stdin.flush()
        assert process.wait(timeout=300) == 0, seen
        return seen.decode()

    rule = re.search(r"copy (\S+) to /etc/polkit-1/rules.d.*Password:", ask("admin"), re.S)[1]
    machine.run("cmp", rule, "/etc/polkit-1/rules.d/50-lab.rules")
    assert "assword" not in ask("student")


def test_many_cpus_leave_an_ordinary_user_small_rings_that_lose_nothing(tmp_path):
    with Machine(tmp_path, cpus=16) as large:
        large.put(compile_program(WORKLOADS / "split.c", tmp_path / "split"), "/home/split")
        said = large.run(*ON_ONE_CPU, "opflame-cli", "record", "--verbose", "--no-kernel", "-o",
                         "c", "/home/split", 20, user="student").stderr
        capture = large.get("c", tmp_path / "c", "student")
    assert "Rings have 512 KiB, and stack copies 32768 bytes" in said
    assert cli_json("info", capture)["lost_samples"] == 0
    assert share(folded(capture), lambda frames: "main" in frames) > .95


def test_a_busy_recorder_unwinds_on_more_threads_but_on_only_half_of_its_cpus(tmp_path):
    # The shell's parent is the keeper, and the keeper's is the recorder.
    script = ("/home/wander 4 & /home/wander 4; wait; "
              "cat /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/task/*/comm")

    def record(cpus):
        threads = large.run("taskset", "-c", cpus, "opflame-cli", "record", "--no-kernel", "-o",
                            "c", "sh", "-c", script).stdout.split()
        assert "listener" in threads
        stacks = [stack for stack in folded(large.get("c", tmp_path / "c"))
                  if stack[0][0] == "wander"]
        assert share(stacks, lambda frames: "main" in frames) > .95
        return threads.count("scout")

    with Machine(tmp_path, cpus=4) as large:
        large.put(compile_program(WORKLOADS / "wander.c", tmp_path / "wander"), "/home/wander")
        assert (record("0-3"), record("0-2")) == (1, 0)


def test_diagnose_sees_the_counters_and_the_refusal(machine):
    result = machine.cli_json("diagnose", user="guest", status=None)
    checks = {check["id"]: check for check in result["checks"]}
    assert result["machine"]["hardware_counters"] and result["machine"]["virtual_machine"]
    assert "password" in checks["own-processes"]["value"]
