"""Which columns and which lines of a table are used, where no familiar name says so."""

import io
import random
import re
import shlex

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from reading import read, refusal

import graphreg_cli

PAIRS = [(1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (5, 6), (6, 4), (2, 5)]
WORDS = dict(enumerate(["", "ann", "bob", "cy", "di", "ed", "flo"]))
RING = "source,target\na,b\nb,c\nc,d\nd,e\ne,f\nf,a\n"
SEEDS = [("a", "0"), ("b", "0"), ("e", "1"), ("f", "1")]


def table(header, row, ids=str, pairs=PAIRS):
    """A line for each pair, and the edges that they stand for."""
    kinds = ["is", "has", "eats"]
    lines = [
        row.format(u=ids(u), v=ids(v), n=n, big=9000 + 7 * n, day=n % 9 + 1, kind=kinds[n % 3])
        for n, (u, v) in enumerate(pairs, 1)
    ]
    text = "\n".join([header, *lines]).lstrip("\n") + "\n"
    return text, {(ids(u), ids(v)) for u, v in pairs if u != v}


def advice(message):
    """The options that a message offers, as keywords: one set for each choice."""
    offers = re.findall(r"(?:--\w+-column '?\w+'? ?)+", message)
    words = (shlex.split(offer) for offer in offers)
    return [{w[n][2:].replace("-", "_"): w[n + 1] for n in range(0, len(w), 2)} for w in words]


@pytest.mark.parametrize("ids", [str, WORDS.get])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("txn_id,from_account,to_account,amount", "{n},{u},{v},10"),
        ("day,toBank,fromBank", "2024-01-0{day},{v},{u}"),
        ("to_bank,from_bank", "{v},{u}"),
        (":START_ID(Person),since:int,:END_ID(Film),:TYPE", "{u},2001,{v},SAW"),
        ("gene1,gene2,source", "{u},{v},{kind}"),
        (",0,1", "{n},{u},{v}"),
        ('"from" "to"', "{n} {u} {v}"),
    ],
)
def test_names_settle_the_ends(tmp_path, header, row, ids):
    text, edges = table(header, row, ids)
    got = read(tmp_path, text, unweighted=True)
    assert (set(got.edges), got.codes) == (edges, [])


@pytest.mark.parametrize("ids", [str, WORDS.get])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "2024-01-0{day},{u},{v}"),
        ("", "{u},{kind},{v}"),
        ("", "{u},200{day},{v}"),
        ("", "T{n},{u},{v},x"),
        ("", "{big}\t{u}\t{v}\tx"),
        ("p,cost,q", "{u},0.{day},{v}"),
        ("day,caller,callee", "2024-01-0{day},{u},{v}"),
        ("deal,payer,payee,n", "T{big},{u},{v},0.5"),
        ("", "170000000{day} {u} {v}"),
    ],
)
def test_values_settle_the_ends(tmp_path, header, row, ids):
    text, edges = table(header, row, ids)
    got = read(tmp_path, text, unweighted=True)
    assert (set(got.edges), got.codes) == (edges, [])


@pytest.mark.parametrize("ids", [str, "u{}".format])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("step,type,amount,payer,payee", "1,{kind},0.5,{u},{v}"),
        ("p,p_name,q,q_name", "{u},Mr {u},{v},Mr {v}"),
        ("", "7 {u} {v} 1"),
    ],
)
def test_a_better_pair_is_read_or_offered(tmp_path, header, row, ids):
    text, edges = table(header, row, ids, [(n % 30, n * n % 31) for n in range(90)])
    text = text.replace("Mr u", "Mr ")
    options = {"unweighted": True, "header": bool(header)}
    got = read(tmp_path, text, **options)
    offers = advice(got.said) if got.codes else [{}]
    assert edges in [set(read(tmp_path, text, **options | offer).edges) for offer in offers]


def test_a_column_that_was_passed_over_is_not_offered_as_weights(tmp_path):
    assert read(tmp_path, table("X,p,q", "{n},u{u},u{v}")[0]).journal.notices == []


def test_a_gap_or_a_run_in_the_true_ends_does_not_hand_their_part_to_others(tmp_path):
    layout = "txn_id,date,from_account,to_account", "{n},2024-01-0{day},{u},{v}"
    text, edges = table(*layout, pairs=[(n, n * n) for n in range(20, 26)])
    assert set(read(tmp_path, text).edges) == edges
    got = read(tmp_path, text.replace(",22,", ",,"))
    assert (set(got.edges), got.codes) == (edges - {("22", "484")}, ["missing-ends"])


def test_a_key_before_two_kinds_of_thing_is_a_doubt(tmp_path):
    text, _ = table("order,buyer,item,cost", "10{n},u{u},p{v},0.5")
    assert ("u1", "p2") in read(tmp_path, text, **advice(read(tmp_path, text).said)[0]).edges


@pytest.mark.parametrize("unweighted", [False, True])
def test_row_numbers_beside_sorted_ids_show_in_the_whole_file(tmp_path, unweighted):
    rng = random.Random(0)
    pairs = sorted((rng.randrange(300), rng.randrange(300)) for _ in range(3000))
    text, edges = table("", "{n},{u},{v}", pairs=pairs)
    got = read(tmp_path, text, unweighted=unweighted)
    assert (set(got.edges), got.codes) == (edges, [])


@pytest.mark.parametrize(
    ("header", "row", "pairs"),
    [
        ("", "{u},{v},{day}", [(n, n // 2) for n in range(2, 40)]),
        ("staff,boss,team,desk", "{u},{v},t{day},{day}", [(n, n // 2) for n in range(2, 40)]),
        ("", "{u},{v},{day},{day}", [(1, n) for n in range(2, 40)]),
        ("", "{u},{v},{kind}", [(1, n) for n in range(2, 40)]),
        ("", "{u},{v},1{n},1{day}", [(1, n) for n in range(2, 40)]),
        ("", "{u} {v} {day}", [(n, n + 1) for n in range(40)]),
        ("p,q,valid_from,valid_to", "{u},{v},2024-01-0{day},2024-02-0{day}", PAIRS),
        ("", "{u} {v} {kind}", PAIRS),
        ("", "{u} {v} {day}", PAIRS[:3]),
    ],
)
def test_sound_ends_are_not_doubted(tmp_path, header, row, pairs):
    text, edges = table(header, row, pairs=pairs)
    got = read(tmp_path, text)
    assert (set(got.edges), got.codes) == (edges, [])


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("target,weight\na,1.5\nb,2\n", "--source-column"),
        ("a New York\nb Los Angeles\n", "--delimiter"),
        ("a b\nb New York\nc New Port\n", "--delimiter"),
        (",x,y,z\na,0,1,0\nb,1,0,0\n", "matrix"),
        ("1 2 3 4\n2 1 3 5\n3 4 5 1\n4 5 1 2\n5 1 2 3\n", "adjacency list"),
        ("1 2 3 4 5 6 7 8 9\n2 3 1 5 6 4 8 9 7\n", "transpose"),
        ("target,weight\n1,1.5\n2,2\n", "--source-column"),
        ("source,target\na,b;c\nb,c\nc,a;b\n", "adjacency list"),
    ],
)
def test_other_doubts(tmp_path, text, told):
    assert told in read(tmp_path, text).said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 1 1\n1 0 0\n1 0 0\n", "matrix"),
        ("0,2.5,0,1\n0,0,3,0\n1,0,0,0\n0,0,7,0\n", "matrix"),
        ("gene,a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\nTotal,2,1,1\n", "matrix"),
        ("1 2 3\n2 3\n3 4\n4 5 6\n5 6\n6\n", "adjacency list"),
        ("1: 2 3\n2: 3\n3: 4 5\n4: 5\n", "adjacency list"),
        ("a\tb,c\nb\tc\nc\ta,b,d\nd\ta\n", "adjacency list"),
        (",a,b,c,d,e\na,0,1,1,0,0\nb,1,0,0,0,0\nc,1,0,0,0,0\nd,0,0,0,0,1\n", "4 rows and 5"),
    ],
)
def test_what_is_no_edge_list_is_named(tmp_path, text, cause):
    assert cause in refusal(tmp_path, text).cause


@pytest.mark.parametrize("ids", [int, WORDS.get])
@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv(),
        lambda frame: frame.to_csv(sep="\t", index_label="gene"),
        lambda frame: frame.to_csv(sep=" ", index_label=False),
        lambda frame: frame.replace(0, np.nan).to_csv(),
        lambda frame: frame.to_csv().replace("\n", ",\n"),
        lambda frame: frame[::-1].to_csv(),
        lambda frame: frame.rename(columns=str).to_parquet(),
    ],
)
def test_a_named_matrix(tmp_path, save, ids):
    weights = {(ids(u), ids(v)): u + v / 2 for u, v in PAIRS}
    graph = nx.DiGraph([(u, v, {"weight": w}) for (u, v), w in weights.items()])
    got = read(tmp_path, save(nx.to_pandas_adjacency(graph)))
    assert got.edges == {(str(u), str(v)): w for (u, v), w in weights.items()}
    assert got.codes == []


@pytest.mark.parametrize("graph", [nx.path_graph(4), nx.path_graph("wxyz"), nx.barbell_graph(4, 2)])
def test_an_adjacency_frame_is_its_graph(graph):
    first, *_, last = graph
    answers = [
        graphreg_cli.classify(edges, {first: "p", last: "q"}, method="smooth2").to_frame()
        for edges in (graph, nx.to_pandas_adjacency(graph))
    ]
    pd.testing.assert_frame_equal(*answers)


def test_a_square_frame_of_edges_is_no_matrix():
    edges = pd.DataFrame([[7, 8, 1], [8, 9, 1], [9, 7, 2]])
    result = graphreg_cli.classify(edges, {7: "p", 8: "q"}, method="smooth2")
    assert list(result.to_frame()["node"]) == [7, 8, 9]


@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        (",0,1\n0,0,1\n1,1,2\n,0,1\n0,2,0\n", {}, {("0", "1"): 1, ("1", "2"): 1, ("2", "0"): 1}),
        (
            "4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n",
            {},
            dict.fromkeys(zip("12341", "23413", strict=True), 1),
        ),
        ("giver,taker\nu1,u2\nu2,u3\n", {}, {("u1", "u2"): 1, ("u2", "u3"): 1}),
        (",0,1,2\n0,a,b,4\n1,b,c,5\n", {}, {("a", "b"): 4, ("b", "c"): 5}),
        ("_c0,_c1\na,b\nb,c\n", {}, {("a", "b"): 1, ("b", "c"): 1}),
        ("a1,a2\nb1,b2\n", {}, {("a1", "a2"): 1, ("b1", "b2"): 1}),
        ('"","V1","V2","V3"\n"1",5,6,4\n"2",6,7,5\n', {}, {("5", "6"): 4, ("6", "7"): 5}),
        ("0,1\na,b\nb,c\n", {}, {("a", "b"): 1, ("b", "c"): 1}),
        ("from\tto\n1\ta\tb\n2\tb\tc\n", {}, {("a", "b"): 1, ("b", "c"): 1}),
        ("Report\nwho,whom\na,b\n", {"header": True}, {("a", "b"): 1}),
        ("3 2\n1 2 4\n2 3 5\n", {"header": True}, {("1", "2"): 4, ("2", "3"): 5}),
        (
            'source,target\n1,2\n"' + "a\n" * 500 + '",1\n',
            {},
            {("1", "2"): 1, ("a\n" * 499 + "a", "1"): 1},
        ),
    ],
    ids=range(12),
)
def test_headers_of_edges(tmp_path, text, options, edges):
    assert read(tmp_path, text, **options).edges == edges


@pytest.mark.parametrize("forced", [None, True])
@pytest.mark.parametrize("header", [",cell_type", ",0", '"","x"', "x", "0,1", "node,"])
def test_no_seed_is_spent_as_a_header(tmp_path, header, forced):
    labels = header + "\n" + "".join(f"{node},{label}\n" for node, label in SEEDS)
    got = read(tmp_path, RING, labels=labels, labels_header=forced)
    assert (got.seeds, got.codes) == (SEEDS, [])


def test_a_seed_below_a_title_is_not_lost(tmp_path):
    got = read(tmp_path, RING, labels="My seeds\na,p\nb,q\nf,r\n", labels_header=True)
    assert (got.seeds, got.codes) == ([("a", "p"), ("b", "q"), ("f", "r")], [])


def test_an_index_holds_the_ids_of_a_wider_frame(tmp_path):
    assert read(tmp_path, RING, labels=",label,age\na,0,9\nb,0,8\ne,1,7\nf,1,6\n").seeds == SEEDS


def test_an_empty_margin_is_no_index(tmp_path):
    assert read(tmp_path, "1,2\n", labels=",member,party\n,1,0\n,2,1\n").seeds[1] == ("2", "1")


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"p": [5, 7, 5], "q": [7, 9, 9]}).set_index(["p", "q"]),
        pd.DataFrame({"target": [7, 9, 9], "weight": 1.0}, index=[5, 7, 5]),
    ],
)
def test_ends_in_the_index(tmp_path, frame):
    got = read(tmp_path, frame.to_parquet())
    assert (got.edges, got.codes) == ({("5", "7"): 1, ("7", "9"): 1, ("5", "9"): 1}, [])


def test_a_cell_that_spans_rows_counts_in_each(tmp_path):
    frame = pd.DataFrame({"source": [5, 5, 5, 7], "target": [6, 7, 8, 8], "weight": [1, 2, 3, 4]})
    frame.set_index(["source", "target"]).to_excel(packed := io.BytesIO())
    got = read(tmp_path, packed.getvalue())
    assert got.edges == {("5", "6"): 1, ("5", "7"): 2, ("5", "8"): 3, ("7", "8"): 4}


def test_an_empty_part_does_not_make_its_header_an_edge(tmp_path):
    (tmp_path / "parts").mkdir()
    for number, rows in enumerate(["", "1,2\n2,3\n", "3,1\n"]):
        (tmp_path / f"parts/part-{number}.csv").write_text(f"fan,star\n{rows}")
    summary = graphreg_cli.classify(tmp_path / "parts", {"1": "x", "2": "y"}, allow="mostly-ties")
    assert summary.to_frame()["node"].tolist() == ["1", "2", "3"]


def test_display_names_are_doubtful_classes(tmp_path):
    labels = "Id,Label,timeset,part\na,Ann,,0\nb,Bo,,0\ne,Ed,,1\nf,Flo,,1\n"
    offer = advice(read(tmp_path, RING, labels=labels).said)[0]
    got = read(tmp_path, RING, labels=labels, **offer)
    assert (got.seeds, got.codes) == (SEEDS, [])


def test_row_numbers_are_doubtful_ids(tmp_path):
    edges, labels = table("", "{u},{v}")[0], "row,paper,label\n1,6,x\n2,4,x\n3,1,y\n4,2,y\n"
    offer = advice(read(tmp_path, edges, labels=labels).said)[0]
    got = read(tmp_path, edges, labels=labels, **offer)
    assert (got.seeds, got.codes) == ([("1", "y"), ("2", "y"), ("4", "x"), ("6", "x")], [])


@pytest.mark.parametrize("forced", [None, True])
def test_word2vec_counts_its_vectors(tmp_path, forced):
    vectors = "7 0.3 0.1 \n1 0.1 0.2 \n4 5.2 5.4 \n"
    got = read(tmp_path, features="3 2\n" + vectors, header=forced)
    assert (got.ids, got.codes) == (["7", "1", "4"], [])
    assert read(tmp_path, features="9 2\n" + vectors, header=forced).codes == ["doubtful-row"]


def test_features_with_row_names_or_row_numbers(tmp_path):
    assert read(tmp_path, features="x y\np 1 2\nq 3 5\nr 2 2\n").ids == ["p", "q", "r"]
    assert read(tmp_path, features=",1,2\np,1,2\nq,3,5\nr,2,2\n", header=True).codes == []
    numbered = "X,name,size\n" + "".join(f"{n},n{n},{n % 7}\n" for n in range(1, 30))
    columns = read(tmp_path, features=numbered).loaded.dataset.attributes.columns
    assert [column.name for column in columns] == ["size"]
