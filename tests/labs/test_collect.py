"""The teacher's table, from reports that may hold anything."""

import csv
import io
import os
import random
import re
import shutil
from html import escape

import pytest

from support.labs import RELEASED, handed_in
from support.programs import cli
from support.reports import Report

HOSTILE = ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "a;=1+1", 'a;"=1', "<script>alert(1)</script>",
           '"><img src=x onerror=a()>', "\x1b[2Jx", "a\u202eb", "a,b"]


def table(*arguments):
    text = cli("collect", *arguments, "--format", "csv").stdout
    return list(csv.DictReader(io.StringIO(text)))


def test_a_class_becomes_one_table_in_both_formats(tmp_path):
    (tmp_path / "student 2").mkdir()
    (tmp_path / "student 2" / "Report.HTML").write_text(
        handed_in("Zoë", answers=["One</p><p>two", ""], notes="A note"))
    (tmp_path / "b.html").write_text(handed_in("Ann", figures=(300, 200), outcome="short-of-goal"))
    (tmp_path / "c.html").write_text(handed_in("Bo", "cache", "wrong-answer", (900, 1)))
    (tmp_path / "d.html").write_text(handed_in("Cy", "leak", figures=(900, 0)))
    (tmp_path / "visitors.c").write_text("int main;")
    for _ in range(2):  # the second time, the table lies among the reports
        assert not cli("collect", tmp_path, "-o", tmp_path / "class.csv", "-o",
                       tmp_path / "class.html").stderr
    rows = list(csv.DictReader((tmp_path / "class.csv").open(encoding="utf-8")))
    keys = "name", "lab", "outcome", "gain", "answered"
    assert [[row[key] for key in keys] for row in rows] == [
        ["Bo", "cache", "wrong-answer", "", "0"], ["Cy", "leak", "goal-reached", "inf", "0"],
        ["Ann", "search", "short-of-goal", "1.5", "0"], ["Zoë", "search", "goal-reached", "8", "1"]]
    assert [rows[3][key] for key in ("question_1", "answer_1", "answer_2", "notes")] == [
        "Why 1?", "One two", "", "A note"]
    page = Report((tmp_path / "class.html").read_text())
    assert page.rows("class")[4][:4] == ["Zoë", "Lab search", "Goal reached", "8.0×"]
    assert page.texts("h3") == ["1. Why 1?", "2. Why 2?", "Notes"]
    assert page.texts("table[@class='answers']//td/p")[:3] == ["One", "two", "Not answered"]
    assert re.search("Zoë.*Goal reached|Goal reached.*Zoë", cli("collect", tmp_path).stdout)


def test_a_report_of_the_released_version_has_its_row():
    row, = table(RELEASED / "report.html")
    assert (row["name"], row["title"], row["outcome"]) == (
        "Student 1", "A Contended Lock", "unknown")
    assert "7.8 times faster" in row["summary"]
    assert row["notes"] == "The threads slept on the lock."


def test_whatever_a_report_says_stays_text(tmp_path):
    for number, text in enumerate(HOSTILE):
        markup = escape(text)
        (tmp_path / f"{text.replace('/', '')}{number}.html").write_text(
            handed_in(markup, markup, markup, (markup, markup), [markup], markup))
    text = cli("collect", ".", "--format", "csv", cwd=tmp_path).stdout
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip()[:1] in tuple("=+-@")]
    assert len(table(tmp_path)) == len(HOSTILE)
    html = cli("collect", tmp_path, "--format", "html").stdout
    page = Report(html)
    assert not page.find_all("script") and not page.find_all("img") and not page.find_all("a")
    assert "<script>alert(1)</script>" in [row[0] for row in page.rows("class")]
    for output in (text, html, cli("collect", tmp_path).stdout):
        assert "\x1b" not in output and "\u202e" not in output


def test_a_bad_file_gets_a_row_and_spoils_no_other(tmp_path):
    folder, good = tmp_path / "in", handed_in("Ann", answers=["Yes"])
    folder.mkdir()
    (tmp_path / "private.html").write_text(handed_in("Private"))
    (folder / "link.html").symlink_to(tmp_path / "private.html")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.html")
    contents = {"good": good, "empty": "", "other": "<html>Hello</html>", "cut": good[:-60],
                "unclosed": good.replace("</h1>", ""), "many": handed_in("A", answers=["a"] * 101),
                "deep": good.replace("Yes", "<i>" * 100000), "entity": good.replace("Yes", "&x;")}
    for name, text in contents.items():
        (folder / f"{name}.html").write_text(text)
    (folder / "packed.ZIP").write_bytes(b"PK")
    (folder / "printed.pdf").write_bytes(b"%PDF")
    (folder / "program.c").write_text("int main;")
    with (folder / "huge.html").open("w") as huge:
        huge.truncate(1 << 32)
    rows = {os.path.basename(row["file"]): row for row in table(folder)}
    assert rows.pop("good.html")["answer_1"] == "Yes"
    assert len(rows) == 13
    assert {(row["outcome"], row["name"]) for row in rows.values()} == {("unreadable", "")}
    assert "limit of 64 MiB" in rows["huge.html"]["summary"]
    assert "Unpack it" in rows["packed.ZIP"]["summary"]
    assert "limit of 100" in rows["many.html"]["summary"]
    assert cli("collect", folder).stderr.count("warning") == 13


def test_scrambled_reports_always_give_a_whole_table(tmp_path):
    choose, good = random.Random(1), handed_in("Ann", answers=["Yes", "No"], notes="x").encode()
    for number in range(300):
        data = bytearray(good)
        for _ in range(3):
            at = choose.randrange(len(data))
            data[at:at + 1] = choose.choice([b"", b"\0", b"\xff", b"<", b"&", b'"', b"\r", b"9"])
        (tmp_path / f"{number}.html").write_bytes(data)
    rows = table(tmp_path)
    assert len(rows) == 300 and all(None not in row and None not in row.values() for row in rows)
    assert len(Report(cli("collect", tmp_path, "--format", "html").stdout).rows("class")) == 301


def test_a_report_that_an_editor_saved_as_utf_16(tmp_path):
    (tmp_path / "report.html").write_text(handed_in("Zoé"), encoding="utf-16")
    assert [row["name"] for row in table(tmp_path)] == ["Zoé"]


def test_no_report_is_replaced_whatever_its_name(tmp_path):
    path = tmp_path / os.fsdecode(b"Ren\xe9.html")
    path.write_text(handed_in("René"))
    assert "would replace" in cli("collect", tmp_path, "-o", path, status=2).stderr


@pytest.mark.parametrize("arguments, status, cause", [
    ([], 2, "Name the folder"), (["missing"], 1, "missing"), (["empty"], 1, "no HTML files"),
    ([".", "-o", "report.html"], 2, "would replace")])
def test_mistakes_are_named(tmp_path, arguments, status, cause):
    (tmp_path / "empty").mkdir()
    shutil.copy(RELEASED / "report.html", tmp_path)
    assert cause in cli("collect", *arguments, cwd=tmp_path, status=status).stderr
    assert (tmp_path / "report.html").read_bytes() == (RELEASED / "report.html").read_bytes()
