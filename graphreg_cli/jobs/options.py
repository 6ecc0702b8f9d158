"""From options by name, as the command and the Python API both take them, to a job's terms.

An option that is absent or None takes its default. `--help` imports this, so it stays light.
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from graphreg_cli.errors import UsageError
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.journal import Journal

if TYPE_CHECKING:
    from graphreg_cli.io.readers.inputs import Inputs
    from graphreg_cli.io.readers.load import Loaded
    from graphreg_cli.jobs.classify import Recipe

Options: TypeAlias = Mapping[str, Any]

_SIMILARITY = ("neighbors", "metric", "standardize", "kernel", "lambda_", "exact_neighbors")
_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


class Question:
    """The inputs and the method. A slip in the options shows before any file is read."""

    def __init__(self, options: Options, labelled: bool = True) -> None:
        self.recipe = recipe_from(options, options["method"], parameters_from(options))
        self.inputs, self.labelled = inputs_from(options, labelled), labelled

    def load(self, journal: Journal) -> tuple["Loaded", "Recipe"]:
        from graphreg_cli.io.readers.load import load

        loaded = load(self.inputs, journal, fewest_classes=2 if self.labelled else 0)
        return loaded, replace(self.recipe, priors=loaded.priors)


def inputs_from(options: Options, labelled: bool = False) -> "Inputs":
    from graphreg_cli.io.readers.inputs import Inputs

    given = _given(options, *(field.name for field in fields(Inputs)))
    for name in given.keys() & {"delimiter", "labels_delimiter"}:
        given[name] = _delimiter(name, given[name])
    for name in given.keys() & {"encoding", "labels_encoding"}:
        _check_encoding(name, given[name])
    inputs = Inputs(similarity=_similarity(options), **given)
    if labelled and not inputs.labelled:
        raise UsageError("there is nothing to learn from; give --labels FILE")
    return inputs


def parameters_from(options: Options) -> Parameters:
    return Parameters(**_given(options, *(field.name for field in fields(Parameters))))


def recipe_from(options: Options, method: str, parameters: Parameters) -> "Recipe":
    """Priors are left out, as they are read once the classes are known."""
    from graphreg_cli.jobs.classify import Recipe

    shared = _given(options, "balance", "min_confidence", "multi_label")
    return Recipe(method, parameters, **shared)


def _similarity(options: Options) -> Similarity:
    given = {k: v for k, v in _given(options, *_SIMILARITY).items() if v is not False}
    if given and options.get("features") is None:
        raise UsageError(f"{_flag(next(iter(given)))} needs --features")
    if isinstance(count := given.get("neighbors"), str):
        given["neighbors"] = int(count) if count.isdecimal() else count.lower()
    exact = given.pop("exact_neighbors", False)
    return Similarity(**given, exact=exact, **_given(options, "random_seed"))


def _delimiter(name: str, value: str) -> str:
    value = _DELIMITERS.get(value.lower(), value)
    if len(value) != 1 or not value.isascii() or value in '"\r\n':
        raise UsageError(
            f"{_flag(name)} is one ASCII character, or tab, comma, semicolon, pipe or space"
        )
    return value


def _check_encoding(name: str, value: str) -> None:
    try:
        "a".encode(value or "utf-8")
    except (LookupError, UnicodeError):
        cause = f"{_flag(name)} {value!r} is unknown"
        raise UsageError(f"{cause}; try cp1252, latin-1 or utf-16") from None


def _given(options: Options, *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}


def _flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")
