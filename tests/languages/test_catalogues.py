"""The catalogues are whole and sound, and the checks of them can fail."""

import collections
import itertools
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from support.languages import LOCALES, read_catalogue, translations
from support.programs import BUILD, SOURCE, WINDOW

APP_ID = "org.opflame.Opflame"
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
MNEMONIC = re.compile(r"_(\w)")
# What a translation must repeat exactly.
KEPT = {
    "markup": r"</?[a-z]+\b[^<>]*>|&#?\w+;",
    "options": r"(?<![\w-])--[a-z][a-z-]*[a-z]",
    "line ends": r"\n",
    "outer spaces": r"^ +| +$",
}

each_language = pytest.mark.parametrize("language", LOCALES)


def catalogue(language):
    return read_catalogue(SOURCE / "po" / f"{language}.po")


def is_label(english):
    """Whether its underscore marks a mnemonic, and is not part of a name such as CAP_PERFMON."""
    return english.count("_") == 1 and not re.search(r"[A-Z]_[A-Z]|[=/]", english) and (
        len(english) < 40)


def faults(message):
    """What msgfmt does not look for."""
    english, comments = message["msgid"], message["comments"]
    kept = dict(KEPT)
    if "c-format" not in comments and "g_date_time_format" not in comments:
        kept["placeholders"] = r"%[a-z]\b|\{\w+\}"
    for key, wording in message.items():
        if key.startswith("msgstr") and wording:
            yield from (what for what, pattern in kept.items()
                        if sorted(re.findall(pattern, wording)) !=
                        sorted(re.findall(pattern, english)))
            if is_label(english) and len(MNEMONIC.findall(wording)) != 1:
                yield "mnemonic"


@pytest.mark.parametrize("english, wording, fault", [
    ("<b>Hot</b> line", "<b>Ligne chaude", "markup"),
    ("Use --assembly", "Utilisez --assembleur", "options"),
    ("%f is the file", "%d est le fichier", "placeholders"),
    ("_Save", "Sauvegarder", "mnemonic"),
    ("Cannot add: ", "Impossible :", "outer spaces"),
])
def test_a_broken_translation_is_noticed(english, wording, fault):
    assert list(faults({"comments": "", "msgid": english, "msgstr": wording})) == [fault]


@each_language
def test_translations_keep_markup_options_and_mnemonics(language):
    assert [(message["msgid"], fault) for message in catalogue(language)
            for fault in faults(message)] == []


def label_groups():
    """The labels that can show together: those of one menu, or the others of one file."""
    def walk(element, group):
        if element.tag in ("menu", "submenu") or "Popover" in element.get("class", ""):
            inner = element
        else:
            inner = group
        for child in element:
            if child.get("translatable") and is_label(child.text):
                # A submenu's own label stands in its parent.
                groups[group if element.tag == "submenu" else inner].add(child.text)
            walk(child, inner)

    groups = collections.defaultdict(set)
    for path in (SOURCE / "gui").rglob("*.ui"):
        walk(ElementTree.parse(path).getroot(), path)
    for path in (SOURCE / "gui").rglob("*.c"):
        groups[path] = set(filter(is_label, re.findall(r'\bN?_\("([^"]*)"\)', path.read_text())))
    return groups.values()


@each_language
def test_labels_that_show_together_have_different_mnemonics(language):
    def clash(*labels):
        return len({MNEMONIC.search(label)[1].lower() for label in labels}) == 1

    pairs = [pair for group in label_groups() for pair in itertools.combinations(group, 2)
             if not clash(*pair)]
    translated = [tuple(map(translations(language).gettext, pair)) for pair in pairs]
    assert len(pairs) > 100
    assert [pair for pair in translated if clash(*pair)] == []


def test_every_comment_for_translators_reaches_them():
    """xgettext drops one that does not end on the line before a message, or on its own."""
    sources = {path: path.read_text() for folder in ("engine", "gui")
               for path in (SOURCE / folder).rglob("*.[ch]")}
    sources = {path: text for path, text in sources.items() if "Translators:" in text}
    template = subprocess.run(
        ["xgettext", "--output=-", "--from-code=UTF-8", "--add-comments=Translators", "--no-wrap",
         "-k_", "-kN_", "-kC_:1c,2", "-kNC_:1c,2", "-kNP_:1,2", *sources],
        check=True, capture_output=True, encoding="utf-8").stdout
    comments = [(path.name, comment) for path, text in sources.items()
                for comment in re.findall(r"Translators:.*?(?= \*/|$)", text, re.MULTILINE)]
    assert len(comments) > 50
    assert [each for each in comments if f"#. {each[1]}\n" not in template] == []


def test_the_tests_know_every_shipped_language():
    assert (SOURCE / "po" / "LINGUAS").read_text().split() == list(LOCALES)


@each_language
def test_a_catalogue_says_that_a_model_made_it_and_has_no_line_numbers(language):
    text = (SOURCE / "po" / f"{language}.po").read_text(encoding="utf-8")
    assert "model-translated" in text.split("\n\n")[0].lower()
    assert "\n#: " not in text
    assert translations(language).gettext("translator-credits") != "translator-credits"


@each_language
def test_the_polkit_messages_are_translated(language):
    policy = ElementTree.parse(BUILD / "data" / "polkit" / f"{APP_ID}.policy")
    for action, tag in itertools.product(policy.iter("action"), ("description", "message")):
        texts = {element.get(LANG): element.text for element in action.iter(tag)}
        assert texts[language] == translations(language).gettext(texts[None]) != texts[None]


@pytest.mark.skipif(not WINDOW.exists(), reason="the window was not built")
@each_language
def test_the_files_for_the_desktop_are_translated(language):
    summary = translations(language).gettext("Find out where a program spends its time")
    assert f"Comment[{language}]={summary}" in (BUILD / "data" / f"{APP_ID}.desktop").read_text()
    for name in (f"{APP_ID}.metainfo.xml", f"{APP_ID}.xml"):
        assert any(element.get(LANG) == language
                   for element in ElementTree.parse(BUILD / "data" / name).iter())


GOOD = r'''msgid ""
msgstr ""
"Project-Id-Version: opflame\n"
"PO-Revision-Date: 2026-01-01 00:00+0000\n"
"Last-Translator: none\n"
"Language-Team: none\n"
"Language: fr\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: nplurals=2; plural=(n > 1);\n"

#, c-format
msgid "%u run of %s"
msgid_plural "%u runs of %s"
msgstr[0] "%u exécution de %s"
msgstr[1] "%u exécutions de %s"

msgid "Stop"
msgstr "Arrêter"
'''


@pytest.fixture
def project(tmp_path):
    """A project of two messages, with the real scripts."""
    shutil.copytree(SOURCE / "build-aux", tmp_path / "build-aux")
    for name, text in {
        "engine/a.c": 'ngettext("%u run of %s", "%u runs of %s", n);',
        "gui/b.ui": '<interface><object class="GtkButton"><property name="label" '
                    'translatable="yes">Stop</property></object></interface>',
        "data/empty": "",
        "po/POTFILES": "engine/a.c\ngui/b.ui\n",
        "po/LINGUAS": "fr\n",
        "po/fr.po": GOOD,
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def run_script(project, action):
    return subprocess.run([project / "build-aux" / "translations", action], capture_output=True,
                          text=True)


@pytest.mark.parametrize("name, text, complaint", [
    ("engine/new.c", '_("New");', "+engine/new.c"),
    ("engine/a.c", '_("New");', "not defined"),
    ("po/fr.po", GOOD.replace('"%u exécutions de %s"', '"%s exécutions de %u"'), "format spec"),
    ("po/fr.po", GOOD.replace("#, c-format\n", "").replace('s de %s"', 's de %n"'), "reviewed"),
    ("po/fr.po", GOOD.replace('msgid "Stop"', '#, fuzzy\nmsgid "Stop"'), "reviewed"),
    ("po/fr.po", GOOD.replace("Arrêter", ""), "untranslated"),
    ("po/fr.po", GOOD.replace("%u exécutions de %s", ""), "format spec"),
], ids=["unlisted", "new", "format", "unflagged format", "fuzzy", "empty", "empty plural"])
def test_the_check_fails_on(project, name, text, complaint):
    assert run_script(project, "check").returncode == 0
    (project / name).write_text(text, encoding="utf-8")
    result = run_script(project, "check")
    assert result.returncode == 1 and complaint in result.stdout + result.stderr


def test_moving_code_changes_no_catalogue(project):
    run_script(project, "merge").check_returncode()
    before = (project / "po" / "fr.po").read_bytes()
    source = project / "engine" / "a.c"
    source.write_text("\n\n" + source.read_text())
    run_script(project, "merge").check_returncode()
    assert (project / "po" / "fr.po").read_bytes() == before and "Arrêter".encode() in before
