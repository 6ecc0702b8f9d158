"""The real command in a process of its own, forked from one that has done all the imports.

A small run spends nine tenths of its time importing. A forked one still has its own folder,
environment, pipes and exit status. But libraries have already read their settings, and every fork
hashes strings alike, so a test of those needs a new interpreter.
"""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

_ROOT = Path(__file__).parents[2]
_MODULES = [
    ".".join(path.relative_to(_ROOT).with_suffix("").parts)
    for path in sorted(_ROOT.glob("graphreg_cli/**/[!_.]*.py"))
]
_LIBRARIES = [
    "pytest",
    "pandas",
    "pyarrow.dataset",
    "pyarrow.parquet",
    "rich.table",
    "scipy.sparse.csgraph",
    "scipy.sparse.linalg",
    "sklearn.ensemble",
    "sklearn.feature_extraction.text",
    "sklearn.linear_model",
]

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([*_LIBRARIES, *_MODULES])


def run_forked(arguments, cwd, env, input=b"", timeout=300, constants=None):
    """Like `subprocess.run`, capturing bytes. `constants` sets names such as `module:NAME`."""
    (stdin, feed), (out, stdout), (err, stderr) = (_context.Pipe(duplex=False) for _ in range(3))
    streams = stdin, stdout, stderr
    process = _context.Process(target=_main, args=(arguments, cwd, env, streams, constants or {}))
    process.start()
    for stream in streams:
        stream.close()
    with ThreadPoolExecutor(3) as pool:
        pool.submit(_write, feed, input)
        captured = pool.map(_read, (out, err))
        try:
            process.join(timeout)
            assert process.exitcode is not None, f"{arguments} took over {timeout} s"
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, process.exitcode, *captured)


def _write(pipe, data):
    with pipe, suppress(BrokenPipeError), open(pipe.fileno(), "wb", closefd=False) as stream:
        stream.write(data)


def _read(pipe):
    with pipe, open(pipe.fileno(), "rb", closefd=False) as stream:
        return stream.read()


def _main(arguments, cwd, env, streams, constants):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    sys.stdin = sys.__stdin__ = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = sys.__stdout__ = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = sys.__stderr__ = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    sys.argv = ["graphreg", *arguments]
    for name, value in constants.items():
        module, _, constant = name.partition(":")
        assert hasattr(resolve_name(module), constant), name
        setattr(resolve_name(module), constant, value)
    resolve_name("graphreg_cli.cli.main:main")()
