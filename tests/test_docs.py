"""The docs' examples run, their links lead somewhere, and the reference is current."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COMMAND, ROOT, SAMPLES, clean_environment

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), SAMPLES / "README.md"]


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "run make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def loosely(text):
    """Figures, and the padding around them, may differ from one machine to another."""
    return re.sub(r"[-+]?\d[\d.,e+-]*", "0", " ".join(text.split()))


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_examples_run_as_shown(page, tmp_path):
    """In a console block, `$ ` starts a command, and the lines after it are in its output."""
    shutil.copytree(SAMPLES, tmp_path / "sample_data")
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
    examples = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)
    assert examples
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    folder = tmp_path
    for command, shown in examples:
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
        assert done.returncode == 0, (command, done.stdout)
        for line in shown.splitlines():
            assert line.strip() == "..." or loosely(line) in loosely(done.stdout), (command, line)
