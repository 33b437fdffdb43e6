"""Default recordings of Python programs, made without privilege, have Python's own frames."""

import functools
import os
import re
import shutil
import subprocess

import pytest

from hardening.test_limits import IS_SANITIZED
from support.marks import slow
from support.programs import (SOURCE, cli, cli_json, code_finding, compile_program, folded, need,
                              share, warning_codes)
from support.pythons import (LATE, PROGRAMS, SYSTEM_PYTHON, build_library, config_of, from_conda,
                             headers_of, python_of, record_powerless, samples_of)

pytestmark = [pytest.mark.real_time, pytest.mark.alone]
VERSIONS = ["system", *slow("3.12", "3.13", "3.14")]
SLOW_SCRIPT = f"""#!{SYSTEM_PYTHON}
def dedupe(rows):
    seen = []
    for row in rows:
        if row not in seen:
            seen.append(row)
    return seen
dedupe(list(range(5000)) * 2)
"""
SPINNER = """import sys, time
def spin():
    print(flush=True)
    while time.thread_time() < float(sys.argv[1]):
        sum(range(10000))
spin()
"""


@pytest.fixture(scope="module", params=VERSIONS)
def python(request):
    return python_of(request.param)


@pytest.fixture(scope="module")
def recorded(python, tmp_path_factory):
    """recorded("tour.py") is a capture of that program."""
    @functools.cache
    def record(name):
        folder = tmp_path_factory.mktemp("python")
        record_powerless(folder / "c", python, shutil.copy(PROGRAMS / name, folder))
        return folder / "c"

    return record


@pytest.fixture
def script(tmp_path):
    def write(text, name="slow.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return path

    return write


def has_in_order(frames, *names):
    rest = iter(frames)
    return all(name in rest for name in names)


def exact_stacks(capture, *options):
    return [frames for frames, _ in folded(capture, *options) if LATE not in frames]


def all_stacks(capture, *options):
    return [[name for name in frames if name != LATE] for frames, _ in folded(capture, *options)]


def under(stacks, name):
    """What is under the first frame of that name, in each stack that has one."""
    return [frames[frames.index(name) + 1:] for frames in stacks if name in frames]


def test_the_finding_is_a_line_of_the_script(tmp_path, script):
    path = script(SLOW_SCRIPT)
    record_powerless(tmp_path / "c", path)
    path.unlink()
    finding = code_finding(tmp_path / "c")
    assert (finding["function"], finding["file"], finding["line"]) == ("dedupe", str(path), 5)
    assert "if row not in seen:" in cli("annotate", tmp_path / "c", "-f", "dedupe").stdout
    assert not warning_codes(tmp_path / "c") & {"missing-symbols", "missing-lines"}
    account = cli_json("report", tmp_path / "c")["account"]
    assert account["own"] > 3 * account["libraries"]

    assert share(folded(tmp_path / "c"), lambda frames: frames[-2:] == ["<module>", "dedupe"]) > .7
    shown = folded(tmp_path / "c", "--interpreter-frames")
    assert share(shown, lambda frames: has_in_order(
        frames, "Py_BytesMain", "_PyEval_EvalFrameDefault", "<module>", "dedupe")) > .7
    assert share(shown, lambda frames: frames[-1] == "dedupe") < .3
    assert {frames[frames.index("dedupe") - 2] for frames, _ in shown
            if "dedupe" in frames and LATE not in frames} == {"_PyEval_EvalFrameDefault"}


@pytest.mark.parametrize("chain", [
    ["main", "Größe.method", "Größe.method.<locals>.inner",
     "Größe.method.<locals>.inner.<locals>.<lambda>", "spin"],
    ["main", "relay", "produce", "spin"],
    ["task", "leaf", "spin"],
    ["main", *["recurse"] * 901, "spin"],
    ["main", *["recurse_natively"] * 151, "spin"],
    ["Thread.run", "in_thread", "spin"],
    ["BaseProcess.run", "in_fork", "spin"],
    ["<module>", "in_child"],
], ids=lambda chain: chain[1][:16])
def test_each_way_to_run_has_its_callers(recorded, chain):
    if IS_SANITIZED and chain[1] in ("in_fork", "in_child"):
        pytest.skip("under a sanitizer, so short a process may end before the recorder gets to it")
    assert any(frames[-len(chain):] == chain for frames in all_stacks(recorded("tour.py")))


def test_native_frames_stand_between_pythons(recorded):
    def is_right(frames):
        between = frames[frames.index("sort_natively") + 1:frames.index("compare")]
        return ("ffi_call" in between and any("sort" in name for name in between)
                and not {"_PyEval_EvalFrameDefault", "_PyObject_MakeTpCall"} & set(frames))

    capture = recorded("tour.py")
    assert any(is_right(frames) for frames in all_stacks(capture) if "compare" in frames)
    assert all(is_right(frames) for frames in exact_stacks(capture) if "compare" in frames)


def test_code_at_a_reused_address_has_its_own_name(recorded):
    numbers = [int(frame.split()[0][5:]) for _, _, frames in samples_of(recorded("tour.py"))
               for frame in frames if frame.startswith("made_")]
    assert len(set(numbers)) >= 6
    assert max(map(numbers.count, numbers)) < len(numbers) / 3


def test_only_the_script_is_own_code(recorded):
    stacks = all_stacks(recorded("tour.py"), "--own-code")
    assert {name for frames in under(stacks, "use_library") for name in frames} == set()
    assert {frames[1] for frames in stacks if "spin" in frames} >= {"<module>", "in_thread"}
    folds = under(all_stacks(recorded("tour.py"), "--fold", "json"), "use_library")
    assert any(frames[:1] == ["dumps"] for frames in folds)
    assert not any("JSONEncoder.encode" in frames for frames in folds)


@pytest.fixture(scope="module")
def causes(recorded):
    """The longest wait of each function."""
    rows = cli_json("report", recorded("waits.py"), "-e", "off-cpu", "--state", "sleeping",
                    "--by", "cause")["rows"]
    return {row.get("function"): row for row in sorted(rows, key=lambda row: row["self"])
            if row["name"] != "GIL"} | {row["name"]: row for row in rows}


@pytest.mark.parametrize("function, kind, last_frame", [
    ("nap", "sleep", "[sleeping]"),
    ("take_lock", "lock", "[waiting for table_lock]"),
    ("take_job", "lock", "[waiting for jobs]"),
    ("join_thread", "child", "[waiting for a thread]"),
    ("run_child", "child", "[waiting for a child]"),
    ("poll_child", "child", "[waiting for a child]"),
    ("serve", "idle", "[waiting for events]"),
])
def test_pythons_waits_have_their_causes(recorded, causes, function, kind, last_frame):
    assert causes[function]["kind"] == kind
    waits = [stack for stack in folded(recorded("waits.py"), "-e", "off-cpu", "--state", "sleeping")
             if function in stack[0]]
    assert share(waits, lambda frames: frames[-1] == last_frame) > .6


def test_a_join_and_the_gil_name_the_other_thread(recorded, causes):
    assert causes["join_thread"]["holder"]["function"] == "dawdle"
    # From 3.14, Python names its threads itself.
    assert re.search("“(dawdle|Thread-.*)” in dawdle",
                     cli("report", recorded("waits.py"), "--by", "cause").stdout)
    assert causes["GIL"]["kind"] == "lock"
    assert causes["GIL"]["function"] == causes["GIL"]["holder"]["function"] == "count"


@pytest.mark.parametrize("worker", ["worker", "_worker", "Pool._handle_results"])
def test_a_pool_without_work_is_idle(recorded, worker):
    waits = [stack for stack in folded(recorded("waits.py"), "-e", "off-cpu", "--state", "sleeping")
             if worker in stack[0]]
    assert share(waits, lambda frames: frames[-1] == "[waiting for events]") > .6


def test_offsets_and_lines_are_those_of_python_itself(python, tmp_path):
    sources = [SOURCE / "engine/python" / name for name in ("layout.c", "line-table.c")]
    library = build_library(python, tmp_path, "layout", *sources)
    assert int(subprocess.check_output([python, PROGRAMS / "layout.py", library])) > 200


def test_attaching_finds_the_frames(tmp_path, script):
    with subprocess.Popen([SYSTEM_PYTHON, script(SPINNER), "60"], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            cli("record", "-o", tmp_path / "c", "-p", child.pid, "--duration", 0.3)
        finally:
            child.kill()
    if "python-unreadable" in warning_codes(tmp_path / "c"):
        pytest.skip("this system lets a user read only the programs that the recorder launched")
    assert share(folded(tmp_path / "c"), lambda frames: "spin" in frames) > .9
    assert "source-changed" not in warning_codes(tmp_path / "c")


@pytest.mark.parametrize("linking", ["shared", *slow("static")])
def test_a_program_that_embeds_python(tmp_path, script, linking):
    value = functools.partial(config_of, SYSTEM_PYTHON)
    libraries = [f"-lpython{value('LDVERSION')}"] if linking == "shared" else [
        "-no-pie", "-rdynamic", f"{value('LIBPL')}/{value('LIBRARY')}", "-lm", "-lz", "-lexpat"]
    host = compile_program(shutil.copy(PROGRAMS / "host.c", tmp_path), tmp_path / "host",
                           headers_of(SYSTEM_PYTHON), "-fno-optimize-sibling-calls", *libraries)
    record_powerless(tmp_path / "c", host, script("def plugin():\n    native_work()\nplugin()\n"))
    assert {tuple(frames[frames.index("main"):]) for frames in all_stacks(tmp_path / "c")
            if {"native_work", "plugin"} <= set(frames)} == {
        ("main", "run_plugin", "<module>", "plugin", "native_work")}


def test_a_virtual_environments_packages_and_launchers_are_libraries(tmp_path, script):
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    packages = next((tmp_path / "env").glob("lib/python3*/site-packages"))
    script("def main():\n    sum(range(8000000))\n", packages / "tool" / "__init__.py")
    launcher = script(f"#!{tmp_path}/env/bin/python\nimport sys\nfrom tool import main\n\n"
                      "if __name__ == '__main__':\n    sys.exit(main())\n", "env/bin/tool")
    record_powerless(tmp_path / "c", launcher)
    rows = cli_json("report", tmp_path / "c")["rows"]
    assert next(row for row in rows if row["name"] == "main")["module"] == "tool"
    assert cli_json("report", tmp_path / "c")["account"]["own"] == 0
    assert "main (__init__.py)" in cli("report", tmp_path / "c").stdout


def test_a_stall_of_asyncio_is_at_the_line_that_blocks(tmp_path, script):
    record_powerless(tmp_path / "c", SYSTEM_PYTHON, script("""import asyncio, time
def fetch(): time.sleep(0.15)
async def serve():
    for turn in range(12):
        await asyncio.sleep(0.005)
        turn == 6 and fetch()
asyncio.run(serve())"""))
    stalls = cli_json("stalls", tmp_path / "c")["stalls"]
    assert "fetch" in [stall.get("function") for stall in stalls]


def test_time_for_imports_is_called_that(tmp_path):
    record_powerless(tmp_path / "c", "-F", 4000, SYSTEM_PYTHON, "-c", "import asyncio, pydoc")
    assert "goes to importing modules" in cli("report", tmp_path / "c").stdout


def test_threads_in_a_container_have_other_ids(tmp_path):
    need("unshare")
    private = ["unshare", "--user", "--pid", "--fork"]
    if subprocess.run([*private, "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    cli("record", "-o", tmp_path / "c", *private, SYSTEM_PYTHON,
        shutil.copy(PROGRAMS / "waits.py", tmp_path), "contend")
    rows = cli_json("report", tmp_path / "c", "-e", "off-cpu", "--by", "cause")["rows"]
    assert next(row for row in rows if row["name"] == "GIL")["holder"]["function"] == "count"


def test_a_version_that_is_unknown_says_so(tmp_path):
    source = tmp_path / "future.c"
    source.write_text("""const unsigned long Py_Version = 0x036300f0; char _PyRuntime[999] = "?";
        __attribute__((noipa)) void PyEval_EvalFrameEx(void) {
          for (volatile long i = 0; i < 100000000; i++); }
        int main(void) { PyEval_EvalFrameEx(); }""")
    record_powerless(tmp_path / "c", compile_program(source, tmp_path / "python3.99"))
    assert "python-unsupported" in warning_codes(tmp_path / "c")
    assert share(folded(tmp_path / "c"), lambda frames: frames[-1] == "PyEval_EvalFrameEx") > .8


@pytest.mark.slow
@pytest.mark.parametrize("package", ["python=3.10", "python-freethreading=3.13"])
def test_other_real_builds_fall_back_to_native_frames(tmp_path, script, package):
    record_powerless(tmp_path / "c", from_conda(package, "python3"), script(SPINNER), 0.2)
    assert "python-unsupported" in warning_codes(tmp_path / "c")
    assert share(folded(tmp_path / "c"), lambda frames: "_PyEval_EvalFrameDefault" in frames) > .7


@pytest.mark.slow
def test_an_edit_is_found_by_comparing(tmp_path, script):
    record_powerless(tmp_path / "before", script(SLOW_SCRIPT))
    faster = SLOW_SCRIPT.replace("[]", "set()").replace("append", "add")
    record_powerless(tmp_path / "after", script(faster.replace("def ", "\n\ndef ")))
    change = cli_json("diff", tmp_path / "before", tmp_path / "after")
    assert change["finding"]["function"] == "dedupe"
    assert LATE not in str(change)


@pytest.mark.slow
def test_a_stack_past_the_limit_is_cut(tmp_path, script):
    path = script("import sys\nsys.setrecursionlimit(20000)\n"
                  "def dive(n): return dive(n - 1) if n else sum(range(5000000))\ndive(15000)\n")
    record_powerless(tmp_path / "c", SYSTEM_PYTHON, path)
    deepest = max(all_stacks(tmp_path / "c"), key=len)
    assert deepest[1:10002] == ["[truncated]", *["dive"] * 10000]


def test_each_run_may_use_all_cpus(tmp_path):
    """The recorder keeps its threads off Python's CPU, and must not pass that on."""
    script = ("import os, time\nwhile time.thread_time() < 0.15: pass\n"
              "print(len(os.sched_getaffinity(0)))")
    said = cli("record", "-r", 2, "-o", tmp_path / "c", SYSTEM_PYTHON, "-c", script).stdout
    assert said.split() == [str(len(os.sched_getaffinity(0)))] * 2
