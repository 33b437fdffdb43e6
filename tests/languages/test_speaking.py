"""The command line in each language: words and numbers for people, and neither for programs."""

import json
import os
import re
import unicodedata

import pytest

from support.languages import LOCALES, fill, read_catalogue, translations, write_capture
from support.programs import SOURCE, cli, record

SUBCOMMANDS = ("record stat top events diagnose info report annotate export diff merge "
               "stalls latency marks collect").split()


@pytest.fixture(params=LOCALES)
def language(request):
    return request.param


@pytest.fixture
def run(speaking, language):
    """cli() in the language."""
    environment = {**os.environ, **speaking(language)}
    return lambda *arguments, **options: cli(*arguments, env=environment, **options)


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return write_capture(tmp_path_factory.mktemp("languages") / "c", 1250)


def width(text):
    return sum(not unicodedata.combining(letter) for letter in text)


@pytest.mark.parametrize("key", ["unit", "cause"])
def test_errors_are_for_people_in_every_format(run, key, tmp_path):
    (tmp_path / "a.folded").write_text("main;f 1\n")
    assert len({run("report", tmp_path / "a.folded", "--by", key, "--format", kind, status=1).stderr
                for kind in ("text", "csv", "json")}) == 1


def test_no_english_is_left_in_help_and_explanations(run, language):
    said = "".join(run(*words).stdout for words in (
        ["--help"], ["events"], ["diagnose"], *([name, "--help"] for name in SUBCOMMANDS)))
    said = " ".join(said.split())
    messages = read_catalogue(SOURCE / "po" / f"{language}.po")
    sentences = [m for m in messages if m["msgid"].count(" ") >= 2 and "msgstr" in m]

    assert [m["msgid"] for m in sentences if m["msgid"] in said and m["msgid"] != m["msgstr"]] == []
    assert sum(" ".join(m["msgstr"].split()) in said for m in sentences) > 100


@pytest.mark.parametrize("count", [1, 2, 5, 12, 21, 22, 1001])
def test_counts_take_their_plural_form_and_groups_of_digits(run, language, tmp_path, count):
    wording = translations(language).ngettext("%s: %s in %'.0f sample", "%s: %s in %'.0f samples",
                                              count)
    digits = r"1\s?001" if (language, count) == ("pl", 1001) else f"{count:,}".replace(",", r"\s")
    wanted = fill(re.escape(wording).replace(r"\.", ".").replace(r"\$", "$"),
                  "cpu-clock", r"[\d,]+\s\w+", digits)
    assert re.search(wanted + r"\b", run("info", write_capture(tmp_path / "c", count)).stdout)


@pytest.mark.parametrize("language, singular, few, many", [
    ("fr", [0, 1], [2, 5, 21, 22], []),
    ("pl", [1], [2, 4, 22, 1002], [0, 5, 12, 21, 1000]),
    ("ru", [1, 21, 1001], [2, 4, 22], [0, 5, 11, 12, 1000]),
])
def test_plural_forms_follow_the_grammar(language, singular, few, many):
    forms = [{translations(language).ngettext("%u thread", "%u threads", n) for n in counts}
             for counts in (singular, few, many) if counts]
    assert all(len(form) == 1 for form in forms) and len(set.union(*forms)) == len(forms)


def test_numbers_have_a_decimal_comma_and_the_languages_units(run, language, capture):
    report = run("report", capture).stdout
    gettext = translations(language).gettext
    assert fill(gettext("%.*f%%"), "75,0") in report and fill(gettext("%s s"), "1,25") in report
    assert not re.search(r"\d\.\d", report)
    assert language != "fr" or "75,0\N{NO-BREAK SPACE}%" in report
    assert language != "ru" or re.search(r"1,25\sс\b", report)


def test_dates_are_local(run, capture):
    assert re.search(r" \d\d[./]09[./]2001 ", run("info", capture).stdout)


def test_columns_align(run, capture):
    rows = run("report", capture).stdout.splitlines()[-3:]
    assert len({width(row.rsplit("  ", 1)[0]) for row in rows}) == 1, rows
    assert len({width(row[:row.index("%")]) for row in rows[1:]}) == 1, rows

    titles, *lines = run("annotate", capture).stdout.splitlines()[-3:]
    assert {width(line[:line.rindex("%") + 1]) for line in lines} == {width(titles)}, titles

    facts = run("info", capture).stdout.splitlines()
    assert len({width(re.split(r"\./prog|cpu-clock|\d", fact)[0]) for fact in facts}) == 1, facts


@pytest.mark.parametrize("command", [
    *(f"{command} --format {kind}" for kind in ("json", "csv") for command in (
        "report A", "report A --callers --split state", "report A --by cpu --threshold 0.5",
        "report A --split thread --time 0-0.5", "diff A B")),
    "info B --format json", "annotate A --assembly --format json", "annotate A --format json",
    "events --format json", "diagnose --format json",
    *(f"export A --format {kind}" for kind in ("folded", "speedscope", "firefox", "callgrind")),
])
def test_programs_get_the_same_bytes_in_any_language(run, capture, tmp_path, command):
    files = {"A": capture, "B": write_capture(tmp_path / "few", 9)}
    words = [files.get(word, word) for word in command.split()]
    assert run(*words).stdout == cli(*words).stdout != ""


def test_counters_for_programs_are_english(run, tmp_path):
    def sentences(runner):
        runner("stat", "-e", "cycles,task-clock", "--no-kernel", "--format", "json",
               "-o", tmp_path / "stat", "true")
        counted = json.loads((tmp_path / "stat").read_text())
        return [counter["reason"] for counter in counted["counters"]], counted["warnings"]

    assert sentences(run) == sentences(cli)


def test_errors_stay_in_the_language_beside_output_for_programs(run, language, capture, tmp_path):
    output = tmp_path / "missing" / "out"
    said = run("report", capture, "--format", "json", "-o", output, status=1).stderr
    assert fill(translations(language).gettext("Cannot write “%s”"), output) in said


def test_the_recorder_speaks_the_language(run, language, tmp_path):
    said = run("record", "-o", tmp_path / "c", "no-such-program", status=None).stderr
    assert fill(translations(language).gettext("Cannot run “%s”: command not found"),
                "no-such-program") in said


def test_the_flame_graphs_texts_are_translated(run, language, capture):
    svg = run("export", capture, "--format", "svg").stdout
    assert translations(language).gettext("Reset Zoom") in svg and "Reset Zoom" not in svg
    assert not re.search(r' (x|y|width|data-box)="[^"]*,', svg)


def left_running(language, count):
    texts = ("The recording ended with the command, but %u process that it started was still "
             "running.", "The recording ended with the command, but %u processes that it started "
             "were still running.")
    return fill(translations(language).ngettext(*texts, count) if language else texts[count != 1],
                count)


def bad_symbols(language, count):
    gettext = translations(language).gettext if language else str
    reason = fill(gettext("“%s” is not an ELF file"), f"/a. b/{count} %s")
    return fill(gettext("Names in %s may be missing. %s."), "libm.so.6", reason)


@pytest.mark.parametrize("count", [1, 2, 5, 21])
@pytest.mark.parametrize("message, sentence", [
    ("('children-left', int64 {})", left_running),
    ("('bad-symbols/module', 'libm.so.6', ('not-elf', '/a. b/{} %s'))", bad_symbols)])
def test_a_stored_warning_is_read_in_the_readers_language(run, language, tmp_path, message,
                                                          sentence, count):
    capture = write_capture(tmp_path / "c", 100, message.format(count))
    assert sentence(language, count) in run("report", capture).stderr
    assert sentence(None, count) in cli("report", capture).stderr


def test_a_sentence_of_format_1_is_shown_as_stored(run, tmp_path):
    stored = left_running("pl", 2)
    capture = write_capture(tmp_path / "c", 100, stored)
    run("export", capture, "-o", saved := tmp_path / "saved.opflame")
    run("merge", capture, saved, "-o", merged := tmp_path / "merged.opflame")
    for path in (capture, saved, merged):
        assert run("report", path).stderr.count(stored) == 1


def test_a_recording_made_in_one_language_is_read_in_another(speaking, tmp_path):
    capture = record(tmp_path / "c", "--delay", 100, "true", env={**os.environ, **speaking("ru")})
    assert "ended before its start delay" in cli("info", capture).stderr


def test_a_threshold_takes_a_point_or_a_comma_in_any_language(run, capture):
    reports = {runner("report", capture, "--format", "csv", "--threshold", text).stdout
               for runner in (run, cli) for text in ("25.5", "25,5")}
    assert len(reports) == 1 and "main" not in reports.pop()
