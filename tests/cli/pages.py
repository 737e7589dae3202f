"""A reader for the report."""

from html.parser import HTMLParser
from pathlib import Path


class Page(HTMLParser):
    """`tables` has a list for each id or class, of rows of cells. Headers are rows too."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts, self.tables = set(), [], [], {}
        self._rows = self._cell_start = None
        self.feed(Path(path).read_text(encoding="utf-8"))
        self.text = self._since(0)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        if tag == "table":
            self._rows = self.tables.setdefault(attributes[0][1] if attributes else None, [])
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("th", "td"):
            self._cell_start = len(self.texts)

    def handle_endtag(self, tag):
        if tag in ("th", "td"):
            self._rows[-1].append(self._since(self._cell_start))

    def handle_data(self, data):
        self.texts.append(data)

    def _since(self, start):
        return " ".join("".join(self.texts[start:]).split())
