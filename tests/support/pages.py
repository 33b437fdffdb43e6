"""Reads the project's Markdown, with a parser other than the window's."""

import re

from markdown_it import MarkdownIt

from support.programs import SOURCE

DOCS = SOURCE / "docs"
ALL_PAGES = sorted([*SOURCE.glob("*.md"), *DOCS.glob("*.md"), *SOURCE.glob("data/**/*.md")])
TRANSLATIONS = [path for path in ALL_PAGES if len(path.suffixes) > 1]
ORIGINALS = [path for path in ALL_PAGES if path not in TRANSLATIONS]


def short_name(path):
    return str(path.relative_to(SOURCE))


class Page:
    def __init__(self, path):
        self.blocks = MarkdownIt().enable("table").parse(path.read_text())
        self.spans = [span for block in self.blocks for span in block.children or ()]

    def _texts_after(self, kind):
        return ["".join(" " if span.type == "softbreak" else span.content for span in text.children)
                for start, text in zip(self.blocks, self.blocks[1:]) if start.type == kind]

    @property
    def headings(self):
        return self._texts_after("heading_open")

    @property
    def cells(self):
        return self._texts_after("td_open")

    @property
    def anchors(self):
        return [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in self.headings]

    @property
    def links(self):
        """Where its links and images lead."""
        return [span.attrs.get("href") or span.attrs["src"]
                for span in self.spans if span.type in ("link_open", "image")]

    @property
    def listings(self):
        return [block.content for block in self.blocks if block.type in ("fence", "code_block")]

    @property
    def inline_code(self):
        return [span.content for span in self.spans if span.type == "code_inline"]

    @property
    def outline(self):
        """The tags of its headings, list items, table rows and cells, in order."""
        kinds = ("heading_open", "list_item_open", "tr_open", "td_open")
        return [block.tag for block in self.blocks if block.type in kinds]

    @property
    def listed_pages(self):
        """The (title, file) of each table row that starts with a link."""
        cells = (self.blocks[i + 2].children for i, block in enumerate(self.blocks)
                 if block.type == "tr_open")
        return [(cell[1].content, cell[0].attrs["href"])
                for cell in cells if cell and cell[0].type == "link_open"]
