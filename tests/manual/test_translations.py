"""Holds each translated page against its English original."""

import hashlib
import subprocess

import pytest

from support.pages import DOCS, SOURCE, TRANSLATIONS, Page, short_name

STAMP = SOURCE / "build-aux" / "stamp-translation"
LANGUAGES = [word for line in (SOURCE / "po" / "LINGUAS").read_text().splitlines()
             for word in line.partition("#")[0].split()]
FOR_STUDENTS = [*(DOCS / f"{name}.md" for name in
                  ("index", "first-profile", "flame-graphs", "troubleshooting")),
                *sorted(SOURCE.glob("data/labs/*/guide.md"))]


def original_of(translation):
    return translation.with_suffix("").with_suffix(".md")


def is_current(translation):
    digest = hashlib.sha256(original_of(translation).read_bytes()).hexdigest()
    return digest[:16] in translation.read_text().partition("\n")[0]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_students_pages_are_translated(language):
    wanted = (page.with_suffix(f".{language}.md") for page in FOR_STUDENTS)
    assert not [short_name(path) for path in wanted if not path.exists()]


@pytest.mark.parametrize("path", TRANSLATIONS, ids=map(short_name, TRANSLATIONS))
def test_a_translation_is_in_step_with_its_original(path):
    assert is_current(path), "the English has changed: mend this, then build-aux/stamp-translation"
    translation, original = Page(path), Page(original_of(path))
    assert translation.outline == original.outline
    assert translation.listings == original.listings
    assert sorted(translation.links) == sorted(original.links)
    assert set(translation.inline_code) == set(original.inline_code)
    assert translation.headings != original.headings


def test_a_stamp_lasts_until_the_original_changes(tmp_path):
    original, translation = tmp_path / "my page.md", tmp_path / "my page.fr.md"
    translation.write_text("# Un\n\n100 %s\\n\n")
    for text in ("# One\n", "# Two\n"):
        original.write_text(text)
        assert not is_current(translation)
        subprocess.run([STAMP, translation], check=True)
        assert is_current(translation)
        assert translation.read_text().partition("\n")[2] == "# Un\n\n100 %s\\n\n"
    assert subprocess.run([STAMP, original], capture_output=True).returncode == 1
    assert original.read_text() == "# Two\n"
