"""Whatever stands in the compiler's way, the run works or says what is wrong."""

import os
import pty
import resource
import subprocess
import sys
from contextlib import suppress

import pytest
from conftest import COMMAND, SAMPLES, clean_environment

from graphreg_cli.errors import explain

SPIRALS = "--features", SAMPLES / "spirals/features.csv", "--labels", SAMPLES / "spirals/seeds.csv"
COMPILED = "classify", *SPIRALS, "--method", "smooth1", "--mu", 1, "--quiet"
KERNEL = """
import numpy as np
from graphreg_cli.backends.numba.block_kernels import add_products
sums = np.zeros(2)
add_products(np.array([0.0, 1]), np.array([1.0, 2]), sums)
print(sums.astype(int))
"""


def python(code, **variables):
    command, environment = [sys.executable, "-c", code], clean_environment() | variables
    return subprocess.run(command, capture_output=True, text=True, env=environment)


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_again(tmp_path, kind):
    python(KERNEL, NUMBA_CACHE_DIR=str(tmp_path))
    [file] = tmp_path.rglob(f"*.{kind}")
    file.write_bytes(damaged := file.read_bytes()[:40])
    assert python(KERNEL, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "[0 2]\n"
    assert file.read_bytes() != damaged


def on_a_terminal(*arguments, **variables):
    screen, terminal = pty.openpty()
    environment = clean_environment() | variables
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
            while part := reader.read(4096):
                shown += part
    return shown.decode()


def test_only_a_terminal_is_told_of_compiling_and_only_once(graphreg, tmp_path):
    job = *(word for word in COMPILED if word != "--quiet"), "-o", tmp_path / "out.csv"
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, again = (on_a_terminal(*job, **cache) for _ in range(2))
    assert first.count("Compiling code") == 1 and "later runs reuse it" in first
    assert "Wrote" in again and "Compiling" not in again

    index = next(tmp_path.rglob("*.nbi"))
    index.unlink()
    assert graphreg(*job, env=cache).stderr == ""
    assert index.exists()


def test_code_that_cannot_be_kept_is_announced_as_such():
    listen = "from graphreg_cli.runtime.journal import told_of_compiling as told; told += [print]\n"
    nowhere = "import numba.core.caching as c; c.CacheImpl._locator_classes = []"
    assert python(listen + nowhere + KERNEL).stdout == "False\n[0 2]\n"


def test_kept_code_runs_without_loading_the_rest_of_the_compiler():
    check = KERNEL + "import sys; print('scipy.linalg' in sys.modules)"
    python(KERNEL)
    assert python(check).stdout == "[0 2]\nFalse\n"


def test_the_command_compiles_although_the_environment_says_not_to(graphreg):
    assert len(graphreg(*COMPILED, env={"NUMBA_DISABLE_JIT": "1"}).rows) == 160
    assert "unset NUMBA_DISABLE_JIT" in python(KERNEL, NUMBA_DISABLE_JIT="1").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_limit_on_address_space_is_named():
    limited = f"""
import resource, pyarrow
used = int(open("/proc/self/statm").read().split()[0]) * {resource.getpagesize()}
resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20),) * 2)
"""
    assert python(limited + KERNEL).stderr.endswith("raise ulimit -v\n")
    blame = "from graphreg_cli.errors import explain; print(explain(SystemError()).code)"
    assert (python(limited + blame).stdout, python(blame).stdout) == ("memory\n", "internal\n")


@pytest.mark.parametrize(
    "cause",
    [
        MemoryError(),
        ImportError("x.so: failed to map segment"),
        RuntimeError("can't start new thread"),
    ],
)
def test_running_out_of_memory_is_no_bug_and_no_matter_of_scores(cause):
    assert explain(cause).code == "memory" and "--no-scores" not in str(explain(cause))
