"""Java and Node, whose names are read from their memory, and interpreters that have none."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.names import PROGRAMS, hottest, run
from support.programs import CLI, cli, cli_json, folded, need, record, share

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 is read")

JAVA_SOURCE = "src/main/java/org/example/words/Words.java"
MAIN_CLASS = "org.example.words.Words"
DEDUPE = f"{MAIN_CLASS}.dedupe(List)"
JAVAS = sorted({path.resolve() for path in Path("/usr/lib/jvm").glob("*/bin/java")}) or ["java"]
# Further versions of Node, as paths with colons between them.
NODES = ["node", *filter(None, os.environ.get("OPFLAME_TEST_NODES", "").split(":"))]


def line_of(name, mark):
    lines = (PROGRAMS / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def findings(capture):
    """Those that the machine's other load does not cause."""
    report = json.loads(cli("report", capture, "--format", "json").stdout)
    return [each for each in report["findings"] if each["kind"] != "preempted"]


def place_of(finding):
    return finding["function"], finding["file"], finding["line"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Laid out as Maven and npm do it."""
    folder = tmp_path_factory.mktemp("project")
    (folder / JAVA_SOURCE).parent.mkdir(parents=True)
    shutil.copy(PROGRAMS / "Words.java", folder / JAVA_SOURCE)
    shutil.copy(PROGRAMS / "words.js", folder)
    (folder / "node_modules/wrapper").mkdir(parents=True)
    (folder / "node_modules/wrapper/index.js").write_text(
        "module.exports = function wrap(task) { task(); };\n")
    return folder


@pytest.fixture(scope="module")
def jar(project):
    need("javac", "jar")
    run("javac", "--release", "17", "-d", project / "target/classes", project / JAVA_SOURCE)
    run("jar", "cfe", project / "target/words.jar", MAIN_CLASS, "-C", project / "target/classes",
        ".")
    return project / "target/words.jar"


def record_unnoticed(tmp_path, *command):
    """Records a script that starts the command, which must behave as it does without Opflame."""
    folder = tmp_path / "work"
    folder.mkdir()
    script = ["sh", "-c", 'echo $$ > ../pid; exec "$@" 2>&1', "sh", *map(str, command)]
    capture = tmp_path / "run.opflame"
    output = cli("record", "-o", capture, "--no-marks", *script, cwd=folder).stdout

    assert not Path(f"/tmp/perf-{(tmp_path / 'pid').read_text().strip()}.map").exists()
    assert not os.listdir(folder)
    assert len(output.splitlines()) == 2
    for variable in ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "NODE_OPTIONS", "LD_PRELOAD"):
        assert (variable in output) == (variable in os.environ)
    return capture


@pytest.mark.slow
@pytest.mark.parametrize("java", JAVAS, ids=str)
def test_java_needs_no_option(tmp_path, project, jar, java):
    capture = record_unnoticed(tmp_path, java, "-jar", jar, "soon")
    stacks = folded(capture)
    frames = hottest([stack for stack in stacks if DEDUPE in stack[0]])

    assert frames[frames.index(DEDUPE) - 1:][:4] == [
        f"{MAIN_CLASS}.main(String[])", DEDUPE, "java.util.ArrayList.contains(Object)",
        "java.util.ArrayList.indexOf(Object)"]
    assert share(stacks, lambda frames: "[truncated]" in frames or "[jit]" in frames) < 0.02
    assert place_of(findings(capture)[0]) == (DEDUPE, str(project / JAVA_SOURCE),
                                              line_of("Words.java", "HOT"))
    assert "seen.contains(each)" in cli("annotate", capture).stdout


@pytest.mark.slow
def test_a_jar_without_its_source_is_still_the_users(tmp_path, jar):
    capture = record(tmp_path / "c", "java", "-jar", shutil.copy(jar, tmp_path), "soon",
                     cwd=tmp_path)
    assert place_of(findings(capture)[0]) == (DEDUPE, "org/example/words/Words.java",
                                              line_of("Words.java", "HOT"))


@pytest.mark.slow
def test_the_jvms_idle_threads_are_no_finding(tmp_path, jar):
    waits = [each for each in findings(record(tmp_path / "c", "java", "-jar", jar, "naps"))
             if each["kind"] == "waiting"]
    assert {each["function"] for each in waits} == {f"{MAIN_CLASS}.nap()"}
    assert any("waits for a lock" in each["message"] for each in waits)


@pytest.mark.parametrize("node", NODES)
def test_node_needs_no_option(tmp_path, project, node):
    need(node)
    capture = record_unnoticed(tmp_path, node, project / "words.js")
    stacks = folded(capture)
    frames = hottest([stack for stack in stacks if "dedupe" in stack[0]])

    assert frames[-5:] == ["(anonymous:1)", "wrap", "(anonymous:16)", "dedupe", "has"]
    assert share(stacks, lambda frames: "[truncated]" in frames or "[jit]" in frames) < 0.02
    hot = next(each for each in findings(capture) if each["kind"] == "running")
    assert place_of(hot) == ("has", str(project / "words.js"), line_of("words.js", "HOT"))
    assert "seen[i].id === each.id" in cli("annotate", capture).stdout


@pytest.mark.parametrize("node", NODES)
def test_a_script_that_a_collection_is_moving_has_its_lines(tmp_path, node):
    need(node)
    capture = record(tmp_path / "c", node, "--max-semi-space-size=1", PROGRAMS / "young.js")
    rows = cli_json("report", capture, "-n", 10000)["rows"]
    assert not [row for row in rows if row.get("module") == "[eval]"]
    names = [row["name"] for row in rows if re.fullmatch(r"\d+\.js", row.get("module", ""))]
    assert len(names) > 100 and set(names) == {"(anonymous:1)", "(anonymous:2)"}


@pytest.mark.parametrize("node", NODES)
def test_a_late_recorder_leaves_no_caller_out(tmp_path, node):
    need(node)
    command = [CLI, "record", "-o", tmp_path / "c", "--no-kernel", "-F", "100", node,
               "--max-semi-space-size=1", PROGRAMS / "moved.js"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as recording:
        recording.stdout.readline()
        recorder, = (int(child) for path in Path(f"/proc/{recording.pid}/task").glob("*/children")
                     for child in path.read_text().split())
        os.kill(recorder, signal.SIGSTOP)
        try:
            recording.stdin.write(b"\n")
            recording.stdout.readline()
        finally:
            os.kill(recorder, signal.SIGCONT)
        (growing,) = tmp_path.iterdir()
        assert any("collect" in cli("export", growing, "--format", "folded").stdout
                   for _ in range(200))
        recording.stdin.write(b"\n")

    # Functions that have returned may have no names, but they keep their places.
    stacks = [";".join(frames).replace(";[inferred]", "") for frames, _ in folded(tmp_path / "c")]
    callers = {stack.split("Module._compile;")[1].split("spin")[0] for stack in stacks
               if ";spin" in stack}
    assert {re.sub(r"(call|\[unknown]);(returns|\[unknown]);$", "*", each) for each in callers} == {
        "(anonymous:1);", "(anonymous:1);call;stays;", "(anonymous:1);call;stays;*"}


@pytest.fixture(params=["java", "node"])
def endless(request, project):
    """A command that prints two lines once it is warm, and the function that it is then in."""
    need(request.param)
    if request.param == "node":
        return ["node", project / "words.js", "never"], "dedupe"
    return ["java", "-XX:-UsePerfData", "-jar", request.getfixturevalue("jar"), "never"], DEDUPE


def assert_is_named(capture, function):
    stacks = folded(capture)
    assert share(stacks, lambda frames: function in frames) > 0.3
    assert share(stacks, lambda frames: "[truncated]" in frames or "[jit]" in frames) < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["program", "recording"])
def test_names_come_while_it_runs_and_survive_its_end(tmp_path, endless, victim):
    command, function = endless
    capture = tmp_path / "c"
    with subprocess.Popen([CLI, "record", "-o", capture, "sh", "-c", 'echo $$; exec "$@"', "sh",
                           *command], stdout=subprocess.PIPE) as recording:
        pid = int(recording.stdout.readline())
        try:
            recording.stdout.readline()
            (growing,) = tmp_path.iterdir()
            assert any(function in cli("export", growing, "--format", "folded").stdout
                       for _ in range(200))
        finally:
            if victim == "program":
                os.kill(pid, signal.SIGKILL)
            else:
                recording.terminate()
    assert_is_named(capture, function)


@pytest.mark.slow
def test_attaching_needs_no_option_and_leaves_no_trace(tmp_path, endless):
    command, function = endless
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          bufsize=0) as program:
        try:
            program.stdout.readline()
            program.stdout.readline()
            capture = record(tmp_path / "c", "-p", program.pid, "--duration", 0.5)
            assert program.poll() is None
            assert not Path(f"/tmp/perf-{program.pid}.map").exists()
            assert not Path(f"/tmp/.java_pid{program.pid}").exists()
        finally:
            program.kill()
        assert program.stdout.read() == b""
    assert_is_named(capture, function)


@pytest.mark.parametrize("language, command", [
    ("Perl", ["perl", "-e", "$x += $_ for 1..3e7"]),
    pytest.param("Ruby", ["ruby", "-e", "10000000.times { |i| i * 2 }"], marks=pytest.mark.slow),
    pytest.param("PHP", ["php", "-r", "for ($i = 0; $i < 9e7; $i++);"], marks=pytest.mark.slow),
    pytest.param("Lua", ["lua5.4", "-e", "for i = 1, 3e7 do x = i end"], marks=pytest.mark.slow),
    ("Python", ["--call-graph", "none", "/usr/bin/python3", "-c", "for i in range(10**7): pass"]),
])
@pytest.mark.real_time
def test_an_interpreter_without_names_is_not_blamed(tmp_path, language, command):
    need(command[0] if language != "Python" else command[2])
    capture = record(tmp_path / "c", *command)
    found = findings(capture)
    assert f"is in {language} code, whose functions Opflame cannot name" in found[0]["message"]
    # On a busy host, a virtual machine's kernel may be worth a finding of its own.
    rows = json.loads(cli("report", capture, "--format", "json").stdout)["rows"]
    blamed = {each.get("function") for each in found if each["kind"] == "running"}
    assert not blamed & {row["name"] for row in rows if row.get("module") != "[kernel]"}
