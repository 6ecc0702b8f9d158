"""What every command shares while it runs: the console, the threads, and a prompt stop."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import click

from graphreg_cli.cli.command import Action, options
from graphreg_cli.cli.console import Console
from graphreg_cli.errors import UsageError

Outcome = TypeVar("Outcome")


def run_options(command: Action) -> Action:
    """Adds the options of every command. The command gets a `console` in their place."""

    @options(
        click.option(
            "--threads",
            type=click.IntRange(1, 1024),
            metavar="N",
            help="Threads to compute with.  [default: the CPUs that this process may use]",
        ),
        click.option(
            "--random-seed",
            type=click.IntRange(0, 2**31 - 1),
            default=0,
            show_default=True,
            metavar="N",
            help="The one source of randomness.",
        ),
        click.option("--strict", is_flag=True, help="Treat warnings as errors (exit 3)."),
        click.option("-q", "--quiet", is_flag=True, help="Print errors only."),
        click.option("-v", "--verbose", is_flag=True, help="Print timings, and tracebacks."),
        heading="Running",
    )
    @wraps(command)
    def run(threads: int | None, strict: bool, quiet: bool, verbose: bool, **rest: Any) -> None:
        if quiet and verbose:
            raise UsageError("--quiet and --verbose contradict each other; give only one")
        _limit_threads(threads)
        console = Console(strict, quiet, verbose)
        click.get_current_context().find_root().obj.verbose = verbose
        try:
            command(console=console, **rest)
        finally:
            console.quiet = True  # after a signal the work goes on briefly, and must stay silent
            console.close()

    return run


def interruptible(work: Callable[[], Outcome]) -> Outcome:
    """Do `work`, which must write no file, on another thread.

    Python handles a signal only between two steps of the main thread, and one native call can take
    many seconds. Waiting here instead, the main thread can always stop the run at once.
    """
    from concurrent.futures import wait

    from graphreg_cli.runtime.threads import in_background

    outcome = in_background(work)
    while not outcome.done():
        wait([outcome], 0.1)  # a signal that lands on another thread does not wake this one
    return outcome.result()


def _limit_threads(threads: int | None) -> None:
    from graphreg_cli.runtime.threads import set_thread_count, thread_count

    set_thread_count(threads)
    # Arrow, OpenMP and the BLAS read these when they load, which is still to come.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(thread_count())
    # An idle BLAS thread spins for 2 to this power cycles. The default takes a core from the work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
