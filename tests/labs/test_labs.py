"""Each lab as an ordinary user without counters does it: measure, find, fix, compare.

Gains are judged by what other load on the machine barely changes, such as CPU time.
"""

import os
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.labs import ANSWERS, LABS
from support.marks import slow
from support.programs import CLI, cli, cli_json, code_finding, folded, need

NOBODY = 65534
AS_STUDENT = (["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
              if os.geteuid() == 0 else [])


class Student:
    def __init__(self, home, lab, compiler):
        self.answer, self.keys = ANSWERS[lab], ANSWERS[lab].keys
        self.folder = shutil.copytree(LABS / lab, home / lab)
        self.env = {**os.environ, "HOME": str(home), "XDG_CACHE_HOME": str(home), "CC": compiler,
                    "PATH": os.defpath, "TMPDIR": str(home)}
        need(self.keys.get("Interpreter", compiler))
        if AS_STUDENT:
            for path in (home, self.folder):
                os.chown(path, NOBODY, NOBODY)
        if self.run("test", "-x", CLI).returncode != 0:
            pytest.skip("an ordinary user cannot reach the build")

    def run(self, *command):
        return subprocess.run([*AS_STUDENT, *command], cwd=self.folder, env=self.env,
                              capture_output=True, text=True)

    def build(self):
        made = self.run("sh", "-c", self.keys["Build"])
        assert (made.returncode, made.stdout + made.stderr) == (0, "")

    def measure(self, name, *options):
        self.build()
        options = options or [option for key, option in (("Waiting", "--off-cpu"),
                                                         ("Allocations", "--allocations"))
                              if self.keys.getboolean(key)]
        said = cli("record", "--no-privilege", *options, "-o", name,
                   *shlex.split(self.keys["Command"]), program=[*AS_STUDENT, CLI], cwd=self.folder,
                   env=self.env).stdout
        assert re.search("^checksum [0-9a-f]{8}: right$", said, re.M)
        return self.folder / name

    def measure_fixed(self, *options):
        self.answer.fix(self.folder)
        return self.measure("after.opflame", *options)

    def expect_line(self, finding):
        assert (finding["function"], finding["file"]) == (
            self.answer.function, str(self.folder / self.answer.source))
        assert finding["line"] in self.answer.lines

    def expect_gain(self, before, after):
        assert before > self.keys.getfloat("Gain") * after >= 0


@pytest.fixture
def student():
    with tempfile.TemporaryDirectory(prefix="opflame-student-") as home:
        yield lambda lab, compiler="gcc": Student(Path(home), lab, compiler)


def weight(capture, event):
    return cli_json("report", capture, "-e", event)["weight"]


def test_every_lab_has_an_answer_a_goal_and_a_guide_of_four_steps():
    assert {path.parent.name for path in LABS.glob("*/lab.ini")} == set(ANSWERS)
    assert all(f"'{lab}'" in (LABS / "meson.build").read_text() for lab in ANSWERS)
    for answer in ANSWERS.values():
        guide = (LABS / answer.lab / "guide.md").read_text()
        assert re.findall("^## (.*)", guide, re.M)[:4] == [
            "1. Measure", "2. Find", "3. Fix", "4. Compare"]
        assert f"`{answer.source}`" in guide and answer.keys.getfloat("Gain") >= 2
        for code in re.findall(r"```\w+\n(.*?)```", guide, re.S):
            assert all(any(line in new for _, new in answer.edits) for line in code.splitlines())


@pytest.mark.parametrize("lab", ANSWERS)
def test_each_translation_has_the_same_questions(lab):
    def question_lines(path):
        lines = [line for line in path.read_text().splitlines() if line[:4] not in ("", "<!--")]
        return [number for number, line in enumerate(lines)
                if line.endswith("?") or line.startswith("- ") and "?" in line]

    english = question_lines(LABS / lab / "guide.md")
    assert len(english) >= 5
    assert [question_lines(path) for path in (LABS / lab).glob("guide.*.md")] == [english] * 3


@pytest.mark.parametrize("makefile", sorted(LABS.glob("*/Makefile")), ids=lambda p: p.parent.name)
def test_a_lab_is_built_the_same_way_without_make(makefile):
    need("make")
    said = subprocess.run(["make", "-nBs", "CC=$$CC"], cwd=makefile.parent, capture_output=True,
                          text=True, check=True).stdout
    assert said.strip() == ANSWERS[makefile.parent.name].keys["Build"]


@pytest.mark.parametrize("lab, compiler", [
    *((lab, "gcc") for lab in ("search", "cache", "branch")),
    *slow(("writes", "gcc"), ("python", "gcc"), *((lab, "clang") for lab in (
        "search", "cache", "branch")))])
def test_the_lab_leads_to_its_line_and_the_fix_saves_cpu_time(student, lab, compiler):
    student = student(lab, compiler)
    before = student.measure("before.opflame")
    student.expect_line(code_finding(before))
    after = student.measure_fixed()
    student.expect_gain(weight(before, "cpu-clock"), weight(after, "cpu-clock"))


def test_the_lock_lab_shows_the_wait_and_its_holder(student):
    student = student("lock")
    before = student.measure("before.opflame")

    def lock_waits(capture):
        rows = cli_json("report", capture, "-e", "off-cpu", "--by", "cause")["rows"]
        return [row for row in rows if row["name"] == "tally_lock"]

    wait = lock_waits(before)[0]
    assert (wait["kind"], wait["function"]) == ("lock", "play")
    assert wait["holder"]["function"] in ("send_to_board", "announce")
    assert any("play" in frames for frames, _ in folded(before, "-e", "off-cpu"))
    student.expect_gain(wait["self"],
                        sum(row["self"] for row in lock_waits(student.measure_fixed())))


@pytest.mark.slow
def test_the_leak_lab_tells_the_leak_from_the_larger_allocations(student):
    student = student("leak")
    before = student.measure("before.opflame")
    student.expect_line(next(finding for finding in cli_json("report", before)["findings"]
                             if finding.get("leak")))
    assert cli_json("report", before, "-e", "allocated")["finding"]["function"] == "send_page"
    after = student.measure_fixed()
    student.expect_gain(weight(before, "leaked"), weight(after, "leaked"))
    assert weight(after, "allocated") == pytest.approx(weight(before, "allocated"), rel=0.01)


@pytest.mark.slow
def test_the_stutter_lab_ends_the_stalls_and_saves_no_work(student):
    student = student("stutter")

    def computing(capture):
        # On a busy machine a stall has waits for a CPU in it, and others consist of them.
        return [stall for stall in cli_json("stalls", capture)["stalls"] if stall["running"] > 4e7]

    before = student.measure("before.opflame")
    assert len(computing(before)) == 5
    for stall in computing(before):
        student.expect_line(stall)
    after = student.measure_fixed()
    assert not computing(after)
    assert weight(after, "cpu-clock") > weight(before, "cpu-clock") / 2


@pytest.mark.slow
@pytest.mark.alone
def test_the_jitter_lab_brings_the_periods_together(student):
    student = student("jitter")

    def quartiles(capture):
        bins = cli_json("latency", capture)["threads"][0]["period"]["histogram"]
        return statistics.quantiles(each["value"] for each in bins for _ in range(each["count"]))

    def without_cpu(capture):
        rows = cli_json("report", capture, "-e", "off-cpu", "--by", "cause")["rows"]
        return sum(row["self"] for row in rows if row["kind"] == "preempted")

    def lateness(capture):
        elapsed = cli_json("info", capture)["runs"][0]["elapsed"]
        return max(elapsed - student.keys.getfloat("Schedule") * 1e9 - without_cpu(capture), 0)

    captures = student.measure("before.opflame"), student.measure_fixed()
    student.expect_gain(*map(lateness, captures))
    # As in the lab's goal, jitter counts only where other programs have not made it.
    if max(map(without_cpu, captures)) < 24e6:
        before, after = map(quartiles, captures)
        assert before[1] > 4.4e6 and after[1] == pytest.approx(4e6, rel=0.02)
        student.expect_gain(before[2] - before[0], after[2] - after[0])


@pytest.mark.slow
@pytest.mark.parametrize("lab", [lab for lab in ANSWERS if "Simulate" in ANSWERS[lab].keys])
def test_a_simulation_shows_the_misses_and_their_end(student, lab):
    need("valgrind")
    student = student(lab)
    options = "--simulate", "-e", student.keys["Simulate"]
    before = cli_json("report", student.measure("before.opflame", *options))
    assert before["finding"]["function"] == student.answer.function
    assert before["event"] == "simulated-" + student.keys["Simulate"]
    # Valgrind does some 50 million instructions a second, and a run must take under 15 s.
    assert weight(student.folder / "before.opflame", "simulated-instructions") < 4e8
    student.expect_gain(before["weight"], weight(student.measure_fixed(*options), before["event"]))


@pytest.mark.parametrize("lab", [lab if lab in ("search", "cache", "branch", "lock") else
                                 slow(lab)[0] for lab in ANSWERS])
def test_the_checksum_tells_of_a_wrong_fix(student, lab):
    student = student(lab)
    student.answer.fix(student.folder, student.answer.mistake)
    student.build()
    result = student.run(*shlex.split(student.keys["Command"]))
    assert result.returncode == student.keys.getint("WrongAnswer")
    assert result.stdout.endswith(": WRONG\n")
