"""Lines and inline chains, beside llvm-symbolizer's."""

import json
import os

import pytest

from support.names import instructions, list_frames, name_addresses, run
from support.programs import WORKLOADS, record


def agreement(binary, frames):
    """The share of frames whose whole chain is as llvm-symbolizer has it."""
    answers = run("llvm-symbolizer", "--output-style=JSON", "--functions=short", f"--obj={binary}",
                  input="".join(frame["address"] + "\n" for frame in frames))
    agreed = 0
    for frame, answer in zip(frames, answers.splitlines(), strict=True):
        theirs = json.loads(answer)["Symbol"]
        ours = frame["chain"]
        agreed += len(ours) == len(theirs) and all(
            (os.path.basename(a["file"]), a["line"]) == (os.path.basename(b["FileName"]), b["Line"])
            and (a is ours[-1] or b["FunctionName"].split("<")[0] in a["name"])
            for a, b in zip(ours, theirs))
    return agreed / len(frames)


def test_the_sampled_addresses_of_python(tmp_path):
    python = os.path.realpath("/usr/bin/python3")
    capture = record(tmp_path / "run.opflame", "--no-kernel", "-F", 10000, python,
                     WORKLOADS / "interpreter.py", 5)
    frames = [frame for frame in list_frames(capture) if frame["module"] == python]
    if not any(frame["chain"][0]["line"] for frame in frames):
        pytest.skip("python3's debug information is not installed")
    assert len(frames) > 1000 and any(len(frame["chain"]) > 3 for frame in frames)
    assert agreement(python, frames) >= 0.99


@pytest.mark.parametrize("compiler, flags", [("g++", ""), ("g++", "-gdwarf-4 -flto"),
                                             ("clang++", ""), ("clang++", "-gsplit-dwarf")])
def test_every_instruction_of_a_cpp_program(tmp_path, compiler, flags):
    source = tmp_path / "words.cpp"
    source.write_text("""
        #include <algorithm>
        #include <vector>
        int main(int count, char **words) {
          std::vector<char *> all(words, words + count);
          std::stable_sort(all.begin(), all.end(), [](char *a, char *b) { return *a < *b; });
          return *all[0];
        }""")
    run(compiler, "-O2", "-g", *flags.split(), source, "-o", "words", cwd=tmp_path)
    addresses = [address for address, _ in instructions(tmp_path / "words", ".text")]
    assert agreement(tmp_path / "words", name_addresses(tmp_path / "words", addresses)) >= 0.99
