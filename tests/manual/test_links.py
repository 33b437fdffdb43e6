"""Every link leads somewhere, and every page can be reached."""

import re
from xml.etree import ElementTree

import pytest

from support.pages import ALL_PAGES, DOCS, ORIGINALS, SOURCE, Page, short_name

MANUAL = sorted(path.name for path in ORIGINALS if path.parent == DOCS and path.name != "index.md")


def check_link(source, link):
    name, _, anchor = link.partition("#")
    target = (source.parent / name).resolve() if name else source
    assert target.exists(), link
    assert not anchor or Page(target).anchors.count(anchor) == 1, link
    return target


@pytest.mark.parametrize("path", ALL_PAGES, ids=short_name)
def test_links_and_anchors_resolve(path):
    page = Page(path)
    assert page.headings
    for link in page.links:
        if not link.startswith("https://"):
            target = check_link(path, link)
            # The window has the files of docs/ and no others.
            assert path.parent != DOCS or target.parent == DOCS, link


def test_the_contents_list_each_page_once():
    assert sorted(name for _, name in Page(DOCS / "index.md").listed_pages) == MANUAL


def test_the_readme_lists_each_page_once():
    readme = (SOURCE / "README.md").read_text()
    table = readme.partition("| Topic | Pages |")[2]
    assert sorted(re.findall(r"\]\(docs/(.*?)\)", table)) == MANUAL


def test_the_window_carries_every_file_and_shows_every_picture():
    listing = DOCS / "manual.gresource.xml"
    carried = sorted(file.text for file in ElementTree.parse(listing).iter("file"))
    assert carried == sorted(path.name for path in DOCS.iterdir() if path != listing)
    shown = {link for name in MANUAL for link in Page(DOCS / name).links}
    assert not {name for name in carried if name.endswith(".png")} - shown


def test_the_topics_of_f1_exist():
    code = "".join(path.read_text() for path in SOURCE.glob("gui/**/*.c"))
    topics = (SOURCE / "gui" / "app" / "help.c").read_text()
    types = set(re.findall(r'"(Opf\w+)"', topics))
    assert types and not types - set(re.findall(r"G_DEFINE_\w+\((\w+),", code))
    for link in re.findall(r'"([\w-]+\.md(?:#[^"]*)?)"', topics):
        check_link(DOCS / "index.md", link)
