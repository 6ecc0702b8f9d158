"""Reports made in this process, and read back as a person would read them."""

import re
from html.parser import HTMLParser

from graphs import classify, run_job

from graphreg_cli.io.reading import Reading
from graphreg_cli.report.page import Origin, page

ORIGIN = Origin(
    "graphreg", [Reading(role="edges", path="edges.tsv", checksum="sha256:0", format="text")], []
)
SECTIONS = [
    "trust", "classes", "picture", "links", "confusion", "confidence", "solver", "doubtful",
    "command",
]  # fmt: skip


def result_of(graph, seeds, method="smooth2", **keywords):
    return run_job(classify, graph, seeds, method=method, **keywords)


def page_of(*arguments, **options):
    return Page(page(result_of(*arguments, **options), ORIGIN))


class Page(HTMLParser):
    """Text, table rows and images, each by the id of its section."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags = html, set()
        self._text, self._rows, self.images = {}, {}, {}
        self._section, self._in_cell = "header", False
        self.feed(html[html.index("<main>") :])

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "section":
            self._section = dict(attributes)["id"]
        elif tag == "img":
            self.images.setdefault(self._section, []).append(dict(attributes)["src"])
        elif tag == "tr":
            self._rows.setdefault(self._section, []).append([])
        elif tag in ("td", "th"):
            self._rows[self._section][-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self._text[self._section] = self._text.get(self._section, "") + data
        if self._in_cell:
            self._rows[self._section][-1][-1] += data

    @property
    def sections(self):
        return list(self._text)[1:]

    def text(self, section):
        return " ".join(self._text[section].split())

    def rows(self, section):
        return [[" ".join(cell.split()) for cell in row] for row in self._rows.get(section, [])]

    def matrix(self, section):
        """The cells that are not empty, by the names of their row and column."""
        _, columns, *rows = self.rows(section)
        return {
            (name, column): cell
            for name, *cells in rows
            if len(cells) == len(columns)
            for column, cell in zip(columns, cells, strict=True)
            if cell
        }

    @property
    def tested_and_right(self):
        found = re.search(r"Tested on ([\d,]+) .* got ([\d,]+) right", self.text("trust"))
        return tuple(int(number.replace(",", "")) for number in found.groups())
