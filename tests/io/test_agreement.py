"""Keys are the columns that agree, in any order of the rows. Where that fails, the run stops."""

import json
import random

import pandas as pd
import pytest
from reading import read

import graphreg_cli
from graphreg_cli.errors import InputError
from graphreg_cli.runtime import sizes

RNG = random.Random(0)
PAIRS = [tuple(RNG.sample(range(60), 2)) for _ in range(240)]
KINDS = ["CASH_IN", "DEBIT", "PAYMENT", "TRANSFER"]
RING = "source,target\n" + "".join(f"g{n},g{(n + 1) % 30}\n" for n in range(30))
NUMBERED = "".join(f"{n},{(n + 1) % 50}\n" for n in range(50))


def log(header, row, order):
    rng = random.Random(1)
    lines = [
        row.format(
            n=n, u=u, v=v, bu=u % 12, bv=v % 12, hour=n // 50, flag=u % 2, kind=rng.choice(KINDS),
            money=rng.randrange(10**6) / 100, count=rng.randrange(1, 6),
            port=rng.randrange(1024, 60000), port2=rng.randrange(1024, 60000),
        )
        for n, (u, v) in enumerate(PAIRS, 1)
    ]  # fmt: skip
    lines = sorted(lines) if order == "sorted" else rng.sample(lines, len(lines))
    return "\n".join([header, *lines]).lstrip() + "\n"


LAYOUTS = [
    ("Day,From Bank,Account,To Bank,Account", "2022/09/0{count},0{bu},A{u},0{bv},A{v}", "A"),
    ("step,type,amount,nameOrig,left,nameDest", "{hour},{kind},{money},C{u},{money},C{v}", "C"),
    ("relation,shown,x_index,x_type,y_index,y_type", "{kind},{kind}s,{u},gene,{v},gene", ""),
    ("entry,payer,payee", "{n},{u},{v}", ""),
    ("entry,one,two", "{n},{u},{v}", ""),
    ("", "{n},{u},{v}", ""),
    ("", "{u},{v},{count}", ""),
    ("", "{hour},{kind},n{u},n{v}", "n"),
    ("src_ip,src_port,dst_ip,dst_port", "10.0.0.{u},{port},10.0.0.{v},{port2}", "10.0.0."),
    ("hash,nonce,from_address,to_address", "0xf{n},{count},0x{u},0x{v}", "0x"),
    ("p,q,from_city,to_city", "n{u},n{v},town {bu},town {bv}", "n"),
    ("who,where,start,end", "n{u},n{v},2024-01-0{count},2024-02-0{count}", "n"),
    ("From Account\tTo Account\tAmount", "Ann {u}\tAnn {v}\t{money}", "Ann "),
    ("Flow ID, Source IP, Destination IP", "f{n},10.0.0.{u},10.0.0.{v}", "10.0.0."),
    ("srcip,sport,dstip,dsport", "10.0.0.{u},{port},10.0.0.{v},{port2}", "10.0.0."),
    ("src_port,dst_port,src_ip,dst_ip", "{port},{port2},10.0.0.{u},10.0.0.{v}", "10.0.0."),
    ("from_land,to_land,from_account,to_account", "L{bu},L{bv},{u},{v}", ""),
    ("MONTH,DAY,ORIGIN_AIRPORT,DESTINATION_AIRPORT", "{bu},{bv},A{u},A{v}", "A"),
    ("Unnamed: 0.1,Unnamed: 0,u,i", "{n},{n},{u},{v}", ""),
]  # fmt: skip
TWO_KINDS = [
    ("id,user_id,item_id,rating", "{n},{u},100{v},{count}"),
    ("user_id,item_id,feature_1,feature_2", "{u},100{v},{bu},{bv}"),
    ("user_id,item_id,start_sec,end_sec", "{u},100{v},{port},{port2}"),
    ("claim_id,user_id,item_id,code_1,code_2", "K{n},{u},100{v},D{bu},D{bv}"),
    ("step,customer,merchant", "{n}{count},{u},100{v}"),
    ("user_id,shop_id,from_land,to_land", "{u},100{v},L{bv},L{bu}"),
    ("debit,credit,user,item", "{money},{money},{u},100{v}"),
    ("user_id,user_name,item_id,item_name", "{u},Mr {u},100{v},Item {v}"),
]


@pytest.mark.parametrize("order", ["sorted", "shuffled"])
@pytest.mark.parametrize(("header", "row"), TWO_KINDS)
def test_ends_of_two_kinds_share_no_value(tmp_path, header, row, order):
    got = read(tmp_path, log(header, row, order), unweighted=True)
    assert (set(got.edges), got.codes) == ({(str(u), f"100{v}") for u, v in PAIRS}, [])


@pytest.mark.parametrize(
    ("header", "row", "code"),
    [
        ("who,boss,from,to", "n{u},n{v},2024-01-0{count},2024-02-0{count}", "doubtful-column"),
        ("drug,target,source", "d{u},g{v},{kind}", "doubtful-column"),
        (
            "x,y,src_ip,dst_ip",
            "{hour}{count},{count}{flag},10.0.0.{u},10.0.0.{v}",
            "doubtful-column",
        ),
        ("ref,customer,merchant", "R{n},c{u},m{v}", "doubtful-column"),
        ("User,Card,Amount,Merchant", "{u},{count},{money},9000{v}", "doubtful-column"),
        (
            "user,shop,from_till,to_till",
            "u{u},s{v},T{hour}{count},T{count}{flag}",
            "doubtful-column",
        ),
        ("payer,payee,is_fraud", "n{u},n{v},{flag}", "doubtful-weights"),
    ],
)
def test_columns_that_read_two_ways_stop(tmp_path, header, row, code):
    assert read(tmp_path, log(header, row, "shuffled")).codes == [code]


def test_a_target_that_is_mostly_empty_is_still_the_target(tmp_path):
    rows = [f"c{n},L{n % 17},{f'c{n // 3}' if n % 3 == 2 else ''}\n" for n in range(90)]
    got = read(tmp_path, "customer,country,referred_by\n" + "".join(rows))
    edges = {(f"c{n}", f"c{n // 3}") for n in range(2, 90, 3)}
    assert (set(got.edges), got.codes) == (edges, ["missing-ends"])


@pytest.mark.parametrize("order", ["sorted", "shuffled"])
@pytest.mark.parametrize(("header", "row", "prefix"), LAYOUTS)
def test_the_ends_of_a_log(tmp_path, header, row, prefix, order):
    got = read(tmp_path, log(header, row, order), unweighted=True)
    assert (set(got.edges), got.codes) == ({(f"{prefix}{u}", f"{prefix}{v}") for u, v in PAIRS}, [])


def test_a_long_log_is_judged_by_a_sample_of_its_values(tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "COMPILED_FROM_EDGES", 1000)
    rng = random.Random(2)
    rows = [(n, rng.randrange(9000), rng.randrange(9000), n % 4 + 1) for n in range(120_000)]
    for columns, source in (((0, 1, 2), "2"), ((1, 2, 3), "1")):
        text = "".join("\t".join(str(row[at]) for at in columns) + "\n" for row in rows)
        got = read(tmp_path, text)
        assert (got.loaded.readings[0].columns["source"], got.codes) == (source, [])


def test_the_seeds_choose_between_two_names_for_the_nodes(tmp_path):
    text = log("entrez_a,entrez_b,symbol_a,symbol_b", "{u},{v},G{u},G{v}", "sorted")
    assert read(tmp_path, text, labels="G1,x\nG2,y\n").ids[0].startswith("G")
    assert read(tmp_path, text, labels="1,x\n2,y\n").ids[0].isdecimal()


@pytest.mark.parametrize(
    ("header", "row", "via", "ends"),
    [
        ("ref,customer,merchant", "R{n},c{u},m{v}", (), ("customer", "merchant")),
        ("x,y,src_ip,dst_ip", "{hour}{count},{count}{flag},c{u},c{v}", (), ("src_ip", "dst_ip")),
        ("session_id,user,device", "s{u}x{flag}{count},c{u},d{v}", ("device",), ("user", "device")),
    ],
)
def test_the_seeds_settle_what_would_stop(tmp_path, header, row, via, ends):
    text = log(header, row, "shuffled")
    assert read(tmp_path, text, via=via).codes == ["doubtful-column"]
    got = read(tmp_path, text, via=via, labels="c1,x\nc2,y\n")
    columns = got.loaded.readings[0].columns
    assert (columns["source"], columns["target"], got.codes) == (*ends, [])


def test_a_stop_shows_the_columns_and_a_remedy_that_works(graphreg, write):
    write("e.csv", log("order,buyer,item", "o{n},u{u},p{v}", "shuffled"))
    said = graphreg("graph", "e.csv", status=3).stderr
    assert "'order' ('o1', 'o10'), 'buyer' ('u0', 'u1')" in said and said.count("\n") == 1
    assert "--source-column 'buyer' --target-column 'item'" in said
    told = graphreg("graph", "e.csv", "--source-column", "buyer", "--target-column", "item")
    allowed = graphreg("graph", "e.csv", "--allow", "doubtful-column", "--strict")
    assert told.stdout == allowed.stdout and "\nu0,p" in told.stdout and not allowed.stderr


@pytest.mark.parametrize("ends", [("user_id", "friend_id"), ("follower_id", "followed_id")])
def test_the_number_of_a_row_is_not_silently_taken_for_an_end(tmp_path, ends):
    rows = "".join(f"{n},{u},{v}\n" for n, (u, v) in enumerate(PAIRS, 1))
    got = read(tmp_path, f"id,{','.join(ends)}\n{rows}", labels="1,x\n2,y\n")
    columns = got.loaded.readings[0].columns
    assert (columns["source"], columns["target"], got.codes) == (*ends, ["doubtful-column"])


def test_a_row_with_one_end_is_skipped_and_counted(tmp_path):
    got = read(tmp_path, "from,to,weight\na,b,2\nc,,\n,a,1\nb,c,3\n")
    assert got.edges == {("a", "b"): 2, ("b", "c"): 3}
    assert (got.codes, got.loaded.readings[0].skipped_rows) == (["missing-ends"], 2)


def seeds_of(write, edges, listed, name="s.txt", **options):
    frame = graphreg_cli.rank(write("e.csv", edges), write(name, listed), strict=True, **options)
    return {*frame.to_frame().query("status == 'seed'")["node"]}


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        *(("s.txt", gap.join(["g1", "g4", "g9"])) for gap in (", ", " ", "\t", ";")),
        ("s.gmt", "REPAIR\tcurated\tg1\tg4\tg9\n"),
        ("s.csv", "rank,gene\n1,g1\n2,g4\n3,g9\n"),
        ("s.csv", "hit,pvalue\ng1,1e-9\ng4,0.01\ng9,0.04\n"),
        ("s.csv", "suspects\ng1\ng4\ng9\n"),
        ("s.jsonl", '{"gene": ["g1", "g4"]}\n{"gene": ["g9"]}\n'),
    ],
)
def test_the_ids_of_a_list(write, name, listed):
    assert seeds_of(write, RING, listed, name) == {"g1", "g4", "g9"}


def test_several_ids_on_several_lines_are_refused(write):
    with pytest.raises(InputError, match="one id a line"):
        seeds_of(write, RING, "g1,g2\ng4,g5\ng8,g9\n")


def test_numbers_that_name_nodes_by_chance(write):
    alerts = "ALERT_ID,ACCOUNT_ID\n0,21\n0,23\n1,25\n2,28\n"
    assert seeds_of(write, NUMBERED, alerts) == {"21", "23", "25", "28"}
    with pytest.raises(InputError, match="--id-column 'who'"):
        seeds_of(write, NUMBERED, "place,who\n1,21\n2,23\n3,28\n")


def test_an_id_that_counts_the_rows_is_not_taken_for_the_nodes(write):
    alerts = "id,account\n" + "".join(f"{n},{3 * n + 7}\n" for n in range(1, 13))
    with pytest.raises(InputError, match="--id-column 'account'"):
        seeds_of(write, NUMBERED, alerts)


def test_an_id_that_names_the_nodes_goes_before_a_name_that_does_not(write):
    listed = "name,customer_id\nAnn,21\nBob,23\nCy,28\n"
    assert seeds_of(write, NUMBERED, listed) == {"21", "23", "28"}


def test_a_number_beside_a_seed_is_a_weight_only_if_that_is_said(write):
    def top(listed, **options):
        edges = write("e.csv", "a,b\nb,c\nc,d\nd,e\n")
        found = graphreg_cli.rank(edges, write("s.csv", listed), undirected=True, **options)
        return found.to_frame().set_index("node")["score"][["b", "d"]].tolist()

    assert top("gene,pvalue\na,1\ne,9\n") == top("gene,value\na,1\ne,9\n") == top("a\ne\n")
    weighed = top("gene,weight\na,1\ne,9\n")
    assert weighed[1] > weighed[0] and top("a,1\ne,9\n", seed_weight_column=2) == weighed
    assert top("a,1\ne,9\n", seed_weight_column="none") == top("a\ne\n")


@pytest.mark.parametrize(
    ("labels", "codes"),
    [
        ("rank,gene,side\n1,g1,x\n2,g2,x\n3,g5,y\n4,g6,y\n", []),
        ("side,gene\nx,g1\nx,g2\ny,g5\ny,g6\n", []),
        ("gene,note,side\ng1,a b,x\ng2,c d,x\ng5,e f,y\ng6,g h,y\n", []),
        ("gene,note,score\ng1,a b,x\ng2,c d,x\ng5,e f,y\ng6,g h,y\n", []),
        ("gene,type,is_hit\ng1,x,0\ng2,x,1\ng5,y,0\ng6,y,1\n", ["doubtful-column"]),
        ("gene,side,town\ng1,x,p\ng2,x,q\ng5,y,p\ng6,y,q\n", ["doubtful-column"]),
    ],
)
def test_the_columns_of_labels(tmp_path, labels, codes):
    got = read(tmp_path, RING, labels=labels, labels_header=True)
    assert (got.seeds, got.codes) == ([("g1", "x"), ("g2", "x"), ("g5", "y"), ("g6", "y")], codes)


def test_most_ids_may_not_differ_only_in_case(write):
    lower = write("a.csv", RING)
    few = write("few.csv", RING + "G1,g7\nG2,g9\n")
    assert len(graphreg_cli.rank([lower, few], ["g1"], strict=True).to_frame()) == 32
    with pytest.raises(InputError, match="letter case, as 'G0' and 'g0'"):
        graphreg_cli.rank([lower, write("b.csv", RING.upper())], ["g1"])
    with pytest.raises(InputError, match="'G1' is like 'g1'"):
        graphreg_cli.classify(lower, {"G1": "x", "G2": "x", "g9": "y"})


def test_relations_that_differ_only_in_case(write):
    with pytest.raises(InputError, match="'CALLS' and 'calls'"):
        graphreg_cli.rank(write("e", "a,b,k\n1,2,CALLS\n2,3,calls\n"), ["1"], relation_column="k")


@pytest.mark.parametrize(
    ("classes", "codes"),
    [("x y NA", ["placeholder-class"]), ("EU AS NA", []), ("x NA NA", []), ("x y none", [])],
)
def test_what_programs_write_for_a_missing_label(tmp_path, classes, codes):
    labels = "".join(f"g{n},{name}\n" for n, name in enumerate(classes.split()))
    assert read(tmp_path, RING, labels=labels).codes == codes


@pytest.fixture(params=["jsonl", "parquet", "frame"])
def typed(request, write):
    def table(name, rows):
        if request.param == "jsonl":
            return write(f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        frame = pd.DataFrame(rows)
        return frame if request.param == "frame" else write(f"{name}.parquet", frame.to_parquet())

    return table


def test_a_list_is_several_rows(typed):
    rows = [{"who": "a", "knows": ["b", "c"]}, {"who": "b", "knows": ["c"]}]
    graph = graphreg_cli.rank(typed("e", rows), ["a"], strict=True).summary["graph"]
    assert (graph["nodes"], graph["edges"]) == (3, 3)
    devices = [{"account": "a", "device": [1, 2]}, {"account": "b", "device": [2]}]
    devices.append({"account": "c", "device": []})
    ranked = graphreg_cli.rank(typed("d", devices), ["a"], via="device").to_frame()
    assert ranked["status"].tolist() == ["seed", "candidate", "unreachable"]
    labels = typed("s", [{"node": "a", "label": ["x", "y"]}, {"node": "c", "label": ["z"]}])
    found = graphreg_cli.classify(typed("e", rows), labels, multi_label=True, method="smooth2")
    assert found.summary["counts"]["seeds_by_class"] == {"x": 1, "y": 1, "z": 1}
