"""--report through the real command, and its pages in a real browser."""

import base64
import csv
import io
import json
import re
import signal
import subprocess
from collections import Counter

import numpy as np
import pytest
from browser import CHROMIUM, DESKTOP, PHONE, chromium_tab
from conftest import COMMAND, SAMPLES, clean_environment, rows_of
from graphs import edge_text, label_text, planted_graph, seeds_of
from pages import SECTIONS, Page, page_of

JOB = ["edges.tsv", "--labels", "seeds.csv"]
SMOOTH = ["classify", *JOB, "--method", "smooth2", "-o", "out.csv", "--report", "page.html"]
AWKWARD = [
    "<script>document.title='ran'</script>",
    '"><img src=http://report.invalid/x onerror=alert(1)>',
    r"$x$ $\frac{$ {{ 7*7 }}",
    "_hidden &amp;",
    "東京 🗼",
    "https://report.invalid/" + "a" * 3000 + "/end",
    "bell\x07\x1b[31m\u202eevil",
]


@pytest.fixture
def planted(write):
    graph, classes = planted_graph(0, size=240, within=0.6)
    write("edges.tsv", edge_text(graph))
    write("seeds.csv", label_text(seeds_of(range(60), classes[:60])))
    return graph, classes


@pytest.fixture
def read(tmp_path):
    return lambda name: (tmp_path / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def tab():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH; install it, or name one in CHROMIUM")
    with chromium_tab() as opened:
        yield opened


def test_the_page_agrees_with_the_table_and_the_summary(graphreg, planted, read):
    arguments = ["classify", *JOB, "-o", "out.csv", "--report", "my page.html"]
    assert graphreg(*arguments, env={"GRAPHREG_RANDOM_SEED": "3"}).stderr == ""
    page, rows = Page(read("my page.html")), rows_of(read("out.csv"))
    validation = json.loads(read("out.summary.json"))["validation"]
    assert page.sections == SECTIONS

    tested, right = page.tested_and_right
    assert (tested, right / tested) == (validation["held_out"], validation["accuracy"])
    assert "Expect {:.0%} to {:.0%}".format(*validation["interval"]) in page.text("trust")
    sizes = Counter(row["label"] for row in rows.values())
    assert {row[0]: int(row[2]) for row in page.rows("classes")[1:]} == sizes

    edges = [
        [rows[v]["label"] for v in line.split()[:2]] for line in read("edges.tsv").splitlines()
    ]
    leaving = Counter(tail for tail, _ in edges)
    shares = {pair: f"{n / leaving[pair[0]]:.0%}" for pair, n in Counter(map(tuple, edges)).items()}
    assert page.matrix("links") == shares

    predicted = [row for row in rows.values() if row["status"] == "predicted"]
    doubtful = sorted(predicted, key=lambda row: float(row["confidence"]))[:15]
    assert [row[:2] for row in page.rows("doubtful")[1:]] == [
        [row["node"], row["label"]] for row in doubtful
    ]
    command = "GRAPHREG_RANDOM_SEED=3 graphreg classify edges.tsv --labels seeds.csv -o out.csv"
    assert f"{command} --report 'my page.html'" in page.text("command")


@pytest.mark.parametrize("command", ["classify --labels", "evaluate --labels", "rank --seeds"])
def test_files_are_shown_without_their_folders(graphreg, planted, write, read, tmp_path, command):
    home = tmp_path / ("o'private " * 9).strip()
    for folder in "private-jan", "private-feb", "private-parts":
        (home / folder).mkdir(parents=True)
    edges = [home / "private-jan/e.tsv", home.relative_to(tmp_path) / "private-feb/e.tsv"]
    for path in [*edges, home / "private-parts/0.tsv"]:
        write(path, read("edges.tsv"))
    seeds = write(home / "s.csv", "n0\nn1\nn2\n" if "rank" in command else read("seeds.csv"))
    given = *command.split(), seeds, *edges, f"{home}/private-parts/*.tsv"
    given += "--report", "/private/gone.html", "--report=./page.html"
    if "evaluate" not in command:
        given += ("-oo'private.d/out.csv",)
        (tmp_path / "o'private.d").mkdir()
    graphreg(*given, env={"GRAPHREG_SUMMARY": str(home / "summary.json")})
    html = read("page.html").replace("private-parts", "")  # a pattern's relation has its name
    assert "private" not in html and tmp_path.name not in html
    page = Page(html)
    assert "s.csv e.tsv e.tsv '*.tsv'" in page.text("command")
    assert "gone.html" in page.text("warnings")
    assert {"e.tsv", "e.tsv 2"} < {row[0] for row in page.rows("relations")}


def test_an_evaluations_page_agrees_with_its_json(graphreg, planted, write, read):
    _, classes = planted
    write("truth.csv", label_text(seeds_of(range(240), np.r_[classes[:-2], 3, 3])))
    options = ["--truth", "truth.csv", "--method", "directed,poisson", "--json", "-q"]
    summary = graphreg("evaluate", *JOB, *options, "--report", "page.html").json
    page, names = Page(read("page.html")), summary["classes"]
    assert page.sections == ["trust", "warnings", "methods", *SECTIONS[1:]]
    assert "unseeded-classes" in page.text("warnings")
    assert [row[:2] for row in page.rows("methods")[1:]] == [
        [method["name"], f"{method['accuracy']:.1%}"] for method in summary["methods"]
    ]
    best = max(summary["methods"], key=lambda method: method["accuracy"])
    assert f"“{best['name']}” gets {best['accuracy']:.0%} of 180" in page.text("header")
    assert page.matrix("confusion") == {
        (true, given): str(count)
        for true, row in zip(names, best["confusion"], strict=True)
        for given, count in zip([*names, "no label"], row, strict=True)
        if count
    }


def test_the_same_bytes_and_silence_with_no_home(planted, write, read, tmp_path):
    # Neither run inherits variables: some choose the BLAS's kernels, and so move the picture.
    subprocess.run([*COMMAND, *SMOOTH], check=True, cwd=tmp_path, env={"HOME": str(tmp_path)})
    first = read("page.html")
    write("matplotlibrc", "text.usetex: True\nlines.linewidth: 9\nnonsense\n")
    (tmp_path / "scratch").mkdir()
    variables = {"HOME": str(write("home", "")), "TMPDIR": "scratch", "MPLBACKEND": "gone"}
    done = subprocess.run([*COMMAND, *SMOOTH], capture_output=True, cwd=tmp_path, env=variables)
    assert (done.returncode, done.stderr) == (0, b"")
    assert read("page.html") == first
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize(
    ("command", "target", "cause"),
    [
        ("classify", "no/folder.html", "cannot write"),
        ("classify", "-", "is also the file for -o"),
        ("evaluate", "seeds.csv", "is also an input"),
        ("evaluate", "-", "is also the file for stdout"),
    ],
)
def test_a_bad_destination_is_refused_before_reading(graphreg, write, command, target, cause):
    write("seeds.csv", "")
    assert cause in graphreg(command, *JOB, "--report", target, status=2).stderr


def test_a_failure_leaves_the_previous_page(graphreg, planted, write, read, tmp_path):
    write("page.html", "previous")
    graphreg("evaluate", *JOB, "--max-iter", 1, "--report", "page.html", status=4)
    # This one fails last of all, when the page is already drawn.
    graphreg(*SMOOTH, "--summary", "/dev/full", status=1)
    assert read("page.html") == "previous"
    assert {path.name for path in tmp_path.iterdir()} == {"edges.tsv", "seeds.csv", "page.html"}


def test_a_signal_while_drawing_leaves_nothing_behind(write, read, tmp_path):
    write("page.html", "previous")
    (tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        [*COMMAND, "classify", SAMPLES / "edges.tsv", "--labels", SAMPLES / "seeds.csv",
         "--method", "smooth2", "--report", "page.html"],
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=tmp_path,
        env=clean_environment() | {"TMPDIR": "scratch"},
    ) as process:  # fmt: skip
        while not list(tmp_path.glob("scratch/graphreg-*/*")):  # matplotlib is loading
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.02)
        process.send_signal(signal.SIGTERM)
        assert process.communicate() == (b"", b"graphreg: error: terminated\n")
    assert (process.returncode, read("page.html")) == (143, "previous")
    assert {path.name for path in tmp_path.rglob("*")} == {"page.html", "scratch"}


def test_without_a_report_its_libraries_stay_unloaded(graphreg, planted):
    imports = graphreg(*SMOOTH[:-2], env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "graphreg_cli.jobs.predict" in imports
    assert not re.search("matplotlib|jinja2", imports)


def look_at(tab, path):
    """Whatever a page holds, it is inert, whole and no wider than the window."""
    for width in (DESKTOP, PHONE):
        tab.open(path, width)
        requests = [event["request"]["url"] for event in tab.seen("Network.requestWillBeSent")]
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert tab.seen("Log.entryAdded") == []  # where the page's policy reports what it blocked
        assert (
            tab.value("document.querySelectorAll('script, [onerror], [href*=\"/\"]').length") == 0
        )
        assert tab.value("document.title").endswith("graphreg")
        assert tab.value("[...document.images].every(image => image.naturalWidth > 0)")
        tab.value("[...document.querySelectorAll('details')].map(d => d.open = true)")
        assert tab.value("document.documentElement.scrollWidth") <= width
        spilling = """[...document.querySelectorAll('section, td')]
            .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.outerHTML)"""
        assert tab.value(spilling) == []


def test_awkward_ids_and_labels_stay_text(graphreg, write, tab, tmp_path):
    def table(*rows):
        csv.writer(text := io.StringIO()).writerows(rows)
        return text.getvalue()

    graph, classes = planted_graph(1, size=210, classes=7, within=0.95)
    ids = [f"{AWKWARD[c]}{node}" for node, c in enumerate(classes)]
    edges = ([ids[u], ids[v]] for u, v in zip(*graph.weights.nonzero(), strict=True))
    write("<b>.csv", table(["source", "target"], *edges))
    seeds = ([ids[node], AWKWARD[classes[node]]] for node in range(70))
    write("seeds.csv", table(["node", "label"], *seeds, ["<i>absent</i>", AWKWARD[0]]))
    options = ["--labels", "seeds.csv", "--method", "smooth2", "--report", "page.html"]
    run = graphreg("classify", "<b>.csv", *options)
    assert len(run.stderr.splitlines()) == 1 and "absent" in run.stderr

    look_at(tab, tmp_path / "page.html")
    names = tab.value("[...document.querySelectorAll('#classes tbody th')].map(c => c.innerText)")
    clipped = f"{AWKWARD[5][:59]}…{AWKWARD[5][-60:]}"
    assert set(names) == {*AWKWARD[:5], clipped, r"bell\x07\x1b[31m\u202eevil"}
    assert "<i>absent</i>" in tab.value("document.querySelector('#warnings').innerText")
    assert "'<b>.csv'" in tab.value("document.querySelector('pre').innerText")
    assert tab.value("document.querySelectorAll('.graph bdi').length") > 3


@pytest.mark.parametrize("count", [2, 12, 50, 1000])
def test_any_number_of_classes_fits_the_window_and_prints(tab, write, count):
    size = max(300, 4 * count)
    graph, classes = planted_graph(2, size, count, degree=12, within=0.9)
    page = page_of(graph, seeds_of(range(size // 2), classes[: size // 2]), alpha=0.1)
    assert len(page.html.encode()) < 5_000_000
    assert sum(row[0].startswith("c0") for row in page.rows("classes")) == count
    look_at(tab, path := write("page.html", page.html))

    marks = tab.value("[...document.querySelectorAll('#classes .glyph')].map(g => g.outerHTML)")
    assert len(set(marks[:50])) == min(count, 50)
    tab.open(path, DESKTOP)  # afresh, with the long list of classes folded away
    pdf = base64.b64decode(tab.call("Page.printToPDF")["data"])
    assert 2 <= len(re.findall(rb"/Type /Page\b", pdf)) <= 8
