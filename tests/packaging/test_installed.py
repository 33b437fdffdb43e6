"""Ordinary users at work with an installed Opflame, in a root that has no checkout for them."""

import contextlib
import json
import os
import re
import shutil
import subprocess

import pytest

from support.accounts import need_refusing_kernel, paranoid_level
from support.programs import SOURCE, WORKLOADS, compile_program, need
from support.roots import Root
from support.window import Window

FAILURE = 125
RECORD = ("record", "-o", "run.opflame")
# Spends its time in the kernel.
READER = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=8000")
# What docs/installing.md has a teacher do.
ADMIT_STUDENTS = """
    groupadd -f students
    usermod -aG students student
    cp /usr/share/opflame/50-opflame-lab.rules /etc/polkit-1/rules.d/
"""


@contextlib.contextmanager
def classroom(layers, shared=()):
    """Yields the accounts of a student, a teacher and a guest."""
    with Root(layers, shared) as root:
        accounts = root.open_classroom()
        root.shell(ADMIT_STUDENTS)
        yield accounts


@pytest.fixture(scope="module", params=["with_cli", "from_source"])
def accounts(request):
    with classroom(request.getfixturevalue(request.param)) as accounts:
        yield accounts


@pytest.fixture(params=["with_window", "from_source"])
def seated(request, desktop):
    """The student, and the installed window with the student at it."""
    with classroom(request.getfixturevalue(request.param), [desktop.bus_folder]) as (student, *_):
        root = student.machine
        os.chown(desktop.bus_folder, student.uid, -1)
        give = ["sh", "-c", f'chown -R student: {student.home} && exec "$@"', "sh"]
        with root.inside():
            window = Window(desktop, student.home, program="/usr/bin/opflame",
                            wrapper=root.wrapper("student", student.home, give))
        try:
            yield student, window
            window.quit()
        finally:
            window.kill()


def test_a_student_records_and_finds_the_hot_line(accounts):
    student = accounts[0]
    source = shutil.copy(WORKLOADS / "split.c", student.home)
    compile_program(source, student.home / "split")
    lines = (WORKLOADS / "split.c").read_text().splitlines()
    hot = max(number for number, line in enumerate(lines, 1) if "HOT" in line)

    student.cli(*RECORD, "./split")
    assert f"split.c:{hot}" in student.cli("report", "run.opflame", "--by", "line", "-n", 1).stdout
    assert lines[hot - 1].strip() in student.cli("annotate", "run.opflame").stdout
    assert (student.home / "run.opflame").stat().st_uid == student.uid


def test_the_lab_rule_opens_the_kernel_to_students_alone(accounts):
    need_refusing_kernel()
    student, _, guest = accounts
    student.cli(*RECORD, "--kernel", "--", *READER)
    assert ";vfs_read" in student.cli("export", "run.opflame", "--format", "folded").stdout

    for refused in (guest.cli(*RECORD, "--kernel", "true", status=FAILURE),
                    student.cli(*RECORD, "-a", "true", status=FAILURE)):
        assert "no authentication agent" in refused.stderr


def test_a_teacher_records_the_whole_system_with_a_password(accounts):
    need_refusing_kernel()
    teacher = accounts[1]
    terminal = teacher.terminal("opflame-cli", *RECORD, "-a", "--", *READER)
    with contextlib.closing(terminal):
        terminal.expect("org.opflame.Opflame.profile-system")
        terminal.give_password()
        assert terminal.finish() == 0, terminal.seen
    assert ";vfs_read" in teacher.cli("export", "run.opflame", "--format", "folded").stdout


def test_diagnostics_find_the_policy(accounts):
    checks = json.loads(accounts[0].cli("diagnose", "--format", "json").stdout)["checks"]
    assert {check["id"]: check["state"] for check in checks}["polkit"] == "fine"


def test_the_command_line_and_the_policy_speak_each_language(accounts):
    need("localedef")
    student = accounts[0]
    subprocess.run(["localedef", "-i", "C", "-f", "UTF-8", student.home / "any"], check=True)
    policy = student.run("cat", "/usr/share/polkit-1/actions/org.opflame.Opflame.policy").stdout
    languages = re.findall("^[a-z]+", (SOURCE / "po" / "LINGUAS").read_text(), re.MULTILINE)
    helps = {student.run("env", f"LOCPATH={student.home}", "LC_ALL=any", f"LANGUAGE={language}",
                         "opflame-cli", "--help").stdout for language in ["en", *languages]}
    assert len(helps) == len(languages) + 1 > 1
    assert set(re.findall('<message xml:lang="(.*?)"', policy)) == set(languages)


def test_the_window_shows_the_demos_hot_line_and_asks_polkit(seated):
    student, window = seated
    window.press("Try the Demo")
    window.find(re.compile(r"under find_word, words\.c:\d+"), "push button")
    window.find("Record", "push button")
    window.wait(lambda: any("strcmp(" in each.text for each in window.find_all(role="text")),
                "the demo's source")

    if paranoid_level() > 0:
        (recorder,) = student.machine.processes("opflame-recorder")
        with contextlib.closing(student.agent(recorder)) as agent:
            window.press("What to record")
            window.press("Whole System")
            window.find("Duration in seconds", "spin button").fill("0.5")
            window.press("Start Recording")
            agent.give_password()
            window.wait(lambda: len(window.runs()) == 2, "a capture of the whole system")


def test_a_lab_builds_and_the_manual_opens(seated):
    _, window = seated
    window.press("A Linear Search")
    window.find("1. Measure")
    window.record()
    window.find(re.compile(r"% of .* is_new, visitors\.c:\d+$"), "push button")
    window.key("F1")
    window.find(role="document frame")
