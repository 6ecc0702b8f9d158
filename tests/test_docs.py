"""The docs' examples run, their links lead somewhere, and the reference is current."""

import math
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import COMMAND, ROOT, SAMPLES, clean_environment

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), SAMPLES / "README.md"]
DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")


def name_of(page):
    return str(page.relative_to(ROOT))


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "run make docs"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_every_warning_is_explained():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("graphreg_cli/**/*.py"))
    calls = r'(?:warn|warn_about|yield) ?\(?\s*(?:\w+,\s+)*"([a-z]+(?:-[a-z]+)*)",'
    codes, manual = set(re.findall(calls, source)), "".join(p.read_text("utf-8") for p in PAGES)
    assert {"collapse", "missing-seeds", "numeric-classes"} <= codes
    assert [code for code in codes if f"`{code}`" not in manual] == []


def is_close(shown, printed):
    """Rounding may move the last digit shown, and another CPU those past the fourth."""
    last_digit = 10.0 ** Decimal(shown).as_tuple().exponent
    return math.isclose(float(shown), float(printed), rel_tol=1e-4, abs_tol=1.001 * last_digit)


def is_same_line(shown, printed):
    """Decimals must be close. Words and whole numbers must be equal; padding may differ."""
    ours, theirs = (DECIMAL.split(" ".join(line.split())) for line in (shown, printed))
    return ours[::2] == theirs[::2] and all(map(is_close, ours[1::2], theirs[1::2]))


def is_shown_by(printed, shown):
    """A line of `...` stands for any lines. It is also how a page leaves out a timing."""
    if not shown:
        return not printed
    if shown[0].strip() == "...":
        return any(is_shown_by(printed[at:], shown[1:]) for at in range(len(printed) + 1))
    if not printed or not is_same_line(shown[0], printed[0]):
        return False
    return is_shown_by(printed[1:], shown[1:])


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("1,636 nodes\na,0.9990615\nright: 99.4%", True),
        ("1,636   nodes\na,0.9990702\nright: 99.5%", True),
        ("...\nright: 99.4%", True),
        ("1,637 nodes\n...", False),
        ("...\na,0.9980615\n...", False),
        ("...\na,-0.9990615\n...", False),
        ("...\nb,0.9990615\n...", False),
        ("...\nright: 99.6%", False),
        ("1,636 nodes\nright: 99.4%", False),
        ("...\nright: 99.4%\n...\n1,636 nodes", False),
        ("", False),
    ],
)
def test_a_false_example_is_noticed(shown, agrees):
    printed = ["1,636 nodes", "a,0.9990615", "right: 99.4%"]
    assert is_shown_by(printed, shown.splitlines()) == agrees


def examples(page):
    """In a console block, `$ ` starts a command, and the lines after it are all that it prints."""
    blocks = re.findall(r"```console\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_examples_run_as_shown(page, tmp_path):
    if "$ sqlite3" in page.read_text(encoding="utf-8") and not shutil.which("sqlite3"):
        pytest.skip("no sqlite3 on PATH")
    shutil.copytree(SAMPLES, tmp_path / "sample_data")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    folder = tmp_path
    for command, shown in examples(page):
        if command.startswith("cd "):
            folder /= command[3:]
            continue
        done = subprocess.run(
            ["bash", "-c", f'graphreg() {{ {shlex.join(COMMAND)} "$@"; }}; {command}'],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            cwd=folder,
            env=clean_environment() | {"PATH": path},
        )
        account = f"$ {command}\n{done.stdout}"
        assert done.returncode == 0, account
        agrees = is_shown_by(done.stdout.splitlines(), shown.splitlines())
        assert agrees, account


def test_the_readme_and_the_tutorial_have_examples():
    assert examples(ROOT / "README.md") and examples(ROOT / "docs/tutorial.md")
