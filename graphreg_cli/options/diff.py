"""The options of `diff`, which reads two results and no graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from graphreg_cli.options.declaration import FRACTION, build, count_option, option
from graphreg_cli.options.files import File, Files
from graphreg_cli.options.jobs import JobOptions


@dataclass(frozen=True)
class Compared(Files):
    old: File = option("The earlier result.")
    new: File = option("The later result.")


@dataclass(frozen=True)
class DiffOptions(JobOptions):
    reads = Compared

    max_changed: float | None = option(
        "Exit with status 5 if the changed share, from 0 to 1, is above this.", "X", within=FRACTION
    )
    n: int | None = count_option("Compare only the top N of two rankings.")
    missing_ok: bool = option(
        "If OLD does not exist, as on a first run, list every node as new and exit with 0.",
        default=False,
    )

    @classmethod
    def with_inputs(cls, given: Mapping[str, Any]) -> tuple[Self, Any]:
        return build(cls, given), build(Compared, given)
