"""perf.data from other machines and other versions of perf."""

import re
import shutil
import subprocess

import pytest

from formats import perf_files
from formats.perf_files import PerfFile
from formats.views import events, refusal, rows, stacks, warnings, write
from support.programs import cli_json, need

BASE = 0x560000000000
KERNEL_TEXT = 0xffffffff81000000


@pytest.fixture(scope="module")
def at(split):
    symbols = subprocess.run(["nm", split], capture_output=True, text=True, check=True).stdout
    return {name: BASE + int(address, 16) + 1
            for address, name in re.findall(r"^(\w+) T (\w+)$", symbols, re.M)}


@pytest.fixture
def root(tmp_path, split):
    (tmp_path / "root/opt").mkdir(parents=True)
    shutil.copy(split, tmp_path / "root/opt/split")
    return ["--sysroot", tmp_path / "root", "--no-inline"]


def start(file, path="/opt/split"):
    file.comm("split")
    file.mmap(path, BASE + 0x1000, 0x1000, 0x1000)
    return file


def chain(file, *addresses):
    return file.pack(f"{len(addresses) + 1}Q", len(addresses), *addresses)


@pytest.mark.parametrize("mode", ["as_file", "as_pipe"])
@pytest.mark.parametrize("order, attr_size, compression", [
    ("<", 64, None), ("<", 72, perf_files.COMPRESSED), ("<", 136, perf_files.COMPRESSED2),
    ("<", 200, None), (">", 96, None), (">", 128, perf_files.COMPRESSED2)])
def test_every_layout_gives_the_same_profile(tmp_path, at, root, mode, order, attr_size,
                                             compression):
    file = start(PerfFile(order, attr_size, perf_files.CALLCHAIN))
    file.event("cpu_core/cycles/", period=10).event("cpu_atom/cycles/", period=3)
    for i in range(20000):
        file.sample(at["spin"], 100 + i, chain(file, at["spin"], at["half"]), event=1 + i % 2)
    if compression:
        file.compress(compression, chunk=999)
    path = write(tmp_path, getattr(file, mode)())
    assert stacks(path, *root) == {"split;half;spin": 100000}
    assert stacks(path, *root, "--event", "cpu_atom/cycles/") == {"split;half;spin": 30000}
    assert "damaged" not in warnings(path)


@pytest.mark.parametrize("order", "<>")
def test_records_count_in_the_order_of_their_times(tmp_path, at, root, order):
    file = PerfFile(order).event("cycles")
    file.sample(at["spin"], 30)
    file.add(perf_files.ROUND)
    file.comm("split", time=10)
    file.mmap("/opt/split", BASE + 0x1000, 0x1000, 0x1000, time=20)
    file.add(perf_files.ROUND)
    assert stacks(write(tmp_path, file.as_file()), *root) == {"split;spin": 1000}


def test_events_without_stored_names_get_the_usual_ones(tmp_path):
    file = PerfFile().event(config=1).event(kind=1).event(kind=4, config=0x3f24).event(config=1)
    found = events(write(tmp_path, file.as_pipe()))
    assert list(found) == ["instructions", "cpu-clock", "r3f24", "instructions #4"]
    assert found["cpu-clock"]["unit"] == "nanoseconds"


def test_a_group_that_its_leader_samples_weighs_what_each_counter_gained(tmp_path, at):
    file = start(PerfFile(fields=perf_files.READ, read_format=4 | 8))
    file.event("cycles").event("instructions")
    for time, cycles, instructions in [(1, 1000, 70), (2, 2100, 100)]:
        file.sample(at["spin"], time, file.pack("5Q", 2, cycles, 1, instructions, 2))
    found = events(write(tmp_path, file.as_file()))
    assert (found["cycles"]["weight"], found["instructions"]["weight"]) == (2100, 100)


def test_branch_records_of_calls_are_stacks(tmp_path, at, root):
    file = start(PerfFile(fields=perf_files.CALLCHAIN | perf_files.BRANCHES, branch_type=1 << 11))
    branches = file.pack("7Q", 2, at["half"], at["spin"], 0, at["run"], at["half"], 0)
    file.event("cycles").sample(at["spin"], 1, chain(file, 2**64 - 512, at["spin"]) + branches)
    assert stacks(write(tmp_path, file.as_file()), *root) == {"split;run;half;spin": 1000}


def test_lost_samples_and_switches_are_shown(tmp_path, at):
    file = start(PerfFile()).event("cycles")
    file.sample(at["spin"], 10)
    file.add(perf_files.LOST, file.pack("QQ", 1, 42), time=11)
    file.add(perf_files.SWITCH, misc=1 << 13, time=100)
    file.add(perf_files.SWITCH, time=700)
    path = write(tmp_path, file.as_file())
    assert cli_json("info", path)["lost_samples"] == 42
    assert events(path)["off-cpu"]["weight"] == 600


def test_a_file_of_the_same_path_is_not_taken_for_another_machines(tmp_path, at, split):
    file = start(PerfFile(), split).event("cycles")
    file.sample(at["spin"], 1)
    path = write(tmp_path, file.as_file())
    assert list(rows(path)) == ["[split]"]
    assert list(rows(path, "--sysroot", "/", "--no-inline")) == ["spin"]
    file.build_id(split, "ab" * 20)
    assert list(rows(write(tmp_path, file.as_file()), "--sysroot", "/")) == ["[split]"]


@pytest.mark.parametrize("build_id", [None, "cd" * 20])
def test_another_kernel_gets_only_its_own_names(tmp_path, build_id):
    file = PerfFile().event("cycles")
    file.mmap("[kernel.kallsyms]_text", KERNEL_TEXT, 0x1000000, KERNEL_TEXT, perf_files.KERNEL)
    for i in range(1, 50):
        file.sample(KERNEL_TEXT + 0x1000 * i, i, misc=perf_files.KERNEL)
    if build_id:
        file.build_id("[kernel.kallsyms]", build_id, perf_files.KERNEL)
    path = write(tmp_path, file.as_file())
    assert list(rows(path)) == ["[kernel]"]
    kallsyms = write(tmp_path, "ffffffff81000000 T _text\nffffffff81000800 T their_own\n"
                     "ffffffff81040000 T _etext\n", "kallsyms")
    assert list(rows(path, "--kallsyms", kallsyms)) == ["their_own"]


@pytest.mark.parametrize("mode", ["as_file", "as_pipe"])
def test_damage_names_its_offset_and_keeps_the_other_records(tmp_path, at, mode):
    file = start(PerfFile()).event("cycles")
    for time in range(1, 11):
        file.sample(at["spin"], time)
    whole = getattr(file, mode)()
    offset = whole.index(file.records[-3])
    for data, n_left in ((whole[:offset + 12], 7),
                         (whole[:offset] + bytes(8) + whole[offset + 8:], 9)):
        path = write(tmp_path, data)
        assert events(path)["cycles"]["samples"] == n_left
        assert f"offset {offset}" in warnings(path)["damaged"]
    assert "offset" in refusal(write(tmp_path, whole[:60]))


def test_a_small_file_cannot_unpack_to_any_number_of_records(tmp_path):
    file = PerfFile().event("cycles")
    file.sample(0x1000, 1)
    file.records *= 1_000_000
    file.compress(perf_files.COMPRESSED, chunk=60000)
    assert "limit" in refusal(write(tmp_path, file.as_file()))


AARCH64_PROGRAM = """
.globl _start
.type _start, %function; .type caller, %function; .type leaf, %function
_start: .cfi_startproc; .cfi_undefined x30
        bl caller; nop
        .cfi_endproc; .size _start, . - _start
caller: .cfi_startproc
        str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16
        bl leaf; nop
        .cfi_endproc; .size caller, . - caller
leaf:   .cfi_startproc
        b leaf
        .cfi_endproc; .size leaf, . - leaf
"""


def test_stack_copies_from_aarch64_unwind_here(tmp_path):
    need("clang", "ld.lld")
    text = 0x10000
    subprocess.run(["clang", "--target=aarch64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld",
                    f"-Wl,-Ttext={text:#x}", write(tmp_path, AARCH64_PROGRAM, "app.s"),
                    "-o", tmp_path / "app"], check=True)
    file = PerfFile(fields=perf_files.REGISTERS | perf_files.STACK)
    file.event("cycles", registers=2**33 - 1).comm("app")
    file.features[perf_files.ARCHITECTURE] = file.string("aarch64")
    file.mmap("/app", text, 0x1000, text)
    link, stack_pointer, pc = text + 16, 0x7ff000, text + 20
    registers = file.pack("34Q", 2, *[0] * 30, link, stack_pointer, pc)
    file.sample(pc, 1, registers + file.pack("4Q", 16, text + 4, 0, 16))
    path = write(tmp_path, file.as_file())
    assert stacks(path, "--sysroot", tmp_path) == {"app;_start;caller;leaf": 1000}
