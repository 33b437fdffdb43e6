"""Profiles hold codes, and each code that the engine uses has a wording that fits its arguments."""

import re

from support.programs import SOURCE

ENGINE = SOURCE / "engine"
STRING = r'"(?:[^"\\]|\\.)*"'
CALL = re.compile(r"\b(?:OPF_MESSAGE|opf_message_new|opf_builder_warn|opf_control_notice|"
                  rf"opf_fail_for\w*)\(((?:{STRING}|[^;\"])*);")
USE = re.compile(r'"([a-z][a-z0-9/-]*)((?: \{?%\w+\}?)*)"')


def read_wordings():
    """How many arguments each code's wording takes."""
    text = "".join((ENGINE / name).read_text()
                   for name in ("base/reasons.c", "present/messages/wordings.c"))
    rows = re.findall(rf'\{{"([^"]+)",\s*(?:/\*.*?\*/\s*)?(?:NP?_\()?((?:{STRING}\s*)+)', text)
    assert len(rows) == len(dict(rows))
    return {code: wording.replace("%%", "").count("%") for code, wording in rows}


def test_each_code_has_a_wording_for_its_arguments():
    wordings = {**read_wordings(), "errno": 1}
    uses = {(code, arguments.count("%")) for path in ENGINE.rglob("*.c")
            for call in CALL.findall(path.read_text()) for code, arguments in USE.findall(call)}
    assert len(uses) > 80
    assert {(code, count) for code, count in uses if wordings.get(code) != count} == set()


def test_no_code_is_passed_as_an_argument():
    assert [call for path in ENGINE.rglob("*.c") for call in CALL.findall(path.read_text())
            if re.match(r'[^"]*"%', call)] == []


def test_each_ratio_has_a_title():
    def keys(name):
        return set(re.findall(r'^    \{"([a-z0-9-]+)",', (ENGINE / name).read_text(), re.M))

    rates = re.findall(r'OPF_SIMULATED "([a-z0-9-]+-rate)"',
                       (ENGINE / "events/simulated.c").read_text())
    simulated = {f"simulated-{rate}" for rate in rates}
    assert keys("events/metrics.c") | simulated == keys("present/messages/counter-text.c") != set()
