"""The checks of the source's layout find what they are for."""

import json
import re
import shutil
import subprocess

import pytest

from support.programs import SOURCE, need


def run_check(root, name, *arguments):
    (root / "build-aux").mkdir()
    script = shutil.copy(SOURCE / "build-aux" / name, root / "build-aux")
    return subprocess.run([script, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("calls, is_circle", [("ab bc ac", False), ("ab ba", True),
                                              ("ab bc ca", True)])
def test_a_circle_of_files_is_found(tmp_path, calls, is_circle):
    need("cc", "nm")
    (tmp_path / "engine").mkdir()
    for name in "abc":
        body = "".join(f"void {callee}(void); {callee}();"
                       for caller, callee in calls.split() if caller == name)
        (tmp_path / f"engine/{name}.c").write_text(f"void {name}(void) {{ {body} }}")
    subprocess.run(["cc", "-c", "a.c", "b.c", "c.c"], cwd=tmp_path / "engine", check=True)
    (tmp_path / "compile_commands.json").write_text(json.dumps(
        [{"file": f"engine/{name}.c", "output": f"engine/{name}.o"} for name in "abc"]))

    result = run_check(tmp_path, "check-circles", tmp_path)
    assert (result.returncode, result.stderr) == (is_circle, "")
    assert ("engine/a.c -> engine/b.c: b" in result.stdout) == is_circle


@pytest.mark.parametrize("folder, included, status", [("present", "query", 0),
                                                      ("query", "present", 1)])
def test_an_include_the_wrong_way_is_found(tmp_path, folder, included, status):
    (tmp_path / "gui").mkdir()
    (tmp_path / "engine" / folder).mkdir(parents=True)
    (tmp_path / "engine" / folder / "a.c").write_text(f'#include "{included}/b.h"\n')
    assert run_check(tmp_path, "check-includes").returncode == status


def test_no_macro_reads_a_clock_twice():
    """MIN(opf_now(), until) can be later than `until`, as the macro repeats its argument."""
    repeated = re.compile(r"\b(MIN|MAX|CLAMP|ABS)\((?:[^();]|\([^();]*\))*?"
                          r"\b(opf_now|opf_read_clock|g_get_\w+_time|g_rand_\w+)\(")
    assert repeated.search("MAX(f(a), opf_now() + 1)")
    assert not repeated.search("MIN(a, b), opf_now()")
    assert not [path for folder in ("engine", "gui") for path in (SOURCE / folder).rglob("*.[ch]")
                if repeated.search(path.read_text())]
