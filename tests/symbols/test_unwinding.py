"""Stacks at every instruction of a program, and stacks of another machine."""

import itertools
import struct
import subprocess
from pathlib import Path

import pytest

from formats.perf_files import ARCHITECTURE, REGISTERS, STACK, PerfFile
from support.marks import slow
from support.names import PROGRAMS, TOOLS, build, run
from support.programs import cli, folded, need

AARCH64_ROOT = Path("/usr/aarch64-linux-gnu")


WITHOUT_TABLES = "-g0 -s -fno-asynchronous-unwind-tables -fno-unwind-tables"


def step_through(program, *options):
    """The number of instructions, and the stacks that were not whole, proven and right."""
    if not (TOOLS / "step-through").exists():
        pytest.skip("single steps are taken only on x86-64")
    *faults, counts = cli(*options, program, program=[TOOLS / "step-through"],
                          env={}).stdout.splitlines()
    steps = int(counts.split()[0])
    assert steps > 3000
    return steps, faults


# On i386, _start calls into its own middle.
@pytest.mark.parametrize("flags, allowed", [
    ("", 0), *slow(("-static", 0), ("-fuse-ld=lld", 0), ("-fuse-ld=mold", 0), ("-m32", 0.001))])
def test_each_instruction_from_the_loader_to_the_exit(tmp_path, flags, allowed):
    steps, faults = step_through(build(tmp_path, "tour.c", *flags.split()))
    assert len(faults) <= allowed * steps, faults[:20]


@pytest.mark.parametrize("source, flags", [
    ("tour.c", f"-static {WITHOUT_TABLES}"), ("frames.c", f"-static {WITHOUT_TABLES}"),
    *slow(("tour.c", ""), ("frames.c", f"-O0 -static {WITHOUT_TABLES}"),
          ("frames.c", f"-fstack-clash-protection -static {WITHOUT_TABLES}"))])
def test_each_instruction_without_tables(tmp_path, source, flags):
    need("musl-gcc")
    steps, faults = step_through(build(tmp_path, source, *flags.split(), compiler="musl-gcc"))
    assert len(faults) <= 0.001 * steps, faults[:20]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0"),
    *slow(("gcc", "-O2"), ("gcc", "-fno-omit-frame-pointer -fstack-clash-protection"),
          ("gcc", "-O0 -m32"), ("clang", "-O0"),
          ("clang", "-fno-omit-frame-pointer -fstack-clash-protection"))])
def test_a_sleeping_thread_needs_only_two_registers(tmp_path, compiler, flags):
    need(compiler)
    program = build(tmp_path, "frames.c", "-static", *flags.split(), compiler=compiler)
    steps, faults = step_through(program, "--asleep")
    # Only in a prologue or an epilogue, where no thread sleeps, may the frame be out of reach.
    assert [fault for fault in faults if len(fault.split()) > 2 or fault[:3] != "cut"] == []
    assert len(faults) <= 0.001 * steps


def signed_above(n_bits, word):
    """What a kernel with addresses of so many bits would make of a word that qemu has signed."""
    is_signed = word >> 48 and not word >> 55 and not word >> n_bits & (1 << 48 - n_bits) - 1
    return word | (1 << 48) - (1 << n_bits) if is_signed else word


def perf_data_of(snapshot, program, asleep, n_bits):
    text, stack = snapshot.split(b"\n\n", 1)
    registers, *segments = text.decode().splitlines()
    *registers, trampoline = map(int, registers.split())
    words = [signed_above(n_bits, word) for word, in struct.iter_unpack("<Q", stack[:32768])]
    assert n_bits == 48 or words != [word for word, in struct.iter_unpack("<Q", stack[:32768])]
    stack = struct.pack(f"<{len(words)}Q", *words)
    first = 31 if asleep else 0  # only sp and pc

    data = PerfFile(fields=REGISTERS | STACK).event("cycles", registers=2**33 - 2**first)
    data.features[ARCHITECTURE] = data.string("aarch64")
    for segment in segments:
        start, size, offset, path = segment.split(" ")
        data.mmap(path or program, int(start), int(size), int(offset))
    data.mmap("[vdso]", trampoline - 2048, 4096, 0)  # qemu has none, and a kernel puts it there
    layout = f"<{35 - first}Q{len(stack)}sQ"
    data.sample(registers[32], 1,
                struct.pack(layout, 2, *registers[first:], len(stack), stack, len(stack)))
    return data.as_file()


@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-static",
                                   "-mbranch-protection=standard",
                                   "-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables"])
def test_aarch64_under_qemu(tmp_path, flags):
    need("qemu-aarch64", "clang", "ld.lld")
    if not (AARCH64_ROOT / "lib" / "libc.a").exists():
        pytest.skip("the C library for AArch64 is not installed")
    root = tmp_path / "root"
    run("mkdir", "-p", root / "lib")
    run("cp", *AARCH64_ROOT.glob("lib/ld-*"), AARCH64_ROOT / "lib" / "libc.so.6", root / "lib")
    run("clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-O2", "-g", *flags.split(),
        PROGRAMS / "snapshot.c", "-o", root / "snapshot")
    snapshot = subprocess.run(["qemu-aarch64", "-L", root, root / "snapshot"], check=True,
                              capture_output=True).stdout
    inlined = [] if "-g0" in flags else ["middle"]
    # A newer qemu puts the program above what the smaller sizes can address.
    highest = max(int(line.split()[0]) for line in snapshot.split(b"\n\n")[0].splitlines()[1:])
    sizes = [n_bits for n_bits in (48, 47, 42, 39) if highest < 2**n_bits
             and (n_bits == 48 or "branch-protection" in flags)]
    for asleep, n_bits in itertools.product((False, True), sizes):
        (tmp_path / "perf.data").write_bytes(perf_data_of(snapshot, "/snapshot", asleep, n_bits))
        (frames, _), = folded(tmp_path / "perf.data", "--sysroot", root)
        own = [name for name in frames
               if name in ("_start", "main", "compare", "on_signal", "middle", "leaf")]
        assert frames[1] == "_start" and any("qsort" in name for name in frames), (asleep, frames)
        assert own == ["_start", "main", "compare", "on_signal", *inlined, "leaf"]
