"""A damaged file costs only its own names."""

import random
import re
import shutil

import pytest

from support.names import (CHAIN_OF_SYMBOLS, build, from_main, hottest, instructions,
                           list_frames, name_addresses, names_in, record_stacks, run)
from support.programs import warning_codes


def section_bounds(binary):
    pattern = r"\] (\.\S+) +\S+ +[0-9a-f]+ ([0-9a-f]+) ([0-9a-f]+)"
    return {name: (int(offset, 16), int(size, 16))
            for name, offset, size in re.findall(pattern, run("readelf", "-SW", binary))}


@pytest.mark.parametrize("section, flags", [(".debug_info", []), (".debug_abbrev", []),
                                            (".debug_info", ["-gz"])])
def test_ruined_dwarf_leaves_the_symbols_and_a_warning(tmp_path, section, flags):
    program = build(tmp_path, "chain.c", *flags)
    sound = shutil.copy(program, tmp_path / "sound")
    offset, size = section_bounds(program)[section]
    with open(program, "r+b") as file:
        file.seek(offset)
        file.write(b"\xee" * size)
    assert from_main(hottest(record_stacks(tmp_path, program))) == CHAIN_OF_SYMBOLS
    assert "bad-symbols" in warning_codes(tmp_path / "run.opflame")

    mended = list_frames("--again", tmp_path / "run.opflame", sound)
    assert "stir" in names_in(mended)
    assert mended[0]["warnings"] == list_frames(tmp_path / "run.opflame")[0]["warnings"] - 1


def test_a_program_cut_short_keeps_its_stack_and_the_names_of_its_libraries(tmp_path):
    program = build(tmp_path, "chain.c")
    program.write_bytes(program.read_bytes()[:section_bounds(program)[".debug_info"][0] + 10])
    frames = hottest(record_stacks(tmp_path, program))
    assert "__libc_start_main" in frames and all(n.startswith("chain+0x") for n in frames[-3:])
    assert "bad-symbols" in warning_codes(tmp_path / "run.opflame")


@pytest.mark.parametrize("compiler, flags", [("g++", []), ("g++", ["-gsplit-dwarf"]),
                                             ("clang++", ["-gdwarf-4"])])
def test_random_damage_never_costs_a_frame(tmp_path, compiler, flags):
    program = build(tmp_path, "copies.cpp", *flags, compiler=compiler)
    addresses = [address for address, _ in instructions(program)]
    files = {file: (file.read_bytes(), [(0, 800), *section_bounds(file).values()])
             for file in (program, *tmp_path.glob("*.dwo"))}
    dice = random.Random(compiler + str(flags))

    for _ in range(100):
        for file, (whole, parts) in files.items():
            damaged = bytearray(whole)
            for offset, size in dice.choices([*parts, (len(whole) - 2400, 2400)], k=12):
                damaged[min(offset + dice.randrange(size + 1), len(whole) - 1)] = dice.choice(
                    [0, 1, 0x7f, 0x80, 0xff, dice.randrange(256)])
            file.write_bytes(damaged)
        assert len(name_addresses(program, addresses)) == len(addresses)


@pytest.mark.parametrize("end, name", [('.byte 0', "declared"), ("", "main")])
def test_a_name_that_runs_past_the_end_of_its_section_is_not_read(tmp_path, end, name):
    """A unit and a function, each with a start and a size. The function's name comes last."""
    (tmp_path / "a.s").write_text(f"""
        .globl main; .type main, %function; main: .fill 16; .size main, 16
        .section .note.GNU-stack, ""
        .section .debug_abbrev, ""
        .byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0,  2, 0x2e, 0, 0x11, 1, 0x12, 0x0b, 3, 8, 0, 0, 0
        .section .debug_info, ""
        .long 2f - 1f; 1: .short 4; .long 0; .byte 8
        .byte 1; .quad main; .byte 16,  2; .quad main; .byte 16; .ascii "declared"; {end}; 2:
        """)
    run("gcc", "a.s", "-o", "a", cwd=tmp_path)
    address = int(re.search(r"(\w+) T main", run("nm", tmp_path / "a"))[1], 16)
    assert names_in(name_addresses(tmp_path / "a", [address])) == {name}
