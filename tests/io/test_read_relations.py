"""Several files of edges, --relation-column, --via and --signed, as users' files have them."""

import gzip
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from reading import Read, lenient

from graphreg_cli.errors import InputError, UsageError
from graphreg_cli.io.readers.load import load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.relations import relation_names

PAY = "payer,payee\n1,2\n2,3\n"
LOGINS = "account_id,device_id\n1,2\n3,2\n"
PAID = {("1", "2"): 1, ("2", "3"): 1}
LOGGED = {("device_id:2", "1"): 1, ("device_id:2", "3"): 1}


class Related(Read):
    @property
    def relations(self):
        """Each one's weights by (source, target). An undirected edge is there once."""
        ids, found = self.ids, {}
        for name, relation in self.loaded.dataset.relations.items():
            assert relation.ids.to_pylist() == ids
            w = relation.weights.tocoo()
            assert relation.directed or not (w != w.T).nnz
            edges = zip(w.row, w.col, w.data, strict=True)
            found[name] = {(ids[u], ids[v]): x for u, v, x in edges if relation.directed or u < v}
        return found


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read_files(files, edges=None, **options):
        """By name. None is the content of a file that is there already."""
        for name, content in files.items():
            if content is not None:
                Path(name).parent.mkdir(exist_ok=True)
                Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        edges = edges or tuple(name for name in files if name not in options.values())
        return Related(load(Inputs(edges, **options), journal := lenient()), journal)

    return read_files


def test_each_file_keeps_its_layout_and_direction(read):
    nx.write_graphml(nx.Graph([("1", "5")]), "kin.graphml")
    pd.DataFrame({"dst": [1], "src": [6]}).to_parquet("calls.parquet")
    files = {
        "pay.csv.gz": gzip.compress(b"\xef\xbb\xbfAn export\r\n\r\nfrom;to;weight\r\n1;2;0,5\r\n"),
        "bare.txt": "2 3\n3 4\n",
        "logins.jsonl": '{"device_id": 2, "account": 1}\n{"device_id": 2, "account": "3"}\n',
        "kin.graphml": None,
        "calls.parquet": None,
    }
    found = read(files, via="device_id")
    assert found.codes == []
    assert found.relations == {
        "pay": {("1", "2"): 0.5},
        "bare": {("2", "3"): 1, ("3", "4"): 1},
        "logins": LOGGED,
        "kin": {("1", "5"): 1},
        "calls": {("6", "1"): 1},
    }
    directed = [relation.directed for relation in found.loaded.dataset.relations.values()]
    assert directed == [True, True, False, False, True]


def test_the_graph_is_the_sum(read):
    found = read({"a.csv": "1,2,2\n2,3,1\n", "b.csv": "source,target,type\n2,1,undirected\n"})
    assert found.edges == {("1", "2"): 3, ("2", "1"): 1, ("2", "3"): 1}


def test_a_folder_or_a_pattern_is_one_relation(read):
    files = {"pay/part-0.csv": "payer,payee\n1,2\n", "pay/part-1.csv": "2,3\n"}
    files |= {"logins-1.csv": "account_id,device_id\n1,2\n", "logins-2.csv": "3,2\n1,2\n"}
    found = read(files, ("pay", "logins-*.csv"), via="device_id")
    assert (found.relations, found.codes) == ({"pay": PAID, "logins": LOGGED}, [])


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/pay.csv.gz", "b/logins.parquet", "-"], ["pay", "logins", "stdin"]),
        (["2023/pay.csv", "2024/pay.csv"], ["2023/pay.csv", "2024/pay.csv"]),
        (["pay/part-*.csv", "logins/", "v1.2"], ["pay", "logins", "v1.2"]),
    ],
)
def test_relations_are_named_after_their_files(paths, names):
    assert relation_names(paths) == names


def test_one_name_in_two_files_is_one_kind(read):
    files = {"a.csv": "account,device_id\n1,2\n", "b.csv": "Device ID,account\n2,3\n"}
    for via in ("device_id", ["a:device_id", "b.csv:Device ID"], ["a:2", "b:1"]):
        assert read(files, via=via).ids == ["device_id:2", "1", "3"]


def test_a_file_may_join_two_other_kinds(read):
    files = {"logins.csv": LOGINS, "seen.csv": "device_id,ip,count\n2,2,5\n"}
    found = read(files, via=["device_id", "ip"])
    assert found.relations == {"logins": LOGGED, "seen": {("device_id:2", "ip:2"): 5}}
    assert found.loaded.dataset.graph.kinds == {"device_id": 1, "ip": 1}


def test_one_table_may_hold_payments_and_devices(read):
    table = "id,payer,payee,weight,device_id,ip\n7,1,2,5,2,\n8,3,2,6,2,x\n9,4,1,7,,x\n"
    found = read({"t.csv": table}, via=["device_id", "ip"])
    assert found.relations == {
        "t": {("1", "2"): 5, ("3", "2"): 6, ("4", "1"): 7},
        "t (device_id)": LOGGED,
        "t (ip)": {("ip:x", "3"): 1, ("ip:x", "4"): 1},
    }


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "xlsx"])
def test_an_empty_device_links_nothing_and_keeps_the_account(read, suffix):
    frame, name = (
        pd.DataFrame({"account_id": [1, 3, 4, 5], "device_id": [2, 2, None, None]}),
        f"l.{suffix}",
    )
    frame = frame.astype("Int64") if suffix in ("csv", "jsonl") else frame
    if suffix == "jsonl":
        frame.to_json(name, orient="records", lines=True)
    else:
        getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(name, index=False)
    found = read({name: None}, via="device_id")
    assert (found.relations, found.ids[1:]) == ({"l": LOGGED}, [*"1345"])
    assert found.loaded.dataset.as_summary()["empty_via"] == 2


def test_devices_that_pandas_saved_as_floats_are_noticed(read):
    found = read({"a.csv": LOGINS, "b.csv": "account_id,device_id\n4,2.0\n"}, via="device_id")
    assert found.codes == ["lookalike-ids"]


@pytest.mark.parametrize(
    ("headings", "nodes", "sure"),
    [
        ("device_id account_id", "account_id", True),
        ("id account_id device_id time", "account_id", True),
        ("stamp account_id device_id", "account_id", True),
        ("country user device_id", "user", True),
        ("user device_id ip", "user", True),
        ("user device_id login_id", "user", True),
        ("device_id stamp account_id", "account_id", True),
        ("id device_id", "id", True),
        ("id user device_id", "user", True),
        ("login_id account_id device_id", "account_id", True),
        ("user ip device_id", "user", False),
        ("id country device_id", "id", True),
    ],
)
def test_the_column_of_nodes_is_found_or_doubted(read, headings, nodes, sure):
    draw = np.random.default_rng(0).integers(300, size=(5, 400))
    columns = (
        dict.fromkeys(["id", "login_id"], range(400))
        | {
            "account_id": draw[0],
            "device_id": draw[1],
            "user": [f"u{n}" for n in draw[0]],
            "ip": [f"10.0.0.{n}" for n in draw[2]],
            "country": np.array([*"ABCDEF"])[draw[3] % 6],
        }
        | dict.fromkeys(["time", "stamp"], 1_700_000_000 + draw[4])
    )
    table = pd.DataFrame(columns)[headings.split()].to_csv(index=False)
    found = read({"t.csv": table}, via="device_id", unweighted=True)
    assert found.loaded.readings[0].columns["source"] == nodes
    assert found.codes == ["doubtful-column"] * (not sure)
    assert read({"t.csv": None}, via="device_id", unweighted=True, source_column=nodes).codes == []


def test_a_via_column_by_number(read):
    assert read({"l.txt": "1 2\n3 2\n"}, via=2).ids == ["column 2:2", "1", "3"]
    with pytest.raises(UsageError, match="as --via l:2"):
        read({"pay.csv": PAY, "l.txt": None}, via=2)
    assert read({"pay.csv": PAY, "l.txt": None}, via="l:2").relations["pay"] == PAID


def test_a_column_of_relations(read):
    table = "kind,a,b,type\npays,1,2,directed\nknows,2,3,undirected\npays,2,3,directed\n"
    found = read({"t.csv": table}, relation_column="kind")
    assert (found.relations, found.codes) == ({"knows": {("2", "3"): 1}, "pays": PAID}, [])
    assert not found.loaded.dataset.relations["knows"].directed
    both = read({"t.csv": None, "pay.csv": PAY}, relation_column="kind")
    assert [*both.relations] == ["t (knows)", "t (pays)", "pay"]
    triples = read({"t.tsv": "a\tknows\tb\nb\tpays\tc\n"}, relation_column=2)
    assert triples.relations == {"knows": {("a", "b"): 1}, "pays": {("b", "c"): 1}}


def test_a_graph_file_s_edges_may_name_their_relation(read):
    graph = nx.MultiDiGraph(
        [(1, 2, {"kind": "pays", "weight": 2.0}), (1, 2, {"kind": "calls", "weight": 3.0})]
    )
    nx.write_graphml(graph, "g.graphml")
    found = read({"g.graphml": None}, relation_column="kind")
    assert found.relations == {"calls": {("1", "2"): 3}, "pays": {("1", "2"): 2}}


def test_column_options_go_to_the_files_that_have_the_column(read):
    files = {"pay.csv": "at,a,b,amount\nx,1,2,5\n", "calls.csv": "c,d,minutes,amount\n2,3,7,0\n"}
    ends = {"source_column": ["a", "d"], "target_column": ["b", "c"]}
    found = read(files, weight_column=["amount", "calls:minutes"], **ends)
    assert found.relations == {"pay": {("1", "2"): 5}, "calls": {("3", "2"): 7}}
    with pytest.raises(InputError, match=r"calls\.csv: .* both 'amount' and 'minutes'"):
        read(files, weight_column=["amount", "minutes"], **ends)


SIGNED = {
    "s.csv": "payer,payee,amount\n1,2,5\n1,2,-2\n2,3,-4\n",
    "s.mtx": "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 5\n1 2 -2\n2 3 -4\n",
    "s.net": "*Vertices 3\n*Arcs\n1 2 5\n1 2 -2\n2 3 -4\n",
    "s.gml": "graph [ directed 1 node [ id 1 ] node [ id 2 ] node [ id 3 ]"
    + "".join(
        f" edge [ source {u} target {u + 1} weight {w} ]" for u, w in [(1, 5), (1, -2), (2, -4)]
    )
    + " ]",
}


@pytest.mark.parametrize("name", SIGNED)
def test_negative_weights(read, name):
    with pytest.raises(InputError, match=r"negative.*--signed size.*--signed relation"):
        read({name: SIGNED[name]})
    found = read({name: None}, signed="size")
    assert (found.relations, found.codes) == ({"s": {("1", "2"): 7, ("2", "3"): 4}}, [])
    apart = {"s": {("1", "2"): 5}, "s (negative)": {("1", "2"): 2, ("2", "3"): 4}}
    assert read({name: None}, signed="relation").relations == apart


SEEDS = "node,label\n1,bad\n2,good\n"
NUMBERED = "".join(f"{node},{node % 2}\n" for node in range(1, 13))


@pytest.mark.parametrize(
    ("files", "options", "said"),
    [
        ({"b.csv": LOGINS}, {"via": "device"}, "no column 'device'.*b.csv has 'account_id', 'dev"),
        ({"b.csv": PAY}, {"weight_column": "w"}, "no column 'w'"),
        ({"b.csv": SEEDS}, {}, "b.csv: this looks like labels or a result"),
        ({"b.csv": "node,rank,score\n1,1,0.5\n"}, {}, "looks like labels or a result"),
        ({"b.csv": "3,bad\n", "s": SEEDS}, {"labels": "s"}, "looks like labels"),
        ({"b.csv": NUMBERED, "s": NUMBERED[:8]}, {"labels": "s"}, "looks like labels"),
        ({"./a.csv": None}, {}, "twice"),
        ({f"r{n}": None for n in range(100)}, {}, "101 relations .* pattern in quotes"),
        ({"b.csv": "source,target\n"}, {}, "b.csv: the file holds no edges"),
        ({"b.csv": "account_id,device_id\n"}, {"via": "device_id"}, "b.csv: the file holds no"),
        ({}, {"via": ["payer", "payee"]}, "none would get a row"),
        ({}, {"signed": "size"}, "no column was read as weights"),
        ({"b.csv": "a,b,k\n1,2,x\n2,3,\n"}, {"relation_column": "k"}, "line 3: the relation"),
        ({"b.csv": LOGINS}, {"via": "device_id", "relation_column": "device_id"}, "two uses"),
        *(
            ({"b.csv": LOGINS, "s": table}, {"via": "device_id", role: "s"}, "s: its ids are in")
            for role, table in [
                ("labels", "device_id,label\n1,bad\n2,good\n"),
                ("seeds", "device_id\n1\n2\n"),
                ("features", "device_id,age\n1,5\n2,7\n3,1\n"),
            ]
        ),
    ],
)
def test_slips_are_refused(read, files, options, said):
    with pytest.raises((InputError, UsageError), match=said):
        read({"a.csv": PAY} | files, **options)


def test_a_file_may_not_be_given_beside_its_folder(read):
    with pytest.raises(UsageError, match="twice"):
        read({"pay/a.csv": PAY}, ("pay", "pay/a.csv"))


def test_edges_that_look_like_labels_can_be_confirmed(read):
    found = read({"a.csv": PAY, "b.csv": SEEDS}, target_column="b:2")
    assert found.relations == {"a": PAID, "b": {("1", "bad"): 1, ("2", "good"): 1}}


HUBS_FIRST = "".join(f"{n},{n // 120}\n" for n in range(400))
ACCOUNTS = "account,age,town\n" + "".join(f"{n * n},{20 + n % 7},t{n}\n" for n in range(12))


@pytest.mark.parametrize(
    ("files", "options", "codes"),
    [
        ({"part-0.csv": PAY, "part-1.csv": PAY}, {}, ["parts-as-relations"]),
        ({"day=1/e.csv": PAY, "day=2/e.csv": PAY}, {}, ["parts-as-relations"]),
        ({"pay-2024-01.csv": PAY, "pay-2024-02.csv": PAY}, {}, ["parts-as-relations"]),
        ({"data01/layer1.csv": PAY, "data01/layer2.csv": PAY}, {}, []),
        ({"a.csv": PAY, "b.csv": "giver,taker,amount\n"}, {}, ["doubtful-header"]),
        ({"b.csv": "account_id,device_id\n,2\n1,2\n"}, {"via": "device_id"}, ["missing-ends"]),
        ({"b.csv": LOGINS + "4,5\n(3 rows)\n"}, {"via": "device_id"}, ["doubtful-row"]),
        ({"b.csv": "account_id,device_id\n1,\n2,\n"}, {"via": "device_id"}, ["doubtful-column"]),
        ({"a.csv": PAY, "b.csv": HUBS_FIRST, "s": "1,0\n2,1\n"}, {"labels": "s"}, []),
        ({"a.csv": PAY, "b.csv": ACCOUNTS}, {}, ["doubtful-column"]),
        ({"a.csv": PAY, "b.csv": ACCOUNTS}, {"target_column": "b:2"}, []),
        ({"a.csv": PAY, "b.csv": "1,2\n3,4\n"}, {"header": True}, ["doubtful-header"]),
        ({"a.csv": PAY, "b.csv": "1,2\n3,4\n"}, {"header": False}, ["doubtful-header"]),
        ({"a.csv": PAY, "b.csv": "x,y\nann,bob\n"}, {"header": True}, []),
        ({"a.csv": "3,0\n4,1\n", "b.csv": "1,2\n", "s": "1,0\n2,1\n"}, {"labels": "s"}, []),
    ],
)
def test_likely_slips_are_warned_of(read, files, options, codes):
    assert {*read(files, **options).codes} == {*codes}


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        (LOGINS + "2,9\n", "in both account_id and device_id, .* --via device_id$"),
        ("userId\tMovie ID\n1\t1\n", "--via 'Movie ID'$"),
        (LOGINS, None),
        *(
            (f"{pair}\n1,2\n2,3\n", None)
            for pair in [
                "payer,payee",
                "source,target",
                "user_id,friend_id",
                "from_bank,to_bank",
                "id1,id2",
                "A,B",
                "parent,child",
            ]
        ),
        (
            "a,b,stance\n" + "1,2,friend\n2,3,foe\n" * 2,
            "--relation-column stance$",
        ),
        ("a,b,edge_type\n1,2,friend\n", "--relation-column edge_type$"),
        ("1,2,friend\n2,3,foe\n" * 2, "--relation-column 3$"),
        ("source,target,type\n" + "1,2,Directed\n2,3,Undirected\n" * 2, None),
        ("a,b,note\n1,2,hello\n2,3,thanks\n3,1,rent\n1,3,gift\n", None),
    ],
)
def test_hints_are_no_warnings(read, table, advice):
    for edges in ("t/t.csv", "t"):
        found = read({"t/t.csv": table}, edges)
        assert found.codes == []
        assert len(found.journal.hints) == bool(advice)
        assert not advice or re.search(advice, found.journal.hints[0])
