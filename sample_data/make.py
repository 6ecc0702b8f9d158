"""Rebuild the sample data from the installed packages: python sample_data/make.py"""

import ast
import csv
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

import networkx as nx
import numpy as np
from sklearn.datasets import load_digits

HERE = Path(__file__).parent
PACKAGES = {
    "networkx": "networkx",
    "openpyxl": "openpyxl",
    "pandas": "pandas",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}
"""The name to import, and the name to install."""
SEEDS_PER_CLASS = 5
TOPICS = {
    "school": ["pupils", "timetables", "exams", "parents", "lessons"],
    "clinic": ["patients", "appointments", "prescriptions", "nurses", "scans"],
    "shop": ["stock", "refunds", "deliveries", "discounts", "tills"],
}
NOTES = [
    "Asked how to keep track of {} and {}",
    "Wants a weekly list of {}, and later of {}",
    "Called about {}; we also spoke of {}",
]


def source_files(package):
    """Each module of a package, its tests aside, with the file that holds it."""
    root = Path(find_spec(package).origin).parent
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root.parent).with_suffix("").parts
        if not {"tests", "conftest"} & set(parts):
            yield ".".join(parts).removesuffix(".__init__"), path


def imported_by(module, path, modules):
    """Those of `modules` that the file's import statements name."""
    parent = module if path.stem == "__init__" else module.rpartition(".")[0]
    for statement in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names if alias.name in modules)
        elif isinstance(statement, ast.ImportFrom):
            base = resolve_name("." * statement.level + (statement.module or ""), parent)
            for alias in statement.names:
                # `from a import b` takes the module a.b if there is one, and else a name in a.
                yield from [name for name in (f"{base}.{alias.name}", base) if name in modules][:1]


def import_graph():
    modules = dict(entry for package in PACKAGES for entry in source_files(package))
    graph = nx.DiGraph(
        (module, target)
        for module, path in modules.items()
        for target in imported_by(module, path, modules)
        if target != module
    )
    # Leave out the few modules that share no importer and no import with the main body: the
    # directed method could say nothing about them.
    while True:
        alike = nx.Graph()
        for module in graph:
            nx.add_path(alike, graph.successors(module))
            nx.add_path(alike, graph.predecessors(module))
        body = max(nx.connected_components(alike), key=len)
        if len(body) == len(graph):
            return graph
        graph = graph.subgraph(body).copy()


def write(path, rows, delimiter=","):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


def write_labels(folder, labels, seeds):
    write(folder / "labels.csv", [("node", "label"), *labels.items()])
    write(folder / "seeds.csv", [("node", "label"), *((node, labels[node]) for node in seeds)])


def write_features(folder, ids, columns, points):
    rows = ([node, *point] for node, point in zip(ids, points.tolist(), strict=True))
    write(folder / "features.csv", [["id", *columns], *rows])


def random_seeds(labels):
    rng = np.random.default_rng(0)
    for name in sorted(set(labels.values())):
        members = [node for node, label in labels.items() if label == name]
        yield from sorted(rng.choice(members, SEEDS_PER_CLASS, replace=False))


def make_imports(folder):
    graph = import_graph()
    labels = {module: module.partition(".")[0] for module in sorted(graph)}
    write(folder / "edges.tsv", [("source", "target"), *sorted(graph.edges)], "\t")
    write_labels(folder, labels, random_seeds(labels))


def make_digits(folder):
    digits = load_digits()
    labels = {f"image{row:04}": int(digit) for row, digit in enumerate(digits.target)}
    write_features(folder, labels, digits.feature_names, digits.data.astype(int))
    write_labels(folder, labels, random_seeds(labels))


def make_spirals(folder):
    turn = np.linspace(0.5, 3 * np.pi, 80)
    arm = np.c_[turn * np.cos(turn), turn * np.sin(turn)] / (3 * np.pi)
    labels = {f"{name}{step:02}": name for name in "ab" for step in range(len(arm))}
    write_features(folder, labels, ["x", "y"], np.r_[arm, -arm].round(12))
    write_labels(folder, labels, ["a79", "b79"])


def make_customers(folder, size=600):
    """Made up. A customer mostly refers its own kind, and its row gives only hints."""
    rng = np.random.default_rng(0)
    kinds = rng.choice([*TOPICS], size, p=[0.3, 0.3, 0.4])
    labels = {f"c{row:03}": str(kind) for row, kind in enumerate(kinds)}

    def cells(kind):
        rank = [*TOPICS].index(kind)
        topics = [kind if rng.random() < 0.6 else rng.choice([*TOPICS]) for _ in range(2)]
        row = [
            1 + round(rng.lognormal(3 - 0.6 * rank, 0.8)),
            f"{rng.lognormal(6, 1):.2f}",
            rng.choice(["basic", "plus", "team"], p=np.roll([0.2, 0.2, 0.6], rank)),
            np.datetime64("2021-01-01") + rng.integers(1400),
            rng.random() < (0.7 if kind == "school" else 0.3),
            rng.choice(NOTES).format(*(rng.choice(TOPICS[topic]) for topic in topics)),
        ]
        return ["" if rng.random() < 0.08 else cell for cell in row]

    header = ["id", "staff", "spend", "plan", "joined", "pays_yearly", "note"]
    write(folder / "features.csv", [header, *([id, *cells(kind)] for id, kind in labels.items())])
    linked = [*labels][: -size // 10]
    alike = {kind: [id for id in linked if labels[id] == kind] for kind in TOPICS}
    referrals = {
        (id, str(rng.choice(alike[labels[id]] if rng.random() < 0.7 else linked)))
        for id in linked * 2
    }
    write(
        folder / "edges.csv", [("source", "target"), *sorted(p for p in referrals if p[0] != p[1])]
    )
    write_labels(folder, labels, sorted(rng.choice([*labels], size // 10, replace=False)))


def make_payments(folder, size=500, rings=6, ring=10):
    """Made up. The accounts of a ring pay each other, and share a few devices."""
    rng = np.random.default_rng(0)
    gangs = rng.permutation(size)[: rings * ring].reshape(rings, ring)
    labels = {account: "fraud" if account in gangs else "honest" for account in range(size)}
    inside = [rng.choice(gang, (2 * ring, 2)) for gang in gangs]
    pairs = rng.permutation(np.vstack([rng.integers(size, size=(3 * size, 2)), *inside]))
    amounts = rng.lognormal(3.5, 1, len(pairs)) * rng.choice([1, -1], len(pairs), p=[0.97, 0.03])
    rows = [
        (a, b, f"{amount:.2f}") for (a, b), amount in zip(pairs, amounts, strict=True) if a != b
    ]
    write(folder / "payments.csv", [("payer", "payee", "amount"), *rows])
    shared = [np.c_[gang, rng.choice(rng.integers(size, size=2), ring)] for gang in gangs]
    logins = np.vstack([np.c_[np.arange(size), rng.integers(size, size=size)], *shared])
    write(folder / "logins.csv", [("account_id", "device_id"), *rng.permutation(logins)])
    write_labels(folder, labels, sorted(rng.choice(size, size // 4, replace=False)))


def make_houses(folder, size=400):
    """Made up. A price follows the house's area, its kind and the part of town."""
    rng = np.random.default_rng(0)
    ids, (x, y) = [f"h{row:03}" for row in range(size)], (places := rng.random((size, 2))).T
    areas, kinds = rng.lognormal(4.4, 0.3, size).round(), rng.choice(["flat", "detached"], size)
    logs = 0.4 * np.sin(5 * x) + 0.3 * np.cos(4 * y) + 0.25 * (kinds == "detached")
    prices = (3000 * areas * rng.lognormal(logs, 0.1)).round(-3).astype(int)
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1:5]
    pairs = {(ids[min(a, b)], ids[max(a, b)]) for a in range(size) for b in nearest[a]}
    write(folder / "edges.csv", [("source", "target"), *sorted(pairs)])
    write_features(folder, ids, ["area", "kind"], np.c_[areas.astype(int), kinds])
    labels = dict(zip(ids, prices.tolist(), strict=True))
    write_labels(folder, labels, sorted(rng.choice(ids, size // 5, replace=False)))


if __name__ == "__main__":
    make_imports(HERE)
    make_digits(HERE / "digits")
    make_spirals(HERE / "spirals")
    make_customers(HERE / "customers")
    make_payments(HERE / "payments")
    make_houses(HERE / "houses")
    print("Made from", ", ".join(f"{name} {version(name)}" for name in PACKAGES.values()))
