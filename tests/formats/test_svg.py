"""The flame graph in a real browser."""

import pytest

from formats.browser import browse
from formats.views import write
from support.programs import cli, need

STACKS = """main;parse;ns::Lexer<char>::next(int) const 30
main;parse;parse 10
main;print;<b>&"bold"</b> 55
main;exit 5
"""
FRAMES = """Array.from(document.querySelectorAll("#frames g"), (group) => ({
  ...group.querySelector("rect").getBoundingClientRect().toJSON(),
  tip: group.querySelector("title").textContent, label: group.querySelector("text").textContent,
  labelWidth: group.querySelector("text").getBoundingClientRect().width,
  fill: getComputedStyle(group.querySelector("rect")).fill}))"""
CONTROL = 2


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need("chromium")
    with browse(tmp_path_factory.mktemp("chromium")) as page:
        yield page


@pytest.fixture
def page(browser, tmp_path):
    cli("export", write(tmp_path, STACKS), "-o", tmp_path / "graph.svg")
    browser.open(tmp_path / "graph.svg")
    yield browser
    assert not browser.seen("Runtime.exceptionThrown")


def frames(page):
    """The visible frames by name; of two with one name, the outer."""
    return {frame["tip"].split("\n")[0]: frame for frame in reversed(page.value(FRAMES))
            if frame["width"] > 0}


def text_of(page, name):
    return page.value(f"document.getElementById('{name}').textContent")


def test_it_stands_alone_and_has_the_profiles_figures(page):
    shown = frames(page)
    assert len(page.seen("Network.requestWillBeSent")) == 1
    assert shown["parse"]["width"] / shown["main"]["width"] == pytest.approx(0.4, abs=0.002)
    assert shown["parse"]["y"] < shown["main"]["y"]
    assert "40 (40.0%)" in shown["parse"]["tip"] and "100" in text_of(page, "summary")
    assert shown['<b>&"bold"</b>']["label"] == '<b>&"bold"</b>'
    assert all(frame["labelWidth"] <= frame["width"] for frame in shown.values())


def test_a_click_zooms_and_escape_or_the_button_goes_back(page):
    before = frames(page)
    page.click(before["parse"])
    zoomed = frames(page)
    assert zoomed["parse"]["width"] == pytest.approx(before["main"]["width"], abs=1)
    assert "print" not in zoomed and "parse" in text_of(page, "details")
    page.click(zoomed["ns::Lexer<char>::next(int) const"])
    page.press("Escape")
    assert frames(page) == zoomed
    page.click(page.value("document.getElementById('reset').getBoundingClientRect().toJSON()"))
    assert frames(page) == before


@pytest.mark.parametrize("typed, share, hit", [
    ("PARSE", "40%", "parse"), ("^(exit|print)$", "60%", "exit"),
    ("next(int", "30%", "ns::Lexer<char>::next(int) const")])
def test_search_marks_frames_and_counts_each_sample_once(page, typed, share, hit):
    before = frames(page)
    page.press("f", CONTROL)
    page.call("Input.insertText", text=typed)
    after = frames(page)
    assert share in text_of(page, "matched")
    assert after[hit]["fill"] != before[hit]["fill"] and after["main"] == before["main"]
    page.press("Escape")
    assert frames(page) == before


def test_the_inverted_icicle_has_the_leaves_at_the_top(browser, tmp_path):
    cli("export", write(tmp_path, STACKS), "--inverted", "--icicle", "-o", tmp_path / "graph.svg")
    browser.open(tmp_path / "graph.svg")
    assert frames(browser)["exit"]["y"] < frames(browser)["print"]["y"]


@pytest.mark.parametrize("options, rise", [([], -1), (["--icicle"], 1)])
def test_start_up_is_folded_until_it_is_clicked(browser, tmp_path, options, rise):
    def rows():
        shown = frames(browser)
        return {name: round(rise * (frame["y"] - shown["all"]["y"]) / 18)
                for name, frame in shown.items()}

    stacks = "clone3;start_thread;serve;read 6\nclone3;start_thread 1\nidle 3\n"
    cli("export", write(tmp_path, stacks), *options, "-o", tmp_path / "graph.svg")
    browser.open(tmp_path / "graph.svg")
    fold = "start-up · 2 frames"
    assert rows() == {"all": 0, fold: 1, "idle": 1, "serve": 2, "read": 3}
    plain = frames(browser)[fold]["fill"]
    browser.press("f", CONTROL)
    browser.call("Input.insertText", text="start_thread")
    assert frames(browser)[fold]["fill"] != plain and "70%" in text_of(browser, "matched")

    browser.click(frames(browser)[fold])
    assert rows() == {"all": 0, "clone3": 1, "idle": 1, "start_thread": 2, "serve": 3, "read": 4}
    assert not browser.seen("Runtime.exceptionThrown")


def test_the_report_s_folds_open_without_a_script(browser, tmp_path):
    def boxes():
        return {frame["tip"].split("\n")[0]: frame["y"]
                for frame in browser.value(FRAMES.replace("#frames", ".flame")) if frame["width"]}

    cli("export", write(tmp_path, "clone3;start_thread;serve 6\n"), "-o", tmp_path / "run.html")
    browser.open(tmp_path / "run.html")
    assert sorted(boxes(), key=boxes().get) == ["serve", "start-up · 2 frames", "all"]
    summary = "document.querySelector('summary').getBoundingClientRect().toJSON()"
    browser.click(browser.value(summary))
    assert sorted(boxes(), key=boxes().get) == ["serve", "start_thread", "clone3", "all"]
    assert boxes()["serve"] >= browser.value(summary)["bottom"] - 1


def test_a_difference_is_drawn_in_red_and_blue(browser, tmp_path):
    before = write(tmp_path, "main;grew 1000\nmain;shrank 9000\n", "before")
    after = write(tmp_path, "main;grew 8000\nmain;shrank 2000\n", "after")
    browser.open(write(tmp_path, cli("diff", before, after, "--format", "svg").stdout, "diff.svg"))
    shown = frames(browser)
    colours = {name: [int(part) for part in shown[name]["fill"][4:-1].split(",")] for name in shown}
    assert colours["grew"][0] > colours["grew"][2] and colours["shrank"][0] < colours["shrank"][2]
    assert "1.00 k before, 8.00 k after" in shown["grew"]["tip"]


def test_a_tall_graph_opens_at_its_root_with_the_search_in_view(browser, tmp_path):
    tall = write(tmp_path, ";".join(f"f{i}" for i in range(200)) + " 1\n")
    cli("export", tall, "-o", tmp_path / "graph.svg")
    browser.open(tmp_path / "graph.svg")
    browser.value("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))")
    height = browser.value("innerHeight")
    assert 0 < frames(browser)["f0"]["y"] < height
    assert 0 < browser.value("document.getElementById('search').getBoundingClientRect().y") < height
