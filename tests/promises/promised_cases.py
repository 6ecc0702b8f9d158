"""The inputs and calls that `record.py` tries. A release's folder keeps its own copy of them."""

import numpy as np
import openpyxl

CLASSES = ("blue", "green", "red")
SEEDED = "edges.csv --labels seeds.csv"
NAMED = f"classify {SEEDED} --method directed"
POINTS = "--features points.csv"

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
METHODS = {name: _SEEDED | keywords for name, keywords in _METHODS.items()}

FUNCTIONS = {
    "classify": {"scores": True},
    "evaluate": {"folds": 2, "curve": False, "truth": None},
    "explain": {"node": "n40", "top": 2},
    "suggest": {"n": 2},
    "audit": {"n": 2},
    "cluster": {"k": 2},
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
}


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
    "zeros.csv": "id,x,y\na,1.5,0\nb,0,0\nc,1,1\nd,0,9.5\n",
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
