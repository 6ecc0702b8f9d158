"""An option is a field of a dataclass. The command, the Python API and the reference follow it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from types import UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from graphreg_cli.errors import UsageError

Group = TypeVar("Group", bound="Options")


class Range(NamedTuple):
    holds: Callable[[Any], bool]
    wording: str


AT_LEAST_ONE = Range(lambda count: count >= 1, "at least 1")
FRACTION = Range(lambda share: 0 <= share <= 1, "from 0 to 1")
OPEN_FRACTION = Range(lambda share: 0 < share < 1, "between 0 and 1, both excluded")
POSITIVE = Range(lambda number: 0 < number < float("inf"), "a positive number")


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    flags: tuple[str, ...] = ()
    """Only where they are not the field's name with hyphens."""
    choices: tuple[str, ...] = ()
    """Where they come from a table, and so cannot be a `Literal`."""
    within: Range | None = None
    """For a number."""
    tidy: Callable[[Any], Any] | None = None
    """Turns the value as given into its usual form, before its type is checked."""
    repeatable: bool = False
    """For a file. Any other option is repeatable if its type is a tuple."""
    for_each_file: bool = False
    """Whether it is repeatable when there are several files of edges."""
    heading: str = "Options"
    """Where `--help` lists it."""


def option(help: str, metavar: str | None = None, *, default: Any = None, **more: Any) -> Any:
    """A field that users can set. Its type hint says what they may give."""
    return field(default=default, metadata={"option": Option(help, metavar, **more)})


def several_texts(given: object) -> tuple[str, ...]:
    one = isinstance(given, str) or not isinstance(given, Iterable)
    return (str(given),) if one else tuple(map(str, given))  # type: ignore[call-overload]


def option_of(declared: "Field[Any]") -> Option:
    found: Option = declared.metadata["option"]
    return found


def flag_of(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def alternatives(hint: Any) -> tuple[list[type], list[str]]:
    """The types and the fixed words that a hint allows."""
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    return [get_origin(kind) or kind for kind in kinds if get_origin(kind) is not Literal], words


@dataclass(frozen=True)
class Options:
    """A group of options, and perhaps of further groups. It is checked as it is made."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            if declared.metadata:
                value = _checked(declared, getattr(self, declared.name))
                object.__setattr__(self, declared.name, value)
        self.check()

    def check(self) -> None:
        """Raise if the options contradict each other."""


def declared_in(*groups: type[Options]) -> dict[str, "Field[Any]"]:
    """Every option of these groups and of the groups within them, by name."""

    def each(group: Any) -> Iterator["Field[Any]"]:
        for declared in fields(group):
            yield from [declared] if declared.metadata else each(declared.type)

    return {declared.name: declared for group in groups for declared in each(group)}


def build(group: type[Group], given: Mapping[str, Any]) -> Group:
    """From options by name. One that is absent or None takes its default."""
    values = {}
    for declared in fields(group):
        if not declared.metadata:
            values[declared.name] = build(declared.type, given)  # type: ignore[arg-type]
        elif given.get(declared.name) is not None or declared.default is MISSING:
            values[declared.name] = given.get(declared.name)
    return group(**values)


def _checked(declared: "Field[Any]", value: Any) -> Any:
    rules = option_of(declared)
    if declared.type is Any or (value is None and declared.default is None):
        return value
    flag, (kinds, words) = (*rules.flags, flag_of(declared.name))[0], alternatives(declared.type)
    if getattr(value, "shape", None) == ():  # a NumPy scalar
        value = value.item()
    if type(value) is int and float in kinds:
        value = float(value)
    if rules.tidy:
        value = rules.tidy(value)
    if isinstance(value, str) and value.lower() in words:
        return value.lower()
    if not isinstance(value, tuple(kinds)):
        names = [kind.__name__ for kind in kinds if kind is not type(None)]
        raise UsageError(
            f"{flag} must be {' or '.join([*names, *map(repr, words)])}, not {value!r:.80}"
        )
    if rules.within and not rules.within.holds(value):
        raise UsageError(f"{flag} must be {rules.within.wording}, not {value}")
    return value
