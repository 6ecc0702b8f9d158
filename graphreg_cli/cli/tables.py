"""Plain aligned tables, which read the same on a terminal, in a pipe and in an email."""

from collections.abc import Iterable, Sequence

from graphreg_cli.errors import clipped, escaped

LONGEST_CELL = 40


def aligned(rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """The first `left` columns are set flush left, and the rest flush right."""
    from rich.cells import cell_len

    cells = [[clipped(escaped(str(cell)), LONGEST_CELL) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < left else space + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells)


def first_few(items: Sequence[str], most: int = 20) -> str:
    """The items with commas between them, and an ellipsis in place of the rest."""
    return ", ".join(clipped(item, 60) for item in items[:most]) + ", …" * (len(items) > most)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
