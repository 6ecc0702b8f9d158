"""Partitions, tables of any role in parts, and the tables of data lakes."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import dataset
from reading import Read, files, lenient

from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.load import load
from graphreg_cli.options.inputs import Inputs

EDGES = {("007", "a/b c"): 1.5, ("a/b c", "7"): 2.0, ("7", "007"): 3.0, ("7", "a/b c"): 3.0}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("path.csv").write_text("a,b\nb,c\n")


def read(edges=None, **options):
    journal = lenient()
    return Read(load(Inputs(edges, **options), journal), journal)


def partition(table, keys, form="parquet"):
    dataset.write_dataset(table, "t", format=form, partitioning=keys, partitioning_flavor="hive")


def links(*names):
    return pa.table([*zip(*((*ends, w) for ends, w in EDGES.items()), strict=True)], names=names)


@pytest.mark.parametrize("form", ["parquet", "csv"])
@pytest.mark.parametrize("keys", [["source"], ["target"], ["weight"], ["target", "source"]])
@pytest.mark.parametrize("name", ["t", "t/**/part*"])
def test_a_partition_key_is_a_column(form, keys, name):
    partition(links("source", "target", "weight"), keys, form)
    got = read(name)
    assert (got.edges, got.codes) == (EDGES, [])


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_a_key_with_an_unfamiliar_name_is_the_end_that_is_lacking(form):
    partition(links("payer", "payee", "weight"), ["payer"], form)
    guessed, told = read("t"), read("t", source_column="payer")
    assert guessed.edges == told.edges == EDGES
    assert guessed.codes == told.codes == []
    assert read("t", target_column="payer").edges == {(v, u): w for (u, v), w in EDGES.items()}


def test_an_index_that_partitions_have_lost_is_named():
    frame = pd.DataFrame({"x": [0.5, 1.5, 4], "y": [1, 1, 2.5], "day": [2, 1, 2]})
    frame.to_parquet("f", partition_cols=["day"])
    with pytest.raises(InputError, match="index was not saved"):
        read(features="f")
    frame.reset_index().to_parquet("g", partition_cols=["day"])
    assert read(features="g").ids == ["1", "0", "2"]


@pytest.mark.parametrize("key", ["bucket=1", "day=2020-01-01", "source=web", "type=call"])
@pytest.mark.parametrize("header", ["", "from,to\n"])
def test_a_key_that_only_files_the_rows_changes_nothing(key, header):
    files({f"t/{key}/0.csv": f"{header}1,2\n2,3\n"})
    got = read("t")
    assert (got.edges, got.codes) == ({("1", "2"): 1, ("2", "3"): 1}, [])


def test_ids_that_look_like_fractions_do_not_make_a_key_an_end():
    files({"t/year=2007/0.csv": "0704.0001,0704.0002\n"})
    assert read("t").ids == ["0704.0001", "0704.0002"]


def test_a_null_key_is_missing():
    partition(pa.table({"node": [*"abc"], "label": ["01", None, "1"]}), ["label"])
    assert read("path.csv", labels="t").seeds == [("a", "01"), ("c", "1")]


def test_weights_that_only_later_parts_have_are_not_lost():
    files({"t/0": {"from": [1], "to": [2]}, "t/1": {"from": [2], "to": [3], "weight": [5]}})
    with pytest.raises(InputError, match="line 1 of t/0: the weight in column weight is missing"):
        read("t")
    assert len(read("t", unweighted=True).edges) == 2


def test_every_table_may_be_in_parts():
    files(
        {"l/0": "", "l/1": "node,label\na,x\n", "l/2": "c,y\n", "l/_SUCCESS": ""}
        | {"n/0": {"id": ["d"]}, "n/1": {"id": ["e"]}}
        | {"p/0": "class,share\nx,25%\n", "p/1": "class,share\ny,75%\n"}
    )
    got = read("path.csv", labels="l", truth="l/*", nodes="n", priors="p")
    assert (got.ids, got.seeds, got.codes) == ([*"abcde"], [("a", "x"), ("c", "y")], [])
    assert got.loaded.target.priors.tolist() == [0.25, 0.75]
    assert got.loaded.truth.ids.to_pylist() == ["a", "c"]
    files({"l/2": "node,label\nc,y\na,y\n"})
    with pytest.raises(InputError, match=r"line 3 of l/2: .* on line 2 of l/1"):
        read("path.csv", labels="l")


def test_features_in_parts_keep_their_index():
    frame = pd.DataFrame({"x": [0.5, 1.5, 4, 8], "y": [1, 1, 2, 2]})
    Path("f").mkdir()
    frame[:2].to_parquet("f/b")
    frame[2:][["y", "x"]].to_parquet("f/a")
    got = read(features="f")
    assert dict(zip(got.ids, got.loaded.dataset.attributes.points().tolist(), strict=True)) == {
        str(node): [y, x] for node, x, y in frame.itertuples()
    }


def test_no_output_replaces_a_part(graphreg):
    files({"l/0.csv": "a,x\n", "l/1.csv": "c,y\n"})
    run = graphreg("classify", "path.csv", "--labels", "l", "-o", "l/1.csv", status=2)
    assert "input" in run.stderr and Path("l/1.csv").read_text() == "c,y\n"
