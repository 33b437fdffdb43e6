"""seeds.py FOLDER: writes each fuzz target's first inputs, and the program that they refer to."""

import gzip
import io
import json
import lzma
import os
import re
import random
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

from formats import perf_files
from formats.test_sysprof import whole_file
from formats.test_v8 import profile as v8_profile
from support import captures, sysprof, wire
from support.eventful import eventful_capture
from support.hostile import extreme_capture
from support.labs import handed_in
from support.programs import SOURCE, WORKLOADS, cli

CODE = 0x10000
STACK = 0x70000
# Exports hold the dates of their inputs, and seeds must be the same every time.
MODIFIED = 1700000000
FIXTURE = SOURCE / "tests/capture/fixtures/format-1.opflame"
TINY = """
struct box { int v; int get(int n) const { return n > 1 ? get(n - 1) * v : v; } };
static inline int twice(volatile int *p) { return *p + *p; }
extern int elsewhere(int);
__attribute__((noinline)) int leaf(int n) {
  volatile int a[n + 1]; a[n] = n; return twice(a) + box{n}.get(n); }
namespace app { int run(int n) { return leaf(n) + elsewhere(leaf(n + 1)); } }
"""
# A signal frame whose rules are DWARF expressions.
EXPRESSIONS = r"""
__asm__(".text\n.cfi_startproc\n.cfi_signal_frame\n.cfi_escape 0x0f,6,0x77,8,0x12,0x13,0x38,0x22\n"
        ".cfi_escape 0x10,16,2,0x77,16\n.cfi_escape 0x16,6,5,0x31,0x28,1,0,0x96\n"
        ".fill 32,1,0\n.cfi_endproc");
"""
# What tells that a program holds CPython 3.13, and one of V8's constants.
RUNTIMES = """
extern "C" {
unsigned long PyEval_EvalFrameEx = 1, Py_Version = 0x030d0000;
char _PyRuntime[128] = "xdebugpy";
int v8dbg_TaggedSize = 8;
}
"""
MINI_DEBUG_INFO = r"""
__asm__(".section .gnu_debugdata\n.incbin \"mini.xz\"\n.text");
"""
CALLGRIND = (b"# callgrind format\ncreator: callgrind-3\npid: 7\ncmd: ./program a\nthread: 2\n"
             b"desc: LL cache: 8192 B, 64 B, 8-way associative\npositions: instr line\n"
             b"event: Ir : Fetches\nevents: Ir Dr DLmr Bc Bcm\nsummary: 99 9\n"
             b"ob=(1) /program\nfl=(1) a.c\nfn=(1) main\n0x1100 3 5 1\ncob=(1)\ncfi=(2) b.c\n"
             b"cfn=(2) f'2'main\ncalls=2 +9 *\n+4 +1 80 7 3\njcnd=1/2 +2 *\n* *\n"
             b"fl=(2)\nfn=(2)\nfi=(1)\n-2 -1 80 7 3 4 1\ncfn=(1)\ncalls=0 1 1\n* * 1\ntotals: 85\n")
CACHEGRIND = (b"desc: I1 cache: 4096 B, 64 B, direct-mapped\ncmd: ./a\nevents: Ir Dr D1mr\n"
              b"fl=a.c\nfn=main\n1 5 . 2\n2 -1 3\nsummary: 4 3 2\n")
BINARIES = [
    ["-gdwarf-5"], ["-gdwarf-4", "-gz"], ["-g", "-m32", "-fno-asynchronous-unwind-tables"],
    ["-g", "--target=aarch64-linux-gnu"], ["-g0", "-fno-omit-frame-pointer"],
]


def compile_tiny(folder, *flags, more=""):
    (folder / "tiny.cpp").write_text(TINY + EXPRESSIONS + more)
    subprocess.run(["clang", "tiny.cpp", "-O2", "-fPIC", "-fno-exceptions", "-c", "-o", "binary.o",
                    "-fdebug-compilation-dir=/src", *flags], cwd=folder, check=True)
    subprocess.run(["ld.lld", "binary.o", "-shared", "-n", "--build-id", "-znorelro", "-o", "tiny",
                    f"--image-base={CODE - 0x400}", "--eh-frame-hdr",
                    *["-s"] * ("-g0" in flags), *["--compress-debug-sections=zlib"] * (
                        "-gz" in flags)], cwd=folder, check=True)
    return (folder / "tiny").read_bytes()


def split_binaries(folder):
    """A .dwo file or, marked by an odd size, a package; and then the binary that refers to it."""
    for version in ("-gdwarf-4", "-gdwarf-5"):
        binary = compile_tiny(folder, version, "-gsplit-dwarf")
        subprocess.run(["llvm-dwp", "binary.dwo", "-o", "package"], cwd=folder, check=True)
        for is_package, name in enumerate(["binary.dwo", "package"]):
            part = (folder / name).read_bytes()
            part += bytes((len(part) + is_package) % 2)
            (folder / name).unlink()
            yield struct.pack("<H", len(part)) + part + binary


def with_mini_debug_info(folder):
    """A stripped binary whose symbols are packed into one of its sections."""
    (folder / "mini.xz").write_bytes(lzma.compress(compile_tiny(folder), preset=0))
    return compile_tiny(folder, "-g0", more=MINI_DEBUG_INFO)


def with_stack(binary):
    words = [CODE + 9 * i if i % 2 else STACK + 8 * i + 16 for i in range(32)]
    return struct.pack("<33Q32Q", *[STACK] * 33, *words) + binary


def perf_data(at, mode, order="<", compression=None):
    regs_and_stack = 1 << 12 | 1 << 13
    file = perf_files.PerfFile(order, fields=perf_files.CALLCHAIN | regs_and_stack).event("cycles")
    file.attrs[0] = file.attrs[0][:80] + file.pack("QI", 0x1c0, 64) + file.attrs[0][92:]
    file.comm("app")
    file.mmap("/program", CODE, 0x4000, 0)
    file.mmap("//anon", 0x90000, 0x1000, 0)
    file.mmap("[kernel.kallsyms]_text", 2**63, 0x1000, 2**63, perf_files.KERNEL)
    file.build_id("/lib/other.so", "ab" * 20)
    file.add(7, file.pack("4IQ", 8, 7, 8, 7, 1))
    for time, name in enumerate(["spin", "half", "main"], 1):
        chain = file.pack("5Q", 4, 2**64 - 128, 2**63 + 8, 2**64 - 512, CODE + at[name])
        user = file.pack("4Q", 2, STACK, STACK, CODE + at[name])
        stack = file.pack("4Q", 16, CODE + at["run"] + 8, 0x90010, 16)
        file.sample(CODE + at[name], time, chain + user + stack, tid=7 + time % 2)
        file.add(perf_files.SWITCH, misc=time % 2 << 13, time=time)
        file.add(perf_files.ROUND)
    file.add(perf_files.LOST, file.pack("QQ", 1, 5))
    file.add(4, file.pack("4IQ", 8, 7, 8, 7, 9), time=9)
    if compression:
        file.compress(compression, chunk=200)
    return getattr(file, mode)()


def sample_folder(at, modified):
    def entry(path, content):
        return path.encode() + b"\0" + struct.pack("<H", len(content)) + content

    def samples(*keys):
        return (struct.pack("<4sI32xQ24xII24x16x", b"DAE\n", 0x13, modified, 128, len(keys) + 1)
                + b"".join(struct.pack("<QI4x", key, 9) for key in keys))

    image, name = "samples/current/{root}/program/{dep}/", "CYCLES.1000.0.all.all.all"
    return (entry("abi", b"sizeof_struct_opd_header 72\n")
            + entry(f"{image}{{root}}/program/{name}", samples(at["spin"], at["run"]))
            + entry(f"{image}{{kern}}/vmlinux/CYCLES.1000.0.7.8.1", samples(16))
            + entry(f"{image}{{anon:anon}}/7.0x1000.0x2000/{name}", samples(16))
            + entry(f"{image}{{root}}/program/{{cg}}/{{root}}/program/{name}",
                    samples(at["run"] << 32 | at["spin"], at["main"] << 32 | at["run"])))


def gmon(at):
    return (b"gmon" + struct.pack("<I12x", 1)
            + struct.pack("<BQQII15sc4H", 0, at["spin"], at["spin"] + 16, 4, 100, b"seconds", b"s",
                          1, 2, 0, 4)
            + b"".join(struct.pack("<BQQI", 1, at[caller] + 4, at[callee], 3) for caller, callee
                       in [("main", "run"), ("run", "half"), ("half", "spin"), ("spin", "run")]))


def jar():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Main-Class: org.example.Main\r\n")
    return packed.getvalue()


def jitdump():
    def record(kind, body):
        return struct.pack("<IIQ", kind, 16 + len(body), 5) + body

    return (struct.pack("<6IQQ", 0x4a695444, 1, 40, 62, 0, 7, 1, 0)
            + record(2, struct.pack("<3QII", CODE, 1, CODE + 4, 12, 0) + b"a.js\0")
            + record(0, struct.pack("<II4Q", 7, 7, CODE, CODE, 8, 1) + b"JS:f\0" + bytes(8))
            + record(1, struct.pack("<II5Q", 7, 7, 0, CODE, 0x20000, 8, 1)))


def broker_request(operation, pid=0, name=b"", attr=b""):
    return struct.pack("=IIiiQ256s", 1, operation, pid, 0, 0, name) + attr


def dictionary(**members):
    """A GVariant a{sv}, small enough for offsets of one byte."""
    entries, ends = b"", b""
    for key, (kind, value) in members.items():
        entries += bytes(-len(entries) % 8) + perf_files.padded(key) + value + b"\0" + kind
        entries += bytes([len(key) + 1])
        ends += bytes([len(entries)])
    return entries + ends


def unit_properties(name, ending):
    return dictionary(Id=(b"s", name + b"\0"), Names=(b"as", b"default.target\0\17"),
                      ActiveState=(b"s", b"failed\0"), After=(b"as", b"b.mount\0\10"),
                      InactiveExitTimestampMonotonic=(b"t", struct.pack("Q", 5)),
                      **{ending + "EnterTimestampMonotonic": (b"t", struct.pack("Q", 9))})


def start_message(**members):
    """A GVariant (uv) of (a{sv}b)."""
    options = dictionary(**members)
    body = options + b"\1" + bytes([len(options)])
    message = bytes(8) + body + b"\0(a{sv}b)"
    return struct.pack("=I", len(message)) + message


def heap_lane(words_to_end, kinds, first):
    """A record of each kind, about overlapping addresses, after padding up to the lane's end."""
    data = struct.pack("=I", 8 * words_to_end).ljust(8 * words_to_end, b"\0")[:8 * words_to_end]
    for place, kind in enumerate(kinds, first):
        data += struct.pack("=IHBBII8QII3Q8x", 120, kind, 1, 0, 7, 7, place, 10**5 * place,
                            4096 * (place % 3), 8192, 99, 20000, 0, 0, 0, 0, 1, 2, place)
    return struct.pack("=BQH", words_to_end, 0, len(data)) + data


def ring_step(action, *records):
    """Each record is a type, its `misc` and its body."""
    data = b"".join(struct.pack("=IHH", kind, misc, 8 + len(body)) + body
                    for kind, misc, body in records)
    return struct.pack("=BH", action, len(data)) + data


def trap_steps(gap):
    """Hits of the first four functions, as x86-64 has them, and each action in turn."""
    def hit(number):
        return 9, 0, struct.pack("=10Q", 10**9 + number * gap, 2, 0, 5, 2, 0x5000, STACK,
                                 CODE + 16 * (number // 30), 8, CODE + 999)

    return b"".join(ring_step(step, *map(hit, range(step * 5, step * 5 + 5))) for step in range(18))


def wakeup_steps():
    """Thread 7 is woken through each event, and then gets a CPU from thread 8."""
    def switch(time, previous, tid):
        return 15, 0, struct.pack("=4I2Q", 7, previous, 7, tid, time, 1)

    return b"".join(ring_step(step, switch(10**6 * step + 1, 7, 8),
                              (9, 0, struct.pack("=2I2Q", 7, 8, 10**6 * step + 900, 1 + step % 4)),
                              switch(10**6 * step + 5000, 8, 7)) for step in range(16))


def make(folder):
    """The seeds of each target, by its name."""
    program = folder / "program"
    subprocess.run(["gcc", "-O2", "-g", WORKLOADS / "split.c", "-o", program], check=True)
    symbols = subprocess.run(["nm", program], capture_output=True, text=True, check=True).stdout
    at = {name: int(address, 16) for address, name in re.findall(r"^(\w+) T (\w+)$", symbols, re.M)}
    folded = b"app;main;f<[u8; 2]> 3\r\n# note\napp;[truncated];read_[k] 1.5\nb;run (a.py:3) 1 2\n"
    (folder / "small").write_bytes(perf_data(at, "as_file"))
    for made in (program, folder / "small"):
        os.utime(made, (MODIFIED, MODIFIED))
    profiles = [folder / "small", FIXTURE]
    elves = [compile_tiny(folder, *flags) for flags in BINARIES]

    def exports(kind):
        return [cli("export", profile, "--sysroot", folder, "--format", kind, encoding=None).stdout
                for profile in profiles]

    saved = [exports("opflame")[0], FIXTURE.read_bytes(),
             FIXTURE.with_name("format-2.opflame").read_bytes()]
    # With its own long names, it would be more than the fuzzer takes.
    eventful = [eventful_capture(seed, list(map(str.encode, "abcde")), is_boot=seed % 2)
                for seed in range(6)]
    unpacked = [b"".join(struct.pack("<HH", kind, len(content)) + content
                         for kind, content in captures.chunks(capture) if len(content) < 4096)
                for capture in [*saved, *map(extreme_capture, range(24)), *eventful]]
    return {
        "capture": unpacked,
        "remote-capture": unpacked,
        "remote-messages": [wire.text(wire.QUESTION, b"Password: ") + wire.text(wire.LOG, b"a")
                            + wire.data(wire.OUTPUT, b"out") + wire.whole_run(saved[1]),
                            wire.message(wire.TAKEN, bytes(8)) + wire.finished(code=3, error=b"n")],
        "capture-framing": saved,
        "perf-data": [perf_data(at, "as_file"), perf_data(at, "as_pipe", ">"),
                      perf_data(at, "as_file", compression=perf_files.COMPRESSED),
                      perf_data(at, "as_pipe", compression=perf_files.COMPRESSED2)],
        "perf-script": [b"# cmdline : x\na b 1/2 [0] 1.5: 7 cycles:u: x\n\t10 f+0x1 (inlined)\n"
                        b"  a.c:3\n\t10 _Z1gv (/a)\n\tffffffff81 k ([kernel.kallsyms])\n\n" * 2,
                        b"  sh 12 3.25: 1 sched:sched_switch: prev=1  4005d0 main+0x2 (/a b)\n"],
        "folded": [folded, folded.decode().encode("utf-16"), gzip.compress(folded, mtime=0),
                   *exports("folded")],
        "pprof": [gzip.decompress(packed) for packed in exports("pprof")],
        "gperftools": [struct.pack(f"<12{word}", 0, 3, 0, 9, 0, 1, 2, at["spin"], 0x1100, 0, 1, 0)
                       + b"build=/b\n0-4000 r-xp 0 00:00 1 /program\n" for word in "IQ"],
        "speedscope": [b'{"shared":{"frames":[{"name":"a\\u00e9","file":"a.py","line":1}]},'
                       b'"profiles":[{"type":"evented","name":"t","unit":"milliseconds","events":'
                       b'[{"type":"O","frame":0,"at":0},{"type":"C","frame":0,"at":1e1}]}]}',
                       *exports("speedscope")],
        "syscap": [whole_file(), whole_file(">"), whole_file(packed=True),
                   sysprof.syscap(sysprof.mapping(b"/program", 0, 0x4000),
                                  sysprof.sample(sysprof.USER, at["spin"], at["main"] + 9))],
        "cpuprofile": [json.dumps(v8_profile()).encode()],
        "mark-ring": [struct.pack("<HHH", 0, len(records), len(records)) + records
                      for records in [sysprof.program_records()]],
        "traps": [trap_steps(gap) for gap in (10**4, 10**6, 6 * 10**7)],
        "wakeups": [wakeup_steps()],
        "callgrind": [CALLGRIND, CACHEGRIND, *exports("callgrind")],
        "gmon": [gmon(at)],
        "oprofile": [sample_folder(at, MODIFIED)],
        "elf": [*elves, compile_tiny(folder, "-g0", more=RUNTIMES), with_mini_debug_info(folder)],
        "loaded-elf": elves,
        "split-dwarf": list(split_binaries(folder)),
        "unwind": [with_stack(binary) for binary in elves[2:]],
        "symbol-list": [jitdump(), b"0x10000 0x40 int A.f(long)\n10020 400 LazyCompile:~g a.js:1\n",
                        b"0000000000010000 T _text\n0000000000010040 t work\t[ext4]\n"],
        "runtimes": [b"java -cp a:b --source 17 -jar a.jar", b"java -p a m/a.B", jar(),
                     *(bytes([seed]) + random.Random(seed).randbytes(seed // 2 * 4)
                       for seed in range(40))],
        "python": [bytes([seed % 4]) + random.Random(seed).randbytes(8 * (seed // 4))
                   for seed in range(200)],
        "name": [b"_ZNK2ns3BoxIiE3getIlEEiT_.constprop.0", b"_RNvCs1234_7mycrate3foo",
                 b"_ZN4core3ptr13drop_in_place17h0123456789abcdefE", b"f@@V2", b"La/B;::c(I)V",
                 b"auto a::operator<<<b>(c (*)(d))::{lambda(e)#1}::operator()() const [abi:x]",
                 b"<a::B as c::D<[u8; 2]>>::e::{{closure}}"],
        "lines": [b"1000-2000 r-xp 00001000 fe:01 7   /lib/a b.so (deleted)\n",
                  b"std::lock_guard<std::mutex> g(cache->shards[i].lock); sem_wait(&a.b);",
                  b"/bin/a --token X -pY 'b c.c' --d=e -- -f",
                  b"('bad-symbols/module', 'a.so', ('file-damaged', '/a.so'))",
                  b"('rate-clamped', 'caf\\u00e9', int64 5000)"],
        "event": [b"cycles:upp,cpu-clock/period=1000/,{instructions,cache-misses}:k", b"r01c2:u",
                  b"CPU_CLK_UNHALTED:100000:0x3f:1:1", b"cpu/event=0x3c,umask=1,name=a/u",
                  b"sched:sched_switch", b"software/config=1,freq=9/", b"L1-dcache-load-misses"],
        "typed": [b"0,2-3", b"A='b c' ./d \"e f\" g\\ h", b"/bin/sh -c 'a | b >c'",
                  b"D1=48K,12 LL=2M,16,64", b"pi@a.local", b"ssh://a@[::1]:22",
                  b"1,000.5", b" 2.5e1 ms", b"1000-60"],
        "daemonrc": [b"SESSION_DIR=/v\nCHOSEN_EVENTS_0=CPU_CLK_UNHALTED:500000:0:1:1\nNR_CHOSEN=1\n"
                     b"SEPARATE_LIB=1\nSEPARATE_CPU=0\nVMLINUX=\"none\"\nCALLGRAPH=16\n# note\n"],
        "cgroups": [b"1:name=systemd:/system.slice/_a.service/b\n0::/user.slice/user-1000.slice\n"],
        "boot-unit": [unit_properties(b"a.service", "Active"),
                      unit_properties(b"a@1-10.0.0.1:22-10.0.0.2:9.service", "Inactive")],
        "proc-files": [b"7 (a) b) S 1" + b" 9" * 50, b"Name:\ta\nTgid:\t7\nNSpid:\t9\t1\n",
                       b"0::/system.slice/a.service\nUid:\t0\t0\t0\t0\n7 (a) S" + b" 9" * 50
                       + b"\0SYSPROF_CONTROL_FD=900\0",
                       b"./a\0--token\0x\0\0", b"CPU implementer\t: 0x41\nCPU part\t: 0xd08\n",
                       *(b"%d 0x1 0x80 0x2 0 0 0 0x7ffc00000000 0x7f0000000000\n" % call
                         for call in (0, 7, 23, 61, 202, 247, 257)), b"-1 0x7ffc00000000 0x1000\n",
                       *(b"sl local\n0: %s:0050 %s:01BB 01 0:0 0:0 0 0 0 7 1\n" % (host, host)
                         for host in (b"0100007F", b"0" * 24 + b"01000000"))],
        "lab-files": [(SOURCE / "data/labs/jitter/lab.ini").read_bytes(),
                      b"# note\r\n[Name]\r\nAnswer=Zo\xc3\xab\r\n[q1]\nAnswer=\\sa\\nb\n"],
        "markdown": [(SOURCE / "data/labs/jitter/guide.md").read_bytes(),
                     b"# A `b`\r\n\n> 3. *c* [**d**](e.md) &amp; &#1;\n\n- ![f](g.png)\n\n---\n\n"
                     b"| h | i |\n| :-: | -: |\n| `\\|` | ![j](k) |\n\n```\nl\n```\n<b>\n"],
        "greeting": [b"Welcome\x1b[2J\r\n\nopflame needs " + machine + b"\n"
                     for machine in (b"armv7l", b"mips")] + [wire.GREETING + b"more"],
        "heap-lanes": [heap_lane(0, (5, 5, 7, 6), 0) + heap_lane(20, (7, 8, 5, 3, 6), 9) + b"\x20"],
        "hand-in": [handed_in("Sam &lt;script&gt;", answers=["=1;+2", ""], notes="x").encode()],
        "broker": [broker_request(1, 9, attr=struct.pack("=II3Q", kind, size, 1, 999, 7))
                   for kind in (1, 2, 9) for size in (128, 136)]
        + [broker_request(4, 9), broker_request(6, name=b"sched:sched_switch")],
        "recorder": [start_message(command=(b"aay", b"./a\0b c\0\4\10"), output=(b"ay", b"o\0"),
                                   duration=(b"d", struct.pack("d", 1.5)),
                                   events=(b"aay", b"cycles\0\7")),
                     start_message(pids=(b"au", struct.pack("II", 7, 8)), off_cpu=(b"b", b"\1"),
                                   call_graph=(b"u", struct.pack("I", 1)), cpus=(b"ay", b"0-1\0"))],
    }


def write(folder):
    """Writes FOLDER/seeds/TARGET/N, and returns the names of the targets."""
    seeds = make(folder)
    for target, inputs in seeds.items():
        (folder / "seeds" / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / "seeds" / target / str(number)).write_bytes(data)
    return list(seeds)


if __name__ == "__main__":
    print(*write(Path(sys.argv[1]).resolve()))
