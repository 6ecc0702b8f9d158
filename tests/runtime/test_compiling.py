"""Whatever stands in the compiler's way, the run works or says what is wrong."""

import resource
import subprocess
import sys

import pytest
from conftest import SAMPLES, clean_environment

from graphreg_cli.errors import explain

SPIRALS = "--features", SAMPLES / "spirals/features.csv", "--labels", SAMPLES / "spirals/seeds.csv"
COMPILED = "classify", *SPIRALS, "--method", "smooth1", "--mu", 1, "--quiet"
KERNEL = """
import numpy as np
from graphreg_cli.backends.numba.graph_kernels import column_counts
print(column_counts(np.array([0, 1]), np.array([1, 2]), np.array([1, 1]), 0, 2))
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
