"""Perf maps and jitdumps of Java and Node, and --jit, which has them written."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from support.names import PROGRAMS, build, from_main, hottest, list_frames, record_stacks, run
from support.programs import CLI, folded, need, share

# The JVM's map names no inlined methods.
JAVA = ["java", "-XX:-Inline", "-XX:-UsePerfData"]
# Chains of frame pointers are named from those files alone.
FROM_FILES = ["--call-graph", "fp"]


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    run("javac", "-d", folder, PROGRAMS / "Chain.java")
    return folder


def assert_is_in_java(frames):
    assert frames[-1] == "int Chain.leaf(int)"
    assert "call_stub" in " ".join(frames) or "StubRoutines" in " ".join(frames)


@pytest.mark.slow
def test_a_launched_jvm(tmp_path, classes):
    stacks = record_stacks(tmp_path, "--jit", *JAVA, "-cp", classes, "Chain")
    outer, leaf = hottest(stacks)[-2:]
    assert outer.endswith("Chain.outer(int)") and leaf.endswith("Chain.leaf(int)")
    assert share(stacks, lambda frames: frames[0] == "[truncated]") < 0.1


@pytest.mark.slow
def test_a_jvm_that_is_stopped_has_its_names_and_leaves_no_map(tmp_path, classes):
    command = [CLI, "record", "--jit", *FROM_FILES, "-o", "c", "sh", "-c", 'echo $$; exec "$@"',
               "sh", *JAVA, "-cp", classes, "Chain", "forever"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        pid = int(process.stdout.readline())
        process.stdout.readline()
        process.terminate()
    assert any("int Chain.leaf(int)" in frames for frames, _ in folded(tmp_path / "c"))
    assert not Path(f"/tmp/perf-{pid}.map").exists()


@pytest.mark.slow
def test_an_attached_jvm_is_asked_for_its_map(tmp_path, classes):
    with subprocess.Popen([*JAVA, "-XX:+PreserveFramePointer", "-cp", classes, "Chain", "forever"],
                          stdout=subprocess.PIPE, cwd=tmp_path) as jvm:
        try:
            jvm.stdout.readline()
            stacks = record_stacks(tmp_path, "--jit", *FROM_FILES, "-p", jvm.pid, "--duration", 0.3)
            assert jvm.poll() is None
        finally:
            jvm.terminate()
            Path(f"/tmp/perf-{jvm.pid}.map").unlink(missing_ok=True)
        assert jvm.stdout.read() == b""
    assert_is_in_java(hottest(stacks))


def assert_is_in_node(frames, script):
    assert any(name.startswith("node::Start(") for name in frames)
    assert [name.split(":")[0] for name in frames[-2:]] == [f"outer {script}", f"leaf {script}"]


@pytest.mark.slow
def test_a_launched_node_leaves_nothing_behind(tmp_path):
    need("node")
    script = shutil.copy(PROGRAMS / "chain.js", tmp_path)
    stacks = record_stacks(tmp_path, "--jit", *FROM_FILES, "sh", "-c",
                           f"echo $$ > pid; exec node --no-turbo-inlining {script}", cwd=tmp_path)
    assert_is_in_node(hottest(stacks), script)
    assert sorted(os.listdir(tmp_path)) == ["chain.js", "pid", "run.opflame"]
    assert not Path(f"/tmp/perf-{(tmp_path / 'pid').read_text().strip()}.map").exists()


@pytest.mark.slow
def test_nodes_jitdump(tmp_path):
    need("node")
    script = shutil.copy(PROGRAMS / "chain.js", tmp_path)
    stacks = record_stacks(tmp_path, *FROM_FILES, "node", "--perf-prof",
                           "--interpreted-frames-native-stack", "--no-turbo-inlining", script,
                           cwd=tmp_path)
    assert_is_in_node(hottest(stacks), script)
    places = [frame["chain"][0] for frame in list_frames(tmp_path / "run.opflame")]
    lines = {(p["file"], p["line"]) for p in places if p["name"].startswith("leaf ") and p["line"]}
    # Some versions of Node write rubbish for the file's name, and then there must be no lines.
    assert lines <= {(script, line) for line in range(1, 6)}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the generated code is x86-64")
def test_a_trampoline_without_a_frame_pointer(tmp_path):
    stacks = record_stacks(tmp_path, "--jit", build(tmp_path, "trampoline.c"))
    assert from_main(hottest(stacks)) == ["main", "py::f:a b.py", "leaf"]
