"""The Stalls page, and the finding that leads to it."""

import re

import pytest

from support.programs import record, warning_codes


def test_a_click_zooms_to_a_stall_and_a_check_keeps_them_all(launch, workload, tmp_path):
    capture = record(tmp_path / "run.opflame", workload("loops.c"), "poll", "stutter", 200)
    if "stalls-missed" in warning_codes(capture):
        pytest.skip("this machine has no hardware breakpoints")
    window = launch(capture)
    window.press(re.compile(r"^\d stalls of "))
    window.wait(lambda: window.find("Stalls", "page tab").has("selected"), "the Stalls page")

    window.find(re.compile(r"^sleeps, loops\.c:\d+"), "table cell").click()
    window.find(re.compile(r"ms sleeps in sleeps, loops\.c"), "push button")
    window.find(re.compile(r"^awaits_reply, loops\.c:\d+"), "table cell")

    window.find("Only Inside Stalls", "check box").click()
    window.find(re.compile("Inside stalls"), "push button")
