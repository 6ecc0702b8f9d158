"""Photograph the sample's report for the README. Needs `chromium` on PATH, or in $CHROMIUM."""

import io
import runpy
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
WIDTH = 900
# The opening and the graph, which are apart on the page.
SHOWN = "main { padding: 2rem } main > :not(header, #trust, #picture) { display: none }"


def main() -> None:
    browser = runpy.run_path(str(ROOT / "tests/support/browser.py"))
    with TemporaryDirectory() as scratch, browser["chromium_tab"]() as tab:
        page = Path(scratch, "report.html")
        job = ["classify", "edges.tsv", "--labels", "seeds.csv", "--report", str(page)]
        subprocess.run(
            [sys.executable, "-m", "graphreg_cli", *job],
            cwd=ROOT / "sample_data",
            stdout=subprocess.DEVNULL,
            check=True,
        )
        tab.open(page, WIDTH)
        tab.value(f"document.querySelector('style').textContent += {SHOWN!r}")
        shot = Image.open(io.BytesIO(tab.screenshot()))
    small = shot.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)
    small.save(ROOT / "docs/images/report.png", optimize=True)


if __name__ == "__main__":
    main()
