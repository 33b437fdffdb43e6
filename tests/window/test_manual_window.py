"""F1, and the window that it opens."""

import re

import pytest

from support.eventful import eventful_capture
from support.pages import DOCS, Page
from support.programs import need
from support.window import Widget


def find_hidden(widget, role):
    """Yields all with that role, in sight or not."""
    if widget.role == role:
        yield widget
    elif widget.role != "list box":
        for child in widget.children(limit=1000):
            yield from find_hidden(child, role)


def follow(page, role, target):
    """Follows a link in a block with that role, as a screen reader does."""
    links = (block.accessible.follow("Hypertext.GetLink", "i", 0)
             for block in find_hidden(page, role)
             if block.accessible.call("Hypertext.GetNLinks") > 0)
    link = next(link for link in links if link.call("Hyperlink.GetURI", "i", 0).endswith(target))
    link.call("Action.DoAction", "i", 0)


class Manual(Widget):
    """The manual's window, once it has opened at the page with that title."""

    def __init__(self, window, title):
        frame = window.wait(lambda: next((w for w in window.children()[1:] if w.role == "frame" and
                                          w.has("active")), None), "the manual")
        super().__init__(window, frame.accessible)
        # GTK says that a viewport is not showing once it has scrolled, so find() would stop there.
        self.page = next(find_hidden(self, "document frame"))
        self.wait_for_page(title)

    def wait_for_page(self, title):
        self.window.wait(lambda: self.page.name == title, f"the page {title!r}")

    def wait_for_heading(self, text):
        """Waits until the heading is in sight and has the focus, so that it is read aloud."""
        self.window.wait(lambda: any(h.has("focused") for h in self.page.find_all(text, "heading")),
                         f"the heading {text!r}")

    def close(self, then):
        self.window.key("Escape")
        self.window.wait(lambda: then.has("active") and not self.has("showing"), "it to close")


def press_f1(window, title):
    window.key("F1")
    return Manual(window, title)


@pytest.fixture
def profile(tmp_path):
    (tmp_path / "stacks").write_text("main;work 300\nmain;rest 100\n")
    return tmp_path / "stacks"


def test_f1_opens_the_page_for_what_is_in_view(launch, profile):
    window = launch(profile)
    window.find(re.compile("^work"))
    press_f1(window, "Reading a flame graph").close(window.frame)

    window.page("Call Tree")
    manual = press_f1(window, "Tables, trees and callers")
    manual.wait_for_heading("Call Tree")
    manual.close(window.frame)

    window.find("Command", "text").fill("./no-such-program")
    window.key("Return")
    window.find("The recording could not start")
    press_f1(window, "Troubleshooting")


def test_f1_knows_the_pages_that_have_no_key(launch, tmp_path):
    (tmp_path / "c.opflame").write_bytes(eventful_capture())
    window = launch("c.opflame")
    window.find("Memory", "page tab")
    window.page("Stalls")
    window.key("ctrl+l")
    press_f1(window, "Stalls")


def test_the_manual_can_be_used_beside_a_modal_dialog(launch):
    window = launch()
    window.press("Main Menu")
    window.press(re.compile("^Events and Settings"))
    dialog = window.find(role="dialog")
    window.wait(lambda: dialog.has("active"), "the dialog to get the focus")
    manual = press_f1(window, "Events")
    manual.wait_for_heading("The dialog")
    manual.find("Counting", "list item").click()
    manual.wait_for_heading("Counting")
    manual.close(dialog)


def test_links_and_history_by_keyboard(launch):
    window = launch()
    window.press("Main Menu")
    window.press("Manual")
    manual = Manual(window, "Contents")
    manual.wait_for_heading("Contents")
    window.key("Tab", "Tab", "Return")
    manual.wait_for_heading("A first profile")
    window.wait(lambda: window.key("End") or manual.page.find_all("5. Compare"), "the end")

    window.key("alt+Left")
    manual.wait_for_heading("Contents")
    assert not manual.find("Back", "push button").has("sensitive")
    manual.find("Forward", "push button").click()
    manual.page.find("5. Compare", "heading")
    manual.page.wait_gone("A first profile", "heading")


def test_a_labs_guide_leads_to_the_manual(launch):
    need("make", "cc")
    window = launch()
    window.press("A Linear Search")
    follow(window.find("A Linear Search", "document frame"), "paragraph", "/flame-graphs.md")
    Manual(window, "Reading a flame graph")


def test_search(launch):
    window = launch()
    manual = press_f1(window, "A first profile")
    pages = manual.find("Pages of the manual")
    window.key("ctrl+f")
    window.type("POLL  opinion")
    window.wait(lambda: [row.name for row in pages.find_all(role="list item")] ==
                ["How far to trust a sample count"], "the one section with both words")
    window.key("Return")
    manual.page.find(re.compile("^Sampling is like an opinion poll"), "paragraph")

    manual.find("Search the manual", "text").fill("(<b>[\\")
    window.wait(lambda: not pages.find_all(role="list item"), "nothing to be found")
    window.key("Return", "Escape")
    window.wait(lambda: pages.find("Reading a flame graph", "list item").has("selected"),
                "the contents to come back")


@pytest.mark.slow
def test_every_page_is_shown_as_another_parser_reads_it(launch):
    window = launch()
    manual = press_f1(window, "A first profile")
    assert [label.text for label in find_hidden(manual.page, "label")].count("•") == 3
    assert "The window after a recording of the demo" in (
        image.name for image in find_hidden(manual.page, "image"))
    pages = manual.find("Pages of the manual")
    listed = Page(DOCS / "index.md").listed_pages
    assert [row.name for row in pages.children() if row.role == "list item"] == [
        "Contents", *(title for title, _ in listed)]

    for index, (_, name) in enumerate(listed, 1):
        page = Page(DOCS / name)
        pages.accessible.call("Selection.SelectChild", "i", index)
        manual.wait_for_page(page.headings[0])
        blocks = (row.children(1)[0] for row in manual.page.children())
        assert [block.text for block in blocks if block.role == "heading"] == page.headings
        if name == "user-guide.md":
            cells = find_hidden(manual.page, "table cell")
            assert sorted(cell.text for cell in cells) == sorted(page.cells)


def test_a_translation_is_shown_where_there_is_one(launch, speaking):
    def headings(name):
        return Page(DOCS / f"{name}.pl.md").headings

    window = launch(env=speaking("pl"))
    manual = press_f1(window, headings("first-profile")[0])
    titles = {name: title for title, name in Page(DOCS / "index.pl.md").listed_pages}
    manual.find(titles["other-profilers.md"], "list item").click()
    manual.wait_for_heading("From other profilers")

    manual.find(titles["troubleshooting.md"], "list item").click()
    manual.wait_for_heading(headings("troubleshooting")[0])
    follow(manual.page, "table cell", "flame-graphs.md#how-far-to-trust-a-sample-count")
    manual.wait_for_heading(headings("flame-graphs")[-1])
