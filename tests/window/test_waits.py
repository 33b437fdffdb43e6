"""The account bar, the findings under it, and the Waits page."""

import re

import pytest

from support.programs import record

pytestmark = pytest.mark.real_time


@pytest.fixture
def open_cause(launch, workload, tmp_path):
    return lambda name: launch(record(tmp_path / "run.opflame", workload("causes.c"), name))


def test_a_run_that_sleeps_opens_at_its_sleep_and_a_part_filters(open_cause):
    window = open_cause("sleep")
    window.find(re.compile(r"s sleeps in wait_for_server, causes\.c:\d+$"), "push button")
    window.find(re.compile("Without idle time"), "push button")
    window.find(re.compile(r"^\[sleeping\]"))

    window.press(re.compile(r"^Your code \d"))
    window.wait_gone(re.compile(r"^\[sleeping\]"))
    window.find(re.compile(r"^checksum"))
    window.press(re.compile(r"^Your code \d"))
    window.find(re.compile("Without idle time"), "push button")
    window.find(re.compile(r"^\[sleeping\]"))
    window.press(re.compile(r"^Your code \d"))
    window.wait_gone(re.compile(r"^\[sleeping\]"))
    window.press(re.compile(r"s sleeps in wait_for_server"))
    window.find(re.compile(r"^\[sleeping\]"))


def test_the_waits_page_leads_to_the_holder(open_cause):
    window = open_cause("lock")
    window.find(re.compile("“indexer” holds that lock in reindex"), "push button")
    window.page("Waits")
    window.find(re.compile("“indexer” in reindex"), "table cell").click()
    window.wait(lambda: window.find("Flame Graph", "page tab").has("selected"), "the flame graph")
    window.find(re.compile(r"indexer \(\d+\)"), "push button")
    window.find(re.compile(r"is under reindex"), "push button")


def test_a_run_that_only_computes_has_no_waits_page(launch, workload, tmp_path):
    window = launch(record(tmp_path / "run.opflame", workload("split.c")))
    window.find(re.compile(r"^Your code \d"), "push button")
    assert not window.find_all("Waits", "page tab")


def test_one_button_samples_short_threads_faster(launch, workload):
    window = launch()
    window.record(f"{workload('causes.c')} requests")
    # Not by the findings: on a busy machine those are about the lack of a CPU.
    window.find(re.compile(r"^Not sampled \d"), "push button")
    window.press_remedy("Sample Faster")
    window.wait(lambda: len(window.runs()) == 2, "a second run")
    window.find("Record", "push button")
    window.press(re.compile(r"^Your code \d"))
    window.find(re.compile(r"^handle_request, .*\(([5-9]\d\.\d|100)%"), "list item")
