"""How options are declared: each is one field of a dataclass.

The command's flags, the Python keywords and the reference page are all made from these fields.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import partial
from types import UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from graphreg_cli.errors import UsageError

Group = TypeVar("Group", bound="Options")

OTHER = "Other options"
"""The heading in `--help` for an option that names none."""


class Range(NamedTuple):
    """The values that a number may take, as a test and as words for an error message."""

    holds: Callable[[Any], bool]
    wording: str


AT_LEAST_ONE = Range(lambda count: count >= 1, "at least 1")
FRACTION = Range(lambda share: 0 <= share <= 1, "from 0 to 1")
OPEN_FRACTION = Range(lambda share: 0 < share < 1, "between 0 and 1, both excluded")
POSITIVE = Range(lambda number: 0 < number < float("inf"), "a positive number")


@dataclass
class Option:
    """All that is declared about an option, besides its field's name, type and default."""

    help: str
    metavar: str | None = None
    flags: tuple[str, ...] = ()
    """Needed only if the flag is not the field's name with hyphens."""
    choices: tuple[str, ...] = ()
    """Needed only if the choices come from a table, so that the type cannot be a `Literal`."""
    within: Range | None = None
    tidy: Callable[[Any], Any] = lambda given: given
    """Converts the given value to its standard form, before its type is checked."""
    repeatable: bool = False
    """Needed only for a file. Any other option may be repeated if its type is a tuple."""
    for_each_file: bool = False
    """Whether the option may be repeated only when there are several files of edges."""
    heading: str = OTHER


def option(help: str, metavar: str | None = None, *, default: Any = None, **more: Any) -> Any:
    """Declare a field that users can set. Its type hint says what they may give."""
    return field(default=default, metadata={"option": Option(help, metavar, **more)})


def several_texts(given: Any) -> tuple[str, ...]:
    """One value, or a collection of values, as a tuple of strings."""
    one = isinstance(given, str) or not isinstance(given, Iterable)
    return (str(given),) if one else tuple(map(str, given))


count_option = partial(option, metavar="N", flags=("-n", "--count"), within=AT_LEAST_ONE)


def flag_of(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def alternatives(hint: Any) -> tuple[list[type], list[str]]:
    """The types and the literal words that a type hint allows."""
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    return [get_origin(kind) or kind for kind in kinds if get_origin(kind) is not Literal], words


@dataclass(frozen=True)
class Options:
    """A group of options, which may hold further groups. Making one validates its values."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            if declared.metadata:
                value = _validated(declared, getattr(self, declared.name))
                object.__setattr__(self, declared.name, value)
        self.check()

    def check(self) -> None:
        """Raise a UsageError if the options contradict each other."""

    def refuse(self, reason: str, *names: str) -> None:
        """Raise a UsageError if any of the named options differs from its default."""
        for name in names:
            if getattr(self, name) not in (getattr(type(self), name), "", ()):
                raise UsageError(f"{flag_of(name)} {reason}")


def declared_in(group: Any) -> dict[str, Field[Any]]:
    """Every option of a group, and of the groups within it, by name."""
    found: dict[str, Any] = {}
    for declared in fields(group):
        found |= {declared.name: declared} if declared.metadata else declared_in(declared.type)
    return found


def build(group: type[Group], given: Mapping[str, Any]) -> Group:
    """Make a group from options by name. An option that is absent or None takes its default."""
    values = {}
    for declared in fields(group):
        value = given.get(declared.name) if declared.metadata else build(declared.type, given)  # type: ignore[arg-type]
        if value is not None or declared.default is MISSING:
            values[declared.name] = value
    return group(**values)


def _validated(declared: Field[Any], value: Any) -> Any:
    """The value in its standard form. A wrong type or a value out of range is a UsageError."""
    if declared.type is Any or (value is None and declared.default is None):
        return value
    rules = declared.metadata["option"]
    kinds, words = alternatives(declared.type)
    if getattr(value, "shape", None) == ():  # It is a NumPy scalar.
        value = value.item()
    if type(value) is int and float in kinds:
        value = float(value)
    value = rules.tidy(value)
    if isinstance(value, str) and value.lower() in words:
        return value.lower()
    flag = (*rules.flags, flag_of(declared.name))[0]
    if not isinstance(value, tuple(kinds)):
        names = [kind.__name__ for kind in kinds if kind is not type(None)]
        allowed = " or ".join([*names, *map(repr, words)])
        raise UsageError(f"{flag} must be {allowed}, not {value!r:.80}")
    if rules.within and not rules.within.holds(value):
        raise UsageError(f"{flag} must be {rules.within.wording}, not {value}")
    return value
