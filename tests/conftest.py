"""The `graphreg` fixture runs the real command, in the test's own folder."""

import compileall
import csv
import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from forked import run_forked

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
COMMAND = [sys.executable, "-m", "graphreg_cli"]

# A shell's background job ignores SIGINT, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# An idle thread of these libraries spins by default, which takes a core from the other tests.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Where Python is told to write no bytecode, every run of the command would compile it again.
compileall.compile_dir(ROOT / "graphreg_cli", quiet=2)


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        """The CSV on stdout, by node."""
        return rows_of(self.stdout)

    @property
    def labels(self):
        return {node: row["label"] for node, row in self.rows.items()}

    @property
    def json(self):
        return json.loads(self.stdout)


def rows_of(text):
    return {row["node"]: row for row in csv.DictReader(io.StringIO(text, newline=""))}


def clean_environment():
    return {key: value for key, value in os.environ.items() if not key.startswith("GRAPHREG_")}


@pytest.fixture
def graphreg(tmp_path):
    def run(*arguments, status=0, stdin=b"", env=None, constants=None, **options):
        """`status` is the exit status to insist on, or None for any."""
        words = [*map(str, arguments)]
        shared = {
            "input": stdin.encode() if isinstance(stdin, str) else stdin,
            "cwd": tmp_path,
            "env": clean_environment() | (env or {}),
            "timeout": 300,
        }
        # These act on the interpreter, or on libraries as they load.
        if env or options or {"--threads", "local"} & {*words}:
            assert not constants
            done = subprocess.run([*COMMAND, *words], capture_output=True, **shared, **options)
        else:
            done = run_forked(words, constants=constants, **shared)
        outcome = Run(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert status in (None, outcome.status), outcome.stderr
        return outcome

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
