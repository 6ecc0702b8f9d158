"""What every command shares while it runs: the console, the threads, and a prompt stop."""

import os
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from graphreg_cli.cli.console import Console
from graphreg_cli.errors import Stopped, UsageError
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import JobOptions
from graphreg_cli.options.running import Running
from graphreg_cli.runtime.journal import told_of_compiling

if TYPE_CHECKING:
    from graphreg_cli.io.readers.load import Loaded

Outcome = TypeVar("Outcome")
Own = TypeVar("Own", bound=JobOptions)


@contextmanager
def running(options: Running, quiet: bool, verbose: bool) -> Iterator[Console]:
    """Set the process up for a command, and give it a console."""
    if quiet and verbose:
        raise UsageError("--quiet and --verbose contradict each other; give only one")
    _set_up_libraries(options.threads)
    console = Console(options, quiet, verbose)
    told_of_compiling[:] = [console.compiling]
    try:
        yield console
    except (Exception, Stopped):
        if verbose:
            with suppress(OSError):
                traceback.print_exc()
        raise
    finally:
        console.quiet = True  # After a signal the work goes on briefly, and must stay silent.
        console.close()


def answered(
    job: "Callable[[Loaded, Own, Console], Outcome]", options: Own, inputs: Inputs, console: Console
) -> tuple["Loaded", Outcome]:
    """Read the inputs, and do the job."""
    from graphreg_cli.io.readers.load import load

    loaded = interruptible(lambda: load(inputs, console, options.fewest_classes))
    return loaded, interruptible(lambda: job(loaded, options, console))


def interruptible(work: Callable[[], Outcome]) -> Outcome:
    """Do `work`, which must write no file, on another thread.

    Python handles a signal only between two steps of the main thread, and one native call can take
    many seconds. Waiting here instead, the main thread can always stop the run at once.
    """
    from concurrent.futures import wait

    from graphreg_cli.runtime.threads import in_background

    outcome = in_background(work)
    while not outcome.done():
        wait([outcome], 0.1)  # A signal that lands on another thread would not wake this one.
    return outcome.result()


def _set_up_libraries(threads: int | None) -> None:
    from graphreg_cli.runtime.threads import set_thread_count, thread_count

    set_thread_count(threads)
    # Arrow, OpenMP and the BLAS read these when they load, which has not happened yet.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(thread_count())
    # This variable is meant for debugging other programs. Our kernels cannot run uncompiled.
    os.environ.pop("NUMBA_DISABLE_JIT", None)
    # An idle BLAS thread spins for 2 to this power cycles. The default takes a core from the work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
