"""The JSON summary of a run. `summary.schema.json`, beside this file, describes it."""

import json
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from graphreg_cli import __version__
from graphreg_cli.errors import GraphregError, NotConvergedError
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.table import packing_of
from graphreg_cli.runtime.journal import Journal, caveat

SCHEMA_VERSION = 1


def default_path(output: str) -> str | None:
    """`out.summary.json` beside `out.csv`. A stream has no place beside it."""
    if Destination(output).is_stream or not Path(output).name:
        return None
    return str(Path(output.removesuffix(packing_of(output))).with_suffix(".summary.json"))


def summarise(sections: dict[str, Any], journal: Journal, status: str = "ok") -> dict[str, Any]:
    timings = {stage: round(seconds, 4) for stage, seconds in journal.timings.items()}
    sections = as_json(sections)
    estimates = (
        *map(sections.get, ("validation", "evaluation")),
        sections.get("ranking", {}).get("recovery"),
    )
    for estimate in filter(None, estimates) if (words := caveat(journal.hints)) else ():
        estimate["caveat"] = words
    return {
        "schema_version": SCHEMA_VERSION,
        "version": __version__,
        "status": status,
        **sections,
        "warnings": as_json(journal.warnings),
        **({"hints": journal.hints} if journal.hints else {}),
        "timings": timings | {"total": round(journal.elapsed, 4)},
    }


def as_json(value: Any) -> Any:
    """A typed result as plain values: what its `as_summary` gives, or else its fields."""
    if type(value) in (str, int, float):  # Most values are, and the tests below are slow.
        return value
    if hasattr(value, "as_summary"):
        value = value.as_summary()
    elif is_dataclass(value):
        value = {name.removesuffix("_"): part for name, part in vars(value).items()}
    if isinstance(value, dict):
        return {key: as_json(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [*map(as_json, value)]
    return value.name if isinstance(value, Enum) else value


def summarise_failure(
    error: GraphregError, journal: Journal, destination: Destination
) -> dict[str, Any]:
    """The error, and under `previous` the summary of the output that is still in place."""
    sections: dict[str, Any] = {
        "error": {"code": error.code, "exit_status": error.exit_status, "message": str(error)}
    }
    if isinstance(error, NotConvergedError):
        sections["solver"] = error.solver
    return summarise(sections, journal, "error") | {"previous": _last_good(destination)}


def write_json(document: dict[str, Any], destination: Destination) -> None:
    with destination.open() as file:
        content = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        # A path need not be valid text. Its stray bytes become JSON's own \u escapes.
        file.write(content.encode(errors="backslashreplace"))


def _last_good(destination: Destination) -> dict[str, Any] | None:
    if not destination.is_stream:
        with suppress(OSError, ValueError):
            match json.loads(destination.target.read_bytes()):
                case {"status": "ok"} as last:
                    return dict(last)
                case {"previous": {"status": "ok"} as last}:
                    return dict(last)
    return None
