"""The real window in each shipped language."""

import re

import pytest

from support.languages import LOCALES, fill, read_catalogue, translations, write_capture
from support.marks import slow
from support.programs import SOURCE

FIRST_LANGUAGE, *OTHER_LANGUAGES = LOCALES


def find_text(window, text):
    return window.find(re.compile(re.escape(text)))


@pytest.mark.parametrize("language", [FIRST_LANGUAGE, *slow(*OTHER_LANGUAGES)])
def test_a_profile_is_shown_in_the_language(launch, speaking, tmp_path, language):
    words = translations(language)
    window = launch(write_capture(tmp_path / "c", 10021), env=speaking(language), size=(1024, 600))

    find_text(window, fill(words.gettext("%s of %s is under %s"),
                           fill(words.gettext("%.*f%%"), "75,0"),
                           fill(words.gettext("%s s"), "10,0"), "busy, prog.c:2"))
    find_text(window, fill(words.ngettext("%1$s sample of %2$s", "%1$s samples of %2$s", 10021),
                           "10\N{NARROW NO-BREAK SPACE}021", words.gettext("CPU time")))

    english = {message["msgid"] for message in read_catalogue(SOURCE / "po" / f"{language}.po")}
    english -= {text for message in read_catalogue(SOURCE / "po" / f"{language}.po")
                for key, text in message.items() if key.startswith("msgstr")}
    for title in ("Flame Graph", "Functions", "Call Tree"):
        window.page(words.gettext(title))
        names = window.wait(lambda: {widget.name for _, widget in window.walk()}, "the names")
        assert not names & english


@pytest.mark.parametrize("language, duration, rate", [
    ("fr", "2.5", "2 000"), *slow(("pl", "2,5", "2.000"), ("ru", "2,5", "2,000"))])
def test_typed_numbers_are_taken_in_any_form(launch, speaking, language, duration, rate):
    gettext = translations(language).gettext
    window = launch(env=speaking(language))

    window.press(gettext("What to record"))
    entry = window.find(gettext("Duration in seconds"), "spin button")
    entry.fill(duration)
    window.key("Tab")
    window.wait(lambda: entry.text == "2,5", "a decimal comma")
    window.key("Escape")
    window.wait_gone(gettext("Duration in seconds"), "spin button")

    window.press(gettext("What to measure"))
    window.press(gettext("Events and Settings…"))
    window.press(gettext("Settings"))
    window.find(gettext("Samples a second"), "spin button").fill(rate)
    window.key("Tab")
    window.find(re.compile(r"opflame-cli record (?=.*-F 2000\b)(?=.*--duration 2\.5\b)"))
