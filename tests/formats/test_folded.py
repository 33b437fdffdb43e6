import random
import xml.etree.ElementTree as ElementTree

import pytest

from formats.views import refusal, rows, stacks, warnings, write
from support.programs import cli

CLEAN = "app;main;größe(int, char) 3\napp;main;operator new 4.5\napp;idle 10\n"
EXPECTED = {"app;main;größe(int, char)": 3, "app;main;operator new": 4.5, "app;idle": 10}

VARIANTS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "bom": "\ufeff" + CLEAN,
    "utf-16le": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "comments": "# made by: a tool 3\n#\n" + CLEAN + "#the end\n",
    "empty lines": "\n\n" + CLEAN.replace("\n", "\n \n"),
    "spaces": CLEAN.replace("\n", " \t\n").replace(" 10", "\t10").replace("app;", "  app; "),
    "decimal comma": CLEAN.replace("4.5", "4,5"),
    "exponent": CLEAN.replace(" 10", " 1e+01"),
    "repeated": CLEAN.replace("idle 10", "idle 6") + "app;idle 4\n",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, variant):
    path = write(tmp_path, VARIANTS[variant])
    assert stacks(path) == EXPECTED
    assert not warnings(path)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_reads_as_python_decodes_it(tmp_path, encoding):
    """Long enough for several blocks, with pairs, halves of pairs and half a unit at the end."""
    dice = random.Random(encoding)
    letters = "aé€\ud7ff\ue000\U00010000\U0001f525\U0010fffd\ud800\udbff\udc00\udfff"
    text = "".join(f"f{''.join(dice.choices(letters, k=40))}g 1\n" for _ in range(5000))
    saved = ("\ufeff" + text).encode(encoding, "surrogatepass")
    plain = write(tmp_path, saved.decode("utf-16", "ignore"), "plain")
    assert len(stacks(plain)) == 5000
    assert stacks(write(tmp_path, saved + b"\0")) == stacks(plain)


def test_the_first_frame_counts_like_any_other(tmp_path):
    table = rows(write(tmp_path, CLEAN))
    assert (table["app"]["total"], table["main"]["total"], table["idle"]["self"]) == (17.5, 7.5, 10)


def test_a_comma_that_may_group_thousands_is_not_guessed_at(tmp_path):
    message = refusal(write(tmp_path, "a;b 12\na;c 1,234\n"))
    assert "1,234" in message and "line 2" in message


@pytest.mark.parametrize("bad", ["a;c", "a;c -4", "a;c 1e999", "a;c nan", "a;\0c 2"])
def test_a_bad_line_is_named_and_the_others_are_kept(tmp_path, bad):
    path = write(tmp_path, f"a;b 1\r\n\r\n{bad}\r\na;d 2\r\n")
    assert stacks(path) == {"a;b": 1, "a;d": 2}
    assert "line 3" in warnings(path)["damaged"]


def test_a_differential_file_is_pointed_out(tmp_path):
    assert "two-weights" in warnings(write(tmp_path, "a;b 1 2\na;c 3 4\n"))


def test_a_stack_of_30000_frames_opens_sorts_and_draws(tmp_path):
    deep = ";".join(f"f{i}" for i in range(30000))
    path = write(tmp_path, f"{deep} 5\n{deep};leaf 2\n")
    assert stacks(path) == {deep: 5, deep + ";leaf": 2}
    assert list(rows(path))[:2] == ["f29999", "leaf"]
    picture = ElementTree.fromstring(cli("export", path, "--format", "svg").stdout)
    assert len(picture.find("*[@id='frames']")) == 30002


def test_a_stack_past_the_limit_is_refused(tmp_path):
    assert "limit" in refusal(write(tmp_path, "f;" * 1_000_001 + " 1\n"))


@pytest.mark.parametrize("through", ["folded", "opflame", "pprof", "speedscope"])
def test_random_stacks_survive_each_format_that_has_stacks(tmp_path, through):
    choose = random.Random(7)
    names = ["main", "a b", "v<int>::at", "é", "x 12", '"q"', "\\", "[unknown]", "&", "zz"]
    expected = {";".join(choose.choices(names, k=choose.randint(1, 12))): choose.randint(1, 10**12)
                for _ in range(500)}
    path = write(tmp_path, "".join(f"{stack} {weight}\n" for stack, weight in expected.items()))
    cli("export", path, "--format", through, "-o", tmp_path / "copy")
    prefix = "samples;" if through == "speedscope" else ""
    copy = stacks(tmp_path / "copy")
    assert copy == {prefix + stack: weight for stack, weight in expected.items()}
    assert list(copy) == sorted(copy, key=lambda stack: stack.encode().split(b";"))
