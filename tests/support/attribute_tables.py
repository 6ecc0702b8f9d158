"""A table with every kind of column, written in each format and read beside a graph."""

import csv
import datetime
import io
import json
import uuid

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from reading import lenient

from graphreg_cli.api.arguments import as_options
from graphreg_cli.io.objects import Spelling
from graphreg_cli.io.readers.load import load
from graphreg_cli.options.inputs import Inputs

SIZE = 30
IDS = [f"n{row}" for row in range(SIZE)]
RING = "source,target\n" + "".join(f"{IDS[row - 1]},{IDS[row]}\n" for row in range(SIZE))
SEEDS = "node,label\nn0,p\nn1,q\nn2,p\n"
DAY = datetime.date(2024, 2, 20)
COLUMNS = {
    "id": IDS,
    "amount": [None if row == 3 else 1000.25 * row - 7 for row in range(SIZE)],
    "open": [None if row == 4 else row % 3 == 0 for row in range(SIZE)],
    "since": [None if row == 5 else DAY + datetime.timedelta(row) for row in range(SIZE)],
    "region": [["EU", "NA", "New York", None][row % 4] for row in range(SIZE)],
    "note": [f'order {row} was late, and "nobody" called' for row in range(SIZE)],
    "token": [str(uuid.UUID(int=row * 10**30)) for row in range(SIZE)],
    "row": [*range(1, SIZE + 1)],
    "version": [2] * SIZE,
    "spare": [None] * SIZE,
}


def as_csv(columns, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([[*columns], *zip(*columns.values(), strict=True)])
    return text.getvalue()


def as_european_csv(columns):
    def spelt(value):
        if isinstance(value, float):
            return f"{value:,} €".translate(str.maketrans(",.", ".,"))
        return f"{value:%d.%m.%Y}" if isinstance(value, datetime.date) else value

    return as_csv({name: [*map(spelt, cells)] for name, cells in columns.items()}, delimiter=";")


def as_json_lines(columns):
    rows = (zip(columns, row, strict=True) for row in zip(*columns.values(), strict=True))
    return "".join(json.dumps(dict(row), default=str) + "\n" for row in rows)


def as_parquet(columns):
    pq.write_table(pa.table(columns), packed := io.BytesIO())
    return packed.getvalue()


def as_workbook(columns):
    book = openpyxl.Workbook()
    for row in [[*columns], *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def as_array(points):
    np.save(packed := io.BytesIO(), points)
    return packed.getvalue()


class Read:
    def __init__(self, folder, features, edges=RING, **options):
        """Text and bytes become files, and anything else is passed as it is."""
        files = {"features": features, "edges": edges}
        files |= {role: options.get(role) for role in ("labels", "ids")}
        for role, content in files.items():
            options[role] = content
            if isinstance(content, str | bytes):
                options[role] = folder / role
                options[role].write_bytes(content.encode() if isinstance(content, str) else content)
        journal = lenient()
        self.loaded = load(Inputs(**as_options(options, *map(Spelling, "ic"))), journal)
        self.codes = [warning.code for warning in journal.warnings]
        self.said = " ".join(warning.message for warning in journal.warnings)
        self.reading = next(r for r in self.loaded.readings if r.role == "features")
        self.kinds = {column.name: column.kind for column in self.reading.attributes}
        attributes, nodes = self.loaded.dataset.attributes, self.loaded.dataset.graph.ids
        self.ids = nodes.take(attributes.nodes).to_pylist()
        self.values = {column.name: column.values for column in attributes.columns}


def one_column(folder, cells, name="x", **options):
    cells = [cells[row % len(cells)] for row in range(SIZE)]
    return Read(folder, as_csv({"id": IDS, name: cells, "y": [0.5, 2] * 15}), **options)
