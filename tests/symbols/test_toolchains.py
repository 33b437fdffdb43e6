"""Whole stacks, with their names, from each compiler, linker and language."""

import os

import pytest

from support.names import (CHAIN, CHAIN_OF_SYMBOLS, PROGRAMS, build, from_main, hottest,
                           instructions, line_marked_hot, list_frames, name_addresses, names_in,
                           record_stacks, run)
from support.programs import cli, cli_json, folded, need, record, sampled, share


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-O0"), ("gcc", "-no-pie"), ("gcc", "-static"), ("gcc", "-static-pie"),
    ("gcc", "-flto"), ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-2"), ("gcc", "-gdwarf64"),
    ("gcc", "-fuse-ld=mold"), ("gcc", "-m32"), ("gcc", "-m32 -static"),
    ("gcc", "-fno-asynchronous-unwind-tables"), ("gcc", "-Wl,--build-id=none"),
    ("clang", ""), ("clang", "-gdwarf-4 -no-pie"), ("clang", "-fuse-ld=lld"),
    ("clang", "-flto -fuse-ld=lld"), ("clang", "-gline-tables-only"),
])
def test_the_stack_and_the_hot_line(tmp_path, compiler, flags):
    program = build(tmp_path, "chain.c", *flags.split(), compiler=compiler)
    stacks = record_stacks(tmp_path, program)
    assert from_main(hottest(stacks)) == CHAIN
    assert share(stacks, lambda frames: frames[0] == "[truncated]") < 0.02
    rows = cli_json("report", tmp_path / "run.opflame", "--by", "line")["rows"]
    assert rows[0]["name"].endswith(f"chain.c:{line_marked_hot(tmp_path / 'chain.c')}")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_spends_its_time_on_the_marked_line(workload, tmp_path, compiler):
    program = workload("split.c", compiler=compiler)
    capture = record(tmp_path / "run.opflame", "--no-kernel", "-F", 4000, program, 100)
    top = cli_json("report", capture, "--by", "line")["rows"][0]
    assert top["name"].endswith(f"split.c:{line_marked_hot(program.with_suffix('.c'))}")
    assert top["self"] >= 0.85 * sum(weight for _, weight in sampled(folded(capture)))


@pytest.mark.parametrize("flags", ["-O0", "-O2 -fno-omit-frame-pointer"])
def test_frame_pointers_serve_where_there_are_no_tables(tmp_path, flags):
    program = build(tmp_path, "chain.c", "-g0", "-fno-asynchronous-unwind-tables", *flags.split())
    assert from_main(hottest(record_stacks(tmp_path, program))) == CHAIN_OF_SYMBOLS


def test_without_tables_or_frame_pointers_a_stack_is_whole_or_says_that_it_is_not(tmp_path):
    program = build(tmp_path, "chain.c", "-g0", "-fno-asynchronous-unwind-tables")
    frames = hottest(record_stacks(tmp_path, program))
    assert frames[-1] == "leaf"
    assert frames[0] == "[truncated]" or from_main(frames) == CHAIN_OF_SYMBOLS


@pytest.mark.parametrize("flags", ["-g", "-g0", "-flto"])
def test_copies_clones_and_cold_parts_are_their_function(tmp_path, flags):
    program = build(tmp_path, "copies.cpp", flags)
    assert ".cold" in run("nm", program) and ".constprop" in run("nm", program)
    stacks = record_stacks(tmp_path, program)
    callees = {from_main(frames)[1] for frames, _ in stacks if "main" in frames[:-1]}
    assert {"parted(unsigned int)", "cloned(unsigned int, unsigned int)"} <= callees

    places = [place for frame in list_frames(tmp_path / "run.opflame") for place in frame["chain"]]
    assert len({place["function"] for place in places if "Both::ways" in place["name"]}) == 1
    lambdas = {place["name"] for place in places if "operator()" in place["name"]}
    assert len(lambdas) == (0 if flags == "-g0" else 2)
    assert all(name.startswith("main::{lambda") for name in lambdas)


def test_signal_handlers_the_vdso_coroutines_and_threads_reach_their_roots(tmp_path):
    stacks = record_stacks(tmp_path, build(tmp_path, "detours.c"))
    by_caller = {frames[-2]: frames for frames, _ in stacks if frames[-1] == "leaf"}
    assert from_main(by_caller["on_signal"])[0] == "main" and "raise" in by_caller["on_signal"]
    assert len(by_caller["coroutine"]) == 3
    assert len(by_caller["worker"]) == 4
    assert share(stacks, lambda frames: frames[0] == "[truncated]") < 0.02
    assert any("vdso" in frames[-1] and "watch_clock" in from_main(frames) for frames, _ in stacks)


def test_a_stripped_function_is_named_by_its_start_and_never_after_its_neighbour(tmp_path):
    program = build(tmp_path, "chain.c", "-Wl,--export-dynamic-symbol=outer")
    start = {label: address for address, label in reversed(instructions(program, ".text"))}
    run("strip", program)
    assert hottest(record_stacks(tmp_path, program))[-3:] == [
        f"chain+{start['main']:#x}", "outer", f"chain+{start['leaf']:#x}"]


@pytest.mark.parametrize("flags", ["", "-fuse-ld=lld", "-Wl,-z,ibtplt", "-m32", "-m32 -no-pie"])
def test_plt_stubs_are_named_as_objdump_names_them(tmp_path, flags):
    program = build(tmp_path, "detours.c", *flags.split())
    stubs = [(address, label) for address, label in instructions(program) if label.endswith("@plt")]
    assert len(stubs) > 5
    frames = name_addresses(program, [address for address, _ in stubs])
    assert [frame["chain"][0]["name"] for frame in frames] == [label for _, label in stubs]


def test_the_plt_of_mold_is_named_as_its_own_symbols_say(tmp_path):
    program = build(tmp_path, "detours.c", "-fuse-ld=mold")
    stubs = {line.split()[2].replace("$", "@"): int(line.split()[0], 16)
             for line in run("nm", program).splitlines() if line.endswith("$plt")}
    run("strip", program)
    frames = name_addresses(program, stubs.values())
    assert "raise@plt" in stubs and [frame["chain"][0]["name"] for frame in frames] == list(stubs)


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "powerpc-linux-gnu", "arm-linux-gnueabi"])
def test_the_binaries_of_other_machines(tmp_path, target):
    need("llvm-nm")
    (tmp_path / "stdlib.h").write_text("long atol(const char *);\n")
    library = build(tmp_path, "chain.c", f"--target={target}", "-fuse-ld=lld", "-shared", "-fPIC",
                    "-nostdlib", f"-I{tmp_path}", "-gz", compiler="clang")
    start = int(run("llvm-nm", library).split(" T leaf")[0].split()[-1], 16)
    frames = name_addresses(library, range(start, start + 400, 4))
    assert [("stir", line_marked_hot(tmp_path / "chain.c")), ("leaf", 15)] in [
        [(place["name"], place["line"]) for place in frame["chain"]] for frame in frames]
    assert target != "aarch64-linux-gnu" or "atol@plt" in names_in(frames)


def test_code_that_the_linker_discarded_lends_no_lines(tmp_path):
    """Its rows are moved to address 0, and a long function's reach up into the real code."""
    unused = tmp_path / "unused.h"
    unused.write_text("volatile int v;\nvoid unused(void) {\n" + "v++;\n" * 2000 + "}\n")
    program = build(tmp_path, "chain.c", "-include", str(unused), "-ffunction-sections",
                    "-Wl,--gc-sections")
    frames = name_addresses(program, [address for address, _ in instructions(program, ".text")])
    assert {os.path.basename(p["file"]) for f in frames for p in f["chain"]} - {"stdlib.h"} == {
        "", "chain.c"}


@pytest.mark.parametrize("mangling, function", [("", "chain::work::f"),
                                                ("v0", "chain::work::f::<[u8")])
@pytest.mark.slow
def test_rust(tmp_path, mangling, function):
    options = ["-C", f"symbol-mangling-version={mangling}"] if mangling else []
    run("rustc", "-O", "-g", *options, PROGRAMS / "chain.rs", "-o", tmp_path / "chain")
    frames = from_main(hottest(record_stacks(tmp_path, tmp_path / "chain")))
    assert frames[-3] == "chain::main" and frames[-2].startswith(function)
    assert frames[-1].replace("<", "").replace(">", "") == "chain::work::Mixer::stir"
    if mangling:
        rows = cli_json("report", tmp_path / "run.opflame")["rows"]
        assert "chain::work::f::<[u8; 2]>" in [row["name"] for row in rows]


@pytest.mark.parametrize("flags, inlined", [("", ["main.stir"]), ("-w", []), ("-s -w", [])])
@pytest.mark.slow
def test_go(tmp_path, flags, inlined):
    run("go", "build", f"-ldflags={flags}", "-o", tmp_path / "chain", PROGRAMS / "chain.go")
    frames = hottest(record_stacks(tmp_path, tmp_path / "chain"))
    assert frames[0] == "runtime.goexit"
    assert frames[2:] == ["main.outer", "main.leaf", *inlined]
    stalls = cli("stalls", tmp_path / "run.opflame")
    assert "cannot tell whether it stalls" in stalls.stderr and not stalls.stdout
