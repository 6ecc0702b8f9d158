"""JSON Lines, read and written wherever a table is."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import Read, lenient

from graphreg_cli.errors import InputError, UsageError
from graphreg_cli.io import source
from graphreg_cli.io.readers import spans
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edge_tables import EdgeTable
from graphreg_cli.io.readers.events import Clock
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.load import load
from graphreg_cli.io.tables import json_lines
from graphreg_cli.io.typed import spelt_column
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.table import TableOutput, named_format
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

WORDS = st.text(st.sampled_from('ab ,:"\\{}\t\n.0é\u2028😀'), max_size=6)
NUMBERS = st.sampled_from(["7", "7.0", "1.50", "-0", "1e3", "12345678901234567890123", "0.00"])
VALUES = st.one_of(WORDS.map(json.dumps), NUMBERS, st.sampled_from(["null", "true", '"null"']))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, *rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def read(edges=None, **options):
    journal = lenient()
    return Read(load(Inputs(edges, **options), journal), journal)


@given(
    st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=5),
    st.sampled_from(['{"a":%s,"b":%s}\n', '{ "a": %s, "b": %s }\r\n']),
)
def test_the_quick_reader_agrees_with_the_json_module(rows, line):
    block = "".join(line % row for row in rows).encode()
    quick, (slow, lines) = (
        json_lines._uniform(block, len(rows)),
        json_lines._line_by_line(block, {}, 0),
    )
    for name, column in quick[0].items() if quick else ():
        pairs = zip(spelt_column(pa.chunked_array([column])), slow[name], strict=True)
        for one, other in ((a.as_py(), b.as_py()) for a, b in pairs):
            assert one == other or (column.type != pa.string() and float(one) == float(other))
        assert [*quick[1]] == [*lines]


@pytest.mark.parametrize("odd", ['{"a":01}', '{"a":"\t"}', '{"a":1}x', '{"a":"\\q"}', '{"a":1'])
def test_a_broken_line_among_regular_ones_is_named(odd):
    Path("e.jsonl").write_text('{"a":1}\n' * 3 + odd + "\n")
    with pytest.raises(InputError, match="line 4: this is not a JSON object"):
        read("e.jsonl")


def test_every_table_may_be_a_folder_of_parts():
    save("e/part-0.json", {"source": "007", "target": "NA", "weight": 2})
    save("e/part-1.json", {"weight": 3, "target": 7, "source": "NA"})
    save("e/part-2.json")
    save("l/a.jsonl", {"node": "007", "label": "x"}, {"node": 7, "label": "y"})
    save("l/b.jsonl", {"node": "NA"})
    save("f/a.jsonl", {"id": "007", "age": 1}, {"id": "NA", "age": 2})
    save("f/b.jsonl", {"id": "7"}, {"id": "new"})
    save("s/a.jsonl", {"node": "NA"})
    got = read("e", labels="l", features="f")
    assert got.edges == {("007", "NA"): 2, ("NA", "7"): 3}
    assert (got.ids, got.seeds) == (["007", "NA", "7", "new"], [("007", "x"), ("7", "y")])
    assert [node for node, _ in read("e", seeds="s").seeds] == ["NA"]
    save("f/c.jsonl", {"id": "z", "town": "Oslo"})
    columns = read("e", features="f").loaded.dataset.attributes.columns
    assert columns[1].values.to_pylist() == [None] * 4 + ["Oslo"]
    save("e/part-3.json", {"source": "a", "target": "b", "weight": 1}, {"source": "a"})
    assert "line 2 of e/part-3.json" in read("e").said


def test_one_row_needs_no_suffix_but_a_mapping_is_refused():
    save("e", {"source": "a", "target": "b"})
    save("s", {"account_id": "b"})
    assert [node for node, _ in read("e", seeds="s").seeds] == ["b"]
    save("e", {"a": "b", "c": "d"})
    with pytest.raises(InputError, match="looks like JSON"):
        read("e")


def test_a_list_of_objects_is_no_list_of_ids():
    people = [{"name": "X Y", "email": "b"}]
    save("e.jsonl", {"from": "a", "to": ["b"]}, {"from": "c", "to": people})
    with pytest.raises(InputError, match="line 2: the list under 'to' holds objects"):
        read("e.jsonl")
    save("e.jsonl", {"from": "a", "to": ["b"], "seen_by": people})
    assert read("e.jsonl").edges == {("a", "b"): 1}


def test_a_shard_can_be_read_in_spans(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 200)
    ids = [f"é{n}" for n in range(50)]
    save("e/a.jsonl", *({"source": node, "target": "hub"} for node in ids))
    options = ColumnOptions(Inputs("e"))
    reader = EdgeTable(*options.inputs.relations, options, Clock(options.inputs))
    plan, found = spans.plan_shards(reader, Clues(), Journal()), []
    with source.open_file("e/a.jsonl") as shard:
        pieces = [*spans.cut(plan.parts, shard)]
    for span in pieces:
        for links in spans.read_span(plan, span, Journal())[0].values():
            found += links.edges.sources.to_pylist()
    assert len(pieces) > 5 and found == ids


def test_what_is_written_is_json_with_the_same_values():
    ids = ["007", 'a"b\\', "x\ny\x1b\u2028", "é😀", "=1"]
    rows = [{"node": node, 'a "b"': None, "rank": 1, "score": 1e-300} for node in ids]
    rows[0] |= {'a "b"': "NA", "rank": None, "score": None}
    table = pa.Table.from_pylist([row | {'a "b"': row['a "b"'] or ""} for row in rows])
    TableOutput(destination := Destination("o.jsonl"), escape_formulas=True).write(table)
    destination.publish()
    assert [*map(json.loads, Path("o.jsonl").read_text("utf-8").splitlines())] == rows


def test_stdout_and_a_folder_get_it_too(graphreg):
    save("e.jsonl", {"source": "a", "target": "b"}, {"source": "c", "target": "007"})
    job = "classify", "e.jsonl", "--labels", "-", "--method", "smooth2", "--strict"
    seeds = '{"node":"a","label":"x"}\n{"node":"c","label":"y"}\n'
    printed = graphreg(*job, "--output-format", "jsonl", stdin=seeds).stdout
    labels = {row["node"]: row["label"] for row in map(json.loads, printed.splitlines())}
    assert labels == {"a": "x", "b": "x", "c": "y", "007": "y"}
    graphreg(*job, "-o", "out.jsonl/", stdin=seeds)
    assert Path("out.jsonl/part-00000.jsonl").read_text() == printed


def test_a_name_and_a_format_may_not_disagree():
    assert named_format("o.json", "jsonl") == named_format("o.NDJSON.gz") == "jsonl"
    with pytest.raises(UsageError, match="contradict"):
        named_format("o.csv", "jsonl")
