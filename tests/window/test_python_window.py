"""A Python script in the window."""

import re

from support.programs import record
from support.pythons import SYSTEM_PYTHON

SCRIPT = """def dedupe(rows):
    seen = []
    for row in rows:
        if row not in seen:
            seen.append(row)
dedupe(list(range(10000)) * 2)
"""


def test_it_opens_on_the_scripts_line_and_can_show_the_interpreter(launch, tmp_path):
    script = tmp_path / "slow.py"
    script.write_text(SCRIPT)
    capture = record(tmp_path / "c.opflame", SYSTEM_PYTHON, script)
    script.unlink()
    window = launch(capture)
    window.find("slow.py:4", "label")
    assert window.find("Source code", "text").text.splitlines() == SCRIPT.splitlines()
    window.wait_gone("Assembly", "toggle button")

    # It may have a sample or two in any case, from before the script has a frame.
    interpreter = re.compile(r"^_PyRun_AnyFileObject.*\(\d{2,3}[.%]")
    window.find(re.compile(r"^dedupe\b"), "list item")
    assert not window.find_all(interpreter, "list item")
    window.press("Filter and Split")
    window.press("Show Interpreter Frames")
    window.find(interpreter, "list item")
