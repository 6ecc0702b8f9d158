"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from graphreg_cli.errors import GraphregError
from graphreg_cli.runtime.memory import require_address_space

require_address_space(450 << 20, "loading the compiler")  # LLVM, and the BLAS that numba loads

import numba  # noqa: E402
from numba.core.caching import FunctionCache  # noqa: E402


class _DispensableCache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, or on a full disk, costs only the time to compile."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):
            super().save_overload(*entry)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, free of the GIL, and keep the code on disk if there is a place."""
    if numba.config.DISABLE_JIT:
        raise GraphregError("this job needs compiled code; unset NUMBA_DISABLE_JIT")
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the install folder nor the home folder is writable
        compiled._cache = _DispensableCache(function)
    return compiled  # type: ignore[no-any-return]
