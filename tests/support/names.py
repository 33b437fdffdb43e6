"""Builds the programs of tests/symbols, and reads the names that Opflame gives their frames."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.programs import BUILD, SOURCE, cli, compile_program, folded, need, record, sampled

PROGRAMS = SOURCE / "tests" / "symbols" / "programs"
TOOLS = BUILD / "tests" / "symbols"
CHAIN = ["main", "outer", "middle", "leaf", "stir"]
CHAIN_OF_SYMBOLS = ["main", "outer", "leaf"]


def run(*command, **options):
    need(str(command[0]))
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True,
                          **options).stdout


def build(folder, name, *flags, compiler=None):
    """Compiles a copy of the source in `folder`, where files such as .dwo then lie too."""
    folder.mkdir(parents=True, exist_ok=True)
    source = shutil.copy(PROGRAMS / name, folder)
    for flag in flags:
        if flag.startswith("-fuse-ld="):
            need("ld." + flag.removeprefix("-fuse-ld="))
    try:
        return compile_program(source, folder / Path(name).stem, *flags, compiler=compiler)
    except subprocess.CalledProcessError:
        if "-m32" in flags:
            pytest.skip("32-bit programs cannot be built here")
        raise


def build_id(binary):
    return run("readelf", "-n", binary).split("Build ID: ")[1].split()[0]


def line_marked_hot(source):
    return next(number for number, line in enumerate(Path(source).read_text().splitlines(), 1)
                if "/* HOT */" in line)


def record_stacks(folder, *command, **options):
    """Records user space into folder/run.opflame, and returns the stacks without the process."""
    capture = record(folder / "run.opflame", "--no-kernel", "-F", 4000, *command, **options)
    return [(frames[1:], weight) for frames, weight in folded(capture)]


def hottest(stacks):
    return max(sampled(stacks), key=lambda stack: stack[1])[0]


def from_main(frames):
    """The frames from main() on, of a stack that must begin where a program does."""
    assert frames[0] == "_start" or "+0x" in frames[0], frames
    return frames[frames.index("main"):] if "main" in frames else frames


def list_frames(*arguments, **options):
    """The frames that tests/symbols/list-frames.c prints."""
    output = cli(*arguments, program=[TOOLS / "list-frames"], **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def name_addresses(binary, addresses):
    return list_frames("--binary", binary, input="".join(f"{a:x}\n" for a in addresses))


def instructions(binary, *sections):
    """The address of each instruction, with the label that objdump puts it under."""
    label, found = None, []
    for line in run("objdump", "-d", "--no-show-raw-insn", *(f"-j{s}" for s in sections),
                    binary).splitlines():
        if line.endswith(">:"):
            label = line.split("<", 1)[1][:-2]
        elif ":\t" in line and not any(padding in line for padding in ("nop", "int3", "%ax,%ax")):
            found.append((int(line.split(":")[0], 16), label))
    return found


def names_in(frames):
    return {place["name"] for frame in frames for place in frame["chain"]}
