"""The lines that start with # or % at the top of a table: comments, its header, or rows."""

from collections.abc import Callable

from graphreg_cli.io.tables.delimited import Row, is_comment, split, usual
from graphreg_cli.io.tables.header import has_known_names, header_row, ids_recur, names_every_role
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.text import SPACES

Warn = Callable[[str, str], None]


def is_marked(line: str) -> bool:
    return line.lstrip(SPACES)[:1] in ("", "#", "%")


class MarkedLines:
    """Judges each such line by `sample`, the first lines that follow them."""

    def __init__(self, sample: list[str], delimiter: str, options: TableOptions) -> None:
        self.delimiter, self.options = delimiter, options
        self.rows = rows = split(sample, delimiter)
        self.width = usual(map(len, rows))
        self.header_follows = not is_marked(sample[0]) and header_row(rows, options) is not None
        self.ids_are_marked = any(is_marked(cell) for row in rows for cell in row if cell)
        self.ids_are_numbers = all(is_number(cell) for row in rows for cell in row[:2])

    def without_comments(self, lines: list[str], warn: Warn) -> list[str]:
        """Comments are blanked, and a header loses its mark. All above a header is a comment."""
        may_be_rows = self.ids_are_marked or not self.ids_are_numbers
        kept = [""] * len(lines)
        for at, line in reversed(list(enumerate(lines))):
            if self._is_header(line):
                kept[at] = _unmarked(line)
                break
            if self.header_follows or not self._is_shaped_like_a_row(line):
                continue
            if may_be_rows or self.options.header is False:
                kept[at] = line
            elif is_number(self._cells(line)[-1]):
                message = f"line {at + 1} looks like a row, but was skipped as a comment"
                warn("doubtful-comment", f"{message}; {self.options.no_header_flag} reads it")
        return kept

    def _is_header(self, line: str) -> bool:
        options, rows, names = self.options, self.rows, self._cells(_unmarked(line))
        if options.header is False or not _unmarked(line) or len(names) != self.width:
            return False
        if self.header_follows and has_known_names(rows[0], rows[1:], options):
            return False
        if options.header and self.ids_are_numbers and self._is_shaped_like_a_row(line):
            return True
        if self.header_follows or self._holds_marked_ids(self._cells(line), names):
            return False
        return has_known_names(names, rows, options)

    def _holds_marked_ids(self, cells: Row, names: Row) -> bool:
        """Whether the mark belongs to an id, as in `#source,#target`."""
        like_ids = ids_recur(cells, self.rows) or not names_every_role(names, self.options)
        return (self.ids_are_marked and like_ids) or any(is_marked(c) for c in cells[1:] if c)

    def _is_shaped_like_a_row(self, line: str) -> bool:
        return len(self._cells(line)) == self.width and not is_comment(line)

    def _cells(self, line: str) -> Row:
        return split([line], self.delimiter)[0]


def _unmarked(line: str) -> str:
    return line.lstrip("#%" + SPACES)
