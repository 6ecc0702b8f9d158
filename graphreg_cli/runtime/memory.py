"""Refuse a job that cannot fit, before the kernel kills it without a word."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from graphreg_cli.errors import GraphregError
from graphreg_cli.runtime.threads import control_groups, retire_threads


def require_memory(needed: int, what: str, remedy: str) -> None:
    limit = min(_limits(), default=needed)
    if needed > limit:
        raise GraphregError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory,"
            f" and this process may use {limit / 1e9:,.1f} GB; {remedy}"
        )


def return_spare_memory() -> None:
    """Arrow's allocator and C's each keep what was freed, where the other cannot use it."""
    retire_threads()  # each holds on to what it allocated, for as long as it lives
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()


def _limits() -> Iterator[int]:
    if sys.platform != "win32":
        import resource

        yield os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield limit
    for group in control_groups("memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # absent, or "max" for no limit
                yield int((group / name).read_text())
