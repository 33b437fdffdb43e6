"""Reads an HTML report strictly: an element that is left open, or closed out of turn, fails."""

from html.parser import HTMLParser
from xml.etree import ElementTree


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder, self.open = ElementTree.TreeBuilder(), []

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        self.open.append(tag)
        if tag == "meta":
            self.handle_endtag(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.builder.end(tag)

    def handle_data(self, data):
        if self.open:
            self.builder.data(data)


def text_of(element):
    return "".join(element.itertext())


class Report:
    def __init__(self, html):
        parser = _Parser()
        parser.feed(html)
        assert not parser.open
        self.root = parser.builder.close()

    @property
    def sections(self):
        return [section.get("id") for section in self.root.iter("section")]

    def find_all(self, path, section=None):
        return self.root.findall(f".//*[@id='{section}']//{path}" if section else f".//{path}")

    def texts(self, path, section=None):
        return [text_of(element) for element in self.find_all(path, section)]

    def rows(self, section, kind=None):
        """The cells' texts in each row of a section's tables, or in each row of one class."""
        path = f"tr[@class='{kind}']" if kind else "tr"
        return [[text_of(cell) for cell in row] for row in self.find_all(path, section)]
