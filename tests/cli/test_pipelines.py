"""Pipes, signals, full disks and terminals, with real processes."""

import hashlib
import json
import os
import pty
import re
import resource
import shlex
import shutil
import signal
import stat
import subprocess
import time
from contextlib import suppress

import pytest
from conftest import COMMAND, ROOT, SAMPLES, clean_environment

EDGES, SEEDS = SAMPLES / "edges.tsv", SAMPLES / "seeds.csv"
OPTIONS = ["--labels", SEEDS, "--method", "smooth2"]
SAMPLE = ["classify", EDGES, *OPTIONS]
PATIENCE = 60
"""Only there to end a hang: nothing here is timed."""


@pytest.fixture(scope="module")
def expected():
    return subprocess.run([*COMMAND, *SAMPLE], capture_output=True, check=True).stdout


@pytest.fixture
def shell(tmp_path):
    def run(script):
        variables = {"EDGES": str(EDGES), "SEEDS": str(SEEDS), "GRAPHREG_METHOD": "smooth2"}
        return subprocess.run(
            ["bash", "-c", f'graphreg() {{ {shlex.join(COMMAND)} "$@"; }}; {script}'],
            capture_output=True,
            cwd=tmp_path,
            env=clean_environment() | variables,
            timeout=PATIENCE,
        )

    return run


@pytest.fixture
def start(tmp_path):
    started = []

    def popen(*arguments, **options):
        options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path} | options
        started.append(subprocess.Popen([*COMMAND, *map(str, arguments)], **options))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    "script",
    [
        'cat "$EDGES" | graphreg classify - --labels "$SEEDS"',
        'graphreg classify "$EDGES" --labels - < "$SEEDS"',
        'graphreg classify <(gzip < "$EDGES") --labels <(cat "$SEEDS")',
        'graphreg classify "$EDGES" --labels "$SEEDS" -o /dev/stdout',
        'graphreg classify "$EDGES" --labels "$SEEDS" -o >(cat); wait $!',
        'mkfifo i o; cat "$EDGES" > i & graphreg classify i --labels "$SEEDS" -o o & cat o',
        'graphreg classify "$EDGES" --labels "$SEEDS" 2>&- <&-',
    ],
)
def test_streams(shell, expected, script, tmp_path):
    done = shell(script)
    assert (done.returncode, done.stderr, done.stdout) == (0, b"", expected)
    assert all(path.is_fifo() for path in tmp_path.iterdir())


def test_dev_null_stays_a_device(graphreg, tmp_path, expected):
    run = graphreg(*SAMPLE, "-o", os.devnull, "--summary", "-")
    assert run.json["output"]["checksum"].endswith(hashlib.sha256(expected).hexdigest())
    assert stat.S_ISCHR(os.lstat(os.devnull).st_mode)


def test_a_closed_pipe_ends_the_run_in_silence(shell):
    done = shell('graphreg classify "$EDGES" --labels "$SEEDS" | head -c 5; exit ${PIPESTATUS[0]}')
    assert (done.returncode, done.stdout, done.stderr) == (141, b"node,", b"")


def test_an_empty_environment_and_the_c_locale(write, tmp_path):
    write("e.tsv", "é\t東\n東\tz\nz\tw\n")
    write("s.csv", "node,label\né,ü\nw,b\n")
    for variables in ({}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}):
        arguments = [*COMMAND, "classify", "e.tsv", "--labels", "s.csv", "--method", "smooth2"]
        done = subprocess.run(arguments, capture_output=True, cwd=tmp_path, env=variables)
        assert (done.returncode, done.stderr) == (0, b"")
        assert "\n東,ü," in done.stdout.decode()


def test_compiling_with_nowhere_to_keep_the_code(tmp_path, write):
    """A file where each cache folder should be is read-only even to root."""
    shutil.copytree(
        ROOT / "graphreg_cli", tmp_path / "graphreg_cli", ignore=shutil.ignore_patterns("__pyc*")
    )
    for package in list(tmp_path.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    variables = {"HOME": str(write("home", "")), "PYTHONPATH": str(tmp_path)}
    write("e.tsv", "".join(f"{v % 1000}\t{1000 + v // 1000}\n" for v in range(500_000)))
    write("s.csv", "node,label\n0,a\n1,a\n2,b\n")
    options = ["--labels", "s.csv", "--method", "poisson", "--summary", "-", "-o", os.devnull, "-q"]
    done = subprocess.run(
        [*COMMAND, "classify", "e.tsv", *options], capture_output=True, cwd=tmp_path, env=variables
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout)["solver"]["backend"] == "numba"


def waiting_on_stdin(start):
    process = start("classify", "-", *OPTIONS, "-o", "out.csv")
    process.stdin.write(b"a\tb\n" * 100_000)  # more than a pipe holds, so it is being read
    process.stdin.flush()
    return process


def solving_for_ever(start, write):
    write("path.tsv", "".join(f"{v}\t{v + 1}\n" for v in range(200_000)))
    write("ends.csv", "node,label\n0,a\n200000,b\n")
    options = ["--method", "poisson", "--tol", "1e-13", "--max-iter", 10**9, "--verbose"]
    process = start("classify", "path.tsv", "--labels", "ends.csv", *options, "-o", "out.csv")
    while not process.stderr.readline().startswith(b"build"):
        assert process.poll() is None
    return process


def stuck_before_publishing(start, folder):
    """The table's draft is written, and the summary waits for a reader."""
    os.mkfifo(folder / "fifo")
    process = start(*SAMPLE, "--alpha", 0.5, "-o", "out.csv", "--summary", "fifo")
    while True:
        assert process.poll() is None
        with suppress(FileNotFoundError):
            if any(draft.stat().st_size for draft in folder.glob(".graphreg-*")):
                return process
        time.sleep(0.02)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("moment", ["reading", "solving", "writing"])
def test_a_signal_leaves_the_previous_output(
    graphreg, start, write, tmp_path, expected, number, moment
):
    graphreg(*SAMPLE, "-o", "out.csv")
    process = {
        "reading": lambda: waiting_on_stdin(start),
        "solving": lambda: solving_for_ever(start, write),
        "writing": lambda: stuck_before_publishing(start, tmp_path),
    }[moment]()
    process.send_signal(number)
    status = process.wait(PATIENCE)
    assert (tmp_path / "out.csv").read_bytes() == expected
    if number != signal.SIGKILL:
        assert status == 128 + number
        assert not list(tmp_path.glob(".*"))
        if moment != "writing":
            summary = json.loads((tmp_path / "out.summary.json").read_text())
            assert (summary["status"], summary["previous"]["status"]) == ("error", "ok")


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_full_disk_leaves_the_previous_output(graphreg, write, tmp_path, name):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    write(name, "previous")
    # Under the limit Python would cache half of a module, and break every later import of it.
    variables = {"TMPDIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    run = graphreg(*SAMPLE, "-o", name, status=1, preexec_fn=little_room, env=variables)
    assert run.stderr.startswith(f"graphreg: error: cannot write {name}: ")
    assert run.stderr.count("\n") == 1
    assert (tmp_path / name).read_text() == "previous"
    assert names(tmp_path) == sorted([name, "out.summary.json"])


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="this system has no /dev/full")
def test_a_full_standard_output_is_an_error(shell):
    done = shell('graphreg classify "$EDGES" --labels "$SEEDS" > /dev/full')
    assert (done.returncode, b"No space left" in done.stderr) == (1, True)


def test_overlapping_runs_leave_one_whole_result(start, tmp_path):
    runs = [start(*SAMPLE, "--alpha", alpha, "-o", "out.csv") for alpha in (0.5, 0.6, 0.7, 0.8)]
    assert [run.wait(PATIENCE) for run in runs] == [0] * 4
    checksum = json.loads((tmp_path / "out.summary.json").read_text())["output"]["checksum"]
    assert checksum.endswith(hashlib.sha256((tmp_path / "out.csv").read_bytes()).hexdigest())
    assert names(tmp_path) == ["out.csv", "out.summary.json"]


def test_an_output_keeps_its_mode_and_its_link(graphreg, write, tmp_path, expected):
    real = write("real.csv", "")
    real.chmod(0o640)
    (tmp_path / "link.csv").symlink_to(real)
    graphreg(*SAMPLE, "-o", "link.csv")
    assert (tmp_path / "link.csv").is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (expected, 0o640)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "missing/out.csv"], "No such file"),
        (["-o", "."], "folder"),
        (["-o", ""], "folder"),
        (["-o", "seeds.csv"], "also an input"),
        (["-o", "alias.csv"], "also an input"),
        (["-o", "out.csv", "--summary", "./out.csv"], "also the file for -o"),
        (["--summary", "-"], "also the file for -o"),
    ],
)
def test_a_bad_output_is_refused_before_any_reading(start, write, tmp_path, options, cause):
    seeds = write("seeds.csv", SEEDS.read_bytes())
    (tmp_path / "alias.csv").hardlink_to(seeds)
    # Its stdin stays open and empty, so a run that began to read would never end.
    process = start("classify", "-", "--labels", "seeds.csv", *options, stdout=subprocess.PIPE)
    assert process.wait(PATIENCE) == 2
    assert cause in process.stderr.read().decode()
    assert (seeds.read_bytes(), names(tmp_path)) == (SEEDS.read_bytes(), ["alias.csv", "seeds.csv"])


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_progress_and_a_recap(start, write, no_colour):
    seeds = write("seeds.csv", SEEDS.read_text() + "\x1b]0;title\x07,other\n")
    screen, terminal = pty.openpty()
    variables = {"TERM": "xterm", "NO_COLOR": no_colour}
    process = start(
        "classify", EDGES, "--labels", seeds, "-o", "out.csv", stderr=terminal, env=variables
    )
    os.close(terminal)
    shown = ""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
        while part := reader.read(4096):
            shown += part.decode(errors="replace")
    assert process.wait(PATIENCE) == 0
    assert re.search("reading.*solving.*1,637 nodes.*Wrote out.csv", shown, re.DOTALL)
    assert "\\x1b]0;title\\x07" in shown
    assert "\x1b]" not in shown
    assert bool(re.search(r"\x1b\[(\d+;)*[39][1-8][;m]", shown)) != bool(no_colour)
