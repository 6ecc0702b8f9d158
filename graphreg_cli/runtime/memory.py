"""Refuse a job that cannot fit, before the operating system kills it without a message."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from graphreg_cli.errors import GraphregError
from graphreg_cli.runtime.threads import control_groups, retire_threads

FEWER_SCORES = (
    "use fewer classes, or classify with --method smooth2 --no-scores"
    " and with neither --priors nor --multi-label"
)


def require_address_space(needed: int, what: str) -> None:
    """Check `ulimit -v` first, as a native library that finds no room may crash or hang."""
    with suppress(OSError, ImportError):  # Only Linux has this file.
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        if limit != resource.RLIM_INFINITY and used + needed > limit:
            error = GraphregError(
                f"out of memory: {what} needs {(used + needed) / 1e9:.1f} GB of address space,"
                f" and the limit is {limit / 1e9:.1f} GB; raise ulimit -v"
            )
            error.code = "memory"
            raise error


def require_memory(needed: int, what: str, remedy: str) -> None:
    limit = min(_limits(), default=needed)
    if needed > limit:
        raise GraphregError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory,"
            f" and this process may use {limit / 1e9:,.1f} GB; {remedy}"
        )


def return_spare_memory() -> None:
    """Give freed memory back, since Arrow's allocator and C's cannot reuse each other's."""
    retire_threads()  # A thread keeps its own freed memory for as long as it lives.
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
            with suppress(OSError, ValueError):  # The file is absent, or says "max".
                yield int((group / name).read_text())
