"""The source pane: source, assembly, finding files and the editor."""

import os
import platform
import re
import shutil

import pytest

from support.programs import WORKLOADS, compile_program, record
from support.sources import HOT_LINE, marked_line, record_split, record_split_without_source

CALL_LINE = marked_line("split.c", "x = mix(x)")


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return record_split(tmp_path_factory.mktemp("split"))


def at_line(window, line, name="split.c"):
    window.find(f"{name}:{line}", "label")


def select_function(window, name):
    window.wait(window.find("Timeline", "list").children, "the layout to be whole")
    window.find(re.compile(rf"^{name}\b"), "list item").click()


@pytest.mark.real_time
def test_it_opens_on_the_hot_line_and_steps_by_heat(launch, capture):
    window = launch(capture)
    at_line(window, HOT_LINE)
    window.wait(window.find("Timeline", "list").children, "the layout to be whole")
    source = window.find("Source code", "text")
    assert source.text.splitlines() == (WORKLOADS / "split.c").read_text().splitlines()
    assert float(re.search(r"self .* \(([\d.]+)%\)", source.description)[1]) > 80
    window.press("Next hot line")
    window.wait_gone(f"split.c:{HOT_LINE}", "label")
    window.press("Previous hot line")
    at_line(window, HOT_LINE)


@pytest.mark.real_time
def test_costs_follow_the_time_filter(launch, capture):
    window = launch(capture)
    at_line(window, HOT_LINE)
    source = window.find("Source code", "text")
    whole = source.description
    timeline = window.find("Timeline", "list")
    window.wait(timeline.children, "a track")
    timeline.drag((0.5, 0.8), (0.8, 0.8))
    window.wait(lambda: source.description not in ("", whole), "a smaller cost")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it expects x86-64 code")
def test_assembly_is_linked_and_calls_can_be_followed(launch, capture):
    window = launch(capture)
    select_function(window, "half")
    at_line(window, marked_line("split.c", "spin(x, 150000)"))
    window.press("Assembly")
    assembly = window.find("Assembly code", "text")
    window.wait(lambda: "<spin>" in assembly.text and "total" in assembly.description, "the call")
    assembly.click(0.9, 0.05)

    def steps_to_the_call():
        """A stray sample can make a second instruction hot."""
        window.key("n")
        window.await_rest()
        return re.search(r"\(\d\d[\d.]*%\)", assembly.description)

    window.wait(steps_to_the_call, "the hottest instruction")
    window.key("Return")
    window.wait(lambda: "imul" in assembly.text, "the code of spin")
    at_line(window, CALL_LINE)

    window.press("Next hot line")
    at_line(window, HOT_LINE)
    window.find("Source code", "text").click(0.9, 0.05)
    window.key("ctrl+Home", *["Down"] * (marked_line("split.c", "spin(x, 90000)") - 1))
    window.wait(lambda: f"{90000:#x}" in assembly.text, "the code of third")

    window.press("Source options")
    window.press("AT&T Syntax")
    window.wait(lambda: "%" in assembly.text, "AT&T syntax")
    window.key("Escape")
    window.wait_gone("AT&T Syntax")


def test_a_library_function_leads_to_the_own_line(launch, tmp_path):
    source = tmp_path / "roll.c"
    source.write_text("#include <stdlib.h>\nint main() {\nfor (int i = 9e6; i--;)\nrand();\n}\n")
    window = launch(record(tmp_path / "c", compile_program(source, tmp_path / "roll")))
    select_function(window, "(__)?random")
    window.find(re.compile("your line that leads to it"), "label")
    at_line(window, 4, "roll.c")


def test_without_debug_information_it_shows_assembly(launch, tmp_path):
    window = launch(record_split(tmp_path, "-g0"))
    window.find(re.compile("build it with -g"), "label")
    window.wait(lambda: "ret" in window.find("Assembly code", "text").text, "instructions")


def test_locate_learns_a_mapping(launch, tmp_path):
    capture = record_split_without_source(tmp_path / "built")
    os.mkfifo(tmp_path / "built" / "split.c")
    moved = shutil.copy(WORKLOADS / "split.c", tmp_path)
    os.utime(moved, (0, 2**31 - 1))
    window = launch(capture)
    window.find(re.compile("not a regular file"), "label")
    window.press("Locate…")
    window.choose_file(moved)
    window.wait(lambda: "HOT" in window.find("Source code", "text").text, "the source")
    window.find(re.compile("newer than the program"), "label")
    window.quit()
    assert "HOT" in launch(capture).find("Source code", "text").text


def test_a_long_file_opens_at_its_hot_line(launch, tmp_path):
    source = tmp_path / "long.c"
    padding = b"/* caf\xe9\tau lait */\r\n" * 40000 + b"// " + b"x" * 500000 + b"\r\n"
    source.write_bytes(padding + (WORKLOADS / "split.c").read_bytes())
    window = launch(record(tmp_path / "c", compile_program(source, tmp_path / "long"), 40))
    at_line(window, 40001 + HOT_LINE, "long.c")
    text = window.find("Source code", "text")
    window.wait(lambda: "HOT" in text.text, "the end of the file")
    lines = text.text.split("\n")
    assert lines[0] == "/* caf\ufffd\tau lait */" and lines[40000].endswith("x…")
    assert "HOT" in lines[40000 + HOT_LINE]


AWKWARD_NAME = "a b;$(touch pwned)%l'.c"


def launch_with_editor(launch, home, command):
    settings = home / ".config" / "glib-2.0" / "settings" / "keyfile"
    settings.parent.mkdir(parents=True)
    settings.write_text(f"[org/opflame/Opflame]\neditor-command={command!r}\n")
    window = launch(record_split(home, name=AWKWARD_NAME))
    at_line(window, HOT_LINE, AWKWARD_NAME)
    window.key("ctrl+e")
    return window


def test_the_editor_gets_the_path_as_one_word(launch, tmp_path):
    editor, log = tmp_path / "editor", tmp_path / "log"
    editor.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >{log}.part && mv {log}.part {log}\n")
    editor.chmod(0o755)
    launch_with_editor(launch, tmp_path, f"{editor} +%l %f").wait(log.exists, "the editor")
    assert log.read_text().splitlines() == [f"+{HOT_LINE}", str(tmp_path / AWKWARD_NAME)]


def test_an_awkward_path_never_reaches_a_shell(launch, tmp_path):
    window = launch_with_editor(launch, tmp_path, 'sh -c "true %f"')
    window.find(re.compile("a shell would act on"), "label")
    assert not (tmp_path / "pwned").exists()
