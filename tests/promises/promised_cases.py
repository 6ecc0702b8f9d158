"""The inputs and calls that `record.py` tries. A release's folder keeps its own copy of them."""

import numpy as np
import openpyxl

CLASSES = ("blue", "green", "red")
SEEDED = "edges.csv --labels seeds.csv"
NAMED = f"classify {SEEDED} --method directed"
POINTS = "--features points.csv"
MIXED = "--features people.csv"
LISTED = "edges.csv --seeds known.txt"
RELATIONS = "refunds.csv logins.csv --via device_id --signed size"

# Results for `diff` to compare, which the release itself writes.
RESULTS = {
    "old-labels.csv": "classify edges.csv --labels seeds.csv --method smooth2",
    "new-labels.csv": "classify edges.csv --labels absent.csv --method directed",
    "old-ranking.csv": f"rank {LISTED} --method smooth2",
    "new-ranking.parquet": f"rank {LISTED} --method directed",
    "cut-ranking.jsonl": f"rank {LISTED} --method directed -n 2",
    "old-clusters.csv": "cluster edges.csv -k 3",
    "new-clusters.csv": "cluster edges.csv -k 2",
}
CHANGED = "diff old-labels.csv new-labels.csv"

RUNS = {
    "auto": f"classify {SEEDED} -o out.csv",
    "named": f"{NAMED} -o out.csv",
    "nonlinear": f"classify {SEEDED} --method smoothp --p 1.5 --mu 1 -o out.csv",
    "tuned": f"{NAMED} --alpha auto --gamma auto -o out.csv",
    "priors": f"{NAMED} --priors priors.csv -o out.csv",
    "multi-label": "classify edges.csv --labels tags.csv --multi-label -o out.csv",
    "features": f"classify {POINTS} --labels seeds.csv -o out.csv",
    "parts": f"{NAMED} -o out/",
    "variables": "classify edges.csv",
    "evaluate": f"evaluate {SEEDED} --json",
    "evaluate-truth": f"evaluate {SEEDED} --truth truth.csv --method smooth2 --no-curve --json",
    "explain": f"explain {SEEDED} --node n40 --json",
    "explain-named": f"explain {SEEDED} --node n40 --method directed --json",
    "suggest": f"suggest {SEEDED} -n 3 -o out.csv",
    "audit": f"audit {SEEDED} -o out.csv",
    "cluster": "cluster edges.csv -k 3 -o out.csv",
    "inspect": f"inspect {SEEDED} --json",
    "inspect-features": f"inspect {POINTS} --json",
    "graph": "graph edges.csv",
    "formula": "classify formula.csv --labels ends.csv --method smooth2 -o out.csv",
    "unknown-flag": f"{NAMED} --no-such-flag",
    "out-of-range": f"{NAMED} --alpha 2",
    "usage": "cluster path.csv -k 9 -o out.csv",
    "bad-input": "classify negative.csv --labels ends.csv -o out.csv",
    "strict": "classify edges.csv --labels absent.csv --strict -o out.csv",
    "not-converged": f"{NAMED} --max-iter 1 -o out.csv",
    "rank": f"rank {LISTED} --negatives cleared.txt -o out.csv",
    "rank-named": f"rank {LISTED} --method smooth2 -n 5 -o out.csv",
    "rank-mixed": f"rank {LISTED} {MIXED} -o out.csv",
    "rank-relations": f"rank {RELATIONS} --seeds known.txt -o out.csv",
    "rank-nobody": "rank path.csv --seeds known.txt -o out.csv",
    "rank-nonlinear": f"rank {LISTED} --method smooth1",
    "evaluate-seeds": f"evaluate {LISTED} --json",
    "explain-seeds": f"explain {LISTED} --node n39 --json",
    "explain-seeds-mixed": f"explain {LISTED} {MIXED} --node n39 --json",
    "relations": f"classify {RELATIONS} --labels seeds.csv -o out.csv",
    "explain-relations": f"explain {RELATIONS} --labels seeds.csv --node n40 --json",
    "inspect-relations": f"inspect {RELATIONS} --labels seeds.csv --json",
    "hint": "classify overlap.csv --labels numbered.csv --method smooth2 -o out.csv",
    "mixed": f"classify {SEEDED} {MIXED} -o out.csv",
    "mixed-alone": f"classify {MIXED} --labels seeds.csv -o out.csv",
    "rescaled": "classify --features units.csv --labels seeds.csv -o out.csv",
    "untypical": "classify rings.csv --labels skewed.csv -o out.csv",
    "evaluate-mixed": f"evaluate {SEEDED} {MIXED} --method auto --no-curve --json",
    "explain-mixed": f"explain {SEEDED} {MIXED} --node n40 --json",
    "inspect-mixed": f"inspect {SEEDED} {MIXED} --json",
    "allowed": "classify edges.csv --labels absent.csv --method smooth2 --strict"
    " --allow missing-seeds -o out.csv",
    "repeated-option": f"{NAMED} --alpha 0.5 --alpha 0.6 -o out.csv",
    "diff": f"{CHANGED} --json",
    "diff-exceeded": f"{CHANGED} --max-changed 0 -o out.csv",
    "diff-rankings": "diff old-ranking.csv new-ranking.parquet -n 10 --json",
    "diff-clusters": "diff old-clusters.csv new-clusters.csv --json",
    "diff-first": "diff none.csv new-labels.csv --missing-ok --json",
    "diff-unlike": "diff old-labels.csv old-ranking.csv",
}
VARIABLES = {"variables": {"GRAPHREG_LABELS": "seeds.csv", "GRAPHREG_NO_SCORES": "1"}}
CHECKPOINTED = f"{NAMED} --scheduler local --threads 1 --checkpoint checkpoint -o out.csv"

# Values for the flags that list no choices. Any other is tried with 2.
FLAG_VALUES = {
    "--method": ["auto", "directed", "smooth2", "smooth1", "smoothp", "poisson"],
    "--alpha": ["0.5", "auto"],
    "--mu": ["0.5", "auto"],
    "--gamma": ["0.25"],
    "--tol": ["1e-8"],
    "--min-confidence": ["0.5"],
    "--neighbors": ["5", "all"],
    "--delimiter": [";", "tab", "comma", "semicolon", "pipe", "space"],
    "--labels-delimiter": [";", "tab"],
    "--encoding": ["latin-1"],
    "--labels-encoding": ["latin-1"],
    "--scheduler": ["local"],
    "--features-delimiter": [";", "tab"],
    "--max-changed": ["0.5"],
    "--allow": ["missing-seeds"],
}

_SEEDED = {"edges": "edges.csv", "labels": "seeds.csv"}
_METHODS = {
    "directed": {"method": "directed"},
    "directed-gamma": {"method": "directed", "gamma": 0.9, "alpha": 0.5},
    "directed-balance": {"method": "directed", "balance": True},
    "directed-tuned": {"method": "directed", "alpha": "auto"},
    "smooth2": {"method": "smooth2"},
    "smooth2-priors": {"method": "smooth2", "priors": "priors.csv"},
    "smooth2-tuned": {"method": "smooth2", "alpha": "auto"},
    "smooth2-uncertain": {"method": "smooth2", "min_confidence": 0.6},
    "smooth1": {"method": "smooth1", "mu": 3},
    "smoothp": {"method": "smoothp", "p": 1.5, "mu": 1, "balance": True},
    "poisson": {"method": "poisson"},
    "poisson-priors": {"method": "poisson", "priors": "priors.csv"},
}
_RELATIONS = {"edges": ["refunds.csv", "logins.csv"], "via": "device_id", "signed": "size"}
_METHODS |= {
    "smooth2-relations": {"method": "smooth2"} | _RELATIONS,
    "directed-signed": {"method": "directed", "edges": "refunds.csv", "signed": "relation"},
    "poisson-unlabelled": {"method": "poisson", "unlabelled": "green"},
}
_LABELS = {"old": "old-labels.csv", "new": "new-labels.csv"}
# The calls whose every cell is promised.
METHODS = {name: ("classify", _SEEDED | keywords) for name, keywords in _METHODS.items()} | {
    "diff-labels": ("diff", _LABELS),
    "diff-rankings": ("diff", {"old": "old-ranking.csv", "new": "new-ranking.parquet", "n": 10}),
    "diff-clusters": ("diff", {"old": "old-clusters.csv", "new": "new-clusters.csv"}),
}

_LISTED = {"edges": "edges.csv", "seeds": "known.txt"}
# A function, the arguments that it takes by position, and some keywords of its own.
FUNCTIONS = {
    "classify": ("classify", _SEEDED, {"scores": True}),
    "evaluate": ("evaluate", _SEEDED, {"folds": 2, "curve": False, "truth": None}),
    "explain": ("explain", _SEEDED, {"node": "n40", "top": 2}),
    "suggest": ("suggest", _SEEDED, {"n": 2}),
    "audit": ("audit", _SEEDED, {"n": 2}),
    "cluster": ("cluster", {"edges": "edges.csv"}, {"k": 2}),
    "rank": ("rank", _LISTED, {"n": 5, "negatives": ["n1", "n2"]}),
    "evaluate-seeds": ("evaluate", {"edges": "edges.csv"}, {"seeds": "known.txt"}),
    "explain-seeds": (
        "explain",
        {"edges": "edges.csv"},
        {"seeds": {"n0": 2, "n3": 1}, "node": "n39"},
    ),
    "diff": ("diff", _LABELS, {"max_changed": 1.0, "missing_ok": False, "n": None}),
}
_UNSET = """features nodes duplicates neighbors metric kernel lambda_ format header delimiter sheet
encoding decimal labels_header labels_delimiter labels_sheet labels_encoding source_column
target_column weight_column id_column label_column ignore_column node_attribute threads gamma tol
max_iter"""
_OFF = "multi_label undirected reverse unweighted standardize exact_neighbors strict"
# Between them these use every keyword: first those that `cluster` takes too, then the others.
KEYWORDS = {
    "defaults": (
        {"edges": "edges.csv", "random_seed": 0}
        | dict.fromkeys(_UNSET.split())
        | dict.fromkeys(_OFF.split(), False),
        {"labels": "seeds.csv", "method": "auto", "balance": False, "min_confidence": 0.0}
        | dict.fromkeys(["alpha", "mu", "p", "epsilon", "priors"]),
    ),
    "text": (
        {"edges": "european.txt", "format": "text", "header": True, "delimiter": ";"}
        | {"encoding": "latin-1", "decimal": ",", "source_column": "départ", "target_column": 1}
        | {"weight_column": "km", "duplicates": "max", "reverse": True, "nodes": ["lonely"]}
        | {"gamma": 0.25, "tol": 1e-4, "max_iter": 500, "threads": 1, "random_seed": 3},
        {"labels": "seeds.csv", "labels_header": True, "labels_delimiter": "comma"}
        | {"labels_encoding": "utf-8", "id_column": "node", "label_column": 2}
        | {"method": "directed", "alpha": 0.5, "balance": True, "min_confidence": 0.1},
    ),
    "workbook": (
        {"edges": "book.xlsx", "sheet": "edges", "undirected": True, "unweighted": True},
        {"labels": "book.xlsx", "labels_sheet": "seeds", "priors": "priors.csv"}
        | {"method": "smoothp", "p": 2.5, "mu": 1, "epsilon": 1e-6},
    ),
    "graph-file": (
        {"edges": "graph.gml", "node_attribute": "label", "strict": True},
        {"labels": "tags.csv", "multi_label": True, "method": "smooth2"},
    ),
    "features": (
        {"features": "points.csv", "id_column": 1, "ignore_column": ["z"], "neighbors": 6}
        | {"metric": "manhattan", "standardize": True, "kernel": "exponential", "lambda_": 2}
        | {"exact_neighbors": True},
        {"labels": {"n0": "a", "n3": "a", "n1": "b", "n4": "b"}, "method": "smooth2"},
    ),
    "relations": (
        {
            "edges": {"paid": "refunds.csv", "used": "logins.csv", "sent": "channels.csv"},
            "via": ["device_id"],
        }
        | {"signed": "relation", "relation_column": "channel", "allow": ["unreachable"]},
        {"labels": "seeds.csv", "unlabelled": ["green"], "method": "smooth2"},
    ),
    "attributes": (
        {"edges": "edges.csv", "features": "people.csv", "features_header": True}
        | {"features_delimiter": "comma", "features_sheet": None}
        | {"text_column": ["note"], "category_column": "age", "ignore_column": "joined"},
        {"labels": "seeds.csv", "method": "auto"},
    ),
    "array": (
        {"features": "vectors.npy", "ids": "ids.txt", "neighbors": 5},
        {"labels": "seeds.csv", "method": "smooth2"},
    ),
}
# The functions that are not tried with each set of keywords.
NOT_FOR = {"relations": ["diff"], "attributes": ["diff", "cluster"], "array": ["diff"]}


def _classify(edges, **keywords):
    return "classify", {"edges": edges, "labels": "ends.csv", "method": "smooth2"} | keywords


def _points(features, **keywords):
    return _classify(None, features=features, **keywords)


WARNINGS = {
    "class-case": _classify("path.csv", labels={"a": "x", "d": "X"}),
    "collapse": _classify("star.csv"),
    "doubtful-column": _classify("triples.csv"),
    "doubtful-comment": _classify("comment.csv", labels={"1": "x", "3": "y"}),
    "doubtful-delimiter": _classify("pairs.txt", labels={"(0": "x", "1) (0": "y"}),
    "doubtful-header": _classify("heading.csv"),
    "doubtful-row": _points("totals.csv"),
    "doubtful-weights": _classify("distances.csv"),
    "few-unlabelled": ("suggest", {"edges": "path.csv", "labels": "ends.csv", "n": 3}),
    "fewer-clusters": ("cluster", {"edges": "lopsided.csv", "k": 3, "gamma": 0}),
    "lookalike-ids": _classify("lookalikes.csv"),
    "method-left-out": (
        "evaluate",
        {"edges": "cliques.csv", "labels": {"a": "x", "b": "x", "c": "y", "d": "y"}}
        | {"method": ["smooth1", "smooth2"], "mu": 1, "max_iter": 6, "folds": 2, "curve": False},
    ),
    "missing-seeds": _classify("edges.csv", labels="absent.csv"),
    "nothing-judged": ("audit", {"edges": "path.csv", "labels": "ends.csv"}),
    "priors-missed": _classify("star.csv", priors={"x": 0.5, "y": 0.5}),
    "repeated-header": _classify("joined.csv"),
    "tiny-components": ("cluster", {"edges": "islands.csv", "k": 2}),
    "undirected-input": _classify("path.csv", undirected=True, method="directed"),
    "uneven-weights": _classify("uneven.csv", method="poisson"),
    "unreachable": _classify("islands.csv"),
    "unseeded-classes": (
        "evaluate",
        {"edges": "path.csv", "labels": "ends.csv", "truth": {"b": "x", "c": "z"}}
        | {"method": "smooth2", "curve": False},
    ),
    "weights-underflow": _points("zeros.csv", kernel="exponential", lambda_=500),
    "zero-vectors": _points("zeros.csv", metric="cosine"),
    "giveaway-column": _classify(
        "edges.csv", features="leak.csv", labels="truth.csv", method="auto"
    ),
    "mostly-ties": _classify("complete.csv"),
    "no-candidates": ("rank", {"edges": "path.csv", "seeds": ["a", "b"], "negatives": ["c", "d"]}),
    "nothing-predicted": _classify("path.csv", labels={"a": "x", "b": "x", "c": "y", "d": "y"}),
    "numeric-classes": _classify("edges.csv", labels={f"n{n}": f"{n / 7:.2f}" for n in range(30)}),
    "parts-as-relations": _classify(["part-0.csv", "part-1.csv"]),
    "placeholder-class": _classify(
        "edges.csv", labels={f"n{n}": "unknown" for n in range(45)} | {"n0": "x", "n1": "y"}
    ),
    "respelt": ("diff", {"old": "padded.csv", "new": "unpadded.csv"}),
    "rounded-ids": _classify("rounded.csv", labels={"1": "x", "2": "y"}),
    "short-ranking": ("diff", {"old": "old-ranking.csv", "new": "cut-ranking.jsonl", "n": 10}),
    "stray-values": _points("stray.csv", labels="seeds.csv"),
}

_PATH = "source,target\na,b\nb,c\nc,d\n"
_STAR = "".join(f"a,{leaf}\n" for leaf in range(120))
_SMALL_FILES = {
    "cliques.csv": _PATH + "a,e\nb,e\nc,f\nd,f\n",
    "comment.csv": "#0,1\n1,2\n2,3\n",
    "distances.csv": "from,to,km\na,b,3\nb,c,1\nc,d,2\n",
    "ends.csv": "node,label\na,x\nd,y\n",
    "formula.csv": _PATH + "d,=1+1\n",
    "heading.csv": "kunde,ware\na,b\nb,c\nc,d\n",
    "islands.csv": _PATH + _STAR + "y,z\n" + "".join(f"p{n},p{n + 1}\n" for n in range(40)),
    "joined.csv": _PATH + "source,target\nd,a\n",
    "lookalikes.csv": _PATH + "a,caf\u00e9\nd,cafe\u0301\n",
    "lopsided.csv": "source,target,weight\ng,c,1\nd,c,1e12\nf,b,1e12\n",
    "negative.csv": "source,target,weight\na,b,1\nb,d,-1\n",
    "pairs.txt": "(0,1) (0,2)\n(0,2) (0,1)\n",
    "path.csv": _PATH,
    "priors.csv": "class,share\nblue,0.5\ngreen,0.25\nred,0.25\n",
    "star.csv": _PATH + _STAR,
    "totals.csv": "id,x\na,1.5\nd,2\nTotal,3.5\n",
    "triples.csv": "a,knows,b\nb,knows,d\nd,likes,a\n",
    "uneven.csv": "source,target,weight\na,b,1\nb,d,1\nd,c,1e-18\n",
    "cleared.txt": "n1\nn2\nn4\n",
    "complete.csv": _PATH + "a,c\na,d\nb,d\n",
    "known.txt": "".join(f"n{n}\n" for n in range(0, 24, 3)),
    "numbered.csv": "node,label\n0,x\n9,y\n",
    "overlap.csv": "account_id,device_id\n" + "".join(f"{n},{n + 1}\n" for n in range(9)),
    "padded.csv": "node,label,confidence,status\n007,x,1,seed\n8,y,1,seed\n",
    "part-0.csv": "source,target\na,b\nb,c\n",
    "part-1.csv": "source,target\nc,d\n",
    "rounded.csv": "1,1.2E+11\n1,2\n",
    "unpadded.csv": "node,label,confidence,status\n7,x,1,seed\n8,y,1,seed\n",
    "zeros.csv": "id,x,y\na,1.5,0\nb,0,0\nc,1,1\nd,0,9.5\n",
}


_TOPICS = ("invoice refund payment", "login password reset", "parcel courier delivery")


def people(kind, rng, gaps=True):
    """Columns of text, categories, dates and numbers, each of which hints at the class."""
    size = len(kind)
    fillers = rng.choice(["please", "today", "again", "urgent", "thanks", "help"], (size, 2))
    ages = (25 + 15 * kind + rng.normal(0, 3, size)).round(1).tolist()
    days = 300 * kind + (rng.integers(-300, 300, size) if gaps else 0)
    plans = np.where(gaps * rng.random(size) > 0.7, rng.integers(0, 3, size), kind)
    return {
        "note": [
            " ".join([*rng.permutation(_TOPICS[k].split())[: 2 if gaps else 3], *words])
            for k, words in zip(kind, fillers, strict=True)
        ],
        "plan": [("free", "team", "pro")[plan] for plan in plans],
        "joined": (np.datetime64("2021-01-01") + days).astype(str).tolist(),
        "age": [None if gaps and row % 7 == 5 else age for row, age in enumerate(ages)],
    }


def in_units(kind, rng, noise=0.6):
    """Numbers whose widest column says nothing of the class, so they need scaling."""
    telling = (noise * rng.normal(size=(len(kind), 3)) + 2.5 * np.eye(3)[kind]) * [0.01, 1, 20]
    return np.c_[telling, rng.normal(5e4, 1e4 * noise, len(kind))].round(4).tolist()


def estimator_data():
    """For each pickle: X, y, new rows that are typical of their classes, and those classes."""
    rng, kind, new = np.random.default_rng(1), np.arange(90) % 3, np.arange(6) % 3
    y = [CLASSES[k] if row < 45 else "" for row, k in enumerate(kind)]
    labels = [CLASSES[k] for k in new]
    return {
        "mixed": (people(kind, rng), y, people(new, rng, gaps=False), labels),
        "rescaled": (in_units(kind, rng), y, in_units(new, rng, noise=0.1), labels),
    }


def write_inputs(folder):
    """Three classes among 48 nodes, with weighted links that mostly stay within a class."""
    rng, size = np.random.default_rng(0), 48
    kind = np.arange(size) % 3
    linked = rng.random((size, size)) < np.where(kind[:, None] == kind, 0.2, 0.03)
    pairs = [(u, v, round(rng.uniform(0.5, 3), 2)) for u, v in np.argwhere(linked) if u != v]
    edges = [("source", "target", "weight"), *((f"n{u}", f"n{v}", w) for u, v, w in pairs)]
    truth = [("node", "label"), *((f"n{u}", CLASSES[kind[u]]) for u in range(size))]
    seeds = [*truth[:19], truth[19], truth[22]]
    points = (rng.normal(size=(size, 3)) + 2.5 * np.eye(3)[kind]).round(2)
    tables = {
        "edges.csv": edges,
        "truth.csv": truth,
        "seeds.csv": seeds,
        "absent.csv": [*seeds, ("nobody", "red")],
        "tags.csv": [*seeds, ("n0", "red"), ("n3", "red"), ("n4", "blue")],
        "points.csv": [("id", *"xyz"), *((f"n{u}", *row) for u, row in enumerate(points))],
    }
    ids, columns = [f"n{u}" for u in range(size)], people(kind, rng)
    cells = [["" if cell is None else cell for cell in column] for column in columns.values()]
    tables |= {
        "people.csv": [("id", *columns), *zip(ids, *cells, strict=True)],
        "units.csv": [("id", *"wxyz"), *((ids[u], *r) for u, r in enumerate(in_units(kind, rng)))],
        "leak.csv": [
            ("id", "x", "closed"),
            *zip(ids, rng.random(size).round(2), "abc" * 16, strict=True),
        ],
        "stray.csv": [
            ("id", "x", "y"),
            ("n0", "pending", 1),
            *(r[:3] for r in tables["points.csv"][2:]),
        ],
        # A tenth of these nodes are fraud, and yet half of the seeds are.
        "rings.csv": [
            edges[0][:2],
            *((u, (u + step) % 30) for u in range(30) for step in (1, 3)),
            *((30 + u, 30 + (u + step) % 270) for u in range(270) for step in (1, 11)),
            (0, 30),
        ],
        "skewed.csv": [
            truth[0],
            *((u, "fraud") for u in range(25)),
            *((u, "ok") for u in range(40, 290, 10)),
        ],
        "ids.txt": [[node] for node in ids],
        "logins.csv": [
            ("account_id", "device_id"),
            *((ids[u], kind[u] + 3 * device) for u in range(size) for device in rng.choice(5, 2)),
        ],
        "channels.csv": [
            ("source", "target", "channel"),
            *((u, v, "card" if w < 2 else "wire") for u, v, w in edges[1:]),
        ],
        "refunds.csv": [
            ("payer", "payee", "amount"),
            *((u, v, w if row % 9 else -w) for row, (u, v, w) in enumerate(edges[1:])),
        ],
    }
    np.save(folder / "vectors.npy", points)
    files = {
        name: "".join(",".join(map(str, row)) + "\n" for row in rows)
        for name, rows in tables.items()
    }
    nodes = "".join(f'node [id {u} label "n{u}"]\n' for u in range(size))
    links = "".join(f"edge [source {u} target {v}]\n" for u, v, _ in pairs)
    files["graph.gml"] = f"graph [\ndirected 1\n{nodes}{links}]\n"
    for name, text in (files | _SMALL_FILES).items():
        (folder / name).write_text(text, encoding="utf-8")
    european = "".join(f"{v};{u};{w}\n".replace(".", ",") for u, v, w in edges[1:])
    (folder / "european.txt").write_text(f"arrivée;départ;km\n{european}", encoding="latin-1")
    book = openpyxl.Workbook()
    for name, rows in {"edges": edges, "seeds": seeds}.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
