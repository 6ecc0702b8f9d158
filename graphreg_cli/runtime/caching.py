"""Results that are computed once for an object, and go when it goes."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])

_results: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()


def once(function: Function) -> Function:
    """Keep each result for as long as the first argument lives, so it must not refer to that."""

    @wraps(function)
    def cached(owner: Any, *arguments: Any) -> Any:
        results = _results.setdefault(owner, {})
        if (key := (function, *arguments)) not in results:
            results[key] = function(owner, *arguments)
        return results[key]

    return cast(Function, cached)


def known(function: Any, owner: Any) -> Any:
    """The result of a `once` function of one argument, or None if it has not been computed."""
    return _results.get(owner, {}).get((function.__wrapped__,))


def forget(owner: Any) -> None:
    """Free the results that are kept for this object."""
    _results.pop(owner, None)
