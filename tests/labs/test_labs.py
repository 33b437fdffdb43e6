"""Each lab as a student without privilege or counters does it: measure, find, fix, compare.

The gain is judged in samples of CPU time, which other load on the machine barely changes.
"""

import re
import shutil
import subprocess

import pytest

from support.labs import ANSWERS, LABS
from support.marks import slow
from support.programs import cli, cli_json, code_finding, need

LEAST_GAIN = 2


def build(folder, compiler):
    need("make", compiler)
    made = subprocess.run(["make", "-s", f"CC={compiler}"], cwd=folder, capture_output=True,
                          text=True)
    assert (made.returncode, made.stdout + made.stderr) == (0, "")


def measure(answer, folder, compiler, name):
    build(folder, compiler)
    waiting = ["--off-cpu"] * ("Waiting=true" in (folder / "lab.ini").read_text())
    said = cli("record", "--no-kernel", "--no-privilege", "-e", "cpu-clock", *waiting, "-o", name,
               f"./{answer.program}", cwd=folder).stdout
    assert re.search("^checksum [0-9a-f]{8}: right$", said, re.M)
    return folder / name


def test_every_lab_has_an_answer_and_a_guide_of_four_steps():
    assert {path.parent.name for path in LABS.glob("*/lab.ini")} == set(ANSWERS)
    for answer in ANSWERS.values():
        guide = (LABS / answer.lab / "guide.md").read_text()
        assert re.findall("^## (.*)", guide, re.M)[:5] == [
            "1. Measure", "2. Find", "3. Fix", "4. Compare", "With hardware counters"]
        assert f"`{answer.source}`" in guide
        for code in re.findall("```c\n(.*?)```", guide, re.S):
            assert all(any(line in new for _, new in answer.edits) for line in code.splitlines())


@pytest.mark.parametrize("compiler", ["gcc", *slow("clang")])
@pytest.mark.parametrize("lab", ANSWERS)
def test_the_lab_leads_to_its_line_and_the_fix_gains(tmp_path, lab, compiler):
    answer = ANSWERS[lab]
    folder = shutil.copytree(LABS / lab, tmp_path / lab)
    before = measure(answer, folder, compiler, "before.opflame")
    finding = code_finding(before)
    assert (finding["function"], finding["file"]) == (answer.function, str(folder / answer.source))
    assert finding["line"] in answer.lines

    answer.fix(folder)
    after = measure(answer, folder, compiler, "after.opflame")
    change = cli_json("diff", before, after)
    assert change["weight_before"] > LEAST_GAIN * change["weight_after"] > 0
    assert "times faster" in change["figures"][0]["message"]
    assert answer.function in (change["finding"]["function"], change["finding"].get("caller"))


@pytest.mark.parametrize("lab, old, new", [
    ("search", "return set_add(", "return !set_add("),
    ("cache", "row < ROWS; row++) {", "row < ROWS - 1; row++) {"),
    ("branch", "count += reading >= limit", "count += reading > limit"),
    ("lock", "tally[sum] += mine", "tally[sum] = mine")])
def test_the_checksum_tells_of_a_wrong_fix(tmp_path, lab, old, new):
    answer = ANSWERS[lab]
    folder = shutil.copytree(LABS / lab, tmp_path / lab)
    answer.fix(folder)
    source = folder / answer.source
    source.write_text(source.read_text().replace(old, new))
    build(folder, "gcc")
    result = subprocess.run([folder / answer.program], capture_output=True, text=True)
    assert result.returncode == 1 and result.stdout.endswith(": WRONG\n")
