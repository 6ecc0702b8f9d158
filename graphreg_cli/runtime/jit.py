"""How every kernel is compiled.

A first run waits for the compiler, so keep a kernel to plain loops over arrays that it is given.
numba compiles each NumPy function along with it: one assignment to a slice adds two seconds.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from graphreg_cli.errors import GraphregError
from graphreg_cli.runtime.journal import told_of_compiling
from graphreg_cli.runtime.memory import require_address_space

require_address_space(450 << 20, "loading the compiler")  # For LLVM and the BLAS that numba loads.

import numba  # noqa: E402
from numba.core.caching import FunctionCache, NullCache  # noqa: E402
from numba.core.runtime import rtsys  # noqa: E402


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, or on a full disk, costs only the time to compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Unlike numba's, this does not import the compiler, which is half of its start-up."""
        rtsys.initialize(context)
        try:
            if found := self._load_overload(signature, context):
                return found
        except Exception:
            with suppress(OSError):
                self.flush()
        return _announce_compiling(kept=True)

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):
            super().save_overload(*entry)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, *_: Any) -> None:
        _announce_compiling(kept=False)


def _announce_compiling(kept: bool) -> None:
    for tell in told_of_compiling:
        tell(kept)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use to code that releases the GIL, and cache it on disk if possible."""
    if numba.config.DISABLE_JIT:
        raise GraphregError("this job needs compiled code; unset NUMBA_DISABLE_JIT")
    compiled: Any = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # Neither the install folder nor the home folder is writable.
        compiled._cache = _NoCache()
    return compiled  # type: ignore[no-any-return]
