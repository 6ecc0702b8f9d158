"""Of a Delta or Iceberg table, only the current files and columns are read."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from reading import Read, files

from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.load import load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.lakes import current_columns
from graphreg_cli.runtime.journal import Journal


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(edges=None, **options):
    journal = Journal()
    return Read(load(Inputs(edges, **options), journal), journal)


def delta(*commits):
    files({f"d/{name}.parquet": {"from": [name], "to": ["z"]} for name in ("old", "new", "a b")})
    for number, actions in enumerate(commits):
        files({f"d/_delta_log/{number:020}.json": "\n".join(map(json.dumps, actions))})


START = [{"metaData": {"partitionColumns": []}}, {"add": {"path": "old.parquet"}}]
OVERWRITE = [{"remove": {"path": "old.parquet"}}, {"add": {"path": "a%20b.parquet"}}]


@pytest.mark.parametrize("name", ["d", "d/*.parquet"])
def test_a_delta_table_is_its_current_files(name):
    delta(START, OVERWRITE)
    assert read(name).edges == {("a b", "z"): 1}


def test_a_delta_log_may_start_at_a_checkpoint():
    delta([], [{"add": {"path": "new.parquet"}}])
    Path(f"d/_delta_log/{0:020}.json").unlink()
    with pytest.raises(InputError, match=r"Delta table .* no start"):
        read("d")
    saved = {"metaData": [START[0]["metaData"], None], "add": [None, START[1]["add"]]}
    files({f"d/_delta_log/{0:020}.checkpoint.parquet": saved})
    assert read("d").edges == {("old", "z"): 1, ("new", "z"): 1}


@pytest.mark.parametrize(
    "action",
    [
        {"add": {"path": "old.parquet", "deletionVector": {"cardinality": 1}}},
        {"add": {"path": "gone.parquet"}},
        {"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}},
        {"metaData": {"partitionColumns": ["source"]}},
    ],
)
def test_a_delta_table_that_cannot_be_read_rightly_is_named(action):
    delta(START, [action])
    with pytest.raises(InputError, match="Delta table"):
        read("d")


def test_iceberg_is_read_only_while_all_its_files_are_current_and_hudi_never():
    snapshot = {"snapshot-id": 1, "summary": {"total-data-files": "1"}}
    table = {
        "format-version": 2,
        "last-updated-ms": 1,
        "current-snapshot-id": 1,
        "snapshots": [snapshot],
    }
    rows = {"from": [1], "to": [2]}
    files({"i/metadata/v1.metadata.json": json.dumps(table), "i/data/0.parquet": rows})
    assert read("i").edges == {("1", "2"): 1}
    files({"i/data/1.parquet": rows, "h/.hoodie/hoodie.properties": "", "h/0.parquet": rows})
    for name, kind in ("i/data", "Iceberg"), ("h", "Hudi"):
        with pytest.raises(InputError, match=f"{kind} table"):
            read(name)


def test_a_replaced_file_is_refused_when_the_shell_has_expanded_the_pattern():
    delta(START, OVERWRITE)
    with pytest.raises(InputError, match=r"old.parquet: .* Delta .* give the table's folder"):
        read(("d/a b.parquet", "d/old.parquet"))
    files({"d/seeds.csv": "a b,x\nz,y\n"})
    assert read("d/a b.parquet", labels="d/seeds.csv").edges == {("a b", "z"): 1}


def test_a_table_that_changes_between_two_reads():
    delta(START)
    assert read("d").edges == {("old", "z"): 1}
    delta(START, OVERWRITE)
    assert read("d").edges == {("a b", "z"): 1}


def test_the_columns_of_a_delta_table():
    schema = json.dumps({"fields": [{"name": "from"}, {"name": "day"}]})
    delta(START, [{"metaData": {"partitionColumns": [], "schemaString": schema}}])
    files({"plain.parquet": {"from": [1]}})
    assert current_columns("d/old.parquet") == ["from", "day"]
    assert current_columns("plain.parquet") is None


def iceberg(now, numbered):
    """Its one file was written when the columns were from, to and weight."""
    before = {1: "from", 2: "to", 3: "weight"}
    schemas = [
        {"schema-id": at, "fields": [{"id": n, "name": name} for n, name in names.items()]}
        for at, names in enumerate([before, now])
    ]
    table = {
        "format-version": 2,
        "last-updated-ms": 1,
        "current-snapshot-id": 1,
        "snapshots": [{"snapshot-id": 1, "summary": {"total-data-files": "1"}}],
        "current-schema-id": 1,
        "schemas": schemas,
    }
    fields = [
        pa.field(name, pa.int64(), metadata={"PARQUET:field_id": str(n)} if numbered else None)
        for n, name in before.items()
    ]
    rows = pa.table([[1], [2], [5]], schema=pa.schema(fields))
    files({"i/metadata/v1.metadata.json": json.dumps(table), "i/data/0.parquet": rows})
    return "i/data/0.parquet"


@pytest.mark.parametrize("numbered", [True, False])
def test_a_column_that_iceberg_dropped_is_not_current(numbered):
    path = iceberg({1: "from", 2: "to", 4: "note"}, numbered)
    assert current_columns(path) == ["from", "to", "note"]


@pytest.mark.parametrize(
    ("now", "numbered", "name"),
    [
        ({1: "from", 2: "to", 3: "cost"}, True, "weight"),
        ({1: "from", 2: "to", 3: "cost"}, False, "weight"),
        ({1: "to", 2: "from", 3: "weight"}, True, "from"),
        ({1: "from", 2: "to", 4: "weight"}, True, "weight"),
    ],
)
def test_a_column_that_iceberg_renamed_or_replaced_is_refused(now, numbered, name):
    with pytest.raises(InputError, match=f"Iceberg table .* column '{name}'"):
        current_columns(iceberg(now, numbered))
