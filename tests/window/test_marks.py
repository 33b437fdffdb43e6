"""The Marks page."""

import re

from support import sysprof
from support.sysprof import USER, embedded, mark, record, symbols, syscap


def sample_at(time, address):
    return record(sysprof.SAMPLE, sysprof.sample(USER, address)[24:], time)


def test_frames_and_marks_filter_the_samples(launch, tmp_path):
    (tmp_path / "run").write_bytes(syscap(
        sysprof.program_records(), mark(b"frame", 50, 4), sample_at(2, 1), sample_at(10, 2),
        sample_at(52, 3), embedded(b"__symbols__", symbols(
            (1, 1, 7, b"tokenise"), (2, 2, 7, b"stutter"), (3, 3, 7, b"paint")))))
    window = launch(tmp_path / "run")

    def expect_only(chip, function):
        window.find(re.compile(chip), "push button")
        window.find(re.compile(f"^{function}"))
        for other in {"tokenise", "stutter", "paint"} - {function}:
            window.wait_gone(re.compile(f"^{other}"))
        window.page("Marks")

    window.page("Marks")
    window.find("1 of 2 frames took longer than the budget of 16.7 ms")
    window.wait(lambda: [row[:4] for row in window.find("Marks", "table").rows()] == [
        ["frame", "2", "12.0 ms", "20.0 ms"], ["parse", "1", "2.00 ms", "2.00 ms"]], "the table")
    window.press("Show Late Frames")
    expect_only("Inside frames longer than 16.7 ms", "stutter")

    window.find("parse", "table cell").click()
    window.press("Show Samples")
    expect_only("Inside “parse”", "tokenise")

    window.find("frame", "table cell").click()
    window.press("Show Worst")
    expect_only(r"0\.003\d*–0\.023", "stutter")
    window.find("1 of 1 frame took longer than the budget of 16.7 ms")

    # Messages may hold secrets.
    window.press("Export as CSV")
    window.choose_file(tmp_path / "marks.csv")
    window.wait((tmp_path / "marks.csv").exists, "the export")
    assert (tmp_path / "marks.csv").stat().st_mode & 0o077 == 0


def test_a_profile_without_marks_has_no_such_page(launch, tmp_path):
    (tmp_path / "run").write_bytes(syscap(sample_at(2, 1)))
    window = launch(tmp_path / "run")
    window.find("Flame Graph", "page tab")
    assert not window.find_all("Marks", "page tab")
